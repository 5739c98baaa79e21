//! Manifests that the guard cannot enforce do not compile.

use crate::world::*;

#[track_caller]
fn fails(world: &World, place: &str, problem: &str) {
    let error = world.compile().map(drop).unwrap_err().to_string();
    assert!(error.contains(place) && error.contains(problem), "{error}");
}

#[test]
fn contract_ids_exist_and_differ() {
    let world = World::new;
    fails(&world().with("contracts", json!({ "id": "vault", "label": "" })), "contracts", "`vault` is repeated");
    fails(&world().with("contracts", json!({ "id": "Vault", "label": "" })), "contracts", "`Vault`");
    fails(&world().operator_adds("nope", STRANGER), "operator", "`nope`");
    fails(&world().with("typed_data", json!({ "primary_type": "Order", "contract": "nope" })), "Order", "`nope`");
    let roles = json!({ "targets": [{ "path": "gauge", "contract": "nope" }] });
    fails(&world().tool("roles", roles), "tool `prepare`", "`nope`");
}

#[test]
fn roles_point_at_arguments() {
    for path in ["nope", "transfers.to", "transfers[].nope", "recipient[]", "recipient.to", ""] {
        fails(&World::new().tool("roles", json!({ "recipients": [path] })), "tool `prepare`", "input_schema");
    }
    let roles = json!({ "sender": "sender", "targets": [{ "path": "sender", "contract": "router" }] });
    fails(&World::new().tool("roles", roles), "tool `prepare`", "also a target");
}

#[test]
fn marks_and_grants_name_parameters_of_the_right_type() {
    let cases = [
        (json!({ "marks": { "legs.nope": "not_paid" } }), "names no parameter"),
        (json!({ "marks": { "legs.amount": "not_paid" } }), "does not suit"),
        (json!({ "marks": { "others": "holds_address" } }), "does not suit"),
        (json!({ "marks": { "memo": "calls_self" } }), "does not suit"),
        (json!({ "marks": { "others": { "allowed_contract": "nope" } } }), "`nope`"),
        (json!({ "marks": { "memo": { "calls_sibling": "others" } } }), "not `bytes`"),
        (json!({ "marks": { "memo": { "calls_sibling": "nope" } } }), "no sibling"),
        (json!({ "grant": { "spender": "nope" } }), "names no parameter"),
        (json!({ "grant": { "spender": "legs.amount" } }), "wrong type"),
        (json!({ "grant": { "spender": "legs.to", "amount": "memo" } }), "wrong type"),
    ];
    for (more, problem) in cases {
        fails(&World::new().vault_has(declare::<routeCall>(more)), "contract `vault`, function `route`", problem);
    }
}

#[test]
fn types_are_real_and_bounded() {
    let taking = |inputs: Value| World::new().vault_has(json!({ "name": "f", "inputs": inputs }));
    let too_deep = format!("bool{}", "[]".repeat(16));
    for ty in ["uint7", "uint264", "bytes33", "uint08", "bool[0]", "bool[", "tuple", "bool[99999999999]", &too_deep] {
        fails(&taking(json!([{ "name": "x", "type": ty }])), "function `f`", "`x`");
    }
    fails(&taking(json!([{ "name": "x", "type": "bool" }, { "name": "x", "type": "bool" }])), "`f`", "repeated");
    fails(&taking(json!(vec![json!({ "type": "bool" }); 513])), "`f`", "parameters");
}

#[test]
fn an_unnamed_parameter_goes_by_its_position_and_uint_is_uint256() {
    let inputs = json!([{ "type": "uint" }, { "type": "address" }]);
    let function = json!({ "name": "deposit", "inputs": inputs, "marks": { "1": "not_paid" } });
    World::new().vault_has(function).passes([deposit(STRANGER)]);
}

#[test]
fn no_selector_has_two_meanings() {
    let twice = json!({ "id": "twice", "label": "", "functions": [plain::<claimCall>(), plain::<claimCall>()] });
    fails(&World::new().with("contracts", twice), "contract `twice`", "same selector");
    // A known collision with `transfer(address,uint256)`.
    let mined = json!({ "name": "many_msg_babbage", "inputs": [{ "type": "bytes1" }] });
    fails(&World::new().vault_has(mined), "many_msg_babbage", "transfer(address,uint256)");
}
