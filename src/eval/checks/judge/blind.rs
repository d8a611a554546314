//! Keeps the judge from learning whether the agent had the skill.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::base::record::TranscriptStep;
use crate::library::cases::Case;

/// A staged skill's folder as a stored answer spells it, or a variable that leads there.
static CONFIG_DIR: LazyLock<Regex> = LazyLock::new(|| {
    let folder = r#"(?:\.\.)?/config/(?:skills|plugins|agents)\b(?:/[^/\s"'`]+)?"#;
    Regex::new(&format!(
        r"{folder}|\$\{{?(?:CLAUDE_(?:CONFIG_DIR|PLUGIN_ROOT|SKILL_DIR)|CODEX_HOME)\}}?"
    ))
    .expect("a built-in pattern")
});

/// Works the same on both sides, so that neither loses more to it than the other.
pub struct Blindfold {
    /// Talk of using a skill, or one of its names alone.
    telltale: Option<Regex>,
}

impl Blindfold {
    /// A name that the case itself uses, such as `pdf`, is an ordinary word of the task, and is hidden only
    /// where it is called a skill.
    pub fn new(names: &[&str], case: &Case, criteria: &[&str]) -> Self {
        let task = [case.request.as_str()]
            .into_iter()
            .chain(criteria.iter().copied())
            .collect::<String>()
            .to_lowercase();
        let any_of = |names: Vec<String>| {
            if names.is_empty() {
                r"[^\s\S]".to_owned()
            } else {
                names.join("|")
            }
        };
        let spaced = any_of(
            names
                .iter()
                .map(|name| regex::escape(name).replace(r"\-", "[-_ ]"))
                .collect(),
        );
        let secret = names
            .iter()
            .filter(|name| !task.contains(&name.to_lowercase()))
            .map(|name| regex::escape(name));
        let (secret, named) = (
            any_of(secret.collect()),
            format!(r#"[`*"'/]*(?:{spaced})[`*"']*"#),
        );
        let unnamed = if task.contains("skill") {
            ""
        } else {
            r"|\b(?:the|this|my|its|a) (?:loaded )?skill(?:\.md)?\b|\bskill\.md\b"
        };
        let talk = format!(
            r"(?:\b(?:the|my|your) )?(?:{named} (?:skill\b|스킬)|\bskill:? {named}){unnamed}"
        );
        // A name is a word even before a Korean particle, but not as a file's ending.
        let alone = format!(r"(?<before>^|[^\w.-])(?:{secret})(?<after>(?-u:\b)|[^a-z0-9]|$)");
        Self {
            telltale: Regex::new(&format!("(?i){talk}|{alone}")).ok(),
        }
    }

    pub fn mask(&self, text: &str) -> String {
        let text = CONFIG_DIR.replace_all(text, ".");
        let neutral = |found: &Captures| match found.name("before") {
            Some(before) => format!("{}…{}", before.as_str(), &found["after"]),
            None => "this approach".to_owned(),
        };
        self.telltale.as_ref().map_or_else(
            || text.to_string(),
            |telltale| telltale.replace_all(&text, neutral).into(),
        )
    }

    /// A tool's output, without the lines that list or trace a skill's files.
    pub fn mask_output(&self, output: &str) -> String {
        self.mask(
            &output
                .split_inclusive('\n')
                .filter(|line| !CONFIG_DIR.is_match(line))
                .collect::<String>(),
        )
    }
}

/// The steps after the request, but for loads, calls that reach into the config dir, and what was said beside either.
pub fn visible_steps(transcript: &[TranscriptStep]) -> Vec<&TranscriptStep> {
    let tells = |step: &TranscriptStep| match step {
        TranscriptStep::Load { .. } => true,
        TranscriptStep::Tool { name, input, .. } => {
            name == "Skill" || CONFIG_DIR.is_match(&input.to_string())
        }
        _ => false,
    };
    let is_call = |step: &&TranscriptStep| {
        matches!(
            step,
            TranscriptStep::Load { .. } | TranscriptStep::Tool { .. }
        )
    };
    let is_hidden = |at: usize| match &transcript[at] {
        TranscriptStep::Assistant { .. } => {
            transcript[at + 1..].iter().take_while(is_call).any(tells)
        }
        step => tells(step),
    };
    (1..transcript.len())
        .filter(|at| !is_hidden(*at))
        .map(|at| &transcript[at])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_masked_unless_the_task_uses_it_as_a_word() {
        let case = Case {
            request: "Make a PDF.".to_owned(),
            ..Case::default()
        };
        let masked = |name, text| Blindfold::new(&[name], &case, &[]).mask(text);
        assert_eq!(
            masked("pdf", "With the `pdf` skill, the PDF is a.pdf"),
            "With this approach, the PDF is a.pdf"
        );
        assert_eq!(
            masked("ticket-ids", "By the Ticket IDs skill"),
            "By this approach"
        );
        assert_eq!(
            masked("ticket-ids", "Per ticket-ids, ticket-ids에 따라"),
            "Per …, …에 따라"
        );
        assert_eq!(
            masked("docx", "The skill says: reports in a.docx"),
            "this approach says: reports in a.docx"
        );
        assert_eq!(
            masked("x", "By the loaded skill and SKILL.md"),
            "By this approach and this approach"
        );
        assert_eq!(
            masked("port", "reports, ports, /config/skills/port/a.md"),
            "reports, ports, ./a.md"
        );
    }
}
