//! The wallet's read of a pool's current price.

use plansmith_sdk::prelude::*;

use super::{PoolKey, sol_with_key};

pub(super) const CODEC_SETTING: &str = "sqrt_ratio_codec_registry";

/// Tells a client how to read the compact value.
pub(crate) const SQRT_RATIO_FORMULA: &str =
    "sqrtRatio is compact: its 64.128 value is (sqrtRatio mod 2^94) << (2 + 32 * (sqrtRatio >> 94)).";

sol_with_key! {
    function poolState(AbiKey poolKey) external view returns (uint96 sqrtRatio, int32 tick, uint128 liquidity);
}

/// Whether the wallet will decode `sqrtRatio` as `{abi_value, semantic_value}`, not as a bare number.
pub(crate) fn has_sqrt_ratio_codec() -> bool {
    plansmith_sdk::setting(CODEC_SETTING).is_some()
}

/// A bundle whose one call is `poolState` on `lens`, the chain's CoreDataFetcher.
pub(crate) fn price_read(chain_id: ChainId, lens: Address, call_id: String, key: PoolKey) -> Reads {
    let mut decode = Decode::function::<poolStateCall>();
    if let Some(registry) = plansmith_sdk::setting(CODEC_SETTING) {
        decode = decode.with("semantic_codecs", json!([codec(&registry)]));
    }
    Reads::new(chain_id).raw(call_id, lens, poolStateCall { poolKey: key.into() }.abi_encode(), Some(decode))
}

/// The wallet compares each string with its allow-list and runs its own code, so none may be updated.
fn codec(registry: &str) -> Value {
    json!({
        "path": "sqrtRatio",
        "required": true,
        "semantic_type": "ekubo.sqrt_ratio_float",
        "codec": {
            "id": "ekubo.sqrt_ratio_float_to_q128",
            "version": 1,
            "implementations": [{
                "ecosystem": "npm",
                "registry": registry,
                "package_url": "pkg:npm/%40ekubo/sdk@0.0.10-alpha.0",
                "export_name": "floatSqrtRatioToFixed",
                "integrity":
                    "sha512-1koNXODon0kaQBX5CbYRyfvj5viEBmyxZFlOTWPlK79gItDoIEeJIUYM8IlTu3YTT8m2xb3XcvNXUCEXuCi0rw==",
            }],
        },
    })
}
