//! How to rank the options. The server picks no winner.

use plansmith_sdk::prelude::*;

use super::providers::Source;
use super::quote::Figures;
use super::trade::Trade;
use crate::transfers::wrapped_native;

pub(super) fn describe(trade: &Trade, quoted: &[(Source, &Figures)], all_answered: bool) -> Value {
    let has_fee = |figures: &Figures| figures.native_fee.is_some_and(|fee| !fee.get().is_zero());
    let with_fee: Vec<_> = quoted.iter().filter(|(_, figures)| has_fee(figures)).map(|(source, _)| source).collect();
    let nets_fee = !with_fee.is_empty() && trade.is_exact_input() && output_is_the_fee_currency(trade);
    let basis = match (trade.is_exact_input(), nets_fee) {
        (false, _) => "lowest_calculated_amount_in",
        (true, false) => "highest_calculated_amount_out",
        (true, true) => "highest_calculated_amount_out_net_of_native_fee",
    };
    let mut comparison = json!({
        "comparison_basis": basis,
        "compared_sources": quoted.iter().map(|(source, _)| source).collect::<Vec<_>>(),
        "comparison_complete": all_answered && (with_fee.is_empty() || nets_fee),
        "retry_recommended": false,
        "retry_instruction": null,
    });
    if !with_fee.is_empty() {
        comparison["native_fee_sources"] = json!(with_fee);
        comparison["native_fee_instruction"] = json!(if nets_fee {
            "Rank by amount_out minus native_fee: both are in the same coin."
        } else {
            "native_fee is paid on top, in the origin chain's coin, and the basis leaves it out. Price it before ranking."
        });
    }
    comparison
}

fn output_is_the_fee_currency(trade: &Trade) -> bool {
    let coin = |chain_id| wrapped_native(chain_id).map(|wrapper| wrapper.symbol);
    let origin_coin = coin(trade.chain_id);
    let same_coin = !trade.is_bridge() || (origin_coin.is_some() && origin_coin == coin(trade.destination_chain_id));
    trade.token_out.is_zero() && same_coin
}
