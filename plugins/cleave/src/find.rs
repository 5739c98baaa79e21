//! `cleave_find_token`.

use plansmith_sdk::prelude::*;

use crate::chain::Chain;
use crate::{api, untrusted};

/// Finds a token by symbol or address. A shared symbol gives every listed match: let the user choose. An unlisted token
/// is found only by address and cannot be bought; `lookalike` marks one that imitates a listed token.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Search {
    chain_id: &'static Chain,
    /// Symbol or address
    #[schemars(length(min = 1, max = 64))]
    query: String,
}

pub(crate) fn find(search: Search) -> Result<Value> {
    let result = untrusted::keep(&api::post("find_token", &search)?, &[("ambiguous", &[]), ("candidates", &[])]);
    if result["candidates"].is_array() { Ok(result) } else { Err(api::unusable()) }
}
