use plansmith_sdk::manifest::Manifest;
use plansmith_sdk::testing::{self, reply, set_time};

use super::*;
use crate::contracts::STONX;

const SUBMIT: &str = "/api/v1/sql/execute";
const RESULTS: &str = "/api/v1/execution/one/results";
const UNAVAILABLE: &str = "allocation_recommendations_unavailable";

fn completed() -> Value {
    let row = json!({
        "allocation_bucket": "production", "priority_rank": "1", "pair": "ETH/STONX",
        "asset0_address": Address::ZERO, "asset0_symbol": "ETH",
        "asset1_address": STONX, "asset1_symbol": "STO\u{202e}NX",
        "target_weight_bps": 10_000, "allocation_cap_bps": 10_000, "plan_total_weight_bps": 10_000,
        "suggested_swap_fee_q64": "1", "suggested_swap_fee_bps": 0.5,
        "momentum_flag": "normal", "evidence_confidence": "high", "allocation_reason": "Fees.",
    });
    json!({
        "state": "QUERY_STATE_COMPLETED",
        "submitted_at": "2020-01-01T00:00:00.123456Z",
        "result": { "rows": [row], "metadata": { "total_row_count": 1 } },
    })
}

fn provider_answers(status: u16, results: &Value) {
    reply(PROVIDER, SUBMIT, 200, &json!({ "execution_id": "one" }));
    reply(PROVIDER, RESULTS, status, results);
}

fn sent(path: &str) -> usize {
    testing::requests().iter().filter(|request| request.path == path).count()
}

/// Whether it refreshed, or its error's code.
fn outcome() -> Result<bool, String> {
    current().map(|(_, refreshed)| refreshed).map_err(|error| error.code)
}

#[test]
fn a_snapshot_serves_for_a_day_by_the_hosts_clock_and_never_longer() {
    set_time(1_000);
    provider_answers(200, &completed());
    assert_eq!(outcome(), Ok(true));
    set_time(87_400);
    assert_eq!((outcome(), sent(SUBMIT), sent(RESULTS)), (Ok(false), 1, 1));
    assert_eq!(json!(current().unwrap().0.rows)[0]["asset1_symbol"], "STONX");

    set_time(87_401);
    provider_answers(200, &json!({ "state": "QUERY_STATE_FAILED" }));
    assert_eq!((outcome(), sent(SUBMIT)), (Err(UNAVAILABLE.into()), 2));
    provider_answers(200, &completed());
    assert_eq!((outcome(), sent(SUBMIT)), (Ok(true), 3));
}

#[test]
fn retries_follow_one_execution_whose_age_counts_from_its_submission() {
    provider_answers(200, &json!({ "state": "QUERY_STATE_EXECUTING" }));
    assert_eq!((outcome(), sent(RESULTS), now()), (Err(UNAVAILABLE.into()), 21, 20));
    provider_answers(500, &json!({}));
    assert_eq!(outcome(), Err(UNAVAILABLE.into()));
    provider_answers(200, &completed());
    assert_eq!((current().unwrap().0.age_seconds(), sent(SUBMIT)), (20, 1));
}

#[test]
fn an_execution_is_given_up_when_overdue_or_unknown() {
    provider_answers(200, &json!({ "state": "QUERY_STATE_PENDING" }));
    assert!(outcome().is_err());
    set_time(1_801);
    provider_answers(404, &json!({}));
    assert_eq!((outcome(), sent(SUBMIT)), (Err(UNAVAILABLE.into()), 2));
    provider_answers(200, &completed());
    assert_eq!((outcome(), sent(SUBMIT)), (Ok(true), 3));
}

#[test]
fn a_caller_waits_on_anothers_claim_and_takes_over_only_once_it_lapses() {
    provider_answers(200, &completed());
    state::set(REFRESH_KEY, &Refresh { started: 0, execution_id: None }, Some(CLAIM_SECONDS)).unwrap();
    for _ in 0..2 {
        assert_eq!((outcome(), sent(SUBMIT)), (Err(UNAVAILABLE.into()), 0));
    }
    assert_eq!((outcome(), sent(SUBMIT)), (Ok(true), 1));
}

#[test]
fn a_bad_result_is_refused_and_not_paid_for_twice() {
    let invalid = "invalid_allocation_recommendation";
    let changes = [
        ("/submitted_at", json!("yesterday"), invalid),
        ("/result/rows/0/asset0_address", json!(STONX), invalid),
        ("/result/rows/0/target_weight_bps", json!(9_999), invalid),
        ("/result/rows/0/allocation_cap_bps", json!(9_999), invalid),
        ("/result/rows/0/allocation_cap_bps", json!(10_001), invalid),
        ("/result/rows/0/plan_total_weight_bps", json!(9_999), invalid),
        ("/result/rows/0/suggested_swap_fee_q64", json!("18446744073709551616"), invalid),
        ("/result/rows/0/suggested_swap_fee_q64", json!(1), invalid),
        ("/result/rows/0/pair", json!(""), invalid),
        ("/result/rows/0/pair", json!("x".repeat(1_001)), invalid),
        ("/result/metadata/total_row_count", json!(2), "allocation_recommendation_too_large"),
    ];
    for (pointer, value, code) in changes {
        let mut results = completed();
        *results.pointer_mut(pointer).unwrap() = value;
        provider_answers(200, &results);
        assert_eq!((outcome(), sent(SUBMIT)), (Err(code.into()), 1), "{pointer}");
    }
}

#[test]
fn the_provider_is_named_in_no_error_and_nothing_that_is_published() {
    assert_eq!(outcome(), Err("allocation_recommendations_not_configured".into()));
    let mut published = Vec::new();
    for (status, body) in [(402, json!({ "error": "Dune credits" })), (200, json!({ "execution_id": "../dune" }))] {
        reply(PROVIDER, SUBMIT, status, &body);
        published.push(json!(current().err().unwrap()));
    }
    assert_eq!(testing::requests().len(), 2);
    let Manifest { protocols, .. } = testing::manifest(crate::define);
    published.push(json!(protocols));
    assert!(!json!(published).to_string().to_lowercase().contains(PROVIDER));
}
