//! Read bundles: calls that the wallet runs and decodes on the user's device.

use alloy_sol_types::{JsonAbiExt, SolCall};

use super::{Decode, Reference};
use crate::bindings::plansmith::plugin::artifacts as wit;
use crate::host::imports;
use crate::{Address, ChainId, Result};

/// Calls on one chain, read at the pending block unless changed. State does not carry from one to the next.
#[derive(Clone, Debug)]
#[must_use]
pub struct Reads(wit::ReadBundle);

impl Reads {
    /// An empty bundle.
    pub fn new(chain_id: ChainId) -> Self {
        Self(wit::ReadBundle { chain_id: chain_id.0, block: "pending".to_owned(), caller: None, calls: Vec::new() })
    }

    /// Another block tag, or a `0x` number.
    pub fn block(mut self, block: &str) -> Self {
        self.0.block = block.to_owned();
        self
    }

    /// Makes each call separately, from this address.
    pub fn from(mut self, caller: Address) -> Self {
        self.0.caller = Some(caller.to_lowercase());
        self
    }

    /// Adds a call that is decoded as its `sol!` declaration says. `id` joins it to the wallet's answer.
    pub fn call<C>(self, id: impl Into<String>, to: Address, call: &C) -> Self
    where
        C: SolCall + JsonAbiExt<Abi = alloy_json_abi::Function>,
    {
        self.raw(id, to, call.abi_encode(), Some(Decode::function::<C>()))
    }

    /// Adds any calldata, with any decode plan.
    pub fn raw(mut self, id: impl Into<String>, to: Address, data: Vec<u8>, decode: Option<Decode>) -> Self {
        let decode = decode.map(|decode| decode.0.to_string());
        self.0.calls.push(wit::ReadCall { id: id.into(), to: to.to_lowercase(), data, decode });
        self
    }

    /// Hands the bundle to the host. The result must also show its chain id.
    pub fn issue(self) -> Result<Reference> {
        Reference::parse(&imports::issue_reads(&self.0)?)
    }
}
