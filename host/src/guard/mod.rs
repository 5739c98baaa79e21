//! Puts the rules of `plansmith-guard`, and the connection's policy, between a plugin and a wallet.

mod issuer;
mod policy;
mod result;

use alloy_primitives::Address;

pub(crate) use issuer::{FactsSource, Issuer};
pub(crate) use policy::Policy;
pub(crate) use result::{check_refusal, check_text};

/// Either letter case passes, but a mixture must be the checksum. The error completes "the address ...".
pub(crate) fn parse_address(text: &str) -> Result<Address, &'static str> {
    let text = text.trim();
    let digits = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")).filter(|digits| digits.len() == 40);
    let address: Address = digits.and_then(|digits| digits.parse().ok()).ok_or("must be 0x and 40 hex digits")?;
    let digits = digits.unwrap_or_default();
    let mixed =
        digits.bytes().any(|byte| byte.is_ascii_lowercase()) && digits.bytes().any(|byte| byte.is_ascii_uppercase());
    if mixed && address.to_checksum_buffer(None).as_str().get(2..) != Some(digits) {
        return Err("has a wrong EIP-55 checksum, so a digit may be mistyped");
    }
    Ok(address)
}
