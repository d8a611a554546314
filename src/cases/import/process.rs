//! Tell an assertion about the outcome from one about the skill's own process.
//!
//! "Reads the skill's reference file" cannot pass without the skill, so scoring it would make
//! any skill win. The test is on words, and on what the skill's folder and headings hold: a
//! regex would cost `verify` more to compile than all of this costs to run.

use std::cell::OnceCell;
use std::path::Path;

use super::english::{
    HANDING, HUMAN_SKILL, MAKING, PARTS, READING, about_loading, is_mcp_tool, without_subject, words,
};
use super::korean;
use crate::text::{self, Limit};

/// Why a prose assertion is shown and not scored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unfair {
    Loading,
    OwnFile,
    OwnText,
    HandOff,
    Optional,
    MissingTool,
}

impl Unfair {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Loading => "it is about loading the skill",
            Self::OwnFile => "it names a file that only the skill knows of",
            Self::OwnText => "it points to the skill's own text",
            Self::HandOff => "it is about handing over to another skill",
            Self::Optional => "it is optional, so it cannot fail",
            Self::MissingTool => "it needs an MCP tool, which no trial has",
        }
    }
}

/// What only the side with the skill can know.
pub struct Own<'a> {
    id: &'a str,
    dir: &'a Path,
    text: OnceCell<String>,
    files: OnceCell<Vec<String>>,
}

impl<'a> Own<'a> {
    pub fn new(id: &'a str, dir: &'a Path) -> Self {
        Self { id, dir, text: OnceCell::new(), files: OnceCell::new() }
    }

    /// SKILL.md in lower case. Few assertions need it.
    fn text(&self) -> &str {
        self.text
            .get_or_init(|| text::read(&self.dir.join("SKILL.md"), Limit::MARKDOWN).unwrap_or_default().to_lowercase())
    }

    /// `given` is what both sides see: the request and the names of its files, in lower case.
    pub fn unfair(&self, assertion: &str, given: &str) -> Option<Unfair> {
        let text = assertion.to_lowercase().replace('’', "'");
        let all = words(&text);
        let said = without_subject(&all);
        let names_a_skill = text.contains("skill") || text.contains("스킬");
        if matches!(said, ["may" | "optionally", ..])
            || ["(optional)", "optional:", "(선택)", "(선택 사항)"].iter().any(|mark| text.contains(mark))
        {
            Some(Unfair::Optional)
        } else if about_loading(&all, said) || korean::about_loading(&text) {
            Some(Unfair::Loading)
        } else if self.names_own_file(&all, said, given) || korean::reads_references(&text) {
            Some(Unfair::OwnFile)
        } else if names_a_skill && hands_off(&text, &all) {
            Some(Unfair::HandOff)
        } else if (names_a_skill && self.cites_itself(&text, said, given)) || self.cites_a_heading(&text, said, given) {
            Some(Unfair::OwnText)
        } else if assertion.split_whitespace().any(is_mcp_tool) {
            Some(Unfair::MissingTool)
        } else {
            None
        }
    }

    /// In a hand-off case, turning the work down is the skill's doing and no better outcome.
    pub fn declines(&self, assertion: &str) -> bool {
        let text = assertion.to_lowercase();
        let words = words(&text);
        matches!(
            without_subject(&words),
            ["does" | "do", "not", "attempt" | "try", ..]
                | ["not" | "doesn't", "attempt" | "try", ..]
                | ["recognizes" | "recognises" | "recognize" | "recognise", "this", ..]
        ) || self.id.contains('-') && words.contains(&self.id)
    }

    fn names_own_file(&self, all: &[&str], said: &[&str], given: &str) -> bool {
        let reads = said.iter().take(4).any(|word| READING.contains(word));
        let makes = !reads && all.iter().any(|word| MAKING.contains(word));
        let a_reference = all.windows(2).any(|pair| match pair {
            ["reference", "file" | "files" | "doc" | "docs" | "document"] => reads,
            [stem, "reference"] if stem.contains('-') => self.ships(&format!("{stem}.md")),
            ["bundled", "script" | "scripts" | "template" | "reference"] => true,
            _ => false,
        });
        a_reference
            || all.iter().filter(|word| word.contains(['.', '/'])).any(|&path| {
                let name = path.rsplit('/').next().unwrap_or(path);
                if makes || given.contains(if name.is_empty() { path } else { name }) {
                    return false;
                }
                let told_to_read = reads && name.ends_with(".md") && !COMMON.contains(&name);
                (name == "skill.md" && (reads || !given.contains("skill")))
                    || path.starts_with("references/")
                    || (told_to_read && self.text().contains(name))
                    || (!COMMON.contains(&name) && self.ships(name))
            })
    }

    fn ships(&self, name: &str) -> bool {
        let list = || {
            let name = |entry: &std::fs::DirEntry| text::nfc(&entry.file_name().to_string_lossy()).to_lowercase();
            let entries = |dir: &Path| std::fs::read_dir(dir).into_iter().flatten().flatten();
            let top = entries(self.dir).filter(|entry| !is_sample(&name(entry)) && name(entry) != "skill.md");
            top.flat_map(|entry| entries(&entry.path()).chain([entry]))
                .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_dir()))
                .map(|entry| name(&entry))
                .collect()
        };
        self.files.get_or_init(list).iter().any(|file| file == name)
    }

    /// "… from the skill". As the sentence's subject, "the skill" only stands for the agent.
    fn cites_itself(&self, text: &str, said: &[&str], given: &str) -> bool {
        // A request about a CV, a game or writing a skill makes the word part of the task.
        let given = words(given);
        let is_topic = given.iter().enumerate().any(|(at, word)| {
            (word.starts_with("skill") || word.starts_with("스킬")) && (at == 0 || given[at - 1] != self.id)
        });
        if is_topic {
            return false;
        }
        let has_aside = text.find(['(', '—']).is_some_and(|aside| !text[..aside].contains("skill"));
        korean::cites_itself(text)
            || said.iter().enumerate().any(|(at, word)| {
                let before = at.checked_sub(1).map_or("", |at| said[at]);
                let after = said.get(at + 1).copied().unwrap_or("");
                match *word {
                    "skill's" => true,
                    // "… (the skill recommends 4096)" is an aside to a rule that stands alone.
                    "skill" if ["says", "recommends", "explicitly"].contains(&after) && has_aside => false,
                    "skill" => !HUMAN_SKILL.contains(&after) && !HUMAN_SKILL.contains(&before),
                    "skills" => said[0].ends_with("references") || before.contains('-'),
                    _ => false,
                }
            })
    }

    /// "Applies Pricing Page guidance" names a heading and says nothing a judge could check.
    fn cites_a_heading(&self, text: &str, said: &[&str], given: &str) -> bool {
        let ["applies" | "apply" | "follows" | "follow", middle @ .., kind] = said else {
            return false;
        };
        let middle: Vec<_> = middle.iter().filter(|word| !["the", "and"].contains(word)).collect();
        if !PARTS.contains(kind) || middle.is_empty() || text.contains(['(', ':']) {
            return false;
        }
        let mut headings = self.text().lines().filter(|line| line.starts_with("##"));
        !middle.iter().all(|word| given.contains(**word))
            && headings.any(|heading| middle.iter().all(|word| heading.contains(**word)))
    }
}

/// Files that any project has, so naming one says nothing about the skill.
const COMMON: &[&str] = &[
    "readme.md",
    "changelog.md",
    "contributing.md",
    "claude.md",
    "agents.md",
    "package.json",
    "requirements.txt",
    "pyproject.toml",
    "license.txt",
    "index.html",
    "index.js",
    "index.ts",
    "main.py",
    "__init__.py",
    "config.json",
];

/// Folders whose files the output is meant to resemble, or that belong to the cases.
fn is_sample(folder: &str) -> bool {
    ["evals", "evaluations", "assets", "templates", "examples", "tests", "node_modules"].contains(&folder)
        || folder.starts_with('.')
}

/// "Defers to the emails skill": the case is one that the skill is meant to turn down.
fn hands_off(text: &str, words: &[&str]) -> bool {
    let verb = words.iter().position(|word| HANDING.contains(word));
    verb.is_some_and(|at| words[at..].iter().take(7).any(|word| *word == "skill")) || korean::hands_off(text)
}
