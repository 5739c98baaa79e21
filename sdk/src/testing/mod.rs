//! A stand-in for the host, for a plugin's native unit tests. Each test thread has its own.
//!
//! It runs no guard and no argument normalisation: `plansmith plugin test` does both.

pub(crate) mod double;

use std::time::Duration;

use plansmith_manifest::Manifest;
use serde_json::Value;

pub use crate::bindings::plansmith::plugin::artifacts::{Plan as SeenPlan, ReadBundle as SeenReads};
pub use crate::bindings::plansmith::plugin::http::Request as SeenRequest;
use crate::plugin::{self, CONNECTION};
use crate::{Connection, Error, Plugin, Result};
use double::{HOST, Reply};

/// Calls a tool of the plugin that `define` lists. Pass chain ids as decimal strings.
pub fn call(define: fn(&mut Plugin), tool: &str, arguments: &Value) -> Result<Value> {
    let result = plugin::call(define, tool, &arguments.to_string())?;
    serde_json::from_str(&result).map_err(|cause| Error::internal(cause.to_string()))
}

/// The manifest of the plugin that `define` lists.
pub fn manifest(define: fn(&mut Plugin)) -> Manifest {
    plugin::describe(define)
}

/// Answers requests for `path` from now on, and makes the upstream a configured one. Others get 404.
pub fn reply(upstream: &str, path: &str, status: u16, body: &Value) {
    let reply = Reply { upstream: upstream.to_owned(), path: path.to_owned(), status, body: body.to_string() };
    HOST.with_borrow_mut(|host| host.replies.push(reply));
}

/// Gives the plugin an operator's setting.
pub fn set_setting(name: &str, value: &str) {
    HOST.with_borrow_mut(|host| host.settings.insert(name.to_owned(), value.to_owned()));
}

/// Sets the clock, in Unix seconds. It starts at zero, and sleeping moves it on.
pub fn set_time(seconds: u64) {
    HOST.with_borrow_mut(|host| host.time = Duration::from_secs(seconds));
}

/// Sets the connection's limits.
pub fn set_connection(connection: Connection) {
    CONNECTION.set(connection);
}

/// The plans issued so far.
pub fn plans() -> Vec<SeenPlan> {
    HOST.with_borrow(|host| host.plans.clone())
}

/// The read bundles issued so far.
pub fn reads() -> Vec<SeenReads> {
    HOST.with_borrow(|host| host.reads.clone())
}

/// The requests sent so far.
pub fn requests() -> Vec<SeenRequest> {
    HOST.with_borrow(|host| host.requests.clone())
}
