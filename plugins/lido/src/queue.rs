//! The withdrawal queue: stETH in, an unstETH NFT for each request, and ETH out later.

use plansmith_sdk::abi_of;
use plansmith_sdk::prelude::*;

use crate::account::{Account, prepare};
use crate::deployment::{CHAIN, QUEUE, STETH};

/// The contract's bounds on one request, in wei of stETH.
pub(crate) const SMALLEST_REQUEST: u128 = 100;
pub(crate) const LARGEST_REQUEST: u128 = 1_000 * 10_u128.pow(18);

sol! {
    function requestWithdrawals(uint256[] amounts, address owner) external returns (uint256[] requestIds);
    function claimWithdrawal(uint256 requestId) external;

    error RequestAmountTooSmall(uint256 _amountOfStETH);
    error RequestAmountTooLarge(uint256 _amountOfStETH);
    error ResumedExpected();
    error InvalidRequestId(uint256 _requestId);
    error RequestNotFoundOrNotFinalized(uint256 _requestId);
    error RequestAlreadyClaimed(uint256 _requestId);
    error NotOwner(address _sender, address _owner);
    error CantSendValueRecipientMayHaveReverted();
}

pub(crate) fn permissions(permissions: Permissions) -> Permissions {
    let queue = Contract::new("withdrawal_queue", "Lido withdrawal queue").at(CHAIN, QUEUE).spender();
    permissions.contract(queue.calls::<requestWithdrawalsCall>().calls::<claimWithdrawalCall>())
}

fn queue_step(call: &impl SolCall) -> Step {
    Step::call(QUEUE, call).reverts_with(vec![
        abi_of::<RequestAmountTooSmall>(),
        abi_of::<RequestAmountTooLarge>(),
        abi_of::<ResumedExpected>(),
        abi_of::<InvalidRequestId>(),
        abi_of::<RequestNotFoundOrNotFinalized>(),
        abi_of::<RequestAlreadyClaimed>(),
        abi_of::<NotOwner>(),
        abi_of::<CantSendValueRecipientMayHaveReverted>(),
    ])
}

/// Queue stETH (unwrap wstETH first) for ETH. Irreversible: each entry mints an NFT to claim after an open-ended
/// wait, earns nothing meanwhile, and may pay under 1:1 after a severe loss.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Request {
    #[serde(flatten)]
    account: Account,
    /// 1 to 64 stETH amounts in wei, each 100 wei to 1000 stETH
    #[schemars(length(min = 1, max = 64))]
    amounts: Vec<Amount>,
    /// Address that gets the NFTs; default sender
    owner: Option<Address>,
}

pub(crate) fn request(Request { account, amounts, owner }: Request) -> Result<Prepared> {
    let plan = account.plan()?;
    let entries = amounts.iter().enumerate().map(within_bounds).collect::<Result<Vec<_>>>()?;
    let owner = recipient_or(owner, account.sender, "owner")?;
    let total = entries.iter().sum();
    let plan = plan
        .approve(STETH, QUEUE, total)
        .step(queue_step(&requestWithdrawalsCall { amounts: entries, owner: *owner }))
        .spends(STETH, total);
    Ok(prepare(plan, "lido_request_steth_withdrawal")?
        .request(json!({ "amounts": amounts, "owner": owner, "total_steth": Uint(total) }))
        .details(json!({
            "exact_steth_approval_then_cleanup": true,
            "result": "One unstETH NFT for each entry. Its owner claims the ETH once the request is finalized.",
            "asynchronous": true,
            "irreversible_request": true,
            "rewards_stop_while_queued": true,
            "extraordinary_loss_can_reduce_claimed_eth": true,
        }))
        .validation(json!({ "withdrawals_not_paused_and_balance_sufficient": true })))
}

fn within_bounds((index, amount): (usize, &Amount)) -> Result<U256> {
    if (U256::from(SMALLEST_REQUEST)..=U256::from(LARGEST_REQUEST)).contains(&amount.get()) {
        return Ok(amount.get());
    }
    let message = format!(
        "amounts[{index}] must be from {SMALLEST_REQUEST} to {LARGEST_REQUEST} wei (1,000 stETH); split a larger sum \
         into several entries"
    );
    Err(Error::new("invalid_lido_withdrawal_amount", message).details(json!({ "index": index })))
}

/// Burn the sender's unstETH NFT for its ETH. The request must be finalized and unclaimed.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Claim {
    #[serde(flatten)]
    account: Account,
    /// The NFT's id, in decimal
    request_id: Amount,
}

pub(crate) fn claim(Claim { account, request_id }: Claim) -> Result<Prepared> {
    let plan = account.plan()?.step(queue_step(&claimWithdrawalCall { requestId: request_id.get() }));
    Ok(prepare(plan, "lido_claim_withdrawal")?
        .request(json!({ "request_id": request_id, "recipient": account.sender }))
        .details(json!({ "burns_unsteth_nft": true, "eth_recipient_is_sender": true }))
        .validation(json!({ "sender_must_own_request_and_request_must_be_finalized_and_unclaimed": true })))
}

#[cfg(test)]
mod tests {
    use plansmith_sdk::testing;

    use super::*;

    fn request_of(amounts: &[&str]) -> Result<Value> {
        let sender = "0x1111111111111111111111111111111111111111";
        let arguments = json!({ "chain_id": "1", "sender": sender, "amounts": amounts });
        testing::call(crate::define, "prepare_lido_withdrawal_request", &arguments)
    }

    #[test]
    fn a_request_states_its_sum_for_a_cap() {
        request_of(&["100", "250", "100"]).unwrap();
        let spends = testing::plans().pop().unwrap().spends;
        assert_eq!(spends.len(), 1);
        assert_eq!((&spends[0].token, spends[0].amount.as_deref()), (&STETH.to_lowercase(), Some("450")));
    }

    #[test]
    fn a_refusal_names_the_entry_before_any_sum_can_wrap() {
        let error = request_of(&["100", &U256::MAX.to_string()]).unwrap_err();
        assert!(error.message.starts_with("amounts[1] "), "{error}");
    }
}
