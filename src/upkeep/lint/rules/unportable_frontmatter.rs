//! A SKILL.md that one agent loads and another drops or cuts.

use crate::base::text::yaml::YamlValue;
use crate::base::text::{self, SizeLimit};
use crate::library::Skill;
use crate::library::misreadings::only_has_bare_colons;
use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// description: Fixes bug #412 in the parser     (all after ` #` is a comment)
/// ```
pub const RULE: LintRule = LintRule {
    name: "unportable-frontmatter",
    severity: Severity::Warning,
    why: "The skill works for you, and is missing for someone on another agent.",
    fix: "save it as a plain UTF-8 file, with the description in quotes",
    check: RuleCheck::Whole(check),
};

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    scope
        .skills()
        .flat_map(|skill| [storage(skill), bare_colon(skill), comment(skill)])
        .flatten()
        .collect()
}

fn storage(skill: &Skill) -> Option<RuleViolation> {
    let hit = |message, fix| Some(RuleViolation::new(&skill.file, None, message).fix(fix));
    let metadata = skill.file.symlink_metadata().ok()?;
    if metadata.is_symlink() {
        return hit(
            "SKILL.md is a link, which Codex does not follow",
            "link the skill's folder instead",
        );
    }
    if metadata.len() == skill.source.len() as u64 {
        return None;
    }
    let bytes = text::read_bytes(&skill.file, SizeLimit::MARKDOWN).ok()?;
    if bytes.starts_with("\u{feff}".as_bytes()) {
        hit(
            "it starts with a byte order mark, so Codex drops it",
            "save it as UTF-8 without a BOM",
        )
    } else if bytes.contains(&0) || std::str::from_utf8(&bytes).is_err() {
        hit(
            "it is not UTF-8, which the agents expect",
            "save it as UTF-8 without a BOM",
        )
    } else {
        None
    }
}

fn bare_colon(skill: &Skill) -> Option<RuleViolation> {
    let problem = skill.document.sloppy.as_ref()?;
    if !only_has_bare_colons(&skill.source, &skill.document) {
        return None;
    }
    let message = "this unquoted value is not valid YAML: the agents mend it, and a strict reader refuses the skill";
    Some(RuleViolation::new(&skill.file, problem.line, message).fix("put the value in quotes"))
}

fn comment(skill: &Skill) -> Option<RuleViolation> {
    let description = skill.document.fields.get("description")?;
    let YamlValue::Scalar { text, plain: true } = &description.value else {
        return None;
    };
    let lines = skill
        .source
        .lines()
        .enumerate()
        .skip(description.line.checked_sub(1)?);
    let mut own =
        lines.take_while(|(at, line)| at + 1 == description.line || line.starts_with(' '));
    let (at, _) = own.find(|(_, line)| line.contains(" #") && !text.contains(" #"))?;
    Some(
        RuleViolation::new(
            &skill.file,
            Some(at + 1),
            "every agent cuts the description at ` #`",
        )
        .fix("put the value in quotes"),
    )
}
