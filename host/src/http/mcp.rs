//! An MCP request's way in: request budgets, route, size, count and cost, tool budgets, Host, Origin.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, StatusCode};
use rmcp::model::{ErrorCode, ErrorData};
use serde_json::Value;
use tokio::task::yield_now;

use super::response::{self, Response};
use super::{REQUEST_BUDGETS, Server};
use crate::catalog::{Catalog, Endpoint, SelectionError};
use crate::guard::Policy;
use crate::limits::Caller;
use crate::mcp::{self, Exchange, Headers, Messages, OverCap, Price};

const BODY_TIME_LIMIT: Duration = Duration::from_secs(20);
/// A request that is refused anyway is read only for its id.
const REFUSED_BODY_BYTES: usize = 16 << 10;

/// The endpoint that the path after `/mcp`, and the query, select.
pub(crate) fn select_endpoint(catalog: &Arc<Catalog>, path: &str, query: &str) -> Result<Endpoint, OverCap> {
    let invalid = |message: String| (StatusCode::BAD_REQUEST, "invalid_connection_setting", message);
    let unknown = |status, cause: SelectionError| (status, "unknown_protocol", cause.to_string());
    let is_wallet = |segment: &str| segment.starts_with("0x") || segment.starts_with("0X");
    let path = path.strip_prefix('/').unwrap_or(path);
    let (slug, wallet) = match path.strip_suffix('/').unwrap_or(path) {
        "" => (None, None),
        path => match path.split_once('/') {
            Some((slug, wallet)) => (Some(slug), Some(wallet)),
            None if is_wallet(path) => (None, Some(path)),
            None => (Some(path), None),
        },
    };
    let named =
        slug.map(|slug| catalog.protocol(slug)).transpose().map_err(|cause| unknown(StatusCode::NOT_FOUND, cause))?;
    let mut policy =
        Policy { wallet: wallet.map(Policy::parse_wallet).transpose().map_err(invalid)?, ..Policy::default() };
    let mut facet: Option<String> = None;
    for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
        match &*name {
            "protocols" => facet.get_or_insert_default().extend([" ", &value]),
            _ => policy.set(&name, &value).map_err(invalid)?,
        }
    }
    let endpoint = match (named, facet) {
        (Some(endpoint), _) => endpoint,
        (None, Some(names)) => catalog.facet(&names).map_err(|cause| unknown(StatusCode::BAD_REQUEST, cause))?,
        (None, None) => catalog.everything(),
    };
    endpoint.under(policy).map_err(invalid)
}

impl Server {
    pub(super) async fn mcp(&self, request: &Parts, path: &str, body: Incoming, caller: Caller) -> Response {
        let selected = select_endpoint(&self.host.catalog.load(), path, request.uri.query().unwrap_or_default());
        let caller = caller.pinned(selected.as_ref().ok().and_then(|endpoint| endpoint.policy.wallet));
        if request.method != Method::OPTIONS
            && let Err(refusal) = self.host.limiter.draw(caller, &REQUEST_BUDGETS).await
        {
            let body = read_body(body, REFUSED_BODY_BYTES, Duration::from_secs(1)).await.unwrap_or_default();
            return self.rate_limited(refusal, &Messages::parse(&body));
        }
        let outcome = match selected {
            Ok(endpoint) if request.method == Method::POST => self.post(request, &endpoint, body, caller).await,
            Ok(_) => Ok(self.checked(request, async || without_a_body(&request.method)).await),
            Err(refusal) => Err(refusal),
        };
        outcome.unwrap_or_else(|(status, code, message)| response::error(status, code, &message))
    }

    async fn post(
        &self,
        request: &Parts,
        endpoint: &Endpoint,
        body: Incoming,
        caller: Caller,
    ) -> Result<Response, OverCap> {
        let messages = Messages::parse(&read_body(body, mcp::MAX_LARGE_BODY_BYTES, BODY_TIME_LIMIT).await?);
        let price = messages.price(endpoint)?;
        if !messages.calls_a_tool() {
            return Ok(self.admit(request, endpoint, messages, price, caller).await);
        }
        // Under load, ready connections then read, run and write in bunches, which spares CPU caches and wake-ups.
        // A call that waits its turn here holds no place in flight.
        yield_now().await;
        let response = self.admit(request, endpoint, messages, price, caller).await;
        yield_now().await;
        Ok(response)
    }

    async fn admit(
        &self,
        request: &Parts,
        endpoint: &Endpoint,
        messages: Messages,
        price: Price,
        caller: Caller,
    ) -> Response {
        let Ok(_place) = self.in_flight.try_acquire() else { return self.overloaded() };
        let over_budget = self.host.limiter.draw(caller, &price.amounts()).await.err();
        if let Some(refusal) = over_budget {
            if !messages.wants_tool_error(endpoint) {
                return self.rate_limited(refusal, &messages);
            }
            self.host.services.metrics.refusal(refusal.scope.name());
        }
        let answer = async || {
            if !is_json(request) {
                return rpc_refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, "The Content-Type must be application/json.");
            }
            let exchange =
                Exchange { host: &self.host, endpoint, caller, headers: Some(Headers(&request.headers)), over_budget };
            let reply = exchange.answer(messages).await;
            response::with_status(reply.status, reply.body)
        };
        self.checked(request, answer).await
    }

    async fn checked(&self, request: &Parts, answer: impl AsyncFnOnce() -> Response) -> Response {
        if let Err(problem) = self.access.check(&request.headers) {
            return rpc_refusal(StatusCode::FORBIDDEN, problem);
        }
        let mut response = answer().await;
        self.access.add_cors(&request.headers, response.headers_mut());
        response
    }
}

/// A GET is refused at once: any other answer makes clients wait for, or reconnect to, a stream that never comes.
fn without_a_body(method: &Method) -> Response {
    if method == Method::OPTIONS {
        return response::with_status(StatusCode::OK, String::new());
    }
    let mut response =
        rpc_refusal(StatusCode::METHOD_NOT_ALLOWED, "This server is stateless and offers no stream. Use POST.");
    response.headers_mut().insert(ALLOW, HeaderValue::from_static("POST, OPTIONS"));
    response
}

fn rpc_refusal(status: StatusCode, message: &'static str) -> Response {
    response::with_status(status, mcp::error_body(&Value::Null, &ErrorData::new(ErrorCode(-32000), message, None)))
}

fn is_json(request: &Parts) -> bool {
    let media_type = request.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    media_type.is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case(response::JSON))
}

async fn read_body(body: Incoming, most_bytes: usize, patience: Duration) -> Result<Bytes, OverCap> {
    if body.size_hint().lower() > most_bytes as u64 {
        return Err(mcp::too_large());
    }
    match tokio::time::timeout(patience, Limited::new(body, most_bytes).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => Err(mcp::too_large()),
        Ok(Err(_)) => Err((StatusCode::BAD_REQUEST, "unreadable_body", "The request's body broke off.".to_owned())),
        Err(_) => {
            Err((StatusCode::REQUEST_TIMEOUT, "request_timeout", "The request's body came too slowly.".to_owned()))
        }
    }
}
