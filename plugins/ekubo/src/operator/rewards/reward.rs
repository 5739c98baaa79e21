//! One account's share of a drop, with its proof.

use plansmith_sdk::alloy_primitives::keccak256;
use plansmith_sdk::alloy_sol_types::SolValue;
use plansmith_sdk::prelude::*;

sol! {
    struct DropKey { address owner; address token; bytes32 root; }
    struct ClaimKey { uint256 index; address account; uint128 amount; }

    function claim(DropKey key, ClaimKey c, bytes32[] proof) external;
    function isClaimed(DropKey key, uint256 index) external view returns (bool);
    function isAvailable(DropKey key, uint256 index, uint128 amount) external view returns (bool);
}

/// A prepare_input, unchanged: {drop_address, key {owner, token, root}, claim {index, account, amount}, proof}
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-collapse" = true))]
pub(super) struct Reward {
    pub(super) drop_address: Address,
    pub(super) key: Key,
    pub(super) claim: Leaf,
    pub(super) proof: Vec<Bytes32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Key {
    // Whoever funded the drop.
    pub(super) owner: Address,
    pub(super) token: Address,
    pub(super) root: Bytes32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Leaf {
    pub(super) index: Uint,
    pub(super) account: Address,
    pub(super) amount: Amount,
}

impl Reward {
    /// Its arguments to the contract, or `integer_overflow`.
    pub(super) fn call(&self) -> Result<claimCall> {
        let (Key { owner, token, root }, Leaf { index, account, amount }) = (&self.key, &self.claim);
        Ok(claimCall {
            key: DropKey { owner: owner.0, token: token.0, root: root.0 },
            c: ClaimKey { index: index.get(), account: account.0, amount: amount.fit("claim.amount")? },
            proof: self.proof.iter().map(|item| item.0).collect(),
        })
    }
}

impl claimCall {
    /// Whether the proof leads from the claim to the drop's root.
    pub(super) fn is_proven(&self) -> bool {
        plansmith_sdk::merkle_root(keccak256(self.c.abi_encode()), self.proof.iter().copied()) == self.key.root
    }
}
