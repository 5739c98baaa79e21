//! `list_tokens`.

use plansmith_sdk::prelude::*;

use super::Network;
use crate::market::{Freshness, Market, Token, richest_first};

/// Tradable MultiversX tokens, the most liquid first. Names can imitate others: go by `id` and `verified`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Search {
    /// Part of a ticker, name or identifier
    search: Option<String>,
    /// Only tokens in the MultiversX assets registry
    #[serde(default)]
    verified_only: bool,
    #[serde(default = "default_limit")]
    #[schemars(range(min = 1, max = 100))]
    limit: usize,
    #[serde(default)]
    network: Network,
}

fn default_limit() -> usize {
    25
}

pub(crate) fn list(Search { search, verified_only, limit, network }: Search) -> Result<Value> {
    network.check()?;
    let market = Market::load(Freshness::Recent)?;
    let search = search.unwrap_or_default().to_lowercase();
    let is_wanted = |token: &&Token| {
        let texts = [token.ticker.as_str(), &token.name, token.id.as_str()];
        (token.verified || !verified_only) && texts.iter().any(|text| text.to_lowercase().contains(&search))
    };
    let mut matches: Vec<_> = market.tokens().filter(is_wanted).collect();
    matches.sort_by(|left, right| richest_first(left.liquidity_usd, right.liquidity_usd));
    let tokens: Vec<_> = matches.iter().take(limit).map(|token| token.listing()).collect();
    Ok(json!({ "network": network, "total": matches.len(), "data": { "tokens": tokens } }))
}
