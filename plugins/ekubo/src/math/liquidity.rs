//! How much liquidity two amounts buy. Prices are 64.128 square roots, and every division rounds down.

use plansmith_sdk::alloy_primitives::{U256, U512};

use super::SqrtRatio;

const BASIS_POINTS: u32 = 10_000;

/// The most that a deposit may take of each token, over a range of prices.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    lower: U512,
    upper: U512,
    amount0: U512,
    amount1: U512,
}

impl Budget {
    /// `None` unless both ticks are in range and in order.
    pub(crate) fn new(tick_lower: i32, tick_upper: i32, [amount0, amount1]: [u128; 2]) -> Option<Self> {
        let at = |tick| SqrtRatio::at_tick(tick).map(|ratio| U512::from(ratio.fixed()));
        let (lower, upper) = (at(tick_lower)?, at(tick_upper)?);
        (lower < upper).then(|| Self { lower, upper, amount0: U512::from(amount0), amount1: U512::from(amount1) })
    }

    /// What the manager would mint at this price.
    pub(crate) fn liquidity(self, sqrt_price: U256) -> U512 {
        // The manager shifts the product before it multiplies. Shifting last gives more at very low prices.
        let from_token0 = |low: U512| self.amount0 * ((low * self.upper) >> 128_usize) / (self.upper - low);
        let from_token1 = |high: U512| (self.amount1 << 128_usize) / (high - self.lower);
        match U512::from(sqrt_price) {
            price if price <= self.lower => from_token0(self.lower),
            price if price >= self.upper => from_token1(self.upper),
            price => from_token0(price).min(from_token1(price)),
        }
    }

    /// The lesser of what it would mint at the two ends of the slippage band.
    pub(crate) fn floor(self, sqrt_price: U256, slippage_bps: u16) -> U512 {
        let [low, high] = slippage_band(sqrt_price, slippage_bps);
        self.liquidity(low).min(self.liquidity(high))
    }
}

/// The roots of the price divided and multiplied by 1 + slippage. `sqrt_price` is below 2^192.
fn slippage_band(sqrt_price: U256, slippage_bps: u16) -> [U256; 2] {
    let price: U512 = sqrt_price.widening_mul(sqrt_price);
    let (whole, widened) = (U512::from(BASIS_POINTS), U512::from(BASIS_POINTS + u32::from(slippage_bps)));
    [price * whole / widened, price * widened / whole].map(|edge| edge.root(2).saturating_to())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::{MAX_TICK, MIN_TICK};

    /// A budget, and a price in, near or far from its range.
    fn random_deposit(rng: &mut fastrand::Rng) -> (Budget, U256) {
        let width = 1 << rng.u32(0..28);
        let lower = rng.i32(MIN_TICK..MAX_TICK);
        let upper = (lower + rng.i32(1..=width)).min(MAX_TICK);
        let tick = rng.i32(lower - width..=upper + width).clamp(MIN_TICK, MAX_TICK);
        let amounts = [(); 2].map(|()| rng.u128(..) >> rng.u32(0..128));
        (Budget::new(lower, upper, amounts).unwrap(), SqrtRatio::at_tick(tick).unwrap().fixed())
    }

    /// What Core charges for liquidity. It rounds up.
    fn cost(budget: Budget, sqrt_price: U256, liquidity: U512) -> (U512, U512) {
        let price = U512::from(sqrt_price).clamp(budget.lower, budget.upper);
        let amount0 = ((liquidity << 128_usize) * (budget.upper - price)).div_ceil(budget.upper).div_ceil(price);
        (amount0, (liquidity * (price - budget.lower)).div_ceil(U512::ONE << 128_usize))
    }

    #[test]
    fn a_deposit_never_needs_more_than_its_maxima() {
        let mut rng = fastrand::Rng::with_seed(4);
        let mut minted = 0;
        for _ in 0..1500 {
            let (budget, price) = random_deposit(&mut rng);
            let liquidity = budget.liquidity(price).min(U512::from(i128::MAX));
            let (amount0, amount1) = cost(budget, price, liquidity);
            assert!(amount0 <= budget.amount0 && amount1 <= budget.amount1, "{budget:?} at {price}");
            minted += usize::from(!liquidity.is_zero());
        }
        assert!(minted > 1000);
    }

    #[test]
    fn the_band_is_the_exact_root_and_holds_the_price() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..300 {
            let (price, bps) = (random_deposit(&mut rng).1, rng.u16(1..=5000));
            let [low, high] = slippage_band(price, bps);
            assert!(low < price && price < high);
            let square = |root: U256| -> U512 { root.widening_mul(root) };
            let target = square(price) * U512::from(10_000 + u32::from(bps)) / U512::from(10_000);
            assert!(square(high) <= target && target < square(high + U256::ONE));
        }
    }

    #[test]
    fn the_floor_of_a_one_sided_deposit_is_zero_once_the_band_enters_the_range() {
        let budget = Budget::new(1000, 2000, [10u128.pow(18), 0]).unwrap();
        let price = SqrtRatio::at_tick(0).unwrap().fixed();
        assert_eq!(budget.floor(price, 5), budget.liquidity(price));
        assert!(!budget.liquidity(price).is_zero() && budget.floor(price, 15).is_zero());
    }
}
