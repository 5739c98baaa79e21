//! Swaps and bridges: asks the providers, and turns each answer into a plan.

mod arguments;
mod compare;
mod comparison;
mod plan;
mod providers;
mod quote;
pub(crate) mod route;
mod sell;
mod slippage;
mod targets;
#[cfg(test)]
mod tests;
mod trade;

use plansmith_sdk::prelude::*;

pub(crate) use providers::Source;
pub(crate) use sell::{Swap, swap_each};
pub(crate) use trade::Terms;

pub(crate) fn define(plugin: &mut Plugin) {
    plugin.permissions(targets::declare);
    plugin.tool("get_quotes_with_plans", compare::get_quotes, |tool| {
        let quotes = "Each has source, normalized, and execution.execution_plan_reference or execution_unavailable";
        tool.title("Quote a swap or bridge")
            .acts_for("chain_id", "sender")
            .recipients(["recipient"])
            .tokens(["token_in"])
            .open_approvals()
            .returns("quotes", json!({ "type": "array", "description": quotes }))
            .returns("comparison", json!({ "type": "object" }))
            .returns("jurisdiction", json!({ "type": "object" }))
            .cost(10)
            // Three bridges, and then two and one that were cut short for an answer that was no quote.
            .paid_requests(6)
    });
}
