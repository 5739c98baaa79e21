//! Runs plugins: a fresh instance for every call, within limits on memory, time and output.

mod bindings;
mod compile;
mod imports;
mod instance;
mod meter;
mod plugin;

use std::sync::Arc;
use std::time::Duration;

use plansmith_guard::{Token, TokenFacts};
use tokio::sync::Semaphore;
use wasmtime::Store;
use wasmtime::component::{Instance, Linker};

use bindings::types;
use compile::Compiler;
pub(crate) use compile::{Component, digest};
use instance::InstanceState;
pub(crate) use instance::{Services, Visit};
use meter::Exceeded;
pub(crate) use plugin::Plugin;

use crate::catalog::quote_large_integers;
use crate::config::{Config, SandboxConfig};
use crate::failure::{Failure, excerpt};
use crate::guard::{self, Issuer};

/// How long a call waits for an instance before it is told that the server is busy.
const SLOT_PATIENCE: Duration = Duration::from_millis(500);
/// Describing builds every schema, so it does not answer to the limits that the operator sets for a call.
const DESCRIBE_MS: u64 = 15_000;
const MAX_MANIFEST_BYTES: usize = 8 << 20;
const MAX_MESSAGE_CHARACTERS: usize = 2000;

pub(crate) struct Sandbox {
    compiler: Compiler,
    linker: Linker<InstanceState>,
    limits: SandboxConfig,
    slots: Semaphore,
}

impl Sandbox {
    pub(crate) fn new(config: &Config) -> anyhow::Result<Self> {
        let compiler = Compiler::new(config)?;
        let linker = bindings::linker(compiler.engine()).map_err(|cause| anyhow::anyhow!("{cause:#}"))?;
        Ok(Self {
            compiler,
            linker,
            limits: config.sandbox,
            slots: Semaphore::new(config.sandbox.instances.get() as usize),
        })
    }

    /// Compiles, or takes from the cache, and links. It blocks, for seconds if the component is large.
    pub(crate) fn compile(&self, wasm: &[u8], digest: &str) -> anyhow::Result<Component> {
        Component::link(&self.compiler.compile(wasm, digest)?, &self.linker)
    }

    /// A fresh mapping of a cached component, in which the code that `describe` ran is not resident.
    pub(crate) fn remap(&self, digest: &str) -> Option<Component> {
        Component::link(&self.compiler.cached(digest)?, &self.linker).ok()
    }

    /// The manifest's text. No import answers, so describing a stranger's plugin grants it nothing.
    pub(crate) async fn describe(&self, component: &Component) -> Result<String, Failure> {
        let describe = async |store: &mut Store<_>, instance: Instance| {
            component.tools.load(&mut *store, &instance)?.call_describe(store).await
        };
        within(self.run(component, self.state_at_load(), describe).await?.0, MAX_MANIFEST_BYTES)
    }

    /// Fails with what the plugin finds wrong in one of the operator's settings.
    pub(crate) async fn check_settings(&self, plugin: &Plugin) -> anyhow::Result<()> {
        let Some(export) = &plugin.component.setting_check else { return Ok(()) };
        for (name, value) in &plugin.settings {
            let check = async |store: &mut Store<_>, instance: Instance| {
                export.load(&mut *store, &instance)?.call_check(store, name, value).await
            };
            let outcome = self.run(&plugin.component, self.state_at_load(), check).await;
            if let Err(problem) = outcome.map_or_else(|failure| Err(failure.message), |(verdict, _)| verdict) {
                anyhow::bail!("setting `{name}`: {}", excerpt(&problem, MAX_MESSAGE_CHARACTERS));
            }
        }
        Ok(())
    }

    fn state_at_load(&self) -> InstanceState {
        InstanceState::new(SandboxConfig { cpu_ms: DESCRIBE_MS, wall_ms: DESCRIBE_MS, ..self.limits }, None)
    }

    /// The tool's result, and the issuer with what it was asked to issue.
    pub(crate) async fn call(&self, visit: Visit) -> (Result<String, Failure>, Option<Issuer>) {
        let Some(issuer) = &visit.issuer else {
            return (Err(Failure::new("internal_error", "no tool is named")), None);
        };
        let (name, arguments) = (issuer.tool.name.clone(), issuer.arguments.to_string());
        let connection = types::Connection {
            wallet: issuer.policy.wallet.map(alloy_primitives::hex::encode_prefixed),
            max_usd_cents: issuer.policy.max_usd_cents,
            listed_only: issuer.policy.listed_only,
        };
        let component = Arc::clone(&visit.plugin.component);
        let call = async |store: &mut Store<_>, instance: Instance| {
            component.tools.load(&mut *store, &instance)?.call_call(store, &name, &arguments, &connection).await
        };
        match self.visit(visit, call).await {
            Ok((outcome, issuer)) => {
                (self.answer(outcome).and_then(|text| within(text, self.limits.result_bytes)), issuer)
            }
            Err(failure) => (Err(failure), None),
        }
    }

    pub(crate) async fn read_resource(&self, visit: Visit, uri: &str) -> Result<Option<String>, Failure> {
        let Some(export) = visit.plugin.component.resources.clone() else { return Ok(None) };
        let read = async |store: &mut Store<_>, instance: Instance| {
            export.load(&mut *store, &instance)?.call_read(store, uri).await
        };
        let text = self.answer(self.visit(visit, read).await?.0)?;
        text.iter().try_for_each(|text| guard::check_text(text))?;
        text.map(|text| within(text, self.limits.result_bytes)).transpose()
    }

    pub(crate) async fn complete(
        &self,
        visit: Visit,
        [template, variable, prefix]: [&str; 3],
        known: &[(String, String)],
    ) -> Result<Vec<String>, Failure> {
        let Some(export) = visit.plugin.component.resources.clone() else { return Ok(Vec::new()) };
        let complete = async |store: &mut Store<_>, instance: Instance| {
            export.load(&mut *store, &instance)?.call_complete(store, template, variable, prefix, known).await
        };
        Ok(self.visit(visit, complete).await?.0)
    }

    pub(crate) async fn token_facts(&self, visit: Visit, tokens: &[Token]) -> Result<Vec<TokenFacts>, Failure> {
        let Some(export) = visit.plugin.component.token_facts.clone() else { return Ok(Vec::new()) };
        let to_wit = |token: &Token| types::Token { chain_id: token.chain_id, address: token.address.to_string() };
        let tokens: Vec<_> = tokens.iter().map(to_wit).collect();
        let look_up = async |store: &mut Store<_>, instance: Instance| {
            export.load(&mut *store, &instance)?.call_lookup(store, &tokens).await
        };
        let facts = self.answer(self.visit(visit, look_up).await?.0)?.into_iter();
        Ok(facts.map(|it| TokenFacts { listed: it.listed, decimals: it.decimals, usd_price: it.usd_price }).collect())
    }

    async fn visit<T>(
        &self,
        visit: Visit,
        body: impl AsyncFnOnce(&mut Store<InstanceState>, Instance) -> wasmtime::Result<T>,
    ) -> Result<(T, Option<Issuer>), Failure> {
        let plugin = Arc::clone(&visit.plugin);
        let slots = async { Some((plugin.slots.acquire().await.ok()?, self.slots.acquire().await.ok()?)) };
        let _slots = tokio::time::timeout(SLOT_PATIENCE, slots).await.ok().flatten().ok_or_else(busy)?;
        self.run(&plugin.component, InstanceState::new(self.limits, Some(visit)), body).await
    }

    async fn run<T>(
        &self,
        component: &Component,
        state: InstanceState,
        body: impl AsyncFnOnce(&mut Store<InstanceState>, Instance) -> wasmtime::Result<T>,
    ) -> Result<(T, Option<Issuer>), Failure> {
        let (usage, limits) = (Arc::clone(&state.meter.usage), state.meter.limits);
        let mut store = state.into_store(self.compiler.engine());
        let work = async {
            let instance = component.pre.instantiate_async(&mut store).await?;
            body(&mut store, instance).await
        };
        let work = usage.pace(Duration::from_millis(limits.cpu_ms), work);
        let outcome = tokio::time::timeout(Duration::from_millis(limits.wall_ms), work).await;
        match outcome.unwrap_or_else(|_| Err(Exceeded("wall time").into())) {
            Ok(value) => Ok((value, store.data_mut().visit.as_mut().and_then(|visit| visit.issuer.take()))),
            Err(error) => Err(store.data().explain(&error)),
        }
    }

    /// A plugin's refusal is as untrusted as its result.
    fn answer<T>(&self, outcome: Result<T, types::Failure>) -> Result<T, Failure> {
        let failure = match outcome {
            Ok(value) => return Ok(value),
            Err(failure) => failure,
        };
        let well_formed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
        if !(1..=64).contains(&failure.code.len()) || !failure.code.bytes().all(well_formed) {
            return Err(Failure::invalid_result("its error code is not 1 to 64 characters from A-Za-z0-9_.-"));
        }
        let details = failure.details.map(|text| within(text, self.limits.result_bytes)).transpose()?;
        let mut details =
            details.map(|text| serde_json::from_str(&text)).transpose().map_err(Failure::invalid_result)?;
        details.iter_mut().for_each(quote_large_integers);
        let failure =
            Failure { code: failure.code.into(), message: excerpt(&failure.message, MAX_MESSAGE_CHARACTERS), details };
        guard::check_refusal(&failure)?;
        Err(failure)
    }
}

fn within(text: String, most_bytes: usize) -> Result<String, Failure> {
    if text.len() > most_bytes { Err(Exceeded("result size").failure()) } else { Ok(text) }
}

fn busy() -> Failure {
    Failure::retryable("busy", "too many calls of this plugin are running; try again in a moment")
}
