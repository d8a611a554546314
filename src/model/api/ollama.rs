//! Ollama's own chat API. Its imitation of Chat Completions cannot be kept from cutting a prompt in silence.

use serde_json::{Value, json};

use super::{
    Api, Feature, ReportedUsage, RequestChoices, StreamedReply, base64, chat, count, list,
    misshapen, only_thinking, string, unfinished,
};
use crate::base::record::Tokens;
use crate::model::api_error::ApiError;
use crate::model::{Message, ModelReply, ModelRequest, ToolCall};

pub struct OllamaApi;

impl Api for OllamaApi {
    fn features(&self) -> &'static [Feature] {
        &[Feature::Images, Feature::Schema]
    }

    fn body(
        &self,
        request: &ModelRequest,
        choices: &RequestChoices,
        features: &[Feature],
    ) -> Value {
        let mut body = json!({
            "model": choices.model.id,
            "messages": messages(request),
            "stream": false,
            // Otherwise it makes room by dropping the oldest messages, and the first is the user's request.
            "truncate": false,
            "shift": false,
            "options": {"num_predict": request.max_tokens},
        });
        if !request.tools.is_empty() {
            body["tools"] = chat::tools(request, choices);
        }
        if let Some(temperature) = choices.temperature {
            body["options"]["temperature"] = temperature.into();
        }
        match choices.effort.as_deref() {
            Some("none") => body["think"] = false.into(),
            Some(effort) => body["think"] = effort.into(),
            None => {}
        }
        if features.contains(&Feature::Schema) {
            body["format"] = json!(request.schema);
        }
        body
    }

    /// No stream is asked for.
    fn absorb(&self, _: &mut StreamedReply, _: Value) {}

    fn reply(&self, json: &Value, _: &[Feature]) -> Result<ModelReply, ApiError> {
        let message = &json["message"];
        if !message.is_object() {
            return Err(misshapen("Ollama", json));
        }
        let reason = json["done_reason"].as_str().unwrap_or("no reason given");
        if json["done"] != true {
            return Err(unfinished(reason));
        }
        let calls = list(&message["tool_calls"]).iter().map(|call| ToolCall {
            id: string(&call["id"]),
            name: string(&call["function"]["name"]),
            input: call["function"]["arguments"].clone(),
        });
        let reply = ModelReply {
            text: string(&message["content"]),
            calls: calls.collect(),
            cut: reason == "length",
            ended: reason == "stop",
            raw: message.clone(),
            ..ModelReply::default()
        };
        if reply.is_blank() && !string(&message["thinking"]).trim().is_empty() {
            return Err(only_thinking());
        }
        Ok(reply)
    }

    fn usage(&self, json: &Value) -> Option<ReportedUsage> {
        // A count of zero is left out.
        Some(ReportedUsage::of(Tokens {
            input: count(&json["prompt_eval_count"]).unwrap_or(0),
            output: count(&json["eval_count"])?,
            ..Tokens::default()
        }))
    }
}

fn messages(request: &ModelRequest) -> Vec<Value> {
    let mut messages = Vec::new();
    let mut open_calls: &[Value] = &[];
    for message in &request.messages {
        match message {
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) if reply.raw.is_object() => {
                open_calls = list(&reply.raw["tool_calls"]);
                messages.push(reply.raw.clone());
            }
            Message::Assistant(reply) => {
                messages.push(json!({"role": "assistant", "content": reply.text}));
            }
            Message::ToolResults(results) => {
                for (result, call) in results.iter().zip(open_calls) {
                    messages.push(json!({
                        "role": "tool",
                        "tool_name": call["function"]["name"],
                        "tool_call_id": result.id,
                        "content": result.content,
                    }));
                }
            }
        }
    }
    if !request.images.is_empty()
        && let Some(first) = messages.first_mut()
    {
        first["images"] = request.images.iter().map(base64).collect();
    }
    if !request.system.is_empty() {
        messages.insert(0, json!({"role": "system", "content": request.system}));
    }
    messages
}
