//! What the liquidity tools share in reading Ekubo's data API. Nothing is cached here: the API's own windows are
//! already the age of a snapshot.

use std::collections::BTreeSet;

use plansmith_sdk::http::Request;
use plansmith_sdk::prelude::*;
use plansmith_sdk::{clean_json, clean_text};

use super::ApiNumber;
use crate::tokens::{self, TokenRow};
use crate::upstreams::EKUBO_API;

const TEXT_LIMIT: usize = 2048;

pub(crate) fn get(path: impl Into<String>) -> Request {
    Request::get(EKUBO_API, path)
}

/// Part of a reply as a typed value, or `invalid_upstream_response`.
pub(crate) fn typed<'a, T: Deserialize<'a>>(value: &'a Value, what: &str) -> Result<T> {
    T::deserialize(value).map_err(|cause| {
        Error::invalid_upstream(format!("the API's {what} cannot be used: {}", clean_text(&cause.to_string(), 200)))
    })
}

/// Part of a reply, fit for a result: chain ids are decimal, and text is bounded and hides nothing.
pub(crate) fn passed_on(value: &Value) -> Value {
    let mut cleaned = clean_json(value, TEXT_LIMIT);
    write_chain_ids_in_decimal(&mut cleaned);
    cleaned
}

fn write_chain_ids_in_decimal(value: &mut Value) {
    if let Some(ApiNumber(chain_id)) = value.get("chain_id").and_then(ApiNumber::of) {
        value["chain_id"] = chain_id.to_string().into();
    }
    match value {
        Value::Object(members) => members.values_mut().for_each(write_chain_ids_in_decimal),
        Value::Array(items) => items.iter_mut().for_each(write_chain_ids_in_decimal),
        _ => {}
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Pagination {
    pub(crate) total_pages: u32,
}

/// A token on any chain that the API indexes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TokenId {
    chain_id: ApiNumber,
    address: ApiNumber,
}

impl TokenId {
    pub(crate) fn new(chain_id: impl Into<ApiNumber>, address: impl Into<ApiNumber>) -> Self {
        Self { chain_id: chain_id.into(), address: address.into() }
    }

    pub(crate) fn of(row: &TokenRow) -> Option<Self> {
        let number = |member| ApiNumber::parse(row.text(member)?);
        Some(Self { chain_id: number("chain_id")?, address: number("address")? })
    }
}

/// The rows of those tokens that the API lists. Each is asked for once.
pub(crate) fn token_rows(ids: impl IntoIterator<Item = TokenId>) -> Result<Vec<TokenRow>> {
    let distinct: BTreeSet<_> = ids.into_iter().collect();
    tokens::batch(distinct.iter().map(|id| (id.chain_id.0, id.address.address_text().to_lowercase())))
}

/// A result's `warnings`: what is missing from it, although the call succeeded.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Warnings(Vec<String>);

impl Warnings {
    pub(crate) fn add(&mut self, line: impl Into<String>) {
        self.0.push(line.into());
    }

    /// The value, or else a warning that `what` is missing.
    pub(crate) fn optional<T>(&mut self, what: &str, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.add(format!("{what} could not be read ({}).", error.code))).ok()
    }

    /// Token rows for display. Nothing depends on them, so a failure leaves them out.
    pub(crate) fn tokens(&mut self, ids: impl IntoIterator<Item = TokenId>) -> Vec<TokenRow> {
        self.optional("Token metadata", token_rows(ids)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_passed_on_with_decimal_chain_ids_and_plain_text() {
        let reply =
            json!({ "a\u{202e}": [{ "chain_id": "0x534e5f4d41494e", "name": "x\ny" }], "chain_id": 1, "id": "0x1" });
        let expected =
            json!({ "a": [{ "chain_id": "23448594291968334", "name": "xy" }], "chain_id": "1", "id": "0x1" });
        assert_eq!(passed_on(&reply), expected);
    }
}
