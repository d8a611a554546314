//! A ban, as a guard rule.

use anyhow::{Context, Result};
use serde::Serialize;

use super::ban::Ban;
use crate::base::config::Settings;
use crate::base::text::{self, yaml};
use crate::hooks::guard::RULES_DIR;
use crate::upkeep::change::Proposal;
use crate::upkeep::propose::skeleton::free_file;

#[derive(Serialize)]
struct RuleFile<'a> {
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    deny_commands: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    deny_writes: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    deny_pushes: &'a [String],
    instead: String,
}

/// Such as `no-edit-dist`.
fn name_for(ban: &Ban, verb: &str) -> String {
    const MOST_WORDS: usize = 5;
    let target = ban.targets().next().map_or("", String::as_str);
    let spelt = any_ascii::any_ascii(&format!("no {verb}{target}")).to_lowercase();
    let words = spelt
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    words.take(MOST_WORDS).collect::<Vec<_>>().join("-")
}

pub fn propose(lesson: &str, settings: &Settings, name: Option<&str>) -> Result<Proposal> {
    let ban = Ban::assume(lesson).context(
        "the lesson names no command, path or branch that a guard rule could recognise\n \
         fix: put it in backticks, as in \"Never run `npm publish`\" or \"Never edit `dist/`\"",
    )?;
    let source = yaml::emit(&RuleFile {
        deny_commands: &ban.commands,
        deny_writes: &ban.paths,
        deny_pushes: &ban.branches,
        instead: format!(
            "keep to this project's rule, or ask the user. The rule: {}",
            text::one_line(lesson)
        ),
    })?;
    let targets = ban
        .targets()
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join(", ");
    let verb = if !ban.commands.is_empty() {
        ""
    } else if !ban.paths.is_empty() {
        "edit "
    } else {
        "push to "
    };
    let wanted = match name {
        Some(given) => given.to_owned(),
        None => name_for(&ban, verb),
    };

    let mut proposal = Proposal::new(format!("Guard rule: no {verb}{}", text::clip(&targets, 45)));
    if let Some(file) = free_file(
        &settings.workspace,
        &wanted,
        |name| format!("{RULES_DIR}/{name}.yaml"),
        &source,
    ) {
        proposal.create(&settings.workspace, file, &source)?;
    }
    let wider = if ban.is_absolute {
        ""
    } else {
        " The rule knows no conditions, so it may ban more than the lesson does."
    };
    Ok(proposal.with_note(format!(
        "It holds wherever `skillsift hook install` has been approved.{wider}"
    )))
}
