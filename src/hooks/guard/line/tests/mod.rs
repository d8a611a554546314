//! Shell lines that need no repository. They are only ever judged, never run.

mod properties;

use crate::hooks::guard::{Guard, GuardedCall, Objection};

/// The rule that blocks `line` in an empty folder, or `pass`, or `too complex`.
fn verdict(line: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    match Guard::default().judge(&GuardedCall::Shell(line), folder.path()) {
        Ok(()) => "pass".into(),
        Err(Objection::Block { rule, .. }) => rule,
        Err(Objection::TooComplex) => "too complex".into(),
    }
}

#[test]
fn a_line_that_keeps_growing_the_shell_reaches_the_limit() {
    assert_eq!(verdict(&"cd somewhere;".repeat(20_000)), "too complex");

    let variables: String = (0..8_000).map(|number| format!("v{number}=1;")).collect();
    let subshells = "(:);".repeat(8_000);
    assert_eq!(verdict(&(variables + &subshells)), "too complex");
}
