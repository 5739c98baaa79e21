//! One tool call's artifacts: each is checked when the plugin offers it, and held until the call has succeeded.

use std::collections::BTreeMap;
use std::sync::Arc;

use alloy_primitives::hex;
use futures_util::future::BoxFuture;
use plansmith_guard::{
    Breach, Call, Inspection, ListedToken, Plan, ReadBundle, Rejection, Rules, SignatureRequest, Token, TokenFacts,
};
use plansmith_manifest::{ArtifactType, Tool};
use serde_json::{Value, json};

use super::Policy;
use crate::failure::Failure;

/// Asks the plugin that the config names for token facts. A token that it says nothing of is absent.
pub(crate) type FactsSource = Box<dyn Fn(Vec<Token>) -> BoxFuture<'static, BTreeMap<Token, TokenFacts>> + Send + Sync>;

/// In one call. Each draws on another plugin's upstream, which this one must not be able to exhaust.
const MAX_TOKEN_LOOKUPS: usize = 200;

pub(crate) struct Issuer {
    pub(crate) tool: Arc<Tool>,
    pub(crate) arguments: Value,
    pub(crate) policy: Policy,
    rules: Arc<Rules>,
    /// None when there is no policy for the host to enforce.
    facts: Option<FactsSource>,
    lookups_left: usize,
    pub(super) issued: Vec<Issued>,
    pub(super) breach: Option<Failure>,
}

pub(super) struct Issued {
    pub(super) artifact_type: ArtifactType,
    pub(super) body: Vec<u8>,
    pub(super) inspection: Option<Inspection>,
    pub(super) plan_id: Option<String>,
}

impl From<Rejection> for Failure {
    fn from(rejection: Rejection) -> Self {
        Self::new("plan_rejected", rejection.to_string()).details(json!(rejection))
    }
}

impl From<Breach> for Failure {
    fn from(breach: Breach) -> Self {
        Self::new("forbidden", breach.message).details(json!({ "reason": breach.reason }))
    }
}

impl Issuer {
    pub(crate) fn new(tool: Arc<Tool>, rules: Arc<Rules>, arguments: Value, policy: Policy) -> Self {
        Self {
            tool,
            arguments,
            policy,
            rules,
            facts: None,
            lookups_left: MAX_TOKEN_LOOKUPS,
            issued: Vec::new(),
            breach: None,
        }
    }

    /// Has the host enforce the policy. A call that names another party is refused before it costs anything upstream.
    pub(crate) fn enforcing(self, facts: FactsSource) -> Result<Self, Failure> {
        if let Some(wallet) = self.policy.wallet
            && let Some(other) = self.call().named_parties().into_iter().find(|party| *party != wallet)
        {
            let sender = self.tool.roles.sender.as_ref().and_then(|path| self.arguments.get(path)?.as_str());
            let is_sender = sender.and_then(|text| super::parse_address(text).ok()) == Some(other);
            let reason = if is_sender { "wallet_not_pinned" } else { "recipient_not_pinned" };
            return Err(
                Breach { reason, message: format!("this connection acts only for {wallet}, not {other}") }.into()
            );
        }
        Ok(Self { facts: Some(facts), ..self })
    }

    fn call(&self) -> Call<'_> {
        Call { rules: &self.rules, tool: &self.tool, arguments: &self.arguments }
    }

    /// The reference and the plan's id.
    pub(crate) async fn issue_plan(&mut self, plan: &Plan) -> Result<(String, String), Failure> {
        let checked = self.call().check_plan(plan)?;
        self.enforce(&checked.inspection).await?;
        let plan_id = hex::encode_prefixed(checked.plan_id);
        let reference =
            self.hold(ArtifactType::ExecutionPlan, checked.body, Some(checked.inspection), Some(plan_id.clone()));
        Ok((reference, plan_id))
    }

    /// The reference, the signing digest and the request digest.
    pub(crate) async fn issue_signature_request(&mut self, request: &SignatureRequest) -> Result<[String; 3], Failure> {
        let checked = self.call().check_signature_request(request)?;
        self.enforce(&checked.inspection).await?;
        let reference =
            self.hold(ArtifactType::TypedDataSignatureRequest, checked.body, Some(checked.inspection), None);
        Ok([reference, checked.signing_digest.to_string(), checked.request_digest.to_string()])
    }

    pub(crate) fn issue_reads(&mut self, bundle: &ReadBundle) -> Result<String, Failure> {
        let body = self.call().check_reads(bundle)?;
        Ok(self.hold(ArtifactType::ReadCalls, body, None, None))
    }

    pub(crate) fn issue_token_list(&mut self, name: &str, tokens: &[ListedToken]) -> Result<String, Failure> {
        let body = self.call().check_token_list(name, tokens)?;
        Ok(self.hold(ArtifactType::TokenList, body, None, None))
    }

    /// The plugin gets only a number: it never learns a link, so it cannot leak one.
    fn hold(
        &mut self,
        artifact_type: ArtifactType,
        body: Vec<u8>,
        inspection: Option<Inspection>,
        plan_id: Option<String>,
    ) -> String {
        self.issued.push(Issued { artifact_type, body, inspection, plan_id });
        format!(r#"{{"kind":"artifact_reference","issued":{}}}"#, self.issued.len() - 1)
    }

    async fn enforce(&mut self, inspection: &Inspection) -> Result<(), Failure> {
        let Some(facts) = &self.facts else { return Ok(()) };
        let outcome = check_policy(self.policy, inspection, facts, &mut self.lookups_left).await.map_err(Failure::from);
        outcome.inspect_err(|breach| self.breach = Some(breach.clone()))
    }
}

async fn check_policy(
    policy: Policy,
    inspection: &Inspection,
    source: &FactsSource,
    lookups_left: &mut usize,
) -> Result<(), Breach> {
    if let Some(wallet) = policy.wallet {
        inspection.check_pin(wallet)?;
    }
    let listed_only = policy.listed_only == Some(true);
    let mut tokens = if policy.max_usd_cents.is_some() { inspection.tokens_to_value()? } else { Vec::new() };
    if listed_only {
        tokens.extend(inspection.bought());
    }
    let too_many =
        || Breach { reason: "cannot_be_valued", message: format!("a call may value {MAX_TOKEN_LOOKUPS} tokens") };
    *lookups_left = lookups_left.checked_sub(tokens.len()).ok_or_else(too_many)?;
    let facts = if tokens.is_empty() { BTreeMap::new() } else { source(tokens).await };
    if let Some(cents) = policy.max_usd_cents {
        inspection.check_cap(cents, &facts)?;
    }
    if listed_only { inspection.check_listed(&facts) } else { Ok(()) }
}
