//! The safe plugin.
