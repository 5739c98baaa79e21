//! Collecting and stopping the orders of one NFT.

use plansmith_sdk::alloy_primitives::aliases::U112;
use plansmith_sdk::prelude::*;

use super::abi::{V2, collectProceedsCall, decreaseSaleRateCall};
use super::config::OrderConfig;
use crate::contracts::{Generation, Name};
use crate::operator::account::Account;
use crate::operator::{sale, schedule};
use crate::pools::{DecimalOrHex, PoolKey};

#[derive(Deserialize, JsonSchema)]
struct Nft {
    #[serde(flatten)]
    account: Account,
    /// The orders_manager address
    orders_address: Address,
    token_id: DecimalOrHex,
}

/// Collect what TWAMM orders have bought; they keep running.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Collect {
    #[serde(flatten)]
    nft: Nft,
    #[schemars(length(min = 1, max = 100))]
    order_keys: Vec<PoolKey>,
}

pub(super) fn collect(Collect { nft, order_keys }: Collect) -> Result<Prepared> {
    let generation = nft.generation()?;
    let plan = nft.collecting(generation, order_keys)?;
    nft.prepare(plan, generation, "ekubo_collect_twamm_order_proceeds", "collect")
}

/// Collect TWAMM orders, cancel them and refund what is unsold.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Stop {
    #[serde(flatten)]
    nft: Nft,
    /// Pending block's Unix seconds
    pending_timestamp: Uint,
    #[schemars(length(min = 1, max = 100))]
    orders: Vec<Running>,
}

/// {order_key {token0, token1, config}, end_time (Unix s), sale_rate (Q32)}, as strings. Read sale_rate from the
/// manager's executeVirtualOrdersAndGetCurrentOrderInfo: a lower one stops only part
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-collapse" = true))]
struct Running {
    order_key: PoolKey,
    end_time: Uint,
    sale_rate: Uint,
}

pub(super) fn stop(Stop { nft, pending_timestamp, orders }: Stop) -> Result<Prepared> {
    let generation = nft.generation()?;
    let now: u64 = pending_timestamp.fit("pending_timestamp")?;
    let mut plan = nft.collecting(generation, orders.iter().map(|order| order.order_key))?;
    for (index, order) in orders.iter().enumerate() {
        let rate = schedule::narrow_rate(order.sale_rate.get()).ok_or_else(|| {
            Error::new("integer_overflow", format!("orders[{index}].sale_rate does not fit in 112 bits"))
        })?;
        // An end time that is wrongly in the past would leave the order running.
        let end_time = OrderConfig::of(order.order_key).end_time;
        if order.end_time.fit::<u64>(&format!("orders[{index}].end_time"))? != end_time {
            let message = format!("orders[{index}].end_time differs from the end in its key's config, {end_time}");
            return Err(Error::new("invalid_order_time", message));
        }
        if end_time > now && !rate.is_zero() {
            plan = plan.step(nft.decrease(generation, order.order_key, rate));
        }
    }
    nft.prepare(plan, generation, "ekubo_stop_twamm_order", "stop")
}

impl Nft {
    /// The manager's generation, if it is deployed on this chain.
    fn generation(&self) -> Result<Generation> {
        let managers = [(Name::Orders, Generation::V3), (Name::V2Orders, Generation::V2)];
        let (name, generation) =
            managers.into_iter().find(|(name, _)| name.is_anywhere_at(self.orders_address)).ok_or_else(|| {
                let message =
                    "orders_address is no Ekubo Orders contract; the resource ekubo://contracts/evm lists them";
                Error::new("unsupported_orders_manager", message)
            })?;
        name.require_at(self.account.chain_id, self.orders_address).map(|_| generation)
    }

    fn collecting(&self, generation: Generation, keys: impl IntoIterator<Item = PoolKey>) -> Result<Plan> {
        let (manager, id) = (self.orders_address, self.token_id.get());
        keys.into_iter().try_fold(self.account.plan(), |plan, key| {
            let key = sale::sorted(key, "invalid_order_key")?;
            Ok(match generation {
                Generation::V2 => plan.call(manager, &V2::collectProceedsCall { id, orderKey: key.into() }),
                Generation::V3 => plan.call(manager, &collectProceedsCall { id, orderKey: key.into() }),
            })
        })
    }

    fn decrease(&self, generation: Generation, key: PoolKey, rate: U112) -> Step {
        let (manager, id) = (self.orders_address, self.token_id.get());
        match generation {
            Generation::V2 => {
                Step::call(manager, &V2::decreaseSaleRateCall { id, orderKey: key.into(), saleRateDecrease: rate })
            }
            Generation::V3 => {
                Step::call(manager, &decreaseSaleRateCall { id, orderKey: key.into(), saleRateDecrease: rate })
            }
        }
    }

    fn prepare(&self, plan: Plan, generation: Generation, action: &str, mode: &str) -> Result<Prepared> {
        Ok(plan
            .prepare(action)?
            .request(json!({ "orders_address": self.orders_address, "token_id": self.token_id, "mode": mode }))
            .details(json!({
                "manager_version": generation,
                "collects_every_order_first": true,
                "decreases_only_pending_nonzero_sale_rates": true,
            }))
            .validation(self.account.owner_check(
                "ekubo-twamm-order-owner",
                self.orders_address,
                self.token_id.get(),
            )?))
    }
}
