//! Withdrawals and redemptions: one call to the vault itself.

use plansmith_sdk::erc20::IERC4626::{redeemCall, withdrawCall};
use plansmith_sdk::prelude::*;

use crate::catalog::{self, Vault};
use crate::contracts::vault_errors;
use crate::selection::{Selection, finish};

#[derive(Deserialize, JsonSchema)]
struct Exit {
    #[serde(flatten)]
    selection: Selection,
    /// Address that gets the assets; default sender
    recipient: Option<Address>,
    /// Address whose shares burn; default sender. Any other must have given the sender a share allowance
    owner: Option<Address>,
}

impl Exit {
    /// `encode` takes the recipient and the owner.
    fn prepare<C: SolCall>(&self, action: &str, encode: impl FnOnce(Address, Address) -> C) -> Result<Prepared> {
        let (vault, plan) = self.selection.start()?;
        let sender = self.selection.sender;
        let recipient = recipient_or(self.recipient, sender, "recipient")?;
        if would_strand(recipient, vault) {
            let message = "recipient is a vault, its asset or the deposit route, so the funds would be lost";
            return Err(Error::new("invalid_recipient", message));
        }
        let owner = self.owner.unwrap_or(sender);
        if owner.is_zero() {
            return Err(Error::invalid_arguments(
                "owner is the zero address: leave it out to burn the sender's shares",
            ));
        }
        let step = Step::call(vault.address, &encode(recipient, owner)).reverts_with(vault_errors());
        let details =
            json!({ "route": "direct vault call", "delegated_owner_may_require_share_allowance": owner != sender });
        Ok(finish(plan.step(step), action, vault)?
            .request(json!({ "recipient": recipient, "owner": owner }))
            .details(details))
    }
}

/// None of these contracts credits anyone for assets that simply arrive.
fn would_strand(recipient: Address, vault: &Vault) -> bool {
    let market = vault.market;
    [market.asset.address, market.vault_bundles_v1].contains(&recipient)
        || catalog::on_chain(market.chain_id).any(|listed| listed.address == recipient)
}

/// Burn Morpho vault shares for an exact amount of the asset. No price bound or deadline. For a full exit, redeem
/// instead.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Withdraw {
    #[serde(flatten)]
    exit: Exit,
    /// Assets out, in base units
    amount: Amount,
}

pub(crate) fn withdraw(Withdraw { exit, amount }: Withdraw) -> Result<Prepared> {
    let encode =
        |recipient: Address, owner: Address| withdrawCall { assets: amount.get(), receiver: *recipient, owner: *owner };
    Ok(exit
        .prepare("morpho_vault_v2_withdraw", encode)?
        .request(json!({ "amount": amount }))
        .details(json!({ "burns_shares_for_exact_asset_amount": true })))
}

/// Redeem an exact amount of Morpho vault shares for the asset; the whole share balance is a full exit. No price bound
/// or deadline.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Redeem {
    #[serde(flatten)]
    exit: Exit,
    /// Shares in, in base units (18 decimals)
    shares: Amount,
}

pub(crate) fn redeem(Redeem { exit, shares }: Redeem) -> Result<Prepared> {
    let encode =
        |recipient: Address, owner: Address| redeemCall { shares: shares.get(), receiver: *recipient, owner: *owner };
    Ok(exit
        .prepare("morpho_vault_v2_redeem", encode)?
        .request(json!({ "shares": shares }))
        .details(json!({ "redeems_exact_share_amount": true, "recommended_for_full_exit": true })))
}
