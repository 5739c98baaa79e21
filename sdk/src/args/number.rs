//! Integers that travel as decimal strings, since JSON numbers lose digits.

use std::fmt;
use std::str::FromStr;

use alloy_primitives::U256;

use crate::{Error, Result};

/// An integer from 0 to 2^256-1. Wrap a `U256` in it for a result, where it would otherwise be written in hex.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uint(pub U256);

/// A [`Uint`] above zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Amount(Uint);

string_argument!(Uint, "uint", "Decimal integer");
string_argument!(Amount, "amount", "Base units");

impl Uint {
    /// The number.
    pub const fn get(self) -> U256 {
        self.0
    }

    /// The number as a narrower integer, or `integer_overflow` naming the argument.
    pub fn fit<T: TryFrom<U256>>(self, name: &str) -> Result<T> {
        let bits = size_of::<T>() * 8;
        T::try_from(self.0).map_err(|_| Error::new("integer_overflow", format!("{name} does not fit in {bits} bits")))
    }
}

impl Amount {
    /// The number.
    pub const fn get(self) -> U256 {
        self.0.0
    }

    /// See [`Uint::fit`].
    pub fn fit<T: TryFrom<U256>>(self, name: &str) -> Result<T> {
        self.0.fit(name)
    }
}

impl FromStr for Uint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let digits_only = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        if !digits_only || (text.len() > 1 && text.starts_with('0')) {
            return Err(Error::new("invalid_integer", "an integer is decimal digits with no leading zero"));
        }
        U256::from_str_radix(text, 10)
            .map(Self)
            .map_err(|_| Error::new("integer_overflow", "an integer is below 2^256"))
    }
}

impl FromStr for Amount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number: Uint = text.parse()?;
        if number.0.is_zero() { Err(Error::new("invalid_integer", "zero is not allowed")) } else { Ok(Self(number)) }
    }
}

impl fmt::Display for Uint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_canonical_decimals_parse() {
        for text in ["", "01", "1_0", "+1", "0x1", "1.0"] {
            assert_eq!(text.parse::<Uint>().unwrap_err().code, "invalid_integer", "{text}");
        }
        assert_eq!(format!("{}0", U256::MAX).parse::<Uint>().unwrap_err().code, "integer_overflow");
        assert!("0".parse::<Amount>().is_err());
    }

    #[test]
    fn fit_names_the_argument() {
        assert_eq!(Uint(U256::from(255)).fit::<u8>("fee"), Ok(255));
        assert_eq!(Uint(U256::from(256)).fit::<u8>("fee").unwrap_err().message, "fee does not fit in 8 bits");
    }
}
