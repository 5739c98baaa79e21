//! Integers and addresses in the loose forms that Ekubo's API prints, and that callers copy from it.

use std::borrow::Cow;

use plansmith_sdk::prelude::*;
use schemars::{Schema, SchemaGenerator, json_schema};
use serde::de::{Deserializer, Error as _};

fn parse(text: &str) -> Option<U256> {
    let (digits, radix) = text.strip_prefix("0x").map_or((text, 10), |digits| (digits, 16));
    let well_formed = !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix));
    well_formed.then(|| U256::from_str_radix(digits, radix.into()).ok()).flatten()
}

fn narrow(number: U256) -> Option<Address> {
    (number.bit_len() <= 160).then(|| Address(plansmith_sdk::alloy_primitives::Address::from_word(number.into())))
}

/// An argument such as an id or a fee: a decimal or hex string, never a JSON number. It is written in decimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct DecimalOrHex(pub(crate) Uint);

impl DecimalOrHex {
    pub(crate) fn get(self) -> U256 {
        self.0.get()
    }

    /// As a pool id.
    pub(crate) fn word(self) -> Bytes32 {
        Bytes32(self.get().into())
    }
}

impl<'de> Deserialize<'de> for DecimalOrHex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = parse(&String::deserialize(deserializer)?);
        number
            .map(|number| Self(Uint(number)))
            .ok_or_else(|| D::Error::custom("an id or a fee is an integer below 2^256"))
    }
}

impl JsonSchema for DecimalOrHex {
    fn schema_name() -> Cow<'static, str> {
        "DecimalOrHex".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let pattern = "^(0|[1-9][0-9]*|0x[0-9a-fA-F]+)$";
        json_schema!({ "type": "string", "pattern": pattern, "description": "Decimal or hex" })
    }
}

/// An address argument that may lack its leading zeros, such as `0x0`.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct ShortAddress(String);

impl ShortAddress {
    /// Its value, which may be as wide as a Starknet address.
    pub(crate) fn wide(&self) -> Result<U256> {
        let Self(text) = self;
        let mixed_case = text.contains(['A', 'B', 'C', 'D', 'E', 'F']) && text.contains(['a', 'b', 'c', 'd', 'e', 'f']);
        if mixed_case && text.parse::<Address>().is_ok_and(|address| address.to_string() != *text) {
            return Err(Error::invalid_arguments(format!("{text} fails its EIP-55 checksum, so it may be mistyped")));
        }
        parse(text).filter(|_| text.starts_with("0x")).ok_or_else(too_wide)
    }

    /// The address, or `invalid_address`.
    pub(crate) fn get(&self) -> Result<Address> {
        narrow(self.wide()?).ok_or_else(too_wide)
    }

    /// [`ShortAddress::get`] for an optional argument.
    pub(crate) fn optional(given: Option<&Self>) -> Result<Option<Address>> {
        given.map(Self::get).transpose()
    }
}

fn too_wide() -> Error {
    Error::new("invalid_address", "an EVM address is 0x and at most 20 bytes of hex")
}

impl JsonSchema for ShortAddress {
    fn schema_name() -> Cow<'static, str> {
        "ShortAddress".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": "^0x[0-9a-fA-F]+$", "description": "Address" })
    }
}

/// A number or an address from the API: a decimal string, a hex string of any length, or a JSON integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ApiNumber(pub(crate) U256);

impl ApiNumber {
    /// `None` if the value is no unsigned integer.
    pub(crate) fn of(value: &Value) -> Option<Self> {
        value.as_str().map_or_else(|| value.as_u64().map(U256::from), parse).map(Self)
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        parse(text).map(Self)
    }

    /// As an address: EIP-55, or plain hex if it is too wide for that.
    pub(crate) fn address_text(self) -> String {
        self.address().map_or_else(|| format!("{:#x}", self.0), |address| address.to_string())
    }

    /// `None` if it is wider than 20 bytes, as on Starknet.
    pub(crate) fn address(self) -> Option<Address> {
        narrow(self.0)
    }

    /// `None` if it does not fit.
    pub(crate) fn fit<T: TryFrom<U256>>(self) -> Option<T> {
        T::try_from(self.0).ok()
    }

    /// As a pool id or a config.
    pub(crate) fn word(self) -> Bytes32 {
        Bytes32(self.0.into())
    }
}

impl From<Address> for ApiNumber {
    fn from(address: Address) -> Self {
        Self(address.into_word().into())
    }
}

impl From<ChainId> for ApiNumber {
    fn from(chain_id: ChainId) -> Self {
        Self(U256::from(chain_id.0))
    }
}

impl<'de> Deserialize<'de> for ApiNumber {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::of(&Value::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("expected an unsigned integer"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_digits_are_numbers() {
        assert_eq!(
            [json!("255"), json!("0xfF"), json!(255)].map(|value| ApiNumber::of(&value)?.fit()),
            [Some(255u8); 3]
        );
        for value in
            [json!(""), json!("0x"), json!("1_0"), json!("-1"), json!("ff"), json!(-1), json!(1.5), json!(null)]
        {
            assert_eq!(ApiNumber::of(&value), None, "{value}");
        }
    }

    #[test]
    fn a_short_address_is_widened_and_a_full_one_keeps_its_checksum() {
        let get = |text: &str| ShortAddress(text.to_owned()).get().map_err(|error| error.code);
        assert_eq!(get("0x0"), Ok(Address::ZERO));
        assert_eq!(get(&format!("0x1{}", "0".repeat(40))).unwrap_err(), "invalid_address");
        assert!(get("0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48").is_ok());
        assert_eq!(get("0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB49").unwrap_err(), "invalid_arguments");
    }
}
