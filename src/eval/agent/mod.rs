//! Agents: each does one request in a fresh config dir. None of them scores.

mod builtin;
mod external;
mod install_paths;
mod kind;
mod memory;
mod other_judge;
mod routing;
mod skill_text;
mod trial_dirs;
mod user;

use async_trait::async_trait;
use serde_json::Value;

use crate::base::record::{Answer, LimitHit, TrialError};
use crate::library::cases::ScriptedTool;
use crate::model::{Image, Message, ModelReply, ModelRequest};

pub use external::serve_tools;
pub use kind::AgentKind;
pub use other_judge::OtherJudge;
pub use trial_dirs::TrialDirs;
pub use user::{TrialUser, exchanges};

#[async_trait(?Send)]
pub trait Agent {
    /// Does one request. Dropping the future ends everything that it started.
    async fn perform(&self, task: &AgentTask<'_>) -> Result<Answer, TrialError>;

    /// The ids of the skills in `dirs` that it lists without their descriptions.
    fn name_only(&self, _: &TrialDirs) -> Vec<String> {
        Vec::new()
    }

    /// Answers one prompt with no tools and no skills, for judging and drafting. Only a local model uses `seed`.
    async fn complete(&self, prompt: &Prompt, seed: u64) -> Result<Answer, TrialError>;

    /// As `complete`, where the API can hold the reply to a JSON `schema` and show `images`.
    async fn complete_as(
        &self,
        prompt: &Prompt,
        _schema: Value,
        _images: Vec<Image>,
    ) -> Result<Answer, TrialError> {
        // A seed of its own each time, or a local model would repeat an unreadable reply.
        self.complete(prompt, fastrand::u64(..)).await
    }
}

pub struct AgentTask<'a> {
    pub dirs: &'a TrialDirs,
    pub request: &'a str,
    pub user: &'a TrialUser<'a>,
    pub tools: &'a [ScriptedTool],
    /// The ids of staged skills whose bodies the agent has from the start.
    pub preload: &'a [String],
    /// End the trial as soon as this happens.
    pub stop_at: Option<AwaitedLoad<'a>>,
    pub max_turns: u32,
    /// Differs between the tries of a case, for a model that samples in this process.
    pub seed: u64,
}

impl AgentTask<'_> {
    /// Whether the skill that ends this trial has loaded.
    fn is_decided(&self, answer: &Answer) -> bool {
        let mut loaded = answer.loaded.iter();
        match self.stop_at {
            None => false,
            Some(AwaitedLoad::Of(id)) => loaded.any(|loaded| loaded == id),
            Some(AwaitedLoad::AnyBut(ids)) => loaded.any(|loaded| !ids.contains(loaded)),
        }
    }
}

/// The load that ends a trial. Skills are known by their ids.
#[derive(Clone, Copy)]
pub enum AwaitedLoad<'a> {
    Of(&'a str),
    AnyBut(&'a [String]),
}

#[derive(Clone, Debug, Default)]
pub struct Prompt {
    pub system: String,
    pub user: String,
    /// About how long a good reply is, for the estimate.
    pub reply_tokens: u32,
    /// How every good reply starts, such as `{"name": "`. A small local model is handed it, and keeps to a format
    /// far better for that.
    pub opening: &'static str,
}

impl Prompt {
    /// A little over its size on the wire.
    pub fn bytes(&self) -> usize {
        // For the fields that an API puts around the two texts.
        const WRAPPING_BYTES: usize = 400;
        let texts = serde_json::json!([self.system, self.user]).to_string();
        texts.len() + WRAPPING_BYTES
    }
}

/// The start of a conversation, with no tools.
fn first_request(system: &str, user: String, max_tokens: u32, seed: u64) -> ModelRequest {
    ModelRequest {
        system: system.to_owned(),
        messages: vec![Message::User(user)],
        max_tokens,
        seed,
        ..ModelRequest::default()
    }
}

fn answer_from(reply: ModelReply) -> Answer {
    Answer {
        text: reply.text,
        cut: reply.cut.then_some(LimitHit::MaxTokens),
        spent: reply.spent,
        ..Answer::default()
    }
}
