//! The page at `/`: what is served, what it may touch, and how to connect.

use std::collections::BTreeSet;
use std::sync::Arc;

use maud::{Markup, html};
use plansmith_manifest::PolicySupport;

use crate::catalog::{Catalog, Protocol};
use crate::http::discovery::DESCRIPTION;
use crate::http::response::Response;
use crate::registry::doors::{self, Kind};

const CLIENTS: [(&str, &str); 4] = [
    ("URL", "{url}"),
    ("Claude Code", "claude mcp add --transport http plans '{url}'"),
    ("Cursor, in .cursor/mcp.json", r#"{ "mcpServers": { "plans": { "url": "{url}" } } }"#),
    ("VS Code, in .vscode/mcp.json", r#"{ "servers": { "plans": { "type": "http", "url": "{url}" } } }"#),
];

pub(crate) fn home(catalog: &Arc<Catalog>) -> Response {
    let content = html! {
        h1 { (catalog.server_name) }
        p.muted { (DESCRIPTION) }
        h2 { "Connect" }
        (connect(catalog))
        h2 { "Protocols" }
        div.protocols {
            @for (protocol, endpoint) in catalog.each_protocol() { (protocol_card(protocol, &endpoint.url())) }
        }
    };
    super::page(&catalog.server_name, &content, Some(include_str!("home.js")))
}

fn connect(catalog: &Arc<Catalog>) -> Markup {
    let all = catalog.everything();
    html! {
        form #connect .card data-origin=(catalog.origin) data-all=(all.slugs().join("+")) {
            fieldset {
                legend { "Tick the protocols that you want. With none ticked, you get the default set." }
                @for about in catalog.protocols.iter().map(|protocol| protocol.about()) {
                    label {
                        input type="checkbox" name="protocol" value=(about.slug) data-alone[about.standalone]
                            data-no-limits[about.policy == PolicySupport::Unsupported];
                        " " (about.slug) @if about.standalone { span.muted { " (on its own)" } }
                    }
                }
            }
            div.fields {
                label { span.muted { "Only this wallet" } input type="text" name="wallet" placeholder="any wallet" spellcheck="false"; }
                label { span.muted { "USD cap for each plan" } input type="text" name="cap" inputmode="decimal" placeholder="no cap"; }
            }
            label { input type="checkbox" name="listed"; " Buy only listed tokens" }
            p #problem role="alert" {}
            div #snippets {
                @for (client, template) in CLIENTS {
                    div {
                        div.snippet { h3 { (client) } button type="button" { "Copy" } }
                        pre data-template=(template) { (template.replace("{url}", &all.url())) }
                    }
                }
            }
        }
    }
}

fn protocol_card(protocol: &Protocol, url: &str) -> Markup {
    let (about, manifest) = (protocol.about(), &protocol.plugin.manifest);
    let doors = doors::of(manifest);
    let lines =
        |kind| html! { ul { @for door in doors.iter().filter(|door| door.kind == kind) { li { (door.text) } } } };
    html! {
        section.card {
            h3 { bdi { (about.title) } }
            p { bdi { (about.description) } }
            p.muted { code { (url) } @if !protocol.plugin.bundled { " · added by the operator" } }
            details {
                summary { (about.tools.len()) @if about.tools.len() == 1 { " tool" } @else { " tools" } }
                ul { @for tool in &about.tools { li { code { (tool.name) } " " span.muted { (tool.description) } } } }
            }
            details {
                summary { "What the plugin " code { (manifest.name) } " may touch" }
                (lines(Kind::Reach))
                ul {
                    @for contract in &manifest.permissions.contracts {
                        @let addresses: BTreeSet<_> = contract.deployments.iter().map(|it| it.address).collect();
                        li {
                            bdi { (contract.label) } " (" code { (contract.id) } "): "
                            @match (addresses.first(), addresses.len()) {
                                (None, _) => "only where the caller names it",
                                (Some(only), 1) => code { (only) },
                                (_, count) => { (count) " addresses" },
                            }
                        }
                    }
                }
                @if doors.iter().any(|door| door.kind == Kind::Open) { p { strong { "Open doors. It may:" } } (lines(Kind::Open)) }
            }
        }
    }
}
