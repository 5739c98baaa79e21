//! `cleave_track_swap`.

use plansmith_sdk::http::is_code;
use plansmith_sdk::prelude::*;

use crate::chain::Chain;
use crate::untrusted::Shape;
use crate::{api, untrusted};

const PROGRESS: Shape =
    &[("status", &[]), ("matchesPlan", &[]), ("arrived", &[]), ("pollAfterSec", &[]), ("feedback", &[])];

/// Reports on a sent plan (chainId and txHash, with its requestId if known) or on a gas order (requestId alone). Always
/// track before sending again.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Track {
    /// Where it was sent: 1, 10, 56, 137, 8453 or 42161
    chain_id: Option<&'static Chain>,
    /// Hash of the transaction with the plan's last call
    tx_hash: Option<Bytes32>,
    /// The plan's, or g:<payChainId>:<orderHash> for a gas order
    #[schemars(regex(pattern = r"^([A-Za-z0-9-]{1,64}|g:[0-9]{1,10}:0x[0-9a-fA-F]{64})$"))]
    request_id: Option<String>,
}

pub(crate) fn track(track: Track) -> Result<Value> {
    let is_gas_order = track.request_id.as_ref().is_some_and(|id| id.starts_with("g:"));
    if !matches!((track.chain_id, track.tx_hash, is_gas_order), (Some(_), Some(_), false) | (None, None, true)) {
        return Err(api::invalid_param("Give chainId and txHash for a plan, or a gas order's requestId alone."));
    }
    let mut result = untrusted::keep(&api::post("track_swap", &track)?, PROGRESS);
    let status = result["status"].as_str().filter(|status| is_code(status)).ok_or_else(api::unusable)?.to_owned();
    if let Some(members) = result.as_object_mut().filter(|_| status != "delivered") {
        members.remove("feedback");
    }
    result["next"] = next(&status).into();
    Ok(result)
}

fn next(status: &str) -> &'static str {
    match status {
        "delivered" => "It is complete. Tell the user what arrived, which may be a fallback token.",
        "held_for_recipient" => {
            "The funds are held for the recipient at the destination. Tell the user; do not send again."
        }
        "refund_pending" => {
            "It was not filled. A refund can take hours and is not certain. Tell the user, and track it later."
        }
        "refunded" => "The funds went back, perhaps as the bridged token. Plan again only if the user asks.",
        "failed" => "It failed. Tell the user, and check the wallet's balance before planning again.",
        _ => "It is not finished. Track it again after pollAfterSec, and do not send it again.",
    }
}
