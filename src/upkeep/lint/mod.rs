//! Weighs what loads on every turn, and checks skills, agents and memory docs against the rules.

mod caps;
mod fields;
mod inventory;
mod levels;
mod paths;
pub mod role;
mod rules;

use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use crate::base::config::Settings;
use crate::base::text::{self, Diagnostic};
use crate::library::cases::CaseIndex;
use crate::library::{AgentFile, Skill};

pub use caps::SizeCaps;
pub use fields::{BROWSING, related_skills, tool_names};
pub use inventory::{AgentTurn, CapUse, CheckedCounts, Inventory, TurnWeight};
pub use levels::RuleLevels;
pub use rules::RULES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

pub struct LintRule {
    pub name: &'static str,
    /// Unless the settings say otherwise.
    pub severity: Severity,
    pub why: &'static str,
    pub fix: &'static str,
    check: RuleCheck,
}

/// Most rules look at one skill or one agent at a time, and find one fault at most.
enum RuleCheck {
    EachSkill(fn(&Skill, &LintScope) -> Option<RuleViolation>),
    EachAgent(fn(&AgentFile, &LintScope) -> Option<RuleViolation>),
    Whole(fn(&LintScope) -> Vec<RuleViolation>),
}

#[derive(Clone, Debug, Serialize)]
pub struct LintFinding {
    pub rule: &'static str,
    pub severity: Severity,
    pub path: String,
    pub line: Option<usize>,
    pub message: String,
    pub why: &'static str,
    pub fix: String,
}

/// What the rules look at.
pub struct LintScope<'a> {
    pub inventory: &'a Inventory,
    pub cases: &'a CaseIndex,
    pub caps: SizeCaps,
    pub settings: &'a Settings,
}

/// One place that breaks a rule. Its problem has a fix only where the rule's own would not do.
struct RuleViolation {
    problem: Diagnostic,
    /// A warning at most, whatever the rule's severity.
    mild: bool,
}

impl RuleViolation {
    fn new(path: &Path, line: Option<usize>, message: impl Into<String>) -> Self {
        Diagnostic {
            line: Some(line.unwrap_or(1)),
            ..Diagnostic::new(path, message)
        }
        .into()
    }

    fn in_skill(skill: &Skill, field: &str, message: impl Into<String>) -> Self {
        Self::new(&skill.file, skill.document.line_of(field), message)
    }

    fn in_agent(agent: &AgentFile, field: &str, message: impl Into<String>) -> Self {
        Self::new(&agent.file, agent.document.line_of(field), message)
    }

    fn fix(self, fix: impl Into<String>) -> Self {
        Self {
            problem: self.problem.fix(fix),
            ..self
        }
    }

    fn mild_if(self, mild: bool) -> Self {
        Self { mild, ..self }
    }
}

impl From<Diagnostic> for RuleViolation {
    fn from(problem: Diagnostic) -> Self {
        Self {
            problem,
            mild: false,
        }
    }
}

impl LintScope<'_> {
    /// What breaks the rules, errors first. Rules milder than `down_to` are not run.
    pub fn findings(&self, levels: &RuleLevels, down_to: Severity) -> Vec<LintFinding> {
        let mut active = Vec::new();
        for &rule in RULES {
            if let Some(severity) = levels.of(rule)
                && severity <= down_to
            {
                active.push((rule, severity));
            }
        }
        let of_rule = |&(rule, severity): &(&'static LintRule, Severity)| {
            let violations = match rule.check {
                RuleCheck::EachSkill(check) => self.each_skill(|skill| check(skill, self)),
                RuleCheck::EachAgent(check) => self
                    .agents()
                    .filter_map(|agent| check(agent, self))
                    .collect(),
                RuleCheck::Whole(check) => check(self),
            };
            violations
                .into_iter()
                .map(move |RuleViolation { problem, mild }| LintFinding {
                    severity: if mild || self.inventory.is_read_only(&problem.path) {
                        Severity::Warning
                    } else {
                        severity
                    },
                    ..LintFinding::error(rule.name, rule.why, rule.fix, problem)
                })
        };
        let mut findings: Vec<_> = active.par_iter().flat_map_iter(of_rule).collect();
        findings.retain(|finding| finding.severity <= down_to);
        findings.sort_by_key(|finding| finding.severity);
        findings
    }

    fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.inventory.library.skills.iter()
    }

    /// A file with no frontmatter is no agent, and one rule alone says so.
    fn agents(&self) -> impl Iterator<Item = &AgentFile> {
        self.inventory
            .agents
            .iter()
            .filter(|agent| agent.document.header_line.is_some())
    }

    /// On every core, since a rule may read the disk.
    fn each_skill<I: IntoIterator<Item = RuleViolation>>(
        &self,
        check: impl Fn(&Skill) -> I + Send + Sync,
    ) -> Vec<RuleViolation> {
        self.inventory
            .library
            .skills
            .par_iter()
            .flat_map_iter(check)
            .collect()
    }
}

impl LintFinding {
    /// `fix` is for a problem that has none of its own.
    pub fn error(rule: &'static str, why: &'static str, fix: &str, problem: Diagnostic) -> Self {
        let Diagnostic {
            path,
            line,
            message,
            fix: own,
            ..
        } = problem;
        let fix = own.as_deref().unwrap_or(fix).to_owned();
        Self {
            rule,
            severity: Severity::Error,
            path: text::shown(&path),
            line,
            message,
            why,
            fix,
        }
    }

    /// `path:line`, as editors read it.
    pub fn place(&self) -> String {
        match self.line {
            Some(line) => format!("{}:{line}", self.path),
            None => self.path.clone(),
        }
    }
}
