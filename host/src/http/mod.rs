//! The HTTP surface: routes, budgets and the headers that every response carries.

mod access;
mod artifact;
mod discovery;
mod listener;
mod mcp;
mod openapi;
mod pages;
mod response;

use std::net::IpAddr;
use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::{ALLOW, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Request, StatusCode};
use serde_json::json;
use tokio::sync::Semaphore;

use access::Access;
pub(crate) use listener::{bind, serve, serve_metrics};
pub(crate) use mcp::select_endpoint;
use response::{NO_STORE, Response};

use crate::host::Host;
use crate::limits::{Caller, Callers, Refusal, Scope};
use crate::mcp::Messages;

const REQUEST_BUDGETS: [(Scope, u32); 2] = [(Scope::Burst, 1), (Scope::Sustained, 1)];
const HOUR: &str = "public, max-age=3600";

struct Server {
    host: Arc<Host>,
    callers: Callers,
    access: Access,
    in_flight: Semaphore,
}

impl Server {
    fn new(host: Arc<Host>) -> Self {
        let (limits, access) = (&host.config.limits, Access::new(&host.config));
        Self {
            callers: Callers::new(limits),
            access,
            in_flight: Semaphore::new(limits.max_in_flight.get() as usize),
            host,
        }
    }

    async fn handle(&self, request: Request<Incoming>, peer: IpAddr) -> Response {
        let (request, body) = request.into_parts();
        let path = request.uri.path();
        let mut response = match path.strip_prefix("/mcp").filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => self.mcp(&request, rest, body, self.callers.identify(peer, &request.headers)).await,
            None => self.document(&request, self.callers.identify(peer, &request.headers)).await,
        };
        response::add_common_headers(response.headers_mut());
        response
    }

    async fn document(&self, request: &Parts, caller: Caller) -> Response {
        let path = request.uri.path();
        let is_card = matches!(path, "/.well-known/mcp.json" | "/.well-known/mcp/server-card.json");
        let artifact = path.strip_prefix("/artifact/");
        // A wallet does not retry a 429, so its fetches do not compete with its user's MCP calls.
        let budgets: &[_] = if artifact.is_some() { &[(Scope::ArtifactFetches, 1)] } else { &REQUEST_BUDGETS };
        if path != "/health"
            && request.method != Method::OPTIONS
            && let Err(refusal) = self.host.limiter.draw(caller, budgets).await
        {
            return self.rate_limited(refusal, &Messages::parse(b""));
        }
        if request.method == Method::OPTIONS && is_card {
            return response::preflight("GET, HEAD, OPTIONS");
        }
        if request.method != Method::GET && request.method != Method::HEAD {
            let mut response =
                response::error(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", "Use GET or HEAD.");
            response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
            return response;
        }
        let catalog = self.host.catalog.load_full();
        let found = match path {
            "/health" => Some(response::json(NO_STORE, &json!({ "status": "ok" }))),
            "/" => Some(self.root(request)),
            "/tools" => Some(discovery::tools(&catalog, request.uri.query().unwrap_or_default())),
            "/openapi.json" => Some(response::json(HOUR, &openapi::document(&catalog))),
            "/llms.txt" => Some(response::text("text/plain; charset=utf-8", HOUR, discovery::llms_txt(&catalog))),
            "/robots.txt" => {
                Some(response::text("text/plain; charset=utf-8", "public, max-age=86400", "User-agent: *\nAllow: /\n"))
            }
            _ if is_card => Some(response::json(NO_STORE, &discovery::server_card(&catalog))),
            _ => match artifact {
                Some(id) => self.artifact(id, &request.headers).await,
                None => discovery::skill_file(&catalog, path)
                    .map(|text| response::text("text/markdown; charset=utf-8", HOUR, text)),
            },
        };
        found.unwrap_or_else(|| {
            let message = "No such route. Try /mcp, /tools, /openapi.json, /llms.txt or /.";
            response::error(StatusCode::NOT_FOUND, "route_not_found", message)
        })
    }

    fn root(&self, request: &Parts) -> Response {
        let catalog = self.host.catalog.load_full();
        let mut response = if response::wants_page(&request.headers) {
            pages::home(&catalog)
        } else {
            response::json("public, max-age=300", &discovery::root(&catalog, &self.host.config))
        };
        response.headers_mut().insert(hyper::header::VARY, HeaderValue::from_static("Accept"));
        response
    }

    fn rate_limited(&self, refusal: Refusal, messages: &Messages) -> Response {
        self.host.services.metrics.refusal(refusal.scope.name());
        let response = response::with_status(StatusCode::TOO_MANY_REQUESTS, messages.rate_limited(refusal));
        response::retry_after(response, refusal.retry_after_seconds)
    }

    fn overloaded(&self) -> Response {
        self.host.services.metrics.refusal("overloaded");
        response::retry_after(
            response::error(StatusCode::SERVICE_UNAVAILABLE, "overloaded", "The server is busy. Try again."),
            1,
        )
    }
}
