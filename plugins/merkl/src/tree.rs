//! Merkle proofs, as the Distributor checks them.

use plansmith_sdk::alloy_primitives::keccak256;
use plansmith_sdk::alloy_sol_types::SolValue;
use plansmith_sdk::prelude::*;

/// Three padded words hashed once: neither packed, nor hashed twice as in OpenZeppelin's trees.
pub(crate) fn leaf(user: Address, token: Address, amount: U256) -> B256 {
    keccak256((*user, *token, amount).abi_encode())
}

/// The root that `proof` leads to. Every leaf leads to some root, so only the chain can tell the right one.
pub(crate) fn fold(leaf: B256, proof: &[Bytes32]) -> B256 {
    proof.iter().fold(leaf, |node, sibling| keccak256(node.min(sibling.0).concat_const::<32, 64>(node.max(sibling.0))))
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

    /// Builds a tree level by level, carrying an odd node up, and returns its root and the proof of one leaf.
    fn prove(mut level: Vec<B256>, mut index: usize) -> (B256, Vec<Bytes32>) {
        let mut proof = Vec::new();
        while level.len() > 1 {
            proof.extend(level.get(index ^ 1).copied().map(Bytes32));
            let parent = |pair: &mut [B256]| {
                pair.sort_by_key(|node| U256::from_be_bytes(node.0));
                if let [left, right] = pair { keccak256([left.0, right.0].concat()) } else { pair[0] }
            };
            level = level.chunks_mut(2).map(parent).collect();
            index /= 2;
        }
        (level[0], proof)
    }

    #[test]
    fn a_leaf_of_any_tree_folds_to_its_root_and_an_altered_one_does_not() {
        let mut rng = fastrand::Rng::with_seed(7);
        for size in 1..40 {
            let leaves: Vec<_> = (0..size).map(|_| keccak256(rng.u64(..).to_be_bytes())).collect();
            let index = rng.usize(..size);
            let mut leaf = leaves[index];
            let (root, proof) = prove(leaves, index);
            assert_eq!(fold(leaf, &proof), root);
            leaf[rng.usize(..32)] ^= 1;
            assert_ne!(fold(leaf, &proof), root);
        }
    }
}
