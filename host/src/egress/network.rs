//! The transport: no redirects, no proxy, a cap on the decoded reply, and only public addresses unless the operator
//! chose the URL.

use std::error::Error;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use hyper::header::CONTENT_TYPE;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, ClientBuilder, redirect};

use super::address::is_public;
use super::{Outcome, Outgoing, Reply};
use crate::failure::Failure;

const USER_AGENT: &str = concat!("plansmith/", env!("CARGO_PKG_VERSION"));

/// The clients are built on first use, since loading the system's certificates would slow every start.
pub(crate) struct Network {
    resolver: Arc<dyn Resolve>,
    public_only: OnceLock<reqwest::Result<Client>>,
    anywhere: OnceLock<reqwest::Result<Client>>,
}

impl Default for Network {
    fn default() -> Self {
        Self::with_resolver(Arc::new(SystemResolver))
    }
}

impl Network {
    fn with_resolver(resolver: Arc<dyn Resolve>) -> Self {
        Self { resolver, public_only: OnceLock::new(), anywhere: OnceLock::new() }
    }

    /// Call it before any client is built.
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds in seconds and needs no C++ tools"
    )]
    pub(crate) fn choose_tls_provider() {
        let _ = rustls::crypto::ring::default_provider().install_default();
    }

    /// For the host's own requests too.
    pub(crate) fn client_builder() -> ClientBuilder {
        Client::builder().user_agent(USER_AGENT).no_proxy().redirect(redirect::Policy::none())
    }

    /// `room` is what the whole batch may still receive.
    pub(super) async fn fetch(&self, request: &Outgoing, most_bytes: usize, room: &AtomicUsize) -> Outcome {
        let client = if request.upstream.chosen_by_operator {
            self.anywhere.get_or_init(|| Self::client_builder().build())
        } else {
            let resolver = PublicOnly(Arc::clone(&self.resolver));
            self.public_only.get_or_init(|| Self::client_builder().dns_resolver(resolver).build())
        };
        let fault = |cause: &reqwest::Error| fault(request, cause);
        let client = client.as_ref().map_err(fault)?;
        let mut builder = client.request(request.method.clone(), request.url.clone()).headers(request.headers.clone());
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        }
        let mut response = builder.timeout(request.timeout).send().await.map_err(|cause| fault(&cause))?;
        if response.status().is_redirection() {
            return Err(Failure::new("upstream_error", "the upstream answered with a redirect, which is not followed"));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|cause| fault(&cause))? {
            let fits = room.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(chunk.len())).is_ok();
            if !fits || body.len() + chunk.len() > most_bytes {
                return Err(too_large(most_bytes));
            }
            body.extend_from_slice(&chunk);
        }
        let content_type =
            response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).map(str::to_owned);
        Ok(Reply { status: response.status().as_u16(), content_type, body: body.into(), cached: false })
    }
}

pub(super) fn too_large(most_bytes: usize) -> Failure {
    Failure::new("invalid_upstream_response", format!("the upstream's reply is larger than {most_bytes} bytes"))
}

/// The messages are fixed, since the library's hold the URL, and with it a caller's arguments.
fn fault(request: &Outgoing, error: &reqwest::Error) -> Failure {
    let causes = || std::iter::successors(error.source(), |&cause| cause.source());
    let name = &request.upstream.name;
    tracing::debug!(upstream = name, cause = causes().last().map(ToString::to_string), "upstream request failed");
    if causes().any(|cause| cause.is::<NotPublic>()) {
        Failure::new("upstream_denied", format!("the upstream `{name}` resolves to an address that is not public"))
    } else if error.is_timeout() {
        Failure::retryable("upstream_timeout", format!("the upstream `{name}` did not answer in time"))
    } else {
        Failure::retryable("upstream_error", format!("the connection to the upstream `{name}` failed"))
    }
}

struct SystemResolver;

impl Resolve for SystemResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move { Ok(Box::new(tokio::net::lookup_host((name.as_str().to_owned(), 0)).await?) as Addrs) })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the name resolves to an address that is not public")]
struct NotPublic;

/// The connection uses the very addresses that were checked, so a second lookup cannot swap them.
struct PublicOnly(Arc<dyn Resolve>);

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        let lookup = self.0.resolve(name);
        Box::pin(async move {
            let addresses: Vec<SocketAddr> = lookup.await?.collect();
            if !addresses.iter().all(|address| is_public(address.ip())) {
                return Err(NotPublic.into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::egress::{Request, Upstream};

    struct Fixed(Vec<SocketAddr>);

    impl Resolve for Fixed {
        fn resolve(&self, _: Name) -> Resolving {
            let addresses = self.0.clone();
            Box::pin(async move { Ok(Box::new(addresses.into_iter()) as Addrs) })
        }
    }

    #[tokio::test]
    async fn one_private_address_among_public_ones_refuses_the_name() {
        let resolves = async |addresses: &[&str]| {
            let fixed = Fixed(addresses.iter().map(|address| address.parse().unwrap()).collect());
            PublicOnly(Arc::new(fixed)).resolve("api.example.org".parse().unwrap()).await.is_ok()
        };
        assert!(resolves(&["1.1.1.1:0"]).await);
        assert!(!resolves(&["1.1.1.1:0", "10.0.0.1:0"]).await);
        assert!(!resolves(&["[::ffff:192.168.0.1]:0"]).await);
    }

    #[tokio::test]
    async fn a_name_that_resolves_to_loopback_is_never_connected_to() {
        Network::choose_tls_provider();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let mock = listener.local_addr().unwrap();
        let upstream = Upstream::for_test(&format!("https://api.example.org:{}", mock.port()));
        let request = upstream.prepare(Request { path: "/".into(), ..Request::default() }).unwrap();
        let outcome = Network::with_resolver(Arc::new(Fixed(vec![mock]))).fetch(&request, 100, &100.into()).await;
        assert_eq!(outcome.unwrap_err().code, "upstream_denied");
        assert!(listener.accept().is_err());
    }
}
