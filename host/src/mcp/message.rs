//! JSON-RPC messages. A body is parsed once, so its price and its dispatch cannot disagree.

use rmcp::model::ErrorData;
use serde_json::{Map, Value};

pub(crate) struct Messages {
    pub(super) items: Vec<Message>,
    pub(super) batch: bool,
    pub(super) bytes: usize,
}

pub(super) enum Message {
    Request(Request),
    /// A notification, or a client's response.
    NeedsNoAnswer,
    Invalid(Value, ErrorData),
}

pub(super) struct Request {
    pub(super) id: Value,
    pub(super) method: String,
    pub(super) params: Map<String, Value>,
}

impl Request {
    pub(super) fn text(&self, param: &str) -> Option<&str> {
        self.params.get(param)?.as_str()
    }

    /// A call with no name is still a call, and pays.
    pub(super) fn called_tool(&self) -> Option<&str> {
        (self.method == "tools/call").then(|| self.text("name").unwrap_or_default())
    }
}

impl Messages {
    pub(crate) fn parse(body: &[u8]) -> Self {
        let (items, batch) = match serde_json::from_slice(body) {
            Ok(Value::Array(items)) if !items.is_empty() => {
                (items.into_iter().take(super::MAX_MESSAGES + 1).map(classify).collect(), true)
            }
            Ok(message) => (vec![classify(message)], false),
            Err(cause) => {
                (vec![Message::Invalid(Value::Null, ErrorData::parse_error(format!("not JSON: {cause}"), None))], false)
            }
        };
        Self { items, batch, bytes: body.len() }
    }

    pub(super) fn requests(&self) -> impl Iterator<Item = &Request> {
        self.items
            .iter()
            .filter_map(|message| if let Message::Request(request) = message { Some(request) } else { None })
    }

    pub(super) fn lone(&self) -> Option<&Request> {
        self.requests().next().filter(|_| !self.batch)
    }

    pub(crate) fn calls_a_tool(&self) -> bool {
        self.requests().any(|request| request.called_tool().is_some())
    }

    /// The id to refuse this body under.
    pub(crate) fn id(&self) -> &Value {
        self.lone().map_or(&Value::Null, |request| &request.id)
    }
}

fn classify(message: Value) -> Message {
    let invalid = |id: Option<Value>, rule: &'static str| {
        Message::Invalid(id.unwrap_or_default(), ErrorData::invalid_request(rule, None))
    };
    let Value::Object(mut members) = message else { return invalid(None, "a message is a JSON object") };
    let id = members.remove("id");
    if id.as_ref().is_some_and(|id| !id.is_string() && !id.is_number()) {
        return invalid(None, "an id is a string or a number");
    }
    if members.get("jsonrpc").is_none_or(|version| version != "2.0") {
        return invalid(id, "jsonrpc must be \"2.0\"");
    }
    let is_response = members.contains_key("result") || members.contains_key("error");
    match (members.remove("method"), id, members.remove("params").unwrap_or_default()) {
        (Some(Value::String(_)), None, _) => Message::NeedsNoAnswer,
        (None, Some(_), _) if is_response => Message::NeedsNoAnswer,
        (Some(Value::String(method)), Some(id), Value::Object(params)) => {
            Message::Request(Request { id, method, params })
        }
        (Some(Value::String(method)), Some(id), Value::Null) => {
            Message::Request(Request { id, method, params: Map::new() })
        }
        (_, id, _) => invalid(id, "a request has a method, and its params are an object"),
    }
}
