//! Names the program that a shell could not find.

use std::sync::LazyLock;

use regex::Regex;

/// How bash, dash, zsh and `env` say it. A name with a slash is a file that was not made, so none matches.
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?m)^\S*sh: (?:(?:line )?\d+: )?(?<bash>[\w.+-]+): (?:command )?not found$",
        r"|^\S+: line \d+: (?<script>[\w.+-]+): command not found$",
        r"|^\S*zsh:(?:\d+:)? command not found: (?<zsh>[\w.+-]+)$",
        r"|^\S*env: ['‘]?(?<env>[\w.+-]+)['’]?: No such file or directory$",
    ))
    .expect("a built-in pattern")
});

/// The exit code of a shell that could not find a program.
pub const NOT_FOUND: i32 = 127;

/// The program, if the command exited with [`NOT_FOUND`]. Its output alone may quote anything.
pub fn name(code: i32, output: &str) -> Option<&str> {
    if code != NOT_FOUND {
        return None;
    }
    let last_complaint = COMPLAINT.captures_iter(output).last()?;
    let name = last_complaint.iter().skip(1).flatten().next()?;
    Some(name.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shells_last_complaint_names_the_program() {
        for (output, expected) in [
            ("/bin/bash: line 1: qpdf: command not found", Some("qpdf")),
            ("sh: 1: old: not found\nsh: 1: jq: not found", Some("jq")),
            ("env: ‘ruby’: No such file or directory", Some("ruby")),
            ("sh: 1: ./build.sh: not found", None),
        ] {
            assert_eq!(name(NOT_FOUND, output), expected, "{output}");
        }
    }

    #[test]
    fn a_quoted_complaint_names_nothing() {
        assert_eq!(name(1, "sh: 1: jq: not found"), None);
    }
}
