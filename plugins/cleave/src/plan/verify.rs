//! Rules P2 to P7: an unblocked plan does what was asked and what it shows. No rule covers the price.

use plansmith_sdk::Decimal;
use plansmith_sdk::erc20::IERC20;
use plansmith_sdk::prelude::*;

use super::PlanSwap;
use super::call::Call;
use super::functions::{KEEPS_WRAPPED, Layout, Target};
use crate::chain::{Chain, NATIVE_DECIMALS};
use crate::pinned::{ACROSS_HANDLER, HOUSE_REFERRER, NATIVE};
use crate::rule::{Integer, Rule};

pub(super) const CALLS: Rule = Rule("P1");
const TARGET: Rule = Rule("P2");
const APPROVALS: Rule = Rule("P3");
const INPUT: Rule = Rule("P4");
const FEES: Rule = Rule("P5");
const DELIVERY: Rule = Rule("P6");
const SHOWN: Rule = Rule("P7");

const APPROVE_LENGTH: usize = 68;
const HOUSE_REFERRAL_BPS: u64 = 1;

/// What the rules established about a plan.
pub(super) struct Verified<'a> {
    pub(super) main: &'a Call,
    pub(super) sold: Address,
    /// The amounts of the approvals that come first.
    pub(super) approvals: Vec<U256>,
    /// The most that the main call takes of the sold token, in base units.
    pub(super) pull: U256,
    /// Whether that is the amount it trades, so that no allowance can be left.
    pub(super) pulls_exactly: bool,
    pub(super) pulls_at_most: Decimal,
    /// In wei, on top of what is sold.
    pub(super) messaging_fee: U256,
    pub(super) bought: Option<Address>,
    /// A message that no rule reads decides who is paid.
    pub(super) pays_by_message: bool,
}

/// `shown` is the plan as the caller will see it.
pub(super) fn verify<'a>(request: &PlanSwap, shown: &Value, calls: &'a [Call]) -> Result<Verified<'a>> {
    let (from, to) = (request.from_chain_id, request.destination());
    let (main, earlier) = calls.split_last().ok_or_else(|| CALLS.broken("the plan has no calls"))?;
    let is_ours = |call: &Call| call.chain_id == from.id.into() && call.from == request.wallet;
    CALLS.require(calls.iter().all(is_ours), "a call is on another chain or from another wallet")?;

    let layout = main.selector().and_then(|selector| Layout::find(from, main.to, selector));
    let layout = layout.ok_or_else(|| TARGET.broken("the main call's contract or function is not a pinned one"))?;
    TARGET.require(layout.target.crosses_chains() == (from != to), "the main call is for another kind of route")?;

    let sold = APPROVALS.read(shown, "send/token")?;
    let plan = Candidate { request, shown, main, layout, from, to, sold, wanted: to.pinned_token(&request.buy_token) };
    let approvals = plan.approvals(earlier)?;
    let (amount_in, pull) = plan.input(approvals.last().copied())?;
    let messaging_fee = plan.messaging_fee()?;
    plan.referral()?;
    let pays_by_message = plan.recipient()?;
    plan.path()?;
    plan.output()?;
    let pulls_at_most = plan.shown_bounds(pull)?;
    let (pulls_exactly, bought) = (pull == amount_in, plan.bought());
    Ok(Verified { main, sold, approvals, pull, pulls_exactly, pulls_at_most, messaging_fee, bought, pays_by_message })
}

struct Candidate<'a> {
    request: &'a PlanSwap,
    shown: &'a Value,
    main: &'a Call,
    layout: &'static Layout,
    from: &'static Chain,
    to: &'static Chain,
    sold: Address,
    /// The requested output, when its address is certain.
    wanted: Option<Address>,
}

impl Candidate<'_> {
    fn bought(&self) -> Option<Address> {
        self.wanted.or_else(|| DELIVERY.read(self.shown, "receive/token").ok())
    }

    fn approvals(&self, calls: &[Call]) -> Result<Vec<U256>> {
        APPROVALS.expect(self.shown, "send/chainId", Integer::from(self.from.id))?;
        APPROVALS.expect(self.shown, "send/amount", self.request.amount)?;
        let requested = self.from.pinned_token(&self.request.sell_token);
        APPROVALS.require(requested.is_none_or(|token| token == self.sold), "send.token is not the requested token")?;
        let amount = |call: &Call| {
            let is_plain = call.selector() == Some(IERC20::approveCall::SELECTOR.into())
                && call.data.0.len() == APPROVE_LENGTH
                && call.value.is_zero();
            APPROVALS.require(is_plain, "a call before the main one is not a plain approval")?;
            APPROVALS.require(call.to == self.sold && self.sold != NATIVE, "an approval is of another token")?;
            APPROVALS.require(call.address(APPROVALS, 0)? == self.main.to, "an approval is for another spender")?;
            let amount = call.number(APPROVALS, 1)?;
            APPROVALS.require(!amount.bit(255), "an approval is unlimited").map(|()| amount)
        };
        let amounts = calls.iter().map(amount).collect::<Result<Vec<_>>>()?;
        let zeros: Vec<_> = amounts.iter().map(U256::is_zero).collect();
        let in_order = matches!(zeros[..], [] | [false] | [true, false]);
        APPROVALS.require(in_order, "the approvals are not one amount after at most one reset").map(|()| amounts)
    }

    /// The amount that is traded, and the most that is pulled.
    fn input(&self, approved: Option<U256>) -> Result<(U256, U256)> {
        let number = |word| self.main.number(INPUT, word);
        let amount_in = self.layout.amount_in.map_or(Ok(self.main.value), number)?;
        let pull = if let Some((token, amounts)) = self.layout.pull {
            // A native sale must not name an ERC-20 for which the wallet may have a standing allowance.
            let token = self.main.address(INPUT, token)?;
            let stands_for_native = [self.from.wrapped_native, Address::ZERO].contains(&token);
            INPUT
                .require(token == self.sold || (self.sold == NATIVE && stands_for_native), "it spends another token")?;
            let pull =
                amounts.iter().try_fold(U256::ZERO, |most, word| number(*word).map(|amount| most.max(amount)))?;
            INPUT.require(approved.is_none_or(|approved| approved == pull), "it pulls another amount than approved")?;
            INPUT.require(pull <= amount_in.saturating_add(amount_in), "it pulls more than twice its input")?;
            pull
        } else {
            let spent = if self.layout.unwraps() { self.from.wrapped_native } else { NATIVE };
            INPUT.require(self.sold == spent && approved.is_none(), "it spends another token, or takes no approval")?;
            amount_in
        };
        if let (Some(decimals), Some(_)) = (self.from.decimals(self.sold), self.layout.amount_in) {
            INPUT.require(Decimal::new(amount_in, decimals) == self.request.amount, "it sells another amount")?;
        }
        for word in self.layout.minimums {
            INPUT.require(!number(*word)?.is_zero(), "a minimum is zero")?;
        }
        Ok((amount_in, pull))
    }

    fn messaging_fee(&self) -> Result<U256> {
        let add = |total: U256, amount: Decimal| {
            let sum = amount.base_units(NATIVE_DECIMALS).and_then(|wei| total.checked_add(wei));
            sum.ok_or_else(|| FEES.broken("a native amount is out of range"))
        };
        let mut total = U256::ZERO;
        let fees: Option<Vec<Value>> = FEES.read(self.shown, "fees")?;
        for fee in fees.iter().flatten().filter(|fee| fee["kind"] == "native_messaging") {
            FEES.require(self.layout.target == Target::Router, "only the router charges a messaging fee")?;
            total = add(total, FEES.read(fee, "amount")?)?;
        }
        let value = if self.sold == NATIVE { add(total, self.request.amount)? } else { total };
        FEES.require(self.main.value == value, "it sends another native value").map(|()| total)
    }

    fn referral(&self) -> Result<()> {
        let Some(word) = self.layout.referrer else { return Ok(()) };
        let between_stablecoins =
            self.from.is_stablecoin(self.sold) && self.bought().is_some_and(|token| self.to.is_stablecoin(token));
        let (referrer, bps) = if self.from == self.to || between_stablecoins {
            (Address::ZERO, 0)
        } else {
            (HOUSE_REFERRER, HOUSE_REFERRAL_BPS)
        };
        let encoded = (self.main.address(FEES, word)?, self.main.number(FEES, word + 1)?);
        FEES.require(encoded == (referrer, U256::from(bps)), "the referral fee is not the published one")
    }

    /// Whether the recipient is a contract that forwards by message.
    fn recipient(&self) -> Result<bool> {
        let paid = self.layout.recipient.map_or(Ok(self.request.wallet), |word| self.main.address(DELIVERY, word))?;
        let forwards = (self.layout.target.crosses_chains() && paid == ACROSS_HANDLER)
            || (self.layout.target == Target::Router && paid == self.to.composer);
        DELIVERY.require(forwards || paid == self.request.payee(), "it pays another recipient").map(|()| forwards)
    }

    fn path(&self) -> Result<()> {
        if let Some(word) = self.layout.refund {
            DELIVERY
                .require(self.main.address(DELIVERY, word)? == self.request.wallet, "it refunds another address")?;
        }
        if let Some(word) = self.layout.destination {
            let expected = match self.layout.rail {
                Some(rail) => self.from.destination_on(self.main.word(DELIVERY, rail)?, self.to),
                None => Some(self.to.id),
            };
            let encoded = self.main.number(DELIVERY, word)?;
            DELIVERY.require(expected.map(U256::from) == Some(encoded), "it goes to another chain")?;
        }
        if let Some((word, via)) = self.layout.via {
            DELIVERY.require(
                self.main.address(DELIVERY, word)? == via.on(self.from),
                "it passes through another contract",
            )?;
        }
        Ok(())
    }

    fn output(&self) -> Result<()> {
        const OTHER_TOKEN: &str = "it delivers another token";
        if self.layout.target == Target::Wrapper {
            let yielded = if self.layout.unwraps() { NATIVE } else { self.to.wrapped_native };
            return DELIVERY.require(self.wanted.is_none_or(|token| token == yielded), OTHER_TOKEN);
        }
        let Some(word) = self.layout.output else { return Ok(()) };
        let output = self.main.address(DELIVERY, word)?;
        DELIVERY.require(self.wanted.is_none_or(|token| self.to.wrapped(token) == output), OTHER_TOKEN)?;
        if !self.layout.target.is_shell() || self.sold == NATIVE {
            return Ok(());
        }
        let keeps_wrapped = self.main.number(DELIVERY, KEEPS_WRAPPED)?;
        let unwraps =
            self.wanted.map_or(keeps_wrapped.is_zero() && output == self.to.wrapped_native, |token| token == NATIVE);
        DELIVERY.require(keeps_wrapped == U256::from(u8::from(!unwraps)), "it mistakes the native coin and its wrapper")
    }

    /// Gives `pullsAtMost`.
    fn shown_bounds(&self, pull: U256) -> Result<Decimal> {
        if let (Target::SwapShell, Some(output), [minimum]) =
            (self.layout.target, self.layout.output, self.layout.minimums)
            && let Some(decimals) = self.to.decimals(self.main.address(SHOWN, output)?)
        {
            let encoded = Decimal::new(self.main.number(SHOWN, *minimum)?, decimals);
            SHOWN
                .require(encoded >= SHOWN.read(self.shown, "receive/minimum")?, "its minimum is below the one shown")?;
        }
        let shown = SHOWN.read(self.shown, "pullsAtMost")?;
        let decimals = self.layout.pull.and(self.from.decimals(self.sold));
        let within = decimals.is_none_or(|decimals| Decimal::new(pull, decimals) <= shown);
        SHOWN.require(within, "it pulls more than pullsAtMost").map(|()| shown)
    }
}
