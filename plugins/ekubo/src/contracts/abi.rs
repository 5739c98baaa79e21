//! JSON ABI entries from the table's signatures. Alloy's parser drops the names of tuple components, which a wallet
//! needs as the keys of a decoded value.

use plansmith_sdk::prelude::*;

/// The entry for `function name(inputs) [mutability] [returns (outputs)]` or `error Name(inputs)`.
pub(super) fn entry(signature: &str) -> Option<Value> {
    let (kind, rest) = signature.split_once(' ')?;
    let (name, rest) = rest.split_at(rest.find('(')?);
    let (inputs, rest) = parameters(rest)?;
    if kind == "error" {
        return rest.is_empty().then(|| json!({ "type": kind, "name": name, "inputs": inputs }));
    }
    let (mutability, returned) = rest.split_once("returns ").unwrap_or((rest, "()"));
    let mutability = match mutability.trim() {
        "" => "nonpayable",
        stated @ ("payable" | "view" | "pure") => stated,
        _ => return None,
    };
    let (outputs, rest) = parameters(returned)?;
    (kind == "function" && rest.is_empty()).then(
        || json!({ "type": kind, "name": name, "inputs": inputs, "outputs": outputs, "stateMutability": mutability }),
    )
}

/// A parenthesised list, and the text after it.
fn parameters(text: &str) -> Option<(Vec<Value>, &str)> {
    let mut rest = text.strip_prefix('(')?;
    let mut list = Vec::new();
    loop {
        if let Some(after) = rest.strip_prefix(')') {
            return Some((list, after));
        }
        let (next, after) = parameter(rest)?;
        list.push(next);
        rest = after.trim_start_matches([',', ' ']);
    }
}

fn parameter(text: &str) -> Option<(Value, &str)> {
    let (components, text) =
        if text.starts_with('(') { parameters(text).map(|(list, rest)| (Some(list), rest))? } else { (None, text) };
    let (declaration, rest) = text.split_at(text.find([',', ')'])?);
    // After a tuple, the type is only its array suffix.
    let (ty, name) = declaration.split_once(' ').unwrap_or((declaration, ""));
    let parameter = match components {
        Some(components) => json!({ "name": name, "type": format!("tuple{ty}"), "components": components }),
        None => json!({ "name": name, "type": ty }),
    };
    Some((parameter, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    sol! {
        struct Change { uint64 time; int256 delta; }
        struct State { uint160 rate; Change[] changes; }
        function read(State[2] states, bytes) external view returns (State, bool ok);
    }

    #[test]
    fn an_entry_equals_the_compilers() {
        let state = "(uint160 rate, (uint64 time, int256 delta)[] changes)";
        let signature = format!("function read({state}[2] states, bytes) view returns ({state}, bool ok)");
        assert_eq!(entry(&signature), Some(plansmith_sdk::abi_of::<readCall>()));
    }

    #[test]
    fn a_malformed_signature_has_no_entry() {
        for signature in ["function f(uint8", "function f() constant", "event E()", "error E() view", "f()"] {
            assert_eq!(entry(signature), None, "{signature}");
        }
    }
}
