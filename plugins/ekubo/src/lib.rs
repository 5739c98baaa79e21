//! Ekubo: tokens, swaps and bridges, pools, positions, ve(3,3) and the operator tools.

mod bridges;
mod contracts;
mod emission_state;
mod jurisdiction;
mod math;
mod operator;
mod opportunities;
mod pools;
mod positions;
mod protocols;
mod quotes;
mod tokens;
mod transfers;
mod upstreams;
mod ve33;

plansmith_sdk::export!(define);

fn define(plugin: &mut plansmith_sdk::Plugin) {
    plugin.name("ekubo", env!("CARGO_PKG_VERSION"));
    protocols::define(plugin);
    upstreams::define(plugin);
    jurisdiction::define(plugin);
    tokens::define(plugin);
    quotes::define(plugin);
    bridges::define(plugin);
    transfers::define(plugin);
    pools::define(plugin);
    positions::define(plugin);
    opportunities::define(plugin);
    ve33::define(plugin);
    operator::define(plugin);
}
