//! The short review, which a model reads on every call.

use std::collections::HashMap;

use alloy_primitives::{Address, hex};
use serde_json::{Map, Value};

use super::{Report, StepReport};

// Bytes of JSON for each member. Together they keep a review under 2 KB.
const STEPS_BYTES: usize = 560;
const PAID_BYTES: usize = 190;
const NOTES_BYTES: usize = 620;
const UNCHECKED_BYTES: usize = 440;
const INNER_BYTES: usize = 160;

/// A label and both ends of the address: 56 bits, too many to grind a look-alike of cheaply.
pub(crate) fn name(label: &str, address: Address) -> String {
    let mut digits = hex::Buffer::<20, true>::new();
    let digits = digits.format(&address.0.0);
    [label, if label.is_empty() { "" } else { " " }, &digits[..10], "..", &digits[36..]].concat()
}

pub(super) fn write(report: &Report) -> Value {
    let (sender, others): (Vec<Address>, Vec<Address>) = report.paid.iter().partition(|paid| **paid == report.sender);
    let paid = sender.iter().map(|_| "sender".to_owned()).chain(others.iter().map(hex::encode_prefixed));
    let members = [
        ("steps", calls(&report.steps, None, STEPS_BYTES)),
        ("paid", fit(paid, report.paid.len(), PAID_BYTES)),
        ("notes", fit(report.notes.iter().cloned(), report.notes.len(), NOTES_BYTES)),
        ("not_checked", fit(report.unchecked.iter().cloned(), report.unchecked.len(), UNCHECKED_BYTES)),
    ];
    let filled = members.into_iter().filter(|(_, lines)| !lines.is_empty());
    Value::Object(filled.map(|(member, lines)| (member.to_owned(), lines.into())).collect::<Map<_, _>>())
}

/// Each call in order if they fit; otherwise each distinct one with its count.
fn calls(steps: &[StepReport], within: Option<Address>, room: usize) -> Vec<String> {
    let lines: Vec<String> = steps.iter().map(|step| call(step, within)).collect();
    if lines.iter().map(|line| cost(line)).sum::<usize>() <= room {
        return lines;
    }
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let mut distinct = Vec::new();
    for line in &lines {
        let count = counts.entry(line).or_default();
        distinct.extend((*count == 0).then_some(line));
        *count += 1;
    }
    let counted = distinct.iter().map(|line| format!("{}x {line}", counts.get(line.as_str()).unwrap_or(&1)));
    let mut summary = vec![format!("{} calls in all", steps.len())];
    summary.extend(fit(counted, distinct.len(), room));
    summary
}

fn call(step: &StepReport, within: Option<Address>) -> String {
    let mut line = if within == Some(step.to) { String::new() } else { name(&step.label, step.to) + " " };
    line.push_str(&step.function);
    if !step.inner.is_empty() {
        line.extend(["(", &calls(&step.inner, Some(step.to), INNER_BYTES).join(", "), ")"]);
    }
    line
}

/// The first lines that fit, and how many do not.
fn fit(lines: impl Iterator<Item = String>, count: usize, room: usize) -> Vec<String> {
    let mut used = 0;
    let fits = |line: &String| {
        used += cost(line);
        used <= room
    };
    let mut kept: Vec<String> = lines.take_while(fits).collect();
    if kept.len() < count {
        kept.push(format!("and {} more", count - kept.len()));
    }
    kept
}

/// With its quotes and comma.
fn cost(line: &str) -> usize {
    line.len() + 3
}
