//! The documents that describe the server, all derived from the loaded manifests.

use std::sync::Arc;

use hyper::StatusCode;
use serde_json::{Value, json};

use super::response::{self, NO_STORE, Response};
use crate::catalog::{Catalog, Endpoint, MAX_UNITS, Protocol};
use crate::config::Config;
use crate::mcp::{MAX_BODY_BYTES, MAX_MESSAGES};
use crate::sandbox::digest;

const VERSION: &str = env!("CARGO_PKG_VERSION");
pub(super) const DESCRIPTION: &str = "Prepares unsigned DeFi transactions for an agent to hand to a wallet. It holds no key, \
    signs nothing and broadcasts nothing.";

fn skills(catalog: &Catalog) -> impl Iterator<Item = &plansmith_manifest::Skill> {
    catalog.protocols.iter().flat_map(|protocol| &protocol.about().skills)
}

pub(super) fn root(catalog: &Arc<Catalog>, config: &Config) -> Value {
    let origin = &catalog.origin;
    let skill = |name: &str| json!({ "mcp_resource": Endpoint::skill_uri(name), "http": format!("{origin}/skills/{name}/SKILL.md") });
    let mut root = json!({
        "name": catalog.server_name,
        "description": DESCRIPTION,
        "version": VERSION,
        "tool_catalog_revision": catalog.revision,
        "tool_count": catalog.everything().tool_count(),
        "mcp_endpoint": format!("{origin}/mcp"),
        "mcp_transport": "streamable-http",
        "authentication": "none",
        "mcp_endpoints": endpoints(catalog),
        "tools_url": format!("{origin}/tools"),
        "openapi_url": format!("{origin}/openapi.json"),
        "llms_txt_url": format!("{origin}/llms.txt"),
        "external_market_data": { "server_role": "Agents read these sources themselves; the server relays none of them." },
        "protocol_skills": skills(catalog).map(|it| (it.name.clone(), skill(&it.name))).collect::<serde_json::Map<_, _>>(),
        "execution_plan_resource": Endpoint::EXECUTION_PLAN_URI,
        "safety": {
            "signs_transactions": false,
            "submits_transactions": false,
            "requires_wallet_validation": true,
            "agent_confirmation_required": false,
            "wallet_authorization_on_simulated_result": true,
            "ownership_and_nft_transfer_actions": "forbidden",
            "note": "Forbidden outside a prepared plan: an agent never builds such a call itself.",
        },
        "local_result_decoding": {
            "trust_boundary": "user_device",
            "raw_return_data_default": "included",
            "raw_return_data_on_decode_failure": "required",
            "decode_kinds": ["function_result", "multicall3", "function_result_bytes_array", "semantic_value"],
            "custom_bytes": "Bytes with no decode plan stay raw.",
            "semantic_codec_policy": "A plan names a codec that the wallet already has, and never supplies code.",
        },
        "operational_semantics": operational_semantics(origin, config),
    });
    for protocol in catalog.protocols.iter().filter(|protocol| protocol.plugin.bundled) {
        add_missing(&mut root, &protocol.about().discovery);
    }
    root
}

fn add_missing(document: &mut Value, members: &serde_json::Map<String, Value>) {
    let Some(document) = document.as_object_mut() else { return };
    for (name, value) in members {
        match (document.get_mut(name), value) {
            (Some(existing), Value::Object(more)) => add_missing(existing, more),
            (Some(_), _) => {}
            (None, _) => _ = document.insert(name.clone(), value.clone()),
        }
    }
}

fn endpoints(catalog: &Arc<Catalog>) -> Value {
    let (origin, all) = (&catalog.origin, catalog.everything());
    let entry = |(protocol, endpoint): (&Protocol, Endpoint)| {
        let about = protocol.about();
        let mut entry = json!({
            "protocol": about.slug,
            "title": about.title,
            "description": about.description,
            "url": endpoint.url(),
            "tool_count": about.tools.len(),
            "tools": about.tools.iter().map(|tool| &tool.name).collect::<Vec<_>>(),
        });
        if let Some(skill) = about.skills.first() {
            entry["skill"] = Endpoint::skill_uri(&skill.name).into();
        }
        entry
    };
    let pair = all.slugs().into_iter().take(2).collect::<Vec<_>>().join("+");
    json!({
        "all": {
            "url": all.url(),
            "protocols": all.slugs(),
            "tool_count": all.tool_count(),
            "note": "Some clients take only 40 or 128 tools in all: prefer one protocol, or a facet.",
        },
        "combined": {
            "url_template": format!("{origin}/mcp?protocols=<slug>+<slug>"),
            "example": catalog.facet(&pair).map_or_else(|_| all.url(), |facet| facet.url()),
            "tools_url_template": format!("{origin}/tools?protocols=<slug>+<slug>"),
            "note": "A facet unites any protocols that do not stand alone.",
        },
        "by_protocol": catalog.each_protocol().map(entry).collect::<Vec<_>>(),
    })
}

fn operational_semantics(origin: &str, config: &Config) -> Value {
    json!({
        "mcp_tool_result_storage": "Only artifacts are stored, until they expire.",
        "mcp_http_cache": NO_STORE,
        "artifact_delivery": {
            "mode": "reference",
            "envelope_kind": "artifact_reference",
            "artifact_types": ["execution_plan", "read_calls", "token_list", "typed_data_signature_request"],
            "fetch_url_template": format!("{origin}/artifact/<id>"),
            "storage_ttl_seconds": config.artifacts.ttl_seconds,
            "handling": "Pass the envelope to the wallet unchanged. With no public URL, its url is a data: URI.",
            "integrity": "Keccak-256 of the body's bytes.",
            "staleness": "The wallet's simulation settles freshness. After a 404, call the producing tool again.",
        },
        "rate_limit_contract": {
            "quota": "Each IPv4 address or IPv6 /64 has budgets, whose sizes are not published.",
            "response": "HTTP 429 with Retry-After, and JSON-RPC error -32029 for a lone request.",
            "client_obligation": "Wait for Retry-After before trying again.",
            "scopes": {
                "burst": "Requests in a short window.",
                "sustained": "Requests in a longer window.",
                "tool_units": "The cost of tool calls, charged by name before validation.",
                "metered_providers": "Calls that can reach a paid provider.",
                "artifact_fetches": "Artifact fetches, which count apart.",
            },
            "request_limits": {
                "max_body_bytes": MAX_BODY_BYTES,
                "max_jsonrpc_messages_per_request": MAX_MESSAGES,
                "max_tool_units_per_request": MAX_UNITS,
            },
        },
        "discovery_http_cache_seconds": { "root": 300, "tools": 0, "openapi": 3600, "llms_txt": 3600 },
    })
}

pub(super) fn tools(catalog: &Arc<Catalog>, query: &str) -> Response {
    let values = |wanted: &str| -> Vec<_> {
        url::form_urlencoded::parse(query.as_bytes())
            .filter(|(name, _)| name == wanted)
            .map(|(_, value)| value)
            .collect()
    };
    let selected = match (values("protocol").first(), values("protocols")) {
        (Some(slug), _) => catalog.protocol(slug).map(|endpoint| (json!({ "protocol": slug }), endpoint)),
        (None, names) if names.is_empty() => Ok((json!({}), catalog.everything())),
        (None, names) => {
            catalog.facet(&names.join(" ")).map(|endpoint| (json!({ "protocols": endpoint.slugs() }), endpoint))
        }
    };
    let (mut document, endpoint) = match selected {
        Ok(selected) => selected,
        Err(cause) => return response::error(StatusCode::NOT_FOUND, "unknown_protocol", &cause.to_string()),
    };
    let tools: Value =
        endpoint.protocols.iter().flat_map(|it| it.tools.iter().map(|tool| tool.in_full(it.slug()))).collect();
    let hashed = format!(r#"{{"tools":{tools},"instructions":{}}}"#, Value::from(endpoint.instructions()));
    document["server_version"] = VERSION.into();
    document["catalog_revision"] = catalog.revision.as_str().into();
    document["catalog_digest"] = digest(hashed.as_bytes())[..12].into();
    document["mcp_endpoint"] = endpoint.url().into();
    document["tool_count"] = endpoint.tool_count().into();
    document["tools"] = tools;
    response::json(NO_STORE, &document)
}

pub(super) fn llms_txt(catalog: &Arc<Catalog>) -> String {
    let (origin, handoff) = (&catalog.origin, Endpoint::EXECUTION_PLAN_URI);
    let protocol = |(protocol, endpoint): (&Protocol, Endpoint)| {
        let (about, url, count) = (protocol.about(), endpoint.url(), endpoint.tool_count());
        format!("{}: {url} ({count} tools; catalog: {origin}/tools?protocol={})\n", about.title, about.slug)
    };
    let protocols: String = catalog.each_protocol().map(protocol).collect();
    let resources: String =
        catalog.everything().resources().map(|it| format!("Resource: {}\n", it.uri.escape_debug())).collect();
    let skills: String =
        skills(catalog).map(|skill| format!("Skill: {origin}/skills/{}/SKILL.md\n", skill.name)).collect();
    let bundled = catalog.protocols.iter().filter(|protocol| protocol.plugin.bundled);
    let links = bundled.filter_map(|protocol| protocol.about().discovery.get("documentation")?.as_object()).flatten();
    let links: String =
        links.filter_map(|(_, link)| Some(format!("Protocol documentation: {}\n", link.as_str()?))).collect();
    format!(
        "# {name}\n\n{DESCRIPTION}\n\nMCP: {origin}/mcp\nTransport: streamable-http\nAuthentication: none\nVersion: {VERSION}\n\
         Catalog revision: {revision}\nTools: {origin}/tools\n\n{protocols}\nFacet: {origin}/mcp?protocols=<slug>+<slug>\n\
         Limits in the URL: {origin}/mcp/<slug>/<0xWallet>?maxUsd=250&listedOnly=1\nOpenAPI: {origin}/openapi.json\n\
         {resources}{skills}{links}\n\
         To act: read the protocol's skill or workflow resource, get live data from the source that it names, call a \
         preparation, and pass the returned reference to the wallet unchanged ({handoff}).\n\
         A reference expires; after a 404, prepare again.\nAfter HTTP 429, wait for Retry-After.\n",
        name = catalog.server_name,
        revision = catalog.revision,
    )
}

pub(super) fn server_card(catalog: &Arc<Catalog>) -> Value {
    let (all, name) = (catalog.everything(), &catalog.server_name);
    let entry = |(protocol, endpoint): (&Protocol, Endpoint)| {
        let (slug, title, count) = (protocol.slug(), &protocol.about().title, endpoint.tool_count());
        json!({ "protocol": slug, "title": title, "transport": "streamable-http", "endpoint": endpoint.url(), "toolCount": count })
    };
    json!({
        "$schema": "https://static.modelcontextprotocol.io/schemas/mcp-server-card/v1.json",
        "version": "1.0",
        "protocolVersion": "2026-07-28",
        "serverInfo": { "name": name, "title": name, "version": VERSION },
        "description": DESCRIPTION,
        "documentationUrl": format!("{}/llms.txt", catalog.origin),
        "transport": { "type": "streamable-http", "endpoint": all.url() },
        "com.ekubo/protocolEndpoints": catalog.each_protocol().map(entry).collect::<Vec<_>>(),
        "capabilities": { "tools": {}, "resources": {} },
        "authentication": { "required": false, "schemes": [] },
        "tools": "dynamic",
        "resources": "dynamic",
    })
}

pub(super) fn skill_file(catalog: &Catalog, path: &str) -> Option<String> {
    let (name, file) = path.strip_prefix("/skills/")?.split_once('/')?;
    let skill = skills(catalog).find(|skill| skill.name == name)?;
    match file {
        "SKILL.md" => Some(skill.text.clone()),
        "references/discovery.md" => skill.discovery.clone(),
        _ => None,
    }
}
