//! An endpoint: some of the catalog's protocols, under a connection's policy.

use std::sync::Arc;

use plansmith_manifest::PolicySupport;

use super::{Catalog, Protocol, Tool};
use crate::failure::excerpt;
use crate::guard::Policy;

const MAX_FACET_NAMES: usize = 20;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct SelectionError(String);

/// It keeps its catalog alive, so a call ends on the version that it began with.
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) protocols: Arc<[Arc<Protocol>]>,
    pub(crate) policy: Policy,
}

impl Catalog {
    /// `/mcp`.
    pub(crate) fn everything(self: &Arc<Self>) -> Endpoint {
        self.endpoint(Arc::clone(&self.all))
    }

    /// `/mcp/<slug>`.
    pub(crate) fn protocol(self: &Arc<Self>, slug: &str) -> Result<Endpoint, SelectionError> {
        Ok(self.endpoint([Arc::clone(&self.protocols[self.position(slug)?])].into()))
    }

    /// `/mcp?protocols=`. Names are separated by `+`, `,` or white space, and their order does not matter.
    pub(crate) fn facet(self: &Arc<Self>, names: &str) -> Result<Endpoint, SelectionError> {
        let names =
            names.split(|it: char| it == '+' || it == ',' || it.is_whitespace()).filter(|name| !name.is_empty());
        let names: Vec<_> = names.take(MAX_FACET_NAMES + 1).collect();
        if names.is_empty() || names.len() > MAX_FACET_NAMES {
            return Err(SelectionError(format!("protocols must list 1 to {MAX_FACET_NAMES} protocols")));
        }
        let mut positions = names.into_iter().map(|slug| self.position(slug)).collect::<Result<Vec<_>, _>>()?;
        positions.sort_unstable();
        positions.dedup();
        let protocols: Arc<[_]> = positions.into_iter().map(|position| Arc::clone(&self.protocols[position])).collect();
        match protocols.iter().find(|protocol| protocol.about().standalone) {
            Some(alone) => Err(SelectionError(format!("{0} stands alone, at /mcp/{0}", alone.slug()))),
            None => Ok(self.endpoint(protocols)),
        }
    }

    /// Each protocol's own endpoint, in canonical order.
    pub(crate) fn each_protocol(self: &Arc<Self>) -> impl Iterator<Item = (&Protocol, Endpoint)> {
        self.protocols.iter().map(|protocol| (&**protocol, self.endpoint([Arc::clone(protocol)].into())))
    }

    /// The endpoint of the first protocol that has this tool.
    pub(crate) fn serving(self: &Arc<Self>, tool: &str) -> Result<Endpoint, SelectionError> {
        let found = self.each_protocol().map(|(_, endpoint)| endpoint).find(|endpoint| endpoint.tool(tool).is_some());
        found.ok_or_else(|| SelectionError(format!("no protocol has a tool {:?}", excerpt(tool, 64))))
    }

    fn position(&self, slug: &str) -> Result<usize, SelectionError> {
        self.positions.get(slug).copied().ok_or_else(|| {
            let endpoints: Vec<_> = self.protocols.iter().map(|protocol| format!("/mcp/{}", protocol.slug())).collect();
            SelectionError(format!(
                "there is no protocol {:?}; the endpoints are /mcp, {}",
                excerpt(slug, 64),
                endpoints.join(", ")
            ))
        })
    }

    fn endpoint(self: &Arc<Self>, protocols: Arc<[Arc<Protocol>]>) -> Endpoint {
        Endpoint { catalog: Arc::clone(self), protocols, policy: Policy::default() }
    }
}

impl Endpoint {
    pub(crate) fn under(self, policy: Policy) -> Result<Self, String> {
        let cannot = |protocol: &&Arc<Protocol>| protocol.about().policy == PolicySupport::Unsupported;
        match (!policy.is_empty()).then(|| self.protocols.iter().find(cannot)).flatten() {
            Some(protocol) => Err(format!("{} cannot honour a wallet, maxUsd or listedOnly", protocol.slug())),
            None => Ok(Self { policy, ..self }),
        }
    }

    pub(crate) fn tool(&self, name: &str) -> Option<(&Protocol, &Tool)> {
        self.protocols.iter().find_map(|protocol| Some((&**protocol, protocol.tool(name)?)))
    }

    pub(crate) fn tool_count(&self) -> usize {
        self.protocols.iter().map(|protocol| protocol.tools.len()).sum()
    }

    pub(crate) fn slugs(&self) -> Vec<&str> {
        self.protocols.iter().map(|protocol| protocol.slug()).collect()
    }

    /// The items of `tools/list`, in pieces to be joined by commas.
    pub(crate) fn listings(&self) -> impl Iterator<Item = &str> {
        self.protocols.iter().map(|protocol| protocol.listing.as_str()).filter(|listing| !listing.is_empty())
    }

    /// The protocol of `/mcp/<slug>`.
    pub(crate) fn only(&self) -> Option<&Protocol> {
        match &*self.protocols {
            [only] if !Arc::ptr_eq(&self.protocols, &self.catalog.all) => Some(only),
            _ => None,
        }
    }

    pub(super) fn is_everything(&self) -> bool {
        let all = &self.catalog.all;
        self.only().is_none() && self.protocols.iter().map(Arc::as_ptr).eq(all.iter().map(Arc::as_ptr))
    }

    /// The one URL that the server prints for this selection, since clients cache a catalog by URL.
    pub(crate) fn url(&self) -> String {
        match self.only() {
            Some(protocol) => self.url_of(&format!("/{}", protocol.slug()), None),
            None if self.is_everything() => self.url_of("", None),
            None => self.url_of("", Some(format!("protocols={}", self.slugs().join("+")))),
        }
    }

    /// A URL under `/mcp` that keeps this connection's limits.
    pub(super) fn url_of(&self, path: &str, facet: Option<String>) -> String {
        let wallet = self.policy.wallet.map(|wallet| format!("/{wallet}")).unwrap_or_default();
        let query = facet.into_iter().chain(self.policy.parameters()).collect::<Vec<_>>().join("&");
        format!("{}/mcp{path}{wallet}{}{query}", self.catalog.origin, if query.is_empty() { "" } else { "?" })
    }
}
