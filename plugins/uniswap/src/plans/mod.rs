//! The eight plan tools, and the rules and result fields that they share.

pub(crate) mod v2;
pub(crate) mod v3;
pub(crate) mod v4;
mod v4_actions;

use plansmith_sdk::alloy_primitives::aliases::U48;
use plansmith_sdk::alloy_primitives::{Bytes, U160};
use plansmith_sdk::jurisdiction::{self, Jurisdiction};
use plansmith_sdk::now;
use plansmith_sdk::prelude::*;

use crate::args::{Integer, Pair, Side, invalid_amount};
use crate::deployment::Deployment;

const LONGEST_LIFETIME_SECONDS: u64 = 86_400;

#[derive(Deserialize, Serialize, JsonSchema)]
struct Terms {
    chain_id: ChainId,
    sender: Address,
    /// Unix seconds, within 24h
    deadline: Integer,
}

/// Checked [`Terms`].
#[derive(Clone, Copy)]
struct Context {
    chain: &'static Deployment,
    /// Also the recipient of everything.
    sender: Address,
    /// As narrow as Permit2's expiration.
    deadline: U48,
}

impl Terms {
    fn check(&self) -> Result<Context> {
        let chain = Deployment::on(self.chain_id)?;
        let sender = recipient_or(None, self.sender, "sender")?;
        let (now, latest) = (now(), now() + LONGEST_LIFETIME_SECONDS);
        let in_window = |deadline: &U48| (now + 1..=latest).contains(&deadline.to());
        let deadline = self.deadline.uint("deadline").ok().filter(in_window).ok_or_else(|| {
            let message = format!("deadline must be in Unix seconds, after {now} (now) and at most {latest}");
            Error::new("invalid_uniswap_deadline", message)
        })?;
        Ok(Context { chain, sender, deadline })
    }
}

impl Context {
    fn plan(self) -> Plan {
        Plan::new(self.chain.chain_id, self.sender)
    }

    fn deadline(self) -> U256 {
        U256::from(self.deadline)
    }

    /// Approves what a V2 or V3 deposit spends. Also returns the wei that its call must send.
    fn fund(self, spender: Address, pair: Pair, amounts: [U256; 2], native: Option<Side>) -> (Plan, U256) {
        let native_token = native.map(|side| side.first(pair.tokens())[0]);
        let (mut plan, mut value) = (self.plan(), U256::ZERO);
        for (token, amount) in pair.tokens().into_iter().zip(amounts).filter(|(_, amount)| !amount.is_zero()) {
            if Some(token) == native_token {
                value = amount;
                plan = plan.spends(Address::ZERO, amount);
            } else {
                plan = plan.approve(token, spender, amount).spends(token, amount);
            }
        }
        (plan, value)
    }

    /// The result field that labels a deposit's tokens. A position can end up holding either, so both are bought.
    fn jurisdiction(self, pair: Pair) -> Result<Value> {
        let tokens = pair.tokens().map(|token| (token, jurisdiction::Side::Buy));
        Ok(json!({ "jurisdiction": Jurisdiction::of(self.chain.chain_id, tokens)? }))
    }

    /// The details of every V2 and V3 plan.
    fn details(self) -> Value {
        json!({ "deadline": Uint(self.deadline()), "simulation_required": true })
    }
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Minima {
    /// Base units
    amount0_min: Integer,
    /// Base units
    amount1_min: Integer,
}

impl Minima {
    fn get(&self) -> Result<[U256; 2]> {
        Ok([self.amount0_min.uint("amount0_min")?, self.amount1_min.uint("amount1_min")?])
    }

    fn uint128(&self) -> Result<[u128; 2]> {
        Ok([self.amount0_min.uint128("amount0_min")?, self.amount1_min.uint128("amount1_min")?])
    }

    fn warning(&self) -> Option<&'static str> {
        let unguarded = self.amount0_min.is_zero() && self.amount1_min.is_zero();
        unguarded.then_some("Both minima are zero, so the plan goes through at any price, even a manipulated one.")
    }
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Deposit {
    /// Most to spend, base units
    amount0: Integer,
    /// Most to spend, base units
    amount1: Integer,
    #[serde(flatten)]
    minima: Minima,
    /// Pay the wrapped native side in ETH
    #[serde(default)]
    use_native: bool,
}

impl Deposit {
    /// The desired amounts, then the minima.
    fn amounts(&self) -> Result<([U256; 2], [U256; 2])> {
        let (desired, minima) = ([self.amount0.uint("amount0")?, self.amount1.uint("amount1")?], self.minima.get()?);
        if desired == [U256::ZERO; 2] {
            return Err(invalid_amount("amount0 or amount1 must be above zero"));
        }
        match minima.iter().zip(&desired).position(|(minimum, amount)| minimum > amount) {
            Some(side) => Err(invalid_amount(format!("amount{side}_min must be at most amount{side}"))),
            None => Ok((desired, minima)),
        }
    }
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Destination {
    /// Decimal NFT id to increase; omit to mint
    #[serde(skip_serializing_if = "Option::is_none")]
    token_id: Option<Integer>,
    /// Q64.96 price to create the pool at; ignored if it exists
    #[serde(skip_serializing_if = "Option::is_none")]
    initialize_sqrt_price_x96: Option<Integer>,
}

/// A checked [`Destination`].
#[derive(Clone, Copy)]
enum Position {
    New { initial_price: Option<U160> },
    Existing(U256),
}

impl Destination {
    fn check(&self) -> Result<Position> {
        let price = self.initialize_sqrt_price_x96.as_ref().map(|price| price.sqrt_price("initialize_sqrt_price_x96"));
        match (&self.token_id, price) {
            (None, price) => Ok(Position::New { initial_price: price.transpose()? }),
            (Some(id), None) => token_id(id).map(Position::Existing),
            (Some(_), Some(_)) => {
                Err(invalid_request("leave out initialize_sqrt_price_x96 with token_id: a position's pool exists"))
            }
        }
    }
}

impl Position {
    fn warning(self) -> Option<&'static str> {
        match self {
            Self::New { initial_price: None } => None,
            Self::New { initial_price: Some(_) } => Some(
                "If the pool exists by then, initialization is skipped without an error and the deposit is made at the \
                 pool's own price. Only your amount bounds limit that.",
            ),
            Self::Existing(_) => {
                Some("An increase goes to the NFT's own pool and range, whatever fee and ticks this request states.")
            }
        }
    }
}

fn invalid_request(message: &str) -> Error {
    Error::new("invalid_uniswap_request", message)
}

/// Both managers number their NFTs from 1.
fn token_id(id: &Integer) -> Result<U256> {
    id.positive("token_id")?.uint("token_id")
}

fn liquidity_change(liquidity: &Integer) -> Result<u128> {
    liquidity.positive("liquidity")?.uint128("liquidity")
}

fn encoded(call: &impl SolCall) -> Bytes {
    call.abi_encode().into()
}

fn finish<const N: usize>(
    plan: Plan,
    action: &str,
    request: &impl Serialize,
    warnings: [Option<&str>; N],
) -> Result<Prepared> {
    let prepared = plan
        .prepare(action)?
        .request(json!(request))
        .details(json!({ "protocol": "uniswap", "live_state_queried": false }));
    let warnings: Vec<_> = warnings.into_iter().flatten().collect();
    Ok(if warnings.is_empty() { prepared } else { prepared.with(json!({ "warnings": warnings })) })
}
