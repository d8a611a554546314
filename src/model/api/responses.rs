//! OpenAI's Responses API.

use std::iter::once;

use serde_json::{Value, json};

use super::{
    Api, Feature, ReportedUsage, RequestChoices, StreamedReply, arguments, count, data_url, field,
    filtered, list, misshapen, only_thinking, push, split_cached, string, unfinished,
};
use crate::model::api_error::ApiError;
use crate::model::{Message, ModelReply, ModelRequest, ToolCall};

pub struct ResponsesApi;

impl Api for ResponsesApi {
    fn features(&self) -> &'static [Feature] {
        &[
            Feature::Streaming,
            Feature::Images,
            Feature::ServiceTier,
            Feature::CacheBreakpoint,
            Feature::EncryptedReasoning,
            Feature::Schema,
        ]
    }

    fn body(
        &self,
        request: &ModelRequest,
        choices: &RequestChoices,
        features: &[Feature],
    ) -> Value {
        // Left to its default, `store` keeps the user's files with the vendor.
        let mut body = json!({"model": choices.model.id, "max_output_tokens": request.max_tokens, "store": false});
        // A project's own default may be a tier that costs twice the list price.
        if features.contains(&Feature::ServiceTier) {
            body["service_tier"] = "default".into();
        }
        let mut input: Vec<Value> = request.messages.iter().flat_map(items).collect();
        if !request.images.is_empty()
            && let Some(first) = input.first_mut()
        {
            let images = request.images.iter();
            let images =
                images.map(|image| json!({"type": "input_image", "image_url": data_url(image), "detail": "high"}));
            let text = json!({"type": "input_text", "text": first["content"]});
            first["content"] = once(text).chain(images).collect();
        }
        if !request.system.is_empty() && features.contains(&Feature::CacheBreakpoint) {
            // OpenAI's own breakpoint is at the last message, so each trial would pay to write the shared prefix again.
            let text = json!({"type": "input_text", "text": request.system, "prompt_cache_breakpoint": {"mode": "explicit"}});
            input.insert(0, json!({"role": "developer", "content": [text]}));
            // OpenAI's own breakpoint pays only if a turn may follow.
            if request.tools.is_empty() {
                body["prompt_cache_options"] = json!({"mode": "explicit"});
            }
        } else if !request.system.is_empty() {
            body["instructions"] = request.system.as_str().into();
        }
        if !request.tools.is_empty() {
            let tools = choices.tools(request).map(|tool| {
                json!({
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.schema,
                    // Strict mode would make every optional parameter required.
                    "strict": false,
                })
            });
            body["tools"] = tools.collect();
        }
        body["input"] = input.into();
        // With nothing stored, Azure can take the model's reasoning back only if it was asked to send it.
        if features.contains(&Feature::EncryptedReasoning) {
            body["include"] = json!(["reasoning.encrypted_content"]);
        }
        if let Some(temperature) = choices.temperature {
            body["temperature"] = temperature.into();
        }
        if let Some(effort) = &choices.effort {
            body["reasoning"] = json!({"effort": effort});
        }
        if features.contains(&Feature::Schema) {
            body["text"] = json!({"format": {"type": "json_schema", "name": "reply", "schema": request.schema, "strict": true}});
        }
        body
    }

    /// The last event holds the whole reply, so the deltas are not needed.
    fn absorb(&self, reply: &mut StreamedReply, mut event: Value) {
        let kind = string(&event["type"]);
        reply.has_output |= event.get("output_index").is_some();
        match kind.as_str() {
            "response.output_item.done" => {
                push(field(&mut reply.json, "output"), event["item"].take())
            }
            "response.completed" | "response.incomplete" | "response.failed" => {
                let mut whole = event["response"].take();
                // Some gateways leave out the items that they have sent already.
                if list(&whole["output"]).is_empty() && reply.json["output"].is_array() {
                    *field(&mut whole, "output") = reply.json["output"].take();
                }
                reply.json = whole;
                reply.is_whole = true;
            }
            _ => {}
        }
    }

    fn reply(&self, json: &Value, _: &[Feature]) -> Result<ModelReply, ApiError> {
        let output = json["output"]
            .as_array()
            .ok_or_else(|| misshapen("Responses", json))?;
        let reason = json["incomplete_details"]["reason"].as_str();
        let cut = match (json["status"].as_str(), reason) {
            (Some("completed") | None, _) => false,
            (Some("incomplete"), Some("max_output_tokens")) => true,
            (Some("incomplete"), Some("content_filter")) => return Err(filtered(None)),
            (Some(status), _) => return Err(unfinished(reason.unwrap_or(status))),
        };
        let of_type = |kind: &'static str| output.iter().filter(move |item| item["type"] == kind);
        // Commentary is what the model says while it works, not its answer.
        let has_answer = of_type("message").any(|item| item["phase"] != "commentary");
        let parts: Vec<&str> = of_type("message")
            .filter(|item| !has_answer || item["phase"] != "commentary")
            .flat_map(|item| list(&item["content"]))
            .filter_map(|part| part["text"].as_str().or(part["refusal"].as_str()))
            .collect();
        let calls = of_type("function_call").map(|item| ToolCall {
            id: string(&item["call_id"]),
            name: string(&item["name"]),
            input: arguments(&item["arguments"]),
        });
        let reply = ModelReply {
            text: parts.concat(),
            calls: calls.collect(),
            cut,
            ended: json["status"] == "completed",
            raw: json["output"].clone(),
            ..ModelReply::default()
        };
        // Hidden thinking comes before every reply, even a deliberate silence.
        let is_shown =
            |item: &Value| !list(&item["summary"]).is_empty() || !list(&item["content"]).is_empty();
        if of_type("reasoning").any(is_shown) && reply.is_blank() {
            Err(only_thinking())
        } else {
            Ok(reply)
        }
    }

    fn usage(&self, json: &Value) -> Option<ReportedUsage> {
        let usage = &json["usage"];
        let input = count(&usage["input_tokens"])?;
        let output = count(&usage["output_tokens"])?;
        let tokens = split_cached(input, usage, &usage["input_tokens_details"], output);
        Some(ReportedUsage::of(tokens))
    }
}

fn items(message: &Message) -> Vec<Value> {
    match message {
        Message::User(text) => vec![json!({"role": "user", "content": text})],
        Message::Assistant(reply) => match reply.raw.as_array() {
            Some(items) => items.clone(),
            None => vec![json!({"role": "assistant", "content": reply.text})],
        },
        Message::ToolResults(results) => results
            .iter()
            .map(|result| json!({"type": "function_call_output", "call_id": result.id, "output": result.content}))
            .collect(),
    }
}
