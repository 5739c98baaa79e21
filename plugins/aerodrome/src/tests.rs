//! What the cases cannot show: the clock, what is absent from a result, and what a plan states that it spends.

use plansmith_sdk::prelude::*;
use plansmith_sdk::testing;

use crate::deployment::AERO;

const SENDER: &str = "0x1111111111111111111111111111111111111111";
const TOKEN: &str = "0x2222222222222222222222222222222222222222";

fn call(tool: &str, mut arguments: Value) -> Result<Value> {
    arguments["chain_id"] = "8453".into();
    arguments["sender"] = SENDER.into();
    testing::call(crate::define, &format!("prepare_aerodrome_{tool}"), &arguments)
}

fn deposit(deadline: &str) -> Result<Value> {
    let arguments = json!({
        "token_a": AERO, "amount_a_desired": "10", "amount_a_min": "9",
        "token_b": TOKEN, "amount_b_desired": "20", "amount_b_min": "19",
        "stable": false, "deadline": deadline,
    });
    call("liquidity_deposit", arguments)
}

fn last_spends() -> Value {
    testing::plans().pop().unwrap().spends.iter().map(|spent| json!([spent.token, spent.amount])).collect()
}

#[test]
fn a_deadline_of_this_second_has_expired() {
    testing::set_time(1000);
    let details = deposit("1000").unwrap_err().details;
    assert_eq!(details, Some(json!({ "supplied_deadline": "1000", "server_time": "1000" })));
    assert!(deposit("1001").is_ok());
}

#[test]
fn plans_state_the_most_that_they_spend() {
    let aero = AERO.to_lowercase();
    deposit("1").unwrap();
    assert_eq!(last_spends(), json!([[aero, "10"], [TOKEN, "20"]]));
    call("lock", json!({ "action": "increase_amount", "venft_id": "3", "amount": "5" })).unwrap();
    assert_eq!(last_spends(), json!([[aero, "5"]]));
    call("gauge_deposit", json!({ "gauge": SENDER, "lp_token": TOKEN, "amount": "7" })).unwrap();
    assert_eq!(last_spends(), json!([[TOKEN, "7"]]));
}

#[test]
fn unused_arguments_are_not_echoed() {
    let reads = call("sugar_reads", json!({ "dataset": "venft_by_id", "venft_id": "3", "limit": 9, "pool": TOKEN }));
    assert_eq!(reads.unwrap()["request"], json!({ "chain_id": "8453", "dataset": "venft_by_id", "venft_id": "3" }));
    assert_eq!(testing::reads().pop().unwrap().caller, None);

    let lock = call("lock", json!({ "action": "withdraw", "venft_id": "3", "amount": "5" })).unwrap();
    assert_eq!(lock["request"], json!({ "chain_id": "8453", "sender": SENDER, "action": "withdraw", "venft_id": "3" }));
}

#[test]
fn a_first_phase_issues_no_plan() {
    let result = call("gauge_deposit", json!({ "gauge": TOKEN, "amount": "7" })).unwrap();
    assert_eq!(result.get("plan_id"), None);
    assert!(testing::plans().is_empty());
}
