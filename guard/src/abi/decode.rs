//! A strict ABI decoder. Each offset must point just past what was read before it, so no byte is read twice, the
//! work is linear in the input, and what decodes would encode to the same bytes.

use std::borrow::Cow;
use std::iter::repeat_n;

use alloy_primitives::{B256, U256};

use super::{Base, Field};

/// A value, to be read beside its [`Field`].
#[derive(Clone, Debug)]
pub(crate) enum Decoded<'a> {
    Word(B256),
    Bytes(Cow<'a, [u8]>),
    /// An array's items or a tuple's members.
    List(Vec<Decoded<'a>>),
}

impl Decoded<'_> {
    pub(crate) fn word(&self) -> Option<B256> {
        match self {
            Self::Word(word) => Some(*word),
            _ => None,
        }
    }

    pub(crate) fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }
}

/// A field under some of its array dimensions.
type Slot<'a> = (&'a Field, &'a [Option<usize>]);

/// The values of `fields` and the number of bytes that they take, if `data` starts with their canonical encoding.
pub(crate) fn decode<'a>(fields: &[Field], data: &'a [u8]) -> Option<(Vec<Decoded<'a>>, usize)> {
    sequence(fields.iter().map(|field| (field, field.dims.as_slice())), data)
}

fn sequence<'a, 'f>(
    slots: impl ExactSizeIterator<Item = Slot<'f>> + Clone,
    data: &'a [u8],
) -> Option<(Vec<Decoded<'a>>, usize)> {
    if slots.len() > data.len() / 32 {
        return None;
    }
    let mut end =
        slots.clone().try_fold(0usize, |sum, (field, dims)| sum.checked_add(field.static_size(dims).unwrap_or(32)))?;
    let mut head = 0;
    let mut values = Vec::with_capacity(slots.len());
    for (field, dims) in slots {
        let cursor = if field.static_size(dims).is_some() {
            &mut head
        } else if length(data.get(head..)?)? == end {
            head += 32;
            &mut end
        } else {
            return None;
        };
        let (value, size) = one((field, dims), data.get(*cursor..)?)?;
        *cursor += size;
        values.push(value);
    }
    Some((values, end))
}

fn one<'a>((field, dims): Slot, data: &'a [u8]) -> Option<(Decoded<'a>, usize)> {
    let list = |(items, size), prefix: usize| (Decoded::List(items), prefix + size);
    match (dims.split_last(), &field.base) {
        (Some((Some(count), inner)), _) => Some(list(sequence(repeat_n((field, inner), *count), data)?, 0)),
        (Some((None, inner)), _) => Some(list(sequence(repeat_n((field, inner), length(data)?), data.get(32..)?)?, 32)),
        (None, Base::Tuple(members)) => Some(list(decode(members, data)?, 0)),
        (None, Base::Bytes | Base::String) => {
            let size = length(data)?;
            let padded = data.get(32..)?.get(..size.checked_next_multiple_of(32)?)?;
            let (bytes, padding) = padded.split_at_checked(size)?;
            is_zero(padding).then_some((Decoded::Bytes(Cow::Borrowed(bytes)), 32 + padded.len()))
        }
        (None, base) => {
            let word = B256::new(*data.first_chunk()?);
            fits(base, &word).then_some((Decoded::Word(word), 32))
        }
    }
}

fn length(data: &[u8]) -> Option<usize> {
    U256::from_be_bytes::<32>(*data.first_chunk()?).try_into().ok()
}

/// Whether the word has no bits outside its type.
pub(crate) fn fits(base: &Base, word: &B256) -> bool {
    match *base {
        Base::Address => is_zero(&word[..12]),
        Base::Bool => is_zero(&word[..31]) && word[31] <= 1,
        Base::Uint(bits) => is_zero(&word[..32 - bits / 8]),
        Base::Int(bits) => {
            let start = 32 - bits / 8;
            let sign = if word[start] < 0x80 { 0 } else { 0xff };
            word[..start].iter().all(|byte| *byte == sign)
        }
        Base::FixedBytes(size) => is_zero(&word[size..]),
        Base::Bytes | Base::String | Base::Tuple(_) => false,
    }
}

fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| *byte == 0)
}

/// Every word at the end of a route of member positions, through any arrays on the way.
pub(crate) fn leaves(fields: &[Field], values: &[Decoded], route: &[usize]) -> Vec<B256> {
    let Some((first, rest)) = route.split_first() else { return Vec::new() };
    let (Some(field), Some(value)) = (fields.get(*first), values.get(*first)) else { return Vec::new() };
    let mut level = vec![value];
    for _ in &field.dims {
        level = level.into_iter().flat_map(Decoded::items).collect();
    }
    match rest {
        [] => level.into_iter().filter_map(Decoded::word).collect(),
        _ => level.into_iter().flat_map(|tuple| leaves(field.members(), tuple.items(), rest)).collect(),
    }
}
