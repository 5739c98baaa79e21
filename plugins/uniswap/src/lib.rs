//! The uniswap plugin.
