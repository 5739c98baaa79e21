//! MultiversX's own types and encodings.

mod account;
pub(crate) mod codec;
mod token;

pub(crate) use account::Account;
pub(crate) use token::{EGLD_DECIMALS, TokenId};

/// Gives a type that has `parse` and `Display` its JSON form, a string.
macro_rules! json_string {
    ($name:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let parsed = Self::parse(&String::deserialize(deserializer)?);
                parsed.ok_or_else(|| serde::de::Error::custom(concat!("malformed ", stringify!($name))))
            }
        }
    };
}

json_string!(Account);
json_string!(TokenId);
