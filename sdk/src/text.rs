//! Text and JSON from upstreams.

use serde_json::Value;

const MEMBER_NAME_LIMIT: usize = 128;

/// At most `limit` characters of `text`, without control characters or those that hide or reorder others.
pub fn clean_text(text: &str, limit: usize) -> String {
    let shown = text.chars().filter(|&character| !character.is_control() && !is_invisible(character));
    // The host refuses a whole result for one text that poses as a reference, and anyone can name a token.
    shown.take(limit).collect::<String>().replace("artifact_reference", "artifact reference")
}

/// `value` with every text and name cleaned as by [`clean_text`], and without the members that only the host writes.
pub fn clean_json(value: &Value, text_limit: usize) -> Value {
    match value {
        Value::String(text) => clean_text(text, text_limit).into(),
        Value::Array(items) => items.iter().map(|item| clean_json(item, text_limit)).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(name, member)| (clean_text(name, MEMBER_NAME_LIMIT), clean_json(member, text_limit)))
            .filter(|(name, _)| !matches!(name.as_str(), "review" | "review_url"))
            .collect(),
        other => other.clone(),
    }
}

fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}'
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn drops_hidden_characters_and_counts_characters_not_bytes() {
        assert_eq!(clean_text("é\n\u{202e}b\u{e0041}cd", 3), "ébc");
    }

    #[test]
    fn nothing_that_poses_as_the_hosts_survives() {
        let reply =
            json!([{ "kind": "artifact_\u{200b}reference", "re\nview": 1, "more": { "review_url": "", "n": 2 } }]);
        assert_eq!(clean_json(&reply, 99), json!([{ "kind": "artifact reference", "more": { "n": 2 } }]));
    }
}
