//! The decoded plan, as the guard read it when it was issued.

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
            @if let Some(report) = &about.report { (decoded(report)) }
        }
        details.card {
            summary { "What the wallet fetches (" (stored.body.len()) " bytes)" }
            pre { (String::from_utf8_lossy(shown)) @if shown.len() < stored.body.len() { "…" } }
        }
    };
    super::page(title, &content, None)
}

fn decoded(report: &Report) -> Markup {
    html! {
        dl.card {
            dt { "Chain" } dd { (report.chain_id) }
            dt { "Sender" } dd { code { (report.sender) } }
            dt { "Who is paid" }
            dd {
                @if report.paid.is_empty() { "The decoded calls name nobody" }
                @for address in &report.paid {
                    div { code { (address) } @if *address == report.sender { " (the sender)" } @else { strong { " (not the sender)" } } }
                }
            }
            @if !report.notes.is_empty() {
                dt { "Approved or sent" } dd { @for note in &report.notes { div { (note) } } }
            }
        }
        section.card.warning {
            h3 { "Not checked" }
            ul {
                @for gap in &report.unchecked { li { (gap) } }
                li { "Contract labels are the plugin's own words. Go by the address." }
            }
        }
        h2 { "Steps" }
        p.muted { "Amounts are in base units." }
        @for (index, step) in report.steps.iter().enumerate() { (step_card(&(index + 1).to_string(), step)) }
    }
}

fn step_card(number: &str, step: &StepReport) -> Markup {
    html! {
        section.card {
            h3 { (number) ". " bdi { (step.function) } }
            dl {
                dt { "To" } dd { bdi { (step.label) } " " code { (step.to) } }
                @if step.value != "0" { dt { "Value" } dd { code { (step.value) } " wei" } }
                @for (path, value) in &step.arguments { dt { bdi { (path) } } dd { code { (value) } } }
            }
            @for (index, inner) in step.inner.iter().enumerate() { (step_card(&format!("{number}.{}", index + 1), inner)) }
        }
    }
}
