//! The fixed addresses. They equal those in sky-ecosystem/spells-mainnet, `src/test/addresses_mainnet.sol`.

use plansmith_sdk::prelude::*;

pub(crate) const CHAIN: u64 = 1;
pub(crate) const USDS: Address = address!("0xdC035D45d973E3EC169d2276DDab16f1e407384F");
pub(crate) const SUSDS: Address = address!("0xa3931d71877C0E7a3148CB7Eb4463524FEc27fbD");

pub(crate) fn source() -> Value {
    json!({
        "documentation": "https://developers.skyeco.com/protocol/tokens/susds/",
        "deployment_tracker": "https://developers.skyeco.com/quick-start/protocol-navigator/?group=all&module=susds&status=active",
        "snapshot_date": "2026-08-13",
    })
}

pub(crate) fn addresses() -> Value {
    json!({
        "chain_id": ChainId(CHAIN),
        "network": "Ethereum",
        "usds": USDS,
        "susds": SUSDS,
        "asset_decimals": 18,
        "share_decimals": 18,
    })
}

pub(crate) fn get(_: NoArguments) -> Result<Value> {
    Ok(json!({
        "protocol": "sky_savings",
        "network_access": "none",
        "source": source(),
        "deployment": addresses(),
        "agent_market_data_discovery": {
            "server_involvement": "none",
            "skill_resource": "ekubo://skills/use-sky",
            "method": "Read the vault's preview, max and balance views through the user's wallet or RPC.",
            "handoff": "Check that the wallet is on chain 1 and that the vault's asset() is USDS.",
        },
        "properties": {
            "standard": "ERC-4626",
            "deposit_asset": "USDS",
            "received_share": "sUSDS",
            "route_fees": "Sky documents none.",
        },
        "limitations": {
            "live_state": "No rate, balance or limit is read here.",
            "execution": "The vault's calls have no deadline and no minimum output.",
        },
    }))
}
