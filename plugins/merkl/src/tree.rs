//! Merkle proofs, as the Distributor checks them.

use plansmith_sdk::alloy_primitives::keccak256;
use plansmith_sdk::alloy_sol_types::SolValue;
use plansmith_sdk::prelude::*;

/// Three padded words hashed once: neither packed, nor hashed twice as in OpenZeppelin's trees.
pub(crate) fn leaf(user: Address, token: Address, amount: U256) -> B256 {
    keccak256((*user, *token, amount).abi_encode())
}

pub(crate) fn fold(leaf: B256, proof: &[Bytes32]) -> B256 {
    plansmith_sdk::merkle_root(leaf, proof.iter().map(|sibling| sibling.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leaf_matches_a_real_polygon_tree() {
        let user = address!("0x4F2BF7469Bc38d1aE779b1F4affC588f35E60973");
        let token = address!("0x0d500B1d8E8eF31E21C99d1Db9A6444d3ADf1270");
        let leaf = leaf(user, token, U256::from(7_509_629_265_870_596_190_499_u128));
        assert_eq!(leaf.to_string(), "0x51bb12976c39ee66f01463d506391879c0110f2943c70b3e0c09f517e4e364cc");
    }
}
