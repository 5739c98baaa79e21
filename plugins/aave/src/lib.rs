//! The aave plugin.
