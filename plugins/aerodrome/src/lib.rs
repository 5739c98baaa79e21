//! Aerodrome on Base: v2 liquidity, gauges, veAERO locks, votes and claims.

mod abi;
mod deployment;
mod gauge;
mod liquidity;
mod lock;
mod permissions;
mod pool;
mod preparation;
mod sugar;
#[cfg(test)]
mod tests;
mod voter;

use plansmith_sdk::prelude::*;

use permissions::GAUGE;

plansmith_sdk::export!(define);

fn define(plugin: &mut Plugin) {
    plugin.name("aerodrome", env!("CARGO_PKG_VERSION"));
    plugin.protocol(|| {
        Protocol::new("aerodrome", "Aerodrome", "Provide liquidity, stake, lock AERO, vote and claim on Base.")
            .order(40)
            .instruction(
                "Aerodrome: take pools, gauges, reward contracts and veNFT ids from prepare_aerodrome_sugar_reads, \
                 never from memory, and pass each plan's onchain_validation before sending it. Stake only if \
                 gauge_alive is true.",
            )
            .instruction(
                "Aerodrome's position and reward reads page by pools scanned, so an empty page proves nothing. Staked \
                 LP tokens earn AERO in place of fees. A veNFT votes once an epoch: wait, do not retry.",
            )
            .skill(include_str!("../skill/SKILL.md"), include_str!("../skill/discovery.md"))
    });
    plugin.permissions(permissions::declare);
    plugin.tool("get_aerodrome_deployment", deployment::get, |tool| tool.title("Get Aerodrome addresses and rules"));
    plugin.tool("prepare_aerodrome_sugar_reads", sugar::reads, |tool| {
        tool.title("Prepare Aerodrome data reads").returns("read_calls_reference", json!({ "type": "object" }))
    });
    plugin.tool("prepare_aerodrome_liquidity_deposit", liquidity::deposit, |tool| {
        tool.title("Prepare an Aerodrome deposit").prepares().recipients(["recipient"]).tokens(["token_a", "token_b"])
    });
    plugin.tool("prepare_aerodrome_liquidity_withdraw", liquidity::withdraw, |tool| {
        phased(tool, "pool_query").title("Prepare an Aerodrome withdrawal").recipients(["recipient"])
    });
    plugin.tool("prepare_aerodrome_gauge_deposit", gauge::deposit, |tool| {
        phased(tool, "staking_token_query")
            .title("Prepare an Aerodrome stake")
            .target("gauge", GAUGE)
            .spenders(["gauge"])
    });
    plugin.tool("prepare_aerodrome_gauge_withdraw", gauge::withdraw, |tool| {
        tool.title("Prepare an Aerodrome unstake").prepares().target("gauge", GAUGE)
    });
    plugin.tool("prepare_aerodrome_gauge_claim", gauge::claim, |tool| {
        tool.title("Prepare an Aerodrome emissions claim").prepares().target("gauge", GAUGE)
    });
    plugin.tool("prepare_aerodrome_lock", lock::lock, |tool| tool.title("Prepare a veAERO lock action").prepares());
    plugin.tool("prepare_aerodrome_vote", voter::vote, |tool| tool.title("Prepare an Aerodrome vote").prepares());
    plugin.tool("prepare_aerodrome_incentive_claim", voter::claim, |tool| {
        tool.title("Prepare an Aerodrome voter's claim").prepares()
    });
}

/// A tool that approves `lp_token`, and without it returns `query` in place of a plan.
fn phased(tool: Tool, query: &str) -> Tool {
    tool.prepares()
        .tokens(["lp_token"])
        .returns("execution_plan_ready", json!({ "type": "boolean" }))
        .returns(query, json!({ "type": "object" }))
}
