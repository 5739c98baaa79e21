//! The operator's settings: one TOML file, which `plansmith.example.toml` explains, and the environment.

mod environment;
mod plugin;
mod sections;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use serde::Deserialize;
use url::Url;

pub(crate) use environment::Environment;
pub(crate) use plugin::{PluginConfig, Source, UpstreamConfig};
pub(crate) use sections::{ArtifactsConfig, Budget, EgressConfig, LimitsConfig, SandboxConfig};

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub(crate) listen: SocketAddr,
    pub(crate) public_url: Option<Url>,
    pub(crate) server_name: String,
    pub(crate) allowed_hostnames: Vec<String>,
    pub(crate) allowed_origins: Vec<Url>,
    pub(crate) data_dir: PathBuf,
    pub(crate) plugin_dir: PathBuf,
    pub(crate) cache_dir: PathBuf,
    pub(crate) trusted_keys: Vec<String>,
    pub(crate) token_facts: String,
    pub(crate) valkey_url: Option<Source>,
    pub(crate) metrics_listen: Option<SocketAddr>,
    pub(crate) log_format: LogFormat,
    pub(crate) log_level: LogLevel,
    pub(crate) artifacts: ArtifactsConfig,
    pub(crate) limits: LimitsConfig,
    pub(crate) sandbox: SandboxConfig,
    pub(crate) egress: EgressConfig,
    pub(crate) plugins: BTreeMap<String, PluginConfig>,
    /// What relative paths in the file are relative to.
    #[serde(skip)]
    pub(crate) folder: PathBuf,
    #[serde(skip)]
    pub(crate) environment: Environment,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum LogLevel {
    Debug,
    Info,
    Warn,
    Error,
}

fn user_folder(base: Option<PathBuf>) -> PathBuf {
    base.unwrap_or_else(|| ".".into()).join("plansmith")
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: ([127, 0, 0, 1], 8787).into(),
            public_url: None,
            server_name: "plansmith".to_owned(),
            allowed_hostnames: Vec::new(),
            allowed_origins: Vec::new(),
            data_dir: user_folder(dirs::data_dir()).join("data"),
            plugin_dir: user_folder(dirs::data_dir()).join("plugins"),
            cache_dir: user_folder(dirs::cache_dir()),
            trusted_keys: Vec::new(),
            token_facts: "ekubo".to_owned(),
            valkey_url: None,
            metrics_listen: None,
            log_format: LogFormat::Text,
            log_level: LogLevel::Info,
            artifacts: ArtifactsConfig::default(),
            limits: LimitsConfig::default(),
            sandbox: SandboxConfig::default(),
            egress: EgressConfig::default(),
            plugins: BTreeMap::new(),
            folder: PathBuf::new(),
            environment: Environment::default(),
        }
    }
}

impl Config {
    /// The per-user config file, if there is one.
    pub(crate) fn default_file() -> Option<PathBuf> {
        Some(user_folder(dirs::config_dir()).join("config.toml")).filter(|path| path.exists())
    }

    pub(crate) fn load(file: Option<&Path>, environment: Environment) -> anyhow::Result<Self> {
        let mut config = file.map_or_else(|| Ok(Self::default()), Self::read)?;
        config.allowed_hostnames.extend(environment.list("ALLOWED_HOSTNAMES"));
        for origin in environment.list("ALLOWED_ORIGINS") {
            config.allowed_origins.push(origin.parse().with_context(|| format!("ALLOWED_ORIGINS: {origin:?}"))?);
        }
        config.environment = environment;
        Ok(config)
    }

    fn read(path: &Path) -> anyhow::Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        // The parser's own display quotes the line, which may hold a secret.
        let mut config: Self = toml::from_str(&text).map_err(|error| {
            let line =
                text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count();
            anyhow!("{}, line {}: {}", path.display(), line + 1, error.message())
        })?;
        config.folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        for folder in [&mut config.data_dir, &mut config.plugin_dir, &mut config.cache_dir] {
            *folder = config.folder.join(&folder);
        }
        Ok(config)
    }

    /// The rules that span keys, or that a command-line flag can break.
    pub(crate) fn check(&self) -> anyhow::Result<()> {
        if let Some(url) = &self.public_url {
            ensure!(is_plain_http_url(url), "the public URL must be http(s), with no user, query or fragment");
        }
        for name in &self.allowed_hostnames {
            ensure!(url::Host::parse(name).is_ok(), "allowed_hostnames: {name:?} is not a bare host name");
        }
        ensure!(
            self.limits.trusted_proxies.is_empty() == self.limits.client_ip_header.is_none(),
            "limits.trusted_proxies and limits.client_ip_header must be set together"
        );
        Ok(())
    }

    /// For dropped plugins, whose keys can come only from here, and whose refusal would not stop the start.
    pub(crate) fn check_required_keys(&self, is_dropped: impl Fn(&str) -> bool) -> anyhow::Result<()> {
        for (plugin, settings) in self.plugins.iter().filter(|(name, settings)| settings.enabled && is_dropped(name)) {
            for (name, upstream) in settings.upstreams.iter().filter(|(_, upstream)| upstream.required) {
                let key = upstream.key.as_ref().map(|source| self.secret(source)).transpose()?.flatten();
                ensure!(
                    key.is_some(),
                    "plugin `{plugin}`: upstream `{name}`: it is marked as required, but has no key"
                );
            }
        }
        Ok(())
    }

    /// Where clients and wallets reach this server, with no trailing slash. Never taken from a request.
    pub(crate) fn origin(&self) -> String {
        match &self.public_url {
            Some(url) => url.as_str().trim_end_matches('/').to_owned(),
            None if self.listen.ip().is_unspecified() => format!("http://127.0.0.1:{}", self.listen.port()),
            None => format!("http://{}", self.listen),
        }
    }

    pub(crate) fn plugin(&self, name: &str) -> PluginConfig {
        self.plugins.get(name).cloned().unwrap_or_default()
    }

    /// The text that `source` gives, exactly, since a plugin may hash a file. A blank one is none.
    pub(crate) fn setting(&self, source: &Source) -> anyhow::Result<Option<String>> {
        let text = match source {
            Source::Text(text) => text.clone(),
            Source::Integer(number) => number.to_string(),
            Source::Flag(flag) => flag.to_string(),
            Source::Env { env } => self.environment.get(env).unwrap_or_default().to_owned(),
            Source::File { file } => {
                let path = self.folder.join(file);
                std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?
            }
        };
        Ok(Some(text).filter(|text| !text.trim().is_empty()))
    }

    /// As `setting`, without the line end or byte order mark that an editor adds.
    pub(crate) fn secret(&self, source: &Source) -> anyhow::Result<Option<String>> {
        Ok(self.setting(source)?.map(|text| text.trim_start_matches('\u{feff}').trim().to_owned()))
    }
}

pub(crate) fn is_plain_http_url(url: &Url) -> bool {
    let bare =
        url.username().is_empty() && url.password().is_none() && url.query().is_none() && url.fragment().is_none();
    matches!(url.scheme(), "http" | "https") && bare
}
