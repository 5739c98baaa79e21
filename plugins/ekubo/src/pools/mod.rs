//! Pools: their keys and configs, and the tools that find and describe them.

mod config;
mod indexed;
mod key;
mod numbers;
mod price_read;

use plansmith_sdk::prelude::*;

pub(crate) use config::{Config, Curve, MAX_TICK_SPACING, PoolType, Stableswap};
pub(crate) use indexed::resolve;
pub(crate) use key::{ApiKey, KeyFields, PoolKey, sol_with_key};
pub(crate) use numbers::{ApiNumber, DecimalOrHex, ShortAddress};
pub(crate) use price_read::{SQRT_RATIO_FORMULA, has_sqrt_ratio_codec, price_read};

pub(crate) fn define(plugin: &mut Plugin) {
    plugin.permissions(|permissions| {
        permissions.setting(
            price_read::CODEC_SETTING,
            "The npm registry origin in the wallet's codec allow-list. Never fetched. Unset, price reads name no codec.",
        )
    });
}
