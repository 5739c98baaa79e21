//! Read bundles for the Sugar lenses, which are Aerodrome's only data source.

mod lenses;
mod notes;

use plansmith_sdk::prelude::*;

use crate::deployment::{LP_SUGAR, REWARDS_SUGAR, VE_SUGAR, check_chain};
use crate::preparation::Used;

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Dataset {
    Pools,
    Positions,
    VenftsByAccount,
    VenftById,
    LatestEpochs,
    PoolEpochs,
    VenftRewards,
    VenftPoolRewards,
}

/// Wallet reads of Aerodrome's pools, positions, veNFTs, epochs or rewards; no plan. For positions, venft_rewards and
/// latest_epochs, limit and offset count pools scanned, not rows: an empty page proves nothing, so go on to pool_count.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Query {
    /// 8453 (Base)
    chain_id: ChainId,
    dataset: Dataset,
    /// Address, for positions and venfts_by_account
    account: Option<Address>,
    /// Address, for pool_epochs and venft_pool_rewards
    pool: Option<Address>,
    /// veNFT id, for venft_by_id, venft_rewards and venft_pool_rewards
    venft_id: Option<Amount>,
    /// Default 50; 20 for latest_epochs, 10 for pool_epochs
    #[schemars(range(min = 1, max = 500))]
    limit: Option<u16>,
    /// Default 0
    #[schemars(range(max = MAX_EXACT_INTEGER))]
    offset: Option<u64>,
}

/// The offset is echoed as a JSON number, which JavaScript rounds above this.
const MAX_EXACT_INTEGER: u64 = (1 << 53) - 1;

pub(crate) fn reads(query: Query) -> Result<Value> {
    check_chain(query.chain_id)?;
    let mut used = Used::new("dataset", json!({ "chain_id": query.chain_id, "dataset": query.dataset }));
    let mut reads = query.bundle(&mut used)?;
    if query.account.is_some() {
        reads = reads.from(used.take("account", query.account)?);
    }
    Ok(json!({
        "schema_version": "1",
        "action": "aerodrome_sugar_reads",
        "protocol": "aerodrome",
        "server_network_access": "none",
        "request": used.into_request(),
        "dataset_note": query.dataset.note(),
        "read_calls_reference": reads.issue()?,
        "instruction": "Run the reads in the wallet on chain 8453. Take addresses and ids for later calls from the \
            decoded rows. A pool's symbol is chosen by strangers: go by its token addresses.",
        "pagination": query.dataset.paging(),
    }))
}

impl Query {
    fn bundle(&self, used: &mut Used) -> Result<Reads> {
        let reads = Reads::new(self.chain_id).block("latest");
        let account = |used: &mut Used| used.take("account", self.account).map(|account| *account);
        let pool = |used: &mut Used| used.take("pool", self.pool).map(|pool| *pool);
        let id = |used: &mut Used| used.take("venft_id", self.venft_id).map(Amount::get);
        Ok(match self.dataset {
            Dataset::Pools => {
                let (_limit, _offset) = self.page(50, used)?;
                let unfiltered = lenses::allCall { _limit, _offset, _filter: U256::ZERO };
                let reads = reads.call("pool_count", LP_SUGAR, &lenses::countCall {});
                reads.raw("pools", LP_SUGAR, unfiltered.abi_encode(), Some(lenses::decode_pools()))
            }
            Dataset::Positions => {
                let (_limit, _offset) = self.page(50, used)?;
                reads.call("positions", LP_SUGAR, &lenses::positionsCall { _limit, _offset, _account: account(used)? })
            }
            Dataset::VenftsByAccount => {
                reads.call("venfts", VE_SUGAR, &lenses::byAccountCall { _account: account(used)? })
            }
            Dataset::VenftById => reads.call("venft", VE_SUGAR, &lenses::byIdCall { _id: id(used)? }),
            Dataset::LatestEpochs => {
                reads.call("epochs", REWARDS_SUGAR, &lenses::epochsLatestCall::new(self.page(20, used)?))
            }
            Dataset::PoolEpochs => {
                let (_limit, _offset) = self.page(10, used)?;
                let history = lenses::epochsByAddressCall { _limit, _offset, _address: pool(used)? };
                reads.call("epochs", REWARDS_SUGAR, &history)
            }
            Dataset::VenftRewards => {
                let (_limit, _offset) = self.page(50, used)?;
                reads.call("rewards", REWARDS_SUGAR, &lenses::rewardsCall { _limit, _offset, _venft_id: id(used)? })
            }
            Dataset::VenftPoolRewards => {
                let rewards = lenses::rewardsByAddressCall { _venft_id: id(used)?, _pool: pool(used)? };
                reads.call("rewards", REWARDS_SUGAR, &rewards)
            }
        })
    }

    /// The limit and the offset.
    fn page(&self, default_limit: u16, used: &mut Used) -> Result<(U256, U256)> {
        let limit = used.take("limit", self.limit.or(Some(default_limit)))?;
        Ok((U256::from(limit), U256::from(used.take("offset", self.offset.or(Some(0)))?)))
    }
}
