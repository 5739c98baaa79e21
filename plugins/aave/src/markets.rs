//! The markets and their reserves, generated from `data/markets.json`.

use plansmith_sdk::prelude::*;

include!(concat!(env!("OUT_DIR"), "/markets.rs"));

/// Where the table comes from.
#[derive(Serialize)]
pub(crate) struct Source {
    package: &'static str,
    version: &'static str,
    url: &'static str,
    snapshot_date: &'static str,
}

/// One Pool on one chain.
#[derive(Serialize)]
pub(crate) struct Market {
    pub(crate) name: &'static str,
    pub(crate) chain_id: ChainId,
    pub(crate) pool: Address,
    pub(crate) pool_addresses_provider: Address,
    wrapped_native_gateway: Option<Address>,
    /// Used when the caller names no Pool.
    default: bool,
    #[serde(skip)]
    pub(crate) testnet: bool,
    #[serde(skip)]
    pub(crate) reserves: &'static [Reserve],
}

/// An asset that a market lends.
#[derive(Serialize)]
pub(crate) struct Reserve {
    /// The address book's key, which may differ from the token's `symbol()`.
    pub(crate) symbol: &'static str,
    decimals: u8,
    pub(crate) underlying: Address,
    a_token: Address,
    variable_debt_token: Address,
    /// Listed even when the caller names no chain.
    #[serde(skip)]
    pub(crate) featured: bool,
}

impl Market {
    /// The market of `pool`, or else the chain's default.
    pub(crate) fn find(chain_id: ChainId, pool: Option<Address>) -> Result<&'static Self> {
        let chosen = |market: &&Self| pool.map_or(market.default, |pool| pool == market.pool);
        MARKETS.iter().filter(|market| market.chain_id == chain_id).find(chosen).ok_or_else(|| {
            let with_pool = pool.map(|pool| format!(" with the Pool {pool}")).unwrap_or_default();
            let message = format!("chain {chain_id} has no Aave V3 market{with_pool}; see get_aave_v3_markets");
            Error::new("unsupported_aave_market", message)
        })
    }

    /// The reserve whose underlying token is `asset`.
    pub(crate) fn reserve(&self, asset: Address) -> Result<&'static Reserve> {
        self.reserves.iter().find(|reserve| reserve.underlying == asset).ok_or_else(|| {
            let hint = if asset.is_zero() { "wrap the native coin first, and " } else { "" };
            let message = format!(
                "{asset} is not a reserve of {}; {hint}take an `underlying` from get_aave_v3_markets with chain_id {}",
                self.name, self.chain_id
            );
            Error::new("unsupported_aave_reserve", message)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::ptr;

    use super::*;

    #[test]
    fn every_chain_has_exactly_one_default_market() {
        for market in MARKETS {
            let defaults = MARKETS.iter().filter(|other| other.chain_id == market.chain_id && other.default);
            assert_eq!(defaults.count(), 1, "{}", market.name);
        }
    }

    #[test]
    fn every_row_is_found_by_its_own_address_and_by_no_derived_token() {
        for market in MARKETS {
            assert!(ptr::eq(Market::find(market.chain_id, Some(market.pool)).unwrap(), market), "{}", market.name);
            assert!(!market.reserves.is_empty(), "{}", market.name);
            for reserve in market.reserves {
                assert!(ptr::eq(market.reserve(reserve.underlying).unwrap(), reserve), "{}", reserve.symbol);
                assert!(market.reserve(reserve.a_token).is_err(), "{}", reserve.symbol);
                assert!(market.reserve(reserve.variable_debt_token).is_err(), "{}", reserve.symbol);
            }
        }
    }
}
