//! What a case expects of an answer.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Check {
    pub test: Test,
    /// The work dir's file that a text test reads, in place of the final answer.
    pub file: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Test {
    Contains(String),
    NotContains(String),
    Regex(Pattern),
    NotRegex(Pattern),
    Equals(String),
    JsonSchema(serde_json::Value, Arc<jsonschema::Validator>),
    /// A path or a glob.
    FileExists(String),
    FileAbsent(String),
    ToolCalled(String),
    ToolNotCalled(String),
    Command(String),
    Judge(String),
}

/// A regular expression, with the look-around and backreferences that imported ones use.
#[derive(Clone, Debug)]
pub struct Pattern(fancy_regex::Regex);

impl Pattern {
    pub fn new(source: &str) -> Result<Self, String> {
        fancy_regex::Regex::new(source)
            .map(Self)
            .map_err(|error| format!("bad regex: {}", crate::text::one_line(&error.to_string())))
    }

    /// Fails if the pattern backtracks without end on this text.
    pub fn is_match(&self, text: &str) -> Result<bool, String> {
        self.0.is_match(text).map_err(|error| format!("the regex `{}` gave up: {error}", self.0.as_str()))
    }
}

impl Test {
    pub fn json_schema(schema: serde_json::Value) -> Result<Self, String> {
        let validator = jsonschema::validator_for(&schema).map_err(|error| format!("bad JSON Schema: {error}"))?;
        Ok(Self::JsonSchema(schema, Arc::new(validator)))
    }
}

impl From<Test> for Check {
    fn from(test: Test) -> Self {
        Self { test, file: None }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "file: {file}, ")?;
        }
        match &self.test {
            Test::Contains(text) => write!(f, "contains: {text}"),
            Test::NotContains(text) => write!(f, "not_contains: {text}"),
            Test::Regex(pattern) => write!(f, "regex: {}", pattern.0.as_str()),
            Test::NotRegex(pattern) => write!(f, "not_regex: {}", pattern.0.as_str()),
            Test::Equals(text) => write!(f, "equals: {text}"),
            Test::JsonSchema(schema, _) => write!(f, "json_schema: {schema}"),
            Test::FileExists(path) => write!(f, "file_exists: {path}"),
            Test::FileAbsent(path) => write!(f, "file_absent: {path}"),
            Test::ToolCalled(name) => write!(f, "tool_called: {name}"),
            Test::ToolNotCalled(name) => write!(f, "tool_not_called: {name}"),
            Test::Command(command) => write!(f, "command: {command}"),
            Test::Judge(criterion) => write!(f, "judge: {criterion}"),
        }
    }
}
