//! Targets for one voter: which pools are candidates, and what a vote on each would earn.

use plansmith_sdk::prelude::*;

use super::efficiency::Market;
use super::optimum::{Candidate, NEGLIGIBLE, best_split};
use super::selection::{Entry, Status};
use crate::ve33::index::{Directory, Listing};
use crate::ve33::reallocation::Wanted;
use crate::ve33::values::{all_distinct, invalid_intent};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Voter {
    /// Voting power to place, in base units
    vote_weight: Uint,
    #[schemars(length(max = 200))]
    pools: Vec<Holding>,
}

#[derive(Deserialize, JsonSchema)]
struct Holding {
    pool_key_id: Uint,
    /// The voter's part of the pool's liquidity
    #[schemars(range(min = 0, max = 1))]
    lp_share: f64,
    /// The voter's present vote on it, in base units
    current_vote_weight: Option<Uint>,
}

impl Holding {
    fn own_votes(&self) -> f64 {
        whole_votes(self.current_vote_weight.unwrap_or_default().get())
    }
}

fn whole_votes(base_units: impl Into<f64>) -> f64 {
    base_units.into() / 1e18
}

impl Voter {
    pub(super) fn check(&self) -> Result<()> {
        let distinct = all_distinct(self.pools.iter().map(|pool| pool.pool_key_id));
        if distinct { Ok(()) } else { Err(invalid_intent("voter.pools names a pool_key_id twice")) }
    }

    /// None are returned while the emissions have no value in dollars, or when there is no weight to place.
    pub(super) fn targets(&self, entries: &[Entry], directory: &Directory, market: &Market) -> Result<Vec<Wanted>> {
        let weight = whole_votes(self.vote_weight.get());
        let Some(emissions) = market.emissions.filter(|_| weight > 0.0) else { return Ok(Vec::new()) };
        let all_votes =
            whole_votes(market.total_vote_weight) - self.pools.iter().map(Holding::own_votes).sum::<f64>() + weight;
        let candidate = |&(pool, _): &(&Listing, Uint)| {
            let holding = self.pools.iter().find(|holding| holding.pool_key_id == pool.pool_key_id);
            let (lp_share, own_votes) = holding.map_or((0.0, 0.0), |holding| (holding.lp_share, holding.own_votes()));
            let votes = whole_votes(pool.required::<U256>("pool_total_vote_weight")?);
            Ok(Candidate {
                fees: market.retained_fees(pool).unwrap_or(0.0),
                others: (votes - own_votes).max(weight * NEGLIGIBLE),
                emissions_per_vote: if all_votes > 0.0 { lp_share * emissions / all_votes } else { 0.0 },
            })
        };
        let pools = self.eligible(entries, directory)?;
        let candidates = pools.iter().map(candidate).collect::<Result<Vec<_>>>()?;
        let target = |(position, weight_bps): (usize, u32)| {
            let (pool, swap_fee) = pools[position];
            Wanted { pool_key_id: pool.pool_key_id, swap_fee, weight_bps }
        };
        Ok(best_split(&candidates, weight).into_iter().map(target).collect())
    }

    /// The recommended pools with their suggested fees, then the voter's other pools with their present fees.
    fn eligible<'a>(&self, entries: &[Entry<'a>], directory: &'a Directory) -> Result<Vec<(&'a Listing, Uint)>> {
        let resolved: Vec<_> = entries.iter().filter_map(|entry| Some((entry.pool.as_ref()?.listing, entry))).collect();
        let unpruned = resolved.iter().filter(|(_, entry)| entry.status != Status::PrunedLowEfficiency);
        let mut pools: Vec<_> = unpruned.map(|&(pool, entry)| (pool, entry.row.suggested_swap_fee_q64)).collect();
        for pool in self.pools.iter().filter_map(|holding| directory.get(holding.pool_key_id)) {
            if pool.is_initialized() && resolved.iter().all(|(listed, _)| listed.pool_key_id != pool.pool_key_id) {
                directory.key_of(pool)?;
                pools.push((pool, Uint(U256::from(pool.required::<u64>("swap_fee")?))));
            }
        }
        Ok(pools)
    }
}
