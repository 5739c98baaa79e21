//! Checks that a tool's roles point at arguments that it has.

use plansmith_manifest::Tool;
use serde_json::Value;

use super::{Ids, find};
use crate::error::{ensure, quoted};

const MAX_ROLES: usize = 64;

pub(super) fn check(tool: &Tool, ids: &Ids) -> Result<(), String> {
    let roles = &tool.roles;
    let paths: Vec<&String> = (roles.chain.iter().chain(&roles.sender))
        .chain(roles.recipients.iter().chain(&roles.tokens).chain(&roles.spenders))
        .chain(roles.targets.iter().map(|target| &target.path))
        .collect();
    ensure!(paths.len() <= MAX_ROLES, "it has more than {MAX_ROLES} roles");
    for path in paths {
        ensure!(schema_at(&tool.input_schema, path).is_some(), "the role {} is not in its input_schema", quoted(path));
    }
    // A wallet's account runs any batch that it sends to itself.
    ensure!(
        roles.targets.iter().all(|target| Some(&target.path) != roles.sender.as_ref()),
        "its sender is also a target"
    );
    roles.targets.iter().try_for_each(|target| find(ids, &target.contract).map(drop))
}

fn schema_at<'a>(schema: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(schema, |schema, segment| {
        let name = segment.trim_end_matches("[]");
        let arrays = (segment.len() - name.len()) / 2;
        (0..arrays).try_fold(schema.get("properties")?.get(name)?, |schema, _| schema.get("items"))
    })
}
