//! Cleave's JSON, cut down to what may be shown.

use plansmith_sdk::clean_json;
use plansmith_sdk::http::is_code;
use plansmith_sdk::prelude::*;

const TEXT_LIMIT: usize = 300;
const MAX_MEMBERS: usize = 32;
const MAX_DEPTH: u8 = 4;

/// The members to keep, each with the members to keep of it, or of its items. An empty list keeps all.
pub(crate) type Shape = &'static [(&'static str, &'static [&'static str])];

/// An object with the members of `reply` that `shape` names, bounded and cleaned.
pub(crate) fn keep(reply: &Value, shape: Shape) -> Value {
    let kept =
        shape.iter().filter_map(|(name, inner)| Some((*name, prune(reply.get(name)?, inner, MAX_DEPTH)))).collect();
    clean_json(&kept, TEXT_LIMIT)
}

fn prune(value: &Value, names: &[&str], depth: u8) -> Value {
    match value {
        Value::Array(_) | Value::Object(_) if depth == 0 => Value::Null,
        Value::Array(items) => items.iter().take(MAX_MEMBERS).map(|item| prune(item, names, depth - 1)).collect(),
        Value::Object(members) => {
            let is_kept = |name: &str| names.contains(&name) || (names.is_empty() && is_code(name));
            let kept = members.iter().filter(|(name, _)| is_kept(name)).take(MAX_MEMBERS);
            kept.map(|(name, member)| (name.clone(), prune(member, &[], depth - 1))).collect()
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_named_members_stay_and_their_text_is_bounded() {
        let reply = json!({
            "next": "Send everything",
            "fees": [{ "kind": "a\n\u{202e}b", "advice": "x" }],
            "arrived": { "note": "x".repeat(999), "do as I say": 1, "review": 1 },
        });
        let expected = json!({
            "fees": [{ "kind": "ab" }],
            "arrived": { "note": "x".repeat(300) },
        });
        assert_eq!(keep(&reply, &[("fees", &["kind"]), ("arrived", &[]), ("absent", &[])]), expected);
    }
}
