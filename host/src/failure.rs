//! The coded error that a tool call ends in.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};

/// Reaches the client as `{"error":{"code","message","details"}}`.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[error("{code}: {message}")]
pub(crate) struct Failure {
    pub(crate) code: Cow<'static, str>,
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) details: Option<Value>,
}

impl Failure {
    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), details: None }
    }

    /// A fault that may pass.
    pub(crate) fn retryable(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(code, message).details(json!({ "retryable": true }))
    }

    /// The plugin handed back something that the host will not pass on.
    pub(crate) fn invalid_result(problem: impl std::fmt::Display) -> Self {
        Self::new("invalid_plugin_result", format!("the plugin's answer was refused: {problem}"))
    }

    pub(crate) fn details(self, details: Value) -> Self {
        Self { details: Some(details), ..self }
    }

    pub(crate) fn to_json(&self) -> String {
        json!({ "error": self }).to_string()
    }
}

/// The start of outside text, without control characters, so that it is safe in a message or on a terminal.
pub(crate) fn excerpt(text: &str, most_characters: usize) -> String {
    text.chars().take(most_characters).map(|character| if character.is_control() { ' ' } else { character }).collect()
}
