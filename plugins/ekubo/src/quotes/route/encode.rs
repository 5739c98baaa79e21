//! A route as bytes: no selector, no padding, big-endian integers. `docs/quoter-api.md` has the layout.

use std::ops::RangeInclusive;

use plansmith_sdk::prelude::*;

/// Core's range of compact square-root ratios.
pub(super) const SQRT_RATIOS: RangeInclusive<u128> = 4_611_797_791_050_542_631..=79_227_682_466_138_141_934_206_691_491;
const PARTIAL_FILL: u32 = 1 << 31;

/// The rule that a route breaks.
type Flaw = &'static str;

/// Amounts are positive for an exact input, and negative for an exact output, whose hops run from output to input.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Route {
    pub(crate) specified_token: Address,
    pub(crate) calculated_token: Address,
    /// The router reverts when the summed calculated amount is below it.
    pub(crate) threshold: i128,
    /// Without it, the sender.
    pub(crate) recipient: Option<Address>,
    pub(crate) deadline: Option<u32>,
    pub(crate) splits: Vec<Split>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Split {
    pub(crate) amount_specified: i128,
    pub(crate) hops: Vec<Hop>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Hop {
    Pool(PoolHop),
    /// Wraps or unwraps, by which of the two tokens arrives.
    Wrapper {
        underlying: Address,
        wrapped: Address,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PoolHop {
    /// The contract that the swap goes through. Without it, Core is asked directly.
    pub(crate) forwardee: Option<Address>,
    pub(crate) token0: Address,
    pub(crate) token1: Address,
    pub(crate) config: B256,
    /// Compact; zero for no limit.
    pub(crate) sqrt_ratio_limit: u128,
    pub(crate) skip_ahead: u32,
    pub(crate) allow_partial: bool,
}

impl Route {
    pub(crate) fn encode(&self) -> Result<Vec<u8>, Flaw> {
        let flags = u8::from(self.recipient.is_some()) | u8::from(self.deadline.is_some()) << 1;
        let mut bytes = vec![flags, count_byte(self.splits.len()).ok_or("a route has 1 to 256 splits")?];
        bytes.extend(self.specified_token.as_slice());
        bytes.extend(self.calculated_token.as_slice());
        bytes.extend(self.threshold.to_be_bytes());
        bytes.extend(self.recipient.iter().flat_map(|recipient| recipient.as_slice()));
        bytes.extend(self.deadline.into_iter().flat_map(u32::to_be_bytes));
        for split in &self.splits {
            bytes.extend(split.amount_specified.to_be_bytes());
            bytes.push(count_byte(split.hops.len()).ok_or("a split has 1 to 256 hops")?);
            let mut token = self.specified_token;
            for hop in &split.hops {
                token = hop.other_side(token).ok_or("a hop does not take the token that the one before gives")?;
                hop.write(&mut bytes)?;
            }
            if token != self.calculated_token {
                return Err("a split ends in another token");
            }
        }
        Ok(bytes)
    }
}

fn count_byte(count: usize) -> Option<u8> {
    count.checked_sub(1)?.try_into().ok()
}

impl Hop {
    fn other_side(&self, token: Address) -> Option<Address> {
        let (one, other) = match self {
            Self::Pool(pool) => (pool.token0, pool.token1),
            Self::Wrapper { underlying, wrapped } => (*underlying, *wrapped),
        };
        if token == one { Some(other) } else { (token == other).then_some(one) }
    }

    fn write(&self, bytes: &mut Vec<u8>) -> Result<(), Flaw> {
        match self {
            Self::Pool(pool) => pool.write(bytes),
            Self::Wrapper { underlying, wrapped } if underlying == wrapped => Err("a token wraps itself"),
            Self::Wrapper { underlying, wrapped } => {
                bytes.extend([&[2], underlying.as_slice(), wrapped.as_slice()].concat());
                Ok(())
            }
        }
    }
}

impl PoolHop {
    fn write(&self, bytes: &mut Vec<u8>) -> Result<(), Flaw> {
        if self.token0 >= self.token1 {
            return Err("a pool's tokens are out of order");
        }
        if self.sqrt_ratio_limit != 0 && !SQRT_RATIOS.contains(&self.sqrt_ratio_limit) {
            return Err("a price limit is out of range");
        }
        if self.skip_ahead >= PARTIAL_FILL {
            return Err("skip_ahead is out of range");
        }
        match self.forwardee {
            None => bytes.push(0),
            Some(Address::ZERO) => return Err("a hop is forwarded to the zero address"),
            Some(forwardee) => bytes.extend([&[1], forwardee.as_slice()].concat()),
        }
        bytes.extend(self.token0.as_slice());
        bytes.extend(self.token1.as_slice());
        bytes.extend(self.config);
        bytes.extend(&self.sqrt_ratio_limit.to_be_bytes()[4..]);
        bytes.extend((self.skip_ahead | if self.allow_partial { PARTIAL_FILL } else { 0 }).to_be_bytes());
        Ok(())
    }
}
