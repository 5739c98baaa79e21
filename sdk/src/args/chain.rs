//! Chain ids. The host turns an integer or a `0x` string into the decimal string.

use std::fmt;
use std::str::FromStr;

use alloy_primitives::U256;

use crate::{Amount, Error, Result};

/// A chain that a wallet can select: a positive 64-bit id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChainId(pub u64);

/// Any chain that an upstream may know. Starknet's test network needs more than 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WideChainId(pub U256);

string_argument!(ChainId, "chain-id", "Chain id");
string_argument!(WideChainId, "chain-id", "Chain id");

impl FromStr for ChainId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let narrow = u64::try_from(text.parse::<WideChainId>()?.0);
        narrow.map(Self).map_err(|_| Error::invalid_arguments("an EVM chain id is below 2^64"))
    }
}

impl FromStr for WideChainId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse().map(|id: Amount| Self(id.get()))
    }
}

impl fmt::Display for ChainId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl fmt::Display for WideChainId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
