//! Describing a tool.

use plansmith_manifest::{self as manifest, TargetRole};
use serde_json::{Value, json};

use super::owned;

/// A tool's entry in the manifest. Its description and schema come from its arguments struct.
#[must_use]
pub struct Tool {
    pub(crate) protocol: Option<String>,
    pub(crate) entry: manifest::Tool,
}

impl Tool {
    pub(crate) fn new(name: &str, mut input_schema: Value) -> Self {
        let description = input_schema.as_object_mut().and_then(|schema| schema.remove("description"));
        let entry = manifest::Tool {
            name: name.to_owned(),
            title: name.to_owned(),
            description: description.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned(),
            input_schema,
            output_schema: json!({ "type": "object" }),
            ..Default::default()
        };
        Self { protocol: None, entry }
    }

    /// A name for people.
    pub fn title(mut self, title: &str) -> Self {
        self.entry.title = title.to_owned();
        self
    }

    /// Replaces the arguments struct's doc comment, for tools that share a struct or have none.
    pub fn description(mut self, description: &str) -> Self {
        self.entry.description = description.to_owned();
        self
    }

    /// Lists it under this protocol, not the plugin's first.
    pub fn protocol(mut self, slug: &str) -> Self {
        self.protocol = Some(slug.to_owned());
        self
    }

    /// Names a result field that decides the next call. Results are checked against its schema.
    pub fn returns(mut self, field: &str, schema: Value) -> Self {
        self.entry.output_schema["properties"][field] = schema;
        self
    }

    /// It returns `execution_plan_reference`, for the arguments `chain_id` and `sender`.
    pub fn prepares(self) -> Self {
        self.acts_for("chain_id", "sender").returns("execution_plan_reference", json!({ "type": "object" }))
    }

    /// The arguments that give the chain, and the sender or signer, of what it hands to a wallet.
    pub fn acts_for(mut self, chain: &str, sender: &str) -> Self {
        self.entry.roles.chain = Some(chain.to_owned());
        self.entry.roles.sender = Some(sender.to_owned());
        self
    }

    /// Arguments that name someone to pay, as paths such as `transfers[].recipient`.
    pub fn recipients<const N: usize>(mut self, paths: [&str; N]) -> Self {
        self.entry.roles.recipients.extend(owned(paths));
        self
    }

    /// Arguments that name a token to approve.
    pub fn tokens<const N: usize>(mut self, paths: [&str; N]) -> Self {
        self.entry.roles.tokens.extend(owned(paths));
        self
    }

    /// Arguments that name someone to give an approval.
    pub fn spenders<const N: usize>(mut self, paths: [&str; N]) -> Self {
        self.entry.roles.spenders.extend(owned(paths));
        self
    }

    /// An argument that names an address on which the functions of the contract with this id may be called.
    pub fn target(mut self, path: &str, contract: &str) -> Self {
        self.entry.roles.targets.push(TargetRole { path: path.to_owned(), contract: contract.to_owned() });
        self
    }

    /// Its plans may leave an approval open: see [`Plan::approve_spent`](crate::Plan::approve_spent).
    pub fn open_approvals(mut self) -> Self {
        self.entry.open_approvals = true;
        self
    }

    /// Its plans may approve tokens that the caller did not name, such as a pool's.
    pub fn derived_tokens(mut self) -> Self {
        self.entry.derived_tokens = true;
        self
    }

    /// Rate-limit units, where the default does not fit: 3 for `prepare_*`, else 2.
    pub fn cost(mut self, units: u32) -> Self {
        self.entry.cost = Some(units);
        self
    }

    /// The most requests to paid upstreams that one call may make. The tool is then metered.
    pub fn paid_requests(mut self, most: u32) -> Self {
        self.entry.paid_requests = most;
        self
    }

    /// Its answer depends on nothing outside the plugin (`openWorldHint: false`).
    pub fn local(mut self) -> Self {
        self.entry.local = true;
        self
    }

    /// The call itself moves funds or changes something (`readOnlyHint: false`).
    pub fn writes(mut self) -> Self {
        self.entry.writes = true;
        self
    }

    /// A lone call may use the host's larger request size.
    pub fn large_arguments(mut self) -> Self {
        self.entry.large_arguments = true;
        self
    }
}
