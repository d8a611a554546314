//! A judge that is not the model under test. A failure that stops the run names it, so that the other is not blamed.

use std::rc::Rc;

use async_trait::async_trait;
use serde_json::Value;

use super::{Agent, AgentTask, Prompt};
use crate::base::record::{Answer, TrialError};
use crate::model::{Image, ModelId};

pub struct OtherJudge {
    pub model: ModelId,
    pub agent: Rc<dyn Agent>,
}

impl OtherJudge {
    fn named_in(&self, error: TrialError) -> TrialError {
        match error {
            TrialError::Stop(_) | TrialError::Unavailable(_) => {
                error.map_message(|why| format!("the judge, {}, failed: {why}", self.model))
            }
            _ => error,
        }
    }
}

#[async_trait(?Send)]
impl Agent for OtherJudge {
    async fn perform(&self, task: &AgentTask<'_>) -> Result<Answer, TrialError> {
        let answer = self.agent.perform(task).await;
        answer.map_err(|error| self.named_in(error))
    }

    async fn complete(&self, prompt: &Prompt, seed: u64) -> Result<Answer, TrialError> {
        let answer = self.agent.complete(prompt, seed).await;
        answer.map_err(|error| self.named_in(error))
    }

    async fn complete_as(
        &self,
        prompt: &Prompt,
        schema: Value,
        images: Vec<Image>,
    ) -> Result<Answer, TrialError> {
        let answer = self.agent.complete_as(prompt, schema, images).await;
        answer.map_err(|error| self.named_in(error))
    }
}
