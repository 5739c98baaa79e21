//! What each pool's emissions buy in fees. The figures are advisory, so they are doubles.

use std::collections::BTreeMap;

use plansmith_sdk::Token;
use plansmith_sdk::prelude::*;

use crate::contracts::{STONX, STONX_CHAIN};
use crate::tokens::{self, TokenRow};
use crate::ve33::index::{Directory, Listing};

const EPOCH_DAYS: u32 = 7;
const EPOCH_SECONDS: u32 = EPOCH_DAYS * 86_400;
/// An emission rate is base units a second, with this many bits of fraction.
const RATE_FRACTION_BITS: usize = 32;

/// The directory's totals, and the prices of its tokens.
pub(super) struct Market {
    prices: BTreeMap<Token, TokenRow>,
    pub(super) total_vote_weight: f64,
    total_retained_fees: f64,
    /// Dollars an epoch, for all pools.
    pub(super) emissions: Option<f64>,
}

/// A recommendation's `emissions_efficiency`.
#[derive(Serialize)]
pub(super) struct Efficiency {
    epoch_seconds: u32,
    vote_share: f64,
    trailing_epoch_ve33_fees_usd: Option<f64>,
    retained_epoch_ve33_fees_usd: Option<f64>,
    retained_epoch_volume_usd: Option<f64>,
    fee_retention_ratio: Option<f64>,
    retained_fee_share: Option<f64>,
    emission_share_per_retained_fee_share: Option<f64>,
    projected_emissions_usd_per_epoch: Option<f64>,
    emissions_usd_per_retained_fee_usd: Option<f64>,
    emissions_usd_per_retained_volume_usd: Option<f64>,
    pub(super) prune_candidate: bool,
    prune_reason: Option<&'static str>,
}

fn ratio(dividend: Option<f64>, divisor: Option<f64>) -> Option<f64> {
    Some(dividend? / divisor.filter(|&divisor| divisor > 0.0)?)
}

impl Market {
    /// `emission_rate` is below 2^160. Without prices the dollar figures are unknown, and the rest stands.
    pub(super) fn load(directory: &Directory, emission_rate: Option<U256>) -> Result<Self> {
        let total_vote_weight = directory
            .total_vote_weight
            .ok_or_else(|| Error::invalid_upstream("the API's list of Ve33 pools has no total_vote_weight"))?;
        let addresses = directory.listings().filter_map(Listing::tokens).flatten().chain([STONX]);
        let mut market = Self {
            prices: tokens::look_up(addresses.map(on_chain)).unwrap_or_default(),
            total_vote_weight: total_vote_weight.into(),
            total_retained_fees: 0.0,
            emissions: None,
        };
        market.total_retained_fees = directory.listings().filter_map(|pool| market.retained_fees(pool)).sum();
        market.emissions =
            emission_rate.and_then(|rate| market.usd(STONX, (rate * U256::from(EPOCH_SECONDS)) >> RATE_FRACTION_BITS));
        Ok(market)
    }

    /// Dollars an epoch, if every day were like the last.
    pub(super) fn retained_fees(&self, pool: &Listing) -> Option<f64> {
        Some(self.worth(pool, ["ve33_fees0_24h", "ve33_fees1_24h"])? * f64::from(EPOCH_DAYS))
    }

    /// `max_share_ratio` is None for a pool that is never pruned.
    pub(super) fn efficiency(&self, pool: &Listing, max_share_ratio: Option<f64>) -> Result<Efficiency> {
        let votes = f64::from(pool.required::<U256>("pool_total_vote_weight")?);
        let vote_share = ratio(Some(votes), Some(self.total_vote_weight)).unwrap_or(0.0);
        let trailing = self.worth(pool, ["ve33_fees0_7d", "ve33_fees1_7d"]);
        let fees = self.retained_fees(pool);
        let volume = self.worth(pool, ["volume0_24h", "volume1_24h"]).map(|day| day * f64::from(EPOCH_DAYS));
        let fee_share = ratio(fees, Some(self.total_retained_fees));
        let share_ratio = ratio(Some(vote_share), fee_share);
        let emissions = self.emissions.map(|emissions| emissions * vote_share);
        let prune_reason = match (max_share_ratio, fee_share) {
            _ if votes == 0.0 => None,
            (Some(_), Some(0.0)) => Some("no_retained_fees"),
            (Some(_), Some(_)) if share_ratio > max_share_ratio => Some("emission_share_exceeds_retained_fee_share"),
            _ => None,
        };
        Ok(Efficiency {
            epoch_seconds: EPOCH_SECONDS,
            vote_share,
            trailing_epoch_ve33_fees_usd: trailing,
            retained_epoch_ve33_fees_usd: fees,
            retained_epoch_volume_usd: volume,
            fee_retention_ratio: ratio(fees, trailing),
            retained_fee_share: fee_share,
            emission_share_per_retained_fee_share: share_ratio,
            projected_emissions_usd_per_epoch: emissions,
            emissions_usd_per_retained_fee_usd: ratio(emissions, fees),
            emissions_usd_per_retained_volume_usd: ratio(emissions, volume),
            prune_candidate: prune_reason.is_some(),
            prune_reason,
        })
    }

    /// The dollars in two members of a row, which are amounts of its two tokens.
    fn worth(&self, pool: &Listing, members: [&str; 2]) -> Option<f64> {
        pool.tokens()?.into_iter().zip(members).map(|(token, member)| self.usd(token, pool.number(member)?)).sum()
    }

    fn usd(&self, token: Address, base_units: U256) -> Option<f64> {
        let row = self.prices.get(&on_chain(token))?;
        let dollars = f64::from(base_units) / 10_f64.powi(row.decimals()?.into()) * row.usd_price()?;
        dollars.is_finite().then_some(dollars)
    }
}

fn on_chain(address: Address) -> Token {
    Token { chain_id: STONX_CHAIN, address }
}
