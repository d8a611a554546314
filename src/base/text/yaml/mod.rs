//! YAML, within limits: read as a tree that keeps places and scalars as written.

pub mod edit;
mod outline;
mod reader;

use std::path::Path;

use serde::Serialize;

use super::{Diagnostic, did_you_mean};

pub use reader::{YamlFault, tree, tree_or_fault};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum YamlValue {
    /// Nothing was written.
    #[default]
    Empty,
    /// As written: `007` and `no` are not retyped. `plain` means unquoted.
    Scalar {
        text: String,
        plain: bool,
    },
    List(Vec<YamlNode>),
    Map(Vec<(YamlNode, YamlNode)>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct YamlNode {
    pub value: YamlValue,
    /// Counted from 1.
    pub line: usize,
    pub column: usize,
}

impl YamlNode {
    pub fn is_empty(&self) -> bool {
        self.value == YamlValue::Empty
    }

    pub fn text(&self) -> Option<&str> {
        if let YamlValue::Scalar { text, .. } = &self.value {
            Some(text)
        } else {
            None
        }
    }

    pub fn flag(&self) -> Option<bool> {
        flag(self.text()?)
    }

    /// The items of a list. A lone value counts as a list of one, and nothing as an empty list.
    pub fn items(&self) -> &[YamlNode] {
        match &self.value {
            YamlValue::Empty => &[],
            YamlValue::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// The names in a list, or in one text with commas.
    pub fn names(&self) -> Vec<String> {
        let texts = self.items().iter().filter_map(Self::text);
        texts
            .flat_map(|text| text.split(','))
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// The keys and values of a map; none for anything else.
    pub fn entries(&self) -> &[(YamlNode, YamlNode)] {
        if let YamlValue::Map(entries) = &self.value {
            entries
        } else {
            &[]
        }
    }

    pub fn get(&self, key: &str) -> Option<&YamlNode> {
        self.entries()
            .iter()
            .find(|(name, _)| name.text() == Some(key))
            .map(|(_, value)| value)
    }

    pub fn problem(&self, path: &Path, message: impl Into<String>) -> Diagnostic {
        let mut message = message.into();
        if matches!(&self.value, YamlValue::Scalar { text, plain: true } if text.contains(":\u{a0}"))
        {
            message += "; the space after the colon is a no-break one, so retype it";
        }
        Diagnostic::new(path, message).at(self.line, self.column)
    }

    /// The text of a scalar, or a problem that calls it `what`.
    pub fn expect_text(&self, path: &Path, what: &str) -> Result<&str, Diagnostic> {
        self.text().ok_or_else(|| match self.value {
            YamlValue::Empty => self
                .problem(path, format!("{what} is empty"))
                .fix("write a value, in quotes if it starts with `#`"),
            _ => self
                .problem(path, format!("{what} must be text"))
                .fix("put it in quotes if it holds `: ` or starts with `[` or `{`"),
        })
    }

    /// Checks that this is a map (or empty) whose keys are all `known`, calling a key a `what`.
    pub fn expect_keys(&self, path: &Path, what: &str, known: &[&str]) -> Result<(), Diagnostic> {
        let fix = || format!("use one of: {}", known.join(", "));
        if !matches!(self.value, YamlValue::Map(_) | YamlValue::Empty) {
            return Err(self
                .problem(path, format!("expected `{what}: value` here"))
                .fix(fix()));
        }
        for (key, _) in self.entries() {
            let name = key.text().unwrap_or_default();
            if !known.contains(&name) {
                let hint = did_you_mean(name, known.iter().copied());
                return Err(key
                    .problem(
                        path,
                        format!("unknown {what} `{}`{hint}", super::clip(name, 60)),
                    )
                    .fix(fix()));
            }
        }
        Ok(())
    }

    /// As JSON, where a plain scalar that JSON could spell (`3`, `true`, `null`) gets its type.
    pub fn to_json(&self) -> serde_json::Value {
        use serde_json::Value as Json;
        match &self.value {
            YamlValue::Empty => Json::Null,
            YamlValue::Scalar { text, plain } => {
                if *plain && let Ok(typed) = serde_json::from_str(text) {
                    typed
                } else {
                    text.as_str().into()
                }
            }
            YamlValue::List(items) => items.iter().map(Self::to_json).collect(),
            YamlValue::Map(entries) => Json::Object(
                entries
                    .iter()
                    .map(|(key, value)| {
                        (key.text().unwrap_or_default().to_owned(), value.to_json())
                    })
                    .collect(),
            ),
        }
    }
}

/// A yes or no, as people write one.
pub fn flag(text: &str) -> Option<bool> {
    match text.trim().to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// YAML in which every text reads back as the same text.
pub fn emit(value: &impl Serialize) -> anyhow::Result<String> {
    Ok(serde_yaml::to_string(value)?)
}
