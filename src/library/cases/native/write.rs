//! Writes a case in our format, whatever format it was read from.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use crate::base::text::folder::slashed;
use crate::base::text::{self, SizeLimit};
use crate::library::cases::{Case, Check, CheckKind};

impl Case {
    /// It stands alone, with its fixture among its `files`.
    pub fn written(&self) -> Result<Value> {
        let mut files = self.files.clone();
        for (place, source) in &self.fixture.files {
            let bytes = text::read_bytes(source, SizeLimit::CASES)?;
            let content = String::from_utf8(bytes)
                .with_context(|| format!("{} is not text", text::shown(source)))?;
            files.entry(slashed(place)).or_insert(content);
        }
        let tools = self.tools.iter().map(|tool| {
            let fields =
                json!({"description": tool.description, "input_schema": tool.input_schema, "replies": tool.replies});
            (&tool.name, without_blanks(fields))
        });
        let mut programs = BTreeMap::new();
        for program in &self.programs {
            programs.insert(&program.name, json!({"replies": program.replies}));
        }
        Ok(without_blanks(json!({
            "request": self.request,
            "drafted": self.drafted,
            "files": files,
            "repo": self.repo.as_ref().map(|repo| without_blanks(json!({"path": repo.path.to_string_lossy(), "commit": repo.commit}))),
            "setup": self.setup,
            "tools": BTreeMap::from_iter(tools),
            "programs": programs,
            "user": self.user,
            "replies": self.replies,
            "max_turns": self.max_turns,
            "expect": Vec::from_iter(self.checks.iter().map(check)),
        })))
    }
}

fn without_blanks(mut map: Value) -> Value {
    if let Some(fields) = map.as_object_mut() {
        fields.retain(|_, value| {
            ![json!({}), json!([]), json!(""), json!(false), Value::Null].contains(value)
        });
    }
    map
}

fn check(check: &Check) -> Map<String, Value> {
    let (name, text) = check.test.name_and_value();
    let value = if let CheckKind::JsonSchema(schema, _) = &check.test {
        schema.clone()
    } else {
        json!(text)
    };
    let weight = Some(check.weight).filter(|weight| *weight != 1.0);
    let fields = [
        ("file", json!(check.file)),
        (name, value),
        ("with", json!(check.with)),
        ("weight", json!(weight)),
    ];
    fields
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}
