//! Read bundles and their decode plans.

use crate::world::*;

fn bundle(decode: Option<Value>) -> ReadBundle {
    let call = ReadCall { id: "a".to_owned(), to: VAULT, data: vec![1], decode };
    ReadBundle { chain_id: 1, block: "pending".to_owned(), caller: None, calls: vec![call] }
}

fn check(bundle: &ReadBundle) -> Result<Value, Rejection> {
    World::new().call(|call| call.check_reads(bundle)).map(|body| serde_json::from_slice(&body).unwrap())
}

fn returning(kind: &str, outputs: Value) -> Value {
    let abi = json!([{ "type": "function", "name": "f", "inputs": [{ "type": "uint" }], "outputs": outputs }]);
    json!({ "kind": kind, "abi": abi, "function_name": "f", "required": true })
}

fn scalar() -> Value {
    returning("function_result", json!([{ "name": "price", "type": "uint96" }]))
}

fn multicall3(child: Value) -> Value {
    let components = json!([{ "name": "success", "type": "bool" }, { "name": "returnData", "type": "bytes" }]);
    let outer = returning("multicall3", json!([{ "type": "tuple[]", "components": components }]));
    set(outer, "/results", json!([{ "index": 0, "required_success": true, "decode": child }]))
}

fn codec() -> Value {
    let implementation = json!({
        "ecosystem": "npm", "registry": "https://registry.example", "package_url": "pkg:npm/x@1",
        "export_name": "toFixed", "integrity": "sha512-x",
    });
    json!({ "id": "x.float", "version": 1, "implementations": [implementation] })
}

fn with_codecs(plan: Value, paths: &[&str]) -> Value {
    let codecs = paths.iter().map(|path| json!({ "path": path, "semantic_type": "x.float", "codec": codec() }));
    set(plan, "/semantic_codecs", codecs.collect())
}

fn set(mut plan: Value, pointer: &str, value: Value) -> Value {
    let (parent, member) = pointer.rsplit_once('/').unwrap();
    plan.pointer_mut(parent).unwrap()[member] = value;
    plan
}

fn nested_outputs() -> Value {
    let state = json!({ "name": "states", "type": "tuple[]", "components": [{ "name": "price", "type": "uint96" }] });
    returning("function_result", json!([state, { "name": "owner", "type": "address" }]))
}

#[test]
fn the_body_is_the_wallets_argument_object() {
    let body = check(&ReadBundle { caller: Some(SENDER), block: "0x1f".to_owned(), ..bundle(Some(scalar())) }).unwrap();
    let calls = json!([{ "id": "a", "to": VAULT, "data": "0x01", "decode": scalar(), "include_raw": true }]);
    assert_eq!(body, json!({ "chain_id": "1", "block_parameter": "0x1f", "from": SENDER, "calls": calls }));
    let bare = check(&bundle(None)).unwrap();
    assert!(bare.get("from").is_none() && bare["calls"][0].get("decode").is_none());
}

#[test]
fn a_bundle_keeps_the_wallets_limits() {
    fn numbered(bundle: &mut ReadBundle, count: usize, size: usize) {
        let call = |id: usize| ReadCall { id: id.to_string(), to: VAULT, data: vec![0; size], decode: None };
        bundle.calls = (0..count).map(call).collect();
    }
    let edits: [fn(&mut ReadBundle); 10] = [
        |bundle| bundle.chain_id = 0,
        |bundle| bundle.block = "0x01".to_owned(),
        |bundle| bundle.block = "12".to_owned(),
        |bundle| bundle.calls[0].id.clear(),
        |bundle| bundle.calls[0].id = "é".repeat(65),
        |bundle| bundle.calls.push(bundle.calls[0].clone()),
        |bundle| numbered(bundle, 0, 0),
        |bundle| numbered(bundle, 4097, 0),
        |bundle| numbered(bundle, 1, (128 << 10) + 1),
        |bundle| numbered(bundle, 9, 128 << 10),
    ];
    for (index, edit) in edits.into_iter().enumerate() {
        let mut edited = bundle(None);
        edit(&mut edited);
        assert!(check(&edited).is_err(), "{index}");
    }
    let mut largest = bundle(None);
    numbered(&mut largest, 4096, 256);
    assert!(check(&largest).is_ok());
}

#[test]
fn every_kind_of_decode_plan_passes() {
    let plans = [
        set(scalar(), "/function_name", json!("f(uint256)")),
        with_codecs(scalar(), &["$"]),
        with_codecs(nested_outputs(), &["states.0.price", "states.1.price"]),
        with_codecs(
            json!({ "kind": "abi_parameters", "parameters": [{ "type": "bool" }, { "type": "uint8" }] }),
            &["1"],
        ),
        json!({ "kind": "semantic_value", "semantic_type": "x.float", "codec": codec() }),
        returning("function_result_bytes_array", json!([{ "type": "bytes[]" }])),
        (0..15).fold(scalar(), |child, _| multicall3(child)),
    ];
    for plan in plans {
        assert_eq!(check(&bundle(Some(plan.clone()))).unwrap()["calls"][0]["decode"], plan);
    }
}

#[test]
fn a_decode_plan_that_could_never_decode_is_refused() {
    let output = |output: Value| returning("function_result", json!([output]));
    let overloads = json!([scalar()["abi"][0], { "type": "function", "name": "f", "inputs": [], "outputs": [] }]);
    let bytes_array = returning("function_result_bytes_array", json!([{ "type": "bytes[]" }]));
    let plans = [
        Value::Null,
        set(scalar(), "/kind", json!("error_result")),
        set(scalar(), "/extra", json!(1)),
        set(scalar(), "/required", Value::Null),
        set(scalar(), "/function_name", json!("g")),
        set(scalar(), "/abi", overloads),
        set(scalar(), "/abi/0/outputs", Value::Null),
        set(scalar(), "/abi/0/stateMutability", json!("free")),
        set(scalar(), "/abi/0/notes", json!("x".repeat(65_536))),
        output(json!({ "type": "uint7" })),
        output(json!({ "type": "tuple", "components": [] })),
        output(json!({ "type": "bool", "name": "a b" })),
        output(json!({ "type": "bool", "indexed": false })),
        output(json!({ "type": "bool", "components": [{ "type": "bool" }] })),
        json!({ "kind": "abi_parameters", "parameters": [{ "type": "bool", "extra": 1 }] }),
        set(scalar(), "/kind", json!("multicall3")),
        set(multicall3(scalar()), "/abi/0/outputs/0/components/0/name", json!("ok")),
        set(multicall3(scalar()), "/results", json!([{ "index": 1 }, { "index": 1 }])),
        set(multicall3(scalar()), "/results", json!([{ "index": 4096 }])),
        set(multicall3(scalar()), "/expected_result_count", json!(0)),
        multicall3(json!({ "kind": "guess" })),
        (0..16).fold(scalar(), |child, _| multicall3(child)),
        set(bytes_array, "/results", json!([{ "index": 0, "required_success": true }])),
        with_codecs(scalar(), &["price"]),
        with_codecs(scalar(), &["$", "$"]),
        with_codecs(nested_outputs(), &["states.price"]),
        with_codecs(nested_outputs(), &["owner"]),
        set(with_codecs(scalar(), &["$"]), "/semantic_codecs/0/codec/implementations/0/registry", json!("http://x")),
    ];
    for plan in plans {
        assert_eq!(check(&bundle(Some(plan.clone()))).err().map(|rejection| rejection.rule), Some("body"), "{plan}");
    }
}
