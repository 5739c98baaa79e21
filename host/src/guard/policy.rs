//! The limits that a connection's URL binds, and that no tool argument can change.

use alloy_primitives::Address;

use crate::failure::excerpt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Policy {
    pub(crate) wallet: Option<Address>,
    pub(crate) max_usd_cents: Option<u64>,
    pub(crate) listed_only: Option<bool>,
}

impl Policy {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn parse_wallet(text: &str) -> Result<Address, String> {
        let wallet = super::parse_address(text).map_err(|rule| format!("the wallet {rule}"))?;
        if wallet.is_zero() { Err("the wallet is the zero address".to_owned()) } else { Ok(wallet) }
    }

    /// Dollars above zero with at most two decimals, as cents.
    pub(crate) fn parse_dollars(text: &str) -> Result<u64, String> {
        let (dollars, decimals) = text.split_once('.').unwrap_or((text, "0"));
        let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let cents =
            (digits(dollars) && digits(decimals) && decimals.len() <= 2).then(|| format!("{dollars}{decimals:0<2}"));
        let cents = cents.and_then(|cents| cents.parse().ok()).filter(|cents| *cents > 0);
        cents.ok_or_else(|| "maxUsd must be a dollar amount above zero, with at most 2 decimals".to_owned())
    }

    /// Takes one query parameter. Anything unclear is refused, so that a misspelt cap never passes as no cap.
    pub(crate) fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let repeated = match (name, value) {
            ("maxUsd", _) => self.max_usd_cents.replace(Self::parse_dollars(value)?).is_some(),
            ("listedOnly", "0" | "1") => self.listed_only.replace(value == "1").is_some(),
            ("listedOnly", _) => return Err("listedOnly must be 1 or 0".to_owned()),
            _ => return Err(format!("{:?} is not protocols, maxUsd or listedOnly", excerpt(name, 40))),
        };
        if repeated { Err(format!("{name} is given twice")) } else { Ok(()) }
    }

    pub(crate) fn dollars(&self) -> Option<String> {
        let write = |cents: u64| format!("{}.{:02}", cents / 100, cents % 100).trim_end_matches(".00").to_owned();
        self.max_usd_cents.map(write)
    }

    /// The query parameters that bind the same limits.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = String> {
        let cap = self.dollars().map(|dollars| format!("maxUsd={dollars}"));
        cap.into_iter().chain(self.listed_only.map(|listed| format!("listedOnly={}", u8::from(listed))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cap_is_whole_cents_and_prints_as_it_parses() {
        for (text, cents) in [("250", 25_000), ("0.50", 50), ("99.99", 9_999), ("100", 10_000)] {
            assert_eq!(Policy::parse_dollars(text), Ok(cents));
            assert_eq!(Policy { max_usd_cents: Some(cents), ..Policy::default() }.dollars().unwrap(), text);
        }
        assert_eq!(Policy::parse_dollars("1.5"), Ok(150));
        for text in ["", "0", "0.00", "-1", "+1", "1.", ".5", "1.234", "1e3", "1,000", "99999999999999999999"] {
            assert!(Policy::parse_dollars(text).is_err(), "{text}");
        }
    }
}
