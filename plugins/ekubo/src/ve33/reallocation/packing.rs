//! Fitting the stakes of one cohort to the targets' needs with few splits.

use std::cmp::Reverse;

use crate::ve33::apportion::first_largest;

/// A stake to place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Item {
    pub(super) amount: u128,
    /// The target with the pool and fee that it votes for already.
    pub(super) home: Option<usize>,
}

/// A part of a stake and the target that gets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Chunk {
    pub(super) target: usize,
    pub(super) amount: u128,
}

/// The chunks of each item. `items` are in ascending id, and their amounts sum to `needs`.
pub(super) fn pack(items: &[Item], mut needs: Vec<u128>) -> Vec<Vec<Chunk>> {
    let mut chunks = vec![Vec::new(); items.len()];
    let mut give = |needs: &mut [u128], item: usize, target: usize, amount: u128| {
        needs[target] -= amount;
        chunks[item].push(Chunk { target, amount });
    };
    let mut waiting: Vec<_> = (0..items.len()).collect();
    waiting.sort_by_key(|&item| Reverse(items[item].amount));
    // Whole stakes are placed smallest first, which leaves the fewest to be cut.
    waiting.reverse();

    for choose in [own_target, tightest_target] {
        waiting.retain(|&item| {
            let target = choose(items[item], &needs);
            target.map(|target| give(&mut needs, item, target, items[item].amount)).is_none()
        });
    }
    for item in waiting.into_iter().rev() {
        let mut left = items[item].amount;
        while left > 0 {
            let home = items[item].home.filter(|&home| needs[home] > 0);
            let target = home.or_else(|| first_largest(needs.iter().copied())).filter(|&target| needs[target] > 0);
            let target = target.expect("the needs sum to the stakes");
            let amount = left.min(needs[target]);
            give(&mut needs, item, target, amount);
            left -= amount;
        }
    }
    chunks
}

/// Which of an item's chunks stays on its NFT.
pub(super) fn kept(item: Item, chunks: &[Chunk]) -> Option<usize> {
    let at_home = chunks.iter().position(|chunk| Some(chunk.target) == item.home);
    at_home.or_else(|| first_largest(chunks.iter().map(|chunk| chunk.amount)))
}

fn own_target(item: Item, needs: &[u128]) -> Option<usize> {
    item.home.filter(|&home| needs[home] >= item.amount)
}

fn tightest_target(item: Item, needs: &[u128]) -> Option<usize> {
    (0..needs.len()).filter(|&target| needs[target] >= item.amount).min_by_key(|&target| needs[target])
}
