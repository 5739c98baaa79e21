//! The schemas that real MCP clients accept, and the forms that a tool's input schema is shown in.
//!
//! Clients validate `tools/list` as a whole, so one bad schema would remove every tool of an endpoint.

use anyhow::{Context, bail, ensure};
use serde_json::{Map, Value, json};

use super::formats::Format;

const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "array", "object"];
const BOUNDS: [&str; 6] = ["minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength"];
const STRUCTURE: [&str; 4] = ["type", "description", "properties", "items"];
const INPUT_RULES: [&str; 6] = ["required", "enum", "pattern", "default", "format", "additionalProperties"];
/// Instructions to the host, which no client sees.
const EXTENSIONS: [&str; 3] = ["x-accepts-integer", "x-nullable", "x-collapse"];
const MAX_DEPTH: usize = 12;

type Object = Map<String, Value>;

pub(super) fn check_input(root: &Value) -> anyhow::Result<()> {
    ensure!(root["type"] == "object" && root["properties"].is_object(), "the root must be an object with `properties`");
    ensure!(EXTENSIONS.iter().all(|keyword| root.get(keyword).is_none()), "the root takes no `x-` keyword");
    check_tree(root, 0, &|schema| {
        allow_only(schema, &[&STRUCTURE, &BOUNDS, &INPUT_RULES, &EXTENSIONS])?;
        let kind = schema.get("type").and_then(Value::as_str).filter(|kind| TYPES.contains(kind));
        let kind = kind.context("`type` must be exactly one type")?;
        ensure!(kind != "array" || schema.contains_key("items"), "an array needs `items`");
        let of_strings = |values: &Value| values.as_array().is_some_and(|values| values.iter().all(Value::is_string));
        ensure!(
            schema.get("enum").is_none_or(|values| kind == "string" && of_strings(values)),
            "an `enum` must be of strings"
        );
        ensure!(
            schema.get("additionalProperties").is_none_or(Value::is_boolean),
            "`additionalProperties` must be a boolean"
        );
        let known = |name: &Value| Format::named(name).is_some_and(|format| format.suits(kind));
        ensure!(schema.get("format").is_none_or(known), "`format` is not one that the host knows for this type");
        let declared = |name: &Value| name.as_str().and_then(|name| schema.get("properties")?.get(name)).is_some();
        let required = schema.get("required").and_then(Value::as_array);
        ensure!(required.is_none_or(|names| names.iter().all(declared)), "`required` names an undeclared property");
        Ok(())
    })
}

pub(super) fn check_output(root: &Value) -> anyhow::Result<()> {
    ensure!(root["type"] == "object", "the root must be an object");
    let takes_an_error = root.get("required").is_none() && root["properties"].get("error").is_none();
    ensure!(takes_an_error, "the root must also accept an error, so it has no `required` and no `error` property");
    check_tree(root, 0, &|schema| allow_only(schema, &[&STRUCTURE, &BOUNDS, &["required", "enum"]]))
}

fn allow_only(schema: &Object, lists: &[&[&str]]) -> anyhow::Result<()> {
    match schema.keys().find(|keyword| !lists.iter().any(|list| list.contains(&keyword.as_str()))) {
        Some(keyword) => bail!("the keyword {keyword:?} is not allowed, since some clients refuse it"),
        None => Ok(()),
    }
}

fn check_tree(schema: &Value, depth: usize, check: &dyn Fn(&Object) -> anyhow::Result<()>) -> anyhow::Result<()> {
    ensure!(depth <= MAX_DEPTH, "it nests deeper than {MAX_DEPTH}");
    check(schema.as_object().context("a schema must be an object, not a boolean")?)?;
    for (name, member) in schema["properties"].as_object().into_iter().flatten() {
        check_tree(member, depth + 1, check).with_context(|| format!("property {name:?}"))?;
    }
    schema.get("items").map_or(Ok(()), |items| check_tree(items, depth + 1, check).context("items"))
}

/// A copy with `change` applied at every depth. The root is always open, since clients add arguments of their own.
fn rewritten(root: &Value, change: fn(&mut Object)) -> Value {
    fn apply(schema: &mut Value, change: fn(&mut Object)) {
        let Some(schema) = schema.as_object_mut() else { return };
        change(schema);
        schema.retain(|keyword, _| !EXTENSIONS.contains(&keyword.as_str()) && keyword != "format");
        let members = schema.get_mut("properties").and_then(Value::as_object_mut);
        members.into_iter().flat_map(Map::values_mut).for_each(|member| apply(member, change));
        schema.get_mut("items").into_iter().for_each(|items| apply(items, change));
    }
    let mut schema = root.clone();
    schema.as_object_mut().and_then(|root| root.remove("additionalProperties"));
    apply(&mut schema, change);
    schema
}

/// What normalised arguments are validated against.
pub(super) fn enforced(schema: &Value) -> Value {
    rewritten(schema, |schema| {
        schema.remove("description");
        if schema.get("x-nullable") == Some(&Value::Bool(true)) {
            schema["type"] = json!([schema["type"], "null"]);
            schema
                .get_mut("enum")
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|values| values.push(Value::Null));
        }
    })
}

/// For `GET /tools`: every rule, with formats as patterns.
pub(super) fn documented(schema: &Value) -> Value {
    rewritten(schema, |schema| {
        if let Some(format) = schema.get("format").and_then(Format::named).filter(|_| schema["type"] == "string") {
            schema.entry("pattern").or_insert(format.pattern().into());
        }
    })
}

/// For `tools/list`, which a model reads at every turn: no rule that it would not break anyway.
pub(super) fn published(schema: &Value) -> Value {
    rewritten(schema, |schema| {
        let collapse = schema.get("x-collapse") == Some(&Value::Bool(true)) && schema["type"] == "object";
        schema.retain(|keyword, value| match keyword.as_str() {
            "type" | "description" => true,
            _ if collapse => false,
            "pattern" | "maxItems" | "additionalProperties" => false,
            "maxLength" => value.as_u64().is_some_and(|length| length < 64),
            "minimum" | "maximum" => value.as_f64().is_some_and(|bound| bound.abs() < 100_000.0),
            _ => true,
        });
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_clients_refuse_is_refused_at_load() {
        let bad_properties = [
            json!(true),
            json!({}),
            json!({ "type": ["string", "null"] }),
            json!({ "type": "object", "$ref": "#/$defs/x" }),
            json!({ "type": "string", "anyOf": [] }),
            json!({ "type": "string", "const": "x" }),
            json!({ "type": "integer", "format": "uint64" }),
            json!({ "type": "integer", "enum": [1] }),
            json!({ "type": "array" }),
        ];
        let with = |property: &Value| check_input(&json!({ "type": "object", "properties": { "x": property } }));
        assert!(with(&json!({ "type": "string", "format": "address" })).is_ok());
        for property in bad_properties {
            assert!(with(&property).is_err(), "{property}");
        }
        assert!(check_input(&json!({ "type": "object" })).is_err());
        assert!(check_output(&json!({ "type": "object", "required": ["x"] })).is_err());
        assert!(check_output(&json!({ "type": "object", "additionalProperties": false })).is_err());
    }

    #[test]
    fn the_published_form_drops_rules_but_no_argument() {
        let schema = json!({ "type": "object", "additionalProperties": false, "properties": {
            "pattern": { "type": "string", "format": "address", "maxLength": 64, "description": "kept" },
            "key": { "type": "object", "x-collapse": true, "properties": { "a": { "type": "string" } }, "required": ["a"] },
        }});
        let expected = json!({ "type": "object", "properties": {
            "pattern": { "type": "string", "description": "kept" },
            "key": { "type": "object" },
        }});
        assert_eq!(published(&schema), expected);
    }
}
