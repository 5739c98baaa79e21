//! An order key's config word.

use plansmith_sdk::alloy_primitives::U256;

use crate::pools::PoolKey;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct OrderConfig {
    /// The pool's fee, as a fraction of 2^64.
    pub(super) fee: u64,
    pub(super) sells_token1: bool,
    pub(super) start_time: u64,
    pub(super) end_time: u64,
}

impl OrderConfig {
    pub(super) fn pack(self) -> U256 {
        U256::from_limbs([self.end_time, self.start_time, u64::from(self.sells_token1) << 56, self.fee])
    }

    /// As the contracts read it: any bit of the side's byte means token1.
    pub(super) fn of(key: PoolKey) -> Self {
        let [end_time, start_time, side, fee] = U256::from_be_bytes(key.config.0.0.0).into_limbs();
        Self { fee, sells_token1: side >> 56 != 0, start_time, end_time }
    }
}

#[cfg(test)]
mod tests {
    use plansmith_sdk::Address;

    use super::*;
    use crate::operator::sale;

    #[test]
    fn packing_puts_each_field_at_its_bits_and_round_trips() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..500 {
            let (fee, start_time, end_time) = (random.u64(..), random.u64(..), random.u64(..));
            let config = OrderConfig { fee, sells_token1: random.bool(), start_time, end_time };
            let expected = format!("{fee:016x}{:02x}{start_time:030x}{end_time:016x}", u8::from(config.sells_token1));
            assert_eq!(format!("{:064x}", config.pack()), expected);
            assert_eq!(OrderConfig::of(sale::key([Address::ZERO; 2], config.pack())), config);
        }
    }
}
