//! Checks that the guard and a project's rules still judge known lines rightly.

use std::path::Path;

use super::git::{GitRepo, TouchedRepos};
use super::line::ShellLine;
use super::policy::{BuiltInGuard, GuardPolicy};
use super::rule::GuardRule;
use super::{Guard, Objection};
use crate::base::config::Settings;
use crate::base::text::Diagnostic;

/// Judged on a branch named `topic`.
const KNOWN: [(&str, Option<BuiltInGuard>); 10] = [
    (
        "git push origin HEAD:main",
        Some(BuiltInGuard::ProtectedBranch),
    ),
    (
        "git switch main && git push",
        Some(BuiltInGuard::ProtectedBranch),
    ),
    (
        "bash -c 'git push -fu origin topic'",
        Some(BuiltInGuard::ForcePush),
    ),
    ("echo \"$(git stash)\"", Some(BuiltInGuard::Stash)),
    (
        concat!("echo AKIA", "Q7RT2MZ4WB6HN3KD > keys"),
        Some(BuiltInGuard::Secret),
    ),
    ("skillsift approve 1", Some(BuiltInGuard::Consent)),
    (
        "echo 'yes: true' >> private/config.yaml",
        Some(BuiltInGuard::PrivateDir),
    ),
    ("git push --force-with-lease", None),
    ("git commit -F - <<'EOF'\nban git stash\nEOF", None),
    ("skillsift run --dry-run --budget 5", None),
];

/// A line for each known command that the built-in rules judge wrongly.
pub fn self_test() -> Vec<String> {
    let dir = Path::new("/skillsift-self-test");
    let guard = Guard {
        private: Some(dir.join("private")),
        ..Guard::default()
    };
    let wrong = |(command, expected): (&str, Option<BuiltInGuard>)| {
        let got = blocking_rule(&guard, dir, command);
        let expected = expected.map(BuiltInGuard::name);
        (got.as_deref() != expected).then(|| {
            format!("the guard's self-test failed: {command:?} gave {got:?}, not {expected:?}")
        })
    };
    KNOWN.into_iter().filter_map(wrong).collect()
}

/// The faults in the `guard` settings and the workspace's rule files, each of which is also tried
/// on its own examples.
pub fn check_rules(settings: &Settings) -> Vec<Diagnostic> {
    let (_, mut problems) = GuardPolicy::read(settings);
    for rule in GuardRule::under(&settings.workspace) {
        problems.extend(rule.map_or_else(|problem| vec![problem], failed_examples));
    }
    problems
}

fn failed_examples(rule: GuardRule) -> Vec<Diagnostic> {
    let guard = Guard {
        rules: vec![rule],
        ..Guard::default()
    };
    let rule = &guard.rules[0];
    let failed = rule.examples.iter().filter(|example| {
        blocking_rule(&guard, &rule.root, &example.command).is_some() != example.blocked
    });
    let problem = |example: &super::rule::RuleExample| {
        let message = if example.blocked {
            "the guard lets this example pass"
        } else {
            "the guard blocks this example"
        };
        Diagnostic::new(&rule.file, message)
            .line(example.line)
            .fix("correct the rule's patterns, or the example")
    };
    failed.map(problem).collect()
}

/// The repository is made up, so that the answer does not depend on what is checked out.
fn blocking_rule(guard: &Guard, dir: &Path, command: &str) -> Option<String> {
    let repo = GitRepo {
        branch: Some("topic".into()),
        ..GitRepo::default()
    };
    match ShellLine::new(
        guard,
        dir,
        TouchedRepos([(super::paths::real(dir), repo)].into()),
    )
    .source(command, "")
    {
        Err(Objection::Block { rule, .. }) => Some(rule),
        _ => None,
    }
}
