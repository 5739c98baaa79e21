//! Pages for people. They load nothing from elsewhere, and the templates escape all text.

mod home;
mod review;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::header::CONTENT_SECURITY_POLICY;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

pub(super) use home::home;
pub(super) use review::{expired, review};

use super::response::{self, NO_STORE, Response};

const STYLE: &str = include_str!("style.css");

/// Only this style, and this script if there is one, may run.
fn page(title: &str, content: &Markup, script: Option<&'static str>) -> Response {
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                main { (content) }
                @if let Some(script) = script { script type="module" { (PreEscaped(script)) } }
            }
        }
    };
    let hash = |text: &str| format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)));
    let scripts = script.map(|script| format!("; script-src {}", hash(script))).unwrap_or_default();
    let policy = format!(
        "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; style-src {}{scripts}",
        hash(STYLE)
    );
    let mut response = response::text("text/html; charset=utf-8", NO_STORE, markup.into_string());
    response.headers_mut().insert(CONTENT_SECURITY_POLICY, policy.parse().expect("base64 is valid in a header"));
    response
}
