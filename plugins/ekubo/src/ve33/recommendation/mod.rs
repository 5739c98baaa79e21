//! Suggested STONX votes. It builds no transaction.

mod efficiency;
mod neutral;
mod optimum;
mod rows;
mod selection;
mod snapshot;
mod voter;

use plansmith_sdk::alloy_primitives::keccak256;
use plansmith_sdk::prelude::*;

use super::MAX_TARGETS;
use super::account::STONX_VE_TOKEN;
use super::apportion::WHOLE_BPS;
use super::index::Directory;
use crate::contracts::{STONX_CHAIN, VE33};
use crate::emission_state::{GivenEmissionState, read_requirement};
use efficiency::Market;
use selection::{Entry, Pruning, Status};
pub(super) use snapshot::{MOST_REQUESTS, upstream};
use voter::Voter;

pub(super) const TOOL: &str = "get_stonx_allocation_recommendation";

/// Suggest STONX vote targets from recent trading fees; no forecast, and no transaction. To apply them, require
/// execution_ready and target_total_weight_bps 10000, validate get_ve33_allocations, then pass targets (25 at most) to
/// prepare_ve33_reallocation with compact_max_lock, which locks for four years. Can take 20 s.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Query {
    /// Maximise this voter's fees and LP emissions instead; needs ve33_emission_state
    voter: Option<Voter>,
    ve33_emission_state: Option<GivenEmissionState>,
    /// Leave out pools whose share of votes is far above their share of fees
    #[serde(default)]
    prune_low_efficiency: bool,
    /// The ratio of those shares above which a pool is flagged
    #[serde(default = "default_max_share_ratio")]
    #[schemars(range(min = 1, max = 100))]
    max_emission_share_per_fee_share: f64,
}

fn default_max_share_ratio() -> f64 {
    3.0
}

pub(super) fn get(query: Query) -> Result<Value> {
    let emissions = query.ve33_emission_state.as_ref().map(GivenEmissionState::checked).transpose()?;
    let emission_rate = emissions.map(|state| state.current_emission_rate.get());
    query.voter.as_ref().map_or(Ok(()), Voter::check)?;
    let pruning =
        Pruning { max_share_ratio: query.max_emission_share_per_fee_share, enabled: query.prune_low_efficiency };

    let (snapshot, refreshed) = snapshot::current()?;
    let directory = Directory::load(STONX_CHAIN, VE33)?;
    let market = Market::load(&directory, emission_rate)?;
    let resolve = |row| Entry::resolve(row, &directory, &market, pruning);
    let mut entries = snapshot.rows.iter().map(resolve).collect::<Result<Vec<_>>>()?;
    let neutral = selection::neutral_plan(&mut entries);
    let personal = query.voter.map(|voter| voter.targets(&entries, &directory, &market)).transpose()?;
    let targets = personal.as_ref().unwrap_or(&neutral);

    let pools: Vec<_> = entries.iter().map(|entry| (entry.row, entry.pool.as_ref().map(|pool| pool.key))).collect();
    let (unavailable, unavailable_bps) = left_out(&entries, |entry| entry.pool.is_none());
    let (over_limit, over_limit_bps) = left_out(&entries, |entry| entry.status == Status::TargetLimit);
    let mut result = json!({
        "schema_version": "1",
        "recommendation_id": Bytes32(keccak256(json!([snapshot.submitted_at, pools, targets]).to_string())),
        "snapshot_at": snapshot.submitted_at,
        "snapshot_refreshed_on_request": refreshed,
        "snapshot_age_seconds": snapshot.age_seconds(),
        "snapshot_max_age_seconds": snapshot::MAX_AGE_SECONDS,
        "chain_id": STONX_CHAIN,
        "ve_token": STONX_VE_TOKEN,
        "ve33": VE33,
        "execution_ready": !targets.is_empty(),
        "original_total_weight_bps": WHOLE_BPS,
        "recommendation_count": entries.len(),
        "executable_target_count": targets.len(),
        "target_limit": MAX_TARGETS,
        "targets": targets,
        "target_total_weight_bps": targets.iter().map(|target| target.weight_bps).sum::<u32>(),
        "local_read_requirement": emission_rate.is_none().then(|| read_requirement(TOOL)).transpose()?,
        "unavailable_weight_bps": unavailable_bps,
        "target_limit_excluded_weight_bps": over_limit_bps,
        "redistributed_weight_bps": entries.iter().filter_map(gain).sum::<u32>(),
        "recommendations": entries.iter().map(described).collect::<Value>(),
        "unavailable_recommendations": unavailable,
        "target_limit_excluded_recommendations": over_limit,
    });
    if personal.is_some() {
        result["provider_targets"] = json!(neutral);
    }
    Ok(result)
}

/// The weight that the neutral plan moved to this row.
fn gain(entry: &Entry) -> Option<u32> {
    Some(entry.weight_bps? - entry.row.target_weight_bps)
}

/// The entries that `picks` selects, and their weight.
fn left_out(entries: &[Entry], picks: fn(&&Entry) -> bool) -> (Value, u32) {
    let listed = entries.iter().filter(picks).map(|entry| with_pair(entry, json!({ "reason": entry.status })));
    (listed.collect(), entries.iter().filter(picks).map(|entry| entry.row.target_weight_bps).sum())
}

fn with_pair(Entry { row, .. }: &Entry, mut members: Value) -> Value {
    members["pair"] = json!(row.pair);
    members["token0"] = json!({ "address": row.asset0_address, "symbol": row.asset0_symbol });
    members["token1"] = json!({ "address": row.asset1_address, "symbol": row.asset1_symbol });
    members["recommended_weight_bps"] = row.target_weight_bps.into();
    members
}

fn described(entry: &Entry) -> Value {
    let (row, pool) = (entry.row, entry.pool.as_ref());
    let initialized_pool = pool.map(|pool| {
        let tick_spacing = pool.key.config.curve().tick_spacing();
        json!({ "pool_key_id": pool.listing.pool_key_id, "pool_id": pool.key.id(), "tick_spacing": tick_spacing })
    });
    let members = json!({
        "allocation_bucket": row.allocation_bucket,
        "priority_rank": row.priority_rank,
        "executable_weight_bps": entry.weight_bps,
        "redistributed_weight_bps": gain(entry),
        "allocation_cap_bps": row.allocation_cap_bps,
        "suggested_swap_fee": row.suggested_swap_fee_q64,
        "suggested_swap_fee_bps": row.suggested_swap_fee_bps,
        "initialized_pool": initialized_pool,
        "execution_status": entry.status,
        "evidence": {
            "confidence": row.evidence_confidence,
            "momentum": row.momentum_flag,
            "gross_fees_usd_7d": row.last_7d_gross_fees_usd,
            "volume_usd_7d": row.last_7d_volume_usd,
            "recent_fee_trend_pct": row.recent_vs_prior_fee_trend_pct,
            "rationale": row.allocation_reason,
        },
        "emissions_efficiency": pool.map(|pool| &pool.efficiency),
    });
    with_pair(entry, members)
}
