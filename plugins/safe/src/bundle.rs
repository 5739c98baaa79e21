//! What can be told from a bundle of signatures without knowing the Safe's owners or threshold.

use plansmith_sdk::alloy_primitives;
use plansmith_sdk::prelude::*;

/// `r`, `s` and `v`.
const ENTRY_LENGTH: usize = 65;
const WORD: usize = 32;

const REPLAY: &str = "The first entry of signatures is the sender's own prevalidated one, which passes at every nonce. \
    If the threshold is 1, sending this plan twice executes it twice.";

/// Refuses a bundle that no Safe would accept, and warns of one that does not bind the nonce.
///
/// Only the first entry is judged. A Safe always checks that one, while those past its threshold may be anything.
pub(crate) fn check(signatures: &[u8], sender: Address) -> Result<Option<&'static str>> {
    let Some(entry) = signatures.first_chunk::<ENTRY_LENGTH>() else {
        return Err(Error::invalid_arguments("signatures must hold at least one entry of 65 bytes"));
    };
    let (r, s, v) = (B256::from_slice(&entry[..WORD]), U256::from_be_slice(&entry[WORD..2 * WORD]), entry[2 * WORD]);
    let owner = Address(alloy_primitives::Address::from_word(r));
    let names_owner = owner.into_word() == r && !owner.is_zero();
    let problem = match v {
        0 | 1 if !names_owner => "has a v of 0 or 1, but r is no address: add 27 to the v of a wallet's signature",
        0 if contract_signature(signatures, s).is_none() => {
            "is a contract owner's, but s is not the offset of a whole length-prefixed signature after the entries"
        }
        1 if owner == sender => return Ok(Some(REPLAY)),
        0 | 1 | 27 | 28 | 31 | 32 => return Ok(None),
        _ => "has a v other than 0, 1, 27, 28, 31 or 32",
    };
    Err(Error::new("invalid_safe_signatures", format!("the first entry of signatures {problem}")))
}

fn contract_signature(signatures: &[u8], offset: U256) -> Option<&[u8]> {
    let offset = usize::try_from(offset).ok().filter(|offset| *offset >= ENTRY_LENGTH)?;
    let (length, rest) = signatures.get(offset..)?.split_first_chunk::<WORD>()?;
    rest.get(..usize::try_from(U256::from_be_bytes(*length)).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SENDER: Address = address!("0x1111111111111111111111111111111111111111");
    const OWNER: Address = address!("0x2222222222222222222222222222222222222222");

    fn entry(r: B256, s: u64, v: u8) -> Vec<u8> {
        [r.as_slice(), &U256::from(s).to_be_bytes::<WORD>(), &[v]].concat()
    }

    #[test]
    fn an_ecdsa_entry_needs_a_v_that_a_safe_can_recover() {
        let accepted = (0..=u8::MAX).filter(|&v| check(&entry(B256::repeat_byte(9), 5, v), SENDER).is_ok());
        assert_eq!(accepted.collect::<Vec<_>>(), [27, 28, 31, 32]);
    }

    #[test]
    fn only_the_senders_own_prevalidated_entry_can_be_replayed() {
        assert_eq!(check(&entry(SENDER.into_word(), 0, 1), SENDER), Ok(Some(REPLAY)));
        assert_eq!(check(&entry(OWNER.into_word(), 0, 1), SENDER), Ok(None));
    }

    #[test]
    fn a_contract_signature_lies_whole_after_the_entries() {
        let accepted = |offset, length: U256| {
            let bundle = [entry(OWNER.into_word(), offset, 0), length.to_be_bytes_vec(), vec![7; 3]].concat();
            check(&bundle, SENDER).is_ok()
        };
        assert!(accepted(65, U256::from(3)));
        assert!(!accepted(65, U256::from(4)));
        assert!(!accepted(65, U256::MAX));
        assert!(!accepted(32, U256::from(3)));
        assert!(!accepted(u64::MAX, U256::from(3)));
    }
}
