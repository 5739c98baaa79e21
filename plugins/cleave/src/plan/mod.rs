//! `cleave_plan_swap`.

mod call;
mod functions;
#[cfg(test)]
mod tests;
mod verify;

use plansmith_sdk::prelude::*;
use plansmith_sdk::{Decimal, IssuedPlan};

use call::Call;
pub(crate) use functions::permissions;
use verify::{CALLS, Verified, verify};

use crate::chain::{Chain, NATIVE_DECIMALS, zero_for_native};
use crate::limits::{self, Outflow};
use crate::pinned::NATIVE;
use crate::rule::{Level, Notice, RECIPIENT_UNVERIFIED};
use crate::untrusted::Shape;
use crate::{api, untrusted};

const SHOWN: Shape = &[
    ("requestId", &[]),
    ("blocked", &[]),
    ("requiresConfirmation", &[]),
    ("route", &["class", "outcomeKind", "endStates", "etaSec"]),
    ("send", &["chainId", "token", "symbol", "amount"]),
    ("pullsAtMost", &[]),
    ("receive", &["chainId", "token", "symbol", "expected", "minimum", "fallback", "refund"]),
    ("fees", &["kind", "token", "amount"]),
    ("notices", &["code", "level", "message"]),
    ("quotedAt", &[]),
    ("validUntil", &[]),
];
/// The guard lets no larger approval stay open.
const OPEN_APPROVAL_BITS: usize = 128;

/// Plans a swap, a cross-chain swap or a bridge as unsigned calls in signing order, checked against pinned contracts.
/// A blocked plan has none. route.outcomeKind says what arrives: it may be a fallback token, or a slow refund. A
/// native_messaging fee comes on top of pullsAtMost.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PlanSwap {
    from_chain_id: &'static Chain,
    /// 1, 10, 56, 137, 8453 or 42161; default fromChainId
    to_chain_id: Option<&'static Chain>,
    /// Listed symbol or address. Native coin: 0xEeeeeEeeeEeEeeEeEeEeeEEEeeeeEeeeeeeeEEeE (needed for POL)
    #[schemars(length(min = 1, max = 64))]
    sell_token: String,
    /// As sellToken; must be listed
    #[schemars(length(min = 1, max = 64))]
    buy_token: String,
    /// Decimal in whole tokens of sellToken, such as "1.5"; not base units
    amount: Decimal,
    /// Address that signs and pays
    wallet: Address,
    /// Address that is paid; default wallet
    recipient: Option<Address>,
    /// Basis points; default 50
    #[schemars(range(max = 5_000))]
    max_slippage_bps: Option<u16>,
}

impl PlanSwap {
    fn destination(&self) -> &'static Chain {
        self.to_chain_id.unwrap_or(self.from_chain_id)
    }

    fn payee(&self) -> Address {
        self.recipient.unwrap_or(self.wallet)
    }
}

pub(crate) fn plan(request: PlanSwap) -> Result<Value> {
    limits::require_pinned("wallet", Some(request.wallet))?;
    if request.payee().is_zero() {
        return Err(api::invalid_param("recipient is the zero address, so the funds would be lost."));
    }
    let reply = api::post("plan_swap", &request)?;
    let calls: Vec<Call> = CALLS.read(&reply, "calls")?;
    // The rules read the cleaned copy, so that what they pass is what the caller sees.
    let shown = untrusted::keep(&reply, SHOWN);
    let unpinned = limits::is_pinned_elsewhere(request.payee()).then_some(limits::RECIPIENT_NOT_PINNED);
    if shown["blocked"] == true {
        CALLS.require(calls.is_empty(), "a blocked plan has calls")?;
        return Ok(blocked(shown, unpinned));
    }
    CALLS.require(!has_notice(&reply, Level::Block), "a plan with a blocking notice is not blocked")?;
    let verified = verify(&request, &shown, &calls)?;
    match unpinned.or_else(|| limits::cap_notice(request.from_chain_id, &outflows(&request, &verified))) {
        Some(notice) => Ok(blocked(shown, Some(notice))),
        None => ready(&request, shown, &calls, &verified),
    }
}

fn has_notice(plan: &Value, level: Level) -> bool {
    let mut notices = plan["notices"].as_array().into_iter().flatten();
    notices.any(|notice| Level::deserialize(&notice["level"]).is_ok_and(|found| found == level))
}

fn add_notice(plan: &mut Value, notice: Option<Notice>) {
    let mut notices = plan["notices"].as_array().cloned().unwrap_or_default();
    notices.extend(notice.map(|notice| json!(notice)));
    plan["notices"] = notices.into();
}

fn blocked(mut plan: Value, notice: Option<Notice>) -> Value {
    add_notice(&mut plan, notice);
    plan["blocked"] = true.into();
    plan["requiresConfirmation"] = false.into();
    plan["calls"] = json!([]);
    plan["next"] = "There is nothing to sign. Tell the user which notice blocks the plan.".into();
    plan
}

fn ready(request: &PlanSwap, mut plan: Value, calls: &[Call], verified: &Verified) -> Result<Value> {
    let issued = issue(request, verified)?;
    add_notice(&mut plan, verified.pays_by_message.then_some(RECIPIENT_UNVERIFIED));
    let confirm =
        plan["requiresConfirmation"] == true || has_notice(&plan, Level::Warn) || request.payee() != request.wallet;
    let inline =
        calls.iter().zip(1..).map(|(call, number)| call.inline(request.from_chain_id.id, number == calls.len()));
    plan["blocked"] = false.into();
    plan["requiresConfirmation"] = confirm.into();
    plan["calls"] = inline.collect();
    plan["execution_plan_reference"] = json!(issued.reference);
    plan["plan_id"] = issued.plan_id.into();
    plan["next"] =
        "Before validUntil, give the wallet either execution_plan_reference or the calls in order. Then call \
                    cleave_track_swap with the chain, the last transaction's hash and requestId."
            .into();
    Ok(plan)
}

fn outflows(request: &PlanSwap, verified: &Verified) -> Vec<Outflow> {
    let sale =
        Outflow { token: verified.sold, stated: verified.pulls_at_most.max(request.amount), encoded: verified.pull };
    let wei = verified.messaging_fee;
    let fee =
        (!wei.is_zero()).then(|| Outflow { token: NATIVE, stated: Decimal::new(wei, NATIVE_DECIMALS), encoded: wei });
    [sale].into_iter().chain(fee).collect()
}

/// The same calls for the host's guard, with a closing approval where some allowance could be left.
fn issue(request: &PlanSwap, verified: &Verified) -> Result<IssuedPlan> {
    let Verified { main, sold, .. } = *verified;
    let mut plan = Plan::new(ChainId(request.from_chain_id.id), request.wallet);
    for &amount in &verified.approvals {
        plan = if verified.pulls_exactly && amount.bit_len() <= OPEN_APPROVAL_BITS {
            plan.approve_spent(sold, main.to, amount)
        } else {
            plan.approve(sold, main.to, amount)
        };
    }
    plan = plan.step(Step::raw(main.to, main.data.0.to_vec()).value(main.value).gas(main.gas())).pays(request.payee());
    for outflow in outflows(request, verified) {
        plan = plan.spends(zero_for_native(outflow.token), outflow.encoded);
    }
    if let Some(token) = verified.bought {
        plan = plan.buys(ChainId(request.destination().id), zero_for_native(token));
    }
    plan.issue()
}
