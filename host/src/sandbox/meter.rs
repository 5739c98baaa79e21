//! Counts one instance's memory and CPU time, and its plugin's in all.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use serde_json::json;
use wasmtime::{ResourceLimiter, UpdateDeadline};

use super::compile::MAX_TABLE_ELEMENTS;
use crate::config::SandboxConfig;
use crate::failure::Failure;

/// A running instance gives way to other calls this often.
pub(super) const TICK: Duration = Duration::from_millis(5);
/// An instance is heavy from this many ticks on.
const HEAVY_TICKS: u32 = 3;

/// Ends the instance that hits the named limit.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the plugin exceeded its limit on {0}")]
pub(super) struct Exceeded(pub(super) &'static str);

impl Exceeded {
    pub(super) fn failure(self) -> Failure {
        Failure::new("plugin_limit_exceeded", self.to_string()).details(json!({ "limit": self.0 }))
    }
}

/// Takes `amount` out of what is `left` of a limit.
pub(super) fn spend(left: &mut usize, amount: usize, limit: &'static str) -> Result<(), Exceeded> {
    *left = left.checked_sub(amount).ok_or(Exceeded(limit))?;
    Ok(())
}

/// What all of one plugin's instances use together.
#[derive(Default)]
pub(super) struct Usage {
    memory_bytes: AtomicUsize,
    heavy_instances: AtomicU32,
}

pub(super) struct Meter {
    pub(super) limits: SandboxConfig,
    usage: Arc<Usage>,
    memory_bytes: usize,
    ticks: u32,
    heavy: bool,
}

impl Meter {
    pub(super) fn new(limits: SandboxConfig, usage: Arc<Usage>) -> Self {
        Self { limits, usage, memory_bytes: 0, ticks: 0, heavy: false }
    }

    /// A plugin's heavy instances rest in turn, so that together they take about one core however many spin.
    pub(super) fn tick(&mut self) -> wasmtime::Result<UpdateDeadline> {
        self.ticks += 1;
        if TICK * self.ticks > Duration::from_millis(self.limits.cpu_ms) {
            return Err(Exceeded("CPU time").into());
        }
        if self.ticks >= HEAVY_TICKS && !std::mem::replace(&mut self.heavy, true) {
            self.usage.heavy_instances.fetch_add(1, Relaxed);
        }
        let others = if self.heavy { self.usage.heavy_instances.load(Relaxed) - 1 } else { 0 };
        Ok(UpdateDeadline::YieldCustom(
            1,
            if others == 0 {
                Box::pin(tokio::task::yield_now())
            } else {
                Box::pin(tokio::time::sleep(TICK * others * 2))
            },
        ))
    }

    /// An instance that waits for an upstream is not competing for a core.
    pub(super) fn rest(&mut self) {
        if std::mem::take(&mut self.heavy) {
            self.usage.heavy_instances.fetch_sub(1, Relaxed);
        }
    }
}

impl ResourceLimiter for Meter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        let more = desired.saturating_sub(current);
        if self.memory_bytes.saturating_add(more) > self.limits.memory_bytes {
            return Err(Exceeded("memory").into());
        }
        self.memory_bytes += more;
        if self.usage.memory_bytes.fetch_add(more, Relaxed) + more > self.limits.plugin_memory_bytes {
            return Err(Exceeded("memory for all its running calls").into());
        }
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(desired <= MAX_TABLE_ELEMENTS)
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.rest();
        self.usage.memory_bytes.fetch_sub(self.memory_bytes, Relaxed);
    }
}
