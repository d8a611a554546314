//! A model's opinion of how well a skill is written. It is no measurement, and decides nothing.

mod rubric;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use rubric::{AXES, POINTS};

use crate::base::text::{self, SizeLimit};
use crate::eval::ask::{self, Prompt};
use crate::library::{SKILL_FILE, SkillBundle};

/// The most that is shown of a skill's other files, together. SKILL.md is always shown whole.
const OTHER_FILES_CHARS: usize = 40_000;
const MOST_FILES: usize = 200;

#[derive(Serialize)]
pub struct Grade {
    pub total: u32,
    pub axes: Vec<AxisScore>,
    /// The one change that would help most.
    pub fix: String,
}

#[derive(Serialize, Deserialize)]
pub struct AxisScore {
    #[serde(skip_deserializing)]
    pub axis: &'static str,
    pub score: u32,
    /// Words that are in the skill's files; absent where the evidence is that something is missing.
    pub quote: Option<String>,
    pub why: String,
}

/// A skill's files, as the grader sees them.
pub struct GradedFiles(String);

impl GradedFiles {
    pub fn of(bundle: &SkillBundle) -> Self {
        let mut shown = format!(
            "<file path=\"{SKILL_FILE}\">\n{}\n</file>\n",
            bundle.skill.source.trim_end()
        );
        let mut room = OTHER_FILES_CHARS;
        for (name, path) in bundle.files.files.iter().take(MOST_FILES) {
            let name = text::folder::slashed(name);
            if let Ok(content) = text::read(path, SizeLimit::MARKDOWN)
                && text::chars(&content) <= room
            {
                room -= text::chars(&content);
                shown += &format!("<file path=\"{name}\">\n{}\n</file>\n", content.trim_end());
            } else {
                shown += &format!("<file path=\"{name}\" shown=\"no: binary or long\"/>\n");
            }
        }
        Self(shown)
    }

    pub fn question(&self) -> Prompt {
        Prompt {
            system: rubric::prompt(),
            user: self.0.clone(),
            reply_tokens: 600,
            opening: rubric::OPENING,
        }
    }

    /// The grade in `reply`. The total is summed here, and every quote is looked up.
    pub fn read(&self, reply: &str) -> Result<Grade, String> {
        let mut fields: Map<String, Value> = ask::json(reply)?;
        let words = bare(&self.0);
        let mut axes = Vec::new();
        for axis in &AXES {
            let name = axis.name;
            let scored = fields
                .remove(name)
                .ok_or_else(|| format!("the axis `{name}` is missing"))?;
            let scored = AxisScore::deserialize(scored)
                .map_err(|error| format!("`{name}` is not as asked: {error}"))?;
            let quote = scored
                .quote
                .map(|quote| text::one_line(&quote))
                .filter(|quote| !bare(quote).is_empty());
            if scored.score > POINTS {
                return Err(format!("the score for `{name}` must be from 0 to {POINTS}"));
            }
            if let Some(quote) = &quote
                && !is_quoted_from(quote, &words)
            {
                return Err(format!(
                    "the quote for `{name}` is not in the files; copy the words exactly"
                ));
            }
            let half = POINTS / 2;
            if quote.is_none() && axis.needs_quote && scored.score > half {
                return Err(format!("a score above {half} for `{name}` needs a quote"));
            }
            axes.push(AxisScore {
                axis: name,
                score: scored.score,
                quote,
                why: text::one_line(&scored.why),
            });
        }
        let fix = fields
            .get("fix")
            .and_then(Value::as_str)
            .map(text::one_line)
            .filter(|fix| !fix.is_empty());
        let fix = fix.ok_or("`fix` must name the one change that would help most")?;
        Ok(Grade {
            total: axes.iter().map(|scored| scored.score).sum(),
            axes,
            fix,
        })
    }
}

/// Whether each part of `quote`, between its ellipses, is in the bare text `words`.
fn is_quoted_from(quote: &str, words: &str) -> bool {
    let quote = quote.replace("...", "…");
    quote.split('…').all(|part| words.contains(&bare(part)))
}

/// Letters and digits alone, since a faithful quote may still drop Markdown or straighten its punctuation.
fn bare(text: &str) -> String {
    text::nfc(text)
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}
