//! The plan builder, with its rules for resetting and closing allowances.

use alloy_primitives::U256;
use alloy_sol_types::SolCall;
use serde_json::{Map, Value};

use super::{Prepared, Reference};
use crate::bindings::plansmith::plugin::artifacts as wit;
pub use crate::bindings::plansmith::plugin::artifacts::StepKind;
use crate::erc20::{IERC20, needs_reset};
use crate::host::imports;
use crate::{Address, ChainId, Result};

/// One transaction of a plan: of kind `execution`, with no value, unless changed.
#[derive(Clone, Debug)]
#[must_use]
pub struct Step(wit::Step);

impl Step {
    /// A call of a `sol!` function.
    pub fn call(to: Address, call: &impl SolCall) -> Self {
        Self::raw(to, call.abi_encode())
    }

    /// Calldata that is already encoded; empty for a plain payment.
    pub fn raw(to: Address, data: Vec<u8>) -> Self {
        let (kind, value) = (StepKind::Execution, "0".to_owned());
        Self(wit::Step { kind, to: to.to_lowercase(), data, value, gas: None, revert_abi: None })
    }

    /// The wei that it sends.
    pub fn value(mut self, wei: U256) -> Self {
        self.0.value = wei.to_string();
        self
    }

    /// Its label on the wallet's screen.
    pub fn kind(mut self, kind: StepKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// A provider's gas limit.
    pub fn gas(mut self, gas: Option<u64>) -> Self {
        self.0.gas = gas;
        self
    }

    /// The errors that it may revert with, each from [`abi_of`](crate::abi_of), so that the wallet can name them.
    pub fn reverts_with(mut self, errors: Vec<Value>) -> Self {
        self.0.revert_abi = Some(Value::Array(errors).to_string());
        self
    }

    fn approval(token: Address, spender: Address, amount: U256) -> Self {
        Self::call(token, &IERC20::approveCall { spender: *spender, amount }).kind(StepKind::Approval)
    }
}

/// A plan that the guard has passed.
#[derive(Clone, Debug)]
pub struct IssuedPlan {
    /// Goes in the result as `execution_plan_reference`.
    pub reference: Reference,
    /// The wallet's digest of the plan.
    pub plan_id: String,
}

/// Transactions for one sender on one chain, in order.
#[derive(Clone, Debug)]
#[must_use]
pub struct Plan {
    chain_id: ChainId,
    sender: Address,
    steps: Vec<Step>,
    /// Token and spender of each allowance to close at the end, in the order of opening.
    to_close: Vec<(Address, Address)>,
    atomic: Option<bool>,
    extensions: Map<String, Value>,
    failure_policy: Option<Value>,
    spends: Vec<wit::Outflow>,
    pays: Vec<String>,
    buys: Vec<wit::Token>,
}

impl Plan {
    /// An empty plan.
    pub fn new(chain_id: ChainId, sender: Address) -> Self {
        Self {
            chain_id,
            sender,
            steps: Vec::new(),
            to_close: Vec::new(),
            atomic: None,
            extensions: Map::new(),
            failure_policy: None,
            spends: Vec::new(),
            pays: Vec::new(),
            buys: Vec::new(),
        }
    }

    /// Adds a call with no value.
    pub fn call(self, to: Address, call: &impl SolCall) -> Self {
        self.step(Step::call(to, call))
    }

    /// Adds any step.
    pub fn step(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// Adds an exact approval, reset first where the token demands it, and closed by a last step.
    pub fn approve(mut self, token: Address, spender: Address, amount: U256) -> Self {
        if !amount.is_zero() && !self.to_close.contains(&(token, spender)) {
            self.to_close.push((token, spender));
        }
        self.approve_spent(token, spender, amount)
    }

    /// As [`Plan::approve`], but left open because the action spends all of it. The tool must declare
    /// [`open_approvals`](crate::Tool::open_approvals).
    pub fn approve_spent(self, token: Address, spender: Address, amount: U256) -> Self {
        let reset = !amount.is_zero() && needs_reset(self.chain_id, token);
        let plan = if reset { self.reset(token, spender) } else { self };
        plan.step(Step::approval(token, spender, amount))
    }

    /// Adds an approval of zero, unless that is the last step already.
    pub fn reset(self, token: Address, spender: Address) -> Self {
        let zero = Step::approval(token, spender, U256::ZERO);
        let done = self.steps.last().is_some_and(|last| last.0.to == zero.0.to && last.0.data == zero.0.data);
        if done { self } else { self.step(zero) }
    }

    /// Closes an allowance here, not at the end.
    pub fn close(mut self, token: Address, spender: Address) -> Self {
        self.to_close.retain(|open| *open != (token, spender));
        self.step(Step::approval(token, spender, U256::ZERO).kind(StepKind::AllowanceCleanup))
    }

    /// Whether the plan requires `atomic_batch`. By default, one of several steps does.
    pub fn atomic(mut self, required: bool) -> Self {
        self.atomic = Some(required);
        self
    }

    /// Adds a member to the body's `extensions`, which wallets ignore.
    pub fn extension(mut self, name: &str, value: Value) -> Self {
        self.extensions.insert(name.to_owned(), value);
        self
    }

    /// Replaces the default `simulation_failure_policy`.
    pub fn failure_policy(mut self, policy: Value) -> Self {
        self.failure_policy = Some(policy);
        self
    }

    /// States the most that the plan spends or borrows of a token, for a connection's cap. The host sees approvals
    /// and value for itself, but not a borrow or the use of a standing allowance.
    pub fn spends(mut self, token: Address, amount: U256) -> Self {
        self.spends.push(wit::Outflow { token: token.to_lowercase(), amount: Some(amount.to_string()) });
        self
    }

    /// States that it gives up something with no figure: "all" of a token, an NFT or a position. A cap refuses it.
    pub fn spends_unvalued(mut self, token: Address) -> Self {
        self.spends.push(wit::Outflow { token: token.to_lowercase(), amount: None });
        self
    }

    /// States whom its opaque calls pay.
    pub fn pays(mut self, recipient: Address) -> Self {
        self.pays.push(recipient.to_lowercase());
        self
    }

    /// States what a swap buys, for a connection's `listedOnly`.
    pub fn buys(mut self, chain_id: ChainId, token: Address) -> Self {
        self.buys.push(wit::Token { chain_id: chain_id.0, address: token.to_lowercase() });
        self
    }

    /// Closes the allowances and hands the plan to the host's guard.
    pub fn issue(mut self) -> Result<IssuedPlan> {
        for (token, spender) in std::mem::take(&mut self.to_close) {
            self = self.close(token, spender);
        }
        let issued = imports::issue_plan(&wit::Plan {
            chain_id: self.chain_id.0,
            sender: self.sender.to_lowercase(),
            atomic: self.atomic.unwrap_or(self.steps.len() > 1),
            steps: self.steps.into_iter().map(|step| step.0).collect(),
            extensions: (!self.extensions.is_empty()).then(|| Value::Object(self.extensions).to_string()),
            failure_policy: self.failure_policy.map(|policy| policy.to_string()),
            spends: self.spends,
            pays: self.pays,
            buys: self.buys,
        })?;
        Ok(IssuedPlan { reference: Reference::parse(&issued.reference)?, plan_id: issued.plan_id })
    }

    /// Issues the plan, and starts the result that preparations share.
    pub fn prepare(self, action: &str) -> Result<Prepared> {
        let (chain_id, sender) = (self.chain_id, self.sender);
        Ok(Prepared::new(action, chain_id, sender, self.issue()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{address, testing};

    const USDT: Address = address!("0xdAC17F958D2ee523a2206206994597C13D831ec7");
    const SPENDER: Address = address!("0x2222222222222222222222222222222222222222");

    fn approvals(plan: Plan) -> Vec<(StepKind, u64)> {
        plan.issue().unwrap();
        let amount = |data: &[u8]| IERC20::approveCall::abi_decode(data).unwrap().amount.to();
        testing::plans().pop().unwrap().steps.iter().map(|step| (step.kind, amount(&step.data))).collect()
    }

    #[test]
    fn a_reset_depends_on_the_chain_and_a_cleanup_always_follows() {
        let approve = |chain| Plan::new(ChainId(chain), SPENDER).approve(USDT, SPENDER, U256::from(5));
        let (reset, open, close) = ((StepKind::Approval, 0), (StepKind::Approval, 5), (StepKind::AllowanceCleanup, 0));
        assert_eq!(approvals(approve(1)), [reset, open, close]);
        assert_eq!(approvals(approve(10)), [open, close]);
        assert_eq!(approvals(approve(10).close(USDT, SPENDER)), [open, close]);
    }

    #[test]
    fn a_reset_is_never_doubled_and_a_spent_approval_stays_open() {
        let plan = Plan::new(ChainId(1), SPENDER).reset(USDT, SPENDER).approve_spent(USDT, SPENDER, U256::from(5));
        assert_eq!(approvals(plan), [(StepKind::Approval, 0), (StepKind::Approval, 5)]);
    }
}
