//! Deposits, which go through VaultBundlesV1 because the vault's own `deposit` takes no price bound.

use plansmith_sdk::prelude::*;
use plansmith_sdk::{now, require_future};

use crate::contracts::{TokenPermit, deposit_errors, vaultBundlesV1DepositCall};
use crate::selection::{Selection, finish};

const DEFAULT_LIFETIME_SECONDS: u64 = 7_200;
const RAY_DECIMALS: u8 = 27;
/// Shares have this many decimals, or the asset's if it has more.
const SHARE_DECIMALS: u8 = 18;
/// A ceiling above this multiple of par is almost surely on the wrong scale.
const LOOSEST_MULTIPLE_OF_PAR: u8 = 100;

/// Deposit into a Morpho vault through VaultBundlesV1, which reverts above a share-price ceiling. Shares go to the
/// sender. One deposit per transaction.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Deposit {
    #[serde(flatten)]
    selection: Selection,
    /// Assets in, in base units
    amount: Amount,
    /// Ceiling on raw assets per raw share, times 10^27. For USDC, one share at one USDC is 10^15, not 10^27. Use
    /// ceil(amount * (1 + tolerance) * 10^27 / previewDeposit(amount)) from a fresh read; never guess
    max_share_price_ray: Amount,
    /// Must be the sender's address, if given
    recipient: Option<Address>,
    /// Unix seconds; default two hours from now
    deadline: Option<Uint>,
}

pub(crate) fn prepare(args: Deposit) -> Result<Prepared> {
    let Deposit { selection, amount, max_share_price_ray, recipient, deadline } = args;
    let (vault, plan) = selection.start()?;
    let sender = selection.sender;
    if let Some(recipient) = recipient.filter(|recipient| *recipient != sender) {
        let message = "recipient must be the sender: deposit first, then transfer the shares";
        return Err(Error::new("unsupported_morpho_recipient", message)
            .details(json!({ "sender": sender, "recipient": recipient })));
    }
    let deadline = deadline.unwrap_or_else(|| Uint(U256::from(now() + DEFAULT_LIFETIME_SECONDS)));
    require_future(deadline)?;
    let (asset, bundles) = (&vault.market.asset, vault.market.vault_bundles_v1);
    let call = vaultBundlesV1DepositCall {
        vault: *vault.address,
        assets: amount.get(),
        maxSharePriceE27: max_share_price_ray.get(),
        // Kind 0 is "no permit": the approval step stands in for it.
        assetPermit: TokenPermit { kind: 0, data: Default::default() },
        referralFeePct: U256::ZERO,
        referralFeeRecipient: *Address::ZERO,
        deadline: deadline.get(),
    };
    let plan = plan
        .approve(asset.address, bundles, amount.get())
        .step(Step::call(bundles, &call).reverts_with(deposit_errors()))
        .spends(asset.address, amount.get());
    Ok(finish(plan, "morpho_vault_v2_deposit", vault)?
        .request(json!({
            "amount": amount,
            "max_share_price_ray": max_share_price_ray,
            "recipient": sender,
            "deadline": deadline,
        }))
        .details(json!({
            "route": "VaultBundlesV1",
            "vault_bundles_v1": bundles,
            "deadline": deadline,
            "shares_minted_to_sender_only": true,
            "exact_approval_then_cleanup": true,
            "max_share_price_enforced_onchain": true,
            "max_share_price_scale": "RAY (1e27)",
        }))
        .details(judge_ceiling(max_share_price_ray.get(), asset.decimals)))
}

/// The price at which one whole share is worth one whole asset.
fn par(asset_decimals: u8) -> U256 {
    U256::from(10).pow(U256::from(RAY_DECIMALS - SHARE_DECIMALS.saturating_sub(asset_decimals)))
}

fn judge_ceiling(ceiling: U256, asset_decimals: u8) -> Value {
    let par = par(asset_decimals);
    let unbounded = ceiling > par * U256::from(LOOSEST_MULTIPLE_OF_PAR);
    let mut verdict = json!({ "max_share_price_looks_unbounded": unbounded });
    if unbounded {
        verdict["max_share_price_warning"] = json!(format!(
            "max_share_price_ray is over {LOOSEST_MULTIPLE_OF_PAR} times par ({par} for this asset), so the ceiling \
             protects nothing. Work it out from previewDeposit and prepare again."
        ));
    }
    verdict
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn par_follows_the_gap_between_share_and_asset_decimals() {
        for (decimals, exponent) in [(0, 9), (6, 15), (18, 27), (24, 27)] {
            assert_eq!(par(decimals), U256::from(10_u128.pow(exponent)), "{decimals} decimals");
        }
    }

    #[test]
    fn the_warning_starts_just_above_a_hundred_times_par() {
        let limit = U256::from(10_u64.pow(17));
        assert_eq!(judge_ceiling(limit, 6), json!({ "max_share_price_looks_unbounded": false }));
        assert!(judge_ceiling(limit + U256::ONE, 6)["max_share_price_warning"].is_string());
    }
}
