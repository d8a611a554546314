//! The server's side of OpenAI's Responses API.

use serde_json::{Value, json};

use super::script::{Seen, Turn, check_function, list, only, require, text};
use super::wire::{Response, pieces};

pub fn read(json: &Value, seen: &mut Seen) {
    seen.system = text(&json["instructions"]);
    seen.user.extend(json["input"].as_str().map(str::to_owned));
    for item in list(&json["input"]) {
        match (item["type"].as_str(), item["role"].as_str()) {
            (_, Some("system" | "developer")) => {
                let gap = if seen.system.is_empty() { "" } else { "\n" };
                seen.system += &format!("{gap}{}", text(&item["content"]));
            }
            (_, Some("user")) => seen.user.push(text(&item["content"])),
            (Some("function_call"), _) => {
                let input = serde_json::from_str(&text(&item["arguments"])).unwrap_or_default();
                seen.calls.push((text(&item["name"]), input));
            }
            (Some("custom_tool_call"), _) => seen
                .calls
                .push((text(&item["name"]), item["input"].clone())),
            (Some("function_call_output" | "custom_tool_call_output"), _) => {
                seen.results.push(text(&item["output"]))
            }
            _ => {}
        }
    }
}

fn reasoning(signature: &str) -> Value {
    json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": signature})
}

pub fn check(seen: &Seen) -> Result<(), String> {
    let json = &seen.json;
    let known = [
        "model",
        "input",
        "instructions",
        "tools",
        "max_output_tokens",
        "store",
        "include",
        "reasoning",
        "stream",
        "service_tier",
        "text",
        "prompt_cache_options",
    ];
    let sampling: &[&str] = if json["reasoning"]["effort"] == "none" {
        &["temperature"]
    } else {
        &[]
    };
    only(json, &[&known, sampling].concat())?;
    require(
        seen.max_tokens >= 16,
        "max_output_tokens: expected a value of 16 or more",
    )?;
    require(!seen.user.is_empty(), "input: required")?;
    for tool in list(&json["tools"]) {
        only(
            tool,
            &["type", "name", "description", "parameters", "strict"],
        )?;
        require(
            tool["type"] == "function" && tool["name"].is_string(),
            "tools: name is required",
        )?;
        check_function(tool)?;
    }
    let mut unanswered = Vec::new();
    let mut reasoned = false;
    for item in list(&json["input"]) {
        match item["type"].as_str() {
            Some("reasoning") => {
                require(
                    *item == reasoning(&seen.signature()),
                    "the encrypted content could not be verified",
                )?;
                reasoned = true;
            }
            Some("function_call") => {
                require(
                    reasoned,
                    "a function_call was given without its reasoning item",
                )?;
                require(
                    item["arguments"].is_string(),
                    "arguments: expected a string",
                )?;
                unanswered.push(&item["call_id"]);
            }
            Some("function_call_output") => {
                require(
                    unanswered.contains(&&item["call_id"]),
                    "no tool call found for an output",
                )?;
                unanswered.retain(|id| **id != item["call_id"]);
                reasoned = false;
            }
            _ => require(item["role"].is_string(), "input: an item has no role")?,
        }
    }
    require(
        unanswered.is_empty(),
        "no tool output found for a function call",
    )
}

pub fn respond(seen: &Seen, turn: &Turn) -> Response {
    let mut output: Vec<Value> = turn
        .signature
        .iter()
        .map(|signature| reasoning(signature))
        .collect();
    output.extend(turn.text.iter().map(|text| {
        json!({
            "type": "message",
            "id": format!("msg_{}", seen.number),
            "role": "assistant",
            "status": "completed",
            "phase": "final_answer",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        })
    }));
    output.extend(turn.calls.iter().map(|(id, name, input)| {
        let mut call =
            json!({"id": format!("fc_{id}"), "call_id": id, "name": name, "status": "completed"});
        if input.is_string() {
            (call["type"], call["input"]) = ("custom_tool_call".into(), input.clone());
        } else {
            (call["type"], call["arguments"]) = ("function_call".into(), input.to_string().into());
        }
        call
    }));
    let usage = &turn.usage;
    let status = if turn.cut { "incomplete" } else { "completed" };
    let response = json!({
        "id": format!("resp_{}", seen.number),
        "object": "response",
        "model": seen.json["model"],
        "status": status,
        "error": null,
        "incomplete_details": turn.cut.then(|| json!({"reason": "max_output_tokens"})),
        "output": output,
        "usage": {
            "input_tokens": usage.input(),
            "input_tokens_details": {"cached_tokens": usage.read, "cache_write_tokens": usage.written},
            "output_tokens": usage.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage.input() + usage.output,
        },
    });
    if !turn.is_streamed {
        return Response::json(200, response);
    }
    let mut events = vec![json!({"type": "response.created", "response": {"id": response["id"]}})];
    for (index, item) in output.iter().enumerate() {
        let mut opening = item.clone();
        if let Some(content) = opening.get_mut("content") {
            *content = json!([]);
        }
        events.push(
            json!({"type": "response.output_item.added", "output_index": index, "item": opening}),
        );
        let delta = |piece| json!({"type": "response.output_text.delta", "output_index": index, "delta": piece});
        events.extend(pieces(&text(&item["content"])).iter().map(delta));
        events.push(
            json!({"type": "response.output_item.done", "output_index": index, "item": item}),
        );
    }
    events.push(json!({"type": format!("response.{status}"), "response": response}));
    Response::events(&events)
}
