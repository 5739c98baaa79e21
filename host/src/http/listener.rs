//! Connections: bounded in number, ended when they stall, and drained on a stop.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;

use super::Server;
use crate::host::Host;

/// For a request's head, and so for an idle connection; also for a client that does not read its response.
const STALL_LIMIT: Duration = Duration::from_secs(30);
const LINGER: Duration = Duration::from_secs(1);
const OVERLOADED: &[u8] =
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";

pub(crate) fn bind(address: SocketAddr) -> anyhow::Result<TcpListener> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(4096)
    };
    listen().with_context(|| format!("cannot listen on {address}"))
}

/// Serves until `stop`, and then until the requests in flight have been answered.
pub(crate) async fn serve(listener: TcpListener, host: Arc<Host>, stop: impl Future<Output = ()>) {
    let most = host.config.limits.max_connections.get();
    let longest_call = Duration::from_millis(host.config.sandbox.wall_ms) + Duration::from_secs(5);
    let (server, places) = (Arc::new(Server::new(host)), Arc::new(Semaphore::new(most as usize)));
    let (stopping, _) = watch::channel(());
    let mut stop = pin!(stop);
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut stop => break,
        };
        let seat = accepted.as_ref().ok().and_then(|(_, peer)| server.callers.seat(peer.ip()));
        match (accepted, Arc::clone(&places).try_acquire_owned().ok().zip(seat)) {
            (Ok((stream, peer)), Some(place)) => {
                let connection = converse(Arc::clone(&server), stream, peer.ip(), stopping.subscribe());
                tokio::spawn(async move { (connection.await, drop(place)) });
            }
            (Ok((mut stream, _)), None) => {
                server.host.services.metrics.refusal("overloaded");
                tokio::spawn(async move { (stream.write_all(OVERLOADED).await, linger(stream).await) });
            }
            (Err(cause), _) => {
                tracing::warn!(%cause, "a connection was not accepted");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    tracing::info!("stopping once the requests in flight are answered");
    stopping.send_replace(());
    let _ = timeout(longest_call, places.acquire_many(most)).await;
}

async fn converse(server: Arc<Server>, mut stream: TcpStream, peer: IpAddr, mut stopping: watch::Receiver<()>) {
    let _ = stream.set_nodelay(true);
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(STALL_LIMIT));
    let server = &*server;
    let service = service_fn(|request| async move { Ok::<_, Infallible>(server.handle(request, peer).await) });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(STALL_LIMIT).max_buf_size(64 << 10);
    {
        let mut connection = pin!(builder.serve_connection(TokioIo::new(&mut stream), service));
        tokio::select! {
            biased;
            _ = connection.as_mut() => {}
            _ = stopping.changed() => {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
        }
    }
    linger(stream).await;
}

/// Closing with unread input would reset the connection, and a client that is still sending would miss its refusal.
async fn linger(mut stream: TcpStream) {
    let _ = stream.shutdown().await;
    let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}

pub(crate) async fn serve_metrics(listener: TcpListener, host: Arc<Host>) {
    let content_type = [(hyper::header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")];
    let metrics = axum::routing::get(move || std::future::ready((content_type, host.services.metrics.render())));
    if let Err(cause) = axum::serve(listener, axum::Router::new().route("/metrics", metrics)).await {
        tracing::error!(%cause, "the metrics listener stopped");
    }
}
