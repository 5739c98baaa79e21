//! Decides which plugins serve: loads and checks them, holds updates that ask for more, and builds the catalog.

pub(crate) mod check;
pub(crate) mod doors;
mod grants;
mod package;
pub(crate) mod signature;
mod watch;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, ensure};
use cap_std::fs::{Dir, MetadataExt};
use serde::Serialize;

pub(crate) use grants::Grants;
pub(crate) use package::{Loader, MAX_FILE_BYTES, Package};
pub(crate) use watch::watch;

use crate::catalog::{Catalog, CatalogBuilder, Entry};
use crate::files::{names_ending, open_folder};

/// A plugin that is part of this program.
pub(crate) struct Bundled {
    pub(crate) name: &'static str,
    /// Worked out by the build, so that a start with a warm cache never reads the component.
    digest: &'static str,
    pub(crate) wasm: &'static [u8],
}

pub(crate) static BUNDLED: &[Bundled] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

/// What became of a plugin, or of a file in the plugin folder.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Status {
    /// None for a bundled plugin.
    pub(crate) file: Option<String>,
    pub(crate) name: Option<String>,
    #[serde(flatten)]
    pub(crate) state: State,
    /// The version that serves, which is an earlier one if the file is held or refused.
    pub(crate) serving_version: Option<String>,
    pub(crate) serving_digest: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub(crate) enum State {
    Serving,
    Disabled,
    Replaced,
    Held { asks_for: Vec<String> },
    Refused { cause: String },
}

impl State {
    fn refused(cause: &anyhow::Error) -> Self {
        Self::Refused { cause: crate::failure::excerpt(&format!("{cause:#}"), 1000) }
    }
}

/// Changes whenever a file's contents do.
type Fingerprint = (u64, u64, i64, i64);

pub(crate) struct Registry {
    loader: Loader,
    folder: Dir,
    grants: Grants,
    bundled: Vec<(&'static str, Option<Arc<Entry>>)>,
    /// By file name: the last look at it, so that an unchanged file is not loaded again.
    files: BTreeMap<String, (Fingerprint, Result<Arc<Entry>, State>)>,
    /// By digest: the granted versions that serve.
    granted: BTreeMap<String, Arc<Entry>>,
}

impl Registry {
    /// Loads the bundled plugins. It blocks.
    pub(crate) fn open(loader: Loader) -> anyhow::Result<Self> {
        let config = &loader.config;
        let (folder, grants) = (open_folder(&config.plugin_dir)?, Grants::open(&config.data_dir)?);
        let load = |plugin @ &Bundled { name, .. }: &Bundled| {
            let entry = config.plugin(name).enabled.then(|| loader.bind(&loader.open_bundled(plugin)?));
            Ok((name, entry.transpose().with_context(|| format!("plugin `{name}`"))?))
        };
        let bundled = std::thread::scope(|scope| {
            let loads: Vec<_> = BUNDLED.iter().map(|plugin| scope.spawn(|| load(plugin))).collect();
            loads
                .into_iter()
                .map(|load| load.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect::<anyhow::Result<_>>()
        })?;
        Ok(Self { loader, folder, grants, bundled, files: BTreeMap::new(), granted: BTreeMap::new() })
    }

    /// Looks at the plugin folder and builds the catalog that it calls for. It blocks.
    pub(crate) fn scan(&mut self) -> anyhow::Result<(Catalog, Vec<Status>)> {
        let (mut builder, mut outcomes) = (CatalogBuilder::default(), Vec::new());
        for (name, entry) in &self.bundled {
            entry.iter().try_for_each(|entry| builder.add(entry, &[]))?;
            outcomes.push((
                None,
                Some((*name).to_owned()),
                if entry.is_some() { State::Serving } else { State::Disabled },
                entry.clone(),
            ));
        }
        let _turn = self.grants.lock()?;
        let mut grants = self.grants.all()?;
        let files = names_ending(&self.folder, ".wasm").context("cannot read the plugin folder")?;
        self.files.retain(|file, _| files.contains(file));
        let mut candidates: Vec<_> = files.into_iter().map(|file| (self.candidate(&file), file)).collect();
        // What is granted as it stands comes first, then updates, then new files: a taken name refuses the newcomer.
        candidates.sort_by_key(|(candidate, file)| {
            let is_update = |grant: &grants::Grant| candidate.as_ref().is_ok_and(|entry| entry.digest != grant.digest);
            let grant = grants.iter().find(|grant| grant.file == *file);
            grant.map_or((true, u64::MAX), |grant| (is_update(grant), grant.since_ms))
        });
        let earlier = std::mem::take(&mut self.granted);
        for (candidate, file) in candidates {
            let name = candidate.as_ref().ok().map(|entry| entry.name().to_owned());
            let grant = grants::governing(&grants, &file, name.as_deref()).cloned();
            let admitted =
                candidate.and_then(|entry| self.admit(&mut builder, &file, entry, grant.as_ref(), &mut grants));
            let (state, serving) = match admitted {
                Ok(entry) => (State::Serving, Some(entry)),
                Err(state) => (state, grant.as_ref().and_then(|grant| self.fall_back(&mut builder, grant, &earlier))),
            };
            self.granted.extend(serving.iter().map(|entry| (entry.digest.clone(), Arc::clone(entry))));
            outcomes.push((Some(file), name.or(grant.map(|grant| grant.manifest.name.clone())), state, serving));
        }
        let catalog = builder.build(&self.loader.config);
        let status = |(file, name, state, entry): (_, _, State, Option<Arc<Entry>>)| {
            let entry = entry.filter(|entry| catalog.entries.iter().any(|serving| Arc::ptr_eq(serving, entry)));
            Status {
                file,
                name,
                state: if state == State::Serving && entry.is_none() { State::Replaced } else { state },
                serving_version: entry.as_ref().map(|entry| entry.plugin.manifest.version.clone()),
                serving_digest: entry.map(|entry| entry.digest.clone()),
            }
        };
        let statuses = outcomes.into_iter().map(status).collect();
        Ok((catalog, statuses))
    }

    /// Grants what the file asked for at the last scan, whatever was granted before.
    pub(crate) fn approve(&self, file: &str) -> anyhow::Result<()> {
        let _turn = self.grants.lock()?;
        let entry = self.files.get(file).and_then(|(_, outcome)| outcome.as_ref().ok()).context("it does not load")?;
        self.record(file, entry, &mut self.grants.all()?)
    }

    fn record(&self, file: &str, entry: &Entry, grants: &mut Vec<grants::Grant>) -> anyhow::Result<()> {
        let wasm = self.read(file)?;
        ensure!(crate::sandbox::digest(&wasm) == entry.digest, "it changed after it was checked");
        self.grants.record(file, &entry.plugin.manifest, &wasm, grants).context("its permissions cannot be recorded")
    }

    fn read(&self, file: &str) -> anyhow::Result<Vec<u8>> {
        let metadata = self.folder.metadata(file).context("it cannot be read")?;
        ensure!(
            metadata.is_file() && metadata.len() <= MAX_FILE_BYTES,
            "it is not a file of at most {MAX_FILE_BYTES} bytes"
        );
        self.folder.read(file).context("it cannot be read")
    }

    pub(crate) fn loader(&self) -> &Loader {
        &self.loader
    }

    pub(crate) fn folder(&self) -> &Dir {
        &self.folder
    }

    fn fingerprint(folder: &Dir, file: &str) -> Fingerprint {
        folder.metadata(file).map(|it| (it.ino(), it.len(), it.ctime(), it.ctime_nsec())).unwrap_or_default()
    }

    fn candidate(&mut self, file: &str) -> Result<Arc<Entry>, State> {
        let fingerprint = Self::fingerprint(&self.folder, file);
        if let Some((_, outcome)) = self.files.get(file).filter(|(seen, _)| *seen == fingerprint) {
            return outcome.clone();
        }
        let loaded = self.read(file).and_then(|wasm| self.loader.bind(&self.loader.open(&wasm)?));
        let outcome = loaded.map_err(|cause| State::refused(&cause));
        self.files.insert(file.to_owned(), (fingerprint, outcome.clone()));
        outcome
    }

    fn admit(
        &self,
        builder: &mut CatalogBuilder,
        file: &str,
        entry: Arc<Entry>,
        grant: Option<&grants::Grant>,
        grants: &mut Vec<grants::Grant>,
    ) -> Result<Arc<Entry>, State> {
        let (manifest, settings) = (&entry.plugin.manifest, self.loader.config.plugin(entry.name()));
        if !settings.enabled {
            return Err(State::Disabled);
        }
        builder.check(&entry, &settings.replaces).map_err(|cause| State::refused(&cause))?;
        if grant.is_none_or(|grant| grant.digest != entry.digest || grant.file != file) {
            let asks_for = grant.map(|grant| doors::widening(&grant.manifest, manifest)).unwrap_or_default();
            if !asks_for.is_empty() {
                return Err(State::Held { asks_for });
            }
            self.record(file, &entry, grants).map_err(|cause| State::refused(&cause))?;
        }
        builder.add(&entry, &settings.replaces).map_err(|cause| State::refused(&cause))?;
        Ok(entry)
    }

    /// The last good version, from the copy that its grant keeps.
    fn fall_back(
        &self,
        builder: &mut CatalogBuilder,
        grant: &grants::Grant,
        earlier: &BTreeMap<String, Arc<Entry>>,
    ) -> Option<Arc<Entry>> {
        let settings = self.loader.config.plugin(&grant.manifest.name);
        let load = || self.loader.bind(&self.loader.open(&self.grants.component(grant)?)?);
        let entry = earlier.get(&grant.digest).cloned().or_else(|| load().ok()).filter(|_| settings.enabled)?;
        builder.add(&entry, &settings.replaces).ok().map(|()| entry)
    }
}
