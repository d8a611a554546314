//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{
    Api, Feature, ReportedUsage, RequestChoices, StreamedReply, append, base64, call_lost, count,
    field, filtered, list, misshapen, only_thinking, push, string, unfinished, update,
    update_usage,
};
use crate::base::record::Tokens;
use crate::model::api_error::ApiError;
use crate::model::{Message, ModelReply, ModelRequest, ToolCall};

/// For a workspace that keeps its inference in the US.
const US_PREMIUM: f64 = 1.1;

pub struct MessagesApi;

impl Api for MessagesApi {
    fn features(&self) -> &'static [Feature] {
        &[
            Feature::Streaming,
            Feature::Images,
            Feature::ProgressUpdates,
            Feature::AdaptiveThinking,
            Feature::BudgetedThinking,
            Feature::Schema,
        ]
    }

    fn body(
        &self,
        request: &ModelRequest,
        choices: &RequestChoices,
        features: &[Feature],
    ) -> Value {
        let cached = || json!({"type": "ephemeral"});
        let mut messages: Vec<Value> = request.messages.iter().map(message).collect();
        // A turn that the model left empty is refused when it is sent back.
        messages.retain(|message| !list(&message["content"]).is_empty());
        if let Some(Value::Array(blocks)) = messages.first_mut().map(|first| &mut first["content"])
        {
            blocks.extend(request.images.iter().map(|image| {
                json!({"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": base64(image)}})
            }));
        }
        // Writing to the cache costs extra, and pays only if a turn may follow.
        if !request.tools.is_empty()
            && let Some(last) = messages.last_mut()
            && let Some(block) = last["content"]
                .as_array_mut()
                .and_then(|blocks| blocks.last_mut())
        {
            block["cache_control"] = cached();
        }
        let mut body = json!({"model": choices.model.id, "max_tokens": request.max_tokens});
        if !request.system.is_empty() {
            body["system"] =
                json!([{"type": "text", "text": request.system, "cache_control": cached()}]);
        }
        if !request.tools.is_empty() {
            body["tools"] = choices
                .tools(request)
                .map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema}))
                .collect();
        }
        body["messages"] = messages.into();
        if let Some(temperature) = choices.temperature {
            body["temperature"] = temperature.into();
        }
        if let Some(effort) = &choices.effort {
            body["output_config"] = json!({"effort": effort});
        }
        if features.contains(&Feature::Schema) {
            body["output_config"]["format"] =
                json!({"type": "json_schema", "schema": request.schema});
        }
        // Both as Claude Code sends them.
        if features.contains(&Feature::AdaptiveThinking) {
            body["thinking"] = json!({"type": "adaptive"});
        } else if features.contains(&Feature::BudgetedThinking) {
            body["thinking"] = json!({"type": "enabled", "budget_tokens": request.max_tokens - 1});
        }
        if asks_for_updates(features) {
            body["thinking"]["display"] = "updates".into();
        }
        body
    }

    fn beta(&self, features: &[Feature]) -> Option<&'static str> {
        asks_for_updates(features).then_some("thinking-display-updates-2026-08-18")
    }

    fn absorb(&self, reply: &mut StreamedReply, mut event: Value) {
        let json = &mut reply.json;
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => *json = event["message"].take(),
            "content_block_start" => {
                reply.has_output = true;
                push(field(json, "content"), event["content_block"].take());
            }
            "content_block_delta" | "content_block_stop" => {
                let index = event["index"].as_u64().unwrap_or_default() as usize;
                if let Some(block) = field(json, "content").get_mut(index) {
                    extend_block(block, &event["delta"]);
                }
            }
            "message_delta" => {
                update(json, &event["delta"]);
                update_usage(field(json, "usage"), &event["usage"]);
            }
            "message_stop" => reply.is_whole = json["stop_reason"].is_string(),
            _ => {}
        }
    }

    fn reply(&self, json: &Value, features: &[Feature]) -> Result<ModelReply, ApiError> {
        let blocks = json["content"]
            .as_array()
            .ok_or_else(|| misshapen("Messages", json))?;
        let mut reply = ModelReply {
            raw: json["content"].clone(),
            ..ModelReply::default()
        };
        for block in blocks {
            match block["type"].as_str() {
                Some("text") => reply.text += block["text"].as_str().unwrap_or_default(),
                Some("tool_use") => reply.calls.push(ToolCall {
                    id: string(&block["id"]),
                    name: string(&block["name"]),
                    input: block["input"].clone(),
                }),
                _ => {}
            }
        }
        if asks_for_updates(features) && !reply.calls.is_empty() {
            reply.text = said_before_calls(blocks);
        }
        match json["stop_reason"].as_str() {
            Some("max_tokens" | "model_context_window_exceeded") => reply.cut = true,
            Some("end_turn") => reply.ended = true,
            Some("refusal") => return Err(filtered(json["stop_details"]["category"].as_str())),
            Some(reason @ ("schema_enforcement_failed" | "pause_turn")) => {
                return Err(unfinished(reason));
            }
            Some("tool_use") if reply.calls.is_empty() => return Err(call_lost()),
            _ => {}
        }
        let has_partial_call = blocks
            .iter()
            .any(|block| block.get("partial_json").is_some());
        if has_partial_call && !reply.cut {
            return Err(call_lost());
        }
        // Hidden thinking comes before every reply, even a deliberate silence.
        let has_thought = blocks
            .iter()
            .any(|block| !string(&block["thinking"]).trim().is_empty());
        if has_thought && reply.is_blank() {
            return Err(only_thinking());
        }
        Ok(reply)
    }

    fn usage(&self, json: &Value) -> Option<ReportedUsage> {
        let usage = &json["usage"];
        let tokens = Tokens {
            input: count(&usage["input_tokens"])?,
            cache_read: count(&usage["cache_read_input_tokens"]).unwrap_or(0),
            cache_write: count(&usage["cache_creation_input_tokens"]).unwrap_or(0),
            output: count(&usage["output_tokens"])?,
        };
        let premium = if usage["inference_geo"] == "us" {
            US_PREMIUM
        } else {
            1.0
        };
        Some(ReportedUsage {
            premium,
            ..ReportedUsage::of(tokens)
        })
    }
}

fn asks_for_updates(features: &[Feature]) -> bool {
    features.contains(&Feature::ProgressUpdates) && features.contains(&Feature::AdaptiveThinking)
}

/// When updates are asked for, a thinking block is empty unless it holds what the model says to the user.
fn said_before_calls(blocks: &[Value]) -> String {
    let parts = blocks
        .iter()
        .filter_map(|block| block["text"].as_str().or(block["thinking"].as_str()))
        .filter(|part| !part.trim().is_empty());
    Vec::from_iter(parts).join("\n")
}

/// Applies one delta. The event that ends a block has none.
fn extend_block(block: &mut Value, delta: &Value) {
    match delta["type"].as_str() {
        Some("text_delta") => append(field(block, "text"), &delta["text"]),
        Some("thinking_delta") => append(field(block, "thinking"), &delta["thinking"]),
        Some("signature_delta") => *field(block, "signature") = delta["signature"].clone(),
        Some("input_json_delta") => append(field(block, "partial_json"), &delta["partial_json"]),
        Some("citations_delta") => push(field(block, "citations"), delta["citation"].clone()),
        Some(_) => {}
        None => end_block(block),
    }
}

/// Parses a tool call's arguments. Those that are not JSON stay in `partial_json`, which marks the call as lost.
fn end_block(block: &mut Value) {
    let Some(text) = block["partial_json"].as_str() else {
        return;
    };
    match serde_json::from_str(text) {
        Ok(input) => block["input"] = input,
        Err(_) if text.is_empty() => {}
        Err(_) => return,
    }
    if let Some(fields) = block.as_object_mut() {
        fields.shift_remove("partial_json");
    }
}

/// The API sends empty text blocks at times, yet refuses to take one.
fn without_blank_text(blocks: &[Value]) -> Value {
    let is_blank = |block: &Value| {
        block["text"]
            .as_str()
            .is_some_and(|text| text.trim().is_empty())
    };
    blocks
        .iter()
        .filter(|block| !is_blank(block))
        .cloned()
        .collect()
}

fn message(message: &Message) -> Value {
    let text = |text: &str| json!([{"type": "text", "text": text}]);
    let (role, content) = match message {
        Message::User(words) => ("user", text(words)),
        Message::Assistant(reply) => match reply.raw.as_array() {
            Some(blocks) => ("assistant", without_blank_text(blocks)),
            None => ("assistant", text(&reply.text)),
        },
        Message::ToolResults(results) => {
            let blocks = results.iter().map(|result| {
                json!({
                    "type": "tool_result",
                    "tool_use_id": result.id,
                    "content": result.content,
                    "is_error": result.is_error,
                })
            });
            ("user", blocks.collect())
        }
    };
    let mut message = json!({"role": role});
    message["content"] = content;
    message
}
