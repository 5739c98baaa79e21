//! Stateless MCP, for any transport: one body of JSON-RPC in, one out.

mod message;
mod methods;
mod revision;

use hyper::StatusCode;
use rmcp::model::{ErrorCode, ErrorData};
use serde_json::{Value, json};

pub(crate) use message::Messages;
use message::Request;
use revision::Era;
pub(crate) use revision::Headers;

use crate::catalog::{Endpoint, MAX_UNITS};
use crate::failure::Failure;
use crate::host::Host;
use crate::limits::{Caller, Refusal, Scope};

pub(crate) const MAX_BODY_BYTES: usize = 262_144;
/// For a lone call of a tool that declares large arguments.
pub(crate) const MAX_LARGE_BODY_BYTES: usize = 2_097_152;
pub(crate) const MAX_MESSAGES: usize = 20;
/// Reserved by the 2026-07-28 revision, but clients of the server that plansmith replaces expect it.
const RATE_LIMITED: ErrorCode = ErrorCode(-32029);

pub(crate) struct Reply {
    pub(crate) status: StatusCode,
    /// Empty when there is nothing to say, as to a notification.
    pub(crate) body: String,
}

/// A cap on one request: its status, code and message.
pub(crate) type OverCap = (StatusCode, &'static str, String);

/// What a body's calls cost, by their names alone.
#[derive(Default)]
pub(crate) struct Price {
    units: u32,
    metered_calls: u32,
}

impl Price {
    pub(crate) fn amounts(&self) -> [(Scope, u32); 2] {
        [(Scope::MeteredProviders, self.metered_calls), (Scope::ToolUnits, self.units)]
    }
}

pub(crate) fn too_large() -> OverCap {
    (
        StatusCode::PAYLOAD_TOO_LARGE,
        "request_too_large",
        format!("A request may have {MAX_BODY_BYTES} bytes. Send less at once."),
    )
}

impl Messages {
    /// Applies the caps on size, count and cost.
    pub(crate) fn price(&self, endpoint: &Endpoint) -> Result<Price, OverCap> {
        let large =
            |request: &Request| endpoint.tool(request.called_tool()?).filter(|(_, tool)| tool.entry.large_arguments);
        if self.bytes > MAX_BODY_BYTES && self.lone().and_then(large).is_none() {
            return Err(too_large());
        }
        if self.items.len() > MAX_MESSAGES {
            return Err((
                StatusCode::BAD_REQUEST,
                "batch_too_large",
                format!("A batch may have {MAX_MESSAGES} messages."),
            ));
        }
        let mut price = Price::default();
        for name in self.requests().filter_map(Request::called_tool) {
            let tool = endpoint.tool(name).map(|(_, tool)| tool);
            price.units += tool.map_or_else(|| plansmith_manifest::Tool::default_units(name), |tool| tool.units);
            price.metered_calls += u32::from(tool.is_some_and(|tool| tool.entry.paid_requests > 0));
        }
        if price.units > MAX_UNITS {
            let message =
                format!("This batch costs {} units, and a request may cost {MAX_UNITS}. Split it.", price.units);
            return Err((StatusCode::BAD_REQUEST, "batch_too_expensive", message));
        }
        Ok(price)
    }

    /// The body of an HTTP 429: a JSON-RPC error where there is one id to answer.
    pub(crate) fn rate_limited(&self, refusal: Refusal) -> String {
        let (scope, seconds, message) = (refusal.scope.name(), refusal.retry_after_seconds, refusal.message());
        match self.lone() {
            Some(request) => {
                let data = json!({ "reason": "rate_limited", "scope": scope, "retry_after_seconds": seconds });
                error_body(&request.id, &ErrorData::new(RATE_LIMITED, message, Some(data)))
            }
            None => json!({ "error": { "code": "rate_limited", "scope": scope, "message": message, "retry_after_seconds": seconds } })
                .to_string(),
        }
    }

    /// Whether this is a lone call to a protocol that wants a budget's refusal as a tool error.
    pub(crate) fn wants_tool_error(&self, endpoint: &Endpoint) -> bool {
        let called = self.lone().and_then(|request| endpoint.tool(request.called_tool()?));
        called.is_some_and(|(protocol, _)| protocol.about().budget_refusals_as_tool_errors)
    }
}

/// One client's side of one exchange.
pub(crate) struct Exchange<'a> {
    pub(crate) host: &'a Host,
    pub(crate) endpoint: &'a Endpoint,
    pub(crate) caller: Caller,
    /// None over stdio.
    pub(crate) headers: Option<Headers<'a>>,
    /// Answers each call with this, and runs none.
    pub(crate) over_budget: Option<Refusal>,
}

impl Exchange<'_> {
    pub(crate) async fn answer(&self, mut messages: Messages) -> Reply {
        if !messages.batch
            && let Some(message) = messages.items.pop()
        {
            return self.answer_one(message, false).await;
        }
        if self.headers.as_ref().is_some_and(Headers::is_modern) {
            return refuse(&Value::Null, ErrorData::invalid_request("this protocol version has no batches", None));
        }
        let replies =
            futures_util::future::join_all(messages.items.into_iter().map(|it| self.answer_one(it, true))).await;
        let bodies: Vec<_> = replies.into_iter().map(|reply| reply.body).filter(|body| !body.is_empty()).collect();
        if bodies.is_empty() {
            accepted()
        } else {
            Reply { status: StatusCode::OK, body: format!("[{}]", bodies.join(",")) }
        }
    }

    async fn answer_one(&self, message: message::Message, in_batch: bool) -> Reply {
        let mut request = match message {
            message::Message::Request(request) => request,
            message::Message::NeedsNoAnswer => return accepted(),
            message::Message::Invalid(id, error) => return refuse(&id, error),
        };
        let era = match revision::era_of(&request, self.headers.as_ref()) {
            Ok(era) if in_batch && (era == Era::Modern || request.method == "initialize") => {
                return refuse(&request.id, ErrorData::invalid_request("this request cannot be in a batch", None));
            }
            Ok(era) => era,
            Err(error) => return refuse(&request.id, error),
        };
        let mut body = format!(r#"{{"jsonrpc":"2.0","id":{},"result":{{"#, request.id);
        match self.dispatch(&mut request, era, &mut body).await {
            Ok(()) => Reply { status: StatusCode::OK, body: body + "}}" },
            Err(error) => {
                let not_found = era == Era::Modern && error.code == ErrorCode::METHOD_NOT_FOUND;
                Reply {
                    status: if not_found { StatusCode::NOT_FOUND } else { StatusCode::OK },
                    body: error_body(&request.id, &error),
                }
            }
        }
    }

    fn budget_failure(&self) -> Option<Failure> {
        let details = |it: Refusal| json!({ "scope": it.scope.name(), "retry_after_seconds": it.retry_after_seconds });
        self.over_budget.map(|refusal| Failure::new("rate_limited", refusal.message()).details(details(refusal)))
    }
}

fn accepted() -> Reply {
    Reply { status: StatusCode::ACCEPTED, body: String::new() }
}

fn refuse(id: &Value, error: ErrorData) -> Reply {
    Reply { status: StatusCode::BAD_REQUEST, body: error_body(id, &error) }
}

pub(crate) fn error_body(id: &Value, error: &ErrorData) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{}}}"#, json!(error))
}
