//! The binary encoding of contract arguments and results, and the `@`-separated text of a call.

use plansmith_sdk::alloy_primitives::{U256, hex};

use super::TokenId;

/// A number that stands alone: big-endian, and empty for zero.
pub(crate) fn number_bytes(number: U256) -> Vec<u8> {
    number.to_be_bytes_trimmed_vec()
}

pub(crate) fn number(bytes: &[u8]) -> Option<U256> {
    U256::try_from_be_slice(bytes)
}

/// Text or a big number inside a structure, where its length comes first.
pub(crate) fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

/// Reads a structure's members in order. Each read is none when the bytes run out or do not fit.
pub(crate) struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    pub(crate) fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    pub(crate) fn sized(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(u32::from_be_bytes(self.array()?)).ok()?;
        self.0.split_off(..length)
    }

    pub(crate) fn number(&mut self) -> Option<U256> {
        number(self.sized()?)
    }

    pub(crate) fn token(&mut self) -> Option<TokenId> {
        TokenId::from_bytes(self.sized()?)
    }
}

/// A function and its arguments.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Call {
    pub(crate) function: String,
    pub(crate) arguments: Vec<Vec<u8>>,
}

impl Call {
    const TRANSFER: &str = "ESDTTransfer";

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('@');
        let function = parts.next()?.to_owned();
        Some(Self { function, arguments: parts.map(|part| hex::decode(part).ok()).collect::<Option<_>>()? })
    }

    pub(crate) fn text(&self) -> String {
        self.arguments.iter().fold(self.function.clone(), |text, argument| text + "@" + &hex::encode(argument))
    }

    /// The same call, made with a payment of an ESDT.
    pub(crate) fn paying(self, token: &TokenId, amount: U256) -> Self {
        let head = [token.to_bytes(), number_bytes(amount), self.function.into_bytes()];
        Self { function: Self::TRANSFER.to_owned(), arguments: head.into_iter().chain(self.arguments).collect() }
    }

    /// The token and amount, when this is a transfer of an ESDT.
    pub(crate) fn payment(&self) -> Option<(TokenId, U256)> {
        let [token, amount] = self.arguments.first_chunk().filter(|_| self.function == Self::TRANSFER)?;
        Some((TokenId::from_bytes(token)?, number(amount)?))
    }

    /// The call that a transfer of an ESDT goes on to make.
    pub(crate) fn after_payment(&self) -> Option<Self> {
        let (function, arguments) = self.arguments.get(2..)?.split_first()?;
        Some(Self { function: String::from_utf8(function.clone()).ok()?, arguments: arguments.to_vec() })
    }
}
