//! One prompt to a model or an agent CLI, and a reply that can be used or an error.

mod cache;
mod interruption;
mod reply;
mod unfinished;

use std::cell::OnceCell;
use std::rc::Rc;

use futures_util::{StreamExt, stream};

pub use cache::ReplyCache;
pub use interruption::interruption;
pub use reply::{json, objects, unfenced};
pub use unfinished::{require_finished, require_unmasked};

use crate::base::record::TrialError;
use crate::base::text::{self, secrets};
use crate::eval::agent::Agent;
pub use crate::eval::agent::Prompt;

const AT_ONCE: usize = 4;
/// How much of a complaint about a reply the model is shown, and how much the user.
const COMPLAINT_CHARS: usize = 600;
const ERROR_CHARS: usize = 300;

pub struct Asker {
    agent: Rc<dyn Agent>,
}

impl Asker {
    pub fn new(agent: Rc<dyn Agent>) -> Self {
        Self { agent }
    }

    /// Asks, and once more if `read` refuses the reply. The model is shown `read`'s complaint, so word it as an
    /// instruction.
    pub async fn ask<T>(
        &self,
        question: &Prompt,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, TrialError> {
        let complaint = match self.once(question, 0).await?.and_then(|reply| read(&reply)) {
            Ok(value) => return Ok(value),
            Err(complaint) => text::clip(&complaint, COMPLAINT_CHARS),
        };
        let user = format!(
            "{}\n\nAn earlier reply to this could not be used: {complaint}\nAvoid that fault.",
            question.user
        );
        let again = Prompt {
            user,
            ..question.clone()
        };
        let reply = self.once(&again, 1).await?;
        reply
            .and_then(|reply| read(&reply))
            .map_err(|complaint| unusable_twice(&complaint))
    }

    /// Asks several at once; `read` is told which one a reply is to.
    pub async fn ask_all<T>(
        &self,
        questions: &[Prompt],
        read: impl Fn(usize, &str) -> Result<T, String>,
    ) -> Vec<Result<T, TrialError>> {
        let ask = async |index: usize| {
            self.ask(&questions[index], |reply| read(index, reply))
                .await
        };
        several(questions.len(), ask).await
    }

    /// The reply's text, or the complaint that it was cut.
    pub async fn once(
        &self,
        question: &Prompt,
        seed: u64,
    ) -> Result<Result<String, String>, TrialError> {
        let answer = self.agent.complete(question, seed).await?;
        Ok(match answer.cut {
            Some(_) => Err("it ran out of tokens before its end".to_owned()),
            None => Ok(secrets::scrub(&answer.text).into()),
        })
    }
}

/// Runs `ask` for each index below `count`, a few at once. A failure, or Ctrl-C, leaves the answers
/// that are already paid for.
pub async fn several<T>(
    count: usize,
    ask: impl AsyncFn(usize) -> Result<T, TrialError>,
) -> Vec<Result<T, TrialError>> {
    let stop = OnceCell::<TrialError>::new();
    let ask_unless_stopped = async |index: usize| {
        let answer = match stop.get() {
            Some(stop) => Err(stop.clone()),
            None => ask(index).await,
        };
        if let Err(failure @ (TrialError::Stop(_) | TrialError::Unavailable(_))) = &answer {
            stop.get_or_init(|| failure.clone());
        }
        (index, answer)
    };
    let mut answers: Vec<_> = (0..count)
        .map(|_| Err(TrialError::Error("interrupted".to_owned())))
        .collect();
    let asking = stream::iter(0..count)
        .map(ask_unless_stopped)
        .buffer_unordered(AT_ONCE);
    let finished: Vec<_> = asking.take_until(interruption()).collect().await;
    for (index, answer) in finished {
        answers[index] = answer;
    }
    answers
}

pub fn unusable_twice(complaint: &str) -> TrialError {
    let complaint = text::clip(&text::one_line(complaint), ERROR_CHARS);
    TrialError::Error(format!(
        "the model's reply was unusable twice ({complaint}); try a stronger --model"
    ))
}
