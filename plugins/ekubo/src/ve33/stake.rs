//! The life of one NFT: staking, adding, splitting, extending and withdrawing.

use plansmith_sdk::prelude::*;

use super::account::Account;
use super::calls::Call;
use super::reads::Checks;
use super::values::{Lock, VeId, optional_pool_key, stake_amount};
use crate::pools::KeyFields;

/// Lock tokens in a new, unvoted ve(3,3) NFT. They cannot be withdrawn before the lock ends: four years by default.
/// Addresses and workflows: ekubo://docs/ve33-workflow.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Stake {
    #[serde(flatten)]
    account: Account,
    /// Address; zero is the native coin
    stake_token: Address,
    /// Base units
    amount: Uint,
    /// Fresh random bytes32; fixes the ve_id
    salt: Bytes32,
    /// At most 126144000 (four years)
    #[schemars(range(min = 1))]
    duration_seconds: Option<u32>,
    /// Lock for four years; not with duration_seconds
    max_duration: Option<bool>,
}

pub(super) fn stake(args: Stake) -> Result<Prepared> {
    let Stake { account, salt, duration_seconds, .. } = args;
    let lock = Lock::argument(args.max_duration.unwrap_or(duration_seconds.is_none()), duration_seconds)?;
    let call = Call::Stake { amount: stake_amount(args.amount, "amount")?, lock, salt };
    Ok(account.prepare_paid("ve33_stake", &[call], account.stake_token(args.stake_token)?)?.with(json!({
        "ve_id": account.id_of(salt),
        "amount": args.amount,
        "max_duration": lock == Lock::Max,
        "duration_seconds": duration_seconds,
    })))
}

/// Add tokens to a ve(3,3) NFT, locked until its present end. Its vote and unclaimed fees stay.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Increase {
    #[serde(flatten)]
    pub(super) account: Account,
    /// Address; zero is the native coin
    pub(super) stake_token: Address,
    pub(super) ve_id: Uint,
    /// Base units
    pub(super) amount: Uint,
}

impl Increase {
    pub(super) fn prepare(self, action: &str) -> Result<Prepared> {
        let Self { account, stake_token, ve_id, amount } = self;
        let call = Call::Increase { id: VeId::argument(ve_id)?, amount: stake_amount(amount, "amount")? };
        Ok(account.prepare_paid(action, &[call], account.stake_token(stake_token)?)?.with(json!({
            "ve_id": ve_id,
            "amount": amount,
            "preserves_vote_and_fee_accounting": true,
            "creates_new_ve_token": false,
        })))
    }
}

pub(super) fn increase(args: Increase) -> Result<Prepared> {
    args.prepare("ve33_increase_stake")
}

/// Move part of a ve(3,3) stake to a new, unvoted NFT with the same lock end. The source keeps its vote and fees.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Split {
    #[serde(flatten)]
    account: Account,
    ve_id: Uint,
    /// Base units, less than the whole stake
    amount: Uint,
    /// Fresh random bytes32; fixes the new ve_id
    salt: Bytes32,
}

pub(super) fn split(Split { account, ve_id, amount, salt }: Split) -> Result<Prepared> {
    let call = Call::Split { id: VeId::argument(ve_id)?, amount: stake_amount(amount, "amount")?, salt };
    Ok(account.prepare("ve33_split", &[call])?.with(json!({
        "split_ve_id": account.id_of(salt),
        "source_vote_is_preserved_with_reduced_weight": true,
        "split_token_starts_unvoted": true,
    })))
}

/// Move a ve(3,3) lock's end later, for good. This clears the vote. A voted NFT needs current_pool_key, or its
/// unclaimed fees are lost. Give exactly one of duration_seconds and max_duration: true.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Extend {
    #[serde(flatten)]
    account: Account,
    ve_id: Uint,
    /// From the block's time; at most 126144000 (four years)
    #[schemars(range(min = 1))]
    duration_seconds: Option<u32>,
    #[serde(default)]
    max_duration: bool,
    current_pool_key: Option<KeyFields>,
}

pub(super) fn extend(args: Extend) -> Result<Prepared> {
    let (id, voted) = (VeId::argument(args.ve_id)?, optional_pool_key(args.current_pool_key.as_ref())?);
    let lock = Lock::argument(args.max_duration, args.duration_seconds)?;
    let prepared = args.account.prepare("ve33_extend", &[Call::Extend { id, lock, voted }])?.with(json!({
        "ve_id": id,
        "claims_current_pool_fees_first": voted.is_some(),
        "clears_current_vote": voted.is_some(),
        "source_was_voted": voted.is_some(),
    }));
    Ok(if voted.is_some() { prepared } else { prepared.validation(Checks::new(args.account).unvoted([id]).issue()?) })
}

/// Take back a ve(3,3) stake whose lock has ended. A voted NFT needs current_pool_key, or its unclaimed fees are
/// lost. Run onchain_validation before signing.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Withdraw {
    #[serde(flatten)]
    account: Account,
    ve_id: Uint,
    current_pool_key: Option<KeyFields>,
}

pub(super) fn withdraw(Withdraw { account, ve_id, current_pool_key }: Withdraw) -> Result<Prepared> {
    let (id, voted) = (VeId::argument(ve_id)?, optional_pool_key(current_pool_key.as_ref())?);
    let calls: Vec<_> = voted.map(|key| Call::Claim(id, key)).into_iter().chain([Call::Withdraw(id)]).collect();
    let checks = Checks::new(account).owned("owner", id).expired(id).unvoted(voted.is_none().then_some(id));
    Ok(account.prepare("ve33_withdraw_expired_stake", &calls)?.validation(checks.issue()?).with(json!({
        "ve_id": id,
        "recipient": account.sender,
        "claims_current_pool_fees_first": voted.is_some(),
        "requires_expired_stake": true,
    })))
}
