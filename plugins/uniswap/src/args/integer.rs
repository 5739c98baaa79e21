//! Integers as the caller wrote them. The SDK's `Uint` will not do: here one that is too wide for its Solidity type is
//! `invalid_uniswap_amount`, even from 2^256 up.

use std::borrow::Cow;

use plansmith_sdk::alloy_primitives::{self, U160, U256};
use plansmith_sdk::prelude::*;
use schemars::{Schema, SchemaGenerator, json_schema};
use uniswap_v3_math::tick_math::{MAX_SQRT_RATIO, MIN_SQRT_RATIO};

/// Up to 78 digits. Each reader takes the argument's name for its refusal.
#[derive(Clone, Deserialize, Serialize)]
#[serde(transparent)]
pub(crate) struct Integer(String);

impl JsonSchema for Integer {
    fn schema_name() -> Cow<'static, str> {
        "Integer".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": "^(0|[1-9][0-9]*)$", "maxLength": 78 })
    }
}

pub(crate) fn invalid_amount(message: impl Into<String>) -> Error {
    Error::new("invalid_uniswap_amount", message)
}

impl Integer {
    pub(crate) fn is_zero(&self) -> bool {
        self.0 == "0"
    }

    /// Itself, unless it is zero.
    pub(crate) fn positive(&self, name: &str) -> Result<&Self> {
        if self.is_zero() { Err(invalid_amount(format!("{name} must be above zero"))) } else { Ok(self) }
    }

    pub(crate) fn uint<const BITS: usize, const LIMBS: usize>(
        &self,
        name: &str,
    ) -> Result<alloy_primitives::Uint<BITS, LIMBS>> {
        alloy_primitives::Uint::from_str_radix(&self.0, 10)
            .map_err(|_| invalid_amount(format!("{name} must be below 2^{BITS}")))
    }

    pub(crate) fn uint128(&self, name: &str) -> Result<u128> {
        self.uint::<128, 2>(name).map(|number| number.to())
    }

    /// A Q64.96 square-root price that a pool can have.
    pub(crate) fn sqrt_price(&self, name: &str) -> Result<U160> {
        let price: U160 = self.positive(name)?.uint(name)?;
        if !(MIN_SQRT_RATIO..MAX_SQRT_RATIO).contains(&U256::from(price)) {
            let message = format!("{name} must be at least {MIN_SQRT_RATIO} and below {MAX_SQRT_RATIO}");
            return Err(Error::new("invalid_uniswap_price", message));
        }
        Ok(price)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn integer(number: impl ToString) -> Integer {
        Integer(number.to_string())
    }

    #[test]
    fn a_width_ends_at_its_power_of_two() {
        assert_eq!(integer(u128::MAX).uint128("liquidity"), Ok(u128::MAX));
        let too_wide = integer(U256::ONE << 128).uint128("liquidity");
        assert_eq!(too_wide, Err(invalid_amount("liquidity must be below 2^128")));
        assert_eq!(integer("9".repeat(78)).uint::<256, 4>("info"), Err(invalid_amount("info must be below 2^256")));
    }

    #[test]
    fn a_price_is_refused_for_its_width_or_for_its_range() {
        let code = |price: U256| integer(price).sqrt_price("price").err().map(|error| error.code);
        for price in [U256::ZERO, U256::ONE << 160] {
            assert_eq!(code(price).as_deref(), Some("invalid_uniswap_amount"));
        }
        for price in [MIN_SQRT_RATIO - U256::ONE, MAX_SQRT_RATIO] {
            assert_eq!(code(price).as_deref(), Some("invalid_uniswap_price"));
        }
        assert_eq!([code(MIN_SQRT_RATIO), code(MAX_SQRT_RATIO - U256::ONE)], [None, None]);
    }
}
