//! Adds the facts of each call up into an [`Inspection`].

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};

use super::allowances::{ALL, Allowances, Grant};
use super::{Inspection, Report, StepReport};
use crate::manifest::Book;
use crate::named::NATIVE_ALIAS;
use crate::{Plan, Rejection, Token};

/// Something that a call does.
pub(crate) enum Fact {
    /// A call that could spend an allowance.
    Action,
    Grant(Grant),
    /// `plain` when a decoded transfer gives the token and the amount.
    Paid {
        to: Address,
        plain: bool,
    },
    /// No amount for what may be an NFT.
    Sent {
        token: Address,
        amount: Option<U256>,
    },
    /// Native value to a recipient.
    Payment(U256),
    /// Native value with calldata.
    Funded {
        contract: Address,
        wei: U256,
    },
    /// Either of those, as a cap counts it.
    Native {
        step: Option<usize>,
        wei: U256,
        inner: bool,
    },
    /// A contract that is trusted with funds, and that neither the manifest nor the operator lists.
    OnlyNamed(Address),
    Unvalued(&'static str),
    Unchecked(String),
}

type Amounts = BTreeMap<Address, U256>;
/// Shows an address with its label.
type Namer<'a> = &'a dyn Fn(Address) -> String;

#[derive(Default)]
pub(crate) struct Tally {
    allowances: Allowances,
    /// Whether each was paid by plain transfers alone.
    paid: BTreeMap<Address, bool>,
    sent: Amounts,
    nft_transfers: Amounts,
    payments: U256,
    funded: Amounts,
    /// Each step's own value, and that of its inner calls.
    native: BTreeMap<Option<usize>, [U256; 2]>,
    only_named: Option<Address>,
    unvalued: Option<&'static str>,
    unchecked: BTreeSet<String>,
}

fn add(sum: &mut U256, amount: U256) {
    *sum = sum.saturating_add(amount);
}

fn coin(token: Address) -> Address {
    if token == NATIVE_ALIAS { Address::ZERO } else { token }
}

impl Tally {
    pub(crate) fn of(facts: Vec<Fact>) -> Self {
        let mut tally = Self::default();
        facts.into_iter().for_each(|fact| tally.record(fact));
        tally
    }

    fn record(&mut self, fact: Fact) {
        match fact {
            Fact::Action => self.allowances.actions += 1,
            Fact::Grant(grant) => self.allowances.record(&grant),
            Fact::Paid { to, plain } => *self.paid.entry(to).or_insert(true) &= plain,
            Fact::Sent { token, amount: Some(amount) } => add(self.sent.entry(token).or_default(), amount),
            Fact::Sent { token, amount: None } => {
                add(self.nft_transfers.entry(token).or_default(), U256::ONE);
                self.unvalued = Some("the transfer of an NFT, or by transferFrom,");
            }
            Fact::Payment(wei) => add(&mut self.payments, wei),
            Fact::Funded { contract, wei } => add(self.funded.entry(contract).or_default(), wei),
            Fact::OnlyNamed(contract) => self.only_named = self.only_named.or(Some(contract)),
            Fact::Native { step, wei, inner } => {
                add(&mut self.native.entry(step).or_default()[usize::from(inner)], wei)
            }
            Fact::Unvalued(what) => self.unvalued = Some(what),
            Fact::Unchecked(what) => drop(self.unchecked.insert(what)),
        }
    }

    pub(crate) fn check_left_open(&self, open_approvals: bool) -> Result<(), Rejection> {
        self.allowances.check_left_open(open_approvals)
    }

    /// `plan` is None for a signed message, which states nothing.
    pub(crate) fn inspection(
        self,
        chain_id: u64,
        sender: Address,
        steps: Vec<StepReport>,
        plan: Option<&Plan>,
        name: Namer,
    ) -> Inspection {
        let mut stated: BTreeMap<Address, Option<U256>> = BTreeMap::new();
        for outflow in plan.iter().flat_map(|plan| &plan.spends) {
            let sum = stated.entry(coin(outflow.token)).or_insert(Some(U256::ZERO));
            *sum = sum.zip(outflow.amount).map(|(sum, amount)| sum.saturating_add(amount));
        }
        let buys = plan.iter().flat_map(|plan| &plan.buys);
        let bought = BTreeSet::from_iter(buys.map(|token| Token { address: coin(token.address), ..*token }));
        let decoded = self.decoded_outflows();

        let mut notes = self.notes(name);
        let token_name = |token: Address| if token.is_zero() { "the native coin".to_owned() } else { name(token) };
        for (token, amount) in &stated {
            // A figure that the decoded one covers adds nothing.
            if amount.is_none_or(|amount| amount > decoded.get(token).copied().unwrap_or_default()) {
                let amount = amount.map_or("an unstated amount".to_owned(), |amount| amount.to_string());
                notes.push(format!("plugin's word: spends or borrows {amount} of {}", token_name(*token)));
            }
        }
        notes.extend(bought.iter().map(|token| match token.chain_id {
            same if same == chain_id => format!("plugin's word: buys {}", token_name(token.address)),
            other => format!("plugin's word: buys {} on chain {other}", super::name("", token.address)),
        }));

        let outflows = self.outflows(sender, decoded, &stated).map(|amounts| {
            amounts.into_iter().map(|(address, amount)| (Token { chain_id, address }, amount)).collect()
        });
        // Opaque calldata comes first, so that no number of lesser lines pushes it out of a short review.
        let mut unchecked = Vec::from_iter(self.unchecked);
        unchecked.sort_by_key(|line| (!line.starts_with("calldata to "), !line.ends_with("(opaque)")));
        unchecked.insert(0, "amounts, prices and ids".to_owned());
        let report = Report { chain_id, sender, steps, paid: self.paid.into_keys().collect(), notes, unchecked };
        Inspection { report, only_named: self.only_named, outflows, bought: bought.into_iter().collect() }
    }

    fn notes(&self, name: Namer) -> Vec<String> {
        let mut grants = Vec::from_iter(&self.allowances.by_key);
        grants.sort_by_key(|(_, allowance)| !allowance.is_open());
        let grants = grants.into_iter().map(|(key, allowance)| {
            let amount = allowance.total(key.book).map_or("all".to_owned(), |amount| amount.to_string());
            let through = if key.contract == key.token { String::new() } else { format!(" in {}", name(key.contract)) };
            let state = if allowance.is_open() { "LEFT OPEN" } else { "then closed" };
            format!("approves {amount} of {} to {}{through}, {state}", name(key.token), name(key.spender))
        });
        let payments = (!self.payments.is_zero()).then(|| format!("sends {} wei", self.payments));
        grants
            .chain(payments)
            .chain(self.funded.iter().map(|(contract, wei)| format!("sends {wei} wei to {}", name(*contract))))
            .chain(self.sent.iter().map(|(token, amount)| format!("sends {amount} of {}", name(*token))))
            .chain(self.nft_transfers.iter().map(|(token, count)| format!("{count} transfer(s) of {}", name(*token))))
            .collect()
    }

    /// For each token, all that is approved with a figure or sent.
    fn decoded_outflows(&self) -> Amounts {
        // An allowance to Permit2 and those that Permit2 keeps of it are the same tokens: the larger side counts.
        let mut pairs: BTreeMap<(Address, Address), [U256; 2]> = BTreeMap::new();
        let mut amounts = self.sent.clone();
        for (key, allowance) in &self.allowances.by_key {
            let sum = match key.book {
                Book::Allowance => &mut pairs.entry((key.token, key.spender)).or_default()[0],
                Book::Permit2 => &mut pairs.entry((key.token, key.contract)).or_default()[1],
                Book::Operator(_) | Book::Own(_) => amounts.entry(key.token).or_default(),
            };
            add(sum, allowance.total(key.book).unwrap_or_default());
        }
        let pairs = pairs.into_iter().map(|((token, _), sides)| (token, sides));
        // Likewise an inner call's value is paid out of its step's.
        for (token, [one, other]) in pairs.chain(self.native.values().map(|sides| (Address::ZERO, *sides))) {
            add(amounts.entry(token).or_default(), one.max(other));
        }
        amounts
    }

    fn outflows(
        &self,
        sender: Address,
        mut amounts: Amounts,
        stated: &BTreeMap<Address, Option<U256>>,
    ) -> Result<Amounts, &'static str> {
        self.unvalued.map_or(Ok(()), Err)?;
        if self.paid.iter().any(|(to, plain)| *to != sender && !plain) {
            return Err("a payout to someone other than the sender");
        }
        if self.allowances.by_key.iter().any(|(key, allowance)| allowance.is_unvalued(key.book)) {
            return Err("an approval with no limit");
        }
        for (token, amount) in stated {
            let larger = amounts.entry(*token).or_default();
            *larger = amount.ok_or("an NFT, a position or an amount of \"all\"")?.max(*larger);
        }
        amounts.retain(|_, amount| !amount.is_zero());
        if amounts.values().any(|amount| *amount >= ALL) {
            return Err("an amount of \"all\"");
        }
        Ok(amounts)
    }
}
