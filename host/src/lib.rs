//! The plansmith host: MCP transport, rate limits, artifact storage and HTTP egress around sandboxed plugins.
//!
//! A call moves one way, and imports point the same way:
//!
//! ```text
//! http -> limits -> mcp -> catalog -> sandbox -> egress | state | guard -> artifacts
//! ```
//!
//! `registry` builds an immutable catalog and swaps it in whole.

mod artifacts;
mod cases;
mod catalog;
mod cli;
mod config;
mod egress;
mod failure;
mod files;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod guard;
mod host;
mod http;
mod limits;
mod mcp;
mod metrics;
mod registry;
mod sandbox;
mod state;
mod valkey;

pub use cli::Cli;
