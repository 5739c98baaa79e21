//! The contracts that a swap or bridge plan may call or approve. The host checks plans against them.

mod addresses;

use plansmith_sdk::prelude::*;

use super::providers::Source;
use super::route::{self, ROUTER};
use crate::contracts;

/// Each address, with the chains that it is on.
type Deployments = &'static [(Address, &'static [u64])];

struct Role {
    source: Source,
    /// What the operator's config adds an address under.
    id: &'static str,
    label: &'static str,
    access: Access,
    deployments: Deployments,
}

#[derive(Clone, Copy)]
enum Access {
    Called,
    Approved,
    Both,
}

/// No 0x Settler is here, and LayerZero's multicall is no spender: anyone could spend an allowance given to either.
const ROLES: [Role; 12] = {
    use Access::{Approved, Both, Called};
    use Source::{Across, Ekubo, LayerZero, LiFi, ZeroX};
    use addresses::*;

    const fn role(
        source: Source,
        id: &'static str,
        label: &'static str,
        access: Access,
        deployments: Deployments,
    ) -> Role {
        Role { source, id, label, access, deployments }
    }

    [
        role(Ekubo, "ekubo_router", "Ekubo router", Both, &[(ROUTER, route::CHAINS)]),
        role(ZeroX, "zero_x_allowance_holder", "0x AllowanceHolder", Both, ALLOWANCE_HOLDER),
        role(Across, "across_spoke_pool", "Across SpokePool", Both, SPOKE_POOL),
        role(Across, "across_periphery", "Across periphery", Both, PERIPHERY),
        role(Across, "across_previous_periphery", "Across periphery (previous)", Both, PREVIOUS_PERIPHERY),
        role(Across, "across_sponsored_cctp", "Across sponsored CCTP", Both, SPONSORED_CCTP),
        role(Across, "across_sponsored_oft", "Across sponsored OFT", Both, SPONSORED_OFT),
        role(Across, "across_cctp_token_messenger", "Circle TokenMessenger", Both, CCTP_TOKEN_MESSENGER),
        role(Across, "across_usdt_oft", "USDT OFT", Both, USDT_OFT),
        role(LayerZero, "layer_zero_multicall", "LayerZero multicall", Called, MULTICALL),
        role(LayerZero, "layer_zero_transfer_delegate", "LayerZero TransferDelegate", Approved, TRANSFER_DELEGATE),
        role(LiFi, "li_fi_diamond", "LI.FI diamond", Both, DIAMOND),
    ]
};

impl Role {
    fn addresses(&self) -> impl Iterator<Item = (u64, Address)> {
        self.deployments.iter().flat_map(|(address, chains)| chains.iter().map(|chain_id| (*chain_id, *address)))
    }

    fn contract(&self) -> Contract {
        let contract = Contract::new(self.id, self.label).at_each(self.addresses());
        match self.access {
            Access::Called => contract.opaque(),
            Access::Approved => contract.spender(),
            Access::Both => contract.opaque().spender(),
        }
    }
}

pub(super) fn declare(permissions: Permissions) -> Permissions {
    ROLES.iter().map(Role::contract).fold(permissions, Permissions::contract)
}

/// Whether the plugin knows the address as some other contract than one of this third party's.
pub(super) fn belongs_to_another(source: Source, chain_id: ChainId, address: Address) -> bool {
    let mut other_providers = ROLES.iter().filter(|role| role.source != source).flat_map(Role::addresses);
    other_providers.any(|known| known == (chain_id.0, address))
        || contracts::is_listed(chain_id, address)
        || contracts::multicall3(chain_id) == Some(address)
}
