//! The table of deployments, and the resources that publish it.

mod known;
mod table;

use plansmith_sdk::prelude::*;

pub(crate) use known::*;
pub(crate) use table::{Generation, Name, multicall3, multicall3_deployments};

const DIRECTORY_URI: &str = "ekubo://contracts/evm";

/// The resource that describes a deployment.
pub(crate) fn resource_uri(chain_id: ChainId, address: Address) -> String {
    format!("{DIRECTORY_URI}/{chain_id}/{address}")
}

/// Adds the resources that both protocols list.
pub(crate) fn resources(protocol: Protocol) -> Protocol {
    protocol
}
