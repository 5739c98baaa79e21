//! Uniswap V2, V3 and V4 liquidity: indexed data, read bundles, range math and plans.

mod abi;
mod args;
mod deployment;
mod index;
mod math;
mod permissions;
mod plans;
mod pool_key;
mod position_info;
mod quote;
mod reads;

use plansmith_sdk::prelude::*;

use plans::{v2, v3, v4};

plansmith_sdk::export!(define);

const PAIR: [&str; 2] = ["token0", "token1"];

fn define(plugin: &mut Plugin) {
    plugin.name("uniswap", env!("CARGO_PKG_VERSION"));
    plugin.protocol(|| {
        Protocol::new("uniswap", "Uniswap", "Provide liquidity in Uniswap V2, V3 and V4 on six chains.")
            .order(90)
            .instruction(
                "Uniswap (liquidity only, no swaps): discover a pool, run prepare_uniswap_reads in the wallet, quote \
                 with that fresh price, prepare, then read the position again. Indexed data lags and its names are \
                 untrusted. For V4 use pool_key, never feeTier.",
            )
            .instruction(
                "Uniswap plans pay only the sender, and zero the allowances that they use, Permit2's too. Zero minima \
                 protect nothing. Hooks are arbitrary code. Fee-on-transfer and rebasing tokens are unsupported.",
            )
    });
    plugin.permissions(permissions::declare);
    plansmith_sdk::jurisdiction::define(plugin);

    plugin.tool("decode_uniswap_v4_position_info", position_info::decode, |tool| {
        tool.title("Decode Uniswap V4 position info").local()
    });
    plugin.tool("quote_uniswap_liquidity", quote::quote, |tool| tool.title("Quote Uniswap liquidity").local());
    plugin.tool("get_uniswap_deployments", deployment::list, |tool| {
        tool.title("Get Uniswap addresses")
            .description("Fixed Uniswap V2, V3 and V4 addresses on chains 1, 10, 130, 4663, 8453 and 42161.")
            .local()
    });
    plugin.tool("discover_uniswap_pools", index::discover, |tool| tool.title("Discover Uniswap pools"));
    plugin.tool("get_uniswap_pool", index::pool, |tool| tool.title("Get a Uniswap pool"));
    plugin.tool("get_uniswap_pool_ticks", index::ticks, |tool| tool.title("Get Uniswap ticks"));
    plugin.tool("get_uniswap_charts", index::charts, |tool| tool.title("Get Uniswap charts"));
    plugin.tool("prepare_uniswap_reads", reads::prepare, |tool| {
        tool.title("Prepare Uniswap reads").returns("read_calls_reference", json!({ "type": "object" }))
    });

    plugin.tool("prepare_uniswap_v2_add_liquidity", v2::add, |tool| {
        tool.title("Add Uniswap V2 liquidity").prepares().tokens(PAIR)
    });
    // It approves the pair's own token, whose address is computed.
    plugin.tool("prepare_uniswap_v2_remove_liquidity", v2::remove, |tool| {
        tool.title("Remove Uniswap V2 liquidity").prepares().derived_tokens()
    });
    plugin.tool("prepare_uniswap_v3_add_liquidity", v3::add, |tool| {
        tool.title("Add Uniswap V3 liquidity").prepares().tokens(PAIR)
    });
    plugin.tool("prepare_uniswap_v3_remove_liquidity", v3::remove, |tool| {
        tool.title("Remove Uniswap V3 liquidity").prepares()
    });
    plugin
        .tool("prepare_uniswap_v3_collect_fees", v3::collect, |tool| tool.title("Collect Uniswap V3 fees").prepares());
    plugin.tool("prepare_uniswap_v4_add_liquidity", v4::add, |tool| {
        tool.title("Add Uniswap V4 liquidity").prepares().tokens(PAIR)
    });
    plugin.tool("prepare_uniswap_v4_remove_liquidity", v4::remove, |tool| {
        tool.title("Remove Uniswap V4 liquidity").prepares()
    });
    plugin
        .tool("prepare_uniswap_v4_collect_fees", v4::collect, |tool| tool.title("Collect Uniswap V4 fees").prepares());
}
