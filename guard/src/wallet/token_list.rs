//! The token list.

use serde::Serialize;

use super::{MIB, compact, is_decimal};
use crate::ListedToken;
use crate::error::{ensure, quoted};
use crate::named::hex_digits;

const MAX_ROWS: usize = 10_000;

#[derive(Serialize)]
struct Body<'a> {
    name: &'a str,
    tokens: &'a [ListedToken],
}

pub(crate) fn token_list_body(name: &str, tokens: &[ListedToken]) -> Result<Vec<u8>, String> {
    ensure!((1..=MAX_ROWS).contains(&tokens.len()), "a token list has 1 to {MAX_ROWS} rows, not {}", tokens.len());
    let mut has_evm_row = false;
    for ListedToken { chain_id, address, .. } in tokens {
        let digits = hex_digits(address).filter(|digits| (1..=64).contains(&digits.len()));
        let is_evm = digits.ok_or_else(|| format!("{} is not a `0x` address", quoted(address)))?.len() == 40;
        let chain = chain_id.parse::<u64>().ok().filter(|_| is_decimal(chain_id));
        ensure!(chain.is_some_and(|chain| chain > 0 || !is_evm), "{} is not a chain id", quoted(chain_id));
        has_evm_row |= is_evm;
    }
    ensure!(has_evm_row, "no row has a 20-byte address, and a wallet skips all others");
    compact("the token list", &Body { name, tokens }, 4 * MIB)
}
