//! What a plugin hands to a wallet. The host checks each artifact and writes the wallet's JSON.

mod decode;
mod plan;
mod prepared;
mod reads;

pub use decode::{Decode, abi_of};
pub use plan::{IssuedPlan, Plan, Step, StepKind};
pub use prepared::Prepared;
pub use reads::Reads;

use serde::Serialize;
use serde_json::Value;

pub use crate::bindings::plansmith::plugin::artifacts::ListedToken;
use crate::bindings::plansmith::plugin::artifacts::SignatureRequest;
use crate::host::imports;
use crate::{Address, Error, Result};

/// Stands for an artifact in a result, where the host swaps it for the wallet's envelope. A plan's or a signature
/// request's must be an object's member, since the host writes `review` beside it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reference(Value);

impl Reference {
    fn parse(text: &str) -> Result<Self> {
        serde_json::from_str(text).map(Self).map_err(|cause| Error::internal(format!("the host's reference: {cause}")))
    }
}

/// Issues a list of tokens for a wallet to import.
pub fn issue_token_list(name: &str, tokens: &[ListedToken]) -> Result<Reference> {
    Reference::parse(&imports::issue_token_list(name, tokens)?)
}

/// A signature request that the guard has passed. It serialises as three result fields.
#[derive(Clone, Debug, Serialize)]
pub struct IssuedSignatureRequest {
    /// For the wallet.
    pub typed_data_signature_request_reference: Reference,
    /// The EIP-712 hash, which is what gets signed.
    pub signing_digest: String,
    /// Names the request, and is never signed.
    pub request_digest: String,
}

/// Asks `signer` to sign EIP-712 data, whose integers are decimal strings and whose hex is lower-case.
pub fn issue_signature_request(
    signer: Address,
    typed_data: &Value,
    valid_until: Option<u64>,
) -> Result<IssuedSignatureRequest> {
    let request = SignatureRequest { signer: signer.to_lowercase(), typed_data: typed_data.to_string(), valid_until };
    let issued = imports::issue_signature_request(&request)?;
    Ok(IssuedSignatureRequest {
        typed_data_signature_request_reference: Reference::parse(&issued.reference)?,
        signing_digest: issued.signing_digest,
        request_digest: issued.request_digest,
    })
}
