//! One prompt to a model or an agent CLI, and a reply that can be used or an error.

mod estimate;
mod reply;

use std::rc::Rc;

pub use estimate::Estimate;
pub use reply::{json, unfenced};

use crate::agent::{Agent, Prompt};
use crate::model::{Client, Message, Reply, Request};
use crate::record::Failure;
use crate::text::{self, secrets};

#[derive(Clone, Debug, Default)]
pub struct Question {
    pub system: String,
    pub user: String,
    /// About how long a good reply is, for the estimate.
    pub reply_tokens: u32,
    /// How every good reply starts, such as `{"name": "`. A small local model is handed it, and keeps to a format
    /// far better for that.
    pub opening: &'static str,
}

impl Question {
    /// A little over its size on the wire.
    pub fn bytes(&self) -> usize {
        serde_json::json!([self.system, self.user]).to_string().len() + 400
    }
}

pub enum Asker {
    Model { client: Client, max_tokens: u32 },
    Cli(Rc<dyn Agent>),
}

impl Asker {
    pub fn model(client: Client, max_tokens: u32) -> Self {
        Self::Model { client, max_tokens }
    }

    /// Asks, and once more if `read` refuses the reply. The model is shown `read`'s complaint, so word it as an
    /// instruction.
    pub async fn ask<T>(&self, question: &Question, read: impl Fn(&str) -> Result<T, String>) -> Result<T, Failure> {
        let complaint = match self.once(question, &question.user, 0).await?.and_then(|reply| read(&reply)) {
            Ok(value) => return Ok(value),
            Err(complaint) => text::clip(&complaint, 600),
        };
        let again =
            format!("{}\n\nAn earlier reply to this could not be used: {complaint}\nAvoid that fault.", question.user);
        self.once(question, &again, 1).await?.and_then(|reply| read(&reply)).map_err(|complaint| {
            let complaint = text::clip(&text::one_line(&complaint), 300);
            Failure::Error(format!("the model's reply was unusable twice ({complaint}); try a stronger --model"))
        })
    }

    /// The reply's text, or the complaint that it was cut.
    async fn once(&self, question: &Question, user: &str, seed: u64) -> Result<Result<String, String>, Failure> {
        let (text, cut) = match self {
            Self::Cli(agent) => {
                let answer = agent.complete(&Prompt { system: &question.system, user, seed }).await?;
                (answer.text, answer.cut.is_some())
            }
            Self::Model { client, max_tokens } => {
                let mut request = Request {
                    system: question.system.clone(),
                    messages: vec![Message::User(user.to_owned())],
                    max_tokens: *max_tokens,
                    seed,
                    ..Request::default()
                };
                let mut opening = "";
                if client.spec().is_local() {
                    // A small model that starts to ramble would go on for an hour.
                    request.max_tokens = request.max_tokens.min(question.reply_tokens.max(100) * 2);
                    opening = question.opening;
                }
                if !opening.is_empty() {
                    request.messages.push(Message::Assistant(Reply::text(opening)));
                }
                let reply = client.call(&request).await?;
                (format!("{opening}{}", reply.text), reply.cut)
            }
        };
        Ok(if cut { Err("it ran out of tokens before its end".to_owned()) } else { Ok(secrets::scrub(&text).into()) })
    }
}
