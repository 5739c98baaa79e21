//! The onedex plugin.
