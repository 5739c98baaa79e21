//! The fixed addresses. They equal those in lidofinance/docs, `docs/deployed-contracts/index.md`.

use plansmith_sdk::prelude::*;

use crate::queue::{LARGEST_REQUEST, SMALLEST_REQUEST};

pub(crate) const CHAIN: u64 = 1;
pub(crate) const STETH: Address = address!("0xae7ab96520DE3A18E5e111B5EaAb095312D7fE84");
pub(crate) const WSTETH: Address = address!("0x7f39C581F595B53c5cb19bD0b3f8dA6c935E2Ca0");
pub(crate) const QUEUE: Address = address!("0x889edC2eDab5f40e902b864aD4d7AdE8E412F9B1");
/// Reported, and never called.
const REFERRAL_STAKER: Address = address!("0xa88f0329C2c4ce51ba3fc619BBf44efE7120Dd0d");

pub(crate) fn source() -> Value {
    json!({
        "deployments": "https://docs.lido.fi/deployed-contracts/",
        "contracts": "https://docs.lido.fi/contracts/lido/",
        "withdrawal_queue": "https://docs.lido.fi/contracts/withdrawal-queue-erc721/",
        "snapshot_date": "2026-08-13",
    })
}

pub(crate) fn addresses() -> Value {
    json!({
        "chain_id": ChainId(CHAIN),
        "network": "Ethereum",
        "steth": STETH,
        "wsteth": WSTETH,
        "withdrawal_queue": QUEUE,
        "wsteth_referral_staker": REFERRAL_STAKER,
        "decimals": 18,
    })
}

pub(crate) fn get(_: NoArguments) -> Result<Value> {
    let discovery = json!({
        "server_involvement": "none",
        "skill_resource": "ekubo://skills/use-lido",
        "method": "Through the user's wallet or RPC, read isStakingPaused and getCurrentStakeLimit on stETH, the rate \
            on wstETH, and ownerOf and getWithdrawalStatus on the queue. The skill lists their signatures.",
        "handoff": "First check that the wallet is on chain 1 and that you read these same addresses.",
    });
    Ok(json!({
        "protocol": "lido",
        "network_access": "none",
        "source": source(),
        "deployment": addresses(),
        "withdrawal_bounds": {
            "minimum_steth_wei_per_request": SMALLEST_REQUEST.to_string(),
            "maximum_steth_wei_per_request": LARGEST_REQUEST.to_string(),
        },
        "agent_market_data_discovery": discovery,
        "limitations": {
            "live_state": "No pause, staking limit, rate, balance or request status is read here.",
            "queue": "A request is final and gives an NFT, not ETH. Its wait has no bound and earns nothing, and a \
                severe protocol loss can make it pay less than 1:1.",
        },
    }))
}
