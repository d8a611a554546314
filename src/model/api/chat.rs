//! The Chat Completions API, as the many servers that imitate it speak it.

use std::cell::Cell;
use std::iter::once;

use serde_json::{Value, json};

use super::{
    Api, Feature, ReportedUsage, RequestChoices, StreamedReply, arguments, call_lost, chat_stream,
    count, data_url, filtered, list, misshapen, only_thinking, split_cached, string, unfinished,
};
use crate::model::api_error::ApiError;
use crate::model::{Message, ModelId, ModelReply, ModelRequest, Provider, ToolCall, ToolSpec};

// Servers have their own words for why a reply ended. One that is not here is taken for the model's own choice.
const CUT: &[&str] = &[
    "length",
    "model_length",
    "max_tokens",
    "model_context_window_exceeded",
    "repetition",
];
const FILTERED: &[&str] = &[
    "content_filter",
    "content_filtered",
    "guardrail_intervened",
    "prohibited_content",
    "recitation",
    "refusal",
    "safety",
    "sensitive",
];
const BROKEN: &[&str] = &[
    "error",
    "abort",
    "network_error",
    "function_call_filter",
    "malformed_function_call",
];

pub struct ChatApi {
    pub provider: Provider,
    pub invented_ids: Cell<u64>,
}

impl ChatApi {
    /// Also mends `call`, which is sent back to the server with the next request.
    fn read_call(&self, call: &mut Value) -> ToolCall {
        // Gemini leaves ids empty, and a result needs one to answer to.
        if string(&call["id"]).is_empty() {
            self.invented_ids.update(|count| count + 1);
            call["id"] = format!("call_{}", self.invented_ids.get()).into();
        }
        // The index only tells a stream's pieces apart, and strict servers refuse to take it back.
        if let Some(fields) = call.as_object_mut() {
            fields.shift_remove("index");
        }
        ToolCall {
            id: string(&call["id"]),
            name: string(&call["function"]["name"]),
            input: arguments(&call["function"]["arguments"]),
        }
    }
}

impl Api for ChatApi {
    fn features(&self) -> &'static [Feature] {
        &[
            Feature::Streaming,
            Feature::Images,
            Feature::MaxTokens,
            Feature::CacheBreakpoint,
            Feature::Schema,
        ]
    }

    fn body(
        &self,
        request: &ModelRequest,
        choices: &RequestChoices,
        features: &[Feature],
    ) -> Value {
        let mut body = json!({"model": choices.model.id});
        let limit = if features.contains(&Feature::MaxTokens) {
            "max_tokens"
        } else {
            "max_completion_tokens"
        };
        body[limit] = request.max_tokens.into();
        if !request.tools.is_empty() {
            body["tools"] = tools(request, choices);
        }
        let asks_for_cache =
            features.contains(&Feature::CacheBreakpoint) && caches_on_request(&choices.model);
        body["messages"] = conversation(request, asks_for_cache).into();
        if let Some(temperature) = choices.temperature {
            body["temperature"] = temperature.into();
        }
        if let Some(effort) = &choices.effort {
            body["reasoning_effort"] = effort.as_str().into();
        }
        if features.contains(&Feature::Schema) {
            let schema = json!({"name": "reply", "schema": request.schema, "strict": true});
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        }
        if features.contains(&Feature::Streaming) {
            body["stream_options"] = json!({"include_usage": true});
        }
        body
    }

    fn absorb(&self, reply: &mut StreamedReply, event: Value) {
        chat_stream::absorb(reply, event);
    }

    fn reply(&self, json: &Value, _: &[Feature]) -> Result<ModelReply, ApiError> {
        let choice = &json["choices"][0];
        if !choice["error"].is_null() {
            return Err(ApiError::inside_success(&choice["error"]));
        }
        // Gemini adds its own reason after a colon.
        let reason = choice["finish_reason"].as_str().unwrap_or_default();
        let (finish, detail) = match reason.split_once(':') {
            Some((finish, detail)) => (finish, Some(detail)),
            None => (reason, None),
        };
        let finish = &*finish.to_lowercase();
        if BROKEN.contains(&finish) {
            return Err(unfinished(reason));
        }
        if FILTERED.contains(&finish) {
            return Err(filtered(detail));
        }
        if !choice["message"].is_object() {
            return Err(misshapen("Chat Completions", json));
        }
        let mut raw = choice["message"].clone();
        let mut calls = Vec::new();
        // Gemini ends a turn of calls with "stop", so only the calls can tell.
        if let Some(Value::Array(listed)) = raw.get_mut("tool_calls") {
            for call in listed {
                if !call["function"].is_object() {
                    return Err(misshapen("Chat Completions", json));
                }
                calls.push(self.read_call(call));
            }
        }
        if finish == "tool_calls" && calls.is_empty() {
            return Err(call_lost());
        }
        let reply = ModelReply {
            text: text(&raw),
            calls,
            cut: CUT.contains(&finish),
            ended: reason == "stop",
            raw,
            ..ModelReply::default()
        };
        if reply.is_blank() && has_thought(&reply.raw) {
            Err(only_thinking())
        } else {
            Ok(reply)
        }
    }

    fn usage(&self, json: &Value) -> Option<ReportedUsage> {
        let usage = &json["usage"];
        let input = count(&usage["prompt_tokens"])?;
        // Gemini bills its thinking, but counts it in the total alone.
        let rest = count(&usage["total_tokens"]).map(|total| total.saturating_sub(input));
        let output = count(&usage["completion_tokens"]).max(rest)?;
        let tokens = split_cached(input, usage, &usage["prompt_tokens_details"], output);
        let cost_usd = match self.provider {
            Provider::OpenRouter => openrouter_cost(usage),
            _ => None,
        };
        Some(ReportedUsage {
            cost_usd,
            ..ReportedUsage::of(tokens)
        })
    }
}

fn openrouter_cost(usage: &Value) -> Option<f64> {
    // With the user's own key at the vendor, `cost` is only OpenRouter's fee.
    let vendor = if usage["is_byok"] == true {
        usage["cost_details"]["upstream_inference_cost"].as_f64()?
    } else {
        0.0
    };
    let cost = usage["cost"].as_f64()? + vendor;
    if cost > 0.0 { Some(cost) } else { None }
}

pub(super) fn tools(request: &ModelRequest, choices: &RequestChoices) -> Value {
    let declare = |tool: ToolSpec| {
        let mut function = json!({"name": tool.name, "description": tool.description});
        if !tool.schema.is_null() {
            function["parameters"] = json!(tool.schema);
        }
        json!({"type": "function", "function": function})
    };
    choices.tools(request).map(declare).collect()
}

/// Whether OpenRouter caches this model's prompts only when asked. It caches other vendors' unasked.
fn caches_on_request(model: &ModelId) -> bool {
    model.is_resold_from("anthropic") || model.is_resold_from("qwen")
}

fn conversation(request: &ModelRequest, asks_for_cache: bool) -> Vec<Value> {
    let mut turns: Vec<Value> = request.messages.iter().flat_map(messages).collect();
    if !request.images.is_empty()
        && let Some(first) = turns.first_mut()
    {
        let text = json!({"type": "text", "text": first["content"]});
        let images = request.images.iter();
        let images =
            images.map(|image| json!({"type": "image_url", "image_url": {"url": data_url(image)}}));
        first["content"] = once(text).chain(images).collect();
    }
    // Writing to the cache costs extra, and pays only if a turn may follow.
    if asks_for_cache
        && !request.tools.is_empty()
        && let Some(last) = turns.last_mut()
    {
        cache_up_to(last);
    }
    if !request.system.is_empty() {
        let mut system = json!({"role": "system", "content": request.system});
        if asks_for_cache {
            cache_up_to(&mut system);
        }
        turns.insert(0, system);
    }
    turns
}

fn cache_up_to(message: &mut Value) {
    // Anthropic refuses an empty part.
    if let Some(text) = message["content"].as_str()
        && !text.trim().is_empty()
    {
        message["content"] =
            json!([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]);
    }
}

fn messages(message: &Message) -> Vec<Value> {
    match message {
        Message::User(text) => vec![json!({"role": "user", "content": text})],
        Message::Assistant(reply) if reply.raw.is_object() => vec![reply.raw.clone()],
        Message::Assistant(reply) => vec![json!({"role": "assistant", "content": reply.text})],
        Message::ToolResults(results) => results
            .iter()
            .map(|result| json!({"role": "tool", "tool_call_id": result.id, "content": result.content}))
            .collect(),
    }
}

fn text(message: &Value) -> String {
    let content = &message["content"];
    let refusal = message["refusal"].as_str().filter(|text| !text.is_empty());
    match content.as_str().filter(|text| !text.is_empty()).or(refusal) {
        Some(text) => text.to_owned(),
        None => list(content)
            .iter()
            .filter(|part| !is_thinking(part))
            .filter_map(|part| part["text"].as_str())
            .collect(),
    }
}

fn is_thinking(part: &Value) -> bool {
    part["type"] == "thinking" || part["type"] == "reasoning" || part["thought"] == true
}

fn has_thought(message: &Value) -> bool {
    const FIELDS: [&str; 4] = [
        "reasoning",
        "reasoning_content",
        "reasoning_details",
        "thinking",
    ];
    let is_filled = |value: &Value| !string(value).trim().is_empty() || !list(value).is_empty();
    let has_field = FIELDS.iter().any(|key| is_filled(&message[key]));
    has_field || list(&message["content"]).iter().any(is_thinking)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{CallOptions, Price, api};

    /// To a millionth of a dollar.
    fn cost(provider: Provider, price: Price, usage: Value) -> f64 {
        let usage = api::of(provider).usage(&json!({"usage": usage})).unwrap();
        (price.cost(&usage.tokens) * 1e6).round() / 1e6
    }

    #[test]
    fn cache_hits_are_read_under_each_servers_name_for_them() {
        let price = "1,2,0.1".parse().unwrap();
        for name in [
            "prompt_cache_hit_tokens",
            "cached_tokens",
            "cache_read_input_tokens",
        ] {
            let usage = json!({"prompt_tokens": 10_000, "completion_tokens": 0, name: 9000});
            assert_eq!(cost(Provider::Compat, price, usage), 0.0019, "{name}");
        }
    }

    #[test]
    fn a_long_prompt_and_hidden_thinking_are_priced() {
        let model = "gemini/gemini-3.1-pro-preview".parse().unwrap();
        let price = CallOptions::default().price_of(&model).unwrap();
        for (prompt, expected) in [(200_000, 0.412), (250_000, 1.018)] {
            let usage = json!({
                "prompt_tokens": prompt,
                "completion_tokens": 10,
                "total_tokens": prompt + 1000,
            });
            assert_eq!(cost(Provider::Gemini, price, usage), expected);
        }
    }
}
