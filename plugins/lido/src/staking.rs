//! ETH into stETH, and stETH to and from wstETH.

use plansmith_sdk::prelude::*;

use crate::account::{Account, prepare};
use crate::deployment::{CHAIN, STETH, WSTETH};

sol! {
    function submit(address referral) external payable returns (uint256);
    function wrap(uint256 stETHAmount) external returns (uint256);
    function unwrap(uint256 wstETHAmount) external returns (uint256);
}

pub(crate) fn permissions(permissions: Permissions) -> Permissions {
    // The referral is only logged.
    let submit = Function::of::<submitCall>().not_paid(["referral"]);
    let wrapper = Contract::new("wsteth", "wstETH").at(CHAIN, WSTETH).spender();
    permissions
        .contract(Contract::new("steth", "stETH").at(CHAIN, STETH).token().function(submit))
        .contract(wrapper.calls::<wrapCall>().calls::<unwrapCall>())
}

/// Stake ETH for stETH. First read isStakingPaused and getCurrentStakeLimit.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Stake {
    #[serde(flatten)]
    account: Account,
    /// ETH in wei
    amount: Amount,
    /// Address, only if the user names one
    referral: Option<Address>,
}

pub(crate) fn stake(Stake { account, amount, referral }: Stake) -> Result<Prepared> {
    let referral = referral.unwrap_or(Address::ZERO);
    let submit = Step::call(STETH, &submitCall { referral: *referral }).value(amount.get());
    Ok(prepare(account.plan()?.step(submit).spends(Address::ZERO, amount.get()), "lido_stake_eth")?
        .request(json!({ "amount": amount, "referral": referral }))
        .details(json!({ "received_token": "stETH", "current_stake_limit_not_queried": true }))
        .validation(json!({ "staking_not_paused_and_current_limit_sufficient": true })))
}

/// Wrap rebasing stETH into wstETH. Size it from balanceOf: a stake or transfer can credit 1-2 wei less.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Wrap {
    #[serde(flatten)]
    account: Account,
    /// stETH in wei
    amount: Amount,
}

pub(crate) fn wrap(Wrap { account, amount }: Wrap) -> Result<Prepared> {
    let steth = amount.get();
    let plan = account.plan()?.approve(STETH, WSTETH, steth).call(WSTETH, &wrapCall { stETHAmount: steth });
    Ok(prepare(plan.spends(STETH, steth), "lido_wrap_steth")?
        .request(json!({ "amount": amount }))
        .details(json!({ "exact_steth_approval_then_cleanup": true, "received_token": "wstETH" })))
}

/// Unwrap wstETH into stETH, at once.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Unwrap {
    #[serde(flatten)]
    account: Account,
    /// wstETH in wei
    amount: Amount,
}

pub(crate) fn unwrap(Unwrap { account, amount }: Unwrap) -> Result<Prepared> {
    let plan = account.plan()?.call(WSTETH, &unwrapCall { wstETHAmount: amount.get() });
    Ok(prepare(plan, "lido_unwrap_wsteth")?
        .request(json!({ "amount": amount }))
        .details(json!({ "input_token": "wstETH", "received_token": "stETH" })))
}
