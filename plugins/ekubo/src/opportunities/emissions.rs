//! Projecting STONX emissions. The rate is on chain, so the client's wallet reads it.

use std::collections::BTreeMap;

use plansmith_sdk::alloy_primitives::U512;
use plansmith_sdk::prelude::*;

use super::feeds::Feeds;
use crate::contracts::{self, Name, STONX_CHAIN};
use crate::pools::ApiNumber;

const SECONDS_PER_DAY: u32 = 86_400;

sol! {
    struct RateChange { uint64 time; int256 emissionRateDelta; uint160 emissionRateAfter; }
    struct State {
        uint64 currentTimestamp;
        uint160 currentEmissionRate;
        uint256 totalRemainingEmissions;
        RateChange[] futureEmissionRateChanges;
    }

    function getEmissionState() external view returns (State state);
}

/// {current_timestamp, current_emission_rate, total_remaining_emissions}: decimal strings from the wallet's read
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[schemars(extend("x-collapse" = true))]
pub(super) struct EmissionState {
    current_timestamp: Uint,
    current_emission_rate: Uint,
    total_remaining_emissions: Uint,
}

impl EmissionState {
    pub(super) fn check(self) -> Result<()> {
        if self.current_timestamp.get().bit_len() > 64 || self.current_emission_rate.get().bit_len() > 160 {
            return Err(Error::new(
                "invalid_input",
                "current_timestamp is a uint64 and current_emission_rate a uint160",
            ));
        }
        Ok(())
    }

    pub(super) fn echo(self) -> Value {
        json!({
            "current_timestamp": self.current_timestamp,
            "current_emission_rate": self.current_emission_rate,
            "total_remaining_emissions": self.total_remaining_emissions,
            "age_seconds": plansmith_sdk::now().saturating_sub(self.current_timestamp.get().saturating_to()),
        })
    }
}

pub(super) struct Projection {
    /// Base units a second, times 2^32.
    rate: Option<U256>,
    total_weight: U256,
    pair_weights: BTreeMap<[ApiNumber; 2], U256>,
}

impl Projection {
    pub(super) fn new(state: Option<EmissionState>, feeds: &Feeds) -> Self {
        let mut pair_weights = BTreeMap::new();
        for voted in &feeds.voted {
            let weight: &mut U256 = pair_weights.entry(voted.pool.pair.tokens).or_default();
            *weight = weight.saturating_add(voted.weight);
        }
        let rate = state.map(|state| state.current_emission_rate.get());
        Self { rate, total_weight: feeds.total_vote_weight, pair_weights }
    }

    /// Whether something is emitted, at a rate that is not known.
    pub(super) fn lacks_state(&self) -> bool {
        self.rate.is_none() && !self.total_weight.is_zero() && !self.pair_weights.is_empty()
    }

    /// The STONX base units a day that this much vote weight draws. `None` if that depends on the unknown rate.
    pub(super) fn daily(&self, weight: U256) -> Option<U256> {
        if weight.is_zero() || self.total_weight.is_zero() {
            return Some(U256::ZERO);
        }
        let emitted = U512::from(self.rate?) * U512::from(SECONDS_PER_DAY) * U512::from(weight);
        Some((emitted / (U512::from(self.total_weight) << 32_usize)).saturating_to())
    }

    /// As [`Projection::daily`], for all of a pair's pools.
    pub(super) fn daily_for_pair(&self, tokens: [ApiNumber; 2]) -> Option<U256> {
        self.daily(self.pair_weights.get(&tokens).copied().unwrap_or_default())
    }
}

pub(super) fn read_requirement() -> Result<Value> {
    let lens = Name::Ve33DataFetcher.require(STONX_CHAIN)?;
    let read = Reads::new(STONX_CHAIN).call("ve33-emission-state", lens, &getEmissionStateCall {});
    let state = json!({
        "current_timestamp": "<results[0].decoded.currentTimestamp>",
        "current_emission_rate": "<results[0].decoded.currentEmissionRate>",
        "total_remaining_emissions": "<results[0].decoded.totalRemainingEmissions>",
    });
    Ok(json!({
        "status": "not_executed",
        "chain_id": STONX_CHAIN,
        "contract": contracts::read_target(STONX_CHAIN, Name::Ve33DataFetcher, lens, "getEmissionState"),
        "block_parameter": "pending",
        "read_calls_reference": read.issue()?,
        "resume": {
            "tool": super::TOOL,
            "preserve_original_arguments": true,
            "arguments": { "ve33_emission_state": state },
        },
    }))
}
