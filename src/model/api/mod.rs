//! The wire formats, a file each. They translate, and do no I/O.

mod chat;
mod chat_stream;
pub mod features;
mod messages;
mod ollama;
mod responses;
mod tools;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::api_error::{ApiError, Cause, quote};
use super::{Image, ModelId, ModelReply, ModelRequest, Provider, ToolSpec};
use crate::base::record::Tokens;
use features::Feature;
pub use tools::ToolRules;

pub trait Api {
    /// What it can ask for that not every server or model takes.
    fn features(&self) -> &'static [Feature];

    fn body(&self, request: &ModelRequest, choices: &RequestChoices, features: &[Feature])
    -> Value;

    /// What a request with these features names in its `anthropic-beta` header.
    fn beta(&self, _: &[Feature]) -> Option<&'static str> {
        None
    }

    /// Adds one event of a stream to the reply so far.
    fn absorb(&self, reply: &mut StreamedReply, event: Value);

    /// Reads the reply to a request that had these features.
    fn reply(&self, json: &Value, features: &[Feature]) -> Result<ModelReply, ApiError>;

    /// Apart from the reply, since an unusable reply is billed too.
    fn usage(&self, json: &Value) -> Option<ReportedUsage>;
}

/// A stream's events, put together as the reply that the server would have sent whole.
#[derive(Default)]
pub struct StreamedReply {
    pub json: Value,
    /// The model has begun to write or to think.
    pub has_output: bool,
    pub is_whole: bool,
}

pub struct ReportedUsage {
    pub tokens: Tokens,
    /// The charge itself, from servers that state it.
    pub cost_usd: Option<f64>,
    /// What the account's settings multiply the list price by.
    pub premium: f64,
}

impl ReportedUsage {
    fn of(tokens: Tokens) -> Self {
        Self {
            tokens,
            cost_usd: None,
            premium: 1.0,
        }
    }
}

/// What goes into every request to one model.
pub struct RequestChoices {
    pub model: ModelId,
    pub temperature: Option<f64>,
    pub effort: Option<String>,
}

impl RequestChoices {
    /// The request's tools as they are sent.
    fn tools(&self, request: &ModelRequest) -> impl Iterator<Item = ToolSpec> {
        let rules = ToolRules::of(&self.model);
        request.tools.iter().map(move |tool| rules.fit(tool))
    }
}

pub fn of(provider: Provider) -> Box<dyn Api> {
    match provider {
        Provider::Anthropic => Box::new(messages::MessagesApi),
        Provider::OpenAi => Box::new(responses::ResponsesApi),
        Provider::Ollama => Box::new(ollama::OllamaApi),
        provider => Box::new(chat::ChatApi {
            provider,
            invented_ids: 0.into(),
        }),
    }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A token count. Some servers write `512.0`; the cap keeps sums from wrapping.
fn count(value: &Value) -> Option<u64> {
    value
        .as_f64()
        .filter(|count| *count >= 0.0)
        .map(|count| u64::from(count as u32))
}

/// Splits an input count that includes the cached tokens, as OpenAI's do. Its imitators have their own names for them.
fn split_cached(input: u64, usage: &Value, details: &Value, output: u64) -> Tokens {
    const READS: &[&str] = &[
        "cached_tokens",
        "prompt_cache_hit_tokens",
        "cache_read_input_tokens",
    ];
    const WRITES: &[&str] = &["cache_write_tokens", "cache_creation_input_tokens"];
    let largest = |names: &[&str]| {
        let fields = names.iter().flat_map(|name| [&usage[name], &details[name]]);
        fields.filter_map(count).max().unwrap_or(0)
    };
    let cache_read = largest(READS).min(input);
    let cache_write = largest(WRITES).min(input - cache_read);
    Tokens {
        input: input - cache_read - cache_write,
        cache_read,
        cache_write,
        output,
    }
}

/// Arguments that are not JSON are the model's mistake, for the tool to report.
fn arguments(value: &Value) -> Value {
    match value.as_str().map(str::trim) {
        Some("") => serde_json::json!({}),
        Some(text) => serde_json::from_str(text).unwrap_or_else(|_| value.clone()),
        None => value.clone(),
    }
}

fn misshapen(api: &str, json: &Value) -> ApiError {
    Cause::Unusable.error(format!(
        "the reply is not in the {api} format: {}",
        quote(&json.to_string())
    ))
}

fn unfinished(reason: &str) -> ApiError {
    Cause::Unusable.error(format!("the reply is unfinished ({})", quote(reason)))
}

/// The text beside a lost call is no answer, and would count as a skill that did not load.
fn call_lost() -> ApiError {
    Cause::Unusable.error("the model called a tool, but the server did not pass the call on")
}

pub fn only_thinking() -> ApiError {
    Cause::Unusable.error("the reply holds the model's thinking and no answer")
}

/// `reason` is the provider's name for the filter, where it gives one.
fn filtered(reason: Option<&str>) -> ApiError {
    let reason = reason
        .map(|reason| format!(" ({})", quote(reason)))
        .unwrap_or_default();
    Cause::Request.error(format!(
        "the provider's content filter withheld the reply{reason}"
    ))
}

fn base64(image: &Image) -> String {
    BASE64_STANDARD.encode(&image.bytes)
}

fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.media_type, base64(image))
}

/// The field of an object. Unlike indexing, it cannot panic on what a server sent in place of one.
fn field<'a>(object: &'a mut Value, key: &str) -> &'a mut Value {
    if !object.is_object() {
        *object = Value::Object(Default::default());
    }
    &mut object[key]
}

fn append(text: &mut Value, more: &Value) {
    match (text, more.as_str()) {
        (Value::String(text), Some(more)) => text.push_str(more),
        (text, Some(more)) => *text = more.into(),
        (_, None) => {}
    }
}

fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        other => *other = vec![item].into(),
    }
}

/// Copies the fields of `newer` that are not null.
fn update(object: &mut Value, newer: &Value) {
    for (key, value) in newer.as_object().into_iter().flatten() {
        if !value.is_null() {
            *field(object, key) = value.clone();
        }
    }
}

/// Takes in a stream's later token counts. Some gateways end on zeros for what they counted at the start.
fn update_usage(usage: &mut Value, newer: &Value) {
    for (key, value) in newer.as_object().into_iter().flatten() {
        let known = field(usage, key);
        let is_blank = value.is_null() || value.as_f64() == Some(0.0);
        if value.is_object() {
            update_usage(known, value);
        } else if known.is_null() || !is_blank {
            *known = value.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::Message;

    #[test]
    fn a_schema_and_an_image_go_where_each_api_takes_them() {
        let schema = json!({"type": "object"});
        let request = ModelRequest {
            messages: vec![Message::User("Look.".into())],
            schema: Some(schema.clone().into()),
            images: vec![Image {
                media_type: "image/png",
                bytes: b"png".into(),
            }],
            ..ModelRequest::default()
        };
        let choices = RequestChoices {
            model: "compat/any".parse().unwrap(),
            temperature: None,
            effort: Some("low".into()),
        };
        let url = "data:image/png;base64,cG5n";
        for (provider, schema_at, image_at, image) in [
            (
                Provider::Anthropic,
                "/output_config/format/schema",
                "/messages/0/content/1/source/data",
                "cG5n",
            ),
            (
                Provider::OpenAi,
                "/text/format/schema",
                "/input/0/content/1/image_url",
                url,
            ),
            (Provider::Ollama, "/format", "/messages/0/images/0", "cG5n"),
            (
                Provider::Compat,
                "/response_format/json_schema/schema",
                "/messages/0/content/1/image_url/url",
                url,
            ),
        ] {
            let body = of(provider).body(&request, &choices, &[Feature::Schema, Feature::Images]);
            assert_eq!(
                (body.pointer(schema_at), body.pointer(image_at)),
                (Some(&schema), Some(&json!(image)))
            );
            assert!(
                body.to_string().contains("Look.") && body.to_string().contains("low"),
                "{body}"
            );
            assert_eq!(
                of(provider)
                    .body(&request, &choices, &[])
                    .pointer(schema_at),
                None
            );
        }
    }
}
