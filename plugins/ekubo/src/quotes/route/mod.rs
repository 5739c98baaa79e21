//! Ekubo's router: where it is, and its packed calldata. The source is EkuboProtocol/yul-router v0.8.0.

mod encode;
#[cfg(test)]
mod tests;

use plansmith_sdk::prelude::*;
use plansmith_sdk::{abi_of, now};

pub(crate) use encode::{Hop, PoolHop, Route, Split};

/// Older routers do not know the deadline field, and are never a target.
pub(crate) const ROUTER: Address = address!("0x03c8B90854b90AA22448b11e885F692972DA441C");

pub(super) const CHAINS: &[u64] = &[
    1, 10, 56, 100, 130, 137, 143, 300, 480, 1301, 4326, 4663, 4801, 6343, 8453, 11124, 42161, 46630, 57073, 80002,
    84532, 421614, 560048, 763373, 11155111, 11155420,
];

sol! {
    error DeadlineExpired();
    error SlippageCheckFailed(int256 calculatedAmount);
}

/// Elsewhere the address has no code, so a call succeeds and loses its value.
pub(crate) fn is_deployed(chain_id: ChainId) -> bool {
    CHAINS.contains(&chain_id.0)
}

/// The last Unix second at which a route that is made now may run.
pub(crate) fn deadline_after(minutes: u8) -> Result<u32> {
    let deadline = now().saturating_add(60 * u64::from(minutes));
    deadline.try_into().map_err(|_| Error::internal("the server's clock is past the router's last deadline"))
}

/// Sends an encoded route, naming the two reverts that a well-formed one can meet.
pub(crate) fn step(calldata: Vec<u8>) -> Step {
    Step::raw(ROUTER, calldata).reverts_with(vec![abi_of::<DeadlineExpired>(), abi_of::<SlippageCheckFailed>()])
}
