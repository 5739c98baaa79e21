//! Lido on Ethereum: staking, wstETH and the withdrawal queue.

mod account;
mod deployment;
mod queue;
mod staking;

use plansmith_sdk::prelude::*;

plansmith_sdk::export!(define);

fn define(plugin: &mut Plugin) {
    plugin.name("lido", env!("CARGO_PKG_VERSION"));
    plugin.protocol(|| {
        Protocol::new("lido", "Lido", "Stake ETH, wrap stETH and withdraw through Lido's queue on Ethereum.")
            .order(50)
            .instruction(
                "Lido: read pauses, limits and request status through the wallet. A withdrawal request cannot be \
                 undone and has no fixed wait; say so before preparing one.",
            )
            .skill(include_str!("../skill/SKILL.md"), include_str!("../skill/discovery.md"))
            .discovery("external_market_data", json!({ "lido": deployment::source() }))
    });
    plugin.permissions(|permissions| permissions.artifacts([ArtifactType::ExecutionPlan]));
    plugin.permissions(staking::permissions);
    plugin.permissions(queue::permissions);
    plugin.tool("get_lido_deployment", deployment::get, |tool| {
        let description = "Lido's fixed Ethereum addresses and withdrawal bounds. Reads nothing live.";
        tool.title("Get Lido addresses").description(description).local().cost(0)
    });
    plugin.tool("prepare_lido_stake", staking::stake, |tool| tool.title("Stake with Lido").prepares());
    plugin.tool("prepare_lido_wrap", staking::wrap, |tool| tool.title("Wrap stETH").prepares());
    plugin.tool("prepare_lido_unwrap", staking::unwrap, |tool| tool.title("Unwrap wstETH").prepares());
    plugin.tool("prepare_lido_withdrawal_request", queue::request, |tool| {
        tool.title("Request a Lido withdrawal").prepares().recipients(["owner"])
    });
    plugin.tool("prepare_lido_withdrawal_claim", queue::claim, |tool| tool.title("Claim a Lido withdrawal").prepares());
}
