//! `quote_uniswap_liquidity`.

use plansmith_sdk::prelude::*;
use uniswap_v3_math::error::UniswapV3MathError;

use crate::args::{Integer, Range, Spacing, invalid_amount};
use crate::math::{PricedRange, Rounding, minus_tolerance, plus_tolerance};

/// Liquidity and amount bounds for a Uniswap V3 or V4 range, at a price that you read. Offline; fees excluded.
#[derive(Deserialize, Serialize, JsonSchema)]
pub(crate) struct Quote {
    #[serde(flatten)]
    range: Range,
    tick_spacing: Spacing,
    /// Fresh slot0 price, Q64.96
    sqrt_price_x96: Integer,
    /// Budget, base units
    amount0: Integer,
    /// Budget, base units
    amount1: Integer,
    /// Raw liquidity; overrides the budgets
    #[serde(skip_serializing_if = "Option::is_none")]
    liquidity: Option<Integer>,
    /// Tolerance on amounts, not on price
    #[serde(default = "default_slippage_bps")]
    #[schemars(range(max = 1000))]
    slippage_bps: u16,
}

fn default_slippage_bps() -> u16 {
    50
}

impl Quote {
    fn liquidity(&self, range: &PricedRange) -> Result<u128> {
        if let Some(given) = &self.liquidity {
            return given.positive("liquidity")?.uint128("liquidity");
        }
        match range.liquidity_for([self.amount0.uint("amount0")?, self.amount1.uint("amount1")?]) {
            Some(0) => Err(invalid_amount(
                "amount0 and amount1 buy no liquidity: a range above the price takes token0, one below it takes \
                 token1, and one around it takes both",
            )),
            Some(liquidity) => Ok(liquidity),
            None => Err(invalid_amount("amount0 and amount1 would buy 2^128 liquidity or more: lower them")),
        }
    }
}

pub(crate) fn quote(args: Quote) -> Result<Value> {
    let defect = |cause: UniswapV3MathError| Error::internal(format!("range math: {cause}"));
    let Range { tick_lower, tick_upper } = args.range.check(args.tick_spacing, "tick_spacing")?;
    let price = U256::from(args.sqrt_price_x96.sqrt_price("sqrt_price_x96")?);
    let range = PricedRange::new(tick_lower, tick_upper, price).map_err(defect)?;
    let liquidity = args.liquidity(&range)?;
    let paid = range.amounts(liquidity, Rounding::Up).map_err(defect)?;
    let returned = range.amounts(liquidity, Rounding::Down).map_err(defect)?;
    let [mint0, mint1] = paid.map(Uint);
    let [max0, max1] = paid.map(|amount| Uint(plus_tolerance(amount, args.slippage_bps)));
    let [min0, min1] = returned.map(|amount| Uint(minus_tolerance(amount, args.slippage_bps)));
    Ok(json!({
        "liquidity": liquidity.to_string(),
        "mint_amount0": mint0,
        "mint_amount1": mint1,
        "amount0_max": max0,
        "amount1_max": max1,
        "amount0_min": min0,
        "amount1_min": min1,
        "input_snapshot": args,
        "live_state_queried": false,
        "instructions": "To add in V3, pass the mint amounts and the minima; in V4, liquidity and the maxima, which \
            may exceed your budgets by the tolerance. To remove, pass the minima. Fees are not counted. In a narrow \
            range a tiny price move breaks these bounds, and a side quoted at zero cannot be spent: quote again when \
            the price moves. V3 may mint a little less than quoted, so read the position before removing all of it.",
    }))
}
