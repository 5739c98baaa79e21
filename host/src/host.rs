//! The services that every front end shares, and the one path that a tool call takes through them.

use std::sync::Arc;
use std::time::Instant;

use arc_swap::ArcSwap;
use plansmith_manifest::PolicySupport;
use serde_json::Value;

use crate::artifacts::Artifacts;
use crate::catalog::{Catalog, CatalogBuilder, Endpoint, Protocol, Tool};
use crate::config::Config;
use crate::egress::{Egress, Transport};
use crate::failure::Failure;
use crate::files::open_data_folder;
use crate::guard::{FactsSource, Issuer};
use crate::limits::{Caller, Limiter};
use crate::metrics::Metrics;
use crate::sandbox::{Plugin, Sandbox, Services, Visit};
use crate::state::StateStore;
use crate::valkey::Valkey;

pub(crate) struct Host {
    pub(crate) config: Config,
    pub(crate) sandbox: Arc<Sandbox>,
    pub(crate) services: Arc<Services>,
    pub(crate) artifacts: Artifacts,
    pub(crate) limiter: Limiter,
    pub(crate) catalog: ArcSwap<Catalog>,
}

impl Host {
    /// A host with an empty catalog. `serving` says whether this process answers artifact links.
    pub(crate) fn new(
        config: Config,
        sandbox: Arc<Sandbox>,
        transport: Transport,
        serving: bool,
    ) -> anyhow::Result<Self> {
        let valkey_url = config.valkey_url.as_ref().map(|source| config.secret(source)).transpose()?.flatten();
        let valkey = valkey_url.map(|url| Valkey::new(&url)).transpose()?.map(Arc::new);
        let services = Services {
            egress: Egress::new(config.egress, transport),
            state: match &valkey {
                Some(valkey) => StateStore::Shared(Arc::clone(valkey)),
                None => StateStore::Files(Arc::new(open_data_folder(&config.data_dir, "state")?)),
            },
            metrics: if serving && config.metrics_listen.is_some() { Metrics::enabled() } else { Metrics::default() },
            fixed_time: config.environment.fixed_time()?,
        };
        Ok(Self {
            sandbox,
            services: Arc::new(services),
            artifacts: Artifacts::open(&config, serving)?,
            limiter: Limiter::new(config.limits.clone(), valkey),
            catalog: ArcSwap::from_pointee(CatalogBuilder::default().build(&config)),
            config,
        })
    }

    pub(crate) fn visit(&self, plugin: &Arc<Plugin>, caller: Caller) -> Visit {
        Visit { plugin: Arc::clone(plugin), services: Arc::clone(&self.services), caller, issuer: None }
    }

    /// Validates, runs the plugin, checks what it made, and stores that.
    pub(crate) async fn call(
        &self,
        endpoint: &Endpoint,
        (protocol, tool): (&Protocol, &Tool),
        arguments: Value,
        caller: Caller,
    ) -> Result<Value, Failure> {
        let (plugin, started) = (&protocol.plugin, Instant::now());
        let outcome = async {
            let mut issuer = Issuer::new(
                Arc::clone(&tool.entry),
                Arc::clone(&plugin.rules),
                tool.accept(arguments)?,
                endpoint.policy,
            );
            if !endpoint.policy.is_empty() && protocol.about().policy != PolicySupport::Plugin {
                issuer = issuer.enforcing(self.facts_source(&endpoint.catalog, caller))?;
            }
            let (answer, mut issuer) =
                self.sandbox.call(Visit { issuer: Some(issuer), ..self.visit(plugin, caller) }).await;
            if let Some(breach) = issuer.as_mut().and_then(Issuer::fatal_breach) {
                return Err(breach);
            }
            let mut result = tool.read_result(&answer?)?;
            let issuer = issuer.ok_or_else(|| Failure::new("internal_error", "the call's artifacts were lost"))?;
            issuer.finish(&mut result, &plugin.manifest.name, &self.artifacts).await?;
            Ok(result)
        }
        .await;
        let (plugin, tool, failure) = (&plugin.manifest.name, &tool.entry.name, outcome.as_ref().err());
        self.services.metrics.call(plugin, tool, failure, started.elapsed());
        tracing::debug!(plugin, tool, outcome = failure.map_or("ok", |failure| &failure.code), "tool call");
        outcome
    }

    fn facts_source(&self, catalog: &Catalog, caller: Caller) -> FactsSource {
        let (sandbox, services, plugin) =
            (Arc::clone(&self.sandbox), Arc::clone(&self.services), catalog.token_facts.clone());
        Box::new(move |tokens| {
            let visit =
                plugin.clone().map(|plugin| Visit { plugin, services: Arc::clone(&services), caller, issuer: None });
            let sandbox = Arc::clone(&sandbox);
            Box::pin(async move {
                let Some(visit) = visit else { return Default::default() };
                let facts = sandbox.token_facts(visit, &tokens).await;
                let facts =
                    facts.inspect_err(|failure| tracing::warn!(code = %failure.code, "token facts are unavailable"));
                let facts = facts.ok().filter(|facts| facts.len() == tokens.len()).unwrap_or_default();
                tokens.into_iter().zip(facts).collect()
            })
        })
    }
}
