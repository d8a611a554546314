//! Puts the chunks of a Chat Completions stream together, unknown fields too, since some must be sent back.

use serde_json::{Map, Value, json};

use super::{StreamedReply, field, update, update_usage};

/// Fields that some servers repeat in every chunk.
const LABELS: &[&str] = &["role", "type", "id", "name", "format"];

pub fn absorb(reply: &mut StreamedReply, mut chunk: Value) {
    if reply.json.is_null() {
        reply.json = json!({"choices": [{"message": {"role": "assistant", "content": null}}]});
    }
    if chunk["usage"].is_object() {
        update_usage(&mut reply.json["usage"], &chunk["usage"]);
    }
    let is_last_count =
        chunk["usage"]["completion_tokens"].as_u64() > Some(0) && chunk["choices"][0].is_null();
    let choice = &mut reply.json["choices"][0];
    if let Some(Value::Object(piece)) = chunk.pointer_mut("/choices/0") {
        if let Some(delta) = piece.remove("delta").filter(Value::is_object) {
            reply.has_output = true;
            merge(&mut choice["message"], delta);
        }
        piece
            .retain(|key, value| matches!(key.as_str(), "finish_reason" | "error") && *value != "");
        update(choice, &std::mem::take(piece).into());
    }
    // A gateway may add `[DONE]` to a stream that broke, so that alone proves nothing.
    reply.is_whole |=
        choice["finish_reason"].is_string() || !choice["error"].is_null() || is_last_count;
}

fn merge(whole: &mut Value, piece: Value) {
    match (whole, piece) {
        (_, Value::Null) => {}
        (Value::String(text), Value::String(more)) => text.push_str(&more),
        (whole, Value::Object(fields)) => merge_fields(whole, fields),
        (whole, Value::Array(pieces)) => merge_items(whole, pieces),
        // Mistral sends its thinking as parts, and then its answer as a string.
        (Value::Array(parts), Value::String(text)) => {
            if !text.is_empty() {
                parts.push(text_part(text));
            }
        }
        (whole, piece) => *whole = piece,
    }
}

fn merge_fields(whole: &mut Value, fields: Map<String, Value>) {
    for (key, value) in fields {
        let known = field(whole, &key);
        if key == "arguments" {
            merge_arguments(known, value);
        } else if !is_repeated_label(&key, known, &value) {
            merge(known, value);
        }
    }
}

fn is_repeated_label(key: &str, known: &Value, new: &Value) -> bool {
    if !LABELS.contains(&key) || !has_text(known) {
        return false;
    }
    // Of all the labels, only a name may come in parts.
    key != "name" || known == new
}

fn merge_items(whole: &mut Value, pieces: Vec<Value>) {
    let mut items = match whole.take() {
        Value::Array(items) => items,
        Value::String(text) if !text.is_empty() => vec![text_part(text)],
        _ => Vec::new(),
    };
    for piece in pieces {
        let index = &piece["index"];
        let last_with_index = items
            .iter()
            .rposition(|item| index.is_null() || item["index"] == *index);
        match last_with_index {
            Some(last) if continues(&items[last], &piece) => merge(&mut items[last], piece),
            _ => items.push(piece),
        }
    }
    *whole = items.into();
}

fn has_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}

/// Most servers send arguments piece by piece. Some open or close them with `{}`, and some send the whole again.
fn merge_arguments(so_far: &mut Value, piece: Value) {
    let is_placeholder = |value: &Value| *value == "{}" || *value == json!({});
    if is_placeholder(so_far) && !piece.is_null() && piece != "" {
        *so_far = piece;
        return;
    }
    // Inside unfinished arguments, either could be a real piece.
    let adds_nothing = (is_placeholder(&piece) || piece == *so_far) && is_complete(so_far);
    if !adds_nothing {
        merge(so_far, piece);
    }
}

fn is_complete(arguments: &Value) -> bool {
    match arguments {
        Value::String(text) => serde_json::from_str::<Value>(text).is_ok(),
        other => other.is_object(),
    }
}

fn text_part(text: String) -> Value {
    json!({"type": "text", "text": text})
}

/// Whether `piece` adds to `item`. The index cannot tell, since servers leave it out or give every call the same.
fn continues(item: &Value, piece: &Value) -> bool {
    let differs =
        |key: &str| has_text(&item[key]) && has_text(&piece[key]) && item[key] != piece[key];
    let call = &item["function"];
    let more = &piece["function"];
    if !call.is_object() {
        return piece["index"].is_number() && !differs("id") && !differs("type");
    }
    let has_same_id =
        has_text(&item["id"]) && item["id"] == piece["id"] && call["name"] == more["name"];
    let has_arguments = has_text(&more["arguments"]) || more["arguments"].is_object();
    let is_mended =
        has_same_id && (call["arguments"] == "{}" || call["arguments"] == more["arguments"]);
    let starts_over = has_arguments && !is_mended && is_complete(&call["arguments"]);
    let is_new_call = has_text(&more["name"]) && (differs("id") || starts_over);
    !is_new_call
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::api::list;

    fn message(deltas: &[Value]) -> Value {
        let mut reply = StreamedReply::default();
        for delta in deltas {
            absorb(&mut reply, json!({"choices": [{"delta": delta}]}));
        }
        reply.json["choices"][0]["message"].take()
    }

    #[test]
    fn calls_are_told_apart_however_the_server_numbers_them() {
        let piece = |index: Value, id: &str, name: &str, arguments: &str| json!({"role": "assistant", "tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]});
        let none = || Value::Null;
        let zero = || json!(0);
        let one = || json!(1);
        for deltas in [
            vec![
                piece(zero(), "a", "Read", "["),
                piece(one(), "b", "Read", "[2]"),
                piece(zero(), "", "", "1]"),
            ],
            vec![
                piece(zero(), "a", "Read", "["),
                piece(zero(), "a", "Read", "1]"),
                piece(zero(), "b", "Read", "[2]"),
            ],
            vec![
                piece(none(), "", "Read", "[1]"),
                piece(none(), "", "Read", "[2"),
                piece(none(), "", "", "]"),
            ],
        ] {
            let message = message(&deltas);
            let calls = Value::from_iter(
                list(&message["tool_calls"])
                    .iter()
                    .map(|call| call["function"].clone()),
            );
            assert_eq!(
                calls,
                json!([{"name": "Read", "arguments": "[1]"}, {"name": "Read", "arguments": "[2]"}])
            );
            assert_eq!(message["role"], "assistant");
        }
    }

    #[test]
    fn a_placeholder_or_a_repeat_does_not_garble_the_arguments() {
        let whole = r#"{"a":{}}"#;
        for pieces in [
            json!(["{}", r#"{"a":"#, "{}", "}"]),
            json!([{}, "", whole]),
            json!([whole, "{}"]),
            json!([r#"{"a""#, ":{}}", whole]),
        ] {
            let delta =
                |piece| json!({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]});
            let deltas = Vec::from_iter(list(&pieces).iter().map(delta));
            let calls = &message(&deltas)["tool_calls"];
            assert_eq!(calls[0]["function"]["arguments"], whole, "{pieces}");
        }
    }

    #[test]
    fn a_running_count_of_tokens_does_not_end_a_stream_and_the_last_one_does() {
        let mut reply = StreamedReply::default();
        let usage = json!({"prompt_tokens": 9, "completion_tokens": 2});
        absorb(
            &mut reply,
            json!({"choices": [{"delta": {"content": "Ha"}}], "usage": usage}),
        );
        absorb(&mut reply, "[DONE]".into());
        assert!(!reply.is_whole);
        absorb(&mut reply, json!({"choices": [], "usage": usage}));
        assert!(reply.is_whole);
    }

    #[test]
    fn openrouters_reasoning_is_joined_by_index_and_type() {
        let details = [
            json!({"index": 0, "type": "reasoning.text", "text": "H"}),
            json!({"index": 0, "type": "reasoning.text", "text": "m", "signature": "s"}),
            json!({"index": 0, "type": "reasoning.encrypted", "data": "x"}),
        ];
        let message = message(
            &details
                .clone()
                .map(|detail| json!({"reasoning_details": [detail]})),
        );
        let joined = json!({"index": 0, "type": "reasoning.text", "text": "Hm", "signature": "s"});
        assert_eq!(message["reasoning_details"], json!([joined, details[2]]));
    }
}
