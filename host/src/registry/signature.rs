//! An author's minisign signature, carried in the component itself so that it travels through any channel.
//!
//! It is the last custom section, `plansmith-signature`, padded with line feeds to a fixed size. Its text is the public
//! key on one line, then a minisign signature of all the bytes before the section.

use std::io::Cursor;

use anyhow::{Context, anyhow, ensure};
use minisign::{PublicKey, SecretKey, SignatureBox};

/// Section id 0, the size 532 in LEB128, and the name with its length.
const HEADER: &[u8] = b"\x00\x94\x04\x13plansmith-signature";
const TEXT_BYTES: usize = 512;

/// The component without its signature, and the signature's text.
fn split(wasm: &[u8]) -> (&[u8], Option<&[u8]>) {
    let parts = wasm.len().checked_sub(HEADER.len() + TEXT_BYTES).map(|start| wasm.split_at(start));
    match parts.and_then(|(signed, section)| Some((signed, section.strip_prefix(HEADER)?))) {
        Some((signed, text)) => (signed, Some(text)),
        None => (wasm, None),
    }
}

/// A public key in its one-line form, given that or the text of a `.pub` file.
pub(super) fn parse_key(text: &str) -> anyhow::Result<String> {
    let line = text.trim().lines().last().unwrap_or_default().trim();
    Ok(PublicKey::from_base64(line).map_err(|_| anyhow!("{line:?} is not a minisign public key"))?.to_base64())
}

/// The signed component. An earlier signature is replaced.
pub(crate) fn sign(wasm: &[u8], key: &SecretKey) -> anyhow::Result<Vec<u8>> {
    let (public, unsigned) = (PublicKey::from_secret_key(key)?, split(wasm).0);
    let signature = minisign::sign(Some(&public), key, unsigned, Some("plansmith plugin"), Some("plansmith"))?;
    let text = format!("{:\n<TEXT_BYTES$}", format!("{}\n{}", public.to_base64(), signature.into_string()));
    ensure!(text.len() == TEXT_BYTES, "the signature does not fit its section");
    Ok([unsigned, HEADER, text.as_bytes()].concat())
}

/// The signer's public key, or none for an unsigned file.
pub(super) fn verify(wasm: &[u8]) -> anyhow::Result<Option<String>> {
    let (signed, Some(text)) = split(wasm) else { return Ok(None) };
    let check = || -> anyhow::Result<String> {
        let (key, signature) = str::from_utf8(text)?.split_once('\n').context("it has no key")?;
        let (key, signature) = (PublicKey::from_base64(key)?, SignatureBox::from_string(signature.trim_end())?);
        minisign::verify(&key, &signature, Cursor::new(signed), true, false, false)?;
        Ok(key.to_base64())
    };
    check().map(Some).context("its signature does not hold, so it was altered after signing")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_names_its_key_and_covers_every_signed_byte() {
        let keys = [(); 2].map(|()| minisign::KeyPair::generate_unencrypted_keypair().unwrap());
        let signed = sign(&sign(b"component", &keys[0].sk).unwrap(), &keys[1].sk).unwrap();
        assert_eq!(verify(&signed).unwrap(), Some(keys[1].pk.to_base64()));
        assert_eq!(verify(b"component").unwrap(), None);
        for position in 0..b"component".len() {
            let mut altered = signed.clone();
            altered[position] ^= 1;
            assert!(verify(&altered).is_err());
        }
    }
}
