//! The programs that a skill's code blocks call, and whether a trial would find them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::sync::OnceLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TextMergeStream};

use crate::base::sandbox::{Sandbox, SandboxPolicy};
use crate::base::text;
use crate::hooks::guard;
use crate::library::Skill;
use crate::library::cases::{Suite, is_program_name};

const SHELL_LANGUAGES: [&str; 4] = ["bash", "sh", "shell", "zsh"];
/// A block in one of these, or in none, holds commands only after a `$ `.
const SESSION_LANGUAGES: [&str; 5] = ["", "console", "shell-session", "terminal", "text"];

/// Whether a trial's shell would find `program` on this machine.
pub fn is_installed(program: &str, policy: SandboxPolicy) -> bool {
    static CONFINED_PATH: OnceLock<Option<OsString>> = OnceLock::new();
    if policy.no_sandbox {
        return which::which(program).is_ok();
    }
    let path = CONFINED_PATH.get_or_init(|| {
        let variables = Sandbox::unprobed(policy).ok()?.environment(Path::new("/"));
        let (_, path) = variables.into_iter().find(|(name, _)| name == "PATH")?;
        Some(path)
    });
    which::which_in(program, path.as_ref(), "/").is_ok()
}

/// Names the programs in the skill's code blocks that are neither installed nor scripted. It is
/// only a warning, since a block may be an example that no trial runs.
pub fn warning(skill: &Skill, suite: &Suite, policy: SandboxPolicy) -> Option<String> {
    let is_scripted = |name: &str| {
        let mut scripted = suite.should_trigger.iter().flat_map(|case| &case.programs);
        scripted.any(|program| program.name == name)
    };
    let mut lacking = Vec::from_iter(in_code_blocks(&skill.document.body));
    lacking.retain(|name| !is_scripted(name) && !is_installed(name, policy));
    if lacking.is_empty() {
        return None;
    }
    Some(format!(
        "`{}` may need programs that its trials lack: {}\n \
         fix: install each one, or script its replies under `programs:` in the skill's cases",
        skill.id,
        text::some_of(&lacking)
    ))
}

/// The programs that the shell blocks of a Markdown text call.
pub fn in_code_blocks(markdown: &str) -> BTreeSet<String> {
    let mut called = BTreeSet::new();
    let mut defined = BTreeSet::new();
    let mut events = TextMergeStream::new(Parser::new(markdown));
    while let Some(event) = events.next() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) = event
            && let Some(Event::Text(code)) = events.next()
        {
            let commands = commands_in(&label, &code);
            let names = guard::command_names(&commands);
            called.extend(names.called);
            defined.extend(names.defined);
        }
    }
    // A word in capitals is a placeholder, or a line of output.
    called.retain(|name| {
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && is_program_name(name)
            && !defined.contains(name)
    });
    called
}

/// The shell commands of a block: the lines after a `$ ` if it has any, since the rest is output.
fn commands_in(label: &str, code: &str) -> String {
    let language = label.split([' ', ',']).next().unwrap_or_default();
    let language = language.to_lowercase();
    let is_shell = SHELL_LANGUAGES.contains(&language.as_str());
    if !is_shell && !SESSION_LANGUAGES.contains(&language.as_str()) {
        return String::new();
    }
    let prompted: Vec<&str> = code
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix("$ "))
        .map(|command| command.trim_end_matches('\\'))
        .collect();
    if is_shell && prompted.is_empty() {
        code.to_owned()
    } else {
        prompted.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn programs(markdown: &str) -> String {
        Vec::from_iter(in_code_blocks(markdown)).join(" ")
    }

    #[test]
    fn a_program_is_found_wherever_a_shell_would_run_it() {
        let markdown = "1. Look:\n   ```bash\n   # list them\n   cd app && N=$(gh pr view <n> --json x | jq .x)\n   \
            if kubectl get pods; then A=1 helm up \\\n     now; fi\n   ```\n";
        assert_eq!(programs(markdown), "gh helm jq kubectl");
    }

    #[test]
    fn output_heredocs_functions_and_other_languages_name_no_program() {
        let markdown = "```console\n$ gh pr list\nopen pull requests\n```\n\
            ```sh\nretry() { curl x; }\ncat <<EOF\nsome words\nEOF\n./run.sh\nYOUR_COMMAND\n```\n\
            ```sh\nretry\n```\n```python\nimport os\n```\n```\nplain words\n```\n";
        assert_eq!(programs(markdown), "cat curl gh");
    }
}
