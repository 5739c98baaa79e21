//! Resolving a pool id to its key.

use plansmith_sdk::http::Request;
use plansmith_sdk::prelude::*;

use super::{ApiKey, PoolKey};
use crate::contracts::Generation;
use crate::upstreams::EKUBO_API;

/// A pool whose key hashes to the id that was asked for.
pub(crate) struct IndexedPool {
    pub(crate) key: PoolKey,
    /// `{sqrt_ratio, tick, liquidity}` as indexed, or null.
    pub(crate) state: Value,
}

#[derive(Deserialize)]
pub(super) struct Row {
    pub(super) pool_key: ApiKey,
    #[serde(default)]
    pub(super) state: Value,
}

pub(crate) fn resolve(chain_id: ChainId, core: Address, pool_id: Bytes32) -> Result<IndexedPool> {
    let generation = Generation::of_core(core)?;
    let row: Row = Request::get(EKUBO_API, format!("/poolKeys/{chain_id}/{core}/{pool_id}")).json()?;
    Ok(IndexedPool { key: row.pool_key.checked(generation, pool_id)?, state: row.state })
}
