//! What the five preparations share.

use plansmith_sdk::prelude::*;
use plansmith_sdk::require_chain;

use crate::deployment::{self, CHAIN};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Account {
    /// 1 (Ethereum)
    chain_id: ChainId,
    pub(crate) sender: Address,
}

impl Account {
    /// An empty plan, on the one chain that has Lido's contracts.
    pub(crate) fn plan(&self) -> Result<Plan> {
        require_chain(self.chain_id, &[CHAIN], "unsupported_lido_chain")?;
        Ok(Plan::new(self.chain_id, self.sender))
    }
}

pub(crate) fn prepare(plan: Plan, action: &str) -> Result<Prepared> {
    let details = json!({
        "server_network_access": "none",
        "deployment": deployment::addresses(),
        "exact_wallet_simulation_required": true,
        "live_state_not_queried": true,
    });
    Ok(plan.prepare(action)?.details(details))
}
