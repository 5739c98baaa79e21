//! All that one instance can reach.

use std::sync::Arc;
use std::time::Duration;

use wasmtime::component::ResourceTable;
use wasmtime::{Engine, Store, UpdateDeadline};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{HostWallClock, WasiCtx, WasiCtxView, WasiView};

use super::Plugin;
use super::meter::{Exceeded, Meter};
use crate::config::SandboxConfig;
use crate::egress::Egress;
use crate::failure::{Failure, excerpt};
use crate::guard::Issuer;
use crate::limits::Caller;
use crate::metrics::Metrics;
use crate::state::StateStore;

const MAX_HANDLES: usize = 1024;
const MAX_RANDOM_BYTES: u64 = 1 << 20;

/// The host's side of the imports.
pub(crate) struct Services {
    pub(crate) egress: Egress,
    pub(crate) state: StateStore,
    pub(crate) metrics: Metrics,
    pub(crate) fixed_time: Option<Duration>,
}

/// One entry into a plugin, on someone's behalf.
pub(crate) struct Visit {
    pub(crate) plugin: Arc<Plugin>,
    pub(crate) services: Arc<Services>,
    pub(crate) caller: Caller,
    /// Only a tool call can issue artifacts or make paid requests.
    pub(crate) issuer: Option<Issuer>,
}

/// What is left of the limits that imports draw on.
pub(super) struct Allowance {
    pub(super) requests: usize,
    pub(super) paid_requests: usize,
    pub(super) artifact_bytes: usize,
    pub(super) log_bytes: usize,
    pub(super) state_operations: usize,
}

pub(super) struct InstanceState {
    /// None at load, while the plugin describes itself or checks a setting.
    pub(super) visit: Option<Visit>,
    pub(super) left: Allowance,
    pub(super) meter: Meter,
    /// Built on first use: most calls never touch WASI.
    wasi: Option<Box<Wasi>>,
}

struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
    /// Where a panic's message goes.
    stderr: MemoryOutputPipe,
}

struct FixedClock(Duration);

impl HostWallClock for FixedClock {
    fn resolution(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn now(&self) -> Duration {
        self.0
    }
}

impl InstanceState {
    pub(super) fn new(limits: SandboxConfig, visit: Option<Visit>) -> Self {
        let tool = visit.as_ref().and_then(|visit| visit.issuer.as_ref()).map(|issuer| &issuer.tool);
        let left = Allowance {
            requests: limits.upstream_requests,
            paid_requests: tool.map_or(0, |tool| tool.paid_requests as usize),
            artifact_bytes: limits.artifact_bytes,
            log_bytes: limits.log_bytes,
            state_operations: 256,
        };
        let usage = visit.as_ref().map(|visit| Arc::clone(&visit.plugin.usage)).unwrap_or_default();
        Self { visit, left, meter: Meter::new(limits, usage), wasi: None }
    }

    pub(super) fn into_store(self, engine: &Engine) -> Store<Self> {
        // Overlapping lists could otherwise make the host copy far more than the instance holds.
        let most_copied = self.meter.limits.memory_bytes;
        let mut store = Store::new(engine, self);
        store.set_hostcall_fuel(most_copied);
        store.set_max_component_handles(MAX_HANDLES);
        store.limiter(|state| &mut state.meter);
        store.set_epoch_deadline(1);
        // Tokio's own yield also lets it poll for I/O, which a plain wake-up does not.
        store.epoch_deadline_callback(|_| Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))));
        store
    }

    pub(super) fn visit(&mut self) -> wasmtime::Result<&mut Visit> {
        self.visit.as_mut().ok_or_else(|| wasmtime::format_err!("no import is available at load"))
    }

    /// Logs why the instance ended. A caller learns only the kind; whoever loads the plugin gets the cause.
    pub(super) fn explain(&self, error: &wasmtime::Error) -> Failure {
        if error.is::<wasmtime::PoolConcurrencyLimitError>() {
            return super::busy();
        }
        let stderr = self.wasi.as_ref().map(|wasi| wasi.stderr.contents()).unwrap_or_default();
        let said = excerpt(String::from_utf8_lossy(&stderr).trim(), 500);
        let cause = excerpt(&error.root_cause().to_string(), 300);
        let mut failure = match error.downcast_ref::<Exceeded>() {
            Some(exceeded) => exceeded.failure(),
            None => Failure::new("plugin_failed", "the plugin crashed; the server's log has the cause"),
        };
        match &self.visit {
            Some(visit) => {
                let (plugin, tool) =
                    (&visit.plugin.manifest.name, visit.issuer.as_ref().map(|issuer| &issuer.tool.name));
                tracing::warn!(plugin, tool, cause, "{}", failure.code);
                // A panic's message may quote the caller's arguments.
                tracing::debug!(plugin, said, "plugin's standard error");
            }
            None => failure.message = format!("{cause} {said}"),
        }
        failure
    }
}

impl WasiView for InstanceState {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let wasi = self.wasi.get_or_insert_with(|| {
            let stderr = MemoryOutputPipe::new(self.meter.limits.log_bytes);
            let mut builder = WasiCtx::builder();
            builder.stderr(stderr.clone()).max_random_size(MAX_RANDOM_BYTES);
            builder.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
            if let Some(time) = self.visit.as_ref().and_then(|visit| visit.services.fixed_time) {
                builder.wall_clock(FixedClock(time));
            }
            let mut table = ResourceTable::new();
            table.set_max_capacity(MAX_HANDLES);
            Box::new(Wasi { context: builder.build(), table, stderr })
        });
        WasiCtxView { ctx: &mut wasi.context, table: &mut wasi.table }
    }
}
