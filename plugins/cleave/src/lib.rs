//! The cleave plugin.
