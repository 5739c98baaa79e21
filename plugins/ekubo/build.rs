//! Turns `data/contracts.json` into constants, so that no call parses it.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::{env, fs};

use serde_json::Value;

const CATALOG: &str = "data/contracts.json";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={CATALOG}");
    let catalog: Value = serde_json::from_str(&fs::read_to_string(CATALOG)?)?;
    let mut kinds = BTreeMap::new();
    let mut chains = BTreeMap::new();
    for (id, chain) in members(&catalog["chains"]) {
        let mut deployments = Vec::new();
        for (name, generation, address) in contracts_of(chain) {
            let variant = if generation == "V2" { format!("V2{name}") } else { name.to_owned() };
            let scripts = texts(&catalog["deployment_scripts"][address]);
            let source = address_source(&catalog, chain, generation, address);
            deployments.push(format!(
                "Deployment {{ name: Name::{variant}, address: address!({address:?}), address_source: {source:?}, \
                 scripts: &{scripts:?} }}"
            ));
            kinds.entry(variant).or_insert_with(|| kind(&catalog, name, generation));
        }
        let multicall3 = chain["multicall3"].as_str().ok_or_else(|| format!("chain {id} has no multicall3"))?;
        let (name, deployments) = (chain["name"].as_str().unwrap_or(id), deployments.join(",\n"));
        let entry = format!(
            "Chain {{ id: {id}, name: {name:?}, multicall3: address!({multicall3:?}), deployments: &[{deployments}] }}"
        );
        chains.insert(id.parse::<u64>()?, entry);
    }

    let code = format!(
        "#[derive(Clone, Copy, Debug, PartialEq, Eq)]\n#[allow(clippy::upper_case_acronyms)]\n\
         pub(crate) enum Name {{ {} }}\n\
         static KINDS: &[Kind] = &[{}];\n\
         pub(super) static CHAINS: &[Chain] = &[{}];\n\
         pub(super) const PROVENANCE_JSON: &str = {:?};\n\
         pub(super) const SIGNATURE_SOURCE: &str = {:?};\n",
        kinds.keys().cloned().collect::<Vec<_>>().join(", "),
        kinds.into_values().collect::<Vec<_>>().join(",\n"),
        chains.into_values().collect::<Vec<_>>().join(",\n"),
        catalog["provenance"].to_string(),
        catalog["sources"]["signatures"].as_str().unwrap_or_default(),
    );
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("contracts.rs"), code)?)
}

/// Name, generation and address. A name's addresses keep their order, since the first is the current one.
fn contracts_of(chain: &Value) -> Vec<(&str, &'static str, &str)> {
    let current = members(&chain["contracts"])
        .flat_map(|(name, addresses)| texts(addresses).into_iter().map(move |address| (name, "V3", address)));
    let old = members(&chain["v2"]).filter_map(|(name, address)| Some((name, "V2", address.as_str()?)));
    current.chain(old).collect()
}

fn address_source<'a>(catalog: &'a Value, chain: &Value, generation: &str, address: &str) -> &'a str {
    if texts(&chain["broadcast"]).contains(&address) {
        return "foundry_broadcast";
    }
    let default = if generation == "V2" { "v2_documentation" } else { "release_table" };
    catalog["address_sources"][address].as_str().unwrap_or(default)
}

fn kind(catalog: &Value, name: &str, generation: &str) -> String {
    let abi = &catalog[if generation == "V2" { "v2_abis" } else { "abis" }][name];
    format!(
        "Kind {{ label: {name:?}, generation: Generation::{generation}, solidity_source: {:?}, signatures: &{:?} }}",
        abi["source"].as_str(),
        texts(&abi["signatures"]),
    )
}

fn members(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

fn texts(array: &Value) -> Vec<&str> {
    array.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}
