//! The built-in agent: a tool loop that offers skills the way the real agents do.

mod files;
mod prompt;
mod session;

use std::time::Duration;

use async_trait::async_trait;

use super::{Agent, Prompt, Task};
use crate::model::{Client, Message, Request};
use crate::record::{Answer, Cut, Failure};
use crate::sandbox::Sandbox;
use session::Session;

pub use prompt::fixed_bytes;

pub struct Builtin {
    pub client: Client,
    pub max_tokens: u32,
    /// Absent where no command is to run. The tool is still offered, so that the model sees the same prompt.
    pub sandbox: Option<Sandbox>,
    /// For one shell command.
    pub timeout: Duration,
}

#[async_trait(?Send)]
impl Agent for Builtin {
    async fn perform(&self, task: &Task<'_>) -> Result<Answer, Failure> {
        Session::new(self, task).run().await
    }

    async fn complete(&self, prompt: &Prompt<'_>) -> Result<Answer, Failure> {
        let messages = vec![Message::User(prompt.user.to_owned())];
        let request = Request {
            system: prompt.system.to_owned(),
            tools: Vec::new(),
            messages,
            max_tokens: self.max_tokens,
            seed: prompt.seed,
        };
        let reply = self.client.call(&request).await?;
        Ok(Answer {
            text: reply.text,
            cut: reply.cut.then_some(Cut::MaxTokens),
            spent: reply.spent,
            ..Answer::default()
        })
    }
}
