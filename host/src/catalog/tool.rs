//! A tool, ready to list and to validate for.

use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use jsonschema::{PatternOptions, Validator};
use plansmith_manifest as manifest;
use rmcp::model::{self, ToolAnnotations};
use serde_json::{Value, json};

use super::{arguments, quote_large_integers, schema};
use crate::failure::{Failure, excerpt};

/// The most that one request's calls may cost together.
pub(crate) const MAX_UNITS: u32 = 40;

pub(crate) struct Tool {
    pub(crate) entry: Arc<manifest::Tool>,
    pub(crate) units: u32,
    input: Validator,
    output: Validator,
}

impl Tool {
    pub(super) fn new(entry: &manifest::Tool, min_cost: u32) -> anyhow::Result<Self> {
        ensure!(entry.units() <= MAX_UNITS, "it costs more than the {MAX_UNITS} units that a request may");
        schema::check_input(&entry.input_schema).context("input_schema")?;
        schema::check_output(&entry.output_schema).context("output_schema")?;
        Ok(Self {
            input: compile(&schema::enforced(&entry.input_schema)).context("input_schema")?,
            output: compile(&entry.output_schema).context("output_schema")?,
            units: entry.units().max(min_cost).min(MAX_UNITS),
            entry: Arc::new(entry.clone()),
        })
    }

    /// The arguments as the plugin and the guard will see them.
    pub(crate) fn accept(&self, arguments: Value) -> Result<Value, Failure> {
        let arguments = arguments::normalise(&self.entry.input_schema, arguments)?;
        match self.input.validate(&arguments) {
            Ok(()) => Ok(arguments),
            Err(error) => Err(arguments::broken_rule(&error)),
        }
    }

    /// Clients refuse a result that breaks the published schema, with a far less helpful error.
    pub(crate) fn read_result(&self, text: &str) -> Result<Value, Failure> {
        let mut result =
            match serde_json::from_str(text).map_err(|cause| Failure::invalid_result(format!("not JSON: {cause}")))? {
                Value::Object(members) => Value::Object(members),
                bare => json!({ "result": bare }),
            };
        quote_large_integers(&mut result);
        if let Err(error) = self.output.validate(&result) {
            let problem = format!("at `{}`, {}", error.instance_path(), error.masked());
            return Err(Failure::invalid_result(format!("it breaks the output schema: {}", excerpt(&problem, 300))));
        }
        Ok(result)
    }

    /// Its entry in `tools/list`, with no hint that equals its default.
    pub(super) fn listed(&self) -> serde_json::Result<String> {
        let open_world = self.entry.local.then_some(false);
        let annotations = ToolAnnotations::from_raw(None, Some(!self.entry.writes), None, None, open_world);
        serde_json::to_string(&self.described(schema::published(&self.entry.input_schema), annotations))
    }

    /// Its entry in `GET /tools`, with every rule.
    pub(crate) fn in_full(&self, protocol: &str) -> Value {
        let entry = &self.entry;
        let idempotent = !entry.writes && !entry.name.starts_with("prepare_") && entry.roles.sender.is_none();
        let annotations =
            ToolAnnotations::new().read_only(!entry.writes).destructive(entry.writes).idempotent(idempotent);
        let mut tool =
            json!(self.described(schema::documented(&entry.input_schema), annotations.open_world(!entry.local)));
        tool["protocol"] = protocol.into();
        tool
    }

    fn described(&self, input_schema: Value, annotations: ToolAnnotations) -> model::Tool {
        let object = |schema: &Value| Arc::new(schema.as_object().cloned().unwrap_or_default());
        model::Tool::new(self.entry.name.clone(), self.entry.description.clone(), object(&input_schema))
            .with_title(&self.entry.title)
            .with_raw_output_schema(object(&self.entry.output_schema))
            .with_annotations(annotations)
    }
}

fn compile(schema: &Value) -> anyhow::Result<Validator> {
    // The linear engine: a stranger's pattern runs on the host, outside the sandbox's CPU limit.
    let patterns = PatternOptions::regex().size_limit(1 << 20);
    let options = jsonschema::draft202012::options().should_validate_formats(false).with_pattern_options(patterns);
    options
        .build(schema)
        .map_err(|error| anyhow!("at `{}`: {}", error.instance_path(), excerpt(&error.to_string(), 300)))
}
