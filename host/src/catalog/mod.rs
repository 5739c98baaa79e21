//! What is served: an immutable set of protocols, and the endpoints that select from it.

mod arguments;
mod endpoint;
mod formats;
mod instructions;
mod numbers;
mod protocol;
mod resources;
mod schema;
mod tool;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::bail;

pub(crate) use endpoint::{Endpoint, SelectionError};
pub(crate) use numbers::quote_large_integers;
pub(crate) use protocol::Protocol;
pub(crate) use tool::{MAX_UNITS, Tool};

use crate::config::Config;
use crate::sandbox::{Plugin, digest};

/// A plugin that has passed every check that needs no other plugin.
pub(crate) struct Entry {
    pub(crate) plugin: Arc<Plugin>,
    /// Of its file.
    pub(crate) digest: String,
    protocols: Vec<Arc<Protocol>>,
}

impl Entry {
    pub(crate) fn new(plugin: Plugin, digest: String, config: &Config) -> anyhow::Result<Self> {
        let plugin = Arc::new(plugin);
        let protocols =
            (0..plugin.manifest.protocols.len()).map(|index| Protocol::new(&plugin, index, config).map(Arc::new));
        let entry = Self { protocols: protocols.collect::<anyhow::Result<_>>()?, plugin, digest };
        let mut names: Vec<_> = entry.protocols.iter().flat_map(|protocol| protocol.exclusive_names()).collect();
        names.sort();
        if let Some([name, _]) = names.array_windows().find(|[first, second]| first == second) {
            bail!("it has the {name} twice");
        }
        Ok(entry)
    }

    pub(crate) fn name(&self) -> &str {
        &self.plugin.manifest.name
    }

    fn is_among(&self, names: &[String]) -> bool {
        names.iter().any(|name| name == self.name())
    }

    fn names(&self) -> impl Iterator<Item = String> {
        let of_protocols = self.protocols.iter().flat_map(|it| it.exclusive_names().chain(it.resource_names()));
        [format!("plugin name `{}`", self.name())].into_iter().chain(of_protocols)
    }
}

/// Collects plugins, and refuses a newcomer that wants a name that is taken.
#[derive(Default)]
pub(crate) struct CatalogBuilder {
    entries: Vec<Arc<Entry>>,
    holders: HashMap<String, Arc<Entry>>,
}

impl CatalogBuilder {
    /// `replaces` names the plugins that give way to this one.
    pub(crate) fn check(&self, entry: &Entry, replaces: &[String]) -> anyhow::Result<()> {
        for name in entry.names() {
            if let Some(holder) = self.holders.get(&name).filter(|holder| !holder.is_among(replaces)) {
                let (holder, newcomer) = (holder.name(), entry.name());
                bail!(
                    "the {name} is taken by `{holder}`; to replace that, set plugins.{newcomer}.replaces = [\"{holder}\"]"
                );
            }
        }
        Ok(())
    }

    pub(crate) fn add(&mut self, entry: &Arc<Entry>, replaces: &[String]) -> anyhow::Result<()> {
        self.check(entry, replaces)?;
        if !replaces.is_empty() {
            self.entries.retain(|holder| !holder.is_among(replaces));
            self.holders.retain(|_, holder| !holder.is_among(replaces));
        }
        self.holders.extend(entry.names().map(|name| (name, Arc::clone(entry))));
        self.entries.push(Arc::clone(entry));
        Ok(())
    }

    pub(crate) fn build(self, config: &Config) -> Catalog {
        let mut protocols: Vec<_> = self.entries.iter().flat_map(|entry| entry.protocols.iter().cloned()).collect();
        protocols.sort_by_key(|it| (!it.plugin.bundled, it.about().order, it.slug().to_owned()));
        let facts =
            self.entries.iter().find(|entry| entry.name() == config.token_facts && entry.plugin.manifest.token_facts);
        let hashes: String = protocols.iter().map(|protocol| protocol.hash.as_str()).collect();
        Catalog {
            all: protocols.iter().filter(|protocol| protocol.in_mcp).cloned().collect(),
            positions: protocols.iter().enumerate().map(|(position, it)| (it.slug().to_owned(), position)).collect(),
            token_facts: facts.map(|entry| Arc::clone(&entry.plugin)),
            revision: digest(hashes.as_bytes())[..12].to_owned(),
            origin: config.origin(),
            server_name: config.server_name.clone(),
            protocols,
            entries: self.entries,
        }
    }
}

pub(crate) struct Catalog {
    /// In canonical order.
    pub(crate) protocols: Vec<Arc<Protocol>>,
    pub(crate) entries: Vec<Arc<Entry>>,
    pub(crate) token_facts: Option<Arc<Plugin>>,
    pub(crate) revision: String,
    pub(crate) origin: String,
    pub(crate) server_name: String,
    /// Those on `/mcp`.
    all: Arc<[Arc<Protocol>]>,
    positions: HashMap<String, usize>,
}

impl Catalog {
    /// Whether `entry` could join, once the plugins named in `replaces` have given way.
    pub(crate) fn has_room_for(&self, entry: &Entry, replaces: &[String]) -> anyhow::Result<()> {
        let mut builder = CatalogBuilder::default();
        self.entries.iter().try_for_each(|serving| builder.add(serving, &[]))?;
        builder.check(entry, replaces)
    }
}
