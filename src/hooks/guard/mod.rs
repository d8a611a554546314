//! Allows or blocks one tool call. It runs nothing that the call names.

mod args;
mod checks;
mod command_names;
mod consent;
mod git;
mod line;
mod objection;
mod paths;
mod pattern;
mod policy;
mod rule;
mod self_test;
mod shell;
mod work_limit;

use std::path::{Path, PathBuf};

pub use command_names::command_names;
pub use objection::Objection;
pub use pattern::{CommandPattern, PathPattern};
pub use rule::RULES_DIR;
pub use self_test::{check_rules, self_test};

use crate::base::config::Settings;
use crate::base::text::Diagnostic;
use git::TouchedRepos;
use line::ShellLine;
use policy::GuardPolicy;
use rule::GuardRule;

/// A shell line longer than this is not judged.
const MAX_LINE: usize = 4 << 20;

pub enum GuardedCall<'a> {
    Shell(&'a str),
    /// `replaced` is the text that an edit takes out.
    Write {
        path: &'a str,
        text: &'a str,
        replaced: &'a str,
    },
}

#[derive(Default)]
pub struct Guard {
    policy: GuardPolicy,
    /// Those that apply to this agent at this moment.
    rules: Vec<GuardRule>,
    private: Option<PathBuf>,
}

impl Guard {
    /// The guard for `agent` (`None` is the main one) at work in `dirs`. A faulty setting or rule
    /// is left out and reported, so that it takes no other protection with it.
    pub fn load(
        settings: &Settings,
        dirs: &[&Path],
        agent: Option<&str>,
    ) -> (Self, Vec<Diagnostic>) {
        let (policy, mut problems) = GuardPolicy::read(settings);
        let mut roots: Vec<_> = dirs.iter().flat_map(|dir| dir.ancestors()).collect();
        roots.sort();
        roots.dedup();
        let mut rules = Vec::new();
        for rule in roots.into_iter().flat_map(GuardRule::under) {
            match rule {
                Ok(rule) => rules.extend(rule.applies_to(agent).then_some(rule)),
                Err(problem) => problems.push(problem),
            }
        }
        (
            Self {
                policy,
                rules,
                private: Some(settings.private.clone()),
            },
            problems,
        )
    }

    pub fn judge(&self, call: &GuardedCall, cwd: &Path) -> Result<(), Objection> {
        match *call {
            GuardedCall::Shell(text) if text.len() > MAX_LINE => Err(Objection::TooComplex),
            GuardedCall::Shell(text) => ShellLine::new(self, cwd, TouchedRepos::default())
                .source(text, "")
                .map(drop),
            GuardedCall::Write {
                path,
                text,
                replaced,
            } => {
                self.check_path(&paths::join(cwd, path), false)?;
                self.check_text(text, replaced)
            }
        }
    }
}
