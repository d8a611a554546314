//! The files of a new skill, with what is still to write marked as such.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::written::WrittenSkill;
use crate::base::config::Settings;
use crate::base::text::{self, SizeLimit, yaml};
use crate::history::mine;
use crate::library::cases;
use crate::library::{Library, LibraryWithArchive, SKILL_FILE, workspace_dirs};
use crate::upkeep::change::Proposal;

pub const DESCRIPTION_CHARS: usize = 350;
const OCCASION_CHARS: usize = 170;
const EXAMPLES: usize = 2;
const EXAMPLE_CHARS: usize = 70;

/// Its texts go into files as they are, so mask what came from a log.
#[derive(Default)]
pub struct Skeleton {
    pub name: String,
    pub description: String,
    pub body: String,
    /// The should-trigger cases.
    pub requests: Vec<String>,
    /// The checks of each request, as far as there are any.
    pub checks: Vec<Vec<Value>>,
    pub near_miss: Option<String>,
    pub model_written: bool,
}

/// The folders that a new skill and its cases go into.
pub struct SkeletonTarget {
    pub skills: PathBuf,
    pub evals: PathBuf,
}

impl SkeletonTarget {
    /// The first tree given to `--skills` or set, else the workspace's, so that `run` finds the skill.
    pub fn new(settings: &Settings, flags: &[PathBuf], evals: PathBuf) -> Result<Self> {
        let mut trees = settings
            .values
            .skills
            .paths(flags)?
            .into_iter()
            .chain(workspace_dirs(settings));
        let found = trees.find(|dir| dir.is_dir() && !dir.join(SKILL_FILE).exists());
        let [first, ..] = workspace_dirs(settings);
        Ok(Self {
            skills: found.unwrap_or(first),
            evals,
        })
    }

    /// A warning, if one of `proposals` starts the workspace's own library while `library` is the user's.
    pub fn displaces<'a>(
        &self,
        library: &Library,
        proposals: impl IntoIterator<Item = &'a Proposal>,
    ) -> Option<String> {
        let own = &library
            .skills
            .iter()
            .find(|skill| skill.plugin.is_none())?
            .root;
        let mut paths = proposals.into_iter().flat_map(Proposal::paths);
        let adds_a_skill = paths.any(|path| path.ends_with(SKILL_FILE) && !path.exists());
        if !library.fell_back || !adds_a_skill {
            return None;
        }
        Some(format!(
            "this is the workspace's first skill. Once it is in {}, commands here read that folder in place of \
             your own skills. To put it with them instead, pass --skills {}",
            text::shown(&self.skills),
            text::shown(own)
        ))
    }

    /// `name`, with a number if a skill, an archived one, a folder or a case file has it already.
    pub fn free_name(&self, name: &str, library: &LibraryWithArchive) -> String {
        mine::first_free(name, |name| {
            let paths = [
                self.skills.join(name),
                self.cases_of(name),
                self.cases_of(name).with_extension("yml"),
            ];
            library.get(name).is_none()
                && !library.is_archived(name)
                && paths.iter().all(|path| path.symlink_metadata().is_err())
        })
    }

    fn cases_of(&self, name: &str) -> PathBuf {
        self.evals.join(format!("{name}.yaml"))
    }
}

/// The file under `dir` to save `content` in, numbered if `name` is taken. `None` if it is saved there already.
pub fn free_file(
    dir: &Path,
    name: &str,
    file: impl Fn(&str) -> String,
    content: &str,
) -> Option<String> {
    let is_same = |path: &Path| {
        text::read(path, SizeLimit::MARKDOWN).is_ok_and(|old| old.trim() == content.trim())
    };
    let name = mine::first_free(name, |name| {
        !dir.join(file(name)).exists() || is_same(&dir.join(file(name)))
    });
    Some(file(&name)).filter(|file| !dir.join(file).exists())
}

pub fn numbered(steps: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    (1..)
        .zip(steps)
        .map(|(number, step)| format!("{number}. {step}\n"))
        .collect()
}

/// A sentence that says when to use the skill, with the first examples that are short.
pub fn description(occasion: &str, examples: &[String]) -> String {
    let is_short =
        |example: &&String| text::chars(example) <= EXAMPLE_CHARS && !example.contains(['\n', '"']);
    let quoted: Vec<_> = examples
        .iter()
        .filter(is_short)
        .take(EXAMPLES)
        .map(|example| format!("\"{example}\""))
        .collect();
    let joint = if quoted.is_empty() { "" } else { ", as in " };
    format!(
        "Use when {}{joint}{}.",
        text::clip(occasion.trim_end_matches('.'), OCCASION_CHARS),
        quoted.join(" or ")
    )
}

impl Skeleton {
    /// With a model's description, steps and checks in place of its own.
    pub fn with_draft(self, written: WrittenSkill) -> Self {
        Self {
            description: written.description,
            body: numbered(written.steps.iter().map(|step| text::one_line(step))),
            checks: written.checks,
            model_written: true,
            ..self
        }
    }

    pub fn add_to(&self, proposal: &mut Proposal, target: &SkeletonTarget) -> Result<()> {
        let cases = self.cases();
        cases::parse(&target.cases_of(&self.name), &cases)?;
        proposal.create(
            &target.skills,
            Path::new(&self.name).join(SKILL_FILE),
            self.skill()?,
        )?;
        proposal.create(&target.evals, format!("{}.yaml", self.name), cases)
    }

    /// The text of its SKILL.md.
    pub fn skill(&self) -> Result<String> {
        // Anthropic's API refuses a description that holds a tag.
        let plain = text::one_line(&self.description.replace(['<', '>'], " "));
        let header = yaml::emit(
            &json!({"name": self.name, "description": text::clip(&plain, DESCRIPTION_CHARS)}),
        )?;
        Ok(format!("---\n{header}---\n\n{}\n", self.body.trim()))
    }

    pub fn cases(&self) -> String {
        let mut lines = Vec::new();
        if self.model_written {
            lines.push(
                "# The checks are model-written: read them before you trust a verdict.".to_owned(),
            );
        }
        if self.requests.is_empty() {
            lines.push("# No logged request stands alone, without the turns before it.".to_owned());
            lines.push("should_trigger: []  # TODO: write two that do".to_owned());
        } else {
            lines.push("should_trigger:".to_owned());
        }
        for (at, request) in self.requests.iter().enumerate() {
            lines.push(format!("  - request: {}", scalar(&json!(request))));
            if self.model_written {
                lines.push("    drafted: true".to_owned());
            }
            match self.checks.get(at).filter(|checks| !checks.is_empty()) {
                Some(checks) => {
                    lines.push("    expect:".to_owned());
                    lines.extend(
                        checks
                            .iter()
                            .map(|check| format!("      - {}", scalar(check))),
                    );
                }
                None => lines.push(
                    "    expect: []  # TODO: what a good answer holds, as [contains: TEXT]"
                        .to_owned(),
                ),
            }
        }
        lines.push(match &self.near_miss {
            Some(request) => format!(
                "# A request of another kind. Replace it if the skill should load for it.\nshould_not_trigger:\n  - {}",
                scalar(&json!(request))
            ),
            None => "should_not_trigger: []  # TODO: a similar request that needs no skill".to_owned(),
        });
        lines.join("\n") + "\n"
    }
}

/// One line of YAML at any indent. JSON is that, once what YAML takes for a break or forbids is escaped.
fn scalar(value: &Value) -> String {
    let escaped = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    };
    value.to_string().chars().map(escaped).collect()
}
