//! What a case expects, and how a result is held against it.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::artifacts::inline_body;
use crate::failure::{Failure, excerpt};

/// A defect is not the refusal that `"error": true` asks for.
const DEFECTS: [&str; 4] = ["internal_error", "plugin_failed", "plugin_limit_exceeded", "invalid_plugin_result"];

type Calls = Vec<Map<String, Value>>;

/// Keys are JSON pointers into the result.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Expectation {
    /// A code, or `true` for any refusal.
    error: Option<Value>,
    #[serde(default)]
    result: BTreeMap<String, Value>,
    #[serde(default)]
    plans: BTreeMap<String, Calls>,
    #[serde(default)]
    reads: BTreeMap<String, Calls>,
    /// Pointers into the body behind a reference.
    #[serde(default)]
    artifacts: BTreeMap<String, BTreeMap<String, Value>>,
}

impl Expectation {
    pub(super) fn judge(&self, outcome: Result<Value, Failure>) -> anyhow::Result<()> {
        match (self.error.as_ref().filter(|error| **error != false), outcome) {
            (None, Ok(result)) => self.judge_result(&result),
            (None, Err(failure)) => bail!("refused with {failure}"),
            (Some(_), Ok(_)) => bail!("it succeeded, and must be refused"),
            (Some(Value::Bool(_)), Err(failure)) if !DEFECTS.contains(&&*failure.code) => Ok(()),
            (Some(code), Err(failure)) if *code == *failure.code => Ok(()),
            (Some(code), Err(failure)) => bail!("expected the error {code}, got {failure}"),
        }
    }

    fn judge_result(&self, result: &Value) -> anyhow::Result<()> {
        let body = |pointer: &str| -> anyhow::Result<Value> {
            let bytes = inline_body(at(result, pointer)?).with_context(|| format!("{pointer} is not a reference"))?;
            Ok(serde_json::from_slice(&bytes)?)
        };
        for (pointer, wanted) in &self.result {
            same(at(result, pointer)?, wanted, pointer)?;
        }
        for (pointer, steps) in &self.plans {
            same_calls(&body(pointer)?["ordered_steps"], steps, pointer)?;
        }
        for (pointer, calls) in &self.reads {
            same_calls(&body(pointer)?["calls"], calls, pointer)?;
        }
        for (pointer, fields) in &self.artifacts {
            let body = body(pointer)?;
            for (inner, wanted) in fields {
                same(at(&body, inner)?, wanted, &format!("{pointer} body {inner}"))?;
            }
        }
        Ok(())
    }
}

fn at<'a>(value: &'a Value, pointer: &str) -> anyhow::Result<&'a Value> {
    value.pointer(pointer).with_context(|| format!("there is nothing at {pointer}"))
}

fn same_calls(got: &Value, wanted: &Calls, place: &str) -> anyhow::Result<()> {
    let got = got.as_array().map(Vec::as_slice).unwrap_or_default();
    ensure!(got.len() == wanted.len(), "{place}: {} calls, expected {}", got.len(), wanted.len());
    for (index, (call, fields)) in got.iter().zip(wanted).enumerate() {
        let field = |name: &str| call.get(name).unwrap_or(&call["transaction"][name]);
        let data = field("data").as_str().unwrap_or_default();
        for (name, value) in fields {
            let (place, part) =
                (format!("{place} call {} {name}", index + 1), value.as_str().unwrap_or_default().to_lowercase());
            match name.as_str() {
                "data_prefix" => ensure!(data.starts_with(&part), "{place}: got {data}"),
                "data_suffix" => ensure!(data.ends_with(part.trim_start_matches("0x")), "{place}: got {data}"),
                _ => same(field(name), value, &place)?,
            }
        }
    }
    Ok(())
}

/// Equality, except that hex ignores case, numbers with a fraction allow a billionth, and objects may have more members.
fn same(got: &Value, wanted: &Value, place: &str) -> anyhow::Result<()> {
    let equal = match (got, wanted) {
        (Value::Object(got), Value::Object(wanted)) if !wanted.is_empty() => {
            return wanted.iter().try_for_each(|(name, wanted)| {
                same(
                    got.get(name).with_context(|| format!("there is nothing at {place}/{name}"))?,
                    wanted,
                    &format!("{place}/{name}"),
                )
            });
        }
        (Value::Array(got), Value::Array(wanted)) => {
            ensure!(got.len() == wanted.len(), "{place}: {} items, expected {}", got.len(), wanted.len());
            return got
                .iter()
                .zip(wanted)
                .enumerate()
                .try_for_each(|(index, (got, wanted))| same(got, wanted, &format!("{place}/{index}")));
        }
        (Value::String(got), Value::String(wanted)) if wanted.starts_with("0x") || wanted.starts_with("0X") => {
            got.eq_ignore_ascii_case(wanted)
        }
        _ if got.is_f64() || wanted.is_f64() => {
            got.as_f64().zip(wanted.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= 1e-9 * b.abs())
        }
        _ => got == wanted,
    };
    ensure!(equal, "{place}: got {}, expected {}", excerpt(&got.to_string(), 2000), excerpt(&wanted.to_string(), 2000));
    Ok(())
}
