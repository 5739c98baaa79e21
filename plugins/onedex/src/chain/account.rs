//! Addresses.

use std::fmt;

use bech32::primitives::decode::CheckedHrpstring;
use bech32::{Bech32, Hrp};

const PREFIX: Hrp = Hrp::parse_unchecked("erd");

/// A wallet or a contract, written as `erd1…`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Account(pub(crate) [u8; 32]);

impl Account {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let checked = CheckedHrpstring::new::<Bech32>(text).ok()?;
        let account = Self(checked.byte_iter().collect::<Vec<_>>().try_into().ok()?);
        // Writing it again checks the prefix, the length and the padding bits.
        account.to_string().eq_ignore_ascii_case(text).then_some(account)
    }

    pub(crate) fn is_contract(self) -> bool {
        self.0.starts_with(&[0; 8])
    }
}

impl fmt::Display for Account {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        bech32::encode_to_fmt::<Bech32, _>(formatter, PREFIX, &self.0).map_err(|_| fmt::Error)
    }
}

#[cfg(test)]
mod tests {
    use bech32::Bech32m;

    use super::*;

    #[test]
    fn only_bech32_of_32_bytes_under_erd_parses() {
        let account = Account([7; 32]);
        assert_eq!(Account::parse(&account.to_string()), Some(account));
        for text in [
            bech32::encode::<Bech32m>(PREFIX, &account.0),
            bech32::encode::<Bech32>(Hrp::parse_unchecked("bc"), &account.0),
            bech32::encode::<Bech32>(PREFIX, &[7; 20]),
        ] {
            assert_eq!(Account::parse(&text.unwrap()), None);
        }
    }
}
