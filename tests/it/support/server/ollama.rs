//! The server's side of Ollama's own chat API, as a translation to and from Chat Completions.

use serde_json::{Value, json};

use super::script::{list, text};
use super::wire::{Request, Response};

const BYTES_PER_TOKEN: usize = 4;

/// Like Ollama, it refuses a prompt that is too long only if it is told to, and otherwise drops the user's request.
pub fn as_chat(mut request: Request, context_tokens: usize) -> Result<Request, Response> {
    let refusal = |why: &str| Response::json(400, json!({"error": why}));
    let mut json: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    if json["stream"] != false {
        return Err(refusal("this server sends no streams"));
    }
    let mut messages = list(&json["messages"]).to_vec();
    if request.body.len() / BYTES_PER_TOKEN > context_tokens {
        if json["truncate"] == false {
            return Err(refusal("the input length exceeds the context length"));
        }
        messages.retain(|message| message["role"] != "user");
    }
    for message in &mut messages {
        for call in calls_in(message) {
            let arguments = &mut call["function"]["arguments"];
            if !arguments.is_object() {
                return Err(refusal("arguments: expected an object"));
            }
            *arguments = arguments.to_string().into();
        }
    }
    let chat = json!({
        "model": json["model"].take(),
        "messages": messages,
        "tools": json["tools"].take(),
        "max_tokens": json["options"]["num_predict"].take(),
    });
    request.path = "/v1/chat/completions".to_owned();
    request.body = chat.to_string().into_bytes();
    Ok(request)
}

pub fn from_chat(response: Response) -> Response {
    let Response::Whole {
        status: 200, body, ..
    } = response
    else {
        return response;
    };
    let mut chat: Value = serde_json::from_str(&body).unwrap_or_default();
    let mut message = chat["choices"][0]["message"].take();
    for call in calls_in(&mut message) {
        let arguments = &mut call["function"]["arguments"];
        *arguments = serde_json::from_str(&text(arguments)).unwrap_or_default();
    }
    let reply = json!({
        "message": message,
        "done": true,
        "done_reason": chat["choices"][0]["finish_reason"],
        "prompt_eval_count": chat["usage"]["prompt_tokens"],
        "eval_count": chat["usage"]["completion_tokens"],
    });
    Response::json(200, reply)
}

fn calls_in(message: &mut Value) -> impl Iterator<Item = &mut Value> {
    let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut);
    calls.into_iter().flatten()
}
