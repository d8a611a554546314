//! Asks a model for cases, and once more for those that were refused.

use super::batch::DraftBatch;
use super::{CaseCounts, CaseDraft, CaseDrafter, DrafterReply, prompt};
use crate::base::record::TrialError;
use crate::eval::ask::{self, Asker, Prompt};

/// About how long a case of each kind is, for the estimate.
const CASE_TOKENS: usize = 400;
const REQUEST_TOKENS: usize = 40;

impl CaseDrafter {
    /// Asks for `more` cases. `real` are masked requests from the logs, on which the skill loaded.
    pub fn prompt(&self, more: CaseCounts, real: &[String]) -> Prompt {
        self.prompt_after("", more, real)
    }

    /// Sends `prompt(more, real)`. If too few cases pass, it shows the model why, and asks for the rest.
    pub async fn draft(
        &self,
        asker: &Asker,
        more: CaseCounts,
        real: &[String],
    ) -> Result<CaseDraft, TrialError> {
        let mut batch = DraftBatch::new(self, more);
        let feedback = match read(asker.once(&self.prompt(more, real), 0).await?) {
            Ok(reply) => {
                if let Some(why) = reply.untestable() {
                    return Ok(CaseDraft::Untestable(why));
                }
                batch.take(&reply).await;
                batch.feedback()
            }
            Err(complaint) => format!("\nAn earlier reply could not be used: {complaint}\n"),
        };

        if !batch.is_enough() {
            let again = self.prompt_after(&feedback, batch.lacking(), real);
            match asker.once(&again, 1).await.map(read) {
                Ok(Ok(reply)) => match reply.untestable() {
                    Some(why) if !batch.is_usable() => return Ok(CaseDraft::Untestable(why)),
                    _ => batch.take(&reply).await,
                },
                // What the first reply gave is paid for.
                _ if batch.is_usable() => {}
                Ok(Err(complaint)) => return Err(ask::unusable_twice(&complaint)),
                Err(error) => return Err(error),
            }
        }
        batch
            .finish()
            .map_err(|complaint| ask::unusable_twice(&complaint))
    }

    /// Reads what `CaseDraft::as_reply` gave, without running anything.
    pub(super) fn read_again(&self, reply: &str, more: CaseCounts) -> Option<CaseDraft> {
        let reply: DrafterReply = serde_json::from_str(reply).ok()?;
        if let Some(why) = reply.untestable() {
            return Some(CaseDraft::Untestable(why));
        }
        let mut batch = DraftBatch::new(self, more);
        batch.take_again(&reply);
        batch.finish().ok()
    }

    fn prompt_after(&self, feedback: &str, more: CaseCounts, real: &[String]) -> Prompt {
        if self.requests_only {
            return self.requests_prompt(feedback, more);
        }
        let CaseCounts {
            should_trigger,
            should_not_trigger,
        } = more;
        let mut user = self.material().to_owned();
        user += &prompt::known_requests(&self.suite);
        user += &prompt::listed(
            "Its user really typed these. Prefer them, word for word, as should_trigger requests, \
             adding the files that they need; pass over any that cannot stand alone or does not \
             need the skill",
            real,
        );
        user += &prompt::listed(
            "Its user rejected these requests, so write none like them",
            &self.rejected,
        );
        user += &self.temptations();
        user += feedback;
        user += &format!(
            "\nWrite {should_trigger} should_trigger and {should_not_trigger} should_not_trigger."
        );
        let reply_tokens = CASE_TOKENS * should_trigger + REQUEST_TOKENS * should_not_trigger;
        Prompt {
            system: prompt::SYSTEM.to_owned(),
            user,
            reply_tokens: reply_tokens as u32,
            opening: match should_trigger {
                0 => r#"{"should_not_trigger": [""#,
                _ => r#"{"should_trigger": [{"request": ""#,
            },
        }
    }
}

fn read(reply: Result<String, String>) -> Result<DrafterReply, String> {
    ask::json(&reply?)
}
