//! Reads from a command's output what the trial did not have.

use std::sync::LazyLock;

use regex::Regex;

use super::SandboxPolicy;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Each is anchored as a program prints it, so that a manual which quotes it does not match.
static NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)(?:: |\] )(?:[Nn]etwork is unreachable|Temporary failure in name resolution",
        r"|Could not resolve host|unable to resolve host|nodename nor servname provided)",
        r"|^curl: \([67]\) |\b(?:connect|listen|getaddrinfo) (?:ENETUNREACH|EAI_AGAIN)\b",
        r"|^npm (?:error|ERR!) code (?:ENETUNREACH|EAI_AGAIN)|^error connecting to \S+$",
        r"|: (?:socket|connect): Operation not permitted|<urlopen error \[Errno 1\]",
    ))
});

/// A name with a slash is a file that the agent did not make, so none matches.
pub static TOOL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)^\S*sh: (?:(?:line )?\d+: )?(?<bash>[\w.+-]+): (?:command )?not found$",
        r"|^\S+: line \d+: (?<script>[\w.+-]+): command not found$",
        r"|^\S*zsh:(?:\d+:)? command not found: (?<zsh>[\w.+-]+)$",
        r"|^\S*env: ['‘]?(?<env>[\w.+-]+)['’]?: No such file or directory$",
    ))
});

pub static PYTHON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^(?:ModuleNotFoundError|\S*python[\d.]*): No module named '?([\w-]+)")
});

pub static NODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^Error(?: \[\w+\])?: Cannot find (?:module|package) '([@\w][\w@./-]*)'")
});

pub fn is_network(output: &str, policy: SandboxPolicy) -> bool {
    !policy.has_network() && NETWORK.is_match(output)
}

pub fn find(output: &str, policy: SandboxPolicy) -> Option<String> {
    if is_network(output, policy) {
        return Some("the network (--allow-network opens it)".into());
    }
    let tool = named(&TOOL, output).map(|name| format!("the tool `{name}`"));
    tool.or_else(|| named(&PYTHON, output).map(|name| format!("the Python module `{name}`")))
        .or_else(|| named(&NODE, output).map(|name| format!("the Node package `{name}`")))
}

pub fn named(pattern: &Regex, output: &str) -> Option<String> {
    let name = pattern.captures(output)?.iter().skip(1).flatten().next()?;
    Some(name.as_str().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_programs_own_complaint_counts_as_a_lack() {
        for (output, expected) in [
            (
                "/bin/bash: line 1: pdftotext: command not found",
                Some("`pdftotext`"),
            ),
            ("sh: 1: jq: not found", Some("`jq`")),
            (
                "/usr/bin/env: ‘ruby’: No such file or directory",
                Some("`ruby`"),
            ),
            (
                "ModuleNotFoundError: No module named 'docx.shared'",
                Some("`docx`"),
            ),
            ("Error: Cannot find module 'pptxgenjs'", Some("`pptxgenjs`")),
            (
                "OSError: [Errno 101] Network is unreachable",
                Some("the network"),
            ),
            ("sh: 1: ./build.sh: not found", None),
            ("Error: Cannot find module '/work/made.js'", None),
            (
                "If you see `bash: gh: command not found`, install it.",
                None,
            ),
        ] {
            match (find(output, SandboxPolicy::default()), expected) {
                (Some(found), Some(expected)) => assert!(found.contains(expected), "{found}"),
                (found, expected) => assert_eq!(found.as_deref(), expected, "{output}"),
            }
        }
    }
}
