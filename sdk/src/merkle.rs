//! Merkle proofs over sorted pairs, as reward distributors check them.

use alloy_primitives::{B256, keccak256};

/// The root that `proof` leads to. Every leaf leads to some root, so only the chain can tell the right one.
pub fn merkle_root(leaf: B256, proof: impl IntoIterator<Item = B256>) -> B256 {
    proof.into_iter().fold(leaf, |node, sibling| keccak256(node.min(sibling).concat_const::<32, 64>(node.max(sibling))))
}

#[cfg(test)]
mod tests {
    use alloy_primitives::U256;

    use super::*;

    /// Builds a tree level by level, carrying an odd node up, and returns its root and the proof of one leaf.
    fn prove(mut level: Vec<B256>, mut index: usize) -> (B256, Vec<B256>) {
        let mut proof = Vec::new();
        while level.len() > 1 {
            proof.extend(level.get(index ^ 1).copied());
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
            assert_eq!(merkle_root(leaf, proof.clone()), root);
            leaf[rng.usize(..32)] ^= 1;
            assert_ne!(merkle_root(leaf, proof), root);
        }
    }
}
