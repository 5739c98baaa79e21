//! Plans through the V3 position manager: always one `multicall`.

use plansmith_sdk::alloy_primitives::Bytes;
use plansmith_sdk::prelude::*;

use super::{Context, Deposit, Destination, Minima, Position, Terms, encoded, finish, liquidity_change, token_id};
use crate::abi::IPositionNft::multicallCall;
use crate::abi::IV3Manager::{self, CollectParams, DecreaseLiquidityParams, IncreaseLiquidityParams, MintParams};
use crate::args::{Fee, Integer, Pair, Range, Side, Spacing, Version};
use crate::reads::v3_position;

/// The factory's constructor fixes these spacings on every chain.
const TIER_SPACINGS: [(u32, Spacing); 3] = [(500, Spacing(10)), (3000, Spacing(60)), (10_000, Spacing(200))];

const CHECK_OWNER: &str = "Run read_calls_reference first, and stop unless the NFT's owner is the sender and its pool \
    and range are the ones you meant. Anyone may add to any position, so a wrong token_id gives the deposit away and \
    still passes simulation.";
const CHECK_TOKENS: &str = "Run read_calls_reference first, and stop unless the position's token0 and token1 equal \
    this request's. Unwrapping passes both through the manager, where anyone can take a token that was misnamed.";

/// Mint or increase a Uniswap V3 position, with amounts and minima from quote_uniswap_liquidity. An increase does not
/// check who owns token_id: run the returned reads first.
#[derive(Deserialize, Serialize, JsonSchema)]
pub(crate) struct Add {
    #[serde(flatten)]
    terms: Terms,
    #[serde(flatten)]
    pair: Pair,
    /// Millionths: 3000 is 0.3%
    #[schemars(range(min = 1, max = 999_999))]
    fee: u32,
    tick_spacing: Spacing,
    #[serde(flatten)]
    range: Range,
    #[serde(flatten)]
    deposit: Deposit,
    #[serde(flatten)]
    destination: Destination,
}

impl Add {
    fn calls(&self, context: Context, position: Position) -> Result<Vec<Bytes>> {
        let range = self.range.check(self.tick_spacing, "tick_spacing")?;
        let ([amount0, amount1], [min0, min1]) = self.deposit.amounts()?;
        let deadline = context.deadline();
        let initial_price = match position {
            Position::New { initial_price } => initial_price,
            Position::Existing(id) => {
                let params = IncreaseLiquidityParams::from((id, amount0, amount1, min0, min1, deadline));
                return Ok(vec![encoded(&IV3Manager::increaseLiquidityCall { params })]);
            }
        };
        if let Some((_, spacing)) = TIER_SPACINGS.iter().find(|(fee, _)| *fee == self.fee) {
            range.check(*spacing, "the spacing of this fee tier")?;
        }
        let (token0, token1, fee) = (*self.pair.token0, *self.pair.token1, Fee(self.fee).abi());
        let create = initial_price.map(|price| {
            encoded(&IV3Manager::createAndInitializePoolIfNecessaryCall { token0, token1, fee, sqrtPriceX96: price })
        });
        let [lower, upper] = range.abi();
        let params = MintParams {
            token0,
            token1,
            fee,
            tickLower: lower,
            tickUpper: upper,
            amount0Desired: amount0,
            amount1Desired: amount1,
            amount0Min: min0,
            amount1Min: min1,
            recipient: *context.sender,
            deadline,
        };
        Ok(create.into_iter().chain([encoded(&IV3Manager::mintCall { params })]).collect())
    }
}

pub(crate) fn add(args: Add) -> Result<Prepared> {
    let context = args.terms.check()?;
    let pair = args.pair.check(Version::V3)?;
    let native = pair.native_side(context.chain, args.deposit.use_native, "use_native")?;
    let position = args.destination.check()?;
    let mut calls = args.calls(context, position)?;
    calls.extend(native.map(|_| encoded(&IV3Manager::refundETHCall)));
    let manager = context.chain.v3_position_manager;
    let (plan, value) = context.fund(manager, pair, args.deposit.amounts()?.0, native);
    let plan = plan.step(Step::call(manager, &multicallCall { data: calls }).value(value));
    let warnings = [position.warning(), args.deposit.minima.warning()];
    let prepared = finish(plan, "uniswap_v3_add_liquidity", &args, warnings)?
        .details(context.details())
        .with(context.jurisdiction(pair)?);
    match position {
        Position::Existing(id) => with_position_reads(prepared, context, id, CHECK_OWNER),
        Position::New { .. } => Ok(prepared),
    }
}

/// Collect all that a Uniswap V3 position is owed. With unwrap_native, run the returned reads first.
#[derive(Deserialize, Serialize, JsonSchema)]
pub(crate) struct Collect {
    #[serde(flatten)]
    terms: Terms,
    #[serde(flatten)]
    pair: Pair,
    /// Decimal NFT id
    token_id: Integer,
    /// Receive the wrapped native side as ETH
    #[serde(default)]
    unwrap_native: bool,
}

/// A checked [`Collect`].
struct Payout {
    context: Context,
    pair: Pair,
    id: U256,
    native: Option<Side>,
}

impl Payout {
    fn of(args: &Collect) -> Result<Self> {
        let context = args.terms.check()?;
        let pair = args.pair.check(Version::V3)?;
        let native = pair.native_side(context.chain, args.unwrap_native, "unwrap_native")?;
        Ok(Self { context, pair, id: token_id(&args.token_id)?, native })
    }

    /// A positive floor makes an unwrapping revert when the caller has named the wrong token.
    fn calls(&self, floors: [U256; 2]) -> Vec<Bytes> {
        let collect_to = |recipient| {
            let params = CollectParams { tokenId: self.id, recipient, amount0Max: u128::MAX, amount1Max: u128::MAX };
            encoded(&IV3Manager::collectCall { params })
        };
        let recipient = *self.context.sender;
        let Some(side) = self.native else { return vec![collect_to(recipient)] };
        let ([_, token], [eth_floor, token_floor]) = (side.first(self.pair.tokens()), side.first(floors));
        vec![
            // The zero address leaves the tokens in the manager.
            collect_to(*Address::ZERO),
            encoded(&IV3Manager::unwrapWETH9Call { amountMinimum: eth_floor, recipient }),
            encoded(&IV3Manager::sweepTokenCall { token: *token, amountMinimum: token_floor, recipient }),
        ]
    }

    fn prepare(
        &self,
        calls: Vec<Bytes>,
        action: &str,
        args: &impl Serialize,
        warning: Option<&str>,
    ) -> Result<Prepared> {
        let context = self.context;
        let plan = context.plan().call(context.chain.v3_position_manager, &multicallCall { data: calls });
        let prepared = finish(plan, action, args, [warning])?.details(context.details());
        if self.native.is_some() { with_position_reads(prepared, context, self.id, CHECK_TOKENS) } else { Ok(prepared) }
    }
}

pub(crate) fn collect(args: Collect) -> Result<Prepared> {
    let payout = Payout::of(&args)?;
    payout.prepare(payout.calls([U256::ZERO; 2]), "uniswap_v3_collect_fees", &args, None)
}

/// Withdraw liquidity from a Uniswap V3 position and collect all that it is owed. With unwrap_native, run the returned
/// reads first.
#[derive(Deserialize, Serialize, JsonSchema)]
pub(crate) struct Remove {
    #[serde(flatten)]
    collect: Collect,
    /// Raw liquidity
    liquidity: Integer,
    #[serde(flatten)]
    minima: Minima,
    /// Also burn the NFT; reverts unless it is emptied
    #[serde(default)]
    burn: bool,
}

pub(crate) fn remove(args: Remove) -> Result<Prepared> {
    let payout = Payout::of(&args.collect)?;
    let minima = args.minima.get()?;
    let params = DecreaseLiquidityParams {
        tokenId: payout.id,
        liquidity: liquidity_change(&args.liquidity)?,
        amount0Min: minima[0],
        amount1Min: minima[1],
        deadline: payout.context.deadline(),
    };
    let mut calls = vec![encoded(&IV3Manager::decreaseLiquidityCall { params })];
    calls.extend(payout.calls(minima));
    calls.extend(args.burn.then(|| encoded(&IV3Manager::burnCall { tokenId: payout.id })));
    payout.prepare(calls, "uniswap_v3_remove_liquidity", &args, args.minima.warning())
}

/// For the mistakes that the contract accepts, and that a simulation therefore does not show.
fn with_position_reads(prepared: Prepared, context: Context, id: U256, instructions: &str) -> Result<Prepared> {
    let reads = v3_position(Reads::new(context.chain.chain_id), context.chain, id).issue()?;
    Ok(prepared.with(json!({ "read_calls_reference": reads, "instructions": instructions })))
}
