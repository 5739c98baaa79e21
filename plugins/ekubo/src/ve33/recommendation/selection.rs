//! Matching the snapshot's pairs to pools, and choosing those of the neutral plan.

use plansmith_sdk::prelude::*;

use super::efficiency::{Efficiency, Market};
use super::neutral::{self, Bounds};
use super::rows::Row;
use crate::pools::PoolKey;
use crate::ve33::MAX_TARGETS;
use crate::ve33::index::{Directory, Listing};
use crate::ve33::reallocation::Wanted;

/// Decides among several pools of one pair.
const PREFERRED_TICK_SPACING: u32 = 1_024;

/// Why a row is, or is not, in the neutral plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    Ready,
    PoolNotInitialized,
    AmbiguousPoolConfiguration,
    PrunedLowEfficiency,
    TargetLimit,
    InsufficientCapRoom,
}

pub(super) struct Pool<'a> {
    pub(super) listing: &'a Listing,
    pub(super) key: PoolKey,
    pub(super) efficiency: Efficiency,
}

/// A row of the snapshot, and what became of it.
pub(super) struct Entry<'a> {
    pub(super) row: &'a Row,
    pub(super) pool: Option<Pool<'a>>,
    pub(super) status: Status,
    /// Its weight in the neutral plan.
    pub(super) weight_bps: Option<u32>,
}

/// When a pool counts as drawing too many votes for its fees, and whether to leave such pools out.
#[derive(Clone, Copy)]
pub(super) struct Pruning {
    pub(super) max_share_ratio: f64,
    pub(super) enabled: bool,
}

impl<'a> Entry<'a> {
    pub(super) fn resolve(row: &'a Row, directory: &'a Directory, market: &Market, pruning: Pruning) -> Result<Self> {
        let listing = match pool_of(row, directory) {
            Ok(listing) => listing,
            Err(status) => return Ok(Self { row, pool: None, status, weight_bps: None }),
        };
        let key = directory.key_of(listing)?;
        let efficiency =
            market.efficiency(listing, (!row.is_exempt_from_pruning()).then_some(pruning.max_share_ratio))?;
        let status =
            if pruning.enabled && efficiency.prune_candidate { Status::PrunedLowEfficiency } else { Status::Ready };
        Ok(Self { row, pool: Some(Pool { listing, key, efficiency }), status, weight_bps: None })
    }
}

fn pool_of<'a>(row: &Row, directory: &'a Directory) -> Result<&'a Listing, Status> {
    let mut pools: Vec<_> =
        directory.listings().filter(|pool| pool.is_initialized() && pool.tokens() == Some(row.tokens())).collect();
    if pools.is_empty() {
        return Err(Status::PoolNotInitialized);
    }
    if pools.len() > 1 {
        pools.retain(|pool| pool.number("tick_spacing") == Some(U256::from(PREFERRED_TICK_SPACING)));
    }
    if let [only] = pools[..] { Ok(only) } else { Err(Status::AmbiguousPoolConfiguration) }
}

/// Settles each entry's status and weight, and returns the targets by rank. There are none if the caps are too low.
pub(super) fn neutral_plan(entries: &mut [Entry]) -> Vec<Wanted> {
    let mut ranked: Vec<_> = entries.iter_mut().filter(|entry| entry.status == Status::Ready).collect();
    ranked.sort_by_key(|entry| entry.row.priority_rank);
    for entry in ranked.into_iter().skip(MAX_TARGETS) {
        entry.status = Status::TargetLimit;
    }

    // The weights are filled in row order, which is what breaks their ties.
    let mut kept: Vec<_> = entries.iter_mut().filter(|entry| entry.status == Status::Ready).collect();
    let bounds = |row: &Row| Bounds { weight: row.target_weight_bps, cap: row.allocation_cap_bps };
    match neutral::fill(&kept.iter().map(|entry| bounds(entry.row)).collect::<Vec<_>>()) {
        Some(weights) => kept.iter_mut().zip(weights).for_each(|(entry, weight)| entry.weight_bps = Some(weight)),
        None => kept.iter_mut().for_each(|entry| entry.status = Status::InsufficientCapRoom),
    }
    kept.sort_by_key(|entry| entry.row.priority_rank);
    let target = |entry: &mut Entry| {
        let pool_key_id = entry.pool.as_ref()?.listing.pool_key_id;
        Some(Wanted { pool_key_id, swap_fee: entry.row.suggested_swap_fee_q64, weight_bps: entry.weight_bps? })
    };
    kept.into_iter().filter_map(target).collect()
}
