//! Artifacts in an S3 bucket, one object each, for replicas to share.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, ensure};
use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::path::Path;
use object_store::{ClientConfigKey, ObjectStore, ObjectStoreExt, RetryConfig};
use url::Url;
use uuid::Uuid;

use super::StoreError;
use super::record::Record;
use crate::config::ArtifactsConfig;
use crate::files::unix_millis;

/// The bucket's clock is not ours.
const CLOCK_ALLOWANCE_MS: u64 = 300_000;
const FOLDER: &str = "artifacts-v1/";

/// The error is logged, and an id in it would let the log's readers fetch the artifact.
impl From<object_store::Error> for StoreError {
    fn from(error: object_store::Error) -> Self {
        let text = error.to_string();
        let mut parts = text.split(FOLDER);
        let start = parts.next().unwrap_or_default().to_owned();
        let in_id = |character: char| character.is_ascii_hexdigit() || character == '-';
        Self::S3(parts.fold(start, |kept, part| kept + FOLDER + part.trim_start_matches(in_id)))
    }
}

pub(super) struct Bucket {
    store: AmazonS3,
    prefix: Path,
    ttl_ms: u64,
    max_bytes: u64,
    /// The live objects' size at the last sweep, plus what this replica has written since.
    used_bytes: AtomicU64,
}

impl Bucket {
    /// `s3://bucket/prefix?endpoint=..&region=..`, with credentials from the usual `AWS_*` variables.
    pub(super) fn open(url: &Url, config: &ArtifactsConfig) -> anyhow::Result<Self> {
        ensure!(url.scheme() == "s3", "artifacts.s3_url must start with s3://");
        // A caller is waiting: fail soon, and let it try again.
        let retry = RetryConfig { max_retries: 1, retry_timeout: Duration::from_secs(3), ..RetryConfig::default() };
        let mut builder = AmazonS3Builder::from_env()
            .with_bucket_name(url.host_str().context("artifacts.s3_url names no bucket")?)
            .with_retry(retry)
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), "5s");
        for (name, value) in url.query_pairs() {
            if name == "endpoint" {
                builder = builder.with_allow_http(value.starts_with("http:"));
            }
            builder = builder.with_config(name.parse().context("artifacts.s3_url")?, value);
        }
        Ok(Self {
            store: builder.build().context("artifacts.s3_url")?,
            prefix: Path::from_url_path(format!("{}/{FOLDER}", url.path().trim_end_matches('/')))?,
            ttl_ms: u64::from(config.ttl_seconds.get()) * 1000,
            max_bytes: config.max_bytes,
            used_bytes: AtomicU64::new(0),
        })
    }

    fn path(&self, id: Uuid) -> Path {
        self.prefix.clone().join(id.to_string())
    }

    pub(super) async fn put(&self, record: &Record<'_>) -> Result<Uuid, StoreError> {
        let size = record.len() as u64;
        if self.used_bytes.load(Relaxed) + size > record.ceiling(self.max_bytes) {
            return Err(StoreError::Full);
        }
        let id = uuid::Builder::from_random_bytes(rand::random()).into_uuid();
        self.store.put(&self.path(id), record.encode(id).into()).await?;
        self.used_bytes.fetch_add(size, Relaxed);
        Ok(id)
    }

    pub(super) async fn get(&self, id: Uuid) -> Result<Option<Vec<u8>>, StoreError> {
        match self.store.get(&self.path(id)).await {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            object => Ok(Some(object?.bytes().await?.into())),
        }
    }

    pub(super) async fn sweep(&self) -> Result<(), StoreError> {
        let (now, mut used, mut expired) = (unix_millis(), 0, Vec::new());
        let mut objects = self.store.list(Some(&self.prefix));
        while let Some(object) = objects.try_next().await? {
            let age = now.saturating_sub(object.last_modified.timestamp_millis().unsigned_abs());
            if age <= self.ttl_ms {
                used += object.size;
            } else if age > self.ttl_ms + CLOCK_ALLOWANCE_MS {
                expired.push(Ok(object.location));
            }
        }
        self.used_bytes.store(used, Relaxed);
        let deleted = self.store.delete_stream(futures_util::stream::iter(expired).boxed());
        Ok(deleted.try_for_each(async |_| Ok(())).await?)
    }
}
