//! Hex strings.

use std::fmt;
use std::str::FromStr;

use alloy_primitives::{B256, Bytes};

use crate::{Error, Result};

/// Whole bytes, written as lower-case `0x` hex.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct HexBytes(pub Bytes);

/// Exactly 32 bytes, written as lower-case `0x` hex.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes32(pub B256);

string_argument!(HexBytes, "bytes", "0x hex");
string_argument!(Bytes32, "bytes32", "bytes32 hex");

fn parse_prefixed<T: FromStr>(text: &str, rule: &str) -> Result<T> {
    text.starts_with("0x").then(|| text.parse().ok()).flatten().ok_or_else(|| Error::invalid_arguments(rule))
}

impl FromStr for HexBytes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_prefixed(text, "bytes are 0x and an even number of hex digits").map(Self)
    }
}

impl FromStr for Bytes32 {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_prefixed(text, "a bytes32 is 0x and 64 hex digits").map(Self)
    }
}

impl fmt::Display for HexBytes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl fmt::Display for Bytes32 {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
