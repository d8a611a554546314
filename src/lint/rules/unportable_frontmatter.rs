//! A SKILL.md that one agent loads and another drops or cuts.

use crate::library::Skill;
use crate::lint::rules::invalid_frontmatter::only_has_bare_colons;
use crate::lint::{Hit, Rule, Scope, Severity};
use crate::text::yaml::Value;
use crate::text::{self, Limit};

/// ```text
/// description: Fixes bug #412 in the parser     (all after ` #` is a comment)
/// ```
pub const RULE: Rule = Rule {
    name: "unportable-frontmatter",
    severity: Severity::Warning,
    why: "The skill works for you, and is missing for someone on another agent.",
    fix: "save it as a plain UTF-8 file, with the description in quotes",
    check,
};

fn check(scope: &Scope) -> Vec<Hit> {
    scope.skills().flat_map(|skill| [storage(skill), bare_colon(skill), comment(skill)]).flatten().collect()
}

fn storage(skill: &Skill) -> Option<Hit> {
    let hit = |message, fix| Some(Hit::new(&skill.file, None, message).fix(fix));
    let metadata = skill.file.symlink_metadata().ok()?;
    if metadata.is_symlink() {
        return hit("SKILL.md is a link, which Codex does not follow", "link the skill's folder instead");
    }
    if metadata.len() == skill.source.len() as u64 {
        return None;
    }
    let bytes = text::read_bytes(&skill.file, Limit::MARKDOWN).ok()?;
    if bytes.starts_with("\u{feff}".as_bytes()) {
        hit("it starts with a byte order mark, so Codex drops it", "save it as UTF-8 without a BOM")
    } else if bytes.contains(&0) || std::str::from_utf8(&bytes).is_err() {
        hit("it is not UTF-8, which the agents expect", "save it as UTF-8 without a BOM")
    } else {
        None
    }
}

fn bare_colon(skill: &Skill) -> Option<Hit> {
    let problem = skill.document.sloppy.as_ref().filter(|_| only_has_bare_colons(&skill.source, &skill.document))?;
    let message = "this unquoted value is not valid YAML: the agents mend it, and a strict reader refuses the skill";
    Some(Hit::new(&skill.file, problem.line, message).fix("put the value in quotes"))
}

fn comment(skill: &Skill) -> Option<Hit> {
    let description = skill.document.fields.get("description")?;
    let Value::Scalar { text, plain: true } = &description.value else { return None };
    let lines = skill.source.lines().enumerate().skip(description.line.checked_sub(1)?);
    let mut own = lines.take_while(|(at, line)| at + 1 == description.line || line.starts_with(' '));
    let (at, _) = own.find(|(_, line)| line.contains(" #") && !text.contains(" #"))?;
    Some(Hit::new(&skill.file, Some(at + 1), "every agent cuts the description at ` #`").fix("put the value in quotes"))
}
