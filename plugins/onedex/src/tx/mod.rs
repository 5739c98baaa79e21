//! Transactions: building, decoding and verifying them. Nothing here makes a request.

mod aggregator;
mod pairs;
mod swap;
#[cfg(test)]
mod tests;
mod xoxno;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plansmith_sdk::alloy_primitives::hex;
use plansmith_sdk::http::segment;
use plansmith_sdk::prelude::*;

pub(crate) use aggregator::{Operation, Operations};
pub(crate) use pairs::Pairs;
pub(crate) use swap::{Route, Swap};

use crate::chain::Account;
use crate::refusal::tx_rejected;

/// erd1qqqqqqqqqqqqqpgqn7wy983tdh5katf5yn5nl2gcdflf4azh6jtsggjx9a
const ONEDEX_AGGREGATOR: Account = Account(hex!("000000000000000005009f9c429e2b6de96ead3424e93fa9186a7e9af457d497"));
/// erd1qqqqqqqqqqqqqpgq5rf2sppxk2xu4m0pkmugw2es4gak3rgjah0sxvajva
pub(crate) const XOXNO_ROUTER: Account =
    Account(hex!("00000000000000000500a0d2a80426b28dcaede1b6f8872b30aa3b688d12eddf"));

pub(crate) const MAX_GAS_LIMIT: u64 = 600_000_000;
const GAS_PRICE: u64 = 1_000_000_000;
const BASE_GAS: u64 = 50_000;
const GAS_PER_BYTE: u64 = 1_500;
/// Gas that a contract burns costs this fraction of the gas price.
const EXECUTION_DISCOUNT: u64 = 100;
const SIGNING_HOOK: &str = "https://wallet.multiversx.com/hook/transaction";
const MAX_LINK_LENGTH: usize = 2_000;

/// An unsigned transaction, as wallets and the gateway take it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Transaction {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) nonce: Option<u64>,
    value: Uint,
    receiver: Account,
    pub(crate) sender: Account,
    gas_price: u64,
    gas_limit: u64,
    data: String,
    #[serde(rename = "chainID")]
    chain_id: String,
    version: u32,
    options: u32,
}

impl Transaction {
    pub(crate) fn new(swap: &Swap, sender: Account, nonce: Option<u64>, gas_limit: u64) -> Self {
        Self {
            nonce,
            value: Uint(swap.value()),
            receiver: swap.route.receiver(),
            sender,
            gas_price: GAS_PRICE,
            gas_limit,
            data: STANDARD.encode(swap.text()),
            chain_id: "1".to_owned(),
            version: 2,
            options: 0,
        }
    }

    /// The swap that it makes, provided that building the transaction from that swap gives the same bytes.
    pub(crate) fn verify(&self, pairs: &Pairs) -> Result<Swap> {
        let swap = self.decode()?;
        swap.check(pairs).map_err(tx_rejected)?;
        Ok(swap)
    }

    /// The part of [`Transaction::verify`] that needs no list of pairs.
    pub(crate) fn decode(&self) -> Result<Swap> {
        if self.sender.is_contract() {
            return Err(tx_rejected("its sender is a contract"));
        }
        if !(1..=MAX_GAS_LIMIT).contains(&self.gas_limit) {
            return Err(tx_rejected("its gasLimit is not between 1 and 600000000"));
        }
        let swap = decode_data(&self.data).and_then(|text| Swap::decode(self.receiver, self.value.get(), &text));
        let swap = swap.ok_or_else(|| tx_rejected("it is not a swap on a known receiver"))?;
        if Self::new(&swap, self.sender, self.nonce, self.gas_limit) != *self {
            return Err(tx_rejected("its fields differ from those of the swap that it describes"));
        }
        Ok(swap)
    }

    /// A caller's transaction, with exactly the known members, each spelt as it was built.
    pub(crate) fn from_json(given: &Value) -> Result<Self> {
        let exact = Self::deserialize(given).ok().filter(|transaction| json!(transaction) == *given);
        exact.ok_or_else(|| tx_rejected("a member is missing, added or malformed"))
    }

    /// A loose upper bound, in base units of EGLD.
    pub(crate) fn max_fee(&self) -> U256 {
        U256::from(self.gas_limit) * U256::from(GAS_PRICE)
    }

    /// The web wallet's page for it, unless that URL is too long.
    pub(crate) fn signing_link(&self, swap: &Swap) -> Option<String> {
        let Self { receiver, value, gas_limit, .. } = self;
        let data = segment(&swap.text());
        let link = format!("{SIGNING_HOOK}?receiver={receiver}&value={value}&gasLimit={gas_limit}&data={data}");
        (link.len() <= MAX_LINK_LENGTH).then_some(link)
    }
}

pub(crate) fn decode_data(base64: &str) -> Option<String> {
    String::from_utf8(STANDARD.decode(base64).ok()?).ok()
}

/// The network's fee, in base units of EGLD, for a transaction with this text that uses `gas_units`.
pub(crate) fn network_fee(text: &str, gas_units: u64) -> U256 {
    let full_price_gas = BASE_GAS + GAS_PER_BYTE * text.len() as u64;
    let execution_gas = gas_units.saturating_sub(full_price_gas);
    U256::from(full_price_gas) * U256::from(GAS_PRICE)
        + U256::from(execution_gas) * U256::from(GAS_PRICE / EXECUTION_DISCOUNT)
}
