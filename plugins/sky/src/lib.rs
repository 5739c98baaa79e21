//! Sky Savings: USDS in and out of the sUSDS vault on Ethereum.

mod deployment;
mod vault;

use plansmith_sdk::erc20::IERC4626;
use plansmith_sdk::prelude::*;

use deployment::{CHAIN, SUSDS, USDS};

plansmith_sdk::export!(define);

fn define(plugin: &mut Plugin) {
    plugin.name("sky", env!("CARGO_PKG_VERSION"));
    plugin.protocol(|| {
        Protocol::new("sky", "Sky", "Save USDS in the sUSDS vault on Ethereum.")
            .order(80)
            .instruction(
                "Sky: vault calls have no deadline or minimum output, so read the preview and sign soon after.",
            )
            .skill(include_str!("../skill/SKILL.md"), include_str!("../skill/discovery.md"))
            .discovery("external_market_data", json!({ "sky": deployment::source() }))
    });
    plugin.permissions(|permissions| {
        // `owner` only gives up shares, and the vault checks its allowance.
        let vault = Contract::new("susds", "sUSDS")
            .at(CHAIN, SUSDS)
            .spender()
            .calls::<IERC4626::depositCall>()
            .function(Function::of::<IERC4626::withdrawCall>().not_paid(["owner"]))
            .function(Function::of::<IERC4626::redeemCall>().not_paid(["owner"]));
        permissions
            .artifacts([ArtifactType::ExecutionPlan])
            .contract(Contract::new("usds", "USDS").at(CHAIN, USDS).token())
            .contract(vault)
    });
    plugin.tool("get_sky_savings_deployment", deployment::get, |tool| {
        tool.title("Get Sky Savings addresses")
            .description("The fixed USDS and sUSDS addresses on Ethereum. Reads nothing live.")
            .local()
            .cost(0)
    });
    plugin.tool("prepare_sky_savings_deposit", vault::deposit, |tool| {
        tool.title("Prepare a Sky Savings deposit").prepares().recipients(["receiver"])
    });
    plugin.tool("prepare_sky_savings_withdraw", vault::withdraw, |tool| {
        tool.title("Prepare a Sky Savings withdrawal").prepares().recipients(["receiver"])
    });
    plugin.tool("prepare_sky_savings_redeem", vault::redeem, |tool| {
        tool.title("Prepare a Sky Savings redemption").prepares().recipients(["receiver"])
    });
}
