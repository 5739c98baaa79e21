//! `plansmith stdio`: one message a line, answered concurrently.

use std::io::{BufRead, Read};
use std::sync::Arc;

use clap::Args;
use rmcp::model::ErrorData;
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;

use super::say;
use super::setup::{self, Folders, PolicyFlags};
use crate::catalog::Endpoint;
use crate::host::Host;
use crate::limits::Caller;
use crate::mcp::{self, Exchange, MAX_LARGE_BODY_BYTES, Messages};

const MAX_IN_FLIGHT: u32 = 64;

#[derive(Args)]
#[command(after_help = "Example:\n  claude mcp add plans -- plansmith stdio --protocols ekubo --max-usd 250")]
pub(super) struct Stdio {
    /// Serve only these, as in a+b [default: all that do not stand alone]
    #[arg(long, value_name = "SLUGS")]
    protocols: Option<String>,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl Stdio {
    pub(super) fn run(self, folders: &Folders) -> anyhow::Result<()> {
        let (config, runtime) = (folders.load()?, Runtime::new()?);
        setup::start_log(&config);
        let host = setup::start_host(config, &runtime, false)?;
        self.endpoint(&host)?;
        setup::report_setup(&host);
        let (command, places) = (Arc::new(self), Arc::new(Semaphore::new(MAX_IN_FLIGHT as usize)));
        let mut input = std::io::stdin().lock();
        loop {
            let mut line = Vec::new();
            if input.by_ref().take(MAX_LARGE_BODY_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
                break;
            }
            if line.len() > MAX_LARGE_BODY_BYTES && !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            if !line.trim_ascii().is_empty() {
                let (place, command, host) =
                    (runtime.block_on(Arc::clone(&places).acquire_owned())?, Arc::clone(&command), Arc::clone(&host));
                runtime.spawn(async move { (command.answer(&host, &line).await, drop(place)) });
            }
        }
        runtime.block_on(places.acquire_many(MAX_IN_FLIGHT))?.forget();
        Ok(())
    }

    /// Chosen afresh for each message, so that a reloaded plugin takes effect.
    fn endpoint(&self, host: &Host) -> anyhow::Result<Endpoint> {
        let catalog = host.catalog.load_full();
        self.policy.bind(match &self.protocols {
            Some(names) => catalog.protocol(names).or_else(|_| catalog.facet(names))?,
            None => catalog.everything(),
        })
    }

    async fn answer(&self, host: &Host, line: &[u8]) {
        let messages = Messages::parse(line);
        let endpoint = self.endpoint(host).map_err(|problem| problem.to_string());
        let admitted = endpoint
            .and_then(|endpoint| messages.price(&endpoint).map(|_| endpoint).map_err(|(_, _, message)| message));
        let body = match admitted {
            Ok(endpoint) => {
                Exchange { host, endpoint: &endpoint, caller: Caller::LOCAL, headers: None, over_budget: None }
                    .answer(messages)
                    .await
                    .body
            }
            Err(problem) => mcp::error_body(messages.id(), &ErrorData::invalid_request(problem, None)),
        };
        if !body.is_empty() {
            say(body);
        }
    }
}
