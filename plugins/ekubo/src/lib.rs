//! Ekubo: tokens, swaps and bridges, pools, positions, ve(3,3) and the operator tools.

mod contracts;
mod jurisdiction;
mod math;
mod pools;
mod protocols;
mod tokens;
mod upstreams;

plansmith_sdk::export!(define);

fn define(plugin: &mut plansmith_sdk::Plugin) {
    plugin.name("ekubo", env!("CARGO_PKG_VERSION"));
    protocols::define(plugin);
    upstreams::define(plugin);
    jurisdiction::define(plugin);
    tokens::define(plugin);
    pools::define(plugin);
}
