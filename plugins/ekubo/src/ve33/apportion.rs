//! Dividing an amount in proportion without losing a unit.

use std::cmp::Reverse;

use plansmith_sdk::prelude::U256;

/// Basis points in the whole.
pub(super) const WHOLE_BPS: u32 = 10_000;

/// Divides `total` by largest remainder; ties go to the lower index. None when no weight is above zero.
pub(super) fn share(total: u128, weights: &[u128]) -> Option<Vec<u128>> {
    let sum: U256 = weights.iter().copied().map(U256::from).sum();
    if sum.is_zero() {
        return None;
    }
    let divide = |&weight: &u128| {
        let (part, remainder) = (U256::from(total) * U256::from(weight)).div_rem(sum);
        (part.to::<u128>(), remainder)
    };
    let (mut parts, remainders): (Vec<_>, Vec<_>) = weights.iter().map(divide).unzip();
    let missing = total - parts.iter().sum::<u128>();
    let mut order: Vec<_> = (0..parts.len()).collect();
    order.sort_by_key(|&index| Reverse(remainders[index]));
    for (index, _) in order.into_iter().zip(0..missing) {
        parts[index] += 1;
    }
    Some(parts)
}

/// The position of the largest value, or of the first of several.
pub(super) fn first_largest(values: impl IntoIterator<Item = u128>) -> Option<usize> {
    values.into_iter().enumerate().min_by_key(|&(_, value)| Reverse(value)).map(|(position, _)| position)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unit_is_handed_out_and_no_part_is_a_unit_off_its_proportion() {
        let mut rng = fastrand::Rng::with_seed(33);
        for _ in 0..1_000 {
            let total = rng.u128(..) >> rng.u32(..128);
            let weights: Vec<_> = (0..rng.usize(1..30)).map(|_| rng.u128(..) >> rng.u32(..128)).collect();
            let sum: U256 = weights.iter().copied().map(U256::from).sum();
            let Some(parts) = share(total, &weights) else {
                assert!(sum.is_zero());
                continue;
            };
            assert_eq!(parts.iter().sum::<u128>(), total);
            for (&part, &weight) in parts.iter().zip(&weights) {
                let exact = U256::from(total) * U256::from(weight);
                assert!((exact / sum..=exact.div_ceil(sum)).contains(&U256::from(part)), "{total} by {weights:?}");
            }
        }
    }

    #[test]
    fn spare_units_follow_the_remainder_and_then_the_order() {
        assert_eq!(share(10, &[1, 2, 4]), Some(vec![1, 3, 6]));
        assert_eq!(share(5, &[1, 1, 1]), Some(vec![2, 2, 1]));
        assert_eq!(share(5, &[0, 0]), None);
        assert_eq!(first_largest([1, 7, 7]), Some(1));
    }
}
