//! Fetching a component from a file, a URL or an OCI registry, and `plugin push`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use bytes::Bytes;
use clap::Args;
use futures_util::{Stream, StreamExt};
use indicatif::{ProgressBar, ProgressStyle};
use oci_client::Reference;
use oci_client::client::{Client, ClientConfig, ClientProtocol};
use oci_client::secrets::RegistryAuth;
use oci_wasm::{WasmClient, WasmConfig};
use reqwest::redirect::Policy;
use url::{Host, Url};

use super::read_component;
use crate::cli::say;
use crate::registry::MAX_FILE_BYTES;
use crate::sandbox::digest;

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Args)]
#[command(after_help = "Credentials come from PLANSMITH_REGISTRY_USER and PLANSMITH_REGISTRY_PASSWORD.\n\n\
    Example:\n  plansmith plugin push my-vault.wasm registry.example.org/me/my-vault:1")]
pub(crate) struct Push {
    /// The component
    file: PathBuf,
    /// An OCI reference, with its registry
    reference: String,
}

impl Push {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        let wasm = read_component(&self.file)?;
        let (digest, (client, reference)) = (digest(&wasm), registry(&self.reference)?);
        let (config, layer) = WasmConfig::from_raw_component(wasm, None)?;
        client
            .push(&reference, &credentials(), layer, config, None)
            .await
            .with_context(|| format!("cannot push {reference}"))?;
        say(format!("Pushed. Operators install it with:\nplansmith plugin add {reference} --digest sha256:{digest}"));
        Ok(())
    }
}

pub(super) async fn fetch(source: &str) -> anyhow::Result<Vec<u8>> {
    let looks_like_a_file = Path::new(source).exists() || source.ends_with(".wasm") || source.starts_with(['.', '/']);
    match Url::parse(source) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => download(url).await,
        _ if looks_like_a_file => return read_component(Path::new(source)),
        _ => pull(source).await,
    }
    .with_context(|| format!("cannot fetch {source}"))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

async fn download(url: Url) -> anyhow::Result<Vec<u8>> {
    ensure!(url.scheme() == "https" || is_loopback(&url), "only https is allowed, except on loopback");
    let client = reqwest::Client::builder().https_only(url.scheme() == "https").redirect(Policy::limited(5));
    let response =
        client.connect_timeout(PATIENCE).read_timeout(PATIENCE).build()?.get(url).send().await?.error_for_status()?;
    receive(response.content_length(), response.bytes_stream()).await
}

async fn pull(source: &str) -> anyhow::Result<Vec<u8>> {
    let (client, reference) = registry(source)?;
    let (manifest, _, _) = client.pull_manifest_and_config(&reference, &credentials()).await?;
    let layer = manifest.layers.first().context("it has no layer")?;
    let blob = client.pull_blob_stream(&reference, layer).await?;
    let wasm = receive(u64::try_from(layer.size).ok(), blob.stream).await?;
    ensure!(layer.digest == format!("sha256:{}", digest(&wasm)), "its layer does not match its digest");
    Ok(wasm)
}

/// A bare name would otherwise go to a default registry, where anyone may have taken it.
fn registry(source: &str) -> anyhow::Result<(WasmClient, Reference)> {
    let source = source.strip_prefix("oci://").unwrap_or(source);
    let host =
        source.split_once('/').map(|(host, _)| host).filter(|host| host.contains(['.', ':']) || *host == "localhost");
    let host = host.context("it is not a file, an https URL or an OCI reference that starts with its registry")?;
    let local = Url::parse(&format!("http://{host}")).is_ok_and(|url| is_loopback(&url));
    let protocol = if local { ClientProtocol::Http } else { ClientProtocol::Https };
    let config = ClientConfig {
        protocol,
        read_timeout: Some(PATIENCE),
        connect_timeout: Some(PATIENCE),
        ..ClientConfig::default()
    };
    Ok((WasmClient::new(Client::try_from(config)?), source.parse()?))
}

fn credentials() -> RegistryAuth {
    match (std::env::var("PLANSMITH_REGISTRY_USER"), std::env::var("PLANSMITH_REGISTRY_PASSWORD")) {
        (Ok(user), Ok(password)) if !user.is_empty() => RegistryAuth::Basic(user, password),
        _ => RegistryAuth::Anonymous,
    }
}

/// The bar shows only on a terminal.
async fn receive<E>(size: Option<u64>, chunks: impl Stream<Item = Result<Bytes, E>>) -> anyhow::Result<Vec<u8>>
where
    anyhow::Error: From<E>,
{
    let bar = size.map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.set_style(ProgressStyle::with_template("{bar:40} {bytes}/{total_bytes}")?);
    let (mut chunks, mut wasm) = (std::pin::pin!(chunks), Vec::new());
    while let Some(chunk) = chunks.next().await {
        wasm.extend_from_slice(&chunk?);
        ensure!(wasm.len() as u64 <= MAX_FILE_BYTES, "it is over {MAX_FILE_BYTES} bytes");
        bar.set_position(wasm.len() as u64);
    }
    bar.finish();
    Ok(wasm)
}
