//! The guard: reads what a plugin offers a wallet, holds it against the plugin's manifest and the caller's
//! arguments, and writes the wallet's JSON. It does no I/O and knows no protocol, only token standards.
//!
//! Compile a manifest into [`Rules`] once, then check each artifact through a [`Call`].

mod abi;
mod call;
mod draft;
mod error;
mod inspection;
mod manifest;
mod named;
mod walk;
mod wallet;

pub use call::{Call, CheckedPlan, CheckedSignatureRequest};
pub use draft::{ListedToken, Outflow, Plan, ReadBundle, ReadCall, SignatureRequest, Step, StepKind, Token};
pub use error::{Breach, ManifestError, Rejection};
pub use inspection::{Inspection, Report, StepReport, TokenFacts};
pub use manifest::Rules;
