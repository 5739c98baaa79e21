//! The values that VeToken calls take, with their ranges.

use std::collections::BTreeSet;
use std::fmt;

use plansmith_sdk::prelude::*;
use serde::Serializer;

use crate::pools::{KeyFields, PoolKey};

/// Four years of 365 days.
pub(super) const MAX_LOCK_SECONDS: u32 = 126_144_000;
const ID_BITS: usize = 192;

/// A request that breaks a rule of the contracts or of a tool.
pub(super) fn invalid_intent(rule: impl Into<String>) -> Error {
    Error::new("invalid_ve33_intent", rule)
}

/// An NFT's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct VeId(Uint);

impl VeId {
    pub(super) fn new(number: U256) -> Option<Self> {
        (number.bit_len() <= ID_BITS).then_some(Self(Uint(number)))
    }

    pub(super) fn argument(given: Uint) -> Result<Self> {
        Self::new(given.get()).ok_or_else(|| invalid_intent(format!("{given} is no ve_id: an id is below 2^192")))
    }

    /// The contract keeps a hash's low bits.
    pub(super) fn from_hash(hash: B256) -> Self {
        Self(Uint(U256::from_be_bytes(hash.0) & (U256::MAX >> (256 - ID_BITS))))
    }

    pub(super) fn get(self) -> U256 {
        self.0.get()
    }
}

impl fmt::Display for VeId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// How long to lock for, counted from the block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lock {
    Max,
    Seconds(u32),
}

impl Lock {
    pub(super) fn argument(max_duration: bool, duration_seconds: Option<u32>) -> Result<Self> {
        match (max_duration, duration_seconds) {
            (true, None) => Ok(Self::Max),
            (false, Some(seconds @ 1..=MAX_LOCK_SECONDS)) => Ok(Self::Seconds(seconds)),
            (false, Some(_)) => Err(invalid_intent(format!("duration_seconds is from 1 to {MAX_LOCK_SECONDS}"))),
            _ => Err(invalid_intent("give either max_duration: true or duration_seconds")),
        }
    }
}

/// A pool, and the swap fee that the voter wants for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Vote {
    pub(super) pool_key: PoolKey,
    /// A fraction of 2^64.
    #[serde(serialize_with = "decimal")]
    pub(super) swap_fee: u64,
}

impl Vote {
    pub(super) fn argument(key: &KeyFields, fee: Uint) -> Result<Self> {
        Ok(Self { pool_key: pool_key(key)?, swap_fee: swap_fee(fee)? })
    }
}

/// Serialises an integer as a string, since JSON numbers lose digits.
pub(super) fn decimal<S: Serializer>(number: &impl fmt::Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(number)
}

pub(super) fn stake_amount(given: Uint, name: &str) -> Result<u128> {
    let amount = u128::try_from(given.get()).ok().filter(|&amount| amount > 0);
    amount.ok_or_else(|| invalid_intent(format!("{name} must be above zero and below 2^128")))
}

pub(super) fn swap_fee(given: Uint) -> Result<u64> {
    u64::try_from(given.get()).map_err(|_| invalid_intent("swap_fee must be below 2^64"))
}

pub(super) fn pool_key(given: &KeyFields) -> Result<PoolKey> {
    let key = given.lenient().map_err(|error| match error.code.as_str() {
        "invalid_arguments" => error,
        _ => invalid_intent(error.message),
    })?;
    votable(key).map_err(invalid_intent)
}

pub(super) fn optional_pool_key(given: Option<&KeyFields>) -> Result<Option<PoolKey>> {
    given.map(pool_key).transpose()
}

/// The key, or the rule for which Ve33 could have no such pool.
pub(super) fn votable(key: PoolKey) -> Result<PoolKey, &'static str> {
    let power_of_four = |spacing: u32| spacing.is_power_of_two() && spacing.trailing_zeros().is_multiple_of(2);
    if key.config.fee() != 0 {
        Err("a Ve33 pool's key has fee 0; its voters set the swap fee")
    } else if !key.config.curve().tick_spacing().is_none_or(power_of_four) {
        Err("a Ve33 pool's tick_spacing is a power of four")
    } else {
        Ok(key)
    }
}

pub(super) fn all_distinct<T: Ord>(values: impl IntoIterator<Item = T>) -> bool {
    let mut seen = BTreeSet::new();
    values.into_iter().all(|value| seen.insert(value))
}

/// The voting power of a stake at `now`. The time left is capped, so that a slow clock cannot overstate it.
pub(super) fn projected_power(amount: u128, end: u64, now: u64) -> u128 {
    let left = end.saturating_sub(now).min(MAX_LOCK_SECONDS.into());
    (U256::from(amount) * U256::from(left) / U256::from(MAX_LOCK_SECONDS)).to()
}

/// A sum that cannot overflow, for a result.
pub(super) fn total(amounts: impl IntoIterator<Item = u128>) -> Uint {
    Uint(amounts.into_iter().map(U256::from).sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn power_falls_to_zero_and_never_passes_the_amount() {
        let max = u64::from(MAX_LOCK_SECONDS);
        let ends = [99, 100, 100 + max / 4, 100 + max, 200 + max];
        assert_eq!(ends.map(|end| projected_power(1_000, end, 100)), [0, 0, 250, 1_000, 1_000]);
        assert_eq!(projected_power(u128::MAX, u64::MAX, 0), u128::MAX);
    }
}
