//! A protocol, ready to serve.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, ensure};
use plansmith_manifest::{self as manifest, Resource};

use super::{Tool, resources};
use crate::config::Config;
use crate::sandbox::{Plugin, digest};

pub(crate) struct Protocol {
    pub(crate) plugin: Arc<Plugin>,
    index: usize,
    pub(crate) tools: Vec<Tool>,
    positions: HashMap<String, usize>,
    /// Its part of `tools/list`, written once: the tools' JSON, joined by commas.
    pub(super) listing: String,
    /// Of the listing.
    pub(super) hash: String,
    /// The manifest's, and its skills' files.
    pub(super) resources: Vec<Resource>,
    pub(super) in_mcp: bool,
}

impl Protocol {
    pub(super) fn new(plugin: &Arc<Plugin>, index: usize, config: &Config) -> anyhow::Result<Self> {
        let about = &plugin.manifest.protocols[index];
        let min_cost = if plugin.bundled { 0 } else { config.limits.dropped_min_cost };
        let tool = |tool: &manifest::Tool| Tool::new(tool, min_cost).with_context(|| format!("tool `{}`", tool.name));
        let tools: Vec<_> = about.tools.iter().map(tool).collect::<anyhow::Result<_>>()?;
        let positions: HashMap<_, _> =
            tools.iter().enumerate().map(|(at, tool)| (tool.entry.name.clone(), at)).collect();
        ensure!(positions.len() == tools.len(), "protocol `{}` has a tool name twice", about.slug);
        let listing = tools.iter().map(Tool::listed).collect::<Result<Vec<_>, _>>()?.join(",");
        Ok(Self {
            plugin: Arc::clone(plugin),
            index,
            tools,
            positions,
            hash: digest(listing.as_bytes()),
            listing,
            resources: resources::of_protocol(about)?,
            in_mcp: !about.standalone && config.plugin(&plugin.manifest.name).in_mcp,
        })
    }

    pub(crate) fn about(&self) -> &manifest::Protocol {
        &self.plugin.manifest.protocols[self.index]
    }

    pub(crate) fn slug(&self) -> &str {
        &self.about().slug
    }

    pub(super) fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.get(*self.positions.get(name)?)
    }

    /// The names that no other protocol may have, each with its kind.
    pub(super) fn exclusive_names(&self) -> impl Iterator<Item = String> {
        let about = self.about();
        let tools = about.tools.iter().filter(|_| !about.standalone).map(|tool| format!("tool name `{}`", tool.name));
        let skills = about.skills.iter().map(|skill| format!("skill `{}`", skill.name));
        [format!("slug `{}`", about.slug)].into_iter().chain(tools).chain(skills)
    }

    /// The names that no other plugin may have.
    pub(super) fn resource_names(&self) -> impl Iterator<Item = String> {
        let templates = self.about().resource_templates.iter().map(|template| &template.uri_template);
        let uris = self.resources.iter().map(|resource| &resource.uri).chain(templates);
        uris.filter(|_| !self.about().standalone).map(|uri| format!("resource URI `{uri}`"))
    }
}
