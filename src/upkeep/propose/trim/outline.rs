//! Asks a model to divide a text into passages, and refuses an answer that does not fit the text.

use serde::{Deserialize, Serialize};

use super::blocks::{BlockText, TextBlock};
use crate::base::text::{self, secrets};
use crate::eval::ask::{self, Prompt};
use crate::library::Skill;

const SYSTEM: &str = include_str!("outline.txt");
const ON_A_MEMORY_DOC: &str = "\nThis file is a memory doc, which the agent reads whenever it works in a project. \
    Label a passage \"general\" also if the agent could find what it says in the project's repository, such as its \
    layout, its commands, its dependencies or a convention that the code shows. Its criteria then say what the work \
    gets right, with the facts spelt out. A fact that only people know is \"own\".\n";

/// A judge marks them all in one reply.
const MOST_CRITERIA: usize = 100;
const TOKENS_A_BLOCK: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PassageLabel {
    Own,
    Filler,
    General,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TextPassage {
    /// Its first and last lines, in the file as it was when it was outlined.
    pub from: usize,
    pub to: usize,
    pub label: PassageLabel,
    pub criteria: Vec<String>,
}

impl TextPassage {
    pub fn holds(&self, block: &TextBlock) -> bool {
        self.from <= block.from && block.to <= self.to
    }
}

#[derive(Deserialize)]
struct OutlineReply {
    passages: Vec<RepliedPassage>,
}

#[derive(Deserialize)]
struct RepliedPassage {
    from: usize,
    to: usize,
    label: PassageLabel,
    criteria: Option<Vec<String>>,
}

pub struct Outliner<'a> {
    pub skill: &'a Skill,
    pub text: &'a BlockText,
    /// The names of the files that the text can lead an agent to, and of the tools that its trials lack.
    pub beyond_trials: Vec<String>,
}

impl Outliner<'_> {
    pub fn question(&self) -> Prompt {
        let mut numbered = String::new();
        for (line, number) in self.skill.source.lines().zip(1..) {
            numbered += &format!("{number}: {line}\n");
        }
        let blocks = &self.text.blocks;
        let starts = Vec::from_iter(blocks.iter().map(|block| block.from.to_string()));
        let mut user = format!(
            "<file name=\"{}\">\n{}</file>\n\nBlocks start on these lines, so a passage must too: {}\n",
            self.skill.id,
            secrets::mask_credentials(&numbered),
            starts.join(", ")
        );
        if self.skill.is_memory_doc() {
            user += ON_A_MEMORY_DOC;
        }
        Prompt {
            system: SYSTEM.to_owned(),
            user,
            reply_tokens: (TOKENS_A_BLOCK * blocks.len()) as u32,
            opening: r#"{"passages": [{"from": "#,
        }
    }

    /// The passages in the order of the text. The error is a complaint to show the model.
    pub fn read(&self, reply: &str) -> Result<Vec<TextPassage>, String> {
        let mut replied = ask::json::<OutlineReply>(reply)?.passages;
        replied.sort_by_key(|passage| passage.from);
        let mut faults = Vec::from_iter(replied.iter().filter_map(|it| self.misfit(it)));
        for (one, next) in replied.iter().zip(replied.iter().skip(1)) {
            if next.from <= one.to {
                faults.push(format!(
                    "lines {}-{} and {}-{} overlap",
                    one.from, one.to, next.from, next.to
                ));
            }
        }
        if !faults.is_empty() {
            return Err(faults.join("; "));
        }

        let mut passages = Vec::new();
        for passage in replied {
            passages.push(self.vetted(passage)?);
        }
        passages.retain(|passage| self.text.blocks.iter().any(|block| passage.holds(block)));
        let criteria: usize = passages.iter().map(|it| it.criteria.len()).sum();
        if passages.is_empty() {
            return Err("it has no passage".to_owned());
        }
        if criteria > MOST_CRITERIA {
            return Err(format!(
                "it has {criteria} criteria, and {MOST_CRITERIA} is the most; label the shortest passages \"own\""
            ));
        }
        Ok(passages)
    }

    /// Why the range is not whole blocks of the file.
    fn misfit(&self, &RepliedPassage { from, to, .. }: &RepliedPassage) -> Option<String> {
        let lines = self.skill.source.lines().count();
        if from > to {
            return Some(format!("lines {from}-{to} end before they start"));
        }
        if from == 0 || to > lines {
            return Some(format!(
                "lines {from}-{to} lie outside the file, which has lines 1-{lines}"
            ));
        }
        let is_split = |block: &&TextBlock| {
            let starts_inside = block.from < from && from <= block.to;
            let ends_inside = block.from <= to && to < block.to;
            starts_inside || ends_inside
        };
        let block = self.text.blocks.iter().find(is_split)?;
        Some(format!(
            "lines {from}-{to} split the block on lines {}-{}",
            block.from, block.to
        ))
    }

    fn vetted(&self, replied: RepliedPassage) -> Result<TextPassage, String> {
        let RepliedPassage {
            from, to, label, ..
        } = replied;
        let mut criteria = Vec::from_iter(
            replied
                .criteria
                .iter()
                .flatten()
                .map(|it| text::one_line(it)),
        );
        criteria.retain(|criterion| !criterion.is_empty());
        let own = TextPassage {
            from,
            to,
            label: PassageLabel::Own,
            criteria: Vec::new(),
        };
        if label == PassageLabel::Own || self.must_stay(&own) {
            return Ok(own);
        }
        if label == PassageLabel::General && criteria.is_empty() {
            return Err(format!(
                "lines {from}-{to} are general, and have no criteria"
            ));
        }
        Ok(TextPassage {
            label,
            criteria,
            ..own
        })
    }

    /// Whether more hangs on the passage than the model was shown, or than a trial of the body could show.
    fn must_stay(&self, passage: &TextPassage) -> bool {
        let leads_elsewhere = |block: &TextBlock| {
            // A comment is for people or their tools.
            let is_a_comment = block.text.starts_with("<!--");
            let mut names = self.beyond_trials.iter();
            block.holds_a_link || is_a_comment || names.any(|name| block.text.contains(name))
        };
        let blocks = &self.text.blocks;
        let lacks_a_description =
            !self.skill.is_memory_doc() && self.skill.document.text("description").is_none();
        let is_the_description =
            lacks_a_description && blocks.first().is_some_and(|first| passage.holds(first));
        passage.from < self.text.body_line
            || is_the_description
            || blocks
                .iter()
                .any(|it| passage.holds(it) && leads_elsewhere(it))
    }
}
