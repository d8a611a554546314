//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::{Api, Choices, Usage, arguments, count, filtered, list, misshapen, split_cached, string};
use crate::model::fault::{Fault, quote};
use crate::model::{Message, Reply, Request, ToolCall};

pub struct Responses(pub(super) Choices);

impl Api for Responses {
    fn body(&self, request: &Request) -> Value {
        // Left to its default, `store` keeps the user's files with the vendor.
        let mut body = json!({"model": self.0.model, "max_output_tokens": request.max_tokens, "store": false});
        if !request.system.is_empty() {
            body["instructions"] = request.system.as_str().into();
        }
        if !request.tools.is_empty() {
            let tools = request.tools.iter().map(|tool| {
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
        body["input"] = request.messages.iter().flat_map(items).collect();
        if let Some(temperature) = self.0.temperature {
            body["temperature"] = temperature.into();
        }
        if let Some(effort) = &self.0.effort {
            body["reasoning"] = json!({"effort": effort});
        }
        body
    }

    fn reply(&self, json: &Value) -> Result<Reply, Fault> {
        let output = json["output"].as_array().ok_or_else(|| misshapen("Responses", json))?;
        let reason = json["incomplete_details"]["reason"].as_str();
        let cut = match (json["status"].as_str(), reason) {
            (Some("completed") | None, _) => false,
            (Some("incomplete"), Some("max_output_tokens")) => true,
            (Some("incomplete"), Some("content_filter")) => return Err(filtered()),
            (Some(status), _) => {
                return Err(Fault::passing(format!("the reply is unfinished ({})", quote(reason.unwrap_or(status)))));
            }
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
        Ok(Reply { text: parts.concat(), calls: calls.collect(), cut, raw: json["output"].clone(), ..Reply::default() })
    }

    fn has_ended(&self, json: &Value) -> bool {
        json["status"] == "completed"
    }

    fn usage(&self, json: &Value) -> Option<Usage> {
        let usage = &json["usage"];
        let (input, output) = (count(&usage["input_tokens"])?, count(&usage["output_tokens"])?);
        Some(Usage { tokens: split_cached(input, &usage["input_tokens_details"], output), cost_usd: None })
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
