//! Notices when Ollama has cut a prompt to fit its context.

use std::cell::OnceCell;

use serde_json::Value;

use super::http::Connection;
use crate::base::record::TrialError;

/// Of English or Korean text. Code takes more tokens, so a prompt can be a little over unnoticed.
const BYTES_PER_TOKEN: usize = 4;
/// The least context that Ollama has ever given by default.
const SMALLEST_CONTEXT: usize = 2048;

/// Ollama cuts a long prompt and answers as if it had not, so a long skill would seem to do harm.
pub struct ContextWindow {
    model: String,
    tokens: OnceCell<usize>,
}

impl ContextWindow {
    pub fn of(model: &str) -> Self {
        Self {
            model: model.to_lowercase(),
            tokens: OnceCell::new(),
        }
    }

    /// Fails if a request of this size did not fit. Only a loaded model has a context, so call it after the reply.
    pub async fn check(
        &self,
        connection: &Connection,
        request_bytes: usize,
    ) -> Result<(), TrialError> {
        let needed = request_bytes / BYTES_PER_TOKEN;
        if needed <= SMALLEST_CONTEXT {
            return Ok(());
        }
        match self.tokens(connection).await {
            Some(tokens) if needed > tokens => Err(TrialError::Refused(format!(
                "Ollama cut a prompt of about {needed} tokens to fit a context of {tokens}; \
                 restart it with a higher OLLAMA_CONTEXT_LENGTH"
            ))),
            _ => Ok(()),
        }
    }

    /// `None` where the server does not say.
    async fn tokens(&self, connection: &Connection) -> Option<usize> {
        if let Some(tokens) = self.tokens.get() {
            return Some(*tokens);
        }
        let loaded: Value = serde_json::from_str(&connection.get("../../api/ps").await?).ok()?;
        let is_ours =
            |name: &str| name.trim_end_matches(":latest") == self.model.trim_end_matches(":latest");
        let mut models = loaded["models"].as_array()?.iter();
        let model = models.find(|model| {
            model["name"]
                .as_str()
                .is_some_and(|name| is_ours(&name.to_lowercase()))
        })?;
        let tokens = model["context_length"]
            .as_u64()
            .filter(|tokens| *tokens > 0)?;
        Some(*self.tokens.get_or_init(|| tokens as usize))
    }
}
