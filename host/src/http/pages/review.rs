//! The decoded plan, as the guard read it when it was issued.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use hyper::StatusCode;
use maud::{Markup, html};
use plansmith_guard::{Report, StepReport};
use plansmith_manifest::ArtifactType;

use crate::artifacts::Stored;
use crate::http::response::Response;

const MAX_SHOWN_BODY_BYTES: usize = 64 << 10;

pub(crate) fn review(stored: &Stored) -> Response {
    let about = stored.about();
    let title = match about.as_ref().map(|about| about.artifact_type) {
        Some(ArtifactType::ExecutionPlan) => "Unsigned plan",
        Some(ArtifactType::TypedDataSignatureRequest) => "Signature request",
        Some(ArtifactType::ReadCalls) => "Read-only calls",
        Some(ArtifactType::TokenList) => "Token list",
        None => "Artifact",
    };
    let shown = &stored.body[..stored.body.len().min(MAX_SHOWN_BODY_BYTES)];
    let content = html! {
        h1 { (title) }
        @if let Some(about) = &about {
            p.muted {
                "From " code { (about.tool) } " of the plugin " code { (about.plugin) } ". "
                "Nothing has been signed or sent. Your wallet's simulation has the last word."
            }
            @if let Some(report) = &about.report {
                (decoded(report, matches!(about.artifact_type, ArtifactType::TypedDataSignatureRequest)))
            }
        }
        details.card open[about.as_ref().is_none_or(|about| about.report.is_none())] {
            summary { "What the wallet fetches (" (stored.body.len()) " bytes)" }
            pre { (String::from_utf8_lossy(shown)) @if shown.len() < stored.body.len() { "…" } }
        }
    };
    super::page(title, &content, None)
}

/// For a link that leads nowhere.
pub(crate) fn expired() -> Response {
    let content = html! {
        h1 { "This link has expired" }
        p { "Links last only a short time, or this one never existed. Ask your agent to prepare it again." }
    };
    let mut response = super::page("Expired link", &content, None);
    *response.status_mut() = StatusCode::NOT_FOUND;
    response
}

/// What the page can say of an address.
struct Parties<'a> {
    sender: Address,
    /// "sender" or "signer".
    role: &'static str,
    labels: BTreeMap<Address, &'a str>,
}

fn decoded(report: &Report, is_message: bool) -> Markup {
    let (role, heading) = if is_message { ("signer", "Signer") } else { ("sender", "Sender") };
    let labels = report.steps.iter().map(|step| (step.to, step.label.as_str())).collect();
    let parties = Parties { sender: report.sender, role, labels };
    html! {
        dl.card {
            dt { "Chain id" } dd { (report.chain_id) }
            dt { (heading) } dd { code { (report.sender) } }
            dt { "Who is paid" }
            dd {
                @if report.paid.is_empty() { "Nobody is named in what could be decoded" }
                @for address in &report.paid {
                    div {
                        code { (address) } " "
                        @if *address == report.sender { span.tag { "the " (role) } }
                        @else { strong.tag.alert { "not the " (role) } }
                    }
                }
            }
            @if !report.notes.is_empty() {
                dt { "Approved or sent" }
                dd { ul { @for note in &report.notes {
                    li {
                        @match note.strip_suffix("LEFT OPEN") {
                            Some(grant) => { (grant) strong.tag.alert { "left open" } },
                            None => { (note) },
                        }
                    }
                } } }
            }
        }
        section.card.warning {
            h2 { "Not checked" }
            ul {
                @for gap in &report.unchecked { li { (gap) } }
                li { "the names of contracts, which are the plugin's words: go by the address" }
            }
        }
        h2 { @if is_message { "Message" } @else { "Steps" } }
        p.muted { "Amounts are in base units: for a token with 6 decimals, " (digits("1000000")) " is one token." }
        @for (index, step) in report.steps.iter().enumerate() { (parties.step(&(index + 1).to_string(), step)) }
    }
}

impl Parties<'_> {
    fn step(&self, number: &str, step: &StepReport) -> Markup {
        let opaque = step.function == "(opaque)";
        let target = if step.function == "(native transfer)" { "Recipient" } else { "Contract" };
        html! {
            section.card.warning[opaque] {
                h3 { (number) ". " @if opaque { "A call that is not decoded" } @else { bdi { (step.function) } } }
                dl {
                    dt { (target) } dd { code { (step.to) } " " bdi.muted { (step.label) } }
                    @if step.value != "0" { dt { "Native coin sent" } dd { (digits(&step.value)) " wei" } }
                    @for (path, value) in &step.arguments { dt { code { bdi { (path) } } } dd { (self.argument(value)) } }
                }
                @for (index, inner) in step.inner.iter().enumerate() {
                    (self.step(&format!("{number}.{}", index + 1), inner))
                }
            }
        }
    }

    fn argument(&self, value: &str) -> Markup {
        let address = value.strip_prefix("0x").and_then(|hex| hex.parse::<Address>().ok());
        html! {
            @if let Some(address) = address {
                code { (address) } " "
                @if address == self.sender { span.tag { "the " (self.role) } }
                @else if let Some(label) = self.labels.get(&address) { bdi.muted { (label) } }
            } @else if value.bytes().all(|byte| byte.is_ascii_digit()) {
                (digits(value))
            } @else {
                code { (value) }
            }
        }
    }
}

/// The style spaces the groups of three, so that a copied number has no separators.
fn digits(number: &str) -> Markup {
    html! { code.digits { @for group in number.as_bytes().rchunks(3).rev() { span { (String::from_utf8_lossy(group)) } } } }
}
