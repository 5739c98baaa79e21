//! The short review and the full report.

use crate::world::*;

#[test]
fn a_three_step_plan_reads_in_about_400_bytes() {
    let steps = [approve(DECLARED_TOKEN, VAULT, n(1_000_000_000)), deposit(SENDER), close(DECLARED_TOKEN, VAULT)];
    let review = World::new().passes(steps).review();
    let expected = json!({
        "steps": ["USDX 0xa1a1a1a1..a1a1a1 approve", "Vault 0xb1b1b1b1..b1b1b1 deposit", "USDX 0xa1a1a1a1..a1a1a1 approve"],
        "paid": ["sender"],
        "notes": ["approves 1000000000 of USDX 0xa1a1a1a1..a1a1a1 to Vault 0xb1b1b1b1..b1b1b1, then closed"],
        "not_checked": ["amounts, prices and ids"],
    });
    assert_eq!(review, expected);
    assert!(review.to_string().len() <= 400);
}

#[test]
fn inner_calls_other_payees_and_the_plugins_word_are_shown() {
    let steps = [batch([deposit(FRIEND)]), forward([swap()])];
    let spends = vec![Outflow { token: Address::ZERO, amount: Some(n(3)) }];
    let review = World::new().check(&Plan { spends, ..plan(steps) }).unwrap().inspection.review();
    assert_eq!(review["steps"][0], "Vault 0xb1b1b1b1..b1b1b1 multicall(deposit)");
    assert_eq!(review["steps"][1], "Multicall3 0xb5b5b5b5..b5b5b5 aggregate3Value(Router 0xb3b3b3b3..b3b3b3 (opaque))");
    assert_eq!(review["paid"], json!([FRIEND]));
    assert_eq!(review["notes"], json!(["plugin's word: spends or borrows 3 of the native coin"]));
}

#[test]
fn the_largest_plan_is_summarised_with_its_worst_parts_first() {
    let many: Vec<Address> = (1..=1364u64).map(|index| Address::left_padding_from(&index.to_be_bytes())).collect();
    let world = World::new().open().tool("derived_tokens", json!(true)).argument("payees", json!(many));
    let each = |other: &Address| [approve(*other, VAULT, U256::MAX >> 2), deposit(*other), close(*other, VAULT)];
    let mut steps: Vec<Step> = many.iter().flat_map(each).collect();
    steps.extend([swap(), swap(), swap(), approve(NAMED_TOKEN, ROUTER, n(5))]);
    let review = world.passes(steps).review();
    assert!(review.to_string().len() < 2048, "{review}");
    assert_eq!(review["steps"][0], "4096 calls in all");
    assert_eq!(review["steps"][2], "1364x Vault 0xb1b1b1b1..b1b1b1 deposit");
    assert_eq!(review["paid"][4], "and 1360 more");
    assert!(review["notes"][0].as_str().unwrap().ends_with("LEFT OPEN"));
    assert!(review["not_checked"][1].as_str().unwrap().starts_with("calldata to Router"));
}

#[test]
fn a_label_is_short_plain_and_holds_no_address() {
    let shown = |label: &str| {
        let mut world = World::new();
        world.manifest["permissions"]["contracts"][2]["label"] = json!(label);
        world.passes([swap()]).report().steps[0].label.clone()
    };
    assert_eq!(shown("0x AllowanceHolder"), "0x AllowanceHolder");
    assert_eq!(shown("USDC 0xA0b86991..06eb48"), "USDC");
    assert_eq!(shown("<b>\"safe\"\n\u{202e}"), "bsafe");
    assert_eq!(shown(&"long ".repeat(100)).len(), 32);
    assert_eq!(shown("\u{200b}"), "contract");
}

#[test]
fn the_report_lists_arguments_within_bounds_and_survives_storage() {
    let stake = step(VAULT, stakeCall { referral: REFERRAL, tick: (-5).try_into().unwrap(), lock: true });
    let legs = vec![Leg { token: NAMED_TOKEN, to: SENDER, amount: n(1) }; 100];
    let long = step(VAULT, routeCall { legs, others: [SENDER; 2], memo: String::new() });
    let inspection = World::new().passes([stake, long, raw(ROUTER, vec![7; 10_000])]);
    let report = inspection.report();
    let rows = |step: usize| json!(report.steps[step].arguments);
    assert_eq!(rows(0), json!([["referral", REFERRAL], ["tick", "-5"], ["lock", "true"]]));
    assert_eq!(rows(1)[4], json!(["legs[1].to", SENDER]));
    assert_eq!(rows(1)[64], json!(["...", "239 more values"]));
    assert!(rows(2)[0][1].as_str().unwrap().ends_with("07... (10000 bytes)"));
    assert_eq!(&serde_json::from_value::<Report>(json!(report)).unwrap(), report);
}
