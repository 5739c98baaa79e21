//! What the operator has granted each dropped plugin, with a copy of the version that it was granted to.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use cap_std::fs::Dir;
use plansmith_manifest::Manifest;
use serde::{Deserialize, Serialize};

use crate::files::{lock, names_ending, open_data_folder, unix_millis, write_atomically};
use crate::sandbox::digest;

const FORMAT_VERSION: u32 = 1;

/// Stored as `grants/<name>.json`, beside `<name>.<digest>.wasm`. It outlasts its file, so that deleting and copying
/// is an update like any other.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Grant {
    version: u32,
    pub(crate) file: String,
    pub(super) digest: String,
    /// When the plugin was first granted anything.
    pub(super) since_ms: u64,
    pub(crate) manifest: Arc<Manifest>,
}

impl Grant {
    fn copy_name(&self) -> String {
        format!("{}.{}.wasm", self.manifest.name, self.digest)
    }
}

/// A file answers to the grant of its plugin's name, or else of its own name: renaming neither escapes a hold.
pub(super) fn governing<'a>(grants: &'a [Grant], file: &str, plugin: Option<&str>) -> Option<&'a Grant> {
    let by_name = grants.iter().find(|grant| Some(grant.manifest.name.as_str()) == plugin);
    by_name.or_else(|| grants.iter().find(|grant| grant.file == file))
}

pub(crate) struct Grants(pub(super) Dir);

impl Grants {
    pub(super) const FOLDER: &str = "grants";

    pub(crate) fn open(data_dir: &Path) -> anyhow::Result<Self> {
        open_data_folder(data_dir, Self::FOLDER).map(Self)
    }

    /// Several processes may share the folders.
    pub(crate) fn lock(&self) -> anyhow::Result<std::fs::File> {
        lock(&self.0, ".lock").context("cannot lock the grants")
    }

    /// An unreadable grant is an error: taking it for none would grant whatever the file now asks for.
    pub(crate) fn all(&self) -> anyhow::Result<Vec<Grant>> {
        let read = |name: &String| {
            let grant: Grant = serde_json::from_slice(&self.0.read(name)?)?;
            ensure!(grant.version == FORMAT_VERSION, "it was written by a later plansmith");
            Ok(grant)
        };
        let names = names_ending(&self.0, ".json")?;
        names
            .iter()
            .map(|name| read(name).with_context(|| format!("cannot read grants/{name} in the data folder")))
            .collect()
    }

    pub(super) fn component(&self, grant: &Grant) -> anyhow::Result<Vec<u8>> {
        let wasm = self.0.read(grant.copy_name())?;
        ensure!(digest(&wasm) == grant.digest, "the kept copy has changed");
        Ok(wasm)
    }

    pub(super) fn record(
        &self,
        file: &str,
        manifest: &Arc<Manifest>,
        wasm: &[u8],
        grants: &mut Vec<Grant>,
    ) -> anyhow::Result<()> {
        let since_ms = governing(grants, file, Some(&manifest.name)).map_or_else(unix_millis, |grant| grant.since_ms);
        let (file, manifest) = (file.to_owned(), Arc::clone(manifest));
        let grant = Grant { version: FORMAT_VERSION, file, digest: digest(wasm), since_ms, manifest };
        write_atomically(&self.0, &grant.copy_name(), wasm)?;
        write_atomically(&self.0, &format!("{}.json", grant.manifest.name), &serde_json::to_vec(&grant)?)?;
        for old in grants.extract_if(.., |old| old.file == grant.file || old.manifest.name == grant.manifest.name) {
            if old.manifest.name != grant.manifest.name {
                self.revoke(&old)?;
            } else if old.digest != grant.digest {
                let _ = self.0.remove_file(old.copy_name());
            }
        }
        grants.push(grant);
        Ok(())
    }

    pub(crate) fn revoke(&self, grant: &Grant) -> anyhow::Result<()> {
        self.0.remove_file(format!("{}.json", grant.manifest.name))?;
        let _ = self.0.remove_file(grant.copy_name());
        Ok(())
    }
}
