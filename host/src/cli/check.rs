//! `plansmith check URL`: a deployment, seen as a client and a wallet see it.

use std::collections::BTreeSet;
use std::time::Duration;

use alloy_primitives::keccak256;
use anyhow::{Context, ensure};
use clap::Args;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};
use url::Url;

use super::say;
use crate::artifacts::{envelopes, inline_body};
use crate::egress::{Network, is_public_https};
use crate::failure::excerpt;

const MAX_REPLY_BYTES: usize = 16 << 20;
const SENDER: &str = "0x1111111111111111111111111111111111111111";

#[derive(Args)]
#[command(after_help = "Example:\n  plansmith check https://plans.example.org")]
pub(super) struct Check {
    /// The server's origin
    url: Url,
    /// Accept links that a released wallet refuses, as a local server's are
    #[arg(long)]
    allow_local: bool,
    /// The tool to get a plan from [default: one that needs only a chain, a sender and an amount]
    #[arg(long, requires = "arguments")]
    tool: Option<String>,
    /// That tool's arguments, as JSON
    #[arg(long, requires = "tool")]
    arguments: Option<String>,
}

struct Deployment {
    client: Client,
    origin: String,
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn names<'a>(list: &'a Value, member: &str) -> Vec<&'a Value> {
    items(list).iter().map(|item| &item[member]).collect()
}

impl Check {
    pub(super) fn run(self) -> anyhow::Result<()> {
        let origin = self.url.as_str().trim_end_matches('/').trim_end_matches("/mcp").to_owned();
        let deployment =
            Deployment { client: Network::client_builder().timeout(Duration::from_secs(15)).build()?, origin };
        tokio::runtime::Runtime::new()?.block_on(async {
            deployment.get("/health").await?;
            let tools = deployment.catalogs_agree().await?;
            let result = self.some_plan(&deployment, &tools).await?;
            for envelope in envelopes(&result) {
                self.wallet_could_fetch(&deployment, envelope).await?;
            }
            Ok(())
        })
    }

    /// `tools` has each tool with its protocol. No tool is known here, so the simplest preparations are tried.
    async fn some_plan(&self, deployment: &Deployment, tools: &[Value]) -> anyhow::Result<Value> {
        let simple = json!({ "chain_id": "1", "sender": SENDER, "amount": "1000000" });
        let arguments =
            self.arguments.as_deref().map(serde_json::from_str).transpose().context("--arguments")?.unwrap_or(simple);
        let suits = |tool: &&Value| match &self.tool {
            Some(name) => tool["name"] == **name,
            None => {
                let required = items(&tool["inputSchema"]["required"]);
                let answerable = required.len() == 3
                    && required.iter().all(|name| name.as_str().is_some_and(|it| arguments.get(it).is_some()));
                answerable && tool["annotations"]["readOnlyHint"] == true
            }
        };
        let mut last = "no tool suits; give --tool and --arguments".to_owned();
        for tool in tools.iter().filter(suits).take(5) {
            let params = json!({ "name": tool["name"], "arguments": arguments });
            let outcome = deployment.rpc(tool["protocol"].as_str().unwrap_or_default(), "tools/call", params).await?;
            if !envelopes(&outcome["structuredContent"]).is_empty() {
                say(format!("ok  {} makes a plan", tool["name"]));
                return Ok(outcome["structuredContent"].clone());
            }
            last = format!("{} answered {}", tool["name"], excerpt(&outcome["structuredContent"].to_string(), 300));
        }
        anyhow::bail!("no plan was made: {last}")
    }

    async fn wallet_could_fetch(&self, deployment: &Deployment, envelope: &Value) -> anyhow::Result<()> {
        let (body, how) = match inline_body(envelope) {
            Some(body) => (body, "inline, since the server has no public URL"),
            None => {
                let link: Url =
                    envelope["url"].as_str().unwrap_or_default().parse().context("a reference has no URL")?;
                let admitted = is_public_https(&link) && link.port().is_none();
                ensure!(
                    admitted || self.allow_local,
                    "a wallet refuses {link}, which is not public https on port 443: set --public-url"
                );
                (
                    fetch(deployment.client.get(link.clone()))
                        .await
                        .with_context(|| format!("a wallet could not fetch {link}"))?,
                    "by link",
                )
            }
        };
        let intact = envelope["integrity"]["value"] == keccak256(&body).to_string() && envelope["bytes"] == body.len();
        ensure!(intact, "an artifact's body does not match its digest: does a proxy rewrite responses?");
        say(format!("ok  its {} arrives intact, {how}", envelope["artifact_type"]));
        Ok(())
    }
}

impl Deployment {
    /// Returns every protocol's tools.
    async fn catalogs_agree(&self) -> anyhow::Result<Vec<Value>> {
        let (root, card) = (self.get("/").await?, self.get("/.well-known/mcp.json").await?);
        let protocols = &root["mcp_endpoints"]["by_protocol"];
        ensure!(!items(protocols).is_empty(), "/ lists no protocols");
        ensure!(
            names(protocols, "url") == names(&card["com.ekubo/protocolEndpoints"], "endpoint"),
            "/ and the server card differ"
        );
        let (mut tools, mut united) = (Vec::new(), Vec::new());
        for protocol in items(protocols) {
            let slug = protocol["protocol"].as_str().unwrap_or_default();
            crate::registry::check::name("slug", slug, '-')?;
            let (listed, catalog) =
                (self.rpc(slug, "tools/list", json!({})).await?, self.get(&format!("/tools?protocol={slug}")).await?);
            let expected: Vec<_> = items(&protocol["tools"]).iter().collect();
            ensure!(names(&listed["tools"], "name") == expected, "/ and tools/list differ on {slug}");
            ensure!(names(&catalog["tools"], "name") == expected, "/ and /tools differ on {slug}");
            if items(&root["mcp_endpoints"]["all"]["protocols"]).contains(&protocol["protocol"]) {
                united.extend(expected);
            }
            tools.extend_from_slice(items(&catalog["tools"]));
        }
        ensure!(
            names(&self.rpc("", "tools/list", json!({})).await?["tools"], "name") == united,
            "/mcp is not the union of its protocols"
        );
        ensure!(
            united.iter().map(|name| name.as_str()).collect::<BTreeSet<_>>().len() == united.len(),
            "a tool is on two endpoints"
        );
        say(format!("ok  the catalogs agree on {} tools in {} protocols", tools.len(), items(protocols).len()));
        Ok(tools)
    }

    async fn get(&self, path: &str) -> anyhow::Result<Value> {
        let body =
            fetch(self.client.get(format!("{}{path}", self.origin))).await.with_context(|| format!("GET {path}"))?;
        serde_json::from_slice(&body).with_context(|| format!("{path} is not JSON"))
    }

    async fn rpc(&self, slug: &str, method: &str, params: Value) -> anyhow::Result<Value> {
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
        let request = self
            .client
            .post(format!("{}/mcp/{slug}", self.origin))
            .header("content-type", "application/json")
            .body(message);
        let mut reply: Value =
            serde_json::from_slice(&fetch(request).await.with_context(|| format!("{method} on /mcp/{slug}"))?)?;
        reply.get_mut("result").map(Value::take).with_context(|| format!("{method} on /mcp/{slug} has no result"))
    }
}

async fn fetch(request: RequestBuilder) -> anyhow::Result<Vec<u8>> {
    let (mut response, mut body) = (request.header("accept", "application/json").send().await?, Vec::new());
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        ensure!(body.len() <= MAX_REPLY_BYTES, "the reply is over {MAX_REPLY_BYTES} bytes");
    }
    ensure!(
        response.status().is_success(),
        "HTTP {}: {}",
        response.status(),
        excerpt(&String::from_utf8_lossy(&body), 300)
    );
    Ok(body)
}
