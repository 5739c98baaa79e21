//! Tokens, pools and the routes through them.

mod load;
pub(crate) mod math;
mod pool;
mod route;
mod token;

use std::cmp::Ordering;
use std::collections::BTreeMap;

use plansmith_sdk::{Error, Result};

pub(crate) use load::Freshness;
use pool::Pool;
pub(crate) use route::PricedRoute;
pub(crate) use token::Token;

use crate::chain::TokenId;
use crate::tx::Pairs;

/// The most identifiers that a refusal lists.
const MAX_LISTED: usize = 20;

pub(crate) struct Market {
    /// EGLD, and the listed tokens that are in a usable pool.
    tradable: BTreeMap<TokenId, Token>,
    pools: Vec<Pool>,
    /// OneDex takes its fee from the input when that is one of these, and else from the output.
    main_tokens: Vec<TokenId>,
    pub(crate) pairs: Pairs,
    freshness: Freshness,
    /// Whether an earlier call fetched some of OneDex's reserves.
    cached: bool,
}

impl Market {
    /// In the order of their identifiers.
    pub(crate) fn tokens(&self) -> impl Iterator<Item = &Token> {
        self.tradable.values()
    }

    /// The token that the argument `name` means by `EGLD`, an identifier or a ticker.
    pub(crate) fn resolve(&self, name: &str, text: &str) -> Result<&Token> {
        let exact = if text.eq_ignore_ascii_case("EGLD") { Some(TokenId::EGLD) } else { TokenId::parse(text) };
        let matches: Vec<_> = match exact {
            Some(id) => self.tradable.get(&id).into_iter().collect(),
            None => self.tokens().filter(|token| !text.is_empty() && token.ticker.eq_ignore_ascii_case(text)).collect(),
        };
        match matches[..] {
            [token] => Ok(token),
            [] => Err(Error::new("unknown_token", format!("{name} is not a tradable token. Search with list_tokens."))),
            _ => {
                let ids: Vec<_> = matches.iter().take(MAX_LISTED).map(|token| token.id.as_str()).collect();
                let message = format!("{name} is the ticker of several tokens. Ask the user which: {}", ids.join(", "));
                Err(Error::new("ambiguous_token", message))
            }
        }
    }
}

/// Orders dollar values from the highest down, with unknown ones last.
pub(crate) fn richest_first(left: Option<f64>, right: Option<f64>) -> Ordering {
    right.unwrap_or(-1.0).total_cmp(&left.unwrap_or(-1.0))
}
