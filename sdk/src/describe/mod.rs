//! Builders for the manifest. They run once, when the host loads the plugin.

mod contract;
mod permissions;
mod protocol;
mod schema;
mod tool;

pub use contract::{Contract, Function, TypedData};
pub use permissions::{Permissions, Upstream};
pub use protocol::Protocol;
pub(crate) use schema::input_schema;
pub use tool::Tool;

fn owned<const N: usize>(texts: [&str; N]) -> impl Iterator<Item = String> {
    texts.into_iter().map(str::to_owned)
}
