//! The wallet's JSON for plans and token lists.

use crate::world::*;

#[test]
fn the_plan_id_is_the_wallets_digest() {
    let bare = plan([raw(FRIEND, Vec::new())]);
    let checked = World::new().check(&bare).unwrap();
    assert_eq!(checked.plan_id.to_string(), "0x93aeec006e55dfe0f54041d53c94387e08c504d4f3b3826cd3426dbc7da38ea5");
    let body: Value = serde_json::from_slice(&checked.body).unwrap();
    assert_eq!(body["simulation_failure_policy"]["execution_reverted"]["action"], "reprepare_plan");
    assert_eq!(body.as_object().unwrap().len(), 6);
}

fn failure_policy(reverted: &str, instruction: &str) -> Value {
    let advice = |action| json!({ "action": action, "instruction": instruction });
    json!({
        "rpc_error": advice("retry_same_plan"),
        "execution_reverted": advice(reverted),
        "simulation_setup_error": advice("user_review"),
    })
}

#[test]
fn optional_members_are_in_the_body_and_not_in_the_digest() {
    let abi = json!([{ "type": "error", "name": "Late", "inputs": [] }]);
    let (bare, policy) = (plan([paying(7, swap())]), failure_policy("user_review", "Ask."));
    let full = Plan {
        atomic: true,
        extensions: Some(json!({ "a": 1 })),
        failure_policy: Some(policy.clone()),
        ..plan([Step { gas: Some(21_000), revert_abi: Some(abi.clone()), ..paying(7, swap()) }])
    };
    let [bare, full] = [bare, full].map(|plan| World::new().check(&plan).unwrap());
    assert_eq!(bare.plan_id, full.plan_id);
    let expected = json!({
        "schema_version": "1", "chain_id": "1", "caip2_chain_id": "eip155:1", "sender": SENDER,
        "ordered_steps": [{
            "step": 1, "kind": "execution",
            "transaction": {
                "chain_id": "1", "from": SENDER, "to": ROUTER, "data": "0x0102030405", "value": "7", "gas": "21000",
            },
            "revert_decode": { "kind": "error_result", "abi": abi, "required": false },
        }],
        "required_capabilities": ["atomic_batch"], "extensions": { "a": 1 }, "simulation_failure_policy": policy,
    });
    assert_eq!(serde_json::from_slice::<Value>(&full.body).unwrap(), expected);
}

#[test]
fn a_plan_that_a_wallet_would_refuse_is_refused() {
    let honest = plan([swap()]);
    let reverting = |abi: Value| plan([Step { revert_abi: Some(abi), ..swap() }]);
    let failing = |policy: Value| Plan { failure_policy: Some(policy), ..honest.clone() };
    let plans = [
        plan([]),
        plan(vec![swap(); 4097]),
        plan([raw(ROUTER, vec![1; (8 << 20) + 1])]),
        Plan { extensions: Some(json!([])), ..honest.clone() },
        Plan { extensions: Some(json!({ "a": "x".repeat(65_536) })), ..honest.clone() },
        failing(json!({})),
        failing(failure_policy("retry_same_plan", "Again.")),
        failing(failure_policy("user_review", "")),
        reverting(json!([])),
        reverting(json!(["error Late()"])),
        reverting(json!([{ "type": "error", "name": "Late" }])),
        reverting(json!([{ "type": "function", "name": "f", "inputs": [], "outputs": [] }])),
    ];
    for (index, plan) in plans.iter().enumerate() {
        assert_eq!(World::new().check(plan).map(drop).unwrap_err().rule, "body", "{index}");
    }
}

#[test]
fn a_token_list_has_sound_rows_and_one_that_a_wallet_keeps() {
    let row = |chain_id: &str, address: &str| {
        let [chain_id, address, symbol, name] = [chain_id, address, "X", "Ex"].map(str::to_owned);
        ListedToken { chain_id, address, symbol, name, decimals: 6 }
    };
    let check = |rows: &[ListedToken]| World::new().call(|call| call.check_token_list("Mine", rows));
    let evm = &format!("{NAMED_TOKEN:#x}");
    let body: Value =
        serde_json::from_slice(&check(&[row("1", evm), row("23448594291968334", "0x49d")]).unwrap()).unwrap();
    assert_eq!(body["name"], "Mine");
    assert_eq!(
        body["tokens"][0],
        json!({ "chain_id": "1", "address": evm, "symbol": "X", "name": "Ex", "decimals": 6 })
    );
    for bad in [row("0", evm), row("01", evm), row("0x1", evm), row("18446744073709551616", evm), row("1", "usdc")] {
        assert!(check(&[row("1", evm), bad]).is_err());
    }
    assert!(
        check(&[]).is_err() && check(&[row("1", "0x49d")]).is_err() && check(&vec![row("1", evm); 10_001]).is_err()
    );
}
