//! How plans reach a wallet.

use serde_json::{Value, json};

use crate::support::{SENDER, STRANGER, Server, Setup, code, hundred_usdc, until};

const PUBLIC: &str = "public_url = 'https://plans.example.org/'";

async fn supply(server: &Server) -> Value {
    server.call("/mcp/aave", "prepare_aave_v3_supply", &hundred_usdc()).await
}

#[tokio::test]
async fn a_plan_is_intact_after_a_kill_and_a_torn_one_is_not_served() {
    let server = Setup::new(&["aave"]).config(PUBLIC).serve().await;
    let [first, last] =
        [supply(&server).await, supply(&server).await].map(|mut result| result["execution_plan_reference"].take());
    let server = server.kill().serve().await;
    let segment = std::fs::read_dir(server.setup.path("data/artifacts")).unwrap().next().unwrap().unwrap().path();
    std::fs::File::options().write(true).open(segment).unwrap().set_len(server.stored_bytes() - 1).unwrap();

    let path = first["url"].as_str().unwrap().strip_prefix("https://plans.example.org").unwrap();
    for encoding in ["gzip", "gzip;q=0, *"] {
        let response = server.get(path).header("accept-encoding", encoding).send().await.unwrap();
        // The client drops the length of a body that it decodes.
        assert_eq!(response.content_length().is_none(), encoding == "gzip");
        assert_eq!(
            first["integrity"]["value"],
            alloy_primitives::keccak256(response.bytes().await.unwrap()).to_string()
        );
    }
    assert_eq!(code(&server.fetch(&last["url"]).await.1), "artifact_not_found_or_expired");
}

#[tokio::test]
async fn a_full_store_refuses_new_plans_and_keeps_live_ones() {
    let server = Setup::new(&["aave"]).config(&format!("{PUBLIC}\nartifacts.max_bytes = 4000")).serve().await;
    let link = supply(&server).await["execution_plan_reference"]["url"].take();
    assert_eq!(code(&supply(&server).await), "artifact_store_full");
    assert_eq!(server.fetch(&link).await.0, 200);
}

#[tokio::test]
async fn an_expired_plan_is_gone_from_the_route_and_the_disk() {
    let server = Setup::new(&["aave"]).config(&format!("{PUBLIC}\nartifacts.ttl_seconds = 1")).serve().await;
    let link = supply(&server).await["execution_plan_reference"]["url"].take();
    until("the sweep", async || server.stored_bytes() == 0).await;
    assert_eq!(server.fetch(&link).await.0, 404);
    assert_eq!(code(&supply(&server).await), "ok");
}

#[tokio::test]
async fn the_largest_batch_of_transfers_gets_a_local_link_and_a_short_review() {
    let server = Setup::new(&["ekubo"]).serve().await;
    let transfers = |count| {
        vec![json!({ "kind": "erc20", "token": crate::support::USDC, "recipient": STRANGER, "amount": "1" }); count]
    };
    let call = async |count| {
        server
            .call(
                "/mcp",
                "prepare_transfers",
                &json!({ "chain_id": 1, "sender": SENDER, "transfers": transfers(count) }),
            )
            .await
    };
    let result = call(4096).await;
    let reference = &result["execution_plan_reference"];
    assert!(
        reference["note"].as_str().unwrap().contains("--public-url") && result["review"].to_string().len() < 2000,
        "{result}"
    );
    assert_eq!(server.fetch(&reference["url"]).await.1["ordered_steps"].as_array().unwrap().len(), 4096);
    assert_eq!(code(&call(4097).await), "invalid_arguments");
}
