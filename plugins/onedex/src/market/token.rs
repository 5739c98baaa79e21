//! What is known of a token.

use plansmith_sdk::prelude::*;

use crate::chain::{EGLD_DECIMALS, TokenId};
use crate::shown::{self, TokenAmount};
use crate::upstream::api::TokenEntry;

const LOW_LIQUIDITY_USD: f64 = 10_000.0;

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub(crate) id: TokenId,
    pub(crate) ticker: String,
    pub(crate) name: String,
    pub(crate) decimals: u8,
    pub(crate) price_usd: Option<f64>,
    pub(crate) liquidity_usd: Option<f64>,
    pub(crate) verified: bool,
    pub(crate) paused: bool,
}

impl Token {
    pub(crate) fn egld(price_usd: Option<f64>) -> Self {
        Self {
            id: TokenId::EGLD,
            ticker: TokenId::EGLD.to_string(),
            name: TokenId::EGLD.to_string(),
            decimals: EGLD_DECIMALS,
            price_usd,
            liquidity_usd: None,
            verified: true,
            paused: false,
        }
    }

    pub(crate) fn amount(&self, base_units: U256) -> TokenAmount {
        TokenAmount::new(base_units, self.decimals)
    }

    pub(crate) fn usd(&self, base_units: U256) -> Option<f64> {
        self.amount(base_units).usd(self.price_usd)
    }

    pub(crate) fn has_low_liquidity(&self) -> bool {
        self.liquidity_usd.is_none_or(|usd| usd < LOW_LIQUIDITY_USD)
    }

    pub(crate) fn listing(&self) -> Value {
        json!({
            "id": self.id,
            "ticker": self.ticker,
            "name": self.name,
            "decimals": self.decimals,
            "priceUsd": shown::price(self.price_usd),
            "liquidityUsd": shown::fixed(self.liquidity_usd, 0),
            "verified": self.verified,
            "paused": self.paused,
            "lowLiquidity": self.has_low_liquidity(),
        })
    }
}

impl From<TokenEntry> for Token {
    fn from(entry: TokenEntry) -> Self {
        Self {
            id: entry.identifier,
            ticker: shown::label(&entry.ticker),
            name: shown::label(&entry.name),
            decimals: entry.decimals,
            price_usd: entry.price,
            liquidity_usd: None,
            verified: entry.assets.is_some(),
            paused: entry.is_paused,
        }
    }
}
