//! The built binary, tested from outside. Every upstream is a loopback mock.
#![allow(clippy::unwrap_used)]

mod artifacts;
mod command_line;
mod compatibility;
mod egress;
mod guard;
mod limits;
mod mcp;
mod policy;
mod registry;
mod sandbox;
mod support;
