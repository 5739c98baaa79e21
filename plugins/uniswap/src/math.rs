//! Range math for V3 and V4. Ticks and amounts come from `uniswap_v3_math`, a port of the contracts' libraries.
//!
//! Liquidity for a budget is computed here: that crate lacks it, and its numerator can reach 576 bits, which overflows
//! the 512-bit integer of `uniswap-v3-sdk`.

use plansmith_sdk::alloy_primitives::{self, U256};
use uniswap_v3_math::error::UniswapV3MathError;
use uniswap_v3_math::sqrt_price_math::{_get_amount_0_delta, _get_amount_1_delta};
use uniswap_v3_math::tick_math::get_sqrt_ratio_at_tick;

type Wide = alloy_primitives::Uint<576, 9>;

const Q96_BITS: usize = 96;
const BPS: u64 = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rounding {
    Down,
    Up,
}

/// A range and the pool's price, as Q64.96 square roots with `lower <= price <= upper`.
pub(crate) struct PricedRange {
    lower: U256,
    price: U256,
    upper: U256,
}

impl PricedRange {
    /// A price outside the range acts as the nearer end.
    pub(crate) fn new(tick_lower: i32, tick_upper: i32, price: U256) -> Result<Self, UniswapV3MathError> {
        let (lower, upper) = (get_sqrt_ratio_at_tick(tick_lower)?, get_sqrt_ratio_at_tick(tick_upper)?);
        Ok(Self { lower, price: price.max(lower).min(upper), upper })
    }

    /// The most liquidity that both budgets pay for, or `None` if that is 2^128 or more.
    pub(crate) fn liquidity_for(&self, budgets: [U256; 2]) -> Option<u128> {
        let [lower, price, upper] = [self.lower, self.price, self.upper].map(Wide::from);
        let [budget0, budget1] = budgets.map(Wide::from);
        // A side with no width takes none of its token, so its budget is no limit.
        let by_token0 = (budget0 * price * upper).checked_div((upper - price) << Q96_BITS);
        let by_token1 = (budget1 << Q96_BITS).checked_div(price - lower);
        by_token0.into_iter().chain(by_token1).min()?.try_into().ok()
    }

    /// The tokens that `liquidity` stands for.
    pub(crate) fn amounts(&self, liquidity: u128, rounding: Rounding) -> Result<[U256; 2], UniswapV3MathError> {
        let round_up = rounding == Rounding::Up;
        Ok([
            _get_amount_0_delta(self.price, self.upper, liquidity, round_up)?,
            _get_amount_1_delta(self.lower, self.price, liquidity, round_up)?,
        ])
    }
}

/// A position's amounts are below 2^193, so neither this product nor the next overflows.
pub(crate) fn plus_tolerance(amount: U256, bps: u16) -> U256 {
    (amount * U256::from(BPS + u64::from(bps))).div_ceil(U256::from(BPS))
}

pub(crate) fn minus_tolerance(amount: U256, bps: u16) -> U256 {
    amount * U256::from(BPS.saturating_sub(bps.into())) / U256::from(BPS)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use uniswap_v3_math::tick_math::MAX_TICK;

    use super::*;

    /// Spread over every magnitude up to `bits`.
    fn number(rng: &mut Rng, bits: usize) -> U256 {
        U256::from_limbs([(); 4].map(|()| rng.u64(..))) >> (256 - rng.usize(1..=bits))
    }

    fn range(rng: &mut Rng) -> PricedRange {
        let lower = rng.i32(-MAX_TICK..MAX_TICK);
        let widest = 1 << rng.u32(0..21);
        let upper = (lower + rng.i32(1..=widest)).min(MAX_TICK);
        let margin = (upper - lower) / 2 + 1;
        let near = rng.i32(lower - margin..=upper + margin).clamp(-MAX_TICK, MAX_TICK);
        PricedRange::new(lower, upper, get_sqrt_ratio_at_tick(near).unwrap() + number(rng, 16)).unwrap()
    }

    /// The samples are from `@uniswap/v3-sdk` 3.31.5, and use every factor of the tick formula.
    #[test]
    fn ticks_match_the_official_sdk() {
        let samples: Vec<(i32, String)> =
            plansmith_sdk::serde_json::from_str(include_str!("../fixtures/sqrt-prices.json")).unwrap();
        for (tick, expected) in samples {
            assert_eq!(get_sqrt_ratio_at_tick(tick).unwrap().to_string(), expected, "tick {tick}");
        }
    }

    #[test]
    fn amounts_are_the_exact_fractions_rounded_once() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..2_000 {
            let (range, liquidity) = (range(&mut rng), number(&mut rng, 128));
            let [lower, price, upper, wide] = [range.lower, range.price, range.upper, liquidity].map(Wide::from);
            let q96 = Wide::ONE << Q96_BITS;
            let exact = [(wide * q96 * (upper - price), upper * price), (wide * (price - lower), q96)];
            let amounts = |rounding| range.amounts(liquidity.to(), rounding).unwrap().map(Wide::from);
            assert_eq!(amounts(Rounding::Down), exact.map(|(top, bottom)| top / bottom));
            assert_eq!(amounts(Rounding::Up), exact.map(|(top, bottom)| top.div_ceil(bottom)));
        }
    }

    #[test]
    fn liquidity_is_the_most_that_the_budgets_pay_for() {
        let mut rng = Rng::with_seed(2);
        for _ in 0..2_000 {
            let (range, budgets) = (range(&mut rng), [number(&mut rng, 256), number(&mut rng, 256)]);
            let affordable = |liquidity| {
                range.amounts(liquidity, Rounding::Up).unwrap().iter().zip(budgets).all(|(cost, most)| *cost <= most)
            };
            match range.liquidity_for(budgets) {
                Some(liquidity) => assert!(affordable(liquidity) && !affordable(liquidity + 1)),
                None => assert!(affordable(u128::MAX)),
            }
        }
    }

    #[test]
    fn the_largest_budget_at_the_highest_price_does_not_wrap() {
        let price = get_sqrt_ratio_at_tick(MAX_TICK - 1).unwrap();
        let range = PricedRange::new(MAX_TICK - 2, MAX_TICK, price).unwrap();
        let budget1 = range.amounts(1_000, Rounding::Up).unwrap()[1];
        assert_eq!(range.liquidity_for([U256::MAX, budget1]), Some(1_000));
        assert_eq!(range.liquidity_for([U256::MAX; 2]), None);
    }

    #[test]
    fn tolerances_round_away_from_the_amount() {
        let amount = U256::from(1_001);
        assert_eq!([minus_tolerance(amount, 50), plus_tolerance(amount, 50)], [995, 1_007].map(U256::from));
        assert_eq!([minus_tolerance(amount, 0), plus_tolerance(amount, 0)], [amount; 2]);
    }
}
