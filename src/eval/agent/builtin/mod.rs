//! The built-in agent: a tool loop that offers skills the way the real agents do.

mod conversation;
mod files;
mod prompt;
mod search;
mod tool_folders;

use std::time::Duration;

use async_trait::async_trait;

use super::{Agent, AgentTask, Prompt, TrialDirs, answer_from, first_request};
use crate::base::record::{Answer, TrialError};
use crate::base::sandbox::Sandbox;
use crate::model::{Image, ModelClient};
use conversation::BuiltinConversation;

pub use prompt::{fixed_bytes, tools};

pub struct BuiltinAgent {
    pub client: ModelClient,
    pub max_tokens: u32,
    /// Absent where no command is to run. The tool is still offered, so that the model sees the same prompt.
    pub sandbox: Option<Sandbox>,
    /// For one shell command.
    pub timeout: Duration,
    /// For the list of skills.
    pub list_budget: usize,
}

#[async_trait(?Send)]
impl Agent for BuiltinAgent {
    async fn perform(&self, task: &AgentTask<'_>) -> Result<Answer, TrialError> {
        BuiltinConversation::new(self, task).run().await
    }

    fn name_only(&self, dirs: &TrialDirs) -> Vec<String> {
        dirs.listing(self.list_budget).name_only
    }

    async fn complete(&self, prompt: &Prompt, seed: u64) -> Result<Answer, TrialError> {
        let request = first_request(&prompt.system, prompt.user.clone(), self.max_tokens, seed);
        self.client.call(&request).await.map(answer_from)
    }

    async fn complete_as(
        &self,
        prompt: &Prompt,
        schema: serde_json::Value,
        images: Vec<Image>,
    ) -> Result<Answer, TrialError> {
        let mut request = first_request(&prompt.system, prompt.user.clone(), self.max_tokens, 0);
        request.schema = Some(schema.into());
        request.images = images;
        self.client.call(&request).await.map(answer_from)
    }
}
