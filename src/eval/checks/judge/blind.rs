//! Keeps the judge from learning whether the agent had the skill.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::base::record::TranscriptStep;
use crate::base::text::strings_in;

/// A pattern that matches no text.
const NOTHING: &str = r"[^\s\S]";

/// A fenced block or a span of code, whose words are the work and never talk about it.
static CODE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)```.*?(?:```|$)|`[^`\n]+`").expect("a built-in pattern"));

/// What ends one command of a shell line.
static COMMAND_END: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"&&|;|\n").expect("a built-in pattern"));

/// Works the same on both sides, so that neither loses more to it than the other.
pub struct Blindfold {
    /// A path at which the trial staged its skills.
    staged: Regex,
    /// One of the skill's names, where it is called a skill.
    called_a_skill: Regex,
}

impl Blindfold {
    /// `names` are the skill's. `task` is the request and the criteria, whose words both sides may use.
    pub fn new(names: &[&str], task: &str) -> Self {
        let compile = |pattern: String| Regex::new(&pattern).expect("its names are escaped");
        let mut called_a_skill = compile(called_a_skill_pattern(names));
        if called_a_skill.is_match(task) {
            called_a_skill = compile(NOTHING.to_owned());
        }
        Self {
            staged: compile(staged_pattern(names)),
            called_a_skill,
        }
    }

    /// A file or a call's argument, in which only the trial's own paths are changed.
    pub fn mask_paths(&self, text: &str) -> String {
        self.staged.replace_all(text, "${before}.${after}").into()
    }

    /// A tool's output, without the lines that list or trace a skill's files.
    pub fn mask_output(&self, output: &str) -> String {
        output
            .split_inclusive('\n')
            .filter(|line| !self.staged.is_match(line))
            .collect()
    }

    /// Something that was said, without the trial's paths, and without the skill's name where prose calls
    /// it a skill. The name alone stays, since it may be that of a file, a command or a product.
    pub fn mask_message(&self, message: &str) -> String {
        let message = self.mask_paths(message);
        let code = Vec::from_iter(CODE.find_iter(&message).map(|code| code.range()));
        let neutral = |found: &Captures| {
            let found = found.get_match();
            let is_around =
                |code: &Range<usize>| code.start <= found.start() && found.end() <= code.end;
            if code.iter().any(is_around) {
                found.as_str().to_owned()
            } else {
                "this approach".to_owned()
            }
        };
        self.called_a_skill.replace_all(&message, neutral).into()
    }

    /// The steps after the request, but for loads, calls that only reach a staged skill, and what was
    /// said beside a call that tells the side.
    pub fn visible_steps<'a>(&self, transcript: &'a [TranscriptStep]) -> Vec<&'a TranscriptStep> {
        let is_call = |step: &&TranscriptStep| {
            matches!(
                step,
                TranscriptStep::Load { .. } | TranscriptStep::Tool { .. }
            )
        };
        let mut visible = Vec::new();
        for (at, step) in transcript.iter().enumerate().skip(1) {
            let is_hidden = if matches!(step, TranscriptStep::Assistant { .. }) {
                let mut calls = transcript[at + 1..].iter().take_while(is_call);
                calls.any(|call| self.tells_the_side(call))
            } else {
                self.tells_the_side(step) && !self.is_also_work(step)
            };
            if !is_hidden {
                visible.push(step);
            }
        }
        visible
    }

    /// A call's arguments, in which only the trial's own paths are changed.
    pub fn mask_arguments(&self, arguments: &Value) -> Value {
        match arguments {
            Value::String(text) => self.mask_paths(text).into(),
            Value::Array(items) => items.iter().map(|item| self.mask_arguments(item)).collect(),
            Value::Object(fields) => {
                let masked =
                    |(name, field): (&String, &Value)| (name.clone(), self.mask_arguments(field));
                Value::Object(fields.iter().map(masked).collect())
            }
            other => other.clone(),
        }
    }

    /// The rest of a shell line in which some commands reach a staged skill, if there is any.
    pub fn other_commands(&self, tool: &str, input: &Value) -> Option<String> {
        let line = input["command"].as_str()?;
        if tool != "Bash" || !self.staged.is_match(line) {
            return None;
        }
        let mut others = Vec::new();
        for command in COMMAND_END.split(line).map(str::trim) {
            let Some(program) = command.split_whitespace().next() else {
                continue;
            };
            if !self.staged.is_match(command) {
                others.push(command);
            } else if ["cd", "pushd", "export", "for"].contains(&program) || program.contains('=') {
                // What follows can reach the skill without spelling its path.
                break;
            }
        }
        if others.is_empty() {
            return None;
        }
        Some(others.join("\n"))
    }

    /// Whether a call that holds a staged path does something for the user too, as a ticket that quotes one does.
    fn is_also_work(&self, step: &TranscriptStep) -> bool {
        let TranscriptStep::Tool { name, input, .. } = step else {
            return false;
        };
        let is_scripted = name.starts_with("mcp__") || input.is_array();
        let writes_elsewhere = ["Write", "Edit"].contains(&name.as_str())
            && !self.holds_a_staged_path(&input["file_path"]);
        is_scripted || writes_elsewhere || self.other_commands(name, input).is_some()
    }

    fn tells_the_side(&self, step: &TranscriptStep) -> bool {
        match step {
            TranscriptStep::Load { .. } => true,
            TranscriptStep::Tool { name, input, .. } => {
                name == "Skill" || self.holds_a_staged_path(input)
            }
            _ => false,
        }
    }

    fn holds_a_staged_path(&self, argument: &Value) -> bool {
        let texts = strings_in(argument);
        texts.iter().any(|text| self.staged.is_match(text))
    }
}

/// A stored answer spells the trial's config dir `/config`. Only a whole path from there to a
/// staged skill counts, so that a project's `cms/config/plugins.js` is left alone.
fn staged_pattern(names: &[&str]) -> String {
    let config = r"(?:/work/\.\.|(?:\.\./)*\.\.)?/config|\$\{?(?:CLAUDE_CONFIG_DIR|CODEX_HOME)\}?";
    let folders = any_of(
        names
            .iter()
            .map(|name| regex::escape(&name.replace(':', "-"))),
    );
    let staged =
        format!(r"skills/(?:{folders})|plugins/staged(?:/[[:word:]]+)?|agents/[[:word:]-]+\.md");
    // Links lead there from where the skill is installed, in the home or in the project.
    let base = r#"(?:~|/home|/work|\.|\$[[:word:]]+|\$\{[^}]*\})"?/"#;
    let installed =
        format!(r"(?:{base})?(?:\.[[:word:]-]+/skills/(?:[[:word:]-]+/)?|skills/)(?:{folders})");
    let lists = format!(r"(?:{config})/skills|(?:~|/home|\$HOME)/\.claude/skills");
    let name_ends = r"[^[:word:].-]|\.(?:[[:^word:]]|$)|$";
    let path_ends = r"/?(?:[^[:word:]./-]|$)";
    // The list of skills counts as well, but no other path below it.
    format!(
        r"(?<before>^|[^[:word:]./-])(?:(?:(?:{config})/(?:{staged})|{installed})(?<after>{name_ends})|(?:{lists}){path_ends})"
    )
}

fn called_a_skill_pattern(names: &[&str]) -> String {
    let spaced = |name: &&str| regex::escape(name).replace(r"\-", "[-_ ]");
    let name = format!(
        r#"[`*"'/]*\b(?:{})\b[`*"']*"#,
        any_of(names.iter().map(spaced))
    );
    format!(r"(?i)(?:\b(?:the|my|your) )?(?:{name} (?:skill\b|스킬)|\bskill:? {name})")
}

fn any_of(patterns: impl Iterator<Item = String>) -> String {
    let mut patterns: Vec<String> = patterns.collect();
    patterns.push(NOTHING.to_owned());
    patterns.join("|")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blindfold(name: &str) -> Blindfold {
        Blindfold::new(&[name], "Make a PDF.")
    }

    #[test]
    fn talk_of_the_skill_is_masked() {
        for (name, said, shown) in [
            (
                "pdf",
                "With the `pdf` skill, the PDF is a.pdf",
                "With this approach, the PDF is a.pdf",
            ),
            ("ticket-ids", "By the Ticket IDs skill", "By this approach"),
            ("port", "See /config/skills/port/a.md", "See ./a.md"),
        ] {
            assert_eq!(blindfold(name).mask_message(said), shown);
        }
    }

    #[test]
    fn work_that_shares_the_skills_name_is_shown_as_it_is() {
        for (name, said) in [
            ("docker", "Run docker build, then push."),
            ("git-lfs", "Install git-lfs, the skill that SKILL.md lacks."),
            ("pdf", "Set `skill: pdf` in it."),
            (
                "git-lfs",
                "Run `git-lfs pull`, or:\n```\ngit-lfs fetch # the skill\n```",
            ),
            (
                "house-style",
                "I edited src/house-style/a.css and house-style.css.",
            ),
        ] {
            assert_eq!(blindfold(name).mask_message(said), said);
        }
    }

    #[test]
    fn a_shell_line_loses_only_the_commands_that_reach_the_skill() {
        for (line, rest) in [
            (
                "sh /config/skills/port/x.sh && pytest -q",
                Some("pytest -q"),
            ),
            ("make; cd /config/skills/port; cat a.md", Some("make")),
            ("DIR=/config/skills/port; cat $DIR/a.md", None),
            ("cat /config/skills/port/a.md | head", None),
            ("make && pytest", None),
        ] {
            let input = serde_json::json!({"command": line});
            let shown = blindfold("port").other_commands("Bash", &input);
            assert_eq!(shown.as_deref(), rest, "{line}");
        }
    }

    #[test]
    fn only_the_trials_own_paths_are_staged() {
        let staged = blindfold("port").staged;
        for text in [
            "cat /config/skills/port/SKILL.md",
            "cd ../config/skills/port && ls",
            "ls /work/../config/skills/",
            "/config/skills",
            "cat $CODEX_HOME/skills/*/SKILL.md",
            "sh '/config/plugins/staged/0a1b2c3d/run.sh'",
            "/config/agents/checker.md",
            "python3 ~/.claude/skills/port/x.py",
            "sh \"$HOME\"/.hermes/skills/net/port/x.sh",
            "sh ${CODEX_HOME:-$HOME/.codex}/skills/port/x.sh",
            "cat /work/.agents/skills/port/a.md",
            "cd .claude/skills/port && ls",
            "sh skills/port/x.sh",
            "ls ~/.claude/skills/",
        ] {
            assert!(staged.is_match(text), "{text}");
        }
        for text in [
            "cms/config/plugins.js",
            "/work/config/skills/port/a.js",
            "require('../config/plugins')",
            "import '../config/skills/list.js'",
            "/config/skills/portal",
            "GET /config/agents",
            ".claude/skills/new-one/SKILL.md",
            "src/skills/port/a.rs",
            "https://example.org/config/skills",
            "${CLAUDE_PLUGIN_ROOT}/hooks/run.sh",
        ] {
            assert!(!staged.is_match(text), "{text}");
        }
    }
}
