//! Jurisdiction labels, which other plugins need too.

pub(crate) use plansmith_sdk::jurisdiction::*;
