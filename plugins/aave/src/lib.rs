//! Aave V3: supply, borrow and manage a position in any market of Aave's address book.

mod actions;
mod listing;
mod markets;
mod pool;

use plansmith_sdk::prelude::*;

plansmith_sdk::export!(define);

fn define(plugin: &mut Plugin) {
    plugin.name("aave", env!("CARGO_PKG_VERSION"));
    plugin.protocol(|| {
        Protocol::new("aave", "Aave V3", "Supply, borrow, repay and withdraw in Aave V3 markets.")
            .order(30)
            .instruction(
                "Aave: query https://api.v3.aave.com/graphql yourself for rates, liquidity, caps, pauses, eMode \
                 categories, incentives and positions. Use an API market only if its chain.chainId and address are in \
                 get_aave_v3_markets, and pass underlyingToken.address as asset. The wallet's simulation decides, \
                 health factor included.",
            )
            .discovery("external_market_data", json!({ "aave": listing::live_data_links() }))
    });
    plugin.permissions(pool::permissions);
    plugin.tool("get_aave_v3_markets", listing::list, |tool| {
        let markets = json!({ "type": "array", "items": { "type": "object" } });
        tool.title("List Aave V3 markets").returns("markets", markets).local().cost(0)
    });
    plugin.tool("prepare_aave_v3_supply", actions::supply, |tool| {
        tool.title("Prepare an Aave supply").prepares().recipients(["on_behalf_of"])
    });
    plugin.tool("prepare_aave_v3_withdraw", actions::withdraw, |tool| {
        tool.title("Prepare an Aave withdrawal").prepares().recipients(["recipient"])
    });
    plugin.tool("prepare_aave_v3_borrow", actions::borrow, |tool| tool.title("Prepare an Aave borrow").prepares());
    plugin.tool("prepare_aave_v3_repay", actions::repay, |tool| {
        tool.title("Prepare an Aave repayment").prepares().recipients(["on_behalf_of"])
    });
    plugin.tool("prepare_aave_v3_collateral", actions::collateral, |tool| {
        tool.title("Prepare an Aave collateral change").prepares()
    });
    plugin.tool("prepare_aave_v3_emode", actions::emode, |tool| tool.title("Prepare an Aave eMode change").prepares());
}
