//! Prices and liquidity, to the bit as the contracts compute them.

mod liquidity;
mod sqrt_ratio;

pub(crate) use liquidity::Budget;
pub(crate) use sqrt_ratio::{MAX_TICK, MIN_TICK, SqrtRatio};
