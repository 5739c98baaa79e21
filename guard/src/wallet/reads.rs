//! The read bundle.

use std::collections::HashSet;

use alloy_primitives::{Address, hex};
use serde::Serialize;
use serde_json::Value;

use super::{KIB, MIB, compact, decode_plan};
use crate::error::{ensure, quoted};
use crate::named::hex_digits;
use crate::{ReadBundle, ReadCall};

const MAX_CALLS: usize = 4096;

#[derive(Serialize)]
struct Body<'a> {
    chain_id: String,
    block_parameter: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<Address>,
    calls: Vec<Read<'a>>,
}

#[derive(Serialize)]
struct Read<'a> {
    id: &'a str,
    to: Address,
    data: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    decode: Option<&'a Value>,
    include_raw: bool,
}

pub(crate) fn reads_body(bundle: &ReadBundle) -> Result<Vec<u8>, String> {
    let ReadBundle { chain_id, block, caller, calls } = bundle;
    ensure!(*chain_id > 0, "0 is not a chain id");
    ensure!(is_block(block), "{} is neither a block tag nor a `0x` number", quoted(block));
    ensure!((1..=MAX_CALLS).contains(&calls.len()), "a bundle has 1 to {MAX_CALLS} calls, not {}", calls.len());
    let calldata: usize = calls.iter().map(|call| call.data.len()).sum();
    ensure!(calldata <= MIB, "it has {calldata} bytes of calldata, and a wallet accepts {MIB}");
    let (mut ids, mut decodes) = (HashSet::new(), 0);
    let mut reads = Vec::with_capacity(calls.len());
    for call in calls {
        ensure!(ids.insert(&call.id), "two calls have the id {}", quoted(&call.id));
        reads.push(read(call, &mut decodes).map_err(|problem| format!("in the call {}, {problem}", quoted(&call.id)))?);
    }
    let body = Body { chain_id: chain_id.to_string(), block_parameter: block, from: *caller, calls: reads };
    compact("the bundle", &body, 16 * MIB)
}

fn read<'a>(call: &'a ReadCall, decodes: &mut usize) -> Result<Read<'a>, String> {
    ensure!((1..=128).contains(&call.id.len()), "the id is not 1 to 128 bytes");
    ensure!(call.data.len() <= 128 * KIB, "the calldata is over 128 KiB");
    let decode = call.decode.as_ref();
    decode.map_or(Ok(()), |plan| decode_plan::check(plan, 1, decodes))?;
    Ok(Read { id: &call.id, to: call.to, data: hex::encode_prefixed(&call.data), decode, include_raw: true })
}

fn is_block(block: &str) -> bool {
    let is_number = |digits: &str| (1..=16).contains(&digits.len()) && !digits.starts_with('0');
    matches!(block, "latest" | "pending" | "safe" | "finalized" | "earliest" | "0x0")
        || hex_digits(block).is_some_and(is_number)
}
