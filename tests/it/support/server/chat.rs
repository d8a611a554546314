//! The server's side of the Chat Completions API.

use serde_json::{Value, json};

use super::script::{Seen, Turn, check_function, list, only, require, text};
use super::wire::{Response, pieces};

pub fn read(json: &Value, seen: &mut Seen) {
    for message in list(&json["messages"]) {
        let words = text(&message["content"]);
        match message["role"].as_str() {
            Some("system" | "developer") => seen.system += &words,
            Some("user") => seen.user.push(words),
            Some("tool") => seen.results.push(words),
            _ => {}
        }
        for call in list(&message["tool_calls"]) {
            let input =
                serde_json::from_str(&text(&call["function"]["arguments"])).unwrap_or_default();
            seen.calls.push((text(&call["function"]["name"]), input));
        }
    }
}

pub fn check(seen: &Seen) -> Result<(), String> {
    let json = &seen.json;
    only(
        json,
        &[
            "model",
            "messages",
            "tools",
            "max_tokens",
            "max_completion_tokens",
            "temperature",
            "reasoning_effort",
            "response_format",
            "stream",
            "stream_options",
        ],
    )?;
    require(
        json["stream"] == true || json["stream_options"].is_null(),
        "stream_options: only with stream",
    )?;
    require(!seen.user.is_empty(), "messages: required")?;
    require(json["tools"] != json!([]), "tools: must not be empty")?;
    for tool in list(&json["tools"]) {
        require(
            tool["type"] == "function" && tool["function"]["name"].is_string(),
            "tools: function is required",
        )?;
        check_function(&tool["function"])?;
    }
    let mut unanswered: Vec<&Value> = Vec::new();
    for (index, message) in list(&json["messages"]).iter().enumerate() {
        require(
            index == 0 || message["role"] != "system",
            "a system message must come first",
        )?;
        if message["role"] == "tool" {
            require(
                unanswered.contains(&&message["tool_call_id"]),
                "a tool message answers no call",
            )?;
            unanswered.retain(|id| **id != message["tool_call_id"]);
            continue;
        }
        require(
            unanswered.is_empty(),
            "each tool call needs a tool message right after",
        )?;
        for call in list(&message["tool_calls"]) {
            require(
                call["function"]["arguments"].is_string(),
                "arguments: expected a string",
            )?;
            let signature = &call["extra_content"]["google"]["thought_signature"];
            require(
                *signature == seen.signature(),
                "a function call is missing its thought_signature",
            )?;
            unanswered.push(&call["id"]);
        }
    }
    require(
        unanswered.is_empty(),
        "each tool call needs a tool message right after",
    )
}

pub fn respond(seen: &Seen, turn: &Turn) -> Response {
    let mut message = json!({"role": "assistant", "content": turn.text});
    if !turn.calls.is_empty() {
        let calls = turn.calls.iter().map(|(id, name, input)| {
            json!({
                "id": id,
                "type": "function",
                "function": {"name": name, "arguments": input.to_string()},
                "extra_content": {"google": {"thought_signature": turn.signature}},
            })
        });
        message["tool_calls"] = calls.collect();
    }
    let usage = &turn.usage;
    // "stop" even after tool calls, as Gemini says it.
    let finish_reason = if turn.cut { "length" } else { "stop" };
    let whole = json!({
            "id": format!("chatcmpl-{}", seen.number),
            "object": "chat.completion",
            "model": seen.json["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {
                "prompt_tokens": usage.input(),
                "prompt_tokens_details": {"cached_tokens": usage.read, "cache_write_tokens": usage.written},
                "completion_tokens": usage.output,
                "total_tokens": usage.input() + usage.output,
            },
    });
    if turn.is_streamed {
        Response::events(&chunks(seen, &whole))
    } else {
        Response::json(200, whole)
    }
}

fn chunks(seen: &Seen, whole: &Value) -> Vec<Value> {
    let choice = &whole["choices"][0];
    let content = &choice["message"]["content"];
    let mut deltas = vec![json!({"role": "assistant", "content": content.as_str().map(|_| "")})];
    deltas.extend(
        pieces(&text(content))
            .iter()
            .map(|piece| json!({"content": piece})),
    );
    for (index, call) in list(&choice["message"]["tool_calls"]).iter().enumerate() {
        let mut opening = call.clone();
        (opening["index"], opening["function"]["arguments"]) = (index.into(), "".into());
        let more =
            |piece| json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]});
        deltas.push(json!({"tool_calls": [opening]}));
        deltas.extend(
            pieces(&text(&call["function"]["arguments"]))
                .iter()
                .map(more),
        );
    }
    let chunk = |choices: Value, usage: &Value| json!({"id": whole["id"], "object": "chat.completion.chunk", "model": whole["model"], "choices": choices, "usage": usage});
    let piece = |delta: &Value, end: &Value| {
        chunk(
            json!([{"index": 0, "delta": delta, "finish_reason": end}]),
            &Value::Null,
        )
    };
    let mut chunks: Vec<Value> = deltas
        .iter()
        .map(|delta| piece(delta, &Value::Null))
        .collect();
    chunks.push(piece(&json!({}), &choice["finish_reason"]));
    chunks.extend(
        (seen.json["stream_options"]["include_usage"] == true)
            .then(|| chunk(json!([]), &whole["usage"])),
    );
    chunks.push("[DONE]".into());
    chunks
}
