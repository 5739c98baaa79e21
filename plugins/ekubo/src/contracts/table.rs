//! Where each Ekubo contract is deployed. The build script makes the constants from `data/contracts.json`.

use plansmith_sdk::prelude::*;

include!(concat!(env!("OUT_DIR"), "/contracts.rs"));

/// The two Cores, whose pools and managers do not mix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Generation {
    V2,
    V3,
}

pub(super) struct Chain {
    pub(super) id: u64,
    pub(super) name: &'static str,
    multicall3: Address,
    pub(super) deployments: &'static [Deployment],
}

pub(super) struct Deployment {
    pub(super) name: Name,
    pub(super) address: Address,
    /// What shows that it is deployed on this chain.
    pub(super) address_source: &'static str,
    pub(super) scripts: &'static [&'static str],
}

/// What all deployments of a name share.
pub(super) struct Kind {
    pub(super) label: &'static str,
    pub(super) generation: Generation,
    pub(super) solidity_source: Option<&'static str>,
    pub(super) signatures: &'static [&'static str],
}

impl Name {
    pub(super) fn kind(self) -> &'static Kind {
        &KINDS[self as usize]
    }

    /// The Solidity name, without the generation.
    pub(crate) fn label(self) -> &'static str {
        self.kind().label
    }

    /// Its addresses on a chain, the current one first.
    pub(crate) fn all_on(self, chain_id: ChainId) -> impl Iterator<Item = Address> {
        let deployments = chain(chain_id).map_or(&[][..], |chain| chain.deployments);
        deployments.iter().filter(move |deployment| deployment.name == self).map(|deployment| deployment.address)
    }

    /// The address for new transactions on a chain.
    pub(crate) fn on(self, chain_id: ChainId) -> Option<Address> {
        self.all_on(chain_id).next()
    }

    /// As [`Name::on`], or `unsupported_chain`: a call to an address without code succeeds and loses its value.
    pub(crate) fn require(self, chain_id: ChainId) -> Result<Address> {
        self.on(chain_id).ok_or_else(|| self.missing(chain_id))
    }

    /// Whether `address` is this contract on that chain.
    pub(crate) fn is_at(self, chain_id: ChainId, address: Address) -> bool {
        self.all_on(chain_id).any(|deployed| deployed == address)
    }

    /// `address` if it is this contract on that chain, or else `unsupported_chain`.
    pub(crate) fn require_at(self, chain_id: ChainId, address: Address) -> Result<Address> {
        if self.is_at(chain_id, address) { Ok(address) } else { Err(self.missing(chain_id)) }
    }

    /// Whether `address` is this contract on some chain.
    pub(crate) fn is_anywhere_at(self, address: Address) -> bool {
        self.deployments().any(|(_, deployed)| deployed == address)
    }

    /// Every chain and address, as `Contract::at_each` takes them.
    pub(crate) fn deployments(self) -> impl Iterator<Item = (u64, Address)> {
        CHAINS.iter().flat_map(move |chain| self.all_on(ChainId(chain.id)).map(|address| (chain.id, address)))
    }

    fn missing(self, chain_id: ChainId) -> Error {
        let message = format!(
            "this {} contract is not deployed on chain {chain_id}; the resource ekubo://contracts/evm lists what is",
            self.label()
        );
        Error::new("unsupported_chain", message)
    }
}

pub(super) fn chain(chain_id: ChainId) -> Option<&'static Chain> {
    CHAINS.iter().find(|chain| chain.id == chain_id.0)
}

/// Whether any of Ekubo's contracts is at `address` on that chain.
pub(crate) fn is_listed(chain_id: ChainId, address: Address) -> bool {
    chain(chain_id).is_some_and(|chain| chain.deployments.iter().any(|deployment| deployment.address == address))
}

/// Multicall3 on a chain. There is one on every chain of the table, and none is known elsewhere.
pub(crate) fn multicall3(chain_id: ChainId) -> Option<Address> {
    chain(chain_id).map(|chain| chain.multicall3)
}

/// Multicall3 on every chain of the table.
pub(crate) fn multicall3_deployments() -> impl Iterator<Item = (u64, Address)> {
    CHAINS.iter().map(|chain| (chain.id, chain.multicall3))
}
