//! V4 pool keys and their ids.

use plansmith_sdk::alloy_primitives::keccak256;
use plansmith_sdk::alloy_sol_types::SolValue;
use plansmith_sdk::prelude::*;

use crate::abi::PoolKey;
use crate::args::{Fee, Pair, Spacing, Version};

const MAX_STATIC_FEE: u32 = 1_000_000;
/// A hook's callbacks are the low 14 bits of its address (v4-core, `Hooks.sol`).
const HOOK_FLAGS: u16 = (1 << 14) - 1;
/// The bit of each "returns a delta" flag, and of the callback that it needs.
const DELTA_FLAGS: [(u8, u8); 4] = [(3, 7), (2, 6), (1, 10), (0, 8)];

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
pub(crate) struct Key {
    #[serde(flatten)]
    pub(crate) pair: Pair,
    /// pool_key.fee, not feeTier
    pub(crate) fee: Fee,
    pub(crate) tick_spacing: Spacing,
    #[serde(default)]
    pub(crate) hooks: Address,
}

impl Key {
    pub(crate) fn abi(&self) -> PoolKey {
        PoolKey {
            currency0: *self.pair.token0,
            currency1: *self.pair.token1,
            fee: self.fee.abi(),
            tickSpacing: self.tick_spacing.abi(),
            hooks: *self.hooks,
        }
    }

    pub(crate) fn id(&self) -> Bytes32 {
        Bytes32(keccak256(self.abi().abi_encode()))
    }

    /// Refuses a key that is not `pool_id`'s, or that the pool manager would never initialize.
    pub(crate) fn check(&self, pool_id: Bytes32) -> Result<()> {
        self.pair.check(Version::V4)?;
        let dynamic = self.fee == Fee::DYNAMIC;
        let problem = if self.id() != pool_id {
            "token0, token1, fee, tick_spacing and hooks do not hash to pool_id. An indexed feeTier may include the \
             protocol fee, so take fee from pool_key"
        } else if !dynamic && self.fee.0 > MAX_STATIC_FEE {
            "fee must be at most 1000000, or 8388608 for a dynamic fee"
        } else if dynamic && self.hooks.is_zero() {
            "a dynamic fee (8388608) needs hooks"
        } else if !self.hooks.is_zero() && !has_valid_flags(self.hooks, dynamic) {
            "no pool can have this hooks address: its low bits are not a valid set of callbacks"
        } else {
            return Ok(());
        };
        Err(Error::new("invalid_uniswap_pool", problem))
    }
}

fn has_valid_flags(hooks: Address, dynamic_fee: bool) -> bool {
    let [.., high, low] = hooks.0.into_array();
    let flags = u16::from_be_bytes([high, low]) & HOOK_FLAGS;
    let has = |bit: u8| flags & (1 << bit) != 0;
    (flags != 0 || dynamic_fee) && DELTA_FLAGS.iter().all(|&(delta, callback)| !has(delta) || has(callback))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hook(flags: u16) -> Address {
        let mut bytes = [0xab; 20];
        bytes[18..].copy_from_slice(&flags.to_be_bytes());
        Address(bytes.into())
    }

    #[test]
    fn a_hook_needs_a_callback_or_a_dynamic_fee() {
        assert!(!has_valid_flags(hook(0xc000), false));
        assert!(has_valid_flags(hook(0xc000), true));
        assert!(has_valid_flags(hook(0x3fff), false));
    }

    #[test]
    fn a_delta_flag_needs_its_callback() {
        for (alone, paired) in [(0x0008, 0x0088), (0x0004, 0x0044), (0x0002, 0x0402), (0x0001, 0x0101)] {
            assert!(!has_valid_flags(hook(alone), true), "{alone:#x}");
            assert!(has_valid_flags(hook(paired), false), "{paired:#x}");
        }
    }
}
