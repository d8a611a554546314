//! Turns a conversation into tokens and back, in SmolLM2's ChatML form.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use tokenizers::Tokenizer;

use crate::base::record::TrialError;
use crate::base::text::{self, shown};
use crate::model::{Message, ModelRequest};

/// What the model's own template puts in when there is no system prompt.
const USUAL_SYSTEM: &str = "You are a helpful AI assistant named SmolLM, trained by Hugging Face";

/// The request as turns that each start with their role. The last is the assistant's, left open.
pub fn turns(request: &ModelRequest) -> Result<Vec<String>, TrialError> {
    let no_tools = || TrialError::Stop("a local model cannot use tools".to_owned());
    if !request.tools.is_empty() {
        return Err(no_tools());
    }
    let turn = |role: &str, content: &str| format!("{role}\n{}", text::nfc(content));
    let mut turns = vec![turn(
        "system",
        if request.system.is_empty() {
            USUAL_SYSTEM
        } else {
            &request.system
        },
    )];
    for message in &request.messages {
        turns.push(match message {
            Message::User(content) => turn("user", content),
            Message::Assistant(reply) => turn("assistant", &reply.text),
            Message::ToolResults(_) => return Err(no_tools()),
        });
    }
    if !matches!(request.messages.last(), Some(Message::Assistant(_))) {
        turns.push(turn("assistant", ""));
    }
    Ok(turns)
}

pub struct ChatTemplate {
    tokenizer: Tokenizer,
    start_token: u32,
    pub end_token: u32,
}

impl ChatTemplate {
    pub fn load(path: &Path) -> Result<Self> {
        let mut tokenizer = Tokenizer::from_file(path)
            .map_err(|error| anyhow!("cannot load {}: {error}", shown(path)))?;
        // A marker typed in a skill or a request stays text, and cannot end its turn.
        tokenizer.set_encode_special_tokens(true);
        // A fine-tune's file often keeps these from training; they would silently reshape prompts.
        tokenizer
            .with_padding(None)
            .with_truncation(None)
            .map_err(anyhow::Error::from_boxed)?;
        let marker = |name| {
            let missing = || {
                format!(
                    "{} has no {name}: only models that chat as SmolLM2 does are supported",
                    shown(path)
                )
            };
            tokenizer.token_to_id(name).with_context(missing)
        };
        Ok(Self {
            start_token: marker("<|im_start|>")?,
            end_token: marker("<|im_end|>")?,
            tokenizer,
        })
    }

    pub fn encode(&self, turns: &[String]) -> tokenizers::Result<Vec<u32>> {
        let newline = self.tokenizer.encode_fast("\n", false)?;
        let mut tokens = Vec::new();
        for turn in turns {
            if !tokens.is_empty() {
                tokens.push(self.end_token);
                tokens.extend(newline.get_ids());
            }
            tokens.push(self.start_token);
            tokens.extend(self.tokenizer.encode_fast(turn.as_str(), false)?.get_ids());
        }
        Ok(tokens)
    }

    pub fn decode(&self, tokens: &[u32]) -> tokenizers::Result<String> {
        self.tokenizer.decode(tokens, true)
    }
}
