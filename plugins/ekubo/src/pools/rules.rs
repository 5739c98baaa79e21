//! What Core and the known extensions demand of a new pool and of a position's bounds.

use plansmith_sdk::prelude::*;

use super::{Curve, PoolKey};
use crate::contracts::{self, Generation};
use crate::math::{MAX_TICK, MIN_TICK};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Extension {
    None,
    Twamm,
    TwammLegacy,
    Oracle,
    MevCapture,
    BoostedFees,
    Ve33,
    Custom,
}

impl Extension {
    pub(crate) fn of(key: PoolKey, generation: Generation) -> Self {
        use Generation::{V2, V3};
        match (generation, key.config.extension()) {
            (_, Address::ZERO) => Self::None,
            (V3, contracts::TWAMM) | (V2, contracts::TWAMM_V2) => Self::Twamm,
            (V3, contracts::TWAMM_LEGACY) => Self::TwammLegacy,
            (V3, contracts::ORACLE) | (V2, contracts::ORACLE_V2) => Self::Oracle,
            (V3, contracts::MEV_CAPTURE) | (V2, contracts::MEV_CAPTURE_V2) => Self::MevCapture,
            (V3, contracts::BOOSTED_FEES_CONCENTRATED | contracts::BOOSTED_FEES_STABLESWAP) => Self::BoostedFees,
            (V3, contracts::VE33) => Self::Ve33,
            _ => Self::Custom,
        }
    }
}

/// Refuses, with `invalid_pool_config`, a v3 pool whose initialization would revert.
pub(crate) fn check_new_pool(chain_id: ChainId, key: PoolKey) -> Result<()> {
    let refuse = |rule: &str| Error::new("invalid_pool_config", format!("this pool cannot be initialized: {rule}"));
    let (curve, fee, address) = (key.config.curve(), key.config.fee(), key.config.extension());
    curve.check().map_err(refuse)?;
    let (full_range, spacing) = (curve == Curve::FULL_RANGE, curve.tick_spacing());
    let (allowed, rule) = match Extension::of(key, Generation::V3) {
        Extension::None | Extension::Custom => return Ok(()),
        Extension::Twamm | Extension::TwammLegacy => (full_range, "a TWAMM pool is full range"),
        Extension::Oracle => (
            full_range && fee == 0 && key.token0.is_zero(),
            "an Oracle pool is full range, with fee 0 and the native token as token0",
        ),
        Extension::MevCapture => (spacing.is_some() && fee > 0, "an MEV capture pool is concentrated and has a fee"),
        Extension::BoostedFees if address == contracts::BOOSTED_FEES_CONCENTRATED => {
            (spacing.is_some(), "this BoostedFees extension serves concentrated pools")
        }
        Extension::BoostedFees => (spacing.is_none(), "this BoostedFees extension serves stableswap and full range"),
        Extension::Ve33 => (
            fee == 0 && spacing.is_none_or(|spacing| spacing.is_power_of_two() && spacing.ilog2() % 2 == 0),
            "a Ve33 pool has fee 0 and, if concentrated, a tick spacing that is a power of 4",
        ),
    };
    if !allowed {
        return Err(refuse(rule));
    }
    if !contracts::is_listed(chain_id, address) {
        return Err(refuse(&format!("its extension is not deployed on chain {chain_id}")));
    }
    Ok(())
}

/// A position's ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Bounds {
    pub(crate) lower: i32,
    pub(crate) upper: i32,
}

impl Bounds {
    /// Whether they are in order and within the tick range.
    pub(crate) fn is_range(self) -> bool {
        MIN_TICK <= self.lower && self.lower < self.upper && self.upper <= MAX_TICK
    }

    /// The nearest bounds that Core accepts on a curve that it accepts. Concentrated ones move outward where they can.
    pub(crate) fn nearest_valid(self, curve: Curve) -> Self {
        match curve {
            Curve::Stableswap(params) => {
                let (center, width) = (params.center_tick, MAX_TICK >> params.amplification);
                Self { lower: MIN_TICK.max(center - width), upper: MAX_TICK.min(center + width) }
            }
            Curve::Concentrated { tick_spacing } => {
                let spacing = tick_spacing.cast_signed();
                let round_down = |tick: i32| tick - tick.rem_euclid(spacing);
                let limit = round_down(MAX_TICK);
                let lower = round_down(self.lower).clamp(-limit, limit - spacing);
                Self { lower, upper: (-round_down(-self.upper)).clamp(lower + spacing, limit) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pools::{Config, MAX_TICK_SPACING, Stableswap};

    #[test]
    fn the_nearest_bounds_are_valid_and_valid_bounds_stay() {
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..3000 {
            let tick_spacing = (rng.u32(1..=MAX_TICK_SPACING) >> rng.u32(0..20)).max(1);
            let (curve, spacing) = (Curve::Concentrated { tick_spacing }, tick_spacing.cast_signed());
            let lower = [MIN_TICK, MAX_TICK - 1, rng.i32(MIN_TICK..MAX_TICK)][rng.usize(..3)];
            let asked = Bounds { lower, upper: (lower + (1 << rng.u32(0..28))).min(MAX_TICK) };
            let valid = asked.nearest_valid(curve);
            assert!(valid.is_range() && valid.lower % spacing == 0 && valid.upper % spacing == 0, "{valid:?}");
            assert!((valid.lower - asked.lower).abs() < 2 * spacing && (valid.upper - asked.upper).abs() < 2 * spacing);
            assert_eq!(valid.nearest_valid(curve), valid);
        }
    }

    #[test]
    fn each_extension_has_its_rule() {
        let spaced = |tick_spacing| Curve::Concentrated { tick_spacing };
        let stable = Curve::Stableswap(Stableswap { center_tick: 0, amplification: 4 });
        let accepted = |chain, extension, fee, curve| {
            let config = Config::pack(extension, fee, curve).unwrap();
            check_new_pool(ChainId(chain), PoolKey { token0: Address::ZERO, token1: contracts::STONX, config }).is_ok()
        };
        let cases = [
            (contracts::TWAMM, (5, Curve::FULL_RANGE), (5, stable)),
            (contracts::ORACLE, (0, Curve::FULL_RANGE), (1, Curve::FULL_RANGE)),
            (contracts::MEV_CAPTURE, (1, spaced(10)), (0, spaced(10))),
            (contracts::BOOSTED_FEES_CONCENTRATED, (1, spaced(10)), (1, stable)),
            (contracts::BOOSTED_FEES_STABLESWAP, (1, stable), (1, spaced(10))),
            (contracts::VE33, (0, spaced(16)), (0, spaced(8))),
            (contracts::VE33, (0, stable), (1, stable)),
        ];
        for (extension, good, bad) in cases {
            assert!(
                accepted(4663, extension, good.0, good.1) && !accepted(4663, extension, bad.0, bad.1),
                "{extension}"
            );
        }
        assert!(!accepted(46630, contracts::TWAMM, 5, Curve::FULL_RANGE));
    }
}
