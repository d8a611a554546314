//! Turn words into arguments: variables, substitutions, `~`, braces, splitting.

use std::path::PathBuf;

use super::{PrintedText, ShellLine};
use crate::hooks::guard::Objection;
use crate::hooks::guard::args::{UNKNOWN, among};
use crate::hooks::guard::shell::{ShellWord, WordPart};
use crate::hooks::guard::work_limit;

/// Only these are taken from the environment: a line that names a variable
/// holding a key has not shown the key.
const PLACES: &str = "HOME SKILLSIFT_HOME XDG_DATA_HOME CLAUDE_PROJECT_DIR APPDATA TMPDIR";

/// Arguments being built. An empty one counts only once it has been quoted.
#[derive(Default)]
struct ExpandedFields {
    done: Vec<String>,
    open: Option<String>,
    /// Whether the word has an unquoted `{`.
    braces: bool,
}

impl ExpandedFields {
    fn add(&mut self, text: &str) {
        self.open.get_or_insert_default().push_str(text);
    }

    fn close(&mut self) {
        self.done.extend(self.open.take());
    }

    fn add_values(&mut self, values: &[String], whole: bool) {
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                self.close();
            }
            if whole {
                self.add(value);
                continue;
            }
            for (index, piece) in value.split([' ', '\t', '\n']).enumerate() {
                if index > 0 {
                    self.close();
                }
                if !piece.is_empty() {
                    self.add(piece);
                }
            }
        }
    }
}

impl ShellLine<'_> {
    pub(super) fn fields(&mut self, words: &[ShellWord]) -> Result<Vec<String>, Objection> {
        let mut all = Vec::new();
        for word in words {
            let ExpandedFields {
                mut done, braces, ..
            } = self.expand(word, true)?;
            done.reverse();
            while let Some(field) = done.pop() {
                self.work
                    .spend(work_limit::WORD + field.len() * if braces { 4 } else { 1 })?;
                match braces.then(|| first_braces(&field)).flatten() {
                    Some((before, choices, after)) => {
                        self.work.spend(
                            choices
                                .matches(',')
                                .count()
                                .saturating_mul(work_limit::WORD + field.len()),
                        )?;
                        done.extend(
                            choices
                                .rsplit(',')
                                .map(|choice| [before, choice, after].concat()),
                        );
                    }
                    None => all.push(field),
                }
            }
        }
        Ok(all)
    }

    /// A word where the shell does not split, such as after `=` or `>`.
    pub(super) fn text(&mut self, word: &[WordPart]) -> PrintedText {
        Ok(self.expand(word, false)?.done.join(" "))
    }

    fn expand(&mut self, word: &[WordPart], split: bool) -> Result<ExpandedFields, Objection> {
        let mut fields = ExpandedFields::default();
        for (index, part) in word.iter().enumerate() {
            let (values, whole) = match part {
                WordPart::Text { text, quoted } => {
                    fields.braces |= !quoted && text.contains('{');
                    let text = if index == 0 && !quoted {
                        self.tilde(text)
                    } else {
                        text.clone()
                    };
                    (vec![text], true)
                }
                WordPart::Variable {
                    name,
                    default,
                    quoted,
                } => match (self.get(name), default) {
                    (Some(values), None) => (values, *quoted),
                    (Some(values), _) if !values.concat().is_empty() => (values, *quoted),
                    (_, Some(default)) if !default.is_empty() => {
                        (vec![self.text(default)?], *quoted)
                    }
                    _ => (vec![UNKNOWN.into()], true),
                },
                WordPart::Output { script, quoted } => {
                    let printed = self.captured(|line| line.script(script, ""))?;
                    (vec![printed.trim_end_matches('\n').to_owned()], *quoted)
                }
                WordPart::Pipe(script) => {
                    let printed = self.captured(|line| line.script(script, UNKNOWN))?;
                    let name = format!("/dev/fd/{}", 63 + self.files.len());
                    self.files.insert(PathBuf::from(&name), printed);
                    (vec![name], true)
                }
                WordPart::Opaque(inner) => (vec![self.text(inner).map(|_| UNKNOWN.into())?], true),
            };
            let before = fields.done.len();
            fields.add_values(&values, whole || !split);
            self.work.spend(
                work_limit::ITEM * (1 + fields.done.len() - before) + work_limit::of_texts(&values),
            )?;
        }
        fields.close();
        Ok(fields)
    }

    pub(super) fn tilde(&self, text: &str) -> String {
        match text
            .strip_prefix('~')
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
        {
            Some(rest) => {
                self.get("HOME")
                    .map_or(UNKNOWN.into(), |home| home.concat())
                    + rest
            }
            None => text.to_owned(),
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<Vec<String>> {
        let values = self.look_up(name);
        self.work
            .add(name.len() + values.as_deref().map_or(0, work_limit::of_texts));
        values
    }

    fn look_up(&self, name: &str) -> Option<Vec<String>> {
        let variables = &self.shell.variables;
        if let Ok(position) = name.parse::<usize>() {
            return Some(vec![
                variables.get("@")?.get(position.checked_sub(1)?)?.clone(),
            ]);
        }
        match variables.get(if name == "*" { "@" } else { name }) {
            Some(values) => Some(values.to_vec()),
            None if name == "PWD" => Some(vec![self.shell.cwd.to_string_lossy().into()]),
            None if name == "OLDPWD" => Some(vec![self.shell.old_cwd.to_string_lossy().into()]),
            None if among(name, PLACES) => Some(vec![std::env::var(name).ok()?]),
            None => None,
        }
    }

    pub(super) fn set(&mut self, name: &str, values: Vec<String>) {
        self.work
            .add(work_limit::ITEM + name.len() + work_limit::of_texts(&values));
        self.shell.variables.insert(name.to_owned(), values.into());
    }
}

/// The first innermost `{a,b}`, with what stands before and after it.
fn first_braces(text: &str) -> Option<(&str, &str, &str)> {
    let mut open = None;
    for (at, brace) in text.match_indices(['{', '}']) {
        match std::mem::replace(&mut open, (brace == "{").then_some(at)) {
            Some(start) if brace == "}" && text[start..at].contains(',') => {
                return Some((&text[..start], &text[start + 1..at], &text[at + 1..]));
            }
            _ => {}
        }
    }
    None
}
