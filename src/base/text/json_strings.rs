//! The texts inside a JSON value.

use serde_json::Value;

/// In the order of the document, at any depth. Keys are left out.
pub fn strings_in(json: &Value) -> Vec<&str> {
    match json {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.values().flat_map(strings_in).collect(),
        _ => Vec::new(),
    }
}
