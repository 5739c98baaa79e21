//! The xExchange pairs that a transaction may trade on.

use std::collections::HashMap;

use crate::chain::{Account, TokenId};
use crate::upstream::api::PairEntry;

/// Their contracts, by their tokens in sorted order.
#[derive(Default)]
pub(crate) struct Pairs(HashMap<[TokenId; 2], Vec<Account>>);

impl Pairs {
    pub(crate) fn new(active: &[PairEntry]) -> Self {
        let mut pairs = Self::default();
        for pair in active {
            pairs.0.entry(key(&pair.base_id, &pair.quote_id)).or_default().push(pair.address);
        }
        pairs
    }

    pub(crate) fn trading(&self, one: &TokenId, other: &TokenId) -> &[Account] {
        self.0.get(&key(one, other)).map_or(&[], Vec::as_slice)
    }
}

fn key(one: &TokenId, other: &TokenId) -> [TokenId; 2] {
    [one.min(other).clone(), one.max(other).clone()]
}
