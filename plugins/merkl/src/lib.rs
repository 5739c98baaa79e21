//! The merkl plugin.
