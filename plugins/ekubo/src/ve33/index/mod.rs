//! Ve33 state from Ekubo's data API. Plans are built on it, so every row that is used is checked.

mod directory;
mod pages;
mod portfolio;
mod stake_row;

pub(super) use directory::{Directory, Listing};
pub(super) use portfolio::{Portfolio, no_active_votes};
pub(super) use stake_row::{Stake, Voted};
