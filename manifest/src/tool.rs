//! A tool, and what its arguments mean to the guard.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One entry of `tools/list`, with its price and its roles.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    /// Up to 40 characters from `a-z0-9_`.
    pub name: String,
    /// A name for people.
    pub title: String,
    /// Under 2,048 characters.
    pub description: String,
    /// All that is enforced. The host publishes a shorter form.
    pub input_schema: Value,
    /// An open reading guide, which must also accept `{"error":{...}}`.
    pub output_schema: Value,
    /// The call itself moves funds or changes something. Preparing a plan does not.
    #[serde(default)]
    pub writes: bool,
    /// Its answer depends on nothing outside the plugin.
    #[serde(default)]
    pub local: bool,
    /// Rate-limit units. Without it: 3 for a name that starts with `prepare_`, else 2.
    #[serde(default)]
    pub cost: Option<u32>,
    /// The most requests to paid upstreams that one call may make. Above zero, the tool is metered.
    #[serde(default)]
    pub paid_requests: u32,
    /// A lone call may use the host's larger request size.
    #[serde(default)]
    pub large_arguments: bool,
    /// Which arguments name the parties of its plans.
    #[serde(default)]
    pub roles: Roles,
    /// Its plans may leave an approval below 2^128 open, because the action spends all of it.
    #[serde(default)]
    pub open_approvals: bool,
    /// Its plans may approve tokens that the caller did not name, such as a pool's.
    #[serde(default)]
    pub derived_tokens: bool,
}

impl Tool {
    /// The units that a call costs.
    pub fn units(&self) -> u32 {
        self.cost.unwrap_or_else(|| Self::default_units(&self.name))
    }

    /// The price of a name that states none, known or not.
    pub fn default_units(name: &str) -> u32 {
        if name.starts_with("prepare_") { 3 } else { 2 }
    }
}

/// Paths into a tool's arguments, such as `recipient` or `transfers[].token`.
///
/// An address is *named* when the caller sent it at such a path. Schema defaults never count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Roles {
    /// Gives the plan's chain. A tool without it can make no plan.
    pub chain: Option<String>,
    /// Gives the plan's sender, or a signature request's signer. A tool without it can make no plan.
    pub sender: Option<String>,
    /// Addresses other than the sender that may be paid.
    pub recipients: Vec<String>,
    /// Contracts that may be called although the manifest does not list their addresses.
    pub targets: Vec<TargetRole>,
    /// Tokens that may be approved.
    pub tokens: Vec<String>,
    /// Addresses that may be given an approval.
    pub spenders: Vec<String>,
}

/// An argument that names a contract to call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetRole {
    /// Where the caller names it.
    pub path: String,
    /// The id of the [`Contract`](crate::Contract) whose functions may be called on it.
    pub contract: String,
}
