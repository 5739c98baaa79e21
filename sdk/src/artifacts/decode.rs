//! Decode plans, derived from `sol!` types.

use alloy_json_abi::{AbiItem, Function};
use alloy_sol_types::JsonAbiExt;
use serde::Serialize;
use serde_json::{Value, json};

/// The JSON ABI entry of a `sol!` function or error.
pub fn abi_of<T: JsonAbiExt<Abi: Into<AbiItem<'static>>>>() -> Value {
    entry(T::abi().into())
}

fn entry(item: AbiItem) -> Value {
    let mut entry = json!(item);
    drop_internal_types(&mut entry);
    entry
}

/// Wallets ignore them, and an inline body is carried by a model.
fn drop_internal_types(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.remove("internalType");
            members.values_mut().for_each(drop_internal_types);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_internal_types),
        _ => {}
    }
}

/// How a wallet decodes a call's answer. Each is required: a failure makes the answer unusable.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Decode(pub Value);

impl Decode {
    /// The function's outputs. Decoding is exact, so declare every output and struct field.
    pub fn function<C: JsonAbiExt<Abi = Function>>() -> Self {
        Self::new("function_result", C::abi())
    }

    /// Multicall3's `aggregate3`, with one plan for each child. Every child must succeed.
    pub fn multicall3<C: JsonAbiExt<Abi = Function>>(children: Vec<Option<Self>>) -> Self {
        Self::new("multicall3", C::abi()).children(children, &json!({ "required_success": true }))
    }

    /// A function that returns `bytes[]`, with one plan for each child.
    pub fn bytes_array<C: JsonAbiExt<Abi = Function>>(children: Vec<Option<Self>>) -> Self {
        Self::new("function_result_bytes_array", C::abi()).children(children, &json!({}))
    }

    /// Sets another member, such as `semantic_codecs`.
    pub fn with(mut self, member: &str, value: Value) -> Self {
        self.0[member] = value;
        self
    }

    fn new(kind: &str, function: Function) -> Self {
        let name = function.name.clone();
        Self(json!({ "kind": kind, "abi": [entry(function.into())], "function_name": name, "required": true }))
    }

    fn children(self, children: Vec<Option<Self>>, shared: &Value) -> Self {
        let count = children.len();
        let result = |(index, decode): (usize, Option<Self>)| {
            let mut result = shared.clone();
            result["index"] = index.into();
            if let Some(decode) = decode {
                result["decode"] = decode.0;
            }
            result
        };
        self.with("expected_result_count", count.into())
            .with("results", children.into_iter().enumerate().map(result).collect())
    }
}
