//! What the verifiers of plans and gas offers share.

use plansmith_sdk::prelude::*;
use serde::Deserializer;
use serde::de::DeserializeOwned;

/// A check, by the number that Cleave's own client gives it.
#[derive(Clone, Copy)]
pub(crate) struct Rule(pub(crate) &'static str);

impl Rule {
    pub(crate) fn broken(self, fault: &str) -> Error {
        let message = format!("{}: {fault}. Cleave's answer was withheld; there is nothing to sign.", self.0);
        Error::new("address_not_allowed", message).details(json!({ "retryable": false }))
    }

    pub(crate) fn require(self, holds: bool, fault: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.broken(fault)) }
    }

    /// The member at a path such as `send/token`. One that is missing or malformed breaks the rule.
    pub(crate) fn read<T: DeserializeOwned>(self, reply: &Value, path: &str) -> Result<T> {
        let member = path.split('/').fold(reply, |value, name| &value[name]);
        T::deserialize(member).map_err(|_| self.broken(&format!("{} is missing or malformed", path.replace('/', "."))))
    }

    /// Requires that member to be `expected`.
    pub(crate) fn expect<T: DeserializeOwned + PartialEq>(self, reply: &Value, path: &str, expected: T) -> Result<()> {
        if self.read::<T>(reply, path)? == expected {
            return Ok(());
        }
        Err(self.broken(&format!("{} is not what it must be", path.replace('/', "."))))
    }
}

/// Cleave writes an integer as a JSON number or as a decimal string.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Integer(pub(crate) U256);

impl From<u64> for Integer {
    fn from(number: u64) -> Self {
        Self(U256::from(number))
    }
}

impl<'de> Deserialize<'de> for Integer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Spelling {
            Number(u64),
            Text(Uint),
        }
        Ok(match Spelling::deserialize(deserializer)? {
            Spelling::Number(number) => number.into(),
            Spelling::Text(number) => Self(number.get()),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Block,
    Warn,
    #[serde(other)]
    Info,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Notice {
    pub(crate) code: &'static str,
    pub(crate) level: Level,
    pub(crate) message: &'static str,
}

pub(crate) const RECIPIENT_UNVERIFIED: Notice = Notice {
    code: "recipient_unverified",
    level: Level::Warn,
    message: "A message that this server does not decode decides who is paid on arrival, so the recipient rests on \
              Cleave's word.",
};
