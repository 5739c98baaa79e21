//! Seeded properties of the plan verifier.

use std::collections::BTreeSet;

use fastrand::Rng;
use plansmith_sdk::alloy_primitives::hex;
use plansmith_sdk::prelude::*;

use super::functions::LAYOUTS;
use crate::fixtures::{Fixture, changed, passing};

/// For each of Cleave's selectors, the words that have one right value, and the minimums.
const WORDS: [(&str, &[usize], &[usize]); 9] = [
    ("ab33b1ec", &[0, 1, 2, 5, 6, 7], &[3]),
    ("e0b7822f", &[0, 1, 2, 5, 6, 7, 8, 9], &[3, 10]),
    ("d0e30db0", &[], &[]),
    ("2e1a7d4d", &[0], &[]),
    ("84022178", &[0, 2, 5, 6, 7, 12, 13, 14, 15], &[3, 16]),
    ("f79eec2e", &[2, 5, 6, 7, 12, 13, 14, 15], &[3, 16]),
    ("9edd28ad", &[0, 1, 2, 3, 4, 5, 7, 8], &[6]),
    ("ad5425c6", &[0, 1, 2, 3, 4, 6], &[5]),
    ("609ea081", &[0, 1, 2, 4, 5, 7], &[6]),
];

fn plans() -> impl Iterator<Item = Fixture> {
    passing("plan_swap").filter(|plan| plan.reply["blocked"] == false)
}

/// The pointer and the bytes of each call's data.
fn calldata(plan: &Fixture) -> Vec<(String, Vec<u8>)> {
    let calls = plan.reply["calls"].as_array().unwrap().iter().enumerate();
    calls
        .map(|(number, call)| (format!("/calls/{number}/data"), hex::decode(call["data"].as_str().unwrap()).unwrap()))
        .collect()
}

fn assert_rejects_edit(plan: &Fixture, (pointer, data): &(String, Vec<u8>), edit: impl FnOnce(&mut Vec<u8>)) {
    let mut data = data.clone();
    edit(&mut data);
    let data = hex::encode_prefixed(data);
    plan.assert_rejects(&plan.with(pointer, json!(data)), &data);
}

#[test]
fn every_function_has_its_published_selector_and_a_plan_that_passes() {
    let published: BTreeSet<_> = WORDS.iter().map(|(selector, ..)| selector.to_string()).collect();
    assert_eq!(published, LAYOUTS.iter().map(|layout| hex::encode(layout.selector)).collect());
    let passed = plans().inspect(|plan| assert!(plan.answer(&plan.reply).unwrap()["plan_id"].is_string()));
    assert_eq!(published, passed.map(|plan| hex::encode(&calldata(&plan).pop().unwrap().1[..4])).collect());
}

#[test]
fn changing_any_verified_word_gets_a_plan_rejected() {
    let mut rng = Rng::with_seed(1);
    for plan in plans() {
        let mut calls = calldata(&plan);
        let main = calls.pop().unwrap();
        let (_, fixed, minimums) = WORDS.iter().find(|(selector, ..)| *selector == hex::encode(&main.1[..4])).unwrap();
        let fixed = fixed.iter().map(|word| (&main, *word));
        for (call, word) in fixed.chain(calls.iter().flat_map(|approval| [(approval, 0), (approval, 1)])) {
            for _ in 0..4 {
                assert_rejects_edit(&plan, call, |data| data[4 + 32 * word + rng.usize(..32)] ^= rng.u8(1..));
            }
        }
        for word in *minimums {
            assert_rejects_edit(&plan, &main, |data| data[4 + 32 * word..][..32].fill(0));
        }
        for call in calls.iter().chain([&main]) {
            assert_rejects_edit(&plan, call, |data| data[rng.usize(..4)] ^= rng.u8(1..));
            assert_rejects_edit(&plan, call, |data| data.truncate(rng.usize(..data.len().min(36))));
        }
    }
}

#[test]
fn changing_any_verified_member_gets_a_plan_rejected() {
    let mut rng = Rng::with_seed(2);
    for plan in plans() {
        let of_call = |number| ["chainId", "from", "to", "value"].map(|name| format!("/calls/{number}/{name}"));
        let of_send = ["chainId", "token", "amount"].map(|name| format!("/send/{name}"));
        for pointer in (0..calldata(&plan).len()).flat_map(of_call).chain(of_send) {
            plan.assert_rejects(
                &plan.with(&pointer, changed(plan.reply.pointer(&pointer).unwrap(), &mut rng)),
                &pointer,
            );
        }
        let calls = plan.reply["calls"].as_array().unwrap();
        plan.assert_rejects(&plan.with("/calls", json!([&calls[..], calls].concat())), "every call twice");
        let fees = json!([{ "kind": "native_messaging", "amount": "7" }]);
        plan.assert_rejects(&plan.with("/fees", fees), "a fee that is not sent");
    }
}

#[test]
fn no_answer_makes_the_verifier_panic() {
    let mut rng = Rng::with_seed(3);
    passing("plan_swap").for_each(|plan| plan.assert_survives_junk(&mut rng));
}
