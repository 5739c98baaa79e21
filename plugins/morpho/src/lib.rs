//! Morpho Vault V2: deposits under a share-price ceiling, and exits.

mod catalog;
mod contracts;
mod deposit;
mod exit;
mod selection;

use plansmith_sdk::prelude::*;

plansmith_sdk::export!(define);

fn define(plugin: &mut Plugin) {
    plugin.name("morpho", env!("CARGO_PKG_VERSION"));
    plugin.protocol(|| {
        Protocol::new("morpho", "Morpho", "Deposit into and exit a fixed catalog of Morpho Vault V2 vaults.")
            .order(70)
            .instruction(
                "Morpho: use only vaults from get_morpho_vaults. Work out max_share_price_ray from a fresh on-chain \
                 previewDeposit and the user's tolerance; never guess it. For a full exit, redeem the share balance.",
            )
            .skill(include_str!("../skill/SKILL.md"), include_str!("../skill/discovery.md"))
            .discovery("external_market_data", json!({ "morpho": catalog::market_data_links() }))
    });
    plugin.permissions(contracts::declare);
    plugin.tool("get_morpho_vaults", catalog::list, |tool| {
        tool.title("List Morpho vaults")
            .returns("vaults", json!({ "type": "array", "items": { "type": "object" } }))
            .local()
            .cost(0)
    });
    plugin.tool("prepare_morpho_vault_deposit", deposit::prepare, |tool| {
        tool.title("Prepare a Morpho vault deposit").prepares()
    });
    plugin.tool("prepare_morpho_vault_withdraw", exit::withdraw, |tool| {
        tool.title("Prepare a Morpho vault withdrawal").prepares().recipients(["recipient"])
    });
    plugin.tool("prepare_morpho_vault_redeem", exit::redeem, |tool| {
        tool.title("Prepare a Morpho vault redemption").prepares().recipients(["recipient"])
    });
}
