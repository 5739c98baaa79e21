//! What makes a transaction more dangerous than it looks. The owners decide, so none of it is refused.

use plansmith_sdk::prelude::*;

use crate::transaction::{Operation, Transaction};

/// Safe's own delegatecall targets, from @safe-global/safe-deployments 1.37.63: for each, the canonical, EIP-155 and
/// ZKsync deployments of 1.3.0, then the canonical and ZKsync ones of 1.4.1.
const LIBRARIES: [(&str, [Address; 5]); 3] = [
    (
        "MultiSend",
        [
            address!("0xA238CBeb142c10Ef7Ad8442C6D1f9E89e07e7761"),
            address!("0x998739BFdAAdde7C933B942a68053933098f9EDa"),
            address!("0x0dFcccB95225ffB03c6FBB2559B530C2B7C8A912"),
            address!("0x38869bf66a61cF6bDB996A6aE40D5853Fd43B526"),
            address!("0x309D0B190FeCCa8e1D5D8309a16F7e3CB133E885"),
        ],
    ),
    (
        "MultiSendCallOnly",
        [
            address!("0x40A2aCCbd92BCA938b02010E17A5b8929b49130D"),
            address!("0xA1dabEF33b3B82c7814B6D82A79e50F4AC44102B"),
            address!("0xf220D3b4DFb23C4ade8C88E526C1353AbAcbC38F"),
            address!("0x9641d764fc13c8B624c04430C7356C1C7C8102e2"),
            address!("0x0408EF011960d02349d50286D20531229BCef773"),
        ],
    ),
    (
        "SignMessageLib",
        [
            address!("0xA65387F16B013cf2Af4605Ad8aA5ec25a2cbA3a2"),
            address!("0x98FFBBF51bb33A056B08ddf711f289936AafF717"),
            address!("0x357147caf9C0cCa67DfA0CF5369318d8193c8407"),
            address!("0xd53cd0aB83D845Ac265BE939c57F53AD838012c9"),
            address!("0xAca1ec0a1A575CDCCF1DC3d5d296202Eb6061888"),
        ],
    ),
];

const REFUND: &str = "gasPrice is not zero, so the Safe also pays (gas used + baseGas) x gasPrice in gasToken to \
    refundReceiver. Large figures can empty it.";
const SILENT_FAILURE: &str = "With safeTxGas or gasPrice set, a failed inner call still uses the nonce and gives a \
    successful receipt. Look for the ExecutionSuccess event.";
const SELF_CALL: &str = "The Safe calls itself, which can change its owners, threshold, modules, guard or fallback \
    handler.";
const BURN: &str = "to is the zero address, so value is lost for good.";

pub(crate) fn about(transaction: &Transaction, safe: Address) -> Vec<String> {
    let delegates = transaction.operation == Operation::DelegateCall;
    let refunds = !transaction.gas_price.get().is_zero();
    let others = [
        (refunds, REFUND),
        (refunds || !transaction.safe_tx_gas.get().is_zero(), SILENT_FAILURE),
        (transaction.to == safe, SELF_CALL),
        (!delegates && transaction.to.is_zero() && !transaction.value.get().is_zero(), BURN),
    ];
    let others = others.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_owned());
    delegates.then(|| delegatecall(transaction.to)).into_iter().chain(others).collect()
}

fn delegatecall(target: Address) -> String {
    match LIBRARIES.iter().find(|(_, deployments)| deployments.contains(&target)) {
        Some((name, _)) => format!(
            "A delegatecall to the address of Safe's {name} library. It acts as the Safe on whatever data holds, so \
             decode all of data."
        ),
        None => "A delegatecall to a contract that is not a known Safe library. Its code can take over the Safe and \
                 all that it holds."
            .to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAFE: Address = address!("0x1111111111111111111111111111111111111111");
    const OTHER: Address = address!("0x2222222222222222222222222222222222222222");
    const ONE: Uint = Uint(U256::ONE);

    fn payment() -> Transaction {
        Transaction { to: OTHER, value: ONE, ..Default::default() }
    }

    #[test]
    fn only_what_applies_is_named() {
        assert!(about(&payment(), SAFE).is_empty());
        assert_eq!(about(&Transaction { gas_price: ONE, ..payment() }, SAFE), [REFUND, SILENT_FAILURE]);
        assert_eq!(about(&Transaction { safe_tx_gas: ONE, ..payment() }, SAFE), [SILENT_FAILURE]);
        assert_eq!(about(&Transaction { to: SAFE, ..payment() }, SAFE), [SELF_CALL]);
        assert_eq!(about(&Transaction { to: Address::ZERO, ..payment() }, SAFE), [BURN]);
    }

    #[test]
    fn every_delegatecall_is_named_with_its_library_or_as_unknown() {
        let warning = |to| about(&Transaction { to, operation: Operation::DelegateCall, ..payment() }, SAFE).concat();
        assert!(warning(OTHER).contains("not a known Safe library"));
        assert!(warning(address!("0x9641d764fc13c8B624c04430C7356C1C7C8102e2")).contains("MultiSendCallOnly"));
    }
}
