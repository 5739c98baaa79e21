//! The aerodrome plugin.
