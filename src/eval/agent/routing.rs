//! The agent for models without tools: one turn picks a skill, the next answers with its body.

use std::path::Path;

use async_trait::async_trait;

use super::{Agent, AgentTask, Prompt, answer_from, first_request};
use crate::base::record::{Answer, LimitHit, TranscriptStep, TrialError};
use crate::base::text::folder::{FolderListing, slashed};
use crate::base::text::{self, SizeLimit};
use crate::library::Skill;
use crate::model::{Message, ModelClient, ModelReply, ModelRequest};

const ANSWERING: &str = "You are a helpful assistant. Answer briefly.";
const ROUTING: &str =
    "Say what the request is about. Then name the skill that is about the same thing, or none.";

/// A request, its topic, and whether the skill fits it.
type RoutingExample = (&'static str, &'static str, bool);

/// Skills with their descriptions and worked examples. A small model that is asked for the name at
/// once tends to repeat the only one it has seen; naming the topic first makes it read the request.
const EXAMPLES: [(&str, &str, &[RoutingExample]); 3] = [
    (
        "recipes",
        "Suggests recipes. Use when the user asks what to cook.",
        &[
            ("What can I make with eggs and rice?", "cooking", true),
            ("Why is the sky blue?", "physics", false),
        ],
    ),
    (
        "gardening",
        "Use for questions about growing plants.",
        &[
            ("Write a letter to my landlord.", "a letter", false),
            ("When should I prune my roses?", "plants", true),
        ],
    ),
    (
        "regex-help",
        "Writes and explains regular expressions.",
        &[
            ("Plan a weekend in Rome.", "travel", false),
            (
                "Write a pattern that matches dates.",
                "a regular expression",
                true,
            ),
            ("Install Node on my laptop.", "installing software", false),
        ],
    ),
];

/// A `--max-tokens` this high, as the default is, is meant for hosted models. A small one that
/// starts to repeat itself would take an hour to reach it, so it gets `ANSWER_TOKENS`.
const HOSTED_TOKENS: u32 = 8192;
const ANSWER_TOKENS: u32 = 256;
const TOPIC_TOKENS: u32 = 24;
/// A reply to a prompt may be twice as long as a good one, which is taken to have at least this many tokens.
const LEAST_REPLY_TOKENS: u32 = 100;
/// How much of a case's files is put in the prompt.
const FILE_BYTES: u64 = 4096;

pub struct RoutingAgent {
    pub client: ModelClient,
    pub max_tokens: u32,
}

impl RoutingAgent {
    /// The skill that the model picks. The turn stays out of the transcript, which a judge reads.
    async fn route<'a>(
        &self,
        task: &AgentTask<'a>,
        answer: &mut Answer,
    ) -> Result<Option<&'a Skill>, TrialError> {
        let staged = task.dirs.skills.iter().map(|bundle| &bundle.skill);
        let offered: Vec<_> = staged
            .filter(|skill| skill.is_listed() && !task.preload.contains(&skill.id))
            .collect();
        let Some(longest_id) = offered.iter().map(|skill| skill.id.len()).max() else {
            return Ok(None);
        };

        let mut messages = worked_examples();
        let menu = menu(
            offered
                .iter()
                .map(|skill| (skill.id.as_str(), skill.description.as_str())),
        );
        messages.push(Message::User(format!(
            "{menu}Request: {}",
            task.request.trim()
        )));
        messages.push(Message::Assistant(ModelReply::text("Topic:")));
        let max_tokens = TOPIC_TOKENS + longest_id as u32;
        let request = ModelRequest {
            system: ROUTING.to_owned(),
            messages,
            max_tokens,
            seed: task.seed,
            ..ModelRequest::default()
        };
        let reply = self.client.call(&request).await?;
        answer.spent += reply.spent;

        let named = named(&reply.text);
        let skill = task
            .dirs
            .skill(named)
            .or_else(|| task.dirs.skill(&named.to_lowercase()));
        Ok(skill.filter(|skill| offered.iter().any(|other| other.id == skill.id)))
    }

    /// Gets the next reply into `answer`, and adds it to the conversation.
    async fn respond(
        &self,
        request: &mut ModelRequest,
        answer: &mut Answer,
    ) -> Result<(), TrialError> {
        let reply = self.client.call(request).await?;
        answer.spent += reply.spent;
        answer.text = reply.text.trim().to_owned();
        answer.cut = reply.cut.then_some(LimitHit::MaxTokens);
        answer.transcript.push(TranscriptStep::Assistant {
            text: answer.text.clone(),
        });
        request.messages.push(Message::Assistant(reply));
        Ok(())
    }
}

#[async_trait(?Send)]
impl Agent for RoutingAgent {
    async fn perform(&self, task: &AgentTask<'_>) -> Result<Answer, TrialError> {
        let mut answer = Answer {
            transcript: vec![TranscriptStep::User {
                text: task.request.to_owned(),
            }],
            ..Answer::default()
        };
        if let Some(skill) = self.route(task, &mut answer).await? {
            answer.loaded.push(skill.id.clone());
            answer.transcript.push(TranscriptStep::Load {
                skill: skill.id.clone(),
            });
        }
        // Nothing loads after the routing turn, so a trial of triggering alone is decided either way.
        if task.stop_at.is_some() {
            return Ok(answer);
        }

        let max_tokens = if self.max_tokens < HOSTED_TOKENS {
            self.max_tokens
        } else {
            ANSWER_TOKENS
        };
        let mut request = first_request(
            ANSWERING,
            opening(task, &mut answer)?,
            max_tokens,
            task.seed,
        );
        self.respond(&mut request, &mut answer).await?;
        for turns in 1.. {
            answer.turns = Some(turns);
            let Some(reply) = task.reply(&answer).await? else {
                break;
            };
            if turns >= task.max_turns {
                answer.cut = Some(LimitHit::MaxTurns);
                break;
            }
            answer.transcript.push(TranscriptStep::User {
                text: reply.clone(),
            });
            request.messages.push(Message::User(reply));
            self.respond(&mut request, &mut answer).await?;
        }
        Ok(answer)
    }

    async fn complete(&self, prompt: &Prompt, seed: u64) -> Result<Answer, TrialError> {
        // A small model that starts to ramble would go on for an hour.
        let max_tokens = self
            .max_tokens
            .min(prompt.reply_tokens.max(LEAST_REPLY_TOKENS) * 2);
        let mut request = first_request(&prompt.system, prompt.user.clone(), max_tokens, seed);
        if !prompt.opening.is_empty() {
            request
                .messages
                .push(Message::Assistant(ModelReply::text(prompt.opening)));
        }
        let mut answer = answer_from(self.client.call(&request).await?);
        answer.text.insert_str(0, prompt.opening);
        Ok(answer)
    }
}

fn worked_examples() -> Vec<Message> {
    let mut messages = Vec::new();
    for (name, description, examples) in EXAMPLES {
        let mut menu = menu([(name, description)]);
        for &(request, topic, fits) in examples {
            let choice = if fits { name } else { "none" };
            messages.push(Message::User(format!(
                "{}Request: {request}",
                std::mem::take(&mut menu)
            )));
            messages.push(Message::Assistant(ModelReply::text(format!(
                "Topic: {topic}. Skill: {choice}"
            ))));
        }
    }
    messages
}

fn menu<'a>(skills: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let lines: String = skills
        .into_iter()
        .map(|(name, description)| format!("- {name}: {description}\n"))
        .collect();
    format!("Skills:\n{lines}")
}

/// The name in a routing reply, or nothing.
fn named(reply: &str) -> &str {
    let rest = reply
        .split_once("Skill:")
        .map_or("", |(_, rest)| rest.trim_start());
    let sentence = rest
        .split(['\n', ',', '('])
        .flat_map(|part| part.split(". "))
        .next()
        .unwrap_or_default();
    sentence.trim_matches([' ', '.', '`', '*', '"'])
}

/// The user's first turn: the memory docs, the skills' bodies, the case's files, then the request. It names no temp
/// dir, so that the tries of a case are the same prompt.
fn opening(task: &AgentTask, answer: &mut Answer) -> Result<String, TrialError> {
    let mut parts = Vec::new();
    if !task.dirs.memory.is_empty() {
        parts.push(task.dirs.memory_text().trim_end().to_owned());
    }
    let in_use = |id| task.preload.contains(id) || answer.loaded.contains(id);
    for bundle in &task.dirs.skills {
        let skill = &bundle.skill;
        if !in_use(&skill.id) {
            continue;
        }
        let body = skill.document.body.trim();
        let files = &bundle.files.files;
        if files
            .iter()
            .any(|(place, _)| body.contains(&slashed(place)))
        {
            let lacked = format!("a tool to open the files of {}", skill.id);
            answer.lacked.push(lacked);
        }
        parts.push(body.replace("$ARGUMENTS", task.request));
    }
    parts.extend(quoted_files(&task.dirs.work, answer)?);
    for tool in task.tools {
        answer.lacked.push(format!("a way to call `{}`", tool.name));
    }
    parts.push(task.request.trim().to_owned());
    Ok(parts.join("\n\n"))
}

/// The files in `work` that fit in the prompt. If any does not, `answer` notes that.
fn quoted_files(work: &Path, answer: &mut Answer) -> Result<Vec<String>, TrialError> {
    let mut quoted = Vec::new();
    let hidden = |place: &Path| place.starts_with(".git");
    let listing = FolderListing::of(work, work, &hidden)
        .map_err(|problem| TrialError::Error(problem.to_string()))?;
    let mut room = FILE_BYTES;
    let mut all_shown = true;
    for (place, source) in &listing.files {
        let name = slashed(place);
        if let Ok(metadata) = source.metadata()
            && let size = metadata.len() + name.len() as u64
            && size <= room
            && let Ok(content) = text::read(source, SizeLimit::CASES)
        {
            room -= size;
            quoted.push(format!("{name}:\n```\n{}\n```", content.trim_end()));
        } else {
            all_shown = false;
        }
    }
    if !all_shown {
        answer
            .lacked
            .push("a tool to read large or binary files".to_owned());
    }
    Ok(quoted)
}

#[cfg(test)]
mod tests {
    use super::named;

    #[test]
    fn only_the_name_after_the_topic_counts() {
        assert_eq!(named(" pdf. Skill: none"), "none");
        assert_eq!(named(" files. Skill: `next.js`. It fits."), "next.js");
        assert_eq!(named(" files. Skill: docs:pdf\nTopic: more"), "docs:pdf");
        assert_eq!(named(" pdf"), "");
    }
}
