//! Text from upstreams.

/// At most `limit` characters of `text`, without control characters or those that hide or reorder others.
pub fn clean_text(text: &str, limit: usize) -> String {
    text.chars().filter(|&character| !character.is_control() && !is_invisible(character)).take(limit).collect()
}

fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}'
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_hidden_characters_and_counts_characters_not_bytes() {
        assert_eq!(clean_text("é\n\u{202e}b\u{e0041}cd", 3), "ébc");
    }
}
