//! The split of one voter's weight that earns that voter the most (Mazett 2024).
//!
//! Weight `x` on a pool earns `fees · x / (others + x)`, plus `emissions_per_vote · x` through the voter's liquidity.
//! The sum is concave, so at the optimum every pool with a vote has the same marginal return.

use crate::ve33::MAX_TARGETS;
use crate::ve33::apportion::WHOLE_BPS;

const BISECTIONS: usize = 200;
/// The part of the voter's weight that counts as nothing.
pub(super) const NEGLIGIBLE: f64 = 1e-9;

/// A pool that the voter could vote for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    /// Dollars an epoch, for all its voters.
    pub(super) fees: f64,
    /// Everyone else's weight on it; above zero.
    pub(super) others: f64,
    /// Dollars an epoch that one unit of weight steers to the voter's own liquidity.
    pub(super) emissions_per_vote: f64,
}

impl Candidate {
    /// The weight at which one more unit earns `marginal`.
    fn weight_at(&self, marginal: f64) -> f64 {
        ((self.fees * self.others / (marginal - self.emissions_per_vote)).sqrt() - self.others).max(0.0)
    }
}

/// Positions in `candidates` with their basis points, largest first.
pub(super) fn best_split(candidates: &[Candidate], weight: f64) -> Vec<(usize, u32)> {
    in_basis_points(&solve(candidates, weight))
}

fn solve(candidates: &[Candidate], weight: f64) -> Vec<f64> {
    let largest = |value: fn(&Candidate) -> f64| candidates.iter().map(value).fold(0.0, f64::max);
    let floor = largest(|pool| pool.emissions_per_vote);
    let (mut low, mut high) = (floor, largest(|pool| pool.fees / pool.others + pool.emissions_per_vote));
    for _ in 0..BISECTIONS {
        let middle = low.midpoint(high);
        // Rounding must not bring `high` down to the floor, where the weights are undefined.
        if middle <= low {
            break;
        }
        if candidates.iter().map(|pool| pool.weight_at(middle)).sum::<f64>() > weight {
            low = middle;
        } else {
            high = middle;
        }
    }
    let mut votes: Vec<_> =
        candidates.iter().map(|pool| if high > floor { pool.weight_at(high) } else { 0.0 }).collect();
    let unplaced = weight - votes.iter().sum::<f64>();
    if unplaced > weight * NEGLIGIBLE
        && let Some(best) = candidates.iter().position(|pool| pool.emissions_per_vote >= floor)
    {
        votes[best] += unplaced;
    }
    votes
}

fn in_basis_points(votes: &[f64]) -> Vec<(usize, u32)> {
    let mut chosen: Vec<_> = (0..votes.len()).filter(|&pool| votes[pool] > 0.0 && votes[pool].is_finite()).collect();
    chosen.sort_by(|&first, &second| votes[second].total_cmp(&votes[first]));
    chosen.truncate(MAX_TARGETS);
    let sum: f64 = chosen.iter().map(|&pool| votes[pool]).sum();
    let exact: Vec<_> = chosen.iter().map(|&pool| votes[pool] / sum * f64::from(WHOLE_BPS)).collect();
    let mut points: Vec<_> = exact.iter().map(|&exact| exact as u32).collect();
    let missing = WHOLE_BPS.saturating_sub(points.iter().sum());
    let mut order: Vec<_> = (0..exact.len()).collect();
    order.sort_by(|&first, &second| exact[second].fract().total_cmp(&exact[first].fract()));
    for position in order.into_iter().take(missing as usize) {
        points[position] += 1;
    }
    chosen.into_iter().zip(points).filter(|&(_, points)| points > 0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn income(candidates: &[Candidate], votes: &[f64]) -> f64 {
        let earned = |(pool, x): (&Candidate, &f64)| pool.fees * x / (pool.others + x) + pool.emissions_per_vote * x;
        candidates.iter().zip(votes).map(earned).sum()
    }

    #[test]
    fn no_move_between_two_pools_earns_more_and_the_points_are_whole() {
        let mut rng = fastrand::Rng::with_seed(2024);
        for _ in 0..200 {
            let count = rng.usize(1..40);
            let mut sometimes = |scale: f64| if rng.u8(..3) == 0 { 0.0 } else { rng.f64() * scale };
            let mut pool = |_| Candidate {
                fees: sometimes(1e4),
                others: 1.0 + sometimes(1e3),
                emissions_per_vote: sometimes(3.0),
            };
            let candidates: Vec<_> = (0..count).map(&mut pool).collect();
            let weight = 1.0 + rng.f64() * 2e4;
            let votes = solve(&candidates, weight);
            assert!((votes.iter().sum::<f64>() / weight - 1.0).abs() < 1e-6);
            for _ in 0..20 {
                let (mut moved, from, to) = (votes.clone(), rng.usize(..count), rng.usize(..count));
                let amount = moved[from] * rng.f64();
                moved[from] -= amount;
                moved[to] += amount;
                assert!(income(&candidates, &moved) <= income(&candidates, &votes) * (1.0 + 1e-7));
            }
            let split = best_split(&candidates, weight);
            assert!(split.len() <= MAX_TARGETS);
            assert_eq!(split.iter().map(|&(_, points)| points).sum::<u32>(), WHOLE_BPS);
        }
    }

    #[test]
    fn without_fees_all_goes_to_the_first_pool_with_the_best_emissions() {
        let pool = |emissions_per_vote| Candidate { fees: 0.0, others: 5.0, emissions_per_vote };
        assert_eq!(best_split(&[pool(1.0), pool(2.0), pool(2.0)], 10.0), [(1, WHOLE_BPS)]);
        assert_eq!(best_split(&[], 10.0), []);
    }
}
