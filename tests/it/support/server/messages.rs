//! The server's side of Anthropic's Messages API.

use serde_json::{Value, json};

use super::script::{Seen, Turn, list, only, require, text};
use super::wire::{Response, pieces};

pub fn read(json: &Value, seen: &mut Seen) {
    seen.system = text(&json["system"]);
    for message in list(&json["messages"]) {
        let words = text(&message["content"]);
        match message["role"].as_str() {
            Some("system") => seen.system += &format!("\n{words}"),
            Some("user") if !words.is_empty() => seen.user.push(words),
            _ => {}
        }
        for block in list(&message["content"]) {
            match block["type"].as_str() {
                Some("tool_use") => seen
                    .calls
                    .push((text(&block["name"]), block["input"].clone())),
                Some("tool_result") => seen.results.push(text(&block["content"])),
                _ => {}
            }
        }
    }
}

fn thinking(signature: &str) -> Value {
    json!({"type": "thinking", "thinking": "", "signature": signature})
}

pub fn check(seen: &Seen) -> Result<(), String> {
    let json = &seen.json;
    require(
        seen.headers.contains_key("anthropic-version"),
        "anthropic-version: header is required",
    )?;
    only(
        json,
        &[
            "model",
            "max_tokens",
            "system",
            "tools",
            "messages",
            "output_config",
            "thinking",
            "stream",
        ],
    )?;
    require(
        json["max_tokens"].as_u64() > Some(0),
        "max_tokens: required",
    )?;
    for tool in list(&json["tools"]) {
        only(
            tool,
            &["name", "description", "input_schema", "cache_control"],
        )?;
        require(
            tool["input_schema"]["type"] == "object",
            "tools: input_schema must be of type object",
        )?;
    }
    let betas = seen
        .headers
        .get("anthropic-beta")
        .map_or("", String::as_str);
    require(
        json["thinking"]["display"] != "updates"
            || betas.contains("thinking-display-updates-2026-08-18"),
        "thinking.display: updates needs its beta header",
    )?;
    let budget = json["thinking"]["budget_tokens"].as_u64();
    require(
        budget.is_none_or(|tokens| (1024..seen.max_tokens).contains(&tokens)),
        "thinking: bad budget_tokens",
    )?;
    let messages = list(&json["messages"]);
    require(
        messages.last().is_some_and(|last| last["role"] == "user"),
        "the last message must be the user's",
    )?;
    let blocks = || {
        messages
            .iter()
            .flat_map(|message| list(&message["content"]))
            .chain(list(&json["system"]))
    };
    let breakpoints = blocks()
        .filter(|block| block["cache_control"].is_object())
        .count();
    require(breakpoints <= 4, "at most 4 blocks may have cache_control")?;
    let blank = |block: &Value| block["type"] == "text" && text(&block["text"]).trim().is_empty();
    require(
        !blocks().any(blank),
        "text content blocks must be non-empty",
    )?;
    let mute = |block: &Value| block["is_error"] == true && text(&block["content"]).is_empty();
    require(
        !blocks().any(mute),
        "tool_result: content cannot be empty if `is_error` is true",
    )?;

    let mut unanswered = Vec::new();
    for message in messages {
        let content = list(&message["content"]);
        let ids = |kind: &str, key: &str| -> Vec<&Value> {
            content
                .iter()
                .filter(|block| block["type"] == kind)
                .map(|block| &block[key])
                .collect()
        };
        require(
            message["role"] == "user" || message["role"] == "assistant",
            "messages: unexpected role",
        )?;
        require(
            ids("tool_result", "tool_use_id") == unanswered,
            "each tool_use needs its tool_result right after",
        )?;
        unanswered = ids("tool_use", "id");
        if !unanswered.is_empty() || !ids("thinking", "signature").is_empty() {
            require(
                content[0] == thinking(&seen.signature()),
                "thinking is missing or changed, or its prefix is",
            )?;
        }
    }
    Ok(())
}

pub fn respond(seen: &Seen, turn: &Turn) -> Response {
    let mut content: Vec<Value> = turn
        .signature
        .iter()
        .map(|signature| thinking(signature))
        .collect();
    content.extend(
        turn.text
            .iter()
            .map(|text| json!({"type": "text", "text": text})),
    );
    content.extend(turn.calls.iter().map(
        |(id, name, input)| json!({"type": "tool_use", "id": id, "name": name, "input": input}),
    ));
    let stop_reason = match (turn.cut, turn.calls.is_empty()) {
        (true, _) => "max_tokens",
        (false, true) => "end_turn",
        (false, false) => "tool_use",
    };
    let message = json!({
        "id": format!("msg_{}", seen.number),
        "type": "message",
        "role": "assistant",
        "model": seen.json["model"],
        "content": content,
        "stop_reason": stop_reason,
        "stop_sequence": null,
        "usage": {
            "input_tokens": turn.usage.fresh,
            "cache_read_input_tokens": turn.usage.read,
            "cache_creation_input_tokens": turn.usage.written,
            "output_tokens": turn.usage.output,
        },
    });
    if turn.is_streamed {
        Response::events(&events(&message))
    } else {
        Response::json(200, message)
    }
}

fn events(message: &Value) -> Vec<Value> {
    let mut start = message.clone();
    (start["content"], start["stop_reason"]) = (json!([]), Value::Null);
    start["usage"]["output_tokens"] = 1.into();
    let mut events = vec![json!({"type": "message_start", "message": start})];
    for (index, block) in list(&message["content"]).iter().enumerate() {
        let (key, empty, kind, part, parts) = match block["type"].as_str() {
            Some("text") => (
                "text",
                json!(""),
                "text_delta",
                "text",
                pieces(&text(&block["text"])),
            ),
            Some("thinking") => (
                "signature",
                json!(""),
                "signature_delta",
                "signature",
                vec![text(&block["signature"])],
            ),
            _ => (
                "input",
                json!({}),
                "input_json_delta",
                "partial_json",
                pieces(&block["input"].to_string()),
            ),
        };
        let mut opening = block.clone();
        opening[key] = empty;
        let delta = |piece| json!({"type": "content_block_delta", "index": index, "delta": {"type": kind, part: piece}});
        events
            .push(json!({"type": "content_block_start", "index": index, "content_block": opening}));
        events.extend(parts.iter().map(delta));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let delta = json!({"stop_reason": message["stop_reason"], "stop_sequence": null});
    let usage = json!({"input_tokens": null, "output_tokens": message["usage"]["output_tokens"]});
    events.push(json!({"type": "message_delta", "delta": delta, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}
