//! The plan that suits any voter: the snapshot's weights, with those of unusable rows spread under the caps.

use std::cmp::Reverse;

use crate::ve33::apportion::WHOLE_BPS;

/// A row's weight and its cap in basis points: 0 < weight ≤ cap.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub(super) weight: u32,
    pub(super) cap: u32,
}

/// Raises the weights in proportion until they are whole. None when the caps leave too little room.
pub(super) fn fill(rows: &[Bounds]) -> Option<Vec<u32>> {
    if rows.iter().map(|row| row.cap).sum::<u32>() < WHOLE_BPS {
        return None;
    }
    let mut weights: Vec<_> = rows.iter().map(|row| row.weight).collect();
    let mut left = WHOLE_BPS.checked_sub(weights.iter().sum())?;
    while left > 0 {
        let mut open: Vec<_> = (0..rows.len()).filter(|&row| weights[row] < rows[row].cap).collect();
        let (offered, open_weight) = (left, open.iter().map(|&row| rows[row].weight).sum::<u32>());
        for &row in &open {
            let gain = (offered * rows[row].weight / open_weight).min(rows[row].cap - weights[row]);
            weights[row] += gain;
            left -= gain;
        }
        open.retain(|&row| weights[row] < rows[row].cap);
        open.sort_by_key(|&row| Reverse(offered * rows[row].weight % open_weight));
        for row in open.into_iter().take(left as usize) {
            weights[row] += 1;
            left -= 1;
        }
    }
    Some(weights)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_is_whole_and_within_every_cap_or_else_there_is_no_room() {
        let mut rng = fastrand::Rng::with_seed(4663);
        let mut plans = 0;
        for _ in 0..1_000 {
            let mut row = |_| {
                let weight = rng.u32(1..=400);
                Bounds { weight, cap: weight + rng.u32(..1_500) }
            };
            let rows: Vec<_> = (0..25).map(&mut row).collect();
            let rows = &rows[..rng.usize(..=25)];
            let Some(weights) = fill(rows) else {
                assert!(rows.iter().map(|row| row.cap).sum::<u32>() < WHOLE_BPS);
                continue;
            };
            plans += 1;
            assert_eq!(weights.iter().sum::<u32>(), WHOLE_BPS);
            assert!(rows.iter().zip(&weights).all(|(row, weight)| (row.weight..=row.cap).contains(weight)));
        }
        assert!(plans > 100);
    }

    #[test]
    fn what_a_capped_row_cannot_take_goes_to_the_others() {
        let rows = [(4_000, 4_100), (2_000, 9_000), (1_000, 9_000)].map(|(weight, cap)| Bounds { weight, cap });
        assert_eq!(fill(&rows), Some(vec![4_100, 3_933, 1_967]));
    }
}
