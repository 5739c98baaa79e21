//! How values are written in results.

use std::time::{Duration, UNIX_EPOCH};

use plansmith_sdk::Decimal;
use plansmith_sdk::prelude::*;
use serde::Serializer;

use crate::chain::EGLD_DECIMALS;

pub(crate) const UNKNOWN: &str = "—";
const TEXT_LIMIT: usize = 64;
/// The year 10000, which RFC 3339 cannot write.
const END_OF_TIME_MS: u64 = 253_402_300_800_000;

/// A value, or a dash in its place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OrDash<T>(pub(crate) Option<T>);

impl<T: Serialize> Serialize for OrDash<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Some(value) => value.serialize(serializer),
            None => serializer.serialize_str(UNKNOWN),
        }
    }
}

/// An amount in whole tokens and in base units.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct TokenAmount {
    pub(crate) decimal: Decimal,
    pub(crate) raw: Uint,
}

impl TokenAmount {
    pub(crate) fn new(base_units: U256, decimals: u8) -> Self {
        Self { decimal: Decimal::new(base_units, decimals), raw: Uint(base_units) }
    }

    pub(crate) fn usd(self, price: Option<f64>) -> Option<f64> {
        price.map(|price| price * self.decimal.to_f64()).filter(|value| value.is_finite())
    }
}

pub(crate) fn egld(base_units: U256) -> Decimal {
    Decimal::new(base_units, EGLD_DECIMALS)
}

pub(crate) fn fixed(number: Option<f64>, places: usize) -> String {
    number.map_or_else(|| UNKNOWN.to_owned(), |number| format!("{number:.places$}"))
}

pub(crate) fn price(usd: Option<f64>) -> OrDash<Decimal> {
    OrDash(usd.and_then(Decimal::from_f64))
}

pub(crate) fn time(unix_ms: u64) -> OrDash<String> {
    let instant = (unix_ms < END_OF_TIME_MS).then(|| UNIX_EPOCH + Duration::from_millis(unix_ms));
    OrDash(instant.map(|instant| humantime::format_rfc3339_millis(instant).to_string()))
}

/// An upstream's name or ticker, for use under `data` only.
pub(crate) fn label(text: &str) -> String {
    plansmith_sdk::clean_text(text, TEXT_LIMIT)
}
