//! The three preparations.

use plansmith_sdk::erc20::IERC4626;
use plansmith_sdk::prelude::*;

use crate::deployment::{self, CHAIN, SUSDS, USDS};

#[derive(Deserialize, JsonSchema)]
struct Parties {
    /// 1 (Ethereum)
    chain_id: ChainId,
    sender: Address,
    /// Address that is paid; default sender
    receiver: Option<Address>,
}

impl Parties {
    /// An empty plan and whom it pays.
    fn start(&self) -> Result<(Plan, Address)> {
        if self.chain_id.0 != CHAIN {
            return Err(Error::new("unsupported_sky_chain", "chain_id must be 1: Sky Savings is on Ethereum"));
        }
        let receiver = recipient_or(self.receiver, self.sender, "receiver")?;
        if receiver == SUSDS {
            return Err(Error::new("invalid_recipient", "receiver is the vault itself, so the funds would be lost"));
        }
        Ok((Plan::new(self.chain_id, self.sender), receiver))
    }
}

/// Deposit USDS into the savings vault for sUSDS shares. There is no minimum output: read previewDeposit first.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Deposit {
    #[serde(flatten)]
    parties: Parties,
    /// USDS in base units (18 decimals)
    amount: Amount,
}

pub(crate) fn deposit(Deposit { parties, amount }: Deposit) -> Result<Prepared> {
    let (plan, receiver) = parties.start()?;
    let plan = plan
        .approve(USDS, SUSDS, amount.get())
        .call(SUSDS, &IERC4626::depositCall { assets: amount.get(), receiver: *receiver })
        .spends(USDS, amount.get());
    Ok(prepare(plan, "sky_savings_deposit")?
        .request(json!({ "amount": amount, "receiver": receiver }))
        .details(json!({ "exact_usds_approval_then_cleanup": true, "receiver_receives_susds": receiver }))
        .validation(json!({ "fresh_preview_deposit_required": true })))
}

/// Burn sUSDS for an exact amount of USDS. For a full exit, redeem the share balance instead, or dust stays.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Withdraw {
    #[serde(flatten)]
    parties: Parties,
    /// USDS out, in base units (18 decimals)
    amount: Amount,
    /// Address whose shares burn; default sender. Another must have approved the sender
    owner: Option<Address>,
}

pub(crate) fn withdraw(Withdraw { parties, amount, owner }: Withdraw) -> Result<Prepared> {
    let (plan, receiver) = parties.start()?;
    let owner = owner.unwrap_or(parties.sender);
    let plan = plan.call(SUSDS, &IERC4626::withdrawCall { assets: amount.get(), receiver: *receiver, owner: *owner });
    Ok(prepare_exit(plan, "sky_savings_withdraw", owner != parties.sender)?
        .request(json!({ "amount": amount, "receiver": receiver, "owner": owner }))
        .details(json!({ "burns_shares_for_exact_usds_amount": true })))
}

/// Redeem an exact amount of sUSDS shares for USDS. There is no minimum output: read previewRedeem first.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Redeem {
    #[serde(flatten)]
    parties: Parties,
    /// sUSDS in base units (18 decimals)
    shares: Amount,
    /// Address whose shares burn; default sender. Another must have approved the sender
    owner: Option<Address>,
}

pub(crate) fn redeem(Redeem { parties, shares, owner }: Redeem) -> Result<Prepared> {
    let (plan, receiver) = parties.start()?;
    let owner = owner.unwrap_or(parties.sender);
    let plan = plan.call(SUSDS, &IERC4626::redeemCall { shares: shares.get(), receiver: *receiver, owner: *owner });
    Ok(prepare_exit(plan, "sky_savings_redeem", owner != parties.sender)?
        .request(json!({ "shares": shares, "receiver": receiver, "owner": owner }))
        .details(json!({ "redeems_exact_susds_share_amount": true })))
}

fn prepare_exit(plan: Plan, action: &str, delegated: bool) -> Result<Prepared> {
    Ok(prepare(plan, action)?
        .details(json!({ "delegated_owner_may_require_share_allowance": delegated }))
        .validation(json!({ "fresh_erc4626_preview_required": true })))
}

fn prepare(plan: Plan, action: &str) -> Result<Prepared> {
    Ok(plan.prepare(action)?.details(json!({
        "deployment": deployment::addresses(),
        "server_network_access": "none",
        "live_state_not_queried": true,
        "exact_wallet_simulation_required": true,
        "direct_erc4626_has_no_deadline_or_minimum_output": true,
    })))
}
