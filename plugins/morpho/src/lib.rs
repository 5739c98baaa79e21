//! The morpho plugin.
