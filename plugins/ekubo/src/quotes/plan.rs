//! Turns a quote into a plan.

use plansmith_sdk::erc20::IERC20::approveCall;
use plansmith_sdk::prelude::*;

use super::providers::Source;
use super::quote::{Action, Approval, Block, Call, Figures};
use super::route::{self, ROUTER};
use super::targets::belongs_to_another;
use super::trade::{Terms, Trade};
use crate::jurisdiction::{EXTENSION, Jurisdiction};
use crate::transfers::wrapped_native;

/// An option's `execution`.
#[derive(Serialize)]
pub(super) struct Execution {
    plan_id: String,
    execution_plan_ready: bool,
    quote: Value,
    execution_plan_reference: Reference,
}

/// One provider's part in a firm request.
#[derive(Clone, Copy)]
pub(super) struct Planner<'a> {
    pub(super) source: Source,
    pub(super) trade: &'a Trade,
    pub(super) terms: Terms,
    pub(super) jurisdiction: &'a Jurisdiction,
}

impl Planner<'_> {
    /// Whether a target or a spender is a provider's is for the host to say, so that the operator can add addresses.
    pub(super) fn plan(self, figures: &Figures, action: Action) -> Result<Execution> {
        match action {
            Action::Route { calldata, bounded, block } => {
                let step = route::step(calldata).value(bounded.total_native_input.unwrap_or_default().get());
                let approval = (!self.trade.token_in.is_zero()).then_some(Approval { spender: ROUTER, reset: false });
                self.issue(&bounded, step, approval, Some(block)).map_err(|error| self.explain_refusal(error))
            }
            Action::Foreign { call, approval } => {
                self.check_amount(figures)?;
                if let Some(problem) = self.misdirection(&call, approval) {
                    return Err(Error::new("plan_rejected", format!("the provider's transaction {problem}")));
                }
                let step = Step::raw(call.to, call.data).value(call.value).gas(figures.estimated_gas);
                self.issue(figures, step, approval, None)
            }
        }
    }

    fn check_amount(self, figures: &Figures) -> Result<()> {
        if figures.cap().is_zero() || (self.trade.is_exact_input() && figures.cap() > self.trade.amount.get()) {
            return Err(Error::invalid_upstream("the provider would take nothing, or more than the requested amount"));
        }
        Ok(())
    }

    /// What the host would pass, since it knows the plugin's contracts but not whose reply this is.
    fn misdirection(self, call: &Call, approval: Option<Approval>) -> Option<&'static str> {
        let Trade { chain_id, token_in, token_out, .. } = *self.trade;
        let spender = approval.map(|approval| approval.spender);
        if call.data.starts_with(&approveCall::SELECTOR) {
            return Some("is an approval");
        }
        if [Some(call.to), spender].into_iter().flatten().any(|used| belongs_to_another(self.source, chain_id, used)) {
            return Some("uses a contract that is not the provider's");
        }
        if wrapped_native(chain_id).is_some_and(|wrapper| wrapper.address == call.to) {
            let wraps = [(Address::ZERO, call.to), (call.to, Address::ZERO)].contains(&(token_in, token_out));
            // A wrapper pays only its caller.
            let is_the_trade = wraps && self.source == Source::ZeroX && self.terms.payee() == self.terms.sender;
            return (!is_the_trade).then_some("wraps or unwraps, which is not the requested trade");
        }
        // LayerZero's target runs any call for anyone, so a delegate holds its allowances.
        let is_misplaced = |spender| (spender == call.to) == (self.source == Source::LayerZero);
        spender.is_some_and(is_misplaced).then_some("asks for an approval of the wrong contract")
    }

    fn explain_refusal(self, error: Error) -> Error {
        let chain_id = self.trade.chain_id;
        if error.code == "plan_rejected" && !route::is_deployed(chain_id) {
            return Error::new("unsupported_chain", format!("Ekubo's router is not deployed on chain {chain_id}"));
        }
        error
    }

    fn issue(
        self,
        figures: &Figures,
        step: Step,
        approval: Option<Approval>,
        block: Option<Block>,
    ) -> Result<Execution> {
        let Self { trade, terms, .. } = self;
        let mut plan = Plan::new(trade.chain_id, terms.sender);
        if let Some(Approval { spender, reset }) = approval {
            if reset {
                plan = plan.reset(trade.token_in, spender);
            }
            // An exact input, and any Across deposit, uses up its allowance.
            let leaves_some = !trade.is_exact_input() && self.source != Source::Across;
            let approve = if leaves_some { Plan::approve } else { Plan::approve_spent };
            plan = approve(plan, trade.token_in, spender, figures.cap());
        }
        let value = figures.total_native_input.unwrap_or_default().get();
        plan = match (trade.token_in.is_zero(), value.is_zero()) {
            (true, _) => plan.spends(Address::ZERO, value.max(figures.cap())),
            (false, true) => plan.spends(trade.token_in, figures.cap()),
            (false, false) => plan.spends(trade.token_in, figures.cap()).spends(Address::ZERO, value),
        };
        let issued = plan
            .step(step)
            .pays(terms.payee())
            .buys(trade.destination_chain_id, trade.token_out)
            .extension(EXTENSION, self.jurisdiction.to_json())
            .issue()?;
        Ok(Execution {
            plan_id: issued.plan_id,
            execution_plan_ready: true,
            quote: self.describe(figures, block),
            execution_plan_reference: issued.reference,
        })
    }

    fn describe(self, figures: &Figures, block: Option<Block>) -> Value {
        let mut quote = json!(figures);
        if let Some(members) = quote.as_object_mut() {
            members.remove("estimated_gas");
        }
        quote["estimated_route_gas"] = json!(figures.estimated_gas);
        quote["slippage_bps"] = json!(self.terms.slippage_bps.to_string());
        quote["block_number"] = json!(block.map(|block| block.number));
        quote["block_hash"] = json!(block.map(|block| block.hash));
        quote
    }
}
