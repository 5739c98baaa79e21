//! The engine, and the cache of compiled components.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{anyhow, bail, ensure};
use cap_std::fs::Dir;
use sha2::{Digest, Sha256};
use wasmtime::component::{self, InstancePre, Linker};
use wasmtime::{Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};

use super::InstanceState;
use super::bindings::{resources, setting_check, token_facts, tools};
use super::meter::TICK;
use crate::config::{Config, SandboxConfig};
use crate::files::{lock, names_ending, open_folder, write_atomically};

const COMPONENT_PREAMBLE: &[u8] = b"\0asm\x0d\0\x01\0";
const UNUSED_CACHE_LIFE: Duration = Duration::from_secs(30 * 86_400);
pub(super) const MAX_TABLE_ELEMENTS: usize = 100_000;

/// A file's SHA-256, in hex.
pub(crate) fn digest(bytes: &[u8]) -> String {
    alloy_primitives::hex::encode(Sha256::digest(bytes))
}

/// A component whose imports the host can satisfy.
pub(crate) struct Component {
    pub(super) pre: InstancePre<InstanceState>,
    pub(super) tools: tools::GuestIndices,
    pub(super) resources: Option<resources::GuestIndices>,
    pub(super) token_facts: Option<token_facts::GuestIndices>,
    pub(super) setting_check: Option<setting_check::GuestIndices>,
}

impl Component {
    pub(super) fn link(component: &component::Component, linker: &Linker<InstanceState>) -> anyhow::Result<Self> {
        for (import, _) in component.component_type().imports(linker.engine()) {
            ensure!(!import.starts_with("wasi:sockets/"), "it imports {import}, and plugins get no sockets");
        }
        let pre = linker.instantiate_pre(component).map_err(|cause| anyhow!("it has an unknown import: {cause:#}"))?;
        let tools = tools::GuestIndices::new(&pre)
            .map_err(|cause| anyhow!("it does not export version 1 of plansmith:plugin/tools: {cause:#}"))?;
        Ok(Self {
            tools,
            resources: resources::GuestIndices::new(&pre).ok(),
            token_facts: token_facts::GuestIndices::new(&pre).ok(),
            setting_check: setting_check::GuestIndices::new(&pre).ok(),
            pre,
        })
    }
}

pub(super) struct Compiler {
    engine: Engine,
    cache_path: PathBuf,
    /// None when the folder cannot be used: every start then compiles.
    cache: Option<Dir>,
    /// Differs between engines that cannot load each other's code.
    engine_hash: u64,
}

impl Compiler {
    pub(super) fn new(config: &Config) -> anyhow::Result<Self> {
        let engine = new_engine(&config.sandbox).map_err(|cause| anyhow!("cannot start the sandbox: {cause:#}"))?;
        let ticking = engine.weak();
        std::thread::Builder::new().name("epoch".to_owned()).spawn(move || {
            while ticking.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                std::thread::sleep(TICK);
            }
        })?;
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        let cache_path = config.cache_dir.join("compiled");
        let cache = open_folder(&cache_path).inspect_err(|cause| tracing::warn!("no compile cache: {cause:#}")).ok();
        Ok(Self { engine, cache_path, cache, engine_hash: hasher.finish() })
    }

    pub(super) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(super) fn compile(&self, wasm: &[u8], digest: &str) -> anyhow::Result<component::Component> {
        if let Some(component) = self.cached(digest) {
            return Ok(component);
        }
        if !wasm.starts_with(COMPONENT_PREAMBLE) {
            let what = if wasm.starts_with(b"\0asm\x01") { "a core module" } else { "not WebAssembly" };
            bail!("it is {what}; a plugin is a component, as the wasm32-wasip2 target builds");
        }
        // Processes that start together compile each component once.
        let _turn = self.cache.as_ref().and_then(|cache| lock(cache, &format!("{}.lock", &digest[..1])).ok());
        if let Some(component) = self.cached(digest) {
            return Ok(component);
        }
        let component = component::Component::new(&self.engine, wasm)
            .map_err(|cause| anyhow!("it is not a whole, valid component within the sandbox's limits: {cause:#}"))?;
        if let Err(cause) = self.keep(&self.file_name(digest), &component) {
            tracing::warn!("a compiled plugin was not cached: {cause:#}");
        }
        // The mapped file is shared between processes, and can be paged out.
        Ok(self.cached(digest).unwrap_or(component))
    }

    fn file_name(&self, digest: &str) -> String {
        format!("{digest}-{:016x}.cwasm", self.engine_hash)
    }

    #[allow(unsafe_code)]
    pub(super) fn cached(&self, digest: &str) -> Option<component::Component> {
        let name = self.file_name(digest);
        let file = self.cache.as_ref()?.open(&name).ok()?.into_std();
        let _ = file.set_modified(SystemTime::now());
        // SAFETY: the folder is the user's own, and its files are written only by `keep`, whole and never in place.
        unsafe { component::Component::deserialize_file(&self.engine, self.cache_path.join(name)) }.ok()
    }

    fn keep(&self, name: &str, component: &component::Component) -> anyhow::Result<()> {
        let Some(cache) = &self.cache else { return Ok(()) };
        write_atomically(cache, name, &component.serialize().map_err(|cause| anyhow!("{cause:#}"))?)?;
        for old in names_ending(cache, ".cwasm")? {
            let last_used = cache.metadata(&old).and_then(|metadata| metadata.modified());
            if last_used.is_ok_and(|time| time.into_std().elapsed().is_ok_and(|idle| idle > UNUSED_CACHE_LIFE)) {
                let _ = cache.remove_file(&old);
            }
        }
        Ok(())
    }
}

fn new_engine(limits: &SandboxConfig) -> wasmtime::Result<Engine> {
    let mut config = wasmtime::Config::new();
    config.epoch_interruption(true).wasm_backtrace_max_frames(None);
    // A few beyond the slots, for describing a plugin while all are taken.
    let instances = limits.instances.get().saturating_add(8);
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(instances)
        .total_stacks(instances)
        .total_memories(instances)
        .max_memories_per_component(1)
        .max_memory_size(limits.memory_bytes)
        .total_core_instances(instances.saturating_mul(32))
        .max_core_instances_per_component(32)
        .total_tables(instances.saturating_mul(4))
        .max_tables_per_component(4)
        .max_tables_per_module(4)
        .table_elements(MAX_TABLE_ELEMENTS)
        .max_unused_warm_slots(32)
        // Resetting only the pages that a call touched is much cheaper than faulting them in again.
        .linear_memory_keep_resident(2 << 20)
        .table_keep_resident(64 << 10)
        .pagemap_scan(Enabled::Auto);
    Engine::new(config.clone().allocation_strategy(InstanceAllocationStrategy::Pooling(pool))).or_else(|cause| {
        tracing::warn!("instances are not pooled, as under `ulimit -v`, so calls are slower: {cause:#}");
        Engine::new(config.memory_reservation(limits.memory_bytes as u64).memory_guard_size(64 << 10))
    })
}
