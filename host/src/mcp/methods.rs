//! The MCP methods. Each appends the members of its result to the response, so a large one is copied only once.

use rmcp::model::{self, ErrorCode, ErrorData};
use serde::Serialize;
use serde_json::{Value, json};

use super::Exchange;
use super::message::Request;
use super::revision::{self, Era};
use crate::catalog::Endpoint;
use crate::failure::{Failure, excerpt};

const MAX_COMPLETIONS: usize = 100;

/// `ttlMs` and `cacheScope`.
type CacheHint = (u32, &'static str);
const LIST_HINT: Option<CacheHint> = Some((300_000, "public"));

/// Appends a member to the JSON object that `body` ends in the middle of.
fn put(body: &mut String, name: &str, value: impl Serialize) {
    put_raw(body, name, &serde_json::to_string(&value).unwrap_or_else(|_| "null".to_owned()));
}

fn put_raw(body: &mut String, name: &str, json: &str) {
    body.extend([if body.ends_with('{') { "\"" } else { ",\"" }, name, "\":", json]);
}

impl Endpoint {
    pub(crate) fn server_info(&self) -> Value {
        let prefix = &self.catalog.server_name;
        let (name, title) = match self.only() {
            Some(protocol) => {
                (format!("{prefix}-{}", protocol.slug()), format!("{prefix}: {}", protocol.about().title))
            }
            None => (prefix.clone(), prefix.clone()),
        };
        json!({ "name": name, "title": title, "version": env!("CARGO_PKG_VERSION"), "websiteUrl": self.catalog.origin })
    }
}

impl Exchange<'_> {
    pub(super) async fn dispatch(&self, request: &mut Request, era: Era, body: &mut String) -> Result<(), ErrorData> {
        let hint = match (request.method.as_str(), era) {
            ("tools/call", _) => self.call_tool(request, body).await.map(|()| None)?,
            ("tools/list", _) => self.list_tools(body),
            // No log message is ever sent, so every level is honoured.
            ("ping" | "logging/setLevel", Era::Legacy) => None,
            ("initialize", Era::Legacy) => self.initialize(request, body),
            ("server/discover", Era::Modern) => {
                put(body, "supportedVersions", revision::supported());
                self.introduce(era, body)
            }
            ("resources/list", _) => self.list_resources(body),
            ("resources/templates/list", _) => self.list_templates(body),
            ("resources/read", _) => Some(self.read_resource(request, body).await?),
            ("completion/complete", _) => self.complete(request, body).await.map(|()| None)?,
            // There are no prompts, but the conformance suite lists them whatever a server declares.
            ("prompts/list", _) => {
                put_raw(body, "prompts", "[]");
                LIST_HINT
            }
            ("prompts/get", _) => return Err(ErrorData::invalid_params("this server has no prompts", None)),
            (method, _) => {
                return Err(ErrorData::new(
                    ErrorCode::METHOD_NOT_FOUND,
                    format!("unknown method {:?}", excerpt(method, 64)),
                    None,
                ));
            }
        };
        if era == Era::Modern {
            put(body, "resultType", "complete");
            if let Some((ttl_ms, scope)) = hint {
                put(body, "ttlMs", ttl_ms);
                put(body, "cacheScope", scope);
            }
            put(body, "_meta", json!({ "io.modelcontextprotocol/serverInfo": self.endpoint.server_info() }));
        }
        Ok(())
    }

    fn initialize(&self, request: &Request, body: &mut String) -> Option<CacheHint> {
        let asked = request.text("protocolVersion").filter(|version| revision::is_legacy(version));
        put(body, "protocolVersion", asked.unwrap_or(revision::LEGACY[0].as_str()));
        put(body, "serverInfo", self.endpoint.server_info());
        self.introduce(Era::Legacy, body)
    }

    fn introduce(&self, era: Era, body: &mut String) -> Option<CacheHint> {
        let mut capabilities = json!({ "tools": {}, "resources": {}, "completions": {}, "prompts": {} });
        if era == Era::Legacy {
            capabilities["logging"] = json!({});
        }
        put(body, "capabilities", capabilities);
        put(body, "instructions", self.endpoint.instructions());
        LIST_HINT
    }

    fn list_tools(&self, body: &mut String) -> Option<CacheHint> {
        body.reserve(self.endpoint.listings().map(|listing| listing.len() + 1).sum::<usize>() + 512);
        put_raw(body, "tools", "[");
        for (position, listing) in self.endpoint.listings().enumerate() {
            body.extend([if position == 0 { "" } else { "," }, listing]);
        }
        body.push(']');
        LIST_HINT
    }

    async fn call_tool(&self, request: &mut Request, body: &mut String) -> Result<(), ErrorData> {
        let arguments = request.params.remove("arguments").unwrap_or_default();
        let name = request.called_tool().unwrap_or_default();
        let Some(tool) = self.endpoint.tool(name) else {
            return Err(ErrorData::invalid_params(format!("this endpoint has no tool {:?}", excerpt(name, 64)), None));
        };
        let outcome = match self.budget_failure() {
            Some(failure) => Err(failure),
            None => self.host.call(self.endpoint, tool, arguments, self.caller).await,
        };
        let text =
            outcome.as_ref().map_or_else(Failure::to_json, |result| serde_json::to_string(result).unwrap_or_default());
        body.reserve(text.len() * 5 / 2 + 256);
        // Some clients show a model only the text, and others only the structure.
        put_raw(body, "content", r#"[{"type":"text""#);
        put(body, "text", &text);
        body.push_str("}]");
        put_raw(body, "structuredContent", &text);
        if outcome.is_err() {
            put(body, "isError", true);
        }
        Ok(())
    }

    fn list_resources(&self, body: &mut String) -> Option<CacheHint> {
        let listed = self.endpoint.resources().map(|it| {
            model::Resource::new(&it.uri, &it.name)
                .with_title(&it.title)
                .with_description(&it.description)
                .with_mime_type(&it.mime_type)
        });
        put(body, "resources", listed.collect::<Vec<_>>());
        LIST_HINT
    }

    fn list_templates(&self, body: &mut String) -> Option<CacheHint> {
        let listed = self.endpoint.resource_templates().map(|(_, it)| {
            let template = model::ResourceTemplate::new(&it.uri_template, &it.name);
            template.with_title(&it.title).with_description(&it.description).with_mime_type(&it.mime_type)
        });
        put(body, "resourceTemplates", listed.collect::<Vec<_>>());
        LIST_HINT
    }

    async fn read_resource(&self, request: &Request, body: &mut String) -> Result<CacheHint, ErrorData> {
        let uri = request.text("uri").unwrap_or_default();
        let unknown = || ErrorData::invalid_params("unknown resource", Some(json!({ "uri": excerpt(uri, 500) })));
        let resource = self.endpoint.locate(uri).ok_or_else(unknown)?;
        let text = match resource.source {
            Ok(text) => text,
            Err(plugin) => {
                let read = self.host.sandbox.read_resource(self.host.visit(&plugin, self.caller), uri).await;
                read.map_err(plugin_error)?.ok_or_else(unknown)?
            }
        };
        put(body, "contents", [model::ResourceContents::text(text, uri).with_mime_type(resource.mime_type)]);
        Ok(if resource.volatile { (0, "private") } else { (3_600_000, "public") })
    }

    async fn complete(&self, request: &mut Request, body: &mut String) -> Result<(), ErrorData> {
        let params = Value::Object(std::mem::take(&mut request.params));
        let text = |pointer| params.pointer(pointer).and_then(Value::as_str);
        let (Some(variable), Some(prefix)) = (text("/argument/name"), text("/argument/value")) else {
            return Err(ErrorData::invalid_params("params.argument needs a name and a value", None));
        };
        let template =
            self.endpoint.resource_templates().find(|(_, it)| Some(it.uri_template.as_str()) == text("/ref/uri"));
        let mut values = Vec::new();
        if let Some((plugin, template)) = template {
            let known = params["context"]["arguments"].as_object().into_iter().flatten();
            let known: Vec<_> =
                known.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect();
            let visit = self.host.visit(plugin, self.caller);
            values = self
                .host
                .sandbox
                .complete(visit, [&template.uri_template, variable, prefix], &known)
                .await
                .map_err(plugin_error)?;
        }
        let shown: Vec<_> = values.iter().take(MAX_COMPLETIONS).map(|value| excerpt(value, 200)).collect();
        put(
            body,
            "completion",
            json!({ "values": shown, "total": values.len(), "hasMore": values.len() > MAX_COMPLETIONS }),
        );
        Ok(())
    }
}

fn plugin_error(failure: Failure) -> ErrorData {
    ErrorData::internal_error(failure.message, Some(json!({ "code": failure.code })))
}
