//! `decode_uniswap_v4_position_info`.

use plansmith_sdk::alloy_primitives::hex;
use plansmith_sdk::prelude::*;

use crate::args::Integer;

/// Unpack a Uniswap V4 position word into its ticks, subscriber flag and pool id prefix.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct PositionInfo {
    /// Decimal uint256 from getPoolAndPositionInfo
    info: Integer,
}

pub(crate) fn decode(args: PositionInfo) -> Result<Value> {
    let word: U256 = args.info.uint("info")?;
    let [prefix @ .., upper2, upper1, upper0, lower2, lower1, lower0, subscriber] = word.to_be_bytes::<32>();
    Ok(json!({
        "tick_lower": int24([lower2, lower1, lower0]),
        "tick_upper": int24([upper2, upper1, upper0]),
        "has_subscriber": subscriber != 0,
        "pool_id_prefix": hex::encode_prefixed(prefix),
        "instruction": "pool_id_prefix is only the first 25 bytes, so it cannot serve as a pool_id. Give the \
                        position's pool key to prepare_uniswap_reads for the whole id.",
    }))
}

fn int24([high, middle, low]: [u8; 3]) -> i32 {
    // The arithmetic shift extends the sign.
    i32::from_be_bytes([high, middle, low, 0]) >> 8
}
