//! The commands that advice offers, ready to paste.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use crate::base::record::{RunSummary, SkillVerdict, Verdict};
use crate::base::text::terminal::WIDTH;
use crate::eval::verdict::question;
use crate::library::Profile;

/// With more skills than this, a command that names each is too long to read.
pub const SKILLS_NAMED: usize = 4;

#[derive(Clone, Copy)]
pub enum Remedy {
    Restore,
    Tune,
    Trim,
    FirstCases,
    MoreCases,
    ReadDrafts,
}

/// The flags that told a run where to look, each with its value. A command that follows it needs them too.
#[derive(Default)]
pub struct PlaceFlags {
    pub skills: Vec<String>,
    pub evals: Vec<String>,
    pub results: Vec<String>,
}

impl PlaceFlags {
    pub(super) fn words(&self) -> [Vec<&str>; 3] {
        [&self.skills, &self.evals, &self.results]
            .map(|words| words.iter().map(String::as_str).collect())
    }
}

/// A command's words, quoted for a shell.
pub struct CommandLine(Vec<String>);

impl Remedy {
    pub fn commands(
        self,
        summary: &RunSummary,
        rows: &[&SkillVerdict],
        places: &PlaceFlags,
    ) -> Vec<CommandLine> {
        let mut names = Vec::new();
        if rows.len() <= SKILLS_NAMED {
            names.extend(rows.iter().map(|row| row.skill.as_str()));
        }
        let [skills, evals, results] = places.words();
        let flags = [model_flags(summary), skills.clone(), evals.clone()].concat();
        let one_a_skill = |words: &[&str], flags: &[&str]| {
            if names.is_empty() {
                return vec![CommandLine::new(&[words, &["SKILL"], flags])];
            }
            let command = |name: &&str| CommandLine::new(&[words, &[name], flags]);
            names.iter().map(command).collect()
        };
        let one = |parts: &[&[&str]]| vec![CommandLine::new(parts)];
        match self {
            Self::Restore => one_a_skill(&["tidy", "restore"], &skills),
            Self::Tune => one_a_skill(&["tune"], &flags),
            Self::Trim => one_a_skill(&["trim"], &flags),
            Self::ReadDrafts => one(&[&["pending"]]),
            Self::FirstCases => one(&[&["draft", "cases"], &names, &flags]),
            // This finds the skills in doubt by itself, archived ones too.
            Self::MoreCases if names.is_empty() || rows.iter().any(|row| row.archived) => {
                let flags = [all_model_flags(summary), skills, evals, results].concat();
                one(&[&["run", "--draft"], &names, &flags])
            }
            Self::MoreCases => {
                let tried = rows.iter().map(|row| row.cases_tried).max().unwrap_or(0);
                let wanted = (2 * tried).clamp(6, 50).to_string();
                let how_many = ["--should-trigger", &wanted];
                one(&[&["draft", "cases"], &names, &how_many, &flags])
            }
        }
    }
}

/// The run's own model and agent.
pub(super) fn model_flags(summary: &RunSummary) -> Vec<&str> {
    flags_for(&summary.model, &summary.agent)
}

/// For `run`, which alone takes several. Their order stays, since the first drafts and judges.
fn all_model_flags(summary: &RunSummary) -> Vec<&str> {
    if summary.models.is_empty() {
        return model_flags(summary);
    }
    let models = summary.models.iter().flat_map(|model| ["--model", model]);
    models.chain(agent_flag(&summary.agent)).collect()
}

/// A local model is too small to write cases or descriptions.
fn flags_for<'a>(model: &'a str, agent: &'a str) -> Vec<&'a str> {
    if model.starts_with("local/") {
        return vec!["--model", "PROVIDER/ID"];
    }
    [vec!["--model", model], agent_flag(agent)].concat()
}

fn agent_flag(agent: &str) -> Vec<&str> {
    match agent {
        "builtin" | "command" => Vec::new(),
        agent => vec!["--agent", agent],
    }
}

impl CommandLine {
    pub fn new(parts: &[&[&str]]) -> Self {
        let words = std::iter::once("skillsift").chain(parts.concat());
        Self(
            words
                .map(|word| shlex::try_quote(word).unwrap_or_default().into_owned())
                .collect(),
        )
    }

    /// The command that turns the verdicts into a profile named after the model, if that would change anything.
    pub fn save_profile(summary: &RunSummary, places: &PlaceFlags) -> Option<Self> {
        let comes_back = |row: &SkillVerdict| row.archived && row.verdict == Verdict::Keep;
        let changes_something =
            summary.removable().next().is_some() || summary.skills.iter().any(comes_back);
        if !changes_something || !question(summary.comparison).decides_removal() {
            return None;
        }
        Some(Self::new(&[
            &["profile", "save", &profile_name(summary)],
            &places.words().concat(),
            &["--apply"],
        ]))
    }

    /// The command that measures a proposal.
    pub fn run_proposal(id: u64, model: &str, agent: &str, places: &PlaceFlags) -> Self {
        Self::new(&[
            &["run", "--proposal", &id.to_string()],
            &flags_for(model, agent),
            &places.words().concat(),
        ])
    }

    /// The command that follows `save_profile`.
    pub fn use_profile(summary: &RunSummary) -> Self {
        Self::new(&[&["profile", "use", &profile_name(summary), "--apply"]])
    }

    /// Indented, and broken with backslashes where it would not fit the screen.
    pub fn for_terminal(&self) -> String {
        let mut done = String::new();
        let mut line = " ".repeat(3);
        for word in &self.0 {
            if line.width() + word.width() + " \\".len() >= WIDTH {
                done += &format!("{line} \\\n");
                line = " ".repeat(5);
            }
            line += &format!(" {word}");
        }
        done + &line
    }
}

/// The model's id, as far as a profile can be called that.
fn profile_name(summary: &RunSummary) -> String {
    if !summary.models.is_empty() {
        return "team".to_owned();
    }
    let id = summary.model.rsplit('/').next().unwrap_or_default();
    let name = id.replace(|c: char| !c.is_alphanumeric() && !"_.".contains(c), "-");
    let name = name.trim_start_matches(['-', '_', '.']);
    if name.is_empty() || Profile::is_built_in(name) {
        "measured".to_owned()
    } else {
        name.to_owned()
    }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(" "))
    }
}
