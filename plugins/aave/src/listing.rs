//! `get_aave_v3_markets`.

use plansmith_sdk::prelude::*;

use crate::markets::{MARKETS, Market, Reserve, SOURCE, Source};

/// List Aave V3 markets and reserves from a built-in table; nothing live. Choose assets by address: symbols are the
/// address book's keys, so on Arbitrum, Optimism and Polygon USDC is bridged USDC.e and Circle's is USDCn.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Filter {
    /// Gives every reserve on that chain. Without it: all main networks, few reserves
    chain_id: Option<ChainId>,
}

#[derive(Serialize)]
pub(crate) struct Listing {
    protocol: &'static str,
    network_access: &'static str,
    source: &'static Source,
    agent_market_data_discovery: Value,
    markets: Vec<Listed>,
    limitations: Value,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    market: &'static Market,
    reserve_count: usize,
    reserves: Vec<&'static Reserve>,
}

/// Where an agent reads live data for itself.
pub(crate) fn live_data_links() -> Value {
    json!({
        "graphql_endpoint": "https://api.v3.aave.com/graphql",
        "documentation": "https://aave.com/docs/aave-v3/getting-started/graphql",
        "markets_documentation": "https://aave.com/docs/aave-v3/markets/data",
    })
}

pub(crate) fn list(Filter { chain_id }: Filter) -> Result<Listing> {
    let wanted = |market: &&Market| chain_id.map_or(!market.testnet, |chain_id| chain_id == market.chain_id);
    let listed = |market: &'static Market| Listed {
        market,
        reserve_count: market.reserves.len(),
        reserves: market.reserves.iter().filter(|reserve| reserve.featured || chain_id.is_some()).collect(),
    };
    let mut discovery = live_data_links();
    discovery["server_involvement"] = "none".into();
    discovery["use_for"] =
        "Rates, liquidity, caps, paused or frozen reserves, eMode categories, incentives and positions.".into();
    discovery["handoff"] = "Use an API market only if its chain.chainId and address equal a chain_id and pool here. \
        Pass a reserve's underlyingToken.address as asset."
        .into();
    Ok(Listing {
        protocol: "aave_v3",
        network_access: "none",
        source: &SOURCE,
        agent_market_data_discovery: discovery,
        markets: MARKETS.iter().filter(wanted).map(listed).collect(),
        limitations: json!({
            "reserve_set": "A snapshot of Aave's address book. Pass chain_id for every reserve on a chain.",
            "live_state": "A listed reserve may be frozen, paused, at its cap, expired or permissioned.",
            "execution": "Only the wallet's simulation shows whether a call succeeds, and the health factor after it.",
        }),
    })
}
