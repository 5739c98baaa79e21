//! The 0x Swap API, version 2, through AllowanceHolder.

use plansmith_sdk::http::Request;
use plansmith_sdk::prelude::*;

use super::reply::{Allowance, Transaction, malformed, positive, typed, uint};
use crate::pools::ApiNumber;
use crate::quotes::quote::{Action, Figures, Quote};
use crate::quotes::trade::{Terms, Trade, aliased, unaliased};
use crate::upstreams::ZERO_X;

sol! {
    function exec(address operator, address token, uint256 amount, address target, bytes data);

    struct AllowedSlippage {
        address recipient;
        address buyToken;
        uint256 minAmountOut;
    }
    function execute(AllowedSlippage slippage, bytes[] actions, bytes32 zid);
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    buy_amount: ApiNumber,
    sell_amount: Option<ApiNumber>,
    estimated_net_sell_amount: Option<ApiNumber>,
    min_buy_amount: Option<ApiNumber>,
    max_sell_amount: Option<ApiNumber>,
}

pub(super) fn request(trade: &Trade) -> Request {
    let endpoint = if trade.terms().is_some() { "quote" } else { "price" };
    Request::get(ZERO_X, format!("/swap/allowance-holder/{endpoint}"))
        .header("0x-version", "v2")
        .query("chainId", trade.chain_id)
        .query("sellToken", aliased(trade.token_in))
        .query("buyToken", aliased(trade.token_out))
        .query(if trade.is_exact_input() { "sellAmount" } else { "buyAmount" }, trade.amount)
        .query_if("taker", trade.sender())
        .query_if("recipient", trade.recipient())
        .query_if("slippageBps", trade.terms().map(|terms| terms.slippage_bps))
}

pub(super) fn read(trade: &Trade, raw: Value) -> Result<Quote> {
    if raw["liquidityAvailable"] != true {
        return Err(Error::new("quote_unavailable", "0x has no liquidity for this trade"));
    }
    let reply: Reply = typed(&raw)?;
    let transaction = Transaction(&raw["transaction"]);
    let gas = if transaction.is_present() { &transaction.0["gas"] } else { &raw["gas"] };
    let mut figures = Figures {
        amount_out: uint(reply.buy_amount),
        estimated_gas: positive(gas).filter(|_| !gas.as_str().is_some_and(|text| text.starts_with("0x"))),
        ..Figures::default()
    };
    if trade.is_exact_input() {
        figures.amount_in = reply.sell_amount.map_or(trade.amount, uint);
        figures.minimum_amount_out = reply.min_buy_amount.map(uint);
    } else {
        let amount_in = reply.estimated_net_sell_amount.or(reply.sell_amount);
        figures.amount_in = amount_in.map(uint).ok_or_else(|| malformed("it has no sell amount"))?;
        figures.maximum_amount_in = reply.max_sell_amount.map(uint);
    }
    // Null means that the allowance suffices, whatever `allowanceTarget` says.
    let allowance: Option<Allowance> = typed(&raw["issues"]["allowance"])?;
    let mut quote = transaction.quote(trade, figures, allowance.map(Allowance::approval), &raw);
    if let (Ok(Action::Foreign { call, .. }), Some(terms)) = (&quote.action, trade.terms())
        && let Some(problem) = contradiction(&call.data, trade, terms, &quote.figures)
    {
        quote.action = Err(malformed(problem));
    }
    Ok(quote)
}

/// Where calldata of the usual shape says something other than the request and the quote. With a standing allowance
/// the plan has no approval to bound it, so `exec` is the only limit on what is taken.
fn contradiction(data: &[u8], trade: &Trade, terms: Terms, figures: &Figures) -> Option<&'static str> {
    let outer = execCall::abi_decode(data).ok()?;
    let token = unaliased(outer.token.into());
    if !token.is_zero() && (token != trade.token_in || outer.amount > figures.cap()) {
        return Some("its calldata takes another token, or more than was quoted");
    }
    // An exact output's fields are not documented, and empty ones leave the payout to an action.
    let payout = executeCall::abi_decode(&outer.data).ok().filter(|_| trade.is_exact_input())?.slippage;
    let differs = payout.recipient != *terms.payee()
        || unaliased(payout.buyToken.into()) != trade.token_out
        || figures.minimum_amount_out.is_some_and(|minimum| payout.minAmountOut < minimum.get());
    (differs && !payout.recipient.is_zero()).then_some("its calldata has another recipient, token or minimum")
}
