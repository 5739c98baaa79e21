//! Dollar amounts in integers.

use std::fmt;

use alloy_primitives::{U256, Uint};

type Wide = Uint<1024, 16>;

/// Decimal places kept: enough that no real price and decimals need rounding.
const PLACES: i64 = 120;
const MAX_PRICE_CHARS: usize = 128;

/// Saturates far above any cap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Usd(Wide);

impl Usd {
    pub(super) const ZERO: Self = Self(Wide::ZERO);

    pub(super) fn cents(cents: u64) -> Self {
        Self(Wide::from(cents) * power_of_ten(PLACES - 2))
    }

    /// The worth of an amount in base units, rounded up. None when `price` is no price.
    pub(super) fn of(amount: U256, decimals: u8, price: &str) -> Option<Self> {
        let (digits, exponent) = parse_price(price)?;
        let product = Wide::from(amount).saturating_mul(digits);
        let shift = PLACES + exponent - i64::from(decimals);
        let scale = power_of_ten(shift);
        Some(Self(if shift < 0 { product.div_ceil(scale) } else { product.saturating_mul(scale) }))
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match u128::try_from(self.0.div_ceil(power_of_ten(PLACES - 2))) {
            Ok(cents) => write!(out, "${}.{:02}", cents / 100, cents % 100),
            Err(_) => out.write_str("more than can be counted"),
        }
    }
}

fn power_of_ten(exponent: i64) -> Wide {
    Wide::from(10).saturating_pow(Wide::from(exponent.unsigned_abs()))
}

/// A positive price as digits times a power of ten.
fn parse_price(price: &str) -> Option<(Wide, i64)> {
    let (number, exponent) = price.split_once(['e', 'E']).unwrap_or((price, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = [whole, fraction].concat();
    if price.len() > MAX_PRICE_CHARS || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let digits = Wide::from_str_radix(&digits, 10).ok().filter(|digits| !digits.is_zero())?;
    Some((digits, i64::from(exponent.parse::<i16>().ok()?) - i64::try_from(fraction.len()).ok()?))
}
