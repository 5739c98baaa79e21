//! `plansmith:plugin/artifacts`: turns the plugin's text into types, for the guard.

use alloy_primitives::{Address, U256};
use plansmith_guard as draft;
use serde_json::Value;

use crate::failure::{Failure, excerpt};
use crate::guard::Issuer;
use crate::sandbox::InstanceState;
use crate::sandbox::bindings::{artifacts as wit, types};
use crate::sandbox::meter::spend;

type Answer<T> = wasmtime::Result<Result<T, types::Failure>>;

/// Roughly what a step, a call or a row adds to a body besides its own data.
const ITEM_BYTES: usize = 256;
/// Parsed JSON takes many times the room of its text, and that room is the host's.
const JSON_WEIGHT: usize = 8;

impl InstanceState {
    /// A refused artifact is charged too, since checking it is the host's work.
    fn issuer(&mut self, item_sizes: impl IntoIterator<Item = usize>) -> wasmtime::Result<&mut Issuer> {
        let bytes = item_sizes.into_iter().map(|size| size + ITEM_BYTES).sum::<usize>() + ITEM_BYTES;
        spend(&mut self.left.artifact_bytes, bytes, "artifact bytes")?;
        self.visit()?.issuer.as_mut().ok_or_else(|| wasmtime::format_err!("only a tool call may issue an artifact"))
    }
}

fn json_cost(text: &Option<String>) -> usize {
    text.as_ref().map_or(0, |text| text.len() * JSON_WEIGHT)
}

impl wit::Host for InstanceState {
    async fn issue_plan(&mut self, plan: wit::Plan) -> Answer<wit::IssuedPlan> {
        let steps = plan.steps.iter().map(|step| step.data.len() * 2 + json_cost(&step.revert_abi));
        let statements = (plan.spends.len() + plan.pays.len() + plan.buys.len()) * ITEM_BYTES;
        let issuer =
            self.issuer(steps.chain([json_cost(&plan.extensions) + json_cost(&plan.failure_policy) + statements]))?;
        let issued = async { issuer.issue_plan(&parse_plan(plan)?).await }.await;
        Ok(issued.map(|(reference, plan_id)| wit::IssuedPlan { reference, plan_id }).map_err(Into::into))
    }

    async fn issue_reads(&mut self, bundle: wit::ReadBundle) -> Answer<String> {
        let issuer =
            self.issuer(bundle.calls.iter().map(|call| call.id.len() + call.data.len() * 2 + json_cost(&call.decode)))?;
        Ok(parse_reads(bundle).and_then(|bundle| issuer.issue_reads(&bundle)).map_err(Into::into))
    }

    async fn issue_token_list(&mut self, name: String, tokens: Vec<wit::ListedToken>) -> Answer<String> {
        let rows = tokens.iter().map(|row| row.chain_id.len() + row.address.len() + row.symbol.len() + row.name.len());
        let issuer = self.issuer(rows.chain([name.len()]))?;
        let row = |wit::ListedToken { chain_id, address, symbol, name, decimals }| draft::ListedToken {
            chain_id,
            address,
            symbol,
            name,
            decimals,
        };
        Ok(issuer.issue_token_list(&name, &tokens.into_iter().map(row).collect::<Vec<_>>()).map_err(Into::into))
    }

    async fn issue_signature_request(&mut self, request: wit::SignatureRequest) -> Answer<wit::IssuedSignatureRequest> {
        let issuer = self.issuer([request.typed_data.len() * JSON_WEIGHT])?;
        let issued = async {
            let (signer, typed_data) = (address(&request.signer)?, json(&request.typed_data)?);
            issuer
                .issue_signature_request(&draft::SignatureRequest {
                    signer,
                    typed_data,
                    valid_until: request.valid_until,
                })
                .await
        };
        let answer = |[reference, signing_digest, request_digest]: [String; 3]| wit::IssuedSignatureRequest {
            reference,
            signing_digest,
            request_digest,
        };
        Ok(issued.await.map(answer).map_err(Into::into))
    }
}

fn parse_plan(plan: wit::Plan) -> Result<draft::Plan, Failure> {
    let outflow = |it: &wit::Outflow| {
        Ok(draft::Outflow { token: address(&it.token)?, amount: it.amount.as_deref().map(amount).transpose()? })
    };
    let token = |it: &types::Token| Ok(draft::Token { chain_id: it.chain_id, address: address(&it.address)? });
    Ok(draft::Plan {
        chain_id: plan.chain_id,
        sender: address(&plan.sender)?,
        steps: plan.steps.into_iter().map(parse_step).collect::<Result<_, _>>()?,
        atomic: plan.atomic,
        extensions: plan.extensions.as_deref().map(json).transpose()?,
        failure_policy: plan.failure_policy.as_deref().map(json).transpose()?,
        spends: plan.spends.iter().map(outflow).collect::<Result<_, Failure>>()?,
        pays: plan.pays.iter().map(|text| address(text)).collect::<Result<_, _>>()?,
        buys: plan.buys.iter().map(token).collect::<Result<_, Failure>>()?,
    })
}

fn parse_step(step: wit::Step) -> Result<draft::Step, Failure> {
    let kind = match step.kind {
        wit::StepKind::Approval => draft::StepKind::Approval,
        wit::StepKind::Execution => draft::StepKind::Execution,
        wit::StepKind::AllowanceCleanup => draft::StepKind::AllowanceCleanup,
        wit::StepKind::SignatureDependentExecution => draft::StepKind::SignatureDependentExecution,
        wit::StepKind::Other => draft::StepKind::Other,
    };
    let revert_abi = step.revert_abi.as_deref().map(json).transpose()?;
    Ok(draft::Step {
        kind,
        to: address(&step.to)?,
        data: step.data,
        value: amount(&step.value)?,
        gas: step.gas,
        revert_abi,
    })
}

fn parse_reads(bundle: wit::ReadBundle) -> Result<draft::ReadBundle, Failure> {
    let call = |it: wit::ReadCall| {
        Ok(draft::ReadCall {
            id: it.id,
            to: address(&it.to)?,
            data: it.data,
            decode: it.decode.as_deref().map(json).transpose()?,
        })
    };
    Ok(draft::ReadBundle {
        chain_id: bundle.chain_id,
        block: bundle.block,
        caller: bundle.caller.as_deref().map(address).transpose()?,
        calls: bundle.calls.into_iter().map(call).collect::<Result<_, Failure>>()?,
    })
}

fn malformed(text: &str, rule: &str) -> Failure {
    let message = format!("the artifact holds {:?}, which {rule}", excerpt(text, 80));
    Failure::new("plan_rejected", message).details(serde_json::json!({ "rule": "body" }))
}

fn address(text: &str) -> Result<Address, Failure> {
    crate::guard::parse_address(text).map_err(|rule| malformed(text, rule))
}

fn amount(text: &str) -> Result<U256, Failure> {
    let digits = !text.is_empty() && text.len() <= 78 && text.bytes().all(|byte| byte.is_ascii_digit());
    digits
        .then(|| U256::from_str_radix(text, 10).ok())
        .flatten()
        .ok_or_else(|| malformed(text, "is not a decimal below 2^256"))
}

fn json(text: &str) -> Result<Value, Failure> {
    serde_json::from_str(text).map_err(|_| malformed(text, "is not JSON"))
}
