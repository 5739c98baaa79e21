//! The execution plan, and the digest that a wallet names it by.

use alloy_primitives::{B256, hex, keccak256};
use serde::Serialize;
use serde_json::Value;

use super::{KIB, MIB, compact, json_abi, object, text};
use crate::error::ensure;
use crate::{Plan, Rejection, StepKind};

const MAX_STEPS: usize = 4096;
const MAX_CALLDATA: usize = 8 * MIB;
const MAX_BODY: usize = 16 * MIB;

/// Without its optional members, this is what the digest is taken over. So their order matters.
#[derive(Serialize)]
struct Body<'a> {
    schema_version: &'static str,
    chain_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    caip2_chain_id: Option<String>,
    sender: &'a str,
    ordered_steps: Vec<Step<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    required_capabilities: Option<[&'static str; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extensions: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    simulation_failure_policy: Option<Policy<'a>>,
}

#[derive(Serialize)]
struct Step<'a> {
    step: usize,
    kind: StepKind,
    transaction: Transaction<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    revert_decode: Option<RevertDecode<'a>>,
}

#[derive(Serialize)]
struct Transaction<'a> {
    chain_id: &'a str,
    from: &'a str,
    to: String,
    data: String,
    value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    gas: Option<String>,
}

#[derive(Serialize)]
struct RevertDecode<'a> {
    kind: &'static str,
    abi: &'a Value,
    required: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Policy<'a> {
    Given(&'a Value),
    Default { rpc_error: Advice, execution_reverted: Advice, simulation_setup_error: Advice },
}

#[derive(Serialize)]
struct Advice {
    action: &'static str,
    instruction: &'static str,
}

const DEFAULT_POLICY: Policy = Policy::Default {
    rpc_error: Advice { action: "retry_same_plan", instruction: "Retry later." },
    execution_reverted: Advice { action: "reprepare_plan", instruction: "Prepare it again." },
    simulation_setup_error: Advice { action: "user_review", instruction: "Check account and network." },
};

/// All that a wallet demands of a plan, but for the size of its body.
pub(crate) fn check_plan(plan: &Plan) -> Result<(), Rejection> {
    check_whole(plan).map_err(Rejection::body)?;
    for (index, step) in plan.steps.iter().enumerate() {
        let checked = step.revert_abi.as_ref().map_or(Ok(()), json_abi::check_errors);
        checked.map_err(|problem| Rejection::body(format!("in its revert ABI, {problem}")).at(Some(index + 1)))?;
    }
    Ok(())
}

fn check_whole(plan: &Plan) -> Result<(), String> {
    ensure!((1..=MAX_STEPS).contains(&plan.steps.len()), "a plan has 1 to {MAX_STEPS} steps, not {}", plan.steps.len());
    let calldata: usize = plan.steps.iter().map(|step| step.data.len()).sum();
    ensure!(calldata <= MAX_CALLDATA, "it has {calldata} bytes of calldata, and a wallet accepts {MAX_CALLDATA}");
    let statements = plan.spends.len().max(plan.pays.len()).max(plan.buys.len());
    ensure!(statements <= MAX_STEPS, "it states more than {MAX_STEPS} outflows, recipients or purchases");
    if let Some(extensions) = &plan.extensions {
        ensure!(extensions.is_object(), "`extensions` is not an object");
        compact("`extensions`", extensions, 64 * KIB)?;
    }
    plan.failure_policy.as_ref().map_or(Ok(()), check_failure_policy)
}

fn check_failure_policy(policy: &Value) -> Result<(), String> {
    let failures = ["rpc_error", "execution_reverted", "simulation_setup_error"];
    for (failure, advice) in object("the failure policy", policy, &failures, &[])? {
        object(failure, advice, &["action", "instruction"], &[])?;
        let allowed = match text(advice, "action")? {
            "retry_same_plan" => failure == "rpc_error",
            action => matches!(action, "reprepare_plan" | "user_review"),
        };
        ensure!(allowed, "a wallet does not allow that action for `{failure}`");
        let length = text(advice, "instruction")?.chars().count();
        ensure!((1..=2000).contains(&length), "the instruction for `{failure}` is not 1 to 2,000 characters");
    }
    Ok(())
}

/// The wallet's JSON and its digest of the plan.
pub(crate) fn plan_body(plan: &Plan) -> Result<(Vec<u8>, B256), String> {
    let (chain_id, sender) = (&plan.chain_id.to_string(), &hex::encode_prefixed(plan.sender));
    let steps = plan.steps.iter().enumerate().map(|(index, step)| {
        let (to, data) = (hex::encode_prefixed(step.to), hex::encode_prefixed(&step.data));
        let transaction = Transaction { chain_id, from: sender, to, data, value: step.value.to_string(), gas: None };
        Step { step: index + 1, kind: step.kind, transaction, revert_decode: None }
    });
    let mut body = Body {
        schema_version: "1",
        chain_id,
        caip2_chain_id: None,
        sender,
        ordered_steps: steps.collect(),
        required_capabilities: None,
        extensions: None,
        simulation_failure_policy: None,
    };
    let digest = keccak256(compact("the plan", &body, MAX_BODY)?);

    for (written, step) in body.ordered_steps.iter_mut().zip(&plan.steps) {
        written.transaction.gas = step.gas.map(|gas| gas.to_string());
        written.revert_decode =
            step.revert_abi.as_ref().map(|abi| RevertDecode { kind: "error_result", abi, required: false });
    }
    body.caip2_chain_id = Some(format!("eip155:{chain_id}"));
    body.required_capabilities = plan.atomic.then_some(["atomic_batch"]);
    body.extensions = plan.extensions.as_ref();
    body.simulation_failure_policy = Some(plan.failure_policy.as_ref().map_or(DEFAULT_POLICY, Policy::Given));
    Ok((compact("the plan", &body, MAX_BODY)?, digest))
}
