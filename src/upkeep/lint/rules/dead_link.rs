//! A link in a skill or a memory doc, or an import, leads to no file.

use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag};
use unicode_normalization::UnicodeNormalization;

use crate::base::text::{self, SizeLimit};
use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// See [the checklist](references/cheklist.md).
/// ```
pub const RULE: LintRule = LintRule {
    name: "dead-link",
    severity: Severity::Warning,
    why: "The agent is sent to read something, fails, and carries on without it.",
    fix: "correct the path, add the file, or remove the link",
    check: RuleCheck::Whole(check),
};

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let mut violations = scope.each_skill(|skill| {
        let mut violations = dead(
            scope,
            &skill.file,
            &skill.document.body,
            skill.document.body_line,
        );
        let procedure = skill.dir.join("PROCEDURE.md");
        if let Ok(source) = text::read(&procedure, SizeLimit::MARKDOWN) {
            violations.extend(dead(scope, &procedure, &source, 1));
        }
        violations
    });
    for doc in &scope.inventory.memory {
        violations.extend(dead(scope, &doc.file, &doc.source, 1));
        // Anything else after an `@` is more likely a person or a package.
        for path in doc
            .missing_imports
            .iter()
            .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let line = doc
                .source
                .lines()
                .position(|line| line.contains('@') && line.contains(&*name));
            violations.push(RuleViolation::new(
                &doc.file,
                line.map(|at| at + 1),
                format!("the import {} does not exist", text::shown(path)),
            ));
        }
    }
    violations
}

fn dead(scope: &LintScope, file: &Path, markdown: &str, first_line: usize) -> Vec<RuleViolation> {
    if !markdown.contains("](") && !markdown.contains("]:") {
        return Vec::new();
    }
    let bases = [file.parent().unwrap_or(file), &scope.settings.workspace];
    let exists = |path: &str| {
        let forms = [path.to_owned(), text::nfc(path), path.nfd().collect()];
        bases
            .iter()
            .any(|base| forms.iter().any(|form| base.join(form).exists()))
    };
    let mut passed = 0;
    let mut line = first_line;
    let mut violations = Vec::new();
    for (event, range) in Parser::new_ext(markdown, Options::ENABLE_FOOTNOTES).into_offset_iter() {
        if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            && let Some(path) = local_path(&dest_url)
            && !exists(&path)
        {
            if range.start > passed {
                line += markdown[passed..range.start].matches('\n').count();
                passed = range.start;
            }
            let message = format!("{} does not exist", text::clip(&path, 100));
            violations.push(RuleViolation::new(file, Some(line), message));
        }
    }
    violations
}

/// The file that a link means, unless it is an address, an anchor or a placeholder such as `URL`.
fn local_path(target: &str) -> Option<String> {
    let target = ["${CLAUDE_SKILL_DIR}/", "{baseDir}/"]
        .iter()
        .find_map(|own| target.strip_prefix(own))
        .unwrap_or(target);
    let path = target.split(['#', '?']).next()?;
    let is_other =
        path.starts_with(['/', '~']) || path.contains([':', '@', '{', '<', '[', '$', '*', '…']);
    let is_sample = ["www.", "path/to/"]
        .iter()
        .any(|start| path.starts_with(start))
        || path.ends_with("...");
    if is_other || is_sample || !path.contains(['.', '/']) {
        return None;
    }
    Some(
        percent_encoding::percent_decode_str(path)
            .decode_utf8()
            .ok()?
            .into_owned(),
    )
}
