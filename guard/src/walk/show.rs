//! Decoded arguments as the review page lists them.

use alloy_primitives::{I256, U256, hex};

use super::Walk;
use crate::StepReport;
use crate::abi::{Base, Decoded, Field, Treat};

const MAX_ROWS_PER_CALL: usize = 64;
const MAX_BYTES_SHOWN: usize = 128;

struct Rows<'a> {
    shown: &'a mut Vec<(String, String)>,
    room: usize,
    left_out: usize,
}

impl Walk<'_> {
    pub(super) fn show_arguments(&mut self, fields: &[Field], values: &[Decoded], report: &mut StepReport) {
        let room = self.rows_left.min(MAX_ROWS_PER_CALL);
        let mut rows = Rows { shown: &mut report.arguments, room, left_out: 0 };
        for (field, value) in fields.iter().zip(values) {
            rows.add(&mut field.name.clone(), field, field.dims.len(), value);
        }
        self.rows_left -= rows.shown.len();
        if rows.left_out > 0 {
            rows.shown.push(("...".to_owned(), format!("{} more values", rows.left_out)));
        }
    }

    pub(super) fn show_calldata(&mut self, data: &[u8], report: &mut StepReport) {
        if self.rows_left > 0 {
            self.rows_left -= 1;
            report.arguments.push(("calldata".to_owned(), clipped(data, |bytes| hex::encode_prefixed(bytes))));
        }
    }
}

impl Rows<'_> {
    fn add(&mut self, path: &mut String, field: &Field, arrays: usize, value: &Decoded) {
        let (parent, has_room) = (path.len(), self.shown.len() < self.room);
        match value {
            // They are listed as inner calls.
            _ if matches!(field.treat, Treat::CallsSelf) => {}
            Decoded::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    match field.members().get(index).filter(|_| arrays == 0) {
                        Some(member) => {
                            path.extend([".", &member.name]);
                            self.add(path, member, member.dims.len(), item);
                        }
                        None => {
                            path.extend(["[", &index.to_string(), "]"]);
                            self.add(path, field, arrays.saturating_sub(1), item);
                        }
                    }
                    path.truncate(parent);
                }
            }
            _ if has_room => self.shown.push((path.clone(), text(&field.base, value))),
            _ => self.left_out += 1,
        }
    }
}

fn text(base: &Base, value: &Decoded) -> String {
    match (value, base) {
        (Decoded::Word(word), Base::Address) => hex::encode_prefixed(&word[12..]),
        (Decoded::Word(word), Base::Bool) => (!word.is_zero()).to_string(),
        (Decoded::Word(word), Base::Int(_)) => I256::from_be_bytes(word.0).to_string(),
        (Decoded::Word(word), Base::FixedBytes(size)) => hex::encode_prefixed(&word[..*size]),
        (Decoded::Word(word), _) => U256::from_be_bytes(word.0).to_string(),
        (Decoded::Bytes(bytes), Base::String) => clipped(bytes, |bytes| bytes.escape_ascii().to_string()),
        (Decoded::Bytes(bytes), _) => clipped(bytes, |bytes| hex::encode_prefixed(bytes)),
        (Decoded::List(_), _) => String::new(),
    }
}

fn clipped(bytes: &[u8], show: impl Fn(&[u8]) -> String) -> String {
    match bytes.split_at_checked(MAX_BYTES_SHOWN) {
        Some((start, [_, ..])) => format!("{}... ({} bytes)", show(start), bytes.len()),
        _ => show(bytes),
    }
}
