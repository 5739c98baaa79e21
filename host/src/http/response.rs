//! Building responses.

use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{self, HeaderValue};
use hyper::{HeaderMap, StatusCode};
use serde_json::{Value, json};

pub(super) type Response = hyper::Response<Full<Bytes>>;

pub(super) const NO_STORE: &str = "no-store";
pub(super) const JSON: &str = "application/json";

pub(super) fn text(content_type: &'static str, cache: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    let headers = response.headers_mut();
    headers.reserve(16);
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static(cache));
    response
}

pub(super) fn json(cache: &'static str, value: &Value) -> Response {
    text(JSON, cache, value.to_string())
}

/// JSON text that is never cached. An empty one has no content type, or some clients would try to parse it.
pub(super) fn with_status(status: StatusCode, body: String) -> Response {
    let empty = body.is_empty();
    let mut response = text(JSON, NO_STORE, body);
    *response.status_mut() = status;
    if empty {
        response.headers_mut().remove(header::CONTENT_TYPE);
    }
    response
}

pub(super) fn error(status: StatusCode, code: &str, message: &str) -> Response {
    with_status(status, json!({ "error": { "code": code, "message": message } }).to_string())
}

pub(super) fn preflight(methods: &'static str) -> Response {
    let mut response = with_status(StatusCode::OK, String::new());
    response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static(methods));
    response
}

pub(super) fn retry_after(mut response: Response, seconds: u32) -> Response {
    response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
    response.headers_mut().insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("retry-after"));
    response
}

pub(super) fn add_common_headers(headers: &mut HeaderMap) {
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    headers.insert(header::X_FRAME_OPTIONS, HeaderValue::from_static("DENY"));
    headers.entry(header::ACCESS_CONTROL_ALLOW_ORIGIN).or_insert(HeaderValue::from_static("*"));
}

/// The quality that an `Accept`-like header gives exactly `name`.
pub(super) fn quality(headers: &HeaderMap, header: header::HeaderName, name: &str) -> Option<f32> {
    let items =
        headers.get_all(header).into_iter().filter_map(|value| value.to_str().ok()).flat_map(|line| line.split(','));
    items.into_iter().find_map(|item| {
        let mut parts = item.split(';').map(str::trim);
        parts.next().filter(|first| first.eq_ignore_ascii_case(name))?;
        Some(parts.find_map(|part| part.strip_prefix("q=")?.parse().ok()).unwrap_or(1.0))
    })
}

/// A browser asks for HTML before JSON. Every other client gets JSON.
pub(super) fn wants_page(headers: &HeaderMap) -> bool {
    let quality = |name| quality(headers, header::ACCEPT, name).unwrap_or(0.0);
    quality("text/html") > quality(JSON)
}
