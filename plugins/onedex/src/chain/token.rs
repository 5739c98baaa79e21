//! Token identifiers.

use std::borrow::Cow;
use std::fmt;

pub(crate) const EGLD_DECIMALS: u8 = 18;

/// `EGLD`, or an ESDT's `TICKER-hhhhhh`. Its form is checked, so unlike a name it is safe to put in a sentence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TokenId(Cow<'static, str>);

impl TokenId {
    pub(crate) const EGLD: Self = Self(Cow::Borrowed("EGLD"));
    pub(crate) const WEGLD: Self = Self(Cow::Borrowed("WEGLD-bd4d79"));

    /// Reads an ESDT's identifier. `EGLD` is not one.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (ticker, suffix) = text.split_once('-')?;
        let well_formed = (3..=10).contains(&ticker.len())
            && ticker.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9'))
            && suffix.len() == 6
            && suffix.bytes().all(|byte| matches!(byte, b'a'..=b'f' | b'0'..=b'9'));
        well_formed.then(|| Self(text.to_owned().into()))
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Self::parse(str::from_utf8(bytes).ok()?)
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.0.as_bytes().to_vec()
    }

    pub(crate) fn is_egld(&self) -> bool {
        *self == Self::EGLD
    }

    /// The token that pools hold for it.
    pub(crate) fn pooled(&self) -> Self {
        if self.is_egld() { Self::WEGLD } else { self.clone() }
    }
}

impl fmt::Display for TokenId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
