//! Ekubo: tokens, swaps and bridges, pools, positions, ve(3,3) and the operator tools.

plansmith_sdk::export!(define);

fn define(plugin: &mut plansmith_sdk::Plugin) {
    plugin.name("ekubo", env!("CARGO_PKG_VERSION"));
}
