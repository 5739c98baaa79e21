//! The result fields that preparations share.

use serde::Serialize;
use serde_json::{Map, Value};

use super::{IssuedPlan, Reference};
use crate::{Address, ChainId};

type Object = Map<String, Value>;

/// A preparation's result. Each method takes a JSON object and adds its members.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Prepared {
    schema_version: &'static str,
    action: String,
    plan_id: String,
    execution_plan_ready: bool,
    agent_confirmation_required: bool,
    wallet_validation_required: bool,
    request: Object,
    #[serde(skip_serializing_if = "Map::is_empty")]
    details: Object,
    execution_plan_reference: Reference,
    onchain_validation: Object,
    wallet_handoff: Handoff,
    #[serde(flatten)]
    more: Object,
}

#[derive(Clone, Debug, Serialize)]
struct Handoff {
    instruction: &'static str,
    complete_transaction_list: &'static str,
    calldata_complete: &'static str,
}

impl Prepared {
    pub(super) fn new(action: &str, chain_id: ChainId, sender: Address, plan: IssuedPlan) -> Self {
        let request = [("chain_id", chain_id.to_string()), ("sender", sender.to_string())];
        Self {
            schema_version: "1",
            action: action.to_owned(),
            plan_id: plan.plan_id,
            execution_plan_ready: true,
            agent_confirmation_required: false,
            wallet_validation_required: true,
            request: request.into_iter().map(|(name, text)| (name.to_owned(), text.into())).collect(),
            details: Map::new(),
            execution_plan_reference: plan.reference,
            onchain_validation: Map::from_iter([("exact_transaction_simulation_required".to_owned(), true.into())]),
            wallet_handoff: Handoff {
                instruction: "Pass the reference to the wallet, which simulates the plan and asks the user.",
                complete_transaction_list: "The plan behind execution_plan_reference is the whole list.",
                calldata_complete: "Add and rebuild nothing.",
            },
            more: Map::new(),
        }
    }

    /// The effective arguments, with defaults filled in. `chain_id` and `sender` are there already.
    pub fn request(mut self, members: Value) -> Self {
        add(&mut self.request, members);
        self
    }

    /// What is particular to the tool.
    pub fn details(mut self, members: Value) -> Self {
        add(&mut self.details, members);
        self
    }

    /// Checks for the wallet to make, under `onchain_validation`.
    pub fn validation(mut self, members: Value) -> Self {
        add(&mut self.onchain_validation, members);
        self
    }

    /// Further top-level members.
    pub fn with(mut self, members: Value) -> Self {
        add(&mut self.more, members);
        self
    }
}

fn add(object: &mut Object, members: Value) {
    match members {
        Value::Object(members) if object.is_empty() => *object = members,
        Value::Object(members) => object.extend(members),
        other => panic!("expected a JSON object, not {other}"),
    }
}
