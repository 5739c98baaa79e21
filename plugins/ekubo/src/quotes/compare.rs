//! `get_quotes_with_plans`: every provider's answer side by side, each with its plan.

use plansmith_sdk::clean_json;
use plansmith_sdk::prelude::*;

use super::arguments::Arguments;
use super::comparison;
use super::plan::{Execution, Planner};
use super::providers::{self, Answer, Source};
use super::quote::{Figures, Quote};
use super::trade::{Terms, Trade};
use crate::jurisdiction::{Jurisdiction, Policy};

/// Three raw replies must leave a result well within the host's limit.
const RAW_QUOTE_LIMIT: usize = 256 * 1024;

#[derive(Serialize)]
struct QuoteOption<'a> {
    source: Source,
    source_url: String,
    normalized: Normalized,
    jurisdiction: &'a Jurisdiction,
    #[serde(skip_serializing_if = "Option::is_none")]
    quote: Option<Value>,
    execution: Option<Labelled<'a>>,
    execution_unavailable: Option<Error>,
}

#[derive(Serialize)]
struct Normalized {
    source: Source,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Serialize)]
struct Labelled<'a> {
    #[serde(flatten)]
    execution: Execution,
    jurisdiction: &'a Jurisdiction,
}

pub(super) fn get_quotes(args: Arguments) -> Result<Value> {
    let trade = args.trade()?;
    let jurisdiction = trade.jurisdiction(&Policy::load()?);
    let (mut options, mut unavailable) = (Vec::new(), Vec::new());
    for (source, outcome) in ask_everyone(&trade) {
        match outcome {
            Ok(answer) => options.push(option(source, answer, &trade, &jurisdiction, args.include_raw_quotes)),
            Err(Error { code, message, .. }) => {
                let retry = Source::SWAPS.contains(&source);
                unavailable
                    .push(json!({ "source": source, "code": code, "message": message, "retry_recommended": retry }));
            }
        }
    }
    if options.is_empty() {
        return Err(
            Error::new("quote_unavailable", "no provider gave a quote; details says why").details(unavailable.into())
        );
    }
    let quoted: Vec<_> = options.iter().map(|option| (option.source, &option.normalized.figures)).collect();
    Ok(json!({
        "request": trade,
        "jurisdiction": jurisdiction,
        "quotes": options,
        "unavailable_sources": unavailable,
        "comparison": comparison::describe(&trade, &quoted, unavailable.is_empty()),
        "execution": trade.terms().map_or_else(indicative_guidance, firm_guidance),
    }))
}

/// A provider without credentials is left out, unless that leaves none.
fn ask_everyone(trade: &Trade) -> Vec<(Source, Result<Answer>)> {
    let sources = if trade.is_bridge() { Source::BRIDGES } else { Source::SWAPS };
    let configured: Vec<_> = sources.iter().copied().filter(|source| source.is_configured()).collect();
    if configured.is_empty() {
        return sources.iter().filter_map(|&source| Some((source, Err(source.require_configured().err()?)))).collect();
    }
    configured.iter().copied().zip(providers::race(&configured, trade)).collect()
}

fn option<'a>(
    source: Source,
    answer: Answer,
    trade: &Trade,
    jurisdiction: &'a Jurisdiction,
    with_raw: bool,
) -> QuoteOption<'a> {
    let Quote { figures, action, raw } = answer.quote;
    let planned = trade.terms().map(|terms| Planner { source, trade, terms, jurisdiction }.plan(&figures, action?));
    let (execution, execution_unavailable) = match planned.transpose() {
        Ok(execution) => (execution.map(|execution| Labelled { execution, jurisdiction }), None),
        Err(error) => (None, Some(Error { details: None, ..error })),
    };
    QuoteOption {
        source,
        source_url: answer.url,
        normalized: Normalized { source, figures },
        jurisdiction,
        quote: with_raw.then(|| {
            if raw.to_string().len() > RAW_QUOTE_LIMIT { Value::Null } else { clean_json(&raw, RAW_QUOTE_LIMIT) }
        }),
        execution,
        execution_unavailable,
    }
}

fn indicative_guidance() -> Value {
    json!({
        "execution_plans_included": false,
        "instruction": "These quotes are indicative. For plans, call again with sender and slippage_bps.",
        "client_execution": null,
    })
}

fn firm_guidance(terms: Terms) -> Value {
    json!({
        "execution_plans_included": true,
        "instruction": "Choose an option that has an execution, and pass its execution_plan_reference on unchanged.",
        "sender": terms.sender,
        "recipient": terms.payee(),
        "slippage_bps": terms.slippage_bps.to_string(),
        "client_execution": {
            "must_revalidate_before_signing": true,
            "wallet": "The wallet simulates once, asks the user and sends.",
            "provider": "The plan holds every approval. Read no allowance and add no confirmation.",
            "steps": [
                "Check jurisdiction, and the bounds in execution.quote.",
                "Hand the reference to the wallet.",
                "After a revert or an expiry, quote again.",
            ],
        },
    })
}
