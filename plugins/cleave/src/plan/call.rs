//! One of a plan's calls.

use plansmith_sdk::alloy_primitives::{self, Selector};
use plansmith_sdk::prelude::*;
use serde::Deserializer;

use super::functions::Word;
use crate::rule::{Integer, Rule};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Call {
    pub(super) chain_id: Integer,
    pub(super) from: Address,
    pub(super) to: Address,
    pub(super) data: HexBytes,
    #[serde(deserialize_with = "hex_quantity")]
    pub(super) value: U256,
    #[serde(default)]
    gas: Value,
}

fn hex_quantity<'de, D: Deserializer<'de>>(deserializer: D) -> Result<U256, D::Error> {
    parse_hex(&String::deserialize(deserializer)?).ok_or_else(|| serde::de::Error::custom("not a hex quantity"))
}

fn parse_hex(text: &str) -> Option<U256> {
    let is_hex =
        |digits: &&str| (1..=64).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    U256::from_str_radix(text.strip_prefix("0x").filter(is_hex)?, 16).ok()
}

impl Call {
    pub(super) fn selector(&self) -> Option<Selector> {
        self.data.0.first_chunk().map(Selector::from)
    }

    pub(super) fn word(&self, rule: Rule, position: Word) -> Result<B256> {
        let word = self.data.0.get(4 + 32 * position..).and_then(<[u8]>::first_chunk);
        word.map(B256::from).ok_or_else(|| rule.broken("the calldata is too short"))
    }

    pub(super) fn number(&self, rule: Rule, position: Word) -> Result<U256> {
        Ok(self.word(rule, position)?.into())
    }

    pub(super) fn address(&self, rule: Rule, position: Word) -> Result<Address> {
        let word = self.word(rule, position)?;
        let address = alloy_primitives::Address::from_word(word);
        rule.require(address.into_word() == word, "an address in the calldata has stray bytes")?;
        Ok(address.into())
    }

    /// Cleave's recommended limit, in hex or in decimal.
    pub(super) fn gas(&self) -> Option<u64> {
        let decimal = || Integer::deserialize(&self.gas).ok().map(|gas| gas.0);
        self.gas.as_str().and_then(parse_hex).or_else(decimal)?.try_into().ok()
    }

    /// Written from what was verified, so no other member gets through.
    pub(super) fn inline(&self, chain_id: u64, is_last: bool) -> Value {
        let Self { from, to, data, value, .. } = self;
        let mut call = json!({ "chainId": chain_id, "from": from, "to": to, "data": data, "value": value });
        if is_last && self.gas().is_some() {
            call["gas"] = self.gas.clone();
        }
        call
    }
}
