//! Swaps each address in every plan of every bundled plugin's cases for a stranger's. The guard must refuse each
//! mutant, unless the manifest marks that place. Marks are found here with another decoder than the guard's.
#![allow(clippy::unwrap_used)]

use std::path::Path;

use alloy_dyn_abi::{DynSolValue, JsonAbiExt};
use alloy_json_abi::Param;
use alloy_primitives::{Address, hex};
use plansmith_guard::{Call, Plan, Step, StepKind};
use plansmith_manifest::{Function, Manifest, Mark};
use serde_json::{Value, json};

use super::{Runner, read};
use crate::artifacts::{envelopes, inline_body};
use crate::config::{Config, Environment};
use crate::registry::{BUNDLED, Loader};

const APPROVE: [u8; 4] = hex!("095ea7b3");

/// The addresses in a call that the guard answers for.
struct Parties<'a> {
    manifest: &'a Manifest,
    functions: Vec<([u8; 4], alloy_json_abi::Function, &'a Function)>,
}

impl<'a> Parties<'a> {
    fn new(manifest: &'a Manifest) -> Self {
        let declared = manifest.permissions.contracts.iter().flat_map(|contract| &contract.functions);
        let with_abi = |function: &'a Function| {
            let abi = json!({ "name": function.name, "inputs": function.inputs, "outputs": [], "stateMutability": "payable" });
            let abi: alloy_json_abi::Function = serde_json::from_value(abi).unwrap();
            (abi.selector().0, abi, function)
        };
        Self { manifest, functions: declared.map(with_abi).collect() }
    }

    fn of_step(&self, step: &Step) -> Vec<Address> {
        if is_revocation(step) {
            return Vec::new();
        }
        let mut contracts = self.manifest.permissions.contracts.iter();
        let opaque =
            contracts.any(|it| it.opaque && it.deployments.iter().any(|deployment| deployment.address == step.to));
        [step.to].into_iter().chain(if opaque { Vec::new() } else { self.of_call(&step.data) }).collect()
    }

    fn of_call(&self, data: &[u8]) -> Vec<Address> {
        let mut found = Vec::new();
        if data.starts_with(&APPROVE) {
            found.push(Address::from_slice(&data[16..36]));
        } else if let Some((_, abi, function)) =
            self.functions.iter().find(|it| data.starts_with(&it.0) && !it.2.opaque)
        {
            let values = abi.abi_decode_input(&data[4..]).unwrap_or_default();
            self.members(function, "", &abi.inputs, &values, &mut found);
        }
        found
    }

    fn members(
        &self,
        function: &Function,
        parent: &str,
        params: &[Param],
        values: &[DynSolValue],
        found: &mut Vec<Address>,
    ) {
        for (position, (param, value)) in params.iter().zip(values).enumerate() {
            let name = if param.name.is_empty() { position.to_string() } else { param.name.clone() };
            self.value(function, &format!("{parent}{name}"), param, value, found);
        }
    }

    fn value(&self, function: &Function, path: &str, param: &Param, value: &DynSolValue, found: &mut Vec<Address>) {
        let mark = function.marks.get(path);
        let forwards = matches!(mark, Some(Mark::CallsSelf | Mark::CallsSibling(_)))
            || ["multicall", "aggregate3"].contains(&&*function.name);
        match value {
            _ if matches!(mark, Some(Mark::NotPaid | Mark::Opaque)) => {}
            DynSolValue::Address(address) => found.push(*address),
            DynSolValue::FixedBytes(word, 32) if mark == Some(&Mark::HoldsAddress) => {
                found.push(Address::from_word(*word))
            }
            DynSolValue::Bytes(inner) if forwards => found.extend(self.of_call(inner)),
            DynSolValue::Tuple(values) => self.members(function, &format!("{path}."), &param.components, values, found),
            DynSolValue::Array(items) | DynSolValue::FixedArray(items) => {
                items.iter().for_each(|item| self.value(function, path, param, item, found));
            }
            _ => {}
        }
    }
}

/// An approval of zero harms nobody, whomever it names.
fn is_revocation(step: &Step) -> bool {
    step.data.starts_with(&APPROVE) && step.data.ends_with(&[0; 32])
}

fn plan_of(body: &Value) -> Plan {
    fn parse<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &Value) -> T {
        text.as_str().unwrap().parse().unwrap()
    }
    let step = |step: &Value| {
        let sent = &step["transaction"];
        let data = parse::<alloy_primitives::Bytes>(&sent["data"]).into();
        Step {
            kind: StepKind::Other,
            to: parse(&sent["to"]),
            data,
            value: parse(&sent["value"]),
            gas: None,
            revert_abi: None,
        }
    };
    let steps = body["ordered_steps"].as_array().unwrap().iter().map(step).collect();
    Plan { chain_id: parse(&body["chain_id"]), sender: parse(&body["sender"]), steps, atomic: true, ..Plan::default() }
}

fn sent(plan: &Plan) -> Vec<(Address, String)> {
    plan.steps.iter().map(|step| (step.to, hex::encode(&step.data))).collect()
}

/// Every plan that differs in one checked address.
fn mutants(plan: &Plan, parties: &Parties, derived_tokens: bool, stranger: Address) -> Vec<Plan> {
    let mut mutants = vec![Plan { sender: stranger, ..plan.clone() }];
    for (index, step) in plan.steps.iter().enumerate() {
        let any_token = derived_tokens && step.data.starts_with(&APPROVE);
        let mut changed: Vec<_> = (!any_token).then(|| Step { to: stranger, ..step.clone() }).into_iter().collect();
        let addresses = parties.of_step(step);
        // A nested call's words lie four bytes further on at each level.
        for word in (4..step.data.len().saturating_sub(31)).step_by(4) {
            if addresses.iter().any(|address| step.data[word..word + 32] == address.into_word()) {
                let mut mutant = step.clone();
                mutant.data[word + 12..word + 32].copy_from_slice(stranger.as_slice());
                changed.push(mutant);
            }
        }
        for mutant in changed.into_iter().filter(|mutant| parties.of_step(mutant).contains(&stranger)) {
            let mut plan = plan.clone();
            plan.steps[index] = mutant;
            mutants.push(plan);
        }
    }
    mutants
}

#[test]
fn the_guard_refuses_a_stranger_in_every_checked_place_of_every_bundled_plan() {
    let (runtime, mut random) = (tokio::runtime::Runtime::new().unwrap(), fastrand::Rng::with_seed(4));
    for plugin in BUNDLED {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../plugins").join(plugin.name).join("cases");
        let settings = Some(folder.join("config.toml")).filter(|path| path.exists());
        let mut config = Config::load(settings.as_deref(), Environment::default()).unwrap();
        // The black-box tests' cache.
        config.cache_dir = std::env::current_exe().unwrap().ancestors().nth(3).unwrap().join("tmp/cache/plansmith");
        let loader = Loader::new(config, runtime.handle().clone()).unwrap();
        let package = loader.open_bundled(plugin).unwrap();
        let manifest = std::sync::Arc::clone(&package.manifest);
        let (parties, mut runner) = (Parties::new(&manifest), Runner::new(&runtime, loader, package).unwrap());
        let mut unproven: Vec<_> = manifest
            .tools()
            .filter(|tool| tool.output_schema["properties"].get("execution_plan_reference").is_some())
            .collect();
        let files = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "json")).collect();
        files.sort();
        for case in files.iter().flat_map(|file| read(file).unwrap()) {
            let played = runner.play(&case).unwrap();
            let Ok(result) = &played.outcome else { continue };
            let (protocol, tool) = played.endpoint.tool(&case.tool).unwrap();
            let arguments = tool.accept(case.arguments.clone()).unwrap();
            let call = Call { rules: &protocol.plugin.rules, tool: &tool.entry, arguments: &arguments };
            for envelope in envelopes(result).into_iter().filter(|it| it["artifact_type"] == "execution_plan") {
                let plan = plan_of(&serde_json::from_slice(&inline_body(envelope).unwrap()).unwrap());
                assert!(call.check_plan(&plan).is_ok(), "{}: the plan itself", case.name);
                let all = mutants(
                    &plan,
                    &parties,
                    tool.entry.derived_tokens,
                    Address::from(std::array::from_fn(|_| random.u8(..))),
                );
                assert!(all.len() > 1 || plan.steps.iter().all(is_revocation), "{}: nothing to mutate", case.name);
                for mutant in all {
                    assert!(call.check_plan(&mutant).is_err(), "{}: passed {:?}", case.name, sent(&mutant));
                }
                unproven.retain(|tool| tool.name != case.tool);
            }
        }
        assert_eq!(
            unproven.iter().map(|tool| &tool.name).collect::<Vec<_>>(),
            [""; 0],
            "no case makes a plan with these"
        );
    }
}
