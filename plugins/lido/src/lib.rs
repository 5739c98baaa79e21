//! The lido plugin.
