//! What the guard learnt of an artifact that passed, and the connection policy's checks on it.

mod allowances;
mod review;
mod tally;
mod usd;

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};
use serde::{Deserialize, Serialize};

use crate::{Breach, Token};
pub(crate) use allowances::{Grant, GrantKey};
pub(crate) use review::name;
pub(crate) use tally::{Fact, Tally};
use usd::Usd;

/// What the guard learnt.
#[derive(Clone, Debug)]
pub struct Inspection {
    report: Report,
    /// A contract that gets an approval or value, and that only the caller vouches for.
    only_named: Option<Address>,
    /// The nonzero amounts that a cap adds up, or what cannot be valued.
    outflows: Result<BTreeMap<Token, U256>, &'static str>,
    bought: Vec<Token>,
}

/// A plan or signed message in full, for the review page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// Its chain.
    pub chain_id: u64,
    /// Its sender or signer.
    pub sender: Address,
    /// A signed message is one step.
    pub steps: Vec<StepReport>,
    /// Every recipient, decoded or stated.
    pub paid: Vec<Address>,
    /// What is left open, approved, sent or stated, in that order.
    pub notes: Vec<String>,
    /// What was not checked, or is only the plugin's word.
    pub unchecked: Vec<String>,
}

/// One call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepReport {
    /// Its destination.
    pub to: Address,
    /// The manifest's name for it. Show the address beside it.
    pub label: String,
    /// The function's name, `(native transfer)` or `(opaque)`.
    pub function: String,
    /// Decimal wei.
    pub value: String,
    /// Paths and values. Long values and long lists are cut, and say so.
    pub arguments: Vec<(String, String)>,
    /// The calls that it makes in turn.
    pub inner: Vec<StepReport>,
}

/// What the operator's source knows of a token.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TokenFacts {
    /// It is on the token list.
    pub listed: bool,
    /// Without them it cannot be valued.
    pub decimals: Option<u8>,
    /// Of one whole token: a plain decimal, perhaps with an exponent. Malformed, zero or negative is no price.
    pub usd_price: Option<String>,
}

fn breach<T>(reason: &'static str, message: String) -> Result<T, Breach> {
    Err(Breach { reason, message })
}

impl Inspection {
    /// The short account that stands beside the reference, under 2 KB whatever the plan.
    pub fn review(&self) -> serde_json::Value {
        review::write(&self.report)
    }

    /// The full account.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The sender and every recipient are the wallet, and no contract is trusted on the caller's word alone.
    pub fn check_pin(&self, wallet: Address) -> Result<(), Breach> {
        let pinned = |rest: String| format!("This connection is pinned to {wallet}, and the plan {rest}.");
        if self.report.sender != wallet {
            return breach("wallet_not_pinned", pinned(format!("is for {}", self.report.sender)));
        }
        if let Some(recipient) = self.report.paid.iter().find(|recipient| **recipient != wallet) {
            return breach("recipient_not_pinned", pinned(format!("pays {recipient}")));
        }
        self.only_named.map_or(Ok(()), |contract| {
            let rest = format!("trusts {contract} with funds, which the operator has not listed");
            breach("contract_not_declared", pinned(rest))
        })
    }

    /// The tokens whose facts a cap needs.
    pub fn tokens_to_value(&self) -> Result<Vec<Token>, Breach> {
        Ok(self.outflows()?.keys().copied().collect())
    }

    /// The plan is worth at most the cap. Any rounding is against the plan.
    pub fn check_cap(&self, max_usd_cents: u64, facts: &BTreeMap<Token, TokenFacts>) -> Result<(), Breach> {
        let mut total = Usd::ZERO;
        for (token, amount) in self.outflows()? {
            let worth = facts.get(token).and_then(|facts| Usd::of(*amount, facts.decimals?, facts.usd_price.as_ref()?));
            let Some(worth) = worth else {
                let Token { chain_id, address } = token;
                let message = format!("This connection has a cap, and {address} on chain {chain_id} has no price.");
                return breach("price_unavailable", message);
            };
            total = total.plus(worth);
        }
        let cap = Usd::cents(max_usd_cents);
        if total > cap {
            return breach("over_max_usd", format!("The plan is worth {total}, over this connection's cap of {cap}."));
        }
        Ok(())
    }

    /// What the plugin says that a swap buys.
    pub fn bought(&self) -> &[Token] {
        &self.bought
    }

    /// Everything bought is listed.
    pub fn check_listed(&self, facts: &BTreeMap<Token, TokenFacts>) -> Result<(), Breach> {
        let unlisted = self.bought.iter().find(|token| !facts.get(token).is_some_and(|facts| facts.listed));
        unlisted.map_or(Ok(()), |Token { chain_id, address }| {
            let message = format!("This connection buys listed tokens only, and {address} on chain {chain_id} is not.");
            breach("token_not_listed", message)
        })
    }

    fn outflows(&self) -> Result<&BTreeMap<Token, U256>, Breach> {
        self.outflows.as_ref().or_else(|what| {
            breach("cannot_be_valued", format!("This connection has a cap, and {what} cannot be valued."))
        })
    }
}
