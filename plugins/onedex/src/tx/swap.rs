//! What a transaction does, whichever contract it calls.

use plansmith_sdk::alloy_primitives::U256;

use super::xoxno::Program;
use super::{ONEDEX_AGGREGATOR, Operations, Pairs, XOXNO_ROUTER};
use crate::chain::codec::Call;
use crate::chain::{Account, TokenId};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Swap {
    pub(crate) token_in: TokenId,
    pub(crate) amount_in: U256,
    pub(crate) route: Route,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Route {
    OneDex(Operations),
    Xoxno(Program),
}

/// One trade on one pool.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Hop {
    pub(crate) input: TokenId,
    pub(crate) output: TokenId,
    pub(crate) on_xexchange: bool,
    /// The xExchange pair, where the call names it.
    pub(crate) pair: Option<Account>,
}

impl Route {
    pub(crate) fn decode(receiver: Account, call: &Call, token_in: &TokenId) -> Option<Self> {
        match receiver {
            ONEDEX_AGGREGATOR => Operations::decode(call).map(Self::OneDex),
            XOXNO_ROUTER => Program::decode(call, token_in).map(Self::Xoxno),
            _ => None,
        }
    }

    pub(crate) fn receiver(&self) -> Account {
        match self {
            Self::OneDex(_) => ONEDEX_AGGREGATOR,
            Self::Xoxno(_) => XOXNO_ROUTER,
        }
    }

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::OneDex(_) => "OneDex aggregator",
            Self::Xoxno(_) => "XOXNO router",
        }
    }
}

impl Swap {
    pub(crate) fn decode(receiver: Account, value: U256, text: &str) -> Option<Self> {
        let call = Call::parse(text)?;
        let (token_in, amount_in, call) = match call.payment() {
            Some((token, amount)) => (token, amount, call.after_payment()?),
            None => (TokenId::EGLD, value, call),
        };
        Some(Self { route: Route::decode(receiver, &call, &token_in)?, token_in, amount_in })
    }

    /// The transaction's data, before base64.
    pub(crate) fn text(&self) -> String {
        let call = match &self.route {
            Route::OneDex(operations) => operations.call(),
            Route::Xoxno(program) => program.call.clone(),
        };
        if self.token_in.is_egld() { call.text() } else { call.paying(&self.token_in, self.amount_in).text() }
    }

    /// The EGLD that the transaction sends.
    pub(crate) fn value(&self) -> U256 {
        if self.token_in.is_egld() { self.amount_in } else { U256::ZERO }
    }

    pub(crate) fn token_out(&self) -> TokenId {
        match &self.route {
            Route::OneDex(operations) => operations.token_out(),
            Route::Xoxno(program) => program.token_out.clone(),
        }
    }

    /// The least that the sender receives, after every fee.
    pub(crate) fn min_out(&self) -> U256 {
        match &self.route {
            Route::OneDex(operations) => operations.min_out(),
            Route::Xoxno(program) => program.min_out,
        }
    }

    pub(crate) fn hops(&self) -> Vec<Hop> {
        match &self.route {
            Route::OneDex(operations) => operations.hops(&self.token_in),
            Route::Xoxno(program) => program.hops.clone(),
        }
    }

    pub(crate) fn pays_aggregator_fee(&self) -> bool {
        matches!(&self.route, Route::OneDex(operations) if operations.use_xexchange())
    }

    /// The rules that its encoding does not enforce. The error is the one that it breaks.
    pub(crate) fn check(&self, pairs: &Pairs) -> Result<(), &'static str> {
        let hops = self.hops();
        let is_listed = |hop: &Hop| {
            let listed = pairs.trading(&hop.input, &hop.output);
            hop.pair.map_or(!listed.is_empty(), |pair| listed.contains(&pair))
        };
        if self.amount_in.is_zero() || self.min_out().is_zero() {
            Err("its amount or its minimum is zero")
        } else if self.token_in.pooled() == self.token_out().pooled() || hops.iter().any(|hop| hop.input == hop.output)
        {
            Err("it trades a token for itself")
        } else if !hops.iter().filter(|hop| hop.on_xexchange).all(is_listed) {
            Err("a hop is not on an active xExchange pair of its two tokens")
        } else {
            Ok(())
        }
    }
}
