//! What a case expects of an answer.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::text::folder::stays_inside;
use crate::base::text::yaml::YamlNode;
use crate::base::text::{self, Diagnostic};

#[derive(Clone, Debug)]
pub struct Check {
    pub test: CheckKind,
    /// The work dir's file, or a glob for several, that a text test reads in place of the final answer.
    pub file: Option<String>,
    /// A pattern for the JSON of a call's arguments. A test of calls counts only those that fit it.
    pub with: Option<CheckPattern>,
    /// Its share of the case's score, against the weights of the other checks. Above 0.
    pub weight: f64,
}

#[derive(Clone, Debug)]
pub enum CheckKind {
    Contains(String),
    NotContains(String),
    Regex(CheckPattern),
    NotRegex(CheckPattern),
    Equals(String),
    JsonSchema(Value, Arc<jsonschema::Validator>),
    /// A path or a glob.
    FileExists(String),
    FileAbsent(String),
    ToolCalled(String),
    ToolNotCalled(String),
    Command(String),
    Judge(String),
}

/// A regular expression, with the look-around and backreferences that imported ones use.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct CheckPattern(fancy_regex::Regex);

impl TryFrom<String> for CheckPattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        Self::new(&source)
    }
}

impl From<CheckPattern> for String {
    fn from(pattern: CheckPattern) -> Self {
        pattern.as_str().to_owned()
    }
}

impl CheckPattern {
    pub fn new(source: &str) -> Result<Self, String> {
        fancy_regex::Regex::new(source)
            .map(Self)
            .map_err(|error| format!("bad regex: {}", text::one_line(&error.to_string())))
    }

    /// As `new`, where `problem` places the message in the pattern's file.
    pub fn read(source: &str, problem: impl Fn(String) -> Diagnostic) -> Result<Self, Diagnostic> {
        Self::new(source).map_err(|why| problem(why).fix("escape a literal ( [ { + ? * with `\\`"))
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// Fails if the pattern backtracks without end on this text.
    pub fn is_match(&self, text: &str) -> Result<bool, String> {
        self.0
            .is_match(text)
            .map_err(|error| format!("the regex `{}` gave up: {error}", self.0.as_str()))
    }

    /// For a pattern that matches `passing`: whether `other` holds something that it forbids with `(?!…)`.
    ///
    /// The two texts are matched as one, so that `passing` supplies what is wanted. `other` is to blame if the
    /// pattern then fails, though it would match without its bans, or with no `other`.
    pub fn forbids(&self, other: &str, passing: &str) -> Result<bool, String> {
        const BAN: &str = "(?!";
        const ALWAYS: &str = "(?=|";
        if !self.as_str().contains(BAN) || !self.is_match(&format!("{passing} {passing}"))? {
            return Ok(false);
        }
        let Ok(without_bans) = Self::new(&self.as_str().replace(BAN, ALWAYS)) else {
            return Ok(false);
        };
        for joined in [
            format!("{other} {passing}"),
            format!("{passing} {other} {passing}"),
        ] {
            if !self.is_match(&joined)? && without_bans.is_match(&joined)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether it matches a call's arguments as JSON, or one of them free of JSON's escapes.
    pub fn fits_arguments(&self, arguments: &Value) -> Result<bool, String> {
        let mut pending = vec![arguments];
        while let Some(value) = pending.pop() {
            match value {
                Value::String(written) if self.is_match(&text::nfc(written))? => return Ok(true),
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values()),
                _ => {}
            }
        }
        self.is_match(&text::nfc(&arguments.to_string()))
    }
}

impl CheckKind {
    pub fn json_schema(schema: Value) -> Result<Self, String> {
        let validator = jsonschema::validator_for(&schema)
            .map_err(|error| format!("bad JSON Schema: {error}"))?;
        Ok(Self::JsonSchema(schema, Arc::new(validator)))
    }

    /// As a case file spells it.
    pub fn name_and_value(&self) -> (&'static str, String) {
        let (name, value) = match self {
            Self::JsonSchema(schema, _) => return ("json_schema", schema.to_string()),
            Self::Regex(pattern) => ("regex", pattern.as_str()),
            Self::NotRegex(pattern) => ("not_regex", pattern.as_str()),
            Self::Contains(text) => ("contains", &**text),
            Self::NotContains(text) => ("not_contains", &**text),
            Self::Equals(text) => ("equals", &**text),
            Self::FileExists(path) => ("file_exists", &**path),
            Self::FileAbsent(path) => ("file_absent", &**path),
            Self::ToolCalled(name) => ("tool_called", &**name),
            Self::ToolNotCalled(name) => ("tool_not_called", &**name),
            Self::Command(command) => ("command", &**command),
            Self::Judge(criterion) => ("judge", &**criterion),
        };
        (name, value.to_owned())
    }
}

impl Check {
    /// Whether an agent that does and says nothing would pass. A check of text that silence passes
    /// must hold for every message.
    pub fn passes_silence(&self) -> bool {
        match &self.test {
            CheckKind::NotContains(_)
            | CheckKind::NotRegex(_)
            | CheckKind::FileAbsent(_)
            | CheckKind::ToolNotCalled(_) => true,
            CheckKind::Regex(pattern) => pattern.is_match("") != Ok(false),
            CheckKind::Equals(text) | CheckKind::Contains(text) => text.trim().is_empty(),
            CheckKind::JsonSchema(..)
            | CheckKind::FileExists(_)
            | CheckKind::ToolCalled(_)
            | CheckKind::Command(_)
            | CheckKind::Judge(_) => false,
        }
    }
}

impl From<CheckKind> for Check {
    fn from(test: CheckKind) -> Self {
        Self {
            test,
            file: None,
            with: None,
            weight: 1.0,
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "file: {file}, ")?;
        }
        let (name, value) = self.test.name_and_value();
        write!(f, "{name}: {value}")?;
        if let Some(with) = &self.with {
            write!(f, ", with: {}", with.as_str())?;
        }
        if self.weight == 1.0 {
            Ok(())
        } else {
            write!(f, ", weight: {}", self.weight)
        }
    }
}

/// The weight that a file gives a check, which is 1 where it gives none.
pub fn weight(node: Option<&YamlNode>, path: &Path) -> Result<f64, Diagnostic> {
    let Some(node) = node else { return Ok(1.0) };
    let weight = node
        .text()
        .and_then(|text| text.trim().parse().ok())
        .filter(|weight| *weight > 0.0 && *weight <= 1e6);
    weight.ok_or_else(|| {
        node.problem(path, "`weight` must be a number above 0")
            .fix("write one such as 2 or 0.5")
    })
}

/// `written`, if it names something in the work dir. `problem` places the message.
pub fn work_path(
    written: &str,
    problem: impl Fn(String) -> Diagnostic,
) -> Result<String, Diagnostic> {
    if !stays_inside(Path::new(written)) {
        let message = format!("`{written}` leaves the work dir");
        return Err(problem(message).fix("use a relative path without `..`"));
    }
    Ok(written.to_owned())
}
