//! The connection's pinned wallet and dollar cap. Cleave's API knows neither.
//!
//! `listedOnly` needs nothing here: the API always refuses to buy an unlisted token.

use plansmith_sdk::http::{Request, send_all};
use plansmith_sdk::prelude::*;
use plansmith_sdk::{Decimal, connection};

use crate::chain::{Chain, zero_for_native};
use crate::rule::{Level, Notice};

const PRICES: &str = "ekubo_api";
const PRICE_SECONDS: u32 = 30;

pub(crate) const RECIPIENT_NOT_PINNED: Notice = Notice {
    code: "recipient_not_pinned",
    level: Level::Block,
    message: "This connection pays only its pinned wallet.",
};
const OVER_CAP: Notice = Notice {
    code: "over_max_usd",
    level: Level::Block,
    message: "The plan is worth more than this connection's maxUsd.",
};
const NO_PRICE: Notice = Notice {
    code: "price_unavailable",
    level: Level::Block,
    message: "What the plan spends has no price, so it cannot be held against this connection's maxUsd.",
};

pub(crate) fn prices() -> Upstream {
    Upstream::new(PRICES, "https://prod-api.ekubo.org")
}

pub(crate) fn is_pinned_elsewhere(address: Address) -> bool {
    connection().wallet.is_some_and(|pin| pin != address)
}

/// Refuses an argument that is not the pinned wallet.
pub(crate) fn require_pinned(name: &str, address: Option<Address>) -> Result<()> {
    if address.is_some_and(is_pinned_elsewhere) {
        return Err(forbidden(
            "wallet_not_pinned",
            format!("{name} is not the wallet that this connection is pinned to."),
        ));
    }
    Ok(())
}

pub(crate) fn require_within_cap(dollars: Decimal) -> Result<()> {
    match cap() {
        Some(cap) if dollars > cap => {
            Err(forbidden(OVER_CAP.code, format!("amount is above this connection's maxUsd of {cap}.")))
        }
        _ => Ok(()),
    }
}

fn forbidden(reason: &str, message: String) -> Error {
    Error::new("forbidden", message).details(json!({ "reason": reason, "retryable": false }))
}

fn cap() -> Option<Decimal> {
    connection().max_usd_cents.map(|cents| Decimal::new(U256::from(cents), 2))
}

/// The most that a plan takes of one token.
pub(crate) struct Outflow {
    pub(crate) token: Address,
    /// In whole tokens, on Cleave's word.
    pub(crate) stated: Decimal,
    /// In base units, from the calldata.
    pub(crate) encoded: U256,
}

#[derive(Deserialize)]
struct Listing {
    usd_price: f64,
    decimals: Option<u8>,
}

impl Outflow {
    /// The listing's decimals keep Cleave from understating a token whose decimals are not pinned.
    fn dollars(&self, listing: &Listing) -> Option<Decimal> {
        let encoded = listing.decimals.map(|decimals| Decimal::new(self.encoded, decimals)).unwrap_or_default();
        let price = Decimal::from_f64(listing.usd_price).filter(|price| !price.is_zero())?;
        self.stated.max(encoded).checked_mul(price)
    }
}

/// The notice with which the cap blocks a plan, if it does.
pub(crate) fn cap_notice(chain: &Chain, outflows: &[Outflow]) -> Option<Notice> {
    let cap = cap()?;
    let request = |outflow: &Outflow| {
        let token = zero_for_native(outflow.token).to_lowercase();
        Request::get(PRICES, format!("/tokens/{}/{token}", chain.id)).cache_seconds(PRICE_SECONDS)
    };
    let replies = send_all(outflows.iter().map(request).collect());
    let worth = outflows.iter().zip(replies).try_fold(Decimal::default(), |total, (outflow, reply)| {
        total.checked_add(outflow.dollars(&reply.ok()?.json().ok()?)?)
    });
    worth.map_or(Some(NO_PRICE), |worth| (worth > cap).then_some(OVER_CAP))
}
