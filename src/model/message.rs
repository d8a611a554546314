//! A conversation, in terms that belong to no one API.

use std::sync::Arc;

use serde_json::Value;

use crate::base::record::Spent;

/// Everything a model is shown in one call.
///
/// Between the calls of one conversation, only append to `messages`: current
/// models refuse their own earlier thinking once anything before it changes.
#[derive(Clone, Debug, Default)]
pub struct ModelRequest {
    pub system: String,
    pub tools: Vec<ToolSpec>,
    pub messages: Vec<Message>,
    pub max_tokens: u32,
    /// The number of the try. Only `local/` samples with it.
    #[cfg_attr(
        not(feature = "local"),
        expect(dead_code, reason = "only the local model reads it")
    )]
    pub seed: u64,
    /// The JSON Schema that the reply is to follow. A server may ignore it, so read the reply leniently.
    pub schema: Option<Arc<Value>>,
    /// Shown with the first message of the user.
    pub images: Vec<Image>,
    /// Turns thinking on in the models that think only when asked.
    pub thinking: bool,
}

impl ModelRequest {
    /// Whether the model was shown `text`, leaving aside what it wrote itself.
    pub(super) fn holds(&self, text: &str) -> bool {
        self.system.contains(text)
            || self.messages.iter().any(|message| match message {
                Message::User(words) => words.contains(text),
                Message::Assistant(_) => false,
                Message::ToolResults(results) => {
                    results.iter().any(|result| result.content.contains(text))
                }
            })
    }
}

#[derive(Clone, Debug)]
pub struct Image {
    /// Such as `image/png`.
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its input.
    pub schema: Arc<Value>,
}

#[derive(Clone, Debug)]
pub enum Message {
    User(String),
    Assistant(ModelReply),
    /// One result for each call in the reply before it.
    ToolResults(Vec<ToolResult>),
}

#[derive(Clone, Debug, Default)]
pub struct ModelReply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// It ran out of tokens. A cut reply has no calls, as they may be partial. It has no text either
    /// if the model was still thinking.
    pub cut: bool,
    /// The model itself chose to end its turn.
    pub ended: bool,
    /// What this reply cost, retries included.
    pub spent: Spent,
    /// The turn as the API sent it, thinking included, to be sent back as is.
    pub raw: Value,
}

impl ModelReply {
    /// A turn written by us, such as a worked example.
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// It neither says nor calls anything, though it had the tokens to.
    pub(super) fn is_blank(&self) -> bool {
        !self.cut && self.text.trim().is_empty() && self.calls.is_empty()
    }
}

#[derive(Clone, Debug)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// A string, if the model's arguments were not JSON.
    pub input: Value,
}

#[derive(Clone, Debug)]
pub struct ToolResult {
    pub id: String,
    pub content: String,
    pub is_error: bool,
}
