//! What a plugin may reach. Everything else is denied.

use serde::{Deserialize, Serialize};

use crate::{Contract, TypedData};

/// The doors that an operator opens by installing the plugin.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Permissions {
    /// The services that it may send requests to.
    pub upstreams: Vec<Upstream>,
    /// What its plans may call or approve.
    pub contracts: Vec<Contract>,
    /// What its signature requests may ask for.
    pub typed_data: Vec<TypedData>,
    /// What it may hand to a wallet.
    pub artifacts: Vec<ArtifactType>,
    /// The operator's settings that it may read.
    pub settings: Vec<Setting>,
}

/// A kind of body that a wallet fetches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ArtifactType {
    /// Transactions to simulate and send.
    ExecutionPlan,
    /// Calls for the wallet to read with.
    ReadCalls,
    /// Tokens to import.
    TokenList,
    /// EIP-712 data to sign.
    TypedDataSignatureRequest,
}

impl ArtifactType {
    /// The name on the wire.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::ExecutionPlan => "execution_plan",
            Self::ReadCalls => "read_calls",
            Self::TokenList => "token_list",
            Self::TypedDataSignatureRequest => "typed_data_signature_request",
        }
    }
}

/// An HTTP service.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Upstream {
    /// Lower-case letters, digits and `_`.
    pub name: String,
    /// Public https. Requests stay under its path.
    pub base_url: String,
    /// How the host presents the operator's key.
    #[serde(default)]
    pub key: Option<Key>,
    /// Requests cost the operator money, and count against a tool's `paid_requests`.
    #[serde(default)]
    pub paid: bool,
    /// The time that one request may take; 20 s without it.
    #[serde(default)]
    pub timeout_ms: Option<u32>,
    /// What the service tolerates from one host.
    #[serde(default)]
    pub budget: Budget,
}

/// Where an upstream's secret goes. The plugin never sees it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Key {
    /// The request header.
    pub header: String,
    /// Written before the secret, such as `Bearer `.
    #[serde(default)]
    pub prefix: String,
    /// The upstream also works without it.
    #[serde(default)]
    pub optional: bool,
    /// An environment variable that holds it. Ignored unless the plugin is bundled.
    #[serde(default)]
    pub env: Option<String>,
}

/// Limits on all callers' requests to one upstream. The host has defaults, and the operator the last word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Requests in flight.
    pub concurrency: Option<u32>,
    /// Requests started in a second.
    pub per_second: Option<u32>,
}

/// A value that the operator may give the plugin. Not for secrets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    /// Lower-case letters, digits and `_`. A bundled plugin also gets it from the upper-case environment variable.
    pub name: String,
    /// What it does.
    pub description: String,
}
