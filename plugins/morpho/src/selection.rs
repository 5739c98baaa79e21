//! The arguments and result fields that all three preparations share.

use plansmith_sdk::prelude::*;

use crate::catalog::{self, SDK_VERSION, Vault};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Selection {
    chain_id: ChainId,
    pub(crate) sender: Address,
    /// Vault address from get_morpho_vaults
    vault: Address,
}

impl Selection {
    /// The catalog's entry, and an empty plan on its chain.
    pub(crate) fn start(&self) -> Result<(&'static Vault, Plan)> {
        let vault = catalog::on_chain(self.chain_id).find(|vault| vault.address == self.vault).ok_or_else(|| {
            let message = format!(
                "vault {} is not in the catalog for chain_id {}: choose one from get_morpho_vaults",
                self.vault, self.chain_id
            );
            Error::new("unsupported_morpho_vault", message)
        })?;
        let sender = recipient_or(None, self.sender, "sender")?;
        Ok((vault, Plan::new(self.chain_id, sender)))
    }
}

pub(crate) fn finish(plan: Plan, action: &str, vault: &Vault) -> Result<Prepared> {
    Ok(plan
        .prepare(action)?
        .request(json!({ "vault": vault.address, "vault_name": vault.name, "asset": vault.market.asset.address }))
        .details(json!({
            "vault": vault,
            "official_sdk_version": SDK_VERSION,
            "server_network_access": "none",
            "live_state_not_queried": true,
            "exact_wallet_simulation_required": true,
        })))
}
