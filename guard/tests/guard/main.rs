//! The guard through its public API, with inline manifests. Each hostile plan stands beside an honest one.

#![allow(clippy::unwrap_used)]

mod bodies;
mod grants;
mod manifests;
mod parties;
mod policy;
mod properties;
mod reads;
mod review;
mod signatures;
mod targets;
mod world;
