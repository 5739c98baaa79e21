//! Stores what wallets fetch, and writes the envelopes that point at it.

mod record;
mod s3;
mod segments;

use std::sync::Arc;
use std::time::Duration;

use alloy_primitives::{hex, keccak256};
use base64::prelude::{BASE64_STANDARD, Engine};
use plansmith_guard::Report;
use plansmith_manifest::ArtifactType;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::config::{ArtifactsConfig, Config};
use crate::failure::Failure;
use crate::files::{open_data_folder, unix_millis};
use record::Record;

const DATA_URI_START: &str = "data:application/json;base64,";
const INSTRUCTION: &str = "Pass this object unchanged as the wallet tool's `reference`; do not fetch or retype it. \
    After a 404, call the producing tool again.";
const LOCAL_LINK_NOTE: &str = "Too large to go inline, so this is a local link, which `plansmith serve` answers and a \
    released wallet refuses. Start the server with --public-url.";

/// What the review page shows, kept beside the body.
#[derive(Serialize, Deserialize)]
pub(crate) struct About<Text = String, Detail = Report> {
    pub(crate) artifact_type: ArtifactType,
    pub(crate) plugin: Text,
    pub(crate) tool: Text,
    pub(crate) report: Option<Detail>,
}

pub(crate) struct Delivery {
    pub(crate) envelope: Value,
    /// For an inline plan, whose envelope has no link that a person could open.
    pub(crate) review_url: Option<String>,
}

pub(crate) struct Stored {
    pub(crate) body: Vec<u8>,
    about: Vec<u8>,
}

impl Stored {
    pub(crate) fn about(&self) -> Option<About> {
        serde_json::from_slice(&self.about).ok()
    }
}

#[derive(Debug, thiserror::Error)]
enum StoreError {
    #[error("the store is full")]
    Full,
    #[error(transparent)]
    Disk(#[from] std::io::Error),
    #[error("{0}")]
    S3(String),
}

enum Store {
    Segments(Arc<segments::Segments>),
    S3(s3::Bucket),
}

pub(crate) struct Artifacts {
    store: Store,
    config: ArtifactsConfig,
    origin: String,
    public: bool,
    serving: bool,
}

impl Artifacts {
    /// `serving` says whether this process answers the links.
    pub(crate) fn open(config: &Config, serving: bool) -> anyhow::Result<Self> {
        let settings = config.artifacts.clone();
        let store = match &settings.s3_url {
            Some(url) => Store::S3(s3::Bucket::open(url, &settings)?),
            None => {
                Store::Segments(segments::Segments::open(open_data_folder(&config.data_dir, "artifacts")?, &settings)?)
            }
        };
        Ok(Self { store, config: settings, origin: config.origin(), public: config.public_url.is_some(), serving })
    }

    /// Returns only once a link in the envelope can be fetched.
    pub(crate) async fn deliver(&self, body: &[u8], about: &About<&str, &Report>) -> Result<Delivery, Failure> {
        let inline = !self.public && body.len() <= self.config.inline_max_bytes;
        let (url, review_url) = match (inline, self.serving && about.report.is_some()) {
            (false, _) => (self.store(body, about).await?, None),
            (true, true) => (data_uri(body), Some(self.store(body, about).await?)),
            (true, false) => (data_uri(body), None),
        };
        let mut envelope = json!({
            "kind": "artifact_reference",
            "artifact_type": about.artifact_type.as_str(),
            "integrity": { "algorithm": "keccak256", "value": hex::encode_prefixed(keccak256(body)) },
            "bytes": body.len(),
            "instruction": INSTRUCTION,
        });
        envelope["url"] = url.into();
        if !inline && !self.public {
            envelope["note"] = LOCAL_LINK_NOTE.into();
        }
        Ok(Delivery { envelope, review_url })
    }

    async fn store(&self, body: &[u8], about: &About<&str, &Report>) -> Result<String, Failure> {
        let about = serde_json::to_vec(about).map_err(|cause| Failure::new("internal_error", cause.to_string()))?;
        let record =
            Record { created_ms: unix_millis(), ttl_seconds: self.config.ttl_seconds.get(), body, about: &about };
        let id = match &self.store {
            Store::Segments(segments) => segments.put(&record),
            Store::S3(bucket) => bucket.put(&record).await,
        };
        Ok(format!("{}/artifact/{}", self.origin, id.map_err(report)?))
    }

    /// None when the id is unknown, or its artifact has expired or is torn.
    pub(crate) async fn fetch(&self, id: Uuid) -> Result<Option<Stored>, Failure> {
        let bytes = match &self.store {
            Store::Segments(segments) => off_thread(segments, move |segments| segments.get(id)).await,
            Store::S3(bucket) => bucket.get(id).await,
        };
        let bytes = bytes.map_err(report)?.unwrap_or_default();
        let live = Record::decode(id, &bytes).filter(|record| record.expires_ms() > unix_millis());
        Ok(live.map(|record| Stored { body: record.body.to_vec(), about: record.about.to_vec() }))
    }

    /// Deletes what has expired, for as long as the process runs.
    pub(crate) async fn sweep_forever(&self) {
        let ttl = u64::from(self.config.ttl_seconds.get());
        loop {
            let (swept, most_seconds) = match &self.store {
                Store::Segments(segments) => (off_thread(segments, |segments| Ok(segments.sweep()?)).await, 10),
                Store::S3(bucket) => (bucket.sweep().await, 300),
            };
            if let Err(cause) = swept {
                tracing::warn!(%cause, "expired artifacts could not be deleted");
            }
            tokio::time::sleep(Duration::from_secs(ttl.min(most_seconds))).await;
        }
    }
}

async fn off_thread<T: Send + 'static>(
    segments: &Arc<segments::Segments>,
    work: impl FnOnce(&segments::Segments) -> Result<T, StoreError> + Send + 'static,
) -> Result<T, StoreError> {
    let segments = Arc::clone(segments);
    tokio::task::spawn_blocking(move || work(&segments)).await.map_err(std::io::Error::other)?
}

fn data_uri(body: &[u8]) -> String {
    format!("{DATA_URI_START}{}", BASE64_STANDARD.encode(body))
}

/// The body that an envelope carries in a `data:` URI.
pub(crate) fn inline_body(envelope: &Value) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(envelope["url"].as_str()?.strip_prefix(DATA_URI_START)?).ok()
}

/// Every envelope in a result.
pub(crate) fn envelopes(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(_) if value["kind"] == "artifact_reference" => vec![value],
        Value::Object(members) => members.values().flat_map(envelopes).collect(),
        Value::Array(items) => items.iter().flat_map(envelopes).collect(),
        _ => Vec::new(),
    }
}

fn report(error: StoreError) -> Failure {
    use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let full = match &error {
        StoreError::Full => true,
        StoreError::Disk(cause) => matches!(cause.kind(), StorageFull | QuotaExceeded | FileTooLarge),
        StoreError::S3(_) => false,
    };
    let failure = if full {
        Failure::retryable("artifact_store_full", "the server has no room for another artifact until older ones expire")
    } else {
        Failure::retryable("artifact_store_unavailable", "the server's artifact store cannot be reached; try again")
    };
    tracing::error!(cause = error.to_string(), "{}", failure.code);
    failure
}
