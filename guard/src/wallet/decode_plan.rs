//! The decode plans of a read bundle. One that a wallet would parse but could never decode with is refused too.

use std::collections::HashSet;

use serde_json::Value;

use super::json_abi::{self, Within};
use super::{array, object, optional_flag, text};
use crate::abi::{Base, MAX_DEPTH, is_identifier, split_type};
use crate::error::{ensure, quoted};

const MAX_DECODES: usize = 8192;
const MAX_RESULTS: usize = 4096;
const MAX_CODECS: usize = 32;

/// `decodes` counts the plans of the whole bundle.
pub(super) fn check(plan: &Value, depth: usize, decodes: &mut usize) -> Result<(), String> {
    *decodes += 1;
    ensure!(*decodes <= MAX_DECODES, "the bundle passes {MAX_DECODES} decode plans");
    ensure!(depth <= MAX_DEPTH, "decode plans are nested more than {MAX_DEPTH} deep");
    optional_flag(plan, "required")?;
    let members = |required: &[&str], optional: &[&str]| object("a decode plan", plan, required, optional);
    let outputs = || json_abi::outputs(&plan["abi"], text(plan, "function_name")?);
    match text(plan, "kind")? {
        "function_result" => {
            members(&["kind", "abi", "function_name"], &["required", "semantic_codecs"])?;
            check_codecs(plan, outputs()?)
        }
        "abi_parameters" => {
            members(&["kind", "parameters"], &["required", "semantic_codecs"])?;
            json_abi::check_parameters("parameters", &plan["parameters"], Within::DecodePlan)?;
            check_codecs(plan, &plan["parameters"])
        }
        "semantic_value" => {
            members(&["kind", "semantic_type", "codec"], &["required"])?;
            check_codec(plan)
        }
        kind @ ("multicall3" | "function_result_bytes_array") => {
            members(&["kind", "abi", "function_name"], &["required", "expected_result_count", "results"])?;
            let is_multicall3 = kind == "multicall3";
            let suits = match items(outputs()?) {
                [only] if is_multicall3 => is_multicall3_result(only),
                [only] => only["type"] == "bytes[]",
                _ => false,
            };
            ensure!(suits, "the function does not have the one output that `{kind}` decodes");
            check_results(plan, is_multicall3, depth, decodes)
        }
        kind => Err(format!("{} is not a kind of decode plan for reads", quoted(kind))),
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn is_multicall3_result(output: &Value) -> bool {
    let has =
        |name: &str, ty: &str| items(&output["components"]).iter().any(|it| it["name"] == name && it["type"] == ty);
    output["type"] == "tuple[]" && has("success", "bool") && has("returnData", "bytes")
}

fn check_results(plan: &Value, is_multicall3: bool, depth: usize, decodes: &mut usize) -> Result<(), String> {
    let most = MAX_RESULTS as u64;
    let count = plan.get("expected_result_count").map_or(Some(most), Value::as_u64).filter(|count| *count <= most);
    let count = count.ok_or_else(|| format!("`expected_result_count` is not 0 to {most}"))?;
    let optional: &[&str] = if is_multicall3 { &["decode", "required_success"] } else { &["decode"] };
    let mut indexes = HashSet::new();
    for result in plan.get("results").map_or(Ok(&[][..]), |results| array("`results`", results, MAX_RESULTS))? {
        object("a result", result, &["index"], optional)?;
        optional_flag(result, "required_success")?;
        let is_new = result["index"].as_u64().is_some_and(|index| index < count && indexes.insert(index));
        ensure!(is_new, "a result's index is repeated, or not below {count}");
        result.get("decode").map_or(Ok(()), |child| check(child, depth + 1, decodes))?;
    }
    Ok(())
}

fn check_codecs(plan: &Value, outputs: &Value) -> Result<(), String> {
    let Some(codecs) = plan.get("semantic_codecs") else { return Ok(()) };
    let mut paths = HashSet::new();
    for codec in array("`semantic_codecs`", codecs, MAX_CODECS)? {
        object("a semantic codec", codec, &["path", "semantic_type", "codec"], &["required"])?;
        optional_flag(codec, "required")?;
        check_codec(codec)?;
        // Each path ends at a number, so none can contain another.
        let path = text(codec, "path")?;
        ensure!(leads_to_integer(items(outputs), path).is_some(), "the path {} leads to no integer", quoted(path));
        ensure!(paths.insert(path), "the path {} is repeated", quoted(path));
    }
    Ok(())
}

/// Follows a path through the shape that a wallet decodes these outputs to.
fn leads_to_integer(outputs: &[Value], path: &str) -> Option<()> {
    let segments: Vec<&str> = if path == "$" { Vec::new() } else { path.split('.').take(MAX_DEPTH + 1).collect() };
    let is_refused = |name: &&str| name.contains('$') || matches!(*name, "__proto__" | "prototype" | "constructor");
    if segments.len() > MAX_DEPTH || segments.iter().any(is_refused) {
        return None;
    }
    let mut segments = segments.into_iter();
    let mut parameter = match outputs {
        [only] => only,
        _ => member(outputs, segments.next()?)?,
    };
    loop {
        let (base, dims) = split_type(parameter["type"].as_str()?)?;
        for length in dims.iter().rev() {
            index(segments.next()?).filter(|index| *index < length.unwrap_or(MAX_RESULTS))?;
        }
        match segments.next() {
            Some(segment) => parameter = member(items(&parameter["components"]), segment)?,
            None => return matches!(Base::elementary(base)?, Base::Uint(_) | Base::Int(_)).then_some(()),
        }
    }
}

/// Members decode to an object when all are named distinctly, and otherwise to an array.
fn member<'a>(members: &'a [Value], segment: &str) -> Option<&'a Value> {
    let names: HashSet<&str> =
        members.iter().filter_map(|it| it["name"].as_str()).filter(|it| is_identifier(it)).collect();
    if names.len() == members.len() {
        members.iter().find(|member| member["name"] == segment)
    } else {
        members.get(index(segment)?)
    }
}

fn index(segment: &str) -> Option<usize> {
    segment.parse().ok().filter(|_| super::is_decimal(segment))
}

/// The form of a codec's name. Which codecs exist is the wallet's business: they belong to protocols.
fn check_codec(holder: &Value) -> Result<(), String> {
    let codec = &holder["codec"];
    object("a codec", codec, &["id", "version", "implementations"], &[])?;
    ensure!(!text(holder, "semantic_type")?.is_empty() && !text(codec, "id")?.is_empty(), "a codec has no name");
    ensure!(
        codec["version"].as_u64().is_some_and(|version| version > 0),
        "a codec's version is not a positive integer"
    );
    let [implementation] = items(&codec["implementations"]) else {
        return Err("a codec does not have exactly one implementation".to_owned());
    };
    let members = ["ecosystem", "registry", "package_url", "export_name", "integrity"];
    object("a codec's implementation", implementation, &members, &[])?;
    for member in members {
        ensure!(!text(implementation, member)?.is_empty(), "a codec's `{member}` is empty");
    }
    let is_host =
        |host: &str| !host.is_empty() && host.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'));
    let registry = text(implementation, "registry")?;
    ensure!(registry.strip_prefix("https://").is_some_and(is_host), "a codec's registry is not an https origin");
    Ok(())
}
