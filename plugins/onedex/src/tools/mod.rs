//! The six tools, and the arguments that they share.

pub(crate) mod balances;
pub(crate) mod build;
mod pricing;
pub(crate) mod quote;
pub(crate) mod simulate;
pub(crate) mod status;
pub(crate) mod tokens;

use plansmith_sdk::Decimal;
use plansmith_sdk::prelude::*;

use crate::chain::Account;
use crate::refusal::invalid_request;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Network {
    #[default]
    Mainnet,
    Devnet,
}

impl Network {
    fn check(self) -> Result<()> {
        match self {
            Self::Mainnet => Ok(()),
            Self::Devnet => Err(Error::new("network_unavailable", "Only mainnet is served. Leave network out.")),
        }
    }
}

fn account(name: &str, text: &str) -> Result<Account> {
    Account::parse(text).ok_or_else(|| invalid_request(format!("{name} is not an erd1 address with a valid checksum.")))
}

fn amount_in(text: &str) -> Result<Decimal> {
    let amount = Decimal::parse(text).filter(|amount| !amount.is_zero());
    amount.ok_or_else(|| invalid_request("amountIn is a plain decimal above zero, in whole tokens, such as \"1.5\"."))
}
