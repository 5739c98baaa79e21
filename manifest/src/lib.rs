//! The manifest that a plansmith plugin describes itself with: what it serves, and what it may touch.
//!
//! A component's `describe` export returns it as JSON. Unknown members are refused, so that a misspelt limit never
//! passes as no limit.

mod contract;
mod permissions;
mod protocol;
mod tool;

pub use contract::{Contract, Deployment, Function, Grant, Mark, Param, TypedData};
pub use permissions::{ArtifactType, Budget, Key, Permissions, Setting, Upstream};
pub use protocol::{Paragraph, PolicySupport, Protocol, Resource, ResourceTemplate, Skill};
pub use tool::{Roles, TargetRole, Tool};

use serde::{Deserialize, Serialize};

/// The version of this format.
pub const MANIFEST_VERSION: u32 = 1;

/// Everything that the host knows of a plugin.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// [`MANIFEST_VERSION`].
    pub manifest_version: u32,
    /// Lower-case letters, digits and `-`. The operator's config and the plugin's state go by this name.
    pub name: String,
    /// The author's own version.
    pub version: String,
    /// Each is served at `/mcp/<slug>`.
    pub protocols: Vec<Protocol>,
    /// All that the plugin may reach or put in a plan.
    #[serde(default)]
    pub permissions: Permissions,
    /// Whether the component exports `token-facts`.
    #[serde(default)]
    pub token_facts: bool,
}

impl Manifest {
    /// The tools of every protocol, in order.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.protocols.iter().flat_map(|protocol| &protocol.tools)
    }
}
