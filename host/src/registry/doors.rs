//! A manifest's permissions in plain words, one line each. An update is held when it has a line that its grant lacks.

use std::collections::{BTreeMap, HashSet};

use plansmith_manifest::{Contract, Function, Grant, Manifest, Mark, Param, Tool};
use serde::Serialize;

use crate::failure::excerpt;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// What it reaches: upstreams, settings, artifact types.
    Reach,
    /// An address that it may call or approve.
    Address,
    /// What the guard fully checks.
    Checked,
    /// What the guard cannot check, or takes the manifest's word for.
    Open,
}

#[derive(Serialize)]
pub(crate) struct Door {
    pub(crate) kind: Kind,
    pub(crate) text: String,
}

#[derive(Default)]
struct Doors(Vec<Door>);

pub(crate) fn of(manifest: &Manifest) -> Vec<Door> {
    let (mut doors, permissions) = (Doors::default(), &manifest.permissions);
    doors.add(Kind::Reach, format!("keep state and take settings as `{}`", manifest.name));
    for upstream in &permissions.upstreams {
        let key = upstream.key.as_ref().map(|key| format!(", with your key in {}", key.header)).unwrap_or_default();
        doors.add(Kind::Reach, format!("send requests to `{}` at {}{key}", upstream.name, upstream.base_url));
    }
    permissions.settings.iter().for_each(|it| doors.add(Kind::Reach, format!("read the setting `{}`", it.name)));
    permissions
        .artifacts
        .iter()
        .for_each(|it| doors.add(Kind::Reach, format!("hand wallets artifacts of type {}", it.as_str())));
    permissions.contracts.iter().for_each(|contract| doors.contract(contract));
    for typed in &permissions.typed_data {
        let message = format!("{} for `{}`", typed.primary_type, typed.contract);
        doors.add(
            Kind::Open,
            format!("ask for a signature of typed data {message}{}", extra_checks(&typed.grant, &typed.marks)),
        );
        typed.marks.iter().for_each(|(path, mark)| doors.mark(&message, path, mark));
    }
    manifest.tools().for_each(|tool| doors.tool(tool));
    doors.0
}

/// The lines of `update` that `granted` lacks.
pub(crate) fn widening(granted: &Manifest, update: &Manifest) -> Vec<String> {
    let mut known: HashSet<_> = of(granted).into_iter().map(|door| door.text).collect();
    of(update).into_iter().map(|door| door.text).filter(|text| known.insert(text.clone())).collect()
}

impl Doors {
    fn add(&mut self, kind: Kind, text: String) {
        self.0.push(Door { kind, text: excerpt(&text, usize::MAX) });
    }

    fn contract(&mut self, contract: &Contract) {
        let id = &contract.id;
        for deployment in &contract.deployments {
            let chain = deployment.chain_id.map_or_else(|| "every chain".to_owned(), |chain| format!("chain {chain}"));
            self.add(Kind::Address, format!("use {} on {chain} as `{id}`", deployment.address));
        }
        let flags = [
            (contract.spender, Kind::Checked, format!("give approvals to `{id}`")),
            (contract.token, Kind::Checked, format!("approve the token `{id}` although the caller does not name it")),
            (contract.opaque, Kind::Open, format!("send `{id}` opaque bytes: nobody checks whom such a call pays")),
        ];
        flags.into_iter().filter(|flag| flag.0).for_each(|(_, kind, text)| self.add(kind, text));
        contract.functions.iter().for_each(|function| self.function(id, function));
    }

    fn function(&mut self, contract: &str, function: &Function) {
        let call = format!("{}({}) on `{contract}`", function.name, parameters(&function.inputs));
        self.add(Kind::Checked, format!("call {call}{}", extra_checks(&function.grant, &function.marks)));
        if function.opaque {
            self.add(Kind::Open, format!("pass opaque arguments to {call}: nobody checks whom it pays"));
        }
        function.marks.iter().for_each(|(path, mark)| self.mark(&call, path, mark));
    }

    fn mark(&mut self, place: &str, path: &str, mark: &Mark) {
        let (kind, what) = match mark {
            Mark::NotPaid => (Kind::Open, "any address, on its word that it is not paid,".to_owned()),
            Mark::Allowed(addresses) => (Kind::Open, format!("{addresses:?}")),
            Mark::AllowedContract(id) => (Kind::Checked, format!("the contract `{id}`")),
            Mark::Opaque => (Kind::Open, "opaque bytes".to_owned()),
            Mark::CallsSelf => (Kind::Checked, "checked calls to the same contract".to_owned()),
            Mark::CallsSibling(target) => (Kind::Checked, format!("checked calls to `{target}`")),
            Mark::HoldsAddress => return,
        };
        self.add(kind, format!("put {what} in `{path}` of {place}"));
    }

    fn tool(&mut self, tool: &Tool) {
        let roles = &tool.roles;
        let mut lines = Vec::new();
        lines.extend(roles.chain.iter().map(|path| (Kind::Checked, format!("use the chain in the caller's `{path}`"))));
        lines.extend(roles.sender.iter().map(|path| (Kind::Checked, format!("act for the caller's `{path}`"))));
        lines.extend(roles.recipients.iter().map(|path| (Kind::Checked, format!("pay the caller's `{path}`"))));
        lines.extend(
            roles.tokens.iter().map(|path| (Kind::Checked, format!("approve the token in the caller's `{path}`"))),
        );
        lines.extend(
            roles
                .spenders
                .iter()
                .map(|path| (Kind::Open, format!("give approvals to whatever the caller names in `{path}`"))),
        );
        for target in &roles.targets {
            lines.push((
                Kind::Open,
                format!("call whatever the caller names in `{}`, as `{}`", target.path, target.contract),
            ));
        }
        let flags = [
            (tool.open_approvals, Kind::Open, "leave an approval below 2^128, or an operator, open".to_owned()),
            (tool.derived_tokens, Kind::Open, "approve tokens that the caller does not name".to_owned()),
            (tool.writes, Kind::Open, "act by itself, with no wallet in between".to_owned()),
            (tool.paid_requests > 0, Kind::Reach, format!("make up to {} paid requests a call", tool.paid_requests)),
        ];
        lines.extend(flags.into_iter().filter(|flag| flag.0).map(|(_, kind, text)| (kind, text)));
        lines.into_iter().for_each(|(kind, text)| self.add(kind, format!("in {}, {text}", tool.name)));
    }
}

fn parameters(inputs: &[Param]) -> String {
    let parameter = |param: &Param| match param.ty.strip_prefix("tuple") {
        Some(dimensions) => format!("({}){dimensions} {}", parameters(&param.components), param.name),
        None => format!("{} {}", param.ty, param.name),
    };
    inputs.iter().map(|param| parameter(param).trim_end().to_owned()).collect::<Vec<_>>().join(", ")
}

/// These narrow a permission, so they are part of its line: dropping one then shows as a new line.
fn extra_checks(grant: &Option<Grant>, marks: &BTreeMap<String, Mark>) -> String {
    let describe = |grant: &Grant| {
        let (amount, token) =
            (grant.amount.as_deref().unwrap_or("anything"), grant.token.as_deref().unwrap_or("the contract"));
        format!(", as an approval to `{}` for `{amount}` of `{token}`", grant.spender)
    };
    let holding = marks.iter().filter(|(_, mark)| **mark == Mark::HoldsAddress);
    grant.iter().map(describe).chain(holding.map(|(path, _)| format!(", checking `{path}` as an address"))).collect()
}
