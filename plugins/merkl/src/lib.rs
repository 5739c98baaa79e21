//! Merkl: claiming campaign rewards from the Distributor.

mod claim;
mod distributor;
mod tree;

use plansmith_sdk::prelude::*;

use distributor::{CHAINS, DISTRIBUTOR, IDistributor};

plansmith_sdk::export!(define);

fn define(plugin: &mut Plugin) {
    plugin.name("merkl", env!("CARGO_PKG_VERSION"));
    plugin.protocol(|| {
        Protocol::new("merkl", "Merkl", "Claim the rewards of Merkl campaigns with proofs from Merkl's API.")
            .order(60)
            .instruction(
                "Merkl: fetch amounts and proofs from api.merkl.xyz/v4 yourself and pass them unchanged. amount is \
                 cumulative, the payout is amount minus claimed, and pending cannot be claimed. Send a claim only if \
                 its reads show the expected root, something unclaimed and no recipient that the user does not know \
                 of.",
            )
            .skill(include_str!("../skill/SKILL.md"), include_str!("../skill/discovery.md"))
    });
    plugin.permissions(|permissions| {
        let distributor = Contract::new("distributor", "Merkl Distributor")
            .at_each(CHAINS.map(|chain| (chain, DISTRIBUTOR)))
            .function(Function::of::<IDistributor::claimCall>().not_paid(["tokens"]));
        permissions.artifacts([ArtifactType::ExecutionPlan, ArtifactType::ReadCalls]).contract(distributor)
    });
    plugin.tool("get_merkl_deployment", distributor::get, |tool| tool.title("Get Merkl's address and chains").cost(0));
    plugin.tool("prepare_merkl_claim", claim::prepare, |tool| tool.title("Prepare a Merkl claim").prepares());
}
