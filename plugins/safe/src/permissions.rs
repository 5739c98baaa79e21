//! What the guard lets through. No address is declared: each call names its Safe.

use plansmith_sdk::TypedData;
use plansmith_sdk::manifest::Mark;
use plansmith_sdk::prelude::*;

use crate::abi::ISafe;

/// A Safe that is given the caller's own transaction or message.
pub(crate) const SAFE: &str = "safe";

/// A Safe that is to change its owners. The plugin writes that calldata, so the guard decodes it.
pub(crate) const OWNER_MANAGER: &str = "owner_manager";

pub(crate) fn declare(permissions: Permissions) -> Permissions {
    let zero = || Mark::Allowed(vec![*Address::ZERO]);
    // A zero `refundReceiver` stands for whoever submits the transaction.
    let execution = Function::of::<ISafe::execTransactionCall>().not_paid(["gasToken"]).mark("refundReceiver", zero());
    let transaction = |contract| TypedData::new("SafeTx", contract).mark("refundReceiver", zero());
    // An owner who joins gains power over the funds, and so must be a named recipient.
    let owner_manager = Contract::new(OWNER_MANAGER, "Safe")
        .calls::<ISafe::addOwnerWithThresholdCall>()
        .calls::<ISafe::changeThresholdCall>()
        .function(Function::of::<ISafe::removeOwnerCall>().not_paid(["prevOwner", "owner"]))
        .function(Function::of::<ISafe::swapOwnerCall>().not_paid(["prevOwner", "oldOwner"]));
    permissions
        .artifacts([ArtifactType::ExecutionPlan, ArtifactType::ReadCalls, ArtifactType::TypedDataSignatureRequest])
        .contract(Contract::new(SAFE, "Safe").calls::<ISafe::approveHashCall>().function(execution))
        .contract(owner_manager)
        .typed_data(transaction(SAFE).mark("gasToken", Mark::NotPaid))
        .typed_data(transaction(OWNER_MANAGER).mark("gasToken", zero()).mark("data", Mark::CallsSibling("to".into())))
        .typed_data(TypedData::new("SafeMessage", SAFE))
}
