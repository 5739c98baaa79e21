//! Which MCP revision a request speaks, and what that revision demands of it.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::HeaderMap;
use rmcp::model::{ErrorCode, ErrorData, ProtocolVersion};
use serde_json::{Value, json};

use super::message::Request;
use crate::failure::excerpt;

const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

pub(super) static MODERN: ProtocolVersion = ProtocolVersion::V_2026_07_28;
/// Newest first.
pub(super) static LEGACY: [ProtocolVersion; 4] = [
    ProtocolVersion::V_2025_11_25,
    ProtocolVersion::V_2025_06_18,
    ProtocolVersion::V_2025_03_26,
    ProtocolVersion::V_2024_11_05,
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Era {
    /// Opens with `initialize`.
    Legacy,
    /// Every request describes itself.
    Modern,
}

pub(crate) struct Headers<'a>(pub(crate) &'a HeaderMap);

impl Headers<'_> {
    fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        let text = String::from_utf8_lossy(self.0.get(name)?.as_bytes());
        let encoded = text.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?="));
        match encoded {
            Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok().map(Cow::Owned),
            None => Some(text),
        }
    }

    pub(super) fn is_modern(&self) -> bool {
        self.get("mcp-protocol-version").is_some_and(|version| version == MODERN.as_str())
    }

    fn expect(&self, name: &str, value: Option<&str>) -> Result<(), ErrorData> {
        if self.get(name).is_some_and(|header| Some(&*header) == value) {
            return Ok(());
        }
        Err(ErrorData::header_mismatch(format!("the {name} header is missing, or differs from the body"), None))
    }
}

pub(super) fn is_legacy(version: &str) -> bool {
    LEGACY.iter().any(|known| known.as_str() == version)
}

pub(super) fn supported() -> Vec<&'static str> {
    [&MODERN].into_iter().chain(&LEGACY).map(ProtocolVersion::as_str).collect()
}

pub(super) fn era_of(request: &Request, headers: Option<&Headers>) -> Result<Era, ErrorData> {
    let meta = request.params.get("_meta").unwrap_or(&Value::Null);
    let (in_body, in_header) = (meta[VERSION_KEY].as_str(), headers.and_then(|it| it.get("mcp-protocol-version")));
    let handshake = request.method == "initialize" && in_body.is_none();
    if handshake || (in_body.is_none_or(is_legacy) && in_header.as_deref().is_none_or(is_legacy)) {
        return Ok(Era::Legacy);
    }
    if let Some(headers) = headers.filter(|_| in_body.is_some()) {
        headers.expect("mcp-protocol-version", in_body)?;
    }
    if let Some(version) = in_body.or(in_header.as_deref()).filter(|version| *version != MODERN.as_str()) {
        let data = json!({ "supported": supported(), "requested": excerpt(version, 64) });
        return Err(ErrorData::new(
            ErrorCode::UNSUPPORTED_PROTOCOL_VERSION,
            "unsupported protocol version",
            Some(data),
        ));
    }
    if in_body.is_none() || !meta[CAPABILITIES_KEY].is_object() {
        return Err(ErrorData::invalid_params(
            format!("params._meta needs {VERSION_KEY} and {CAPABILITIES_KEY}"),
            None,
        ));
    }
    if let Some(headers) = headers {
        headers.expect("mcp-method", Some(&request.method))?;
        match request.method.as_str() {
            "tools/call" => headers.expect("mcp-name", request.text("name"))?,
            "resources/read" => headers.expect("mcp-name", request.text("uri"))?,
            _ => {}
        }
    }
    Ok(Era::Modern)
}
