//! A project's own rule: `.skillsift/guard/<name>.yaml`.

use std::path::{Path, PathBuf};

use super::pattern::{CommandPattern, PathPattern, listed_branch};
use super::{Objection, paths};
use crate::base::record::FORMAT;
use crate::base::text::yaml::{self, YamlNode};
use crate::base::text::{self, Diagnostic, SizeLimit};

pub const RULES_DIR: &str = ".skillsift/guard";
const KEYS: [&str; 8] = [
    "format",
    "deny_commands",
    "deny_writes",
    "deny_pushes",
    "when_exists",
    "except_agents",
    "instead",
    "examples",
];

pub struct GuardRule {
    pub file: PathBuf,
    /// The folder that holds `.skillsift`, which its paths are relative to.
    pub root: PathBuf,
    commands: Vec<CommandPattern>,
    writes: Vec<PathPattern>,
    branches: Vec<String>,
    marker: Option<String>,
    except_agents: Vec<String>,
    instead: String,
    pub examples: Vec<RuleExample>,
}

pub struct RuleExample {
    pub command: String,
    pub blocked: bool,
    pub line: usize,
}

impl GuardRule {
    pub fn under(root: &Path) -> Vec<Result<Self, Diagnostic>> {
        let entries = std::fs::read_dir(root.join(RULES_DIR))
            .into_iter()
            .flatten()
            .flatten();
        let is_rule = |file: &PathBuf| {
            let hidden = file
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            !hidden
                && file.extension().is_some_and(|ending| {
                    ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml")
                })
        };
        let mut files: Vec<_> = entries.map(|entry| entry.path()).filter(is_rule).collect();
        files.sort();
        files
            .iter()
            .map(|file| Self::parse(file, root, &text::read(file, SizeLimit::SETTINGS)?))
            .collect()
    }

    pub fn parse(file: &Path, root: &Path, source: &str) -> Result<Self, Diagnostic> {
        let fields = yaml::tree(file, source)?;
        let text = |key| {
            fields
                .get(key)
                .map(|node| {
                    node.expect_text(file, &format!("`{key}`"))
                        .map(text::one_line)
                })
                .transpose()
        };
        if let Some(format) = text("format")?.filter(|format| *format != FORMAT.to_string()) {
            let message =
                format!("the rule has format {format}, and this skillsift reads format {FORMAT}");
            return Err(Diagnostic::new(file, message).fix("upgrade skillsift"));
        }
        fields.expect_keys(file, "key", &KEYS)?;
        let has_advice = fields.get("instead").is_some_and(|node| !node.is_empty());
        let lacks =
            |what: &str, fix: &str| fields.problem(file, format!("the rule {what}")).fix(fix);
        let rule = Self {
            file: file.to_owned(),
            root: root.to_owned(),
            commands: list(file, &fields, "deny_commands", |written, _| {
                CommandPattern::new(written)
            })?,
            writes: list(file, &fields, "deny_writes", |written, _| {
                PathPattern::new(written)
            })?,
            branches: list(file, &fields, "deny_pushes", |name, _| Ok(name.to_owned()))?,
            marker: text("when_exists")?,
            except_agents: list(
                file,
                &fields,
                "except_agents",
                |name, _| Ok(name.to_owned()),
            )?,
            instead: has_advice
                .then(|| text("instead"))
                .transpose()?
                .flatten()
                .unwrap_or_else(|| "ask the user how to go on".into()),
            examples: fields
                .get("examples")
                .map_or(Ok(Vec::new()), |node| examples(file, node))?,
        };
        if rule.commands.is_empty() && rule.writes.is_empty() && rule.branches.is_empty() {
            return Err(lacks(
                "denies nothing",
                "add `deny_commands`, `deny_writes` or `deny_pushes`",
            ));
        }
        Ok(rule)
    }

    pub fn applies_to(&self, agent: Option<&str>) -> bool {
        let excepted = agent.is_some_and(|agent| self.except_agents.contains(&text::nfc(agent)));
        !excepted
            && self
                .marker
                .as_ref()
                .is_none_or(|marker| self.root.join(marker).exists())
    }

    /// The pattern that matches, as it was written.
    pub fn denies_command(&self, argv: &[String]) -> Option<&str> {
        self.commands
            .iter()
            .find(|pattern| pattern.matches(argv))
            .map(|pattern| pattern.written.as_str())
    }

    pub fn denies_push<'a>(&'a self, branches: &'a [String]) -> Option<&'a str> {
        listed_branch(&self.branches, branches)
    }

    /// `path` from the project's root, if it may not be written.
    pub fn denies_write(&self, path: &Path, whole_tree: bool) -> Option<String> {
        let inside = path
            .strip_prefix(&self.root)
            .or_else(|_| path.strip_prefix(paths::real(&self.root)))
            .ok()?;
        let inside = text::nfc(&text::folder::slashed(inside));
        self.writes
            .iter()
            .any(|pattern| pattern.matches(Path::new(&inside), whole_tree))
            .then_some(inside)
    }

    pub fn block(&self, what: &str) -> Objection {
        let condition = self
            .marker
            .as_ref()
            .map_or_else(String::new, |marker| format!(" while {marker} exists"));
        Objection::Block {
            rule: self
                .file
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            reason: format!("this project does not allow {what}{condition}"),
            instead: self.instead.clone(),
        }
    }
}

fn list<T>(
    file: &Path,
    fields: &YamlNode,
    key: &str,
    read: impl Fn(&str, usize) -> Result<T, String>,
) -> Result<Vec<T>, Diagnostic> {
    let item = |node: &YamlNode| {
        let written = node.expect_text(file, &format!("an item of `{key}`"))?;
        read(written.trim(), node.line).map_err(|why| {
            node.problem(file, format!("bad item in `{key}`: {why}"))
                .fix("write it like `npm publish` or `docs/*.md`")
        })
    };
    fields
        .get(key)
        .map_or(&[][..], YamlNode::items)
        .iter()
        .map(item)
        .collect()
}

fn examples(file: &Path, node: &YamlNode) -> Result<Vec<RuleExample>, Diagnostic> {
    node.expect_keys(file, "kind of example", &["block", "pass"])?;
    let read = |key, blocked| {
        list(file, node, key, |command, line| {
            Ok(RuleExample {
                command: command.into(),
                blocked,
                line,
            })
        })
    };
    Ok(read("block", true)?
        .into_iter()
        .chain(read("pass", false)?)
        .collect())
}
