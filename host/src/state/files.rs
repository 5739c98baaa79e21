//! State as one JSON file for each plugin, changed under a file lock.

use std::collections::BTreeMap;

use alloy_primitives::Bytes;
use anyhow::ensure;
use cap_std::fs::Dir;
use serde::{Deserialize, Serialize};

use super::{MAX_BYTES, MAX_KEYS, Operation, Outcome};
use crate::files::{lock, read_if_present, unix_millis, write_atomically};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    entries: BTreeMap<String, Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    value: Bytes,
    expires_at_ms: Option<u64>,
}

pub(super) fn apply(folder: &Dir, plugin: &str, key: String, operation: Operation) -> anyhow::Result<Outcome> {
    let _lock = lock(folder, &format!("{plugin}.lock"))?;
    let (name, now) = (format!("{plugin}.json"), unix_millis());
    let mut stored = match read_if_present(folder, &name)? {
        Some(bytes) => serde_json::from_slice(&bytes)?,
        None => Stored { version: FORMAT_VERSION, entries: BTreeMap::new() },
    };
    ensure!(stored.version == FORMAT_VERSION, "{name} was written by a later plansmith");
    let entries = &mut stored.entries;
    entries.retain(|_, entry| entry.expires_at_ms.is_none_or(|expiry| expiry > now));
    let changed = match operation {
        Operation::Get => return Ok(Outcome::Value(entries.remove(&key).map(|entry| entry.value.into()))),
        Operation::Delete => entries.remove(&key).is_some(),
        Operation::Set { only_if_absent: true, .. } if entries.contains_key(&key) => false,
        Operation::Set { value, ttl_seconds, .. } => {
            let expires_at_ms = ttl_seconds.map(|seconds| now + u64::from(seconds) * 1000);
            entries.insert(key, Entry { value: value.into(), expires_at_ms });
            let bytes: usize = entries.iter().map(|(key, entry)| key.len() + entry.value.len()).sum();
            if entries.len() > MAX_KEYS || bytes > MAX_BYTES {
                return Ok(Outcome::Full);
            }
            true
        }
    };
    if changed {
        write_atomically(folder, &name, &serde_json::to_vec(&stored)?)?;
    }
    Ok(Outcome::Changed(changed))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::open_folder;

    fn claim(value: &[u8], ttl_seconds: Option<u32>) -> Operation {
        Operation::Set { value: value.to_vec(), ttl_seconds, only_if_absent: true }
    }

    #[test]
    fn one_claim_wins_until_it_expires_and_plugins_are_apart() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = open_folder(scratch.path()).unwrap();
        let run = |plugin, operation| apply(&folder, plugin, "lease".into(), operation).unwrap();
        assert_eq!(run("a", claim(b"expired", Some(0))), Outcome::Changed(true));
        assert_eq!(run("a", claim(b"first", None)), Outcome::Changed(true));
        assert_eq!(run("a", claim(b"second", None)), Outcome::Changed(false));
        assert_eq!(run("a", Operation::Get), Outcome::Value(Some(b"first".to_vec())));
        assert_eq!(run("b", Operation::Get), Outcome::Value(None));
        assert_eq!(run("b", claim(&vec![0; MAX_BYTES], None)), Outcome::Full);
    }

    #[test]
    fn version_1_opens() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = open_folder(scratch.path()).unwrap();
        folder.write("a.json", r#"{"version":1,"entries":{"k":{"value":"0x6869","expires_at_ms":null}}}"#).unwrap();
        assert_eq!(apply(&folder, "a", "k".into(), Operation::Get).unwrap(), Outcome::Value(Some(b"hi".to_vec())));
    }
}
