//! The Host and Origin checks on MCP endpoints, which stop DNS rebinding and other sites' scripts, and their CORS headers.

use std::net::IpAddr;

use hyper::HeaderMap;
use hyper::header::{self, HeaderValue};
use hyper::http::uri::Authority;
use url::Url;

use crate::config::Config;

const CORS: [(header::HeaderName, &str); 5] = [
    (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, OPTIONS"),
    (
        header::ACCESS_CONTROL_ALLOW_HEADERS,
        "content-type, accept, mcp-protocol-version, mcp-method, mcp-name, mcp-session-id, last-event-id",
    ),
    (header::ACCESS_CONTROL_EXPOSE_HEADERS, "mcp-session-id, mcp-protocol-version, retry-after"),
    (header::ACCESS_CONTROL_MAX_AGE, "86400"),
    (header::VARY, "Origin"),
];

pub(super) struct Access {
    hostnames: Vec<String>,
    /// Unless the operator lists host names.
    loopback_allowed: bool,
    origin_hosts: Vec<String>,
    own_origin: HeaderValue,
    cors: [(header::HeaderName, HeaderValue); 5],
}

impl Access {
    pub(super) fn new(config: &Config) -> Self {
        let host_of = |url: &Url| url.host_str().map(str::to_owned);
        let own_origin =
            Url::parse(&config.origin()).ok().and_then(|url| url.origin().ascii_serialization().parse().ok());
        Self {
            hostnames: config
                .allowed_hostnames
                .iter()
                .cloned()
                .chain(config.public_url.as_ref().and_then(host_of))
                .collect(),
            loopback_allowed: config.allowed_hostnames.is_empty(),
            origin_hosts: config.allowed_origins.iter().filter_map(host_of).collect(),
            own_origin: own_origin.unwrap_or(HeaderValue::from_static("null")),
            cors: CORS.map(|(name, value)| (name, HeaderValue::from_static(value))),
        }
    }

    pub(super) fn check(&self, headers: &HeaderMap) -> Result<(), &'static str> {
        let listed = |names: &[String], name: &str| names.iter().any(|listed| listed.eq_ignore_ascii_case(name));
        let authority = headers.get(header::HOST).and_then(|value| Authority::try_from(value.as_bytes()).ok());
        let host = authority.as_ref().map_or("", Authority::host);
        if !(listed(&self.hostnames, host) || (self.loopback_allowed && is_loopback(host))) {
            return Err("The Host header is not allowed. The operator can set --public-url or ALLOWED_HOSTNAMES.");
        }
        let Some(origin) = headers.get(header::ORIGIN) else { return Ok(()) };
        let origin = origin.to_str().ok().and_then(|text| Url::parse(text).ok());
        match origin.as_ref().and_then(Url::host_str) {
            Some(name) if name.eq_ignore_ascii_case(host) || listed(&self.origin_hosts, name) => Ok(()),
            _ => Err("The Origin header is not allowed. The operator can set ALLOWED_ORIGINS."),
        }
    }

    pub(super) fn add_cors(&self, request: &HeaderMap, response: &mut HeaderMap) {
        response.insert(
            header::ACCESS_CONTROL_ALLOW_ORIGIN,
            request.get(header::ORIGIN).unwrap_or(&self.own_origin).clone(),
        );
        response.extend(self.cors.iter().cloned());
    }
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}
