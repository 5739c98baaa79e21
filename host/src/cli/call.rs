//! `plansmith call`.

use anyhow::Context;
use clap::Args;
use serde_json::Value;
use tokio::runtime::Runtime;

use super::say;
use super::setup::{self, Folders, PolicyFlags};
use crate::artifacts::{envelopes, inline_body};
use crate::host::Host;
use crate::limits::Caller;

#[derive(Args)]
#[command(
    after_help = r#"Standard output is the result alone, as JSON. The bodies behind its references go to standard error.

Example:
  plansmith call prepare_wrap_unwrap '{"chain_id":"1","sender":"0x1111111111111111111111111111111111111111","direction":"wrap","amount":"1"}'"#
)]
pub(super) struct Call {
    /// The tool's name
    tool: String,
    /// Its arguments, as a JSON object
    #[arg(default_value = "{}")]
    arguments: String,
    /// The protocol, where two have a tool of this name
    #[arg(long, value_name = "SLUG")]
    protocol: Option<String>,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl Call {
    pub(super) fn run(self, folders: &Folders) -> anyhow::Result<()> {
        let arguments = serde_json::from_str(&self.arguments).context("the arguments are not JSON")?;
        let (config, runtime) = (folders.load()?, Runtime::new()?);
        setup::start_log(&config);
        let host = setup::start_host(config, &runtime, false)?;
        let catalog = host.catalog.load_full();
        let endpoint =
            self.protocol.as_ref().map_or_else(|| catalog.serving(&self.tool), |slug| catalog.protocol(slug))?;
        let endpoint = self.policy.bind(endpoint)?;
        let tool = endpoint.tool(&self.tool).with_context(|| format!("that protocol has no tool {:?}", self.tool))?;
        runtime.block_on(async {
            let result = host
                .call(&endpoint, tool, arguments, Caller::LOCAL)
                .await
                .inspect_err(|failure| say(failure.to_json()))?;
            say(format!("{result:#}"));
            for envelope in envelopes(&result) {
                let body: Value =
                    serde_json::from_slice(&body_of(&host, envelope).await.context("a reference does not resolve")?)?;
                eprintln!("\n{}:\n{body:#}", envelope["artifact_type"].as_str().unwrap_or_default());
            }
            Ok(())
        })
    }
}

async fn body_of(host: &Host, envelope: &Value) -> Option<Vec<u8>> {
    if let Some(body) = inline_body(envelope) {
        return Some(body);
    }
    let id = envelope["url"].as_str()?.rsplit('/').next()?.parse().ok()?;
    Some(host.artifacts.fetch(id).await.ok()??.body)
}
