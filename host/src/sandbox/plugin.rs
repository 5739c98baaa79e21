//! A component with its manifest, and with what the operator has granted it.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, ensure};
use plansmith_guard::Rules;
use plansmith_manifest::{Deployment, Manifest};
use tokio::sync::Semaphore;

use super::Component;
use super::meter::Usage;
use crate::config::{Config, Source};
use crate::egress::Upstream;

pub(crate) struct Plugin {
    pub(crate) manifest: Arc<Manifest>,
    pub(crate) bundled: bool,
    pub(crate) rules: Arc<Rules>,
    pub(crate) upstreams: HashMap<String, Arc<Upstream>>,
    pub(super) settings: HashMap<String, String>,
    pub(super) component: Arc<Component>,
    /// A quarter of the host's, so that no plugin can take them all.
    pub(super) slots: Semaphore,
    pub(super) usage: Arc<Usage>,
}

impl Plugin {
    pub(crate) fn bind(
        component: Arc<Component>,
        manifest: Arc<Manifest>,
        bundled: bool,
        config: &Config,
    ) -> anyhow::Result<Self> {
        let dynamic = manifest.protocols.iter().any(|protocol| {
            !protocol.resource_templates.is_empty() || protocol.resources.iter().any(|resource| resource.text.is_none())
        });
        ensure!(!dynamic || component.resources.is_some(), "its manifest needs the `resources` export");
        ensure!(
            !manifest.token_facts || component.token_facts.is_some(),
            "its manifest needs the `token-facts` export"
        );

        check_config(&manifest, bundled, config)?;
        let added =
            config.plugin(&manifest.name).contracts.into_iter().filter(|it| declares_contract(&manifest, &it.id));
        let added = added.map(|contract| {
            (
                contract.id,
                Deployment { chain_id: Some(contract.chain_id.get()), address: contract.address, label: None },
            )
        });
        Ok(Self {
            rules: Arc::new(Rules::compile(&manifest, &added.collect::<Vec<_>>())?),
            upstreams: bind_upstreams(&manifest, bundled, config)?,
            settings: bind_settings(&manifest, bundled, config)?,
            slots: Semaphore::new(config.sandbox.instances.get().div_ceil(4) as usize),
            usage: Arc::default(),
            manifest,
            bundled,
            component,
        })
    }
}

fn bind_upstreams(
    manifest: &Manifest,
    bundled: bool,
    config: &Config,
) -> anyhow::Result<HashMap<String, Arc<Upstream>>> {
    let mut upstreams = HashMap::new();
    for declared in &manifest.permissions.upstreams {
        let upstream = Upstream::bind(&manifest.name, bundled, declared, config);
        upstreams.insert(
            declared.name.clone(),
            Arc::new(upstream.with_context(|| format!("upstream `{}`", declared.name))?),
        );
    }
    Ok(upstreams)
}

fn bind_settings(manifest: &Manifest, bundled: bool, config: &Config) -> anyhow::Result<HashMap<String, String>> {
    let mut given = config.plugin(&manifest.name).settings;
    let mut settings = HashMap::new();
    for name in manifest.permissions.settings.iter().map(|setting| &setting.name) {
        let value = match given.remove(name) {
            Some(source) => {
                let value = config.setting(&source).with_context(|| format!("setting `{name}`"))?;
                // Such as a download that failed. Taking it as unset would quietly bring back the default.
                ensure!(
                    value.is_some() || !matches!(source, Source::File { .. }),
                    "setting `{name}`: its file is empty"
                );
                value
            }
            None => config.environment.get(&name.to_ascii_uppercase()).filter(|_| bundled).map(str::to_owned),
        };
        settings.extend(value.map(|value| (name.clone(), value)));
    }
    Ok(settings)
}

/// For a dropped plugin it is only a warning, since the config may be meant for an update that is still held.
fn check_config(manifest: &Manifest, bundled: bool, config: &Config) -> anyhow::Result<()> {
    let (given, declared) = (config.plugin(&manifest.name), &manifest.permissions);
    let upstreams = given.upstreams.keys().filter(|name| declared.upstreams.iter().all(|it| it.name != **name));
    let settings = given.settings.keys().filter(|name| declared.settings.iter().all(|it| it.name != **name));
    let contracts = given.contracts.iter().map(|it| &it.id).filter(|id| !declares_contract(manifest, id));
    let undeclared = upstreams.map(|it| ("upstream", it)).chain(settings.map(|it| ("setting", it)));
    for (kind, name) in undeclared.chain(contracts.map(|it| ("contract", it))) {
        let problem = format!("the config names the {kind} `{name}`, which it does not declare");
        ensure!(!bundled, problem);
        tracing::warn!(plugin = manifest.name, "{problem}");
    }
    Ok(())
}

fn declares_contract(manifest: &Manifest, id: &str) -> bool {
    manifest.permissions.contracts.iter().any(|contract| contract.id == id)
}
