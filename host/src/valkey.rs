//! The connection to Valkey or Redis that counters and plugin state share.

use std::time::{Duration, Instant};

use anyhow::Context;
use redis::aio::MultiplexedConnection;
use redis::{FromRedisValue, ScriptInvocation};
use tokio::sync::Mutex;
use tokio::time::timeout;

const TIME_LIMIT: Duration = Duration::from_millis(500);
/// After a fault, requests do not wait on the server for this long.
const REST: Duration = Duration::from_secs(1);

enum Link {
    Up(MultiplexedConnection),
    Down { retry_at: Instant },
}

pub(crate) struct Valkey {
    client: redis::Client,
    link: Mutex<Link>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Unavailable {
    #[error("it failed a moment ago")]
    Resting,
    #[error("it did not answer in time")]
    Slow(#[from] tokio::time::error::Elapsed),
    #[error(transparent)]
    Fault(#[from] redis::RedisError),
}

impl Valkey {
    /// Connects on first use, so that the host starts while the server is down.
    pub(crate) fn new(url: &str) -> anyhow::Result<Self> {
        let url = url.strip_prefix("valkey").map_or_else(|| url.to_owned(), |rest| format!("redis{rest}"));
        let client = redis::Client::open(url).context("valkey_url")?;
        Ok(Self { client, link: Mutex::new(Link::Down { retry_at: Instant::now() }) })
    }

    pub(crate) async fn run<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> Result<T, Unavailable> {
        let mut connection = self.connection().await?;
        let outcome = async { Ok(timeout(TIME_LIMIT, script.invoke_async(&mut connection)).await??) }.await;
        if outcome.is_err() {
            *self.link.lock().await = Link::Down { retry_at: Instant::now() + REST };
        }
        outcome
    }

    async fn connection(&self) -> Result<MultiplexedConnection, Unavailable> {
        let mut link = self.link.lock().await;
        match &*link {
            Link::Up(connection) => return Ok(connection.clone()),
            Link::Down { retry_at } if Instant::now() < *retry_at => return Err(Unavailable::Resting),
            Link::Down { .. } => *link = Link::Down { retry_at: Instant::now() + TIME_LIMIT + REST },
        }
        let connection = timeout(TIME_LIMIT, self.client.get_multiplexed_async_connection()).await??;
        *link = Link::Up(connection.clone());
        Ok(connection)
    }
}
