//! `GET /artifact/<id>`: the stored bytes for a wallet, and the review page for a browser.

use std::io::Read;

use flate2::Compression;
use flate2::bufread::GzEncoder;
use hyper::header::{ACCEPT_ENCODING, CONTENT_ENCODING, HeaderValue, VARY};
use hyper::{HeaderMap, StatusCode};
use uuid::Uuid;

use super::response::{self, JSON, NO_STORE, Response};
use super::{Server, pages};

impl Server {
    /// None for a malformed id.
    pub(super) async fn artifact(&self, id: &str, headers: &HeaderMap) -> Option<Response> {
        let id = Uuid::try_parse(id).ok().filter(|parsed| parsed.to_string() == id)?;
        let Ok(_place) = self.in_flight.try_acquire() else { return Some(self.overloaded()) };
        let mut response = match self.host.artifacts.fetch(id).await {
            Ok(Some(stored)) if response::wants_page(headers) => pages::review(&stored),
            Ok(Some(stored)) => encoded(stored.body, headers),
            Ok(None) if response::wants_page(headers) => pages::expired(),
            Ok(None) => {
                let message = "This artifact has expired, or never existed. Call the tool that produced it again.";
                response::error(StatusCode::NOT_FOUND, "artifact_not_found_or_expired", message)
            }
            Err(failure) => response::retry_after(
                response::error(StatusCode::SERVICE_UNAVAILABLE, &failure.code, &failure.message),
                1,
            ),
        };
        response.headers_mut().insert(VARY, HeaderValue::from_static("Accept-Encoding, Accept"));
        Some(response)
    }
}

fn encoded(body: Vec<u8>, headers: &HeaderMap) -> Response {
    let quality = |name| response::quality(headers, ACCEPT_ENCODING, name);
    let mut zipped = Vec::new();
    let allowed = quality("gzip").or_else(|| quality("*")).is_some_and(|quality| quality > 0.0);
    if !allowed || GzEncoder::new(&*body, Compression::fast()).read_to_end(&mut zipped).is_err() {
        return response::text(JSON, NO_STORE, body);
    }
    let mut response = response::text(JSON, NO_STORE, zipped);
    response.headers_mut().insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    response
}
