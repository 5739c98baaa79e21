//! Fuzz targets for the parsers written here, over the bundled plugins' real manifests. A panic is a finding.
//!
//! `FUZZ_TARGET` picks one. For `url`, an input is a path and query. For `arguments` and `guard`, it is a tool's name
//! and its arguments on a line each, and then a step's destination (20 bytes) and calldata.

use std::sync::{Arc, LazyLock};

use alloy_primitives::{Address, U256};
use plansmith_guard::{Call, Plan, Step, StepKind};
use serde_json::Value;

use crate::catalog::{Catalog, Endpoint};
use crate::config::Config;
use crate::http::select_endpoint;
use crate::registry::{Loader, Registry};

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_TARGET").unwrap_or_default());
static CATALOG: LazyLock<Arc<Catalog>> = LazyLock::new(|| load().expect("the bundled plugins load"));

fn load() -> anyhow::Result<Arc<Catalog>> {
    let (runtime, scratch) = (tokio::runtime::Runtime::new()?, tempfile::tempdir()?);
    let config = Config { data_dir: scratch.path().into(), plugin_dir: scratch.path().into(), ..Config::default() };
    Ok(Arc::new(Registry::open(Loader::new(config, runtime.handle().clone())?)?.scan()?.0))
}

/// Tries one input.
pub fn run(input: &[u8]) {
    match TARGET.as_str() {
        "url" => url(input),
        "arguments" => tool_call(input, false),
        "guard" => tool_call(input, true),
        _ => panic!("FUZZ_TARGET is url, arguments or guard"),
    };
}

fn select(url: &str) -> Option<Endpoint> {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    select_endpoint(&CATALOG, path, query).ok()
}

/// The URL that the server prints for a connection must select the same protocols under the same limits.
fn url(input: &[u8]) -> Option<()> {
    let endpoint = select(str::from_utf8(input).ok()?)?;
    let printed = endpoint.url();
    let again = printed.split_once("/mcp").and_then(|(_, rest)| select(rest)).expect("a printed URL is accepted");
    assert_eq!((again.slugs(), again.policy), (endpoint.slugs(), endpoint.policy));
    Some(())
}

/// Normalising twice must change nothing more.
fn tool_call(input: &[u8], with_step: bool) -> Option<()> {
    let mut lines = input.splitn(3, |byte| *byte == b'\n');
    let name = str::from_utf8(lines.next()?).ok()?;
    let endpoint = CATALOG.serving(name).ok()?;
    let (protocol, tool) = endpoint.tool(name)?;
    let arguments = tool.accept(serde_json::from_slice(lines.next()?).ok()?).ok()?;
    if with_step {
        return guard(&Call { rules: &protocol.plugin.rules, tool: &tool.entry, arguments: &arguments }, lines.next()?);
    }
    assert_eq!(tool.accept(arguments.clone()), Ok(arguments));
    Some(())
}

/// A step that passes has a short review, and passes with a byte added only if that review admits to a gap.
fn guard(call: &Call, step: &[u8]) -> Option<()> {
    let argument = |role: &Option<String>| call.arguments.get(role.as_ref()?).and_then(Value::as_str);
    let (chain_id, sender) =
        (argument(&call.tool.roles.chain)?.parse().ok()?, argument(&call.tool.roles.sender)?.parse().ok()?);
    let (to, data) = step.split_first_chunk()?;
    let step = Step {
        kind: StepKind::Other,
        to: Address::new(*to),
        data: data.to_vec(),
        value: U256::ZERO,
        gas: None,
        revert_abi: None,
    };
    let mut plan = Plan { chain_id, sender, steps: vec![step], ..Plan::default() };
    assert!(call.check_plan(&plan).ok()?.inspection.review().to_string().len() < 2048);
    plan.steps[0].data.push(0);
    assert!(call.check_plan(&plan).ok()?.inspection.review().to_string().contains("opaque"));
    Some(())
}
