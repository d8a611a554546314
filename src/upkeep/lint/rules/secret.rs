//! A key or a token in a skill's files or cases, an agent or a memory doc.

use std::path::Path;

use crate::base::text::folder::FolderListing;
use crate::base::text::{self, SizeLimit, secrets};
use crate::library::{SKILL_FILE, Skill};
use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// curl -H "Authorization: Bearer ghp_…"
/// ```
pub const RULE: LintRule = LintRule {
    name: "secret",
    severity: Severity::Error,
    why: "These files are sent to a model, and are often shared or committed.",
    fix: "revoke it, and read it from the environment instead",
    check: RuleCheck::Whole(check),
};

const MOST_PER_FILE: usize = 20;

/// Installed tools, and formats that hold no readable text.
const SKIPPED: &[&str] = &["node_modules", ".venv", "venv", SKILL_FILE];
const BINARY: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "webp", "pdf", "zip", "gz", "ttf", "otf", "woff2", "mp4",
];

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let mut violations = scope.each_skill(|skill| in_skill(scope, skill));
    let agents = scope
        .inventory
        .agents
        .iter()
        .map(|agent| (agent.file.as_path(), agent.source.as_str()));
    violations.extend(
        agents
            .chain(scope.inventory.memory_texts())
            .flat_map(|(file, source)| in_text(file, source)),
    );
    violations
}

fn in_skill(scope: &LintScope, skill: &Skill) -> Vec<RuleViolation> {
    let skip = |place: &Path| {
        SKIPPED.iter().any(|name| place.ends_with(name))
            || place
                .extension()
                .is_some_and(|ending| BINARY.iter().any(|binary| ending == *binary))
    };
    let mut violations = in_text(&skill.file, &skill.source);
    let listing = FolderListing::of(&skill.dir, &skill.root, &skip).unwrap_or_else(|problem| {
        let message = format!("not searched for secrets: {}", problem.message);
        violations.push(RuleViolation::from(text::Diagnostic { message, ..problem }).mild_if(true));
        FolderListing::default()
    });
    let mut files: Vec<_> = listing
        .files
        .iter()
        .map(|(place, _)| skill.dir.join(place))
        .collect();
    let cases = scope.cases.file_for(skill.case_owner());
    if !cases.starts_with(&skill.dir) {
        files.push(cases);
    }
    for file in files {
        // A key is ASCII, so it can be found in a file of any old encoding.
        if let Ok(bytes) = text::read_bytes(&file, SizeLimit::CASES)
            && let Some(source) = text::decode_lossy(&bytes)
        {
            violations.extend(in_text(&file, &source));
        }
    }
    violations
}

fn in_text(file: &Path, source: &str) -> Vec<RuleViolation> {
    let hit = |found: secrets::FoundSecret| {
        let line = 1 + memchr::memchr_iter(b'\n', &source.as_bytes()[..found.range.start]).count();
        RuleViolation::new(
            file,
            Some(line),
            format!("this is shaped like {}", found.kind),
        )
    };
    secrets::find(source)
        .into_iter()
        .take(MOST_PER_FILE)
        .map(hit)
        .collect()
}
