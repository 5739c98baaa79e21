//! The two arguments that every preparation here takes, and the results that follow from them.

use plansmith_sdk::erc20::IERC721;
use plansmith_sdk::prelude::*;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub(super) struct Account {
    pub(super) chain_id: ChainId,
    pub(super) sender: Address,
}

impl Account {
    pub(super) fn plan(self) -> Plan {
        Plan::new(self.chain_id, self.sender)
    }

    /// The member of `onchain_validation` with which the wallet checks that the sender holds an NFT.
    pub(super) fn owner_check(self, id_prefix: &str, manager: Address, token_id: U256) -> Result<Value> {
        let reads = Reads::new(self.chain_id).call(
            format!("{id_prefix}-{token_id}"),
            manager,
            &IERC721::ownerOfCall { tokenId: token_id },
        );
        Ok(
            json!({ "owner": { "decode_as": "address", "expected": self.sender, "read_calls_reference": reads.issue()? } }),
        )
    }

    /// The result of a phase that has no plan yet. `request` is an object.
    pub(super) fn unplanned(self, action: &str, [phase, next_phase]: [&str; 2], mut request: Value) -> Value {
        request["chain_id"] = json!(self.chain_id);
        request["sender"] = json!(self.sender);
        json!({
            "schema_version": "1",
            "action": action,
            "phase": phase,
            "next_phase": next_phase,
            "execution_plan_ready": false,
            "agent_confirmation_required": false,
            "wallet_validation_required": true,
            "request": request,
        })
    }
}

/// Tells the agent what to add to its arguments for the next phase.
pub(super) fn resume(tool: &str, arguments: Value) -> Value {
    json!({ "tool": tool, "preserve_original_arguments": true, "arguments": arguments })
}

/// The result of a phased tool's last phase.
pub(super) fn last_phase(prepared: Prepared) -> Value {
    json!(prepared.with(json!({ "phase": "execute", "next_phase": null })))
}
