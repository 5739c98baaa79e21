//! `plugin add`, `list`, `approve` and `remove`. They change only files, which a running server picks up.

use std::io::IsTerminal;

use anyhow::{Context, bail, ensure};
use clap::Args;
use serde_json::json;
use tokio::runtime::Runtime;

use super::{inspect, transfer};
use crate::cli::say;
use crate::failure::excerpt;
use crate::files::{open_folder, write_atomically};
use crate::registry::{Grants, Loader, Registry, State, Status};
use crate::sandbox::digest;

#[derive(Args)]
#[command(after_help = "Examples:\n  plansmith plugin add ./my-vault.wasm\n  \
    plansmith plugin add https://example.org/my-vault.wasm --digest sha256:...\n  \
    plansmith plugin add registry.example.org/me/my-vault:1")]
pub(crate) struct Add {
    /// A file, an https URL, or an OCI reference with its registry
    source: String,
    /// Refuse anything but the component with this SHA-256
    #[arg(long, value_name = "sha256:HEX")]
    digest: Option<String>,
    /// Do not ask before installing. Only a terminal is ever asked
    #[arg(long, short)]
    yes: bool,
}

impl Add {
    pub(super) fn run(self, runtime: &Runtime, loader: Loader) -> anyhow::Result<()> {
        let wasm = runtime.block_on(transfer::fetch(&self.source))?;
        if let Some(pinned) = self.digest.map(|text| text.trim().to_ascii_lowercase()) {
            let actual = digest(&wasm);
            ensure!(pinned.trim_start_matches("sha256:") == actual, "its digest is sha256:{actual}, not {pinned}");
        }
        let package = loader.open(&wasm).context("it was not installed")?;
        let entry = loader.bind(&package).context("it was not installed")?;
        let mut registry = Registry::open(loader)?;
        let (catalog, statuses) = registry.scan()?;
        let name = &package.manifest.name;
        let installed = statuses.iter().find(|status| status.name.as_ref() == Some(name) && status.file.is_some());
        let mut gives_way = registry.loader().config.plugin(name).replaces;
        gives_way.extend(installed.map(|_| name.clone()));
        catalog.has_room_for(&entry, &gives_way).context("it was not installed")?;

        inspect::show(&package);
        confirm(self.yes, "Install it?")?;
        let file = installed.and_then(|status| status.file.clone()).unwrap_or_else(|| format!("{name}.wasm"));
        ensure!(
            installed.is_some() || statuses.iter().all(|it| it.file.as_ref() != Some(&file) || it.name.is_none()),
            "{file} is another plugin's file"
        );
        write_atomically(registry.folder(), &file, &wasm).context("cannot write to the plugin folder")?;
        say("");
        registry.scan()?.1.iter().filter(|status| status.file.as_ref() == Some(&file)).for_each(show_status);
        Ok(())
    }
}

/// A script that names a plugin has said yes.
fn confirm(yes: bool, question: &str) -> anyhow::Result<()> {
    if yes || !std::io::stdin().is_terminal() {
        return Ok(());
    }
    eprint!("\n{question} [y/N] ");
    let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default().trim().to_ascii_lowercase();
    ensure!(answer == "y" || answer == "yes", "nothing was changed");
    Ok(())
}

fn show_status(status: &Status) {
    let (name, file) =
        (status.name.as_deref().unwrap_or("?"), excerpt(status.file.as_deref().unwrap_or("bundled"), 255));
    let serving = status.serving_version.as_ref().zip(status.serving_digest.as_ref());
    let serving = serving.map(|(version, digest)| format!("serving {version}, sha256:{digest}"));
    let meanwhile = serving.as_ref().map(|serving| format!("\n  Still {serving}")).unwrap_or_default();
    let state = match &status.state {
        State::Serving => serving.unwrap_or_default(),
        State::Disabled => "turned off in the config".to_owned(),
        State::Replaced => "replaced by another plugin".to_owned(),
        State::Refused { cause } => format!("refused: {cause}{meanwhile}"),
        State::Held { asks_for } => {
            format!(
                "held until `plansmith plugin approve {name}`. It also asks to:\n  + {}{meanwhile}",
                asks_for.join("\n  + ")
            )
        }
    };
    say(format!("{name} ({file}): {state}"));
}

#[derive(Args)]
#[command(after_help = "Example:\n  plansmith plugin list --json")]
pub(crate) struct List {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl List {
    pub(super) fn run(self, loader: Loader) -> anyhow::Result<()> {
        let (_, statuses) = Registry::open(loader)?.scan()?;
        if self.json {
            say(format!("{:#}", json!(statuses)));
        } else {
            statuses.iter().for_each(show_status);
        }
        Ok(())
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  plansmith plugin approve my-vault")]
pub(crate) struct Approve {
    /// The plugin, or its file's name
    name: String,
    /// Do not ask before granting. Only a terminal is ever asked
    #[arg(long, short)]
    yes: bool,
}

impl Approve {
    pub(super) fn run(self, loader: Loader) -> anyhow::Result<()> {
        let mut registry = Registry::open(loader)?;
        let named = |status: &Status| [&status.name, &status.file].into_iter().flatten().any(|name| *name == self.name);
        let held =
            registry.scan()?.1.into_iter().find(|status| named(status) && matches!(status.state, State::Held { .. }));
        let Some(held @ Status { file: Some(file), .. }) = &held else {
            bail!("no update of `{}` is held; see `plansmith plugin list`", self.name);
        };
        show_status(held);
        confirm(self.yes, "Grant that?")?;
        registry.approve(file)?;
        registry.scan()?.1.iter().filter(|status| status.file == held.file).for_each(show_status);
        Ok(())
    }
}

#[derive(Args)]
#[command(after_help = "Its stored state is kept.\n\nExample:\n  plansmith plugin remove my-vault")]
pub(crate) struct Remove {
    /// The plugin, or its file's name
    name: String,
}

impl Remove {
    pub(super) fn run(self, loader: &Loader) -> anyhow::Result<()> {
        let (folder, grants) = (open_folder(&loader.config.plugin_dir)?, Grants::open(&loader.config.data_dir)?);
        let _turn = grants.lock()?;
        let grant = grants.all()?.into_iter().find(|grant| grant.manifest.name == self.name || grant.file == self.name);
        let files = [
            grant.as_ref().map(|grant| grant.file.clone()),
            Some(self.name.clone()),
            Some(format!("{}.wasm", self.name)),
        ];
        let file = files.into_iter().flatten().find(|file| folder.is_file(file));
        let name = &self.name;
        ensure!(
            file.is_some() || grant.is_some(),
            "`{name}` is not installed; a bundled plugin is turned off with plugins.{name}.enabled = false"
        );
        file.iter().try_for_each(|file| folder.remove_file(file))?;
        grant.iter().try_for_each(|grant| grants.revoke(grant))?;
        say(format!("{name} is removed. Its stored state is kept."));
        Ok(())
    }
}
