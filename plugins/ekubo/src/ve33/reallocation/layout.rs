//! The two strategies: which NFTs exist afterwards, and the calls that get there.

use std::collections::BTreeMap;

use plansmith_sdk::prelude::*;

use super::packing::{Item, kept, pack};
use crate::ve33::account::Child;
use crate::ve33::apportion::{first_largest, share};
use crate::ve33::calls::Call;
use crate::ve33::index::no_active_votes;
use crate::ve33::values::{Lock, VeId, Vote};

/// An NFT that votes now.
#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub(super) id: VeId,
    pub(super) amount: u128,
    pub(super) end: u64,
    pub(super) vote: Vote,
}

/// A vote to cast, and its part of the whole.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub(super) pool_key_id: Uint,
    pub(super) vote: Vote,
    pub(super) weight_bps: u32,
}

/// An NFT that votes afterwards.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    /// A position in the targets.
    pub(super) target: usize,
    pub(super) source: VeId,
    /// None for the piece that stays on its source.
    pub(super) child: Option<Child>,
    pub(super) amount: u128,
    pub(super) end: u64,
}

impl Piece {
    pub(super) fn id(&self) -> VeId {
        self.child.map_or(self.source, |child| child.id)
    }
}

pub(super) struct Layout {
    pub(super) calls: Vec<Call>,
    pub(super) pieces: Vec<Piece>,
}

impl Layout {
    /// `claims` must collect the fees of every source, since each vote below would wipe them.
    fn new(claims: Vec<Call>, pieces: Vec<Piece>, targets: &[Target]) -> Self {
        let split =
            |piece: &Piece| Some(Call::Split { id: piece.source, amount: piece.amount, salt: piece.child?.salt });
        let mut calls = claims;
        calls.extend(pieces.iter().filter_map(split));
        // An unchanged vote is cast again too, which refreshes its weight.
        calls.extend(pieces.iter().map(|piece| Call::Vote(piece.id(), targets[piece.target].vote)));
        Self { calls, pieces }
    }
}

/// Spreads each group of stakes that end together over all targets, so that the targets' weights decay alike.
/// `sources` are in ascending id.
pub(super) fn preserve(
    sources: &[Source],
    targets: &[Target],
    mut next_child: impl FnMut() -> Child,
) -> Result<Layout> {
    let mut cohorts = BTreeMap::<_, Vec<_>>::new();
    for source in sources {
        cohorts.entry(source.end).or_default().push(*source);
    }
    let mut pieces = Vec::new();
    for (end, cohort) in cohorts {
        let item = |source: &Source| Item {
            amount: source.amount,
            home: targets.iter().position(|target| target.vote == source.vote),
        };
        let items: Vec<_> = cohort.iter().map(item).collect();
        let packed = pack(&items, parts(&cohort, targets)?);
        for ((source, &item), chunks) in cohort.iter().zip(&items).zip(packed) {
            let kept = kept(item, &chunks);
            for (position, chunk) in chunks.into_iter().enumerate() {
                let child = (Some(position) != kept).then(&mut next_child);
                pieces.push(Piece { target: chunk.target, source: source.id, child, amount: chunk.amount, end });
            }
        }
    }
    let claims = sources.iter().map(|source| Call::Claim(source.id, source.vote.pool_key)).collect();
    Ok(Layout::new(claims, pieces, targets))
}

/// Merges all stakes into the largest, locked until `end`, and splits that into one NFT for each target.
/// `sources` are in ascending id.
pub(super) fn compact(
    sources: &[Source],
    targets: &[Target],
    end: u64,
    mut next_child: impl FnMut() -> Child,
) -> Result<Layout> {
    let survivor = sources[first_largest(sources.iter().map(|source| source.amount)).ok_or_else(no_active_votes)?];
    let parts = parts(sources, targets)?;
    let kept = first_largest(parts.iter().copied());

    // The extension comes first, since a stake merges only into one that ends no sooner.
    let mut claims = vec![Call::Extend { id: survivor.id, lock: Lock::Max, voted: Some(survivor.vote.pool_key) }];
    let merge = |source: &Source| Call::Merge { from: source.id, into: survivor.id, voted: Some(source.vote.pool_key) };
    claims.extend(sources.iter().filter(|source| source.id != survivor.id).map(merge));
    let piece = |(target, amount)| {
        let child = (Some(target) != kept).then(&mut next_child);
        Piece { target, source: survivor.id, child, amount, end }
    };
    Ok(Layout::new(claims, parts.into_iter().enumerate().map(piece).collect(), targets))
}

/// Each target's part of these stakes.
fn parts(sources: &[Source], targets: &[Target]) -> Result<Vec<u128>> {
    // Core holds all of an extension's stakes in one uint128.
    let whole = sources.iter().try_fold(0_u128, |sum, source| sum.checked_add(source.amount));
    let whole =
        whole.ok_or_else(|| Error::invalid_upstream("the API's stakes sum to more than the contract can hold"))?;
    let weights: Vec<_> = targets.iter().map(|target| target.weight_bps.into()).collect();
    share(whole, &weights).filter(|parts| !parts.contains(&0)).ok_or_else(|| {
        let message = format!("a target's part of a stake of {whole} rounds to zero: use fewer or larger targets");
        Error::new("ve33_target_rounds_to_zero", message)
    })
}
