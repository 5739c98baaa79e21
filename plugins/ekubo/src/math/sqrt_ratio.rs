//! Ticks, and the square roots of their prices. The price at a tick is 1.000001^tick.

use plansmith_sdk::alloy_primitives::U256;

pub(crate) const MAX_TICK: i32 = 88_722_835;
pub(crate) const MIN_TICK: i32 = -MAX_TICK;

const MANTISSA_BITS: usize = 94;

/// Entry `i` is 2^128 / 1.000001^(2^i / 2), rounded as Core rounds it.
const FACTORS: [u128; 27] = [
    0xfffff79c8499329c7cbb2510d893283b,
    0xffffef390978c398134b4ff3764fe410,
    0xffffde72140b00a354bd3dc828e976c9,
    0xffffbce42c7be6c998ad6318193c0b18,
    0xffff79c86a8f6150a32d9778eceef97c,
    0xfffef3911b7cff24ba1b3dbb5f8f5974,
    0xfffde72350725cc4ea8feece3b5f13c8,
    0xfffbce4b06c196e9247ac87695d53c60,
    0xfff79ca7a4d1bf1ee8556cea23cdbaa5,
    0xffef3995a5b6a6267530f207142a5764,
    0xffde7444b28145508125d10077ba83b8,
    0xffbceceeb791747f10df216f2e53ec57,
    0xff79eb706b9a64c6431d76e63531e929,
    0xfef41d1a5f2ae3a20676bec6f7f9459a,
    0xfde95287d26d81bea159c37073122c73,
    0xfbd701c7cbc4c8a6bb81efd232d1e4e7,
    0xf7bf5211c72f5185f372aeb1d48f937e,
    0xefc2bf59df33ecc28125cf78ec4f167f,
    0xe08d35706200796273f0b3a981d90cfd,
    0xc4f76b68947482dc198a48a54348c4ed,
    0x978bcb9894317807e5fa4498eee7c0fa,
    0x59b63684b86e9f486ec54727371ba6ca,
    0x1f703399d88f6aa83a28b22d4a1f56e3,
    0x3dc5dac7376e20fc8679758d1bcdcfc,
    0xee7e32d61fdb0a5e622b820f681d0,
    0xde2ee4bc381afa7089aa84bb66,
    0xc0d55d4d7152c25fb139,
];

/// A square root of a price within Core's range, in the contracts' 96-bit form: two bits of exponent, then the
/// mantissa. That form orders as the prices do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SqrtRatio(u128);

impl SqrtRatio {
    const MIN: Self = Self(4_611_797_791_050_542_631);
    const MAX: Self = Self(79_227_682_466_138_141_934_206_691_491);

    /// `None` outside the tick range.
    pub(crate) fn at_tick(tick: i32) -> Option<Self> {
        if !(MIN_TICK..=MAX_TICK).contains(&tick) {
            return None;
        }
        let factors = FACTORS.iter().enumerate().filter(|(bit, _)| tick.unsigned_abs() >> bit & 1 == 1);
        let at_most_one =
            factors.fold(U256::ONE << 128, |ratio: U256, (_, factor)| (ratio * U256::from(*factor)) >> 128);
        Self::from_fixed(if tick > 0 { U256::MAX / at_most_one } else { at_most_one })
    }

    /// Rounds a 64.128 fixed-point value down. `None` outside Core's range.
    pub(crate) fn from_fixed(fixed: U256) -> Option<Self> {
        let exponent = (0..4).find(|&exponent| fixed.bit_len() <= MANTISSA_BITS + shift(exponent))?;
        let mantissa = u128::try_from(fixed >> shift(exponent)).ok()?;
        Some(Self(u128::from(exponent) << MANTISSA_BITS | mantissa))
            .filter(|ratio| (Self::MIN..=Self::MAX).contains(ratio))
    }

    /// The uint96 that contracts take and return.
    pub(crate) fn compact(self) -> u128 {
        self.0
    }

    /// The 64.128 fixed-point value, which the API reports.
    pub(crate) fn fixed(self) -> U256 {
        U256::from(self.0 % (1 << MANTISSA_BITS)) << shift((self.0 >> MANTISSA_BITS) as u8)
    }

    /// The highest tick whose price is not above this one.
    pub(crate) fn tick(self) -> i32 {
        let (mut low, mut high) = (MIN_TICK, MAX_TICK);
        while low < high {
            let middle = low + (high - low + 1) / 2;
            if Self::at_tick(middle).is_some_and(|ratio| ratio <= self) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        low
    }
}

fn shift(exponent: u8) -> usize {
    2 + 32 * usize::from(exponent)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(tick: i32) -> SqrtRatio {
        SqrtRatio::at_tick(tick).unwrap()
    }

    #[test]
    fn known_ticks_match_the_contracts() {
        let known = [
            (MIN_TICK, "18447191164202170524", 4611797791050542631),
            (-1, "340282196779882608775400081047712432128", 39614071353619282147775793476),
            (0, "340282366920938463463374607431768211456", 39614081261743854815199363072),
            (1, "340282537062079388641046796912818126848", 39614081261743857121041795825),
            (MAX_TICK, "6276949602062853172742588666607187473671941430179807625216", 79227682466138141934206691491),
        ];
        for (tick, fixed, compact) in known {
            assert_eq!((at(tick).fixed().to_string().as_str(), at(tick).compact()), (fixed, compact));
        }
    }

    #[test]
    fn nothing_lies_outside_the_range() {
        for tick in [MIN_TICK - 1, MAX_TICK + 1, i32::MIN, i32::MAX] {
            assert_eq!(SqrtRatio::at_tick(tick), None);
        }
        for fixed in [U256::ZERO, at(MIN_TICK).fixed() - U256::ONE, U256::ONE << 192, U256::MAX] {
            assert_eq!(SqrtRatio::from_fixed(fixed), None);
        }
    }

    #[test]
    fn ticks_round_trip_rise_and_follow_the_power_law() {
        let mut rng = fastrand::Rng::with_seed(1);
        let near_exponent_changes = [-44_361_442, 0, 44_361_442].into_iter().flat_map(|tick| tick - 3..tick + 3);
        let random: Vec<_> = (0..300).map(|_| rng.i32(MIN_TICK..MAX_TICK)).collect();
        for tick in near_exponent_changes.chain([MIN_TICK, MAX_TICK - 1]).chain(random) {
            let (ratio, next) = (at(tick), at(tick + 1));
            assert!(ratio < next && ratio.fixed() < next.fixed(), "{tick}");
            assert_eq!(SqrtRatio::from_fixed(ratio.fixed()), Some(ratio));
            assert_eq!(ratio.tick(), tick);
            assert_eq!(SqrtRatio::from_fixed(next.fixed() - U256::ONE).unwrap().tick(), tick);
            let logarithm = 2.0 * (f64::from(ratio.fixed()) / 2f64.powi(128)).ln() / 1e-6f64.ln_1p();
            assert!((logarithm - f64::from(tick)).abs() < 1e-3, "{tick}");
        }
    }

    #[test]
    fn the_compact_form_rounds_down_and_keeps_order() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut random = || U256::from_limbs([rng.u64(..), rng.u64(..), rng.u64(..) | 1 << 63, 0]) >> rng.usize(1..127);
        for _ in 0..2000 {
            let (a, b) = (random(), random());
            let (low, high) = (SqrtRatio::from_fixed(a.min(b)).unwrap(), SqrtRatio::from_fixed(a.max(b)).unwrap());
            assert!(low <= high);
            assert!(high.fixed() <= a.max(b) && a.max(b) - high.fixed() <= a.max(b) >> 61);
        }
    }
}
