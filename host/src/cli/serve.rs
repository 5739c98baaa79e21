//! `plansmith serve`.

use std::net::SocketAddr;
use std::sync::Arc;

use clap::Args;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use url::Url;

use super::setup::{self, Folders};
use crate::http;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  plansmith serve\n  plansmith serve --listen 0.0.0.0:8787 --public-url https://plans.example.org"
)]
pub(super) struct Serve {
    /// The address to listen on [default: 127.0.0.1:8787]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    /// Where wallets reach this server. Without it, references are data: URIs
    #[arg(long, value_name = "URL")]
    public_url: Option<Url>,
    /// Turn off the budgets for each caller
    #[arg(long)]
    no_rate_limits: bool,
}

impl Serve {
    pub(super) fn run(self, folders: &Folders) -> anyhow::Result<()> {
        let mut config = folders.load()?;
        config.public_url = self.public_url.or(config.public_url);
        config.limits.enabled &= !self.no_rate_limits;
        config.check()?;
        // The usual soft limit of 1,024 files would run out before the limit on connections.
        let _ = rlimit::increase_nofile_limit(u64::from(config.limits.max_connections.get()) * 2 + 1024);
        let runtime = Runtime::new()?;
        let (listener, metrics) = {
            let _inside = runtime.enter();
            (http::bind(self.listen.unwrap_or(config.listen))?, config.metrics_listen.map(http::bind).transpose()?)
        };
        config.listen = listener.local_addr()?;
        setup::start_log(&config);
        let host = setup::start_host(config, &runtime, true)?;
        setup::report_setup(&host);
        if let Some(metrics) = metrics {
            runtime.spawn(http::serve_metrics(metrics, Arc::clone(&host)));
        }
        runtime.block_on(async {
            let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
            let stop = async move {
                tokio::select! {
                    _ = terminate.recv() => {}
                    _ = interrupt.recv() => {}
                }
            };
            tracing::info!(listen = %host.config.listen, "serving {}/mcp", host.config.origin());
            Ok(tokio::spawn(http::serve(listener, host, stop)).await?)
        })
    }
}
