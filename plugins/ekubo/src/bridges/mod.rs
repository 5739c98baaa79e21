//! Following a bridge transfer after its origin transaction.

mod layer_zero;
mod li_fi;
mod progress;

use plansmith_sdk::prelude::*;

use crate::quotes::Source;

pub(crate) fn define(plugin: &mut Plugin) {
    plugin.tool("get_value_transfer_status", status, |tool| {
        tool.title("Follow a bridge transfer").returns("settled", json!({ "type": "boolean" })).paid_requests(1)
    });
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Bridge {
    #[default]
    LayerZero,
    LiFi,
}

/// Follow a LayerZero or LI.FI bridge; Across is not tracked. An origin receipt does not mean that the funds arrived:
/// ask every 15-30 s until settled, then read polling.instruction.
#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(default)]
    source: Bridge,
    /// The option's provider_quote_id; layerzero needs it
    #[schemars(length(min = 1, max = 256))]
    quote_id: Option<String>,
    /// The origin transaction. lifi needs it, as do some layerzero routes
    transaction_hash: Option<Bytes32>,
    origin_chain_id: Option<ChainId>,
    destination_chain_id: Option<ChainId>,
}

fn status(args: Arguments) -> Result<Value> {
    let (source, request) = match args.source {
        Bridge::LayerZero => (Source::LayerZero, layer_zero::request(&args)?),
        Bridge::LiFi => (Source::LiFi, li_fi::request(&args)?),
    };
    source.require_configured()?;
    let source_url = request.url();
    let response = request.send()?;
    let progress = match args.source {
        Bridge::LayerZero => layer_zero::read(&response)?,
        Bridge::LiFi => li_fi::read(&response)?,
    };
    let settled = progress.outcome.is_settled();
    Ok(json!({
        "source": source,
        "source_url": source_url,
        "quote_id": args.quote_id,
        "origin_transaction_hash": args.transaction_hash,
        "status": progress.status,
        "substatus": progress.substatus,
        "substatus_message": progress.substatus_message,
        "settled": settled,
        "explorer_url": progress.explorer_url,
        "execution_history": progress.history,
        "polling": { "settled": settled, "instruction": progress.outcome.instruction() },
    }))
}
