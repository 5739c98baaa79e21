//! Plans through the V4 position manager, funded through Permit2.

use plansmith_sdk::StepKind;
use plansmith_sdk::alloy_primitives::aliases::U48;
use plansmith_sdk::alloy_primitives::{Bytes, U160};
use plansmith_sdk::prelude::*;

use super::v4_actions::{Action, Actions};
use super::{
    Context, Destination, Minima, Position, Terms, encoded, finish, invalid_request, liquidity_change, token_id,
};
use crate::abi::IPositionNft::multicallCall;
use crate::abi::{IPermit2, IV4Manager, V4Action};
use crate::args::{Integer, Range, invalid_amount};
use crate::pool_key::Key;

#[derive(Deserialize, Serialize, JsonSchema)]
struct Pool {
    #[serde(flatten)]
    terms: Terms,
    pool_id: Bytes32,
    #[serde(flatten)]
    key: Key,
    // 8,192 bytes.
    #[serde(default)]
    #[schemars(extend("maxLength" = 16_386))]
    hook_data: HexBytes,
}

impl Pool {
    fn check(&self) -> Result<Context> {
        let context = self.terms.check()?;
        self.key.check(self.pool_id)?;
        Ok(context)
    }

    fn hook_data(&self) -> Bytes {
        self.hook_data.0.clone()
    }

    fn warning(&self) -> Option<&'static str> {
        let hooked = !self.key.hooks.is_zero();
        hooked.then_some("This pool has a hook: code of its own that can refuse or alter deposits and withdrawals.")
    }

    /// Runs `action`, and pays the sender what it frees.
    fn take(&self, context: Context, action: &impl Action) -> Plan {
        let [currency0, currency1] = self.key.pair.tokens().map(|token| *token);
        let take = V4Action::takePairCall { currency0, currency1, recipient: *context.sender };
        let call = Actions::default().then(action).then(&take).into_call(context.deadline());
        context.plan().call(context.chain.v4_position_manager, &call).pays(context.sender)
    }

    fn decrease(&self, id: U256, liquidity: u128, [min0, min1]: [u128; 2]) -> V4Action::decreaseCall {
        V4Action::decreaseCall::new((id, U256::from(liquidity), min0, min1, self.hook_data()))
    }
}

/// Mint or increase a Uniswap V4 position, with liquidity and maxima from quote_uniswap_liquidity. For ETH, token0 is
/// the zero address. The key must hash to pool_id.
#[derive(Deserialize, Serialize, JsonSchema)]
pub(crate) struct Add {
    #[serde(flatten)]
    pool: Pool,
    #[serde(flatten)]
    range: Range,
    /// Raw liquidity
    liquidity: Integer,
    /// Base units
    amount0_max: Integer,
    /// Base units
    amount1_max: Integer,
    #[serde(flatten)]
    destination: Destination,
}

impl Add {
    fn maxima(&self) -> Result<[u128; 2]> {
        match [self.amount0_max.uint128("amount0_max")?, self.amount1_max.uint128("amount1_max")?] {
            [0, 0] => Err(invalid_amount("amount0_max or amount1_max must be above zero")),
            maxima => Ok(maxima),
        }
    }

    fn actions(&self, sender: Address, position: Position, [max0, max1]: [u128; 2]) -> Result<Actions> {
        let (key, hook_data) = (self.pool.key, self.pool.hook_data());
        let [lower, upper] = self.range.check(key.tick_spacing, "tick_spacing")?.abi();
        let liquidity = U256::from(liquidity_change(&self.liquidity)?);
        let [currency0, currency1] = key.pair.tokens().map(|token| *token);
        let actions = match position {
            Position::New { .. } => Actions::default()
                .then(&V4Action::mintCall::new((key.abi(), lower, upper, liquidity, max0, max1, *sender, hook_data)))
                .then(&V4Action::settlePairCall { currency0, currency1 }),
            // Accrued fees can exceed one side's cost, and settling a pair reverts on a credit.
            Position::Existing(id) => Actions::default()
                .then(&V4Action::increaseCall::new((id, liquidity, max0, max1, hook_data)))
                .then(&V4Action::closeCurrencyCall { currency: currency0 })
                .then(&V4Action::closeCurrencyCall { currency: currency1 }),
        };
        let refund = V4Action::sweepCall { currency: currency0, recipient: *sender };
        Ok(if currency0.is_zero() { actions.then(&refund) } else { actions })
    }
}

pub(crate) fn add(args: Add) -> Result<Prepared> {
    let (context, key) = (args.pool.check()?, args.pool.key);
    let (position, maxima) = (args.destination.check()?, args.maxima()?);
    let mut calls = Vec::new();
    if let Position::New { initial_price: Some(price) } = position {
        calls.push(encoded(&IV4Manager::initializePoolCall { key: key.abi(), sqrtPriceX96: price }));
    }
    calls.push(encoded(&args.actions(context.sender, position, maxima)?.into_call(context.deadline())));
    let deposit = Step::call(context.chain.v4_position_manager, &multicallCall { data: calls });
    let plan = funded(context, key.pair.tokens().into_iter().zip(maxima), deposit).pays(context.sender).atomic(true);
    Ok(finish(plan, "uniswap_v4_add_liquidity", &args, [position.warning(), args.pool.warning()])?
        .details(json!({ "hook_data": args.pool.hook_data, "exact_permit2_approval_and_cleanup": true }))
        .with(context.jurisdiction(key.pair)?))
}

/// `deposit` with its ETH, between the opening and closing of two allowances for each token: one to Permit2, and one
/// from there to the manager.
fn funded(context: Context, maxima: impl Iterator<Item = (Address, u128)>, mut deposit: Step) -> Plan {
    let (permit2, spender) = (context.chain.permit2, *context.chain.v4_position_manager);
    let allow = |Address(token), amount: u128, expiration| {
        Step::call(permit2, &IPermit2::approveCall { token, spender, amount: U160::from(amount), expiration })
    };
    let (mut plan, mut approved) = (context.plan(), Vec::new());
    for (token, most) in maxima.filter(|(_, most)| *most > 0) {
        plan = plan.spends(token, U256::from(most));
        if token.is_zero() {
            deposit = deposit.value(U256::from(most));
        } else {
            plan = plan.approve(token, permit2, U256::from(most));
            plan = plan.step(allow(token, most, context.deadline).kind(StepKind::Approval));
            approved.push(token);
        }
    }
    approved.into_iter().fold(plan.step(deposit), |plan, token| {
        plan.step(allow(token, 0, U48::ZERO).kind(StepKind::AllowanceCleanup)).close(token, permit2)
    })
}

/// Collect a Uniswap V4 position's fees. The key must hash to pool_id.
#[derive(Deserialize, Serialize, JsonSchema)]
pub(crate) struct Collect {
    #[serde(flatten)]
    pool: Pool,
    /// Decimal NFT id
    token_id: Integer,
}

pub(crate) fn collect(args: Collect) -> Result<Prepared> {
    let pool = &args.pool;
    // Any change of liquidity pays out the fees, even a change of zero.
    let plan = pool.take(pool.check()?, &pool.decrease(token_id(&args.token_id)?, 0, [0, 0]));
    finish(plan, "uniswap_v4_collect_fees", &args, [pool.warning()])
}

/// Withdraw liquidity and all fees from a Uniswap V4 position. Minima bound the principal only. The key must hash to
/// pool_id.
#[derive(Deserialize, Serialize, JsonSchema)]
pub(crate) struct Remove {
    #[serde(flatten)]
    position: Collect,
    /// Raw liquidity; "0" with burn
    liquidity: Integer,
    #[serde(flatten)]
    minima: Minima,
    /// Withdraw everything and burn the NFT
    #[serde(default)]
    burn: bool,
}

pub(crate) fn remove(args: Remove) -> Result<Prepared> {
    let pool = &args.position.pool;
    let (context, id) = (pool.check()?, token_id(&args.position.token_id)?);
    let [min0, min1] = args.minima.uint128()?;
    let plan = if !args.burn {
        pool.take(context, &pool.decrease(id, liquidity_change(&args.liquidity)?, [min0, min1]))
    } else if args.liquidity.is_zero() {
        pool.take(context, &V4Action::burnCall::new((id, min0, min1, pool.hook_data())))
    } else {
        return Err(invalid_request("burn withdraws the whole position, so liquidity must be \"0\""));
    };
    finish(plan, "uniswap_v4_remove_liquidity", &args, [args.minima.warning(), pool.warning()])
}
