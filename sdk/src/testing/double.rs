//! The imports, with the signatures of the generated bindings.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Duration;

use alloy_primitives::keccak256;

use crate::bindings::plansmith::plugin::artifacts::{
    IssuedPlan, IssuedSignatureRequest, ListedToken, Plan, ReadBundle, SignatureRequest,
};
use crate::bindings::plansmith::plugin::http::{Request, Response};
use crate::bindings::plansmith::plugin::log::Level;
use crate::bindings::plansmith::plugin::types::Failure;

pub(super) struct Reply {
    pub(super) upstream: String,
    pub(super) path: String,
    pub(super) status: u16,
    pub(super) body: String,
}

#[derive(Default)]
pub(super) struct Host {
    pub(super) replies: Vec<Reply>,
    pub(super) settings: BTreeMap<String, String>,
    pub(super) time: Duration,
    pub(super) plans: Vec<Plan>,
    pub(super) reads: Vec<ReadBundle>,
    pub(super) requests: Vec<Request>,
    /// Each value, with the time at which it expires.
    state: BTreeMap<String, (Vec<u8>, Duration)>,
}

thread_local! {
    pub(super) static HOST: RefCell<Host> = RefCell::default();
}

/// Differs between artifacts, but is not the wallet's digest.
fn digest(artifact: impl Debug) -> String {
    keccak256(format!("{artifact:?}")).to_string()
}

fn reference(artifact: impl Debug) -> String {
    serde_json::json!({ "kind": "artifact_reference", "issued": digest(artifact) }).to_string()
}

pub(crate) fn issue_plan(plan: &Plan) -> Result<IssuedPlan, Failure> {
    HOST.with_borrow_mut(|host| host.plans.push(plan.clone()));
    Ok(IssuedPlan { reference: reference(plan), plan_id: digest(plan) })
}

pub(crate) fn issue_reads(bundle: &ReadBundle) -> Result<String, Failure> {
    HOST.with_borrow_mut(|host| host.reads.push(bundle.clone()));
    Ok(reference(bundle))
}

pub(crate) fn issue_token_list(name: &str, tokens: &[ListedToken]) -> Result<String, Failure> {
    Ok(reference((name, tokens)))
}

pub(crate) fn issue_signature_request(request: &SignatureRequest) -> Result<IssuedSignatureRequest, Failure> {
    let (signing_digest, request_digest) = (digest(&request.typed_data), digest(request));
    Ok(IssuedSignatureRequest { reference: reference(request), signing_digest, request_digest })
}

pub(crate) fn send(requests: &[Request], _grace_ms: Option<u32>) -> Vec<Result<Response, Failure>> {
    HOST.with_borrow_mut(|host| {
        host.requests.extend_from_slice(requests);
        let answer = |request: &Request| {
            let reply =
                host.replies.iter().rfind(|reply| reply.upstream == request.upstream && reply.path == request.path);
            let (status, body) = reply.map_or((404, r#"{"error":"not found"}"#), |reply| (reply.status, &reply.body));
            Ok(Response { status, content_type: Some("application/json".to_owned()), body: body.into(), cached: false })
        };
        requests.iter().map(answer).collect()
    })
}

pub(crate) fn base_url(upstream: &str) -> Option<String> {
    let known = HOST.with_borrow(|host| host.replies.iter().any(|reply| reply.upstream == upstream));
    known.then(|| format!("https://{upstream}.example"))
}

pub(crate) fn get(key: &str) -> Result<Option<Vec<u8>>, Failure> {
    Ok(HOST.with_borrow(|host| host.state.get(key).filter(|entry| entry.1 > host.time).map(|entry| entry.0.clone())))
}

pub(crate) fn set(key: &str, value: &[u8], ttl_seconds: Option<u32>) -> Result<(), Failure> {
    let expiry = ttl_seconds.map_or(Duration::MAX, |seconds| since_epoch() + Duration::from_secs(seconds.into()));
    HOST.with_borrow_mut(|host| host.state.insert(key.to_owned(), (value.to_vec(), expiry)));
    Ok(())
}

pub(crate) fn set_if_absent(key: &str, value: &[u8], ttl_seconds: Option<u32>) -> Result<bool, Failure> {
    if get(key)?.is_some() { Ok(false) } else { set(key, value, ttl_seconds).map(|()| true) }
}

pub(crate) fn delete(key: &str) -> Result<(), Failure> {
    HOST.with_borrow_mut(|host| host.state.remove(key));
    Ok(())
}

pub(crate) fn setting(name: &str) -> Option<String> {
    HOST.with_borrow(|host| host.settings.get(name).cloned())
}

pub(crate) fn log(level: Level, message: &str) {
    eprintln!("{level:?}: {message}");
}

pub(crate) fn since_epoch() -> Duration {
    HOST.with_borrow(|host| host.time)
}

pub(crate) fn sleep(duration: Duration) {
    HOST.with_borrow_mut(|host| host.time += duration);
}
