//! The table of deployments, and the resources that publish it.

mod abi;
mod known;
mod resources;
mod table;

use plansmith_sdk::prelude::*;

pub(crate) use known::*;
pub(crate) use resources::{complete, read, resources};
pub(crate) use table::{Generation, Name, is_listed, multicall3, multicall3_deployments};

const DIRECTORY_URI: &str = "ekubo://contracts/evm";

/// The resource that describes a deployment.
pub(crate) fn resource_uri(chain_id: ChainId, address: Address) -> String {
    format!("{DIRECTORY_URI}/{chain_id}/{address}")
}

/// How a result names a contract.
pub(crate) fn mention(chain_id: ChainId, name: Name, address: Address) -> Value {
    json!({ "address": address, "contract": name.label(), "resource_uri": resource_uri(chain_id, address) })
}

/// How a result names the function that a wallet is to read.
pub(crate) fn read_target(chain_id: ChainId, name: Name, address: Address, function: &str) -> Value {
    let uri = resource_uri(chain_id, address);
    json!({ "address": address, "name": name.label(), "function_name": function, "resource_uri": uri })
}
