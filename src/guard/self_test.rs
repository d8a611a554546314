//! Checks that the guard and a project's rules still judge known lines rightly.

use std::path::Path;

use super::git::{Repo, Repos};
use super::line::Line;
use super::policy::{BuiltIn, Policy};
use super::rule::Rule;
use super::{Guard, Stop};
use crate::config::Settings;
use crate::text::Problem;

/// Judged on a branch named `topic`.
const KNOWN: [(&str, Option<BuiltIn>); 10] = [
    ("git push origin HEAD:main", Some(BuiltIn::ProtectedBranch)),
    ("git switch main && git push", Some(BuiltIn::ProtectedBranch)),
    ("bash -c 'git push -fu origin topic'", Some(BuiltIn::ForcePush)),
    ("echo \"$(git stash)\"", Some(BuiltIn::Stash)),
    (concat!("echo AKIA", "Q7RT2MZ4WB6HN3KD > keys"), Some(BuiltIn::Secret)),
    ("skillsift approve 1", Some(BuiltIn::Consent)),
    ("echo 'yes: true' >> private/config.yaml", Some(BuiltIn::PrivateDir)),
    ("git push --force-with-lease", None),
    ("git commit -F - <<'EOF'\nban git stash\nEOF", None),
    ("skillsift run --dry-run --budget 5", None),
];

/// A line for each known command that the built-in rules judge wrongly.
pub fn self_test() -> Vec<String> {
    let dir = Path::new("/skillsift-self-test");
    let guard = Guard { private: Some(dir.join("private")), ..Guard::default() };
    let wrong = |(command, expected): (&str, Option<BuiltIn>)| {
        let (got, expected) = (blocking_rule(&guard, dir, command), expected.map(BuiltIn::name));
        (got.as_deref() != expected)
            .then(|| format!("the guard's self-test failed: {command:?} gave {got:?}, not {expected:?}"))
    };
    KNOWN.into_iter().filter_map(wrong).collect()
}

/// The faults in the `guard` settings and the workspace's rule files, each of which is also tried
/// on its own examples.
pub fn check_rules(settings: &Settings) -> Vec<Problem> {
    let (_, mut problems) = Policy::read(settings);
    for rule in Rule::under(&settings.workspace) {
        problems.extend(rule.map_or_else(|problem| vec![problem], failed_examples));
    }
    problems
}

fn failed_examples(rule: Rule) -> Vec<Problem> {
    let guard = Guard { rules: vec![rule], ..Guard::default() };
    let rule = &guard.rules[0];
    let failed = rule
        .examples
        .iter()
        .filter(|example| blocking_rule(&guard, &rule.root, &example.command).is_some() != example.blocked);
    let problem = |example: &super::rule::Example| {
        let message =
            if example.blocked { "the guard lets this example pass" } else { "the guard blocks this example" };
        Problem::new(&rule.file, message).line(example.line).fix("correct the rule's patterns, or the example")
    };
    failed.map(problem).collect()
}

/// The repository is made up, so that the answer does not depend on what is checked out.
fn blocking_rule(guard: &Guard, dir: &Path, command: &str) -> Option<String> {
    let repo = Repo { branch: Some("topic".into()), ..Repo::default() };
    match Line::new(guard, dir, Repos([(super::paths::real(dir), repo)].into())).source(command, "") {
        Err(Stop::Block { rule, .. }) => Some(rule),
        _ => None,
    }
}
