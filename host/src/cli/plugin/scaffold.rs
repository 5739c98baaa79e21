//! `plugin new`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;

use crate::cli::say;
use crate::registry::check;

/// Where the source of this build can be cloned from.
const BUILT_FROM: &str = env!("PLANSMITH_SDK_GIT");

const FILES: [(&str, &str); 4] = [
    ("Cargo.toml", include_str!("../../../template/Cargo.toml.in")),
    ("src/lib.rs", include_str!("../../../template/lib.rs")),
    ("cases/deposit.json", include_str!("../../../template/deposit.json")),
    (".gitignore", "/target\n*.wasm\n*.key\n"),
];

#[derive(Args)]
#[command(after_help = "Example:\n  plansmith plugin new my-vault && cd my-vault && plansmith plugin test")]
pub(crate) struct New {
    /// The plugin's name, and its folder: lower-case letters, digits and -
    name: String,
    /// The git repository of the SDK [default: the one that this program was built from]
    #[arg(long, value_name = "URL")]
    sdk_git: Option<String>,
    /// The SDK's folder in a checkout, in place of a git URL
    #[arg(long, value_name = "DIR", conflicts_with = "sdk_git")]
    sdk_path: Option<PathBuf>,
}

impl New {
    pub(super) fn run(self) -> anyhow::Result<()> {
        check::name("plugin name", &self.name, '-')?;
        check::name("tool name", &format!("prepare_{}_deposit", self.name.replace('-', "_")), '_')
            .context("the name is too long")?;
        let (sdk, folder) = (self.sdk_dependency()?, Path::new(&self.name));
        std::fs::create_dir(folder).with_context(|| format!("cannot create the folder {}", self.name))?;
        for (path, template) in FILES {
            let text = template.replace("my-vault", &self.name).replace("my_vault", &self.name.replace('-', "_"));
            let path = folder.join(path);
            path.parent().map(std::fs::create_dir_all).transpose()?;
            std::fs::write(path, text.replace("SDK_SOURCE", &sdk))?;
        }
        say(format!("Wrote {0}/. Next:\n  cd {0}\n  plansmith plugin test\n  plansmith plugin build", self.name));
        Ok(())
    }

    fn sdk_dependency(&self) -> anyhow::Result<String> {
        let Some(path) = &self.sdk_path else {
            let url = self.sdk_git.as_deref().unwrap_or(BUILT_FROM);
            ensure!(!url.is_empty(), "this program was not built from a git repository: give --sdk-git or --sdk-path");
            return Ok(format!("git = {}", toml::Value::from(url)));
        };
        let folder = [path.join("sdk"), path.clone()].into_iter().find(|folder| folder.join("Cargo.toml").exists());
        let folder = folder.with_context(|| format!("{} has no Cargo.toml", path.display()))?.canonicalize()?;
        Ok(format!("path = {}", toml::Value::from(folder.to_string_lossy().as_ref())))
    }
}
