//! From a file's bytes to a plugin that could serve.

use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use plansmith_manifest::Manifest;
use tokio::runtime::Handle;

use super::{Bundled, check, signature};
use crate::catalog::Entry;
use crate::config::Config;
use crate::sandbox::{Component, Plugin, Sandbox, digest};

pub(crate) const MAX_FILE_BYTES: u64 = 128 << 20;

/// A component that has described itself, and has been granted nothing.
pub(crate) struct Package {
    pub(crate) manifest: Arc<Manifest>,
    pub(crate) digest: String,
    /// The public key whose signature the file carries.
    pub(crate) signer: Option<String>,
    pub(crate) bundled: bool,
    component: Arc<Component>,
}

/// Its methods block, so they never run on the threads that answer requests.
#[derive(Clone)]
pub(crate) struct Loader {
    pub(crate) config: Config,
    pub(crate) sandbox: Arc<Sandbox>,
    runtime: Handle,
}

impl Loader {
    pub(crate) fn new(config: Config, runtime: Handle) -> anyhow::Result<Self> {
        config.trusted_keys.iter().try_for_each(|key| signature::parse_key(key).map(drop)).context("trusted_keys")?;
        Ok(Self { sandbox: Arc::new(Sandbox::new(&config)?), config, runtime })
    }

    /// With trusted keys, nothing that another has signed is even compiled.
    pub(crate) fn open(&self, wasm: &[u8]) -> anyhow::Result<Package> {
        let signer = signature::verify(wasm)?;
        self.check_signer(signer.as_deref(), false)?;
        self.describe(wasm, digest(wasm), signer, false)
    }

    pub(crate) fn check_signer(&self, signer: Option<&str>, bundled: bool) -> anyhow::Result<()> {
        if !bundled && !self.config.trusted_keys.is_empty() {
            let signer = signer.context("it is not signed, and the config has trusted_keys")?;
            let trusted = |key: &String| signature::parse_key(key).is_ok_and(|key| key == signer);
            ensure!(
                self.config.trusted_keys.iter().any(trusted),
                "it is signed by {signer}, which is not in trusted_keys"
            );
        }
        Ok(())
    }

    /// To look at or test a file, whoever signed it.
    pub(crate) fn open_untrusted(&self, wasm: &[u8]) -> anyhow::Result<Package> {
        self.describe(wasm, digest(wasm), signature::verify(wasm)?, false)
    }

    pub(crate) fn open_bundled(&self, plugin: &Bundled) -> anyhow::Result<Package> {
        self.describe(plugin.wasm, plugin.digest.to_owned(), None, true)
    }

    fn describe(&self, wasm: &[u8], digest: String, signer: Option<String>, bundled: bool) -> anyhow::Result<Package> {
        let component = self.sandbox.compile(wasm, &digest)?;
        let text = self.runtime.block_on(self.sandbox.describe(&component));
        let manifest = check::parse(&text.map_err(|failure| anyhow!("`describe` failed: {}", failure.message))?)?;
        let component = self.sandbox.remap(&digest).unwrap_or(component);
        Ok(Package { manifest: Arc::new(manifest), digest, signer, bundled, component: Arc::new(component) })
    }

    /// Joins a package with the config, and checks its settings, its schemas and its rules for the guard.
    pub(crate) fn bind(&self, package: &Package) -> anyhow::Result<Arc<Entry>> {
        check::trust(&package.manifest, package.bundled)?;
        let plugin =
            Plugin::bind(Arc::clone(&package.component), Arc::clone(&package.manifest), package.bundled, &self.config)?;
        self.runtime.block_on(self.sandbox.check_settings(&plugin))?;
        Entry::new(plugin, package.digest.clone(), &self.config).map(Arc::new)
    }
}
