//! JSON as the same tree that YAML gives, so that a message can name the line.

use std::fmt;
use std::path::Path;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::base::text::yaml::{YamlNode, YamlValue};
use crate::base::text::{self, Diagnostic};

const MAX_DEPTH: usize = 64;
/// In a JSON or CSV file. A value costs far more in memory than the two bytes that it can take there.
pub const MAX_VALUES: usize = 1_000_000;

pub fn too_many_values(path: &Path, line: usize) -> Diagnostic {
    Diagnostic::new(path, "over the limit of 1,000,000 values for a case file")
        .line(line)
        .fix("split it")
}

pub fn tree(path: &Path, source: &str) -> Result<YamlNode, Diagnostic> {
    let mut reader = JsonTreeReader::new(path, source);
    let root = reader.parse(source)?;
    reader.node(root, 0)
}

/// JSON Lines, as a list.
pub fn lines(path: &Path, source: &str) -> Result<YamlNode, Diagnostic> {
    let mut reader = JsonTreeReader::new(path, source);
    let lines = source.lines().filter(|line| !line.trim().is_empty());
    let items = lines
        .map(|line| reader.parse(line).and_then(|raw| reader.node(raw, 1)))
        .collect::<Result<_, _>>()?;
    Ok(YamlNode {
        value: YamlValue::List(items),
        line: 1,
        column: 1,
    })
}

/// Every part that it is given is a slice of `source`, met in order, which is how it knows places.
struct JsonTreeReader<'a> {
    path: &'a Path,
    source: &'a str,
    passed: usize,
    line: usize,
    column: usize,
    values: usize,
}

impl<'a> JsonTreeReader<'a> {
    fn new(path: &'a Path, source: &'a str) -> Self {
        Self {
            path,
            source,
            passed: 0,
            line: 1,
            column: 1,
            values: 0,
        }
    }

    /// Moves on to the start of `part`, and gives its line and column.
    fn reach(&mut self, part: &str) -> (usize, usize) {
        let offset = part.as_ptr().addr() - self.source.as_ptr().addr();
        let mut between = &self.source[self.passed..offset];
        if let Some((above, rest)) = between.rsplit_once('\n') {
            self.line += 1 + memchr::memchr_iter(b'\n', above.as_bytes()).count();
            self.column = 1;
            between = rest;
        }
        self.column += between.chars().count();
        self.passed = offset;
        (self.line, self.column)
    }

    fn parse<T: Deserialize<'a>>(&mut self, part: &'a str) -> Result<T, Diagnostic> {
        let (line, column) = self.reach(part);
        serde_json::from_str(part).map_err(|error| self.broken(&error, line, column))
    }

    /// `error` is placed within a part that starts at `line` and `column`.
    fn broken(&self, error: &serde_json::Error, line: usize, column: usize) -> Diagnostic {
        let line = line + error.line().saturating_sub(1);
        let column = if error.line() > 1 {
            error.column()
        } else {
            column - 1 + error.column()
        };
        // serde_json gives its reason only together with its own place, which is wrong here.
        let message = error.to_string();
        let reason = message.split(" at line ").next().unwrap_or_default();
        let source = self.source.trim();
        let fix = if source.is_empty() {
            "write the cases, or remove the empty file"
        } else if source.starts_with("```") {
            "remove the ``` lines around the JSON"
        } else {
            "check the commas, quotes and brackets there: JSON has no comments and no trailing comma"
        };
        Diagnostic::new(self.path, format!("broken JSON: {reason}"))
            .at(line, column.max(1))
            .fix(fix)
    }

    fn node(&mut self, raw: &'a RawValue, depth: usize) -> Result<YamlNode, Diagnostic> {
        let raw = raw.get();
        let (line, column) = self.reach(raw);
        if depth > MAX_DEPTH {
            let message = format!("over the limit of {MAX_DEPTH} levels for JSON depth");
            return Err(Diagnostic::new(self.path, message)
                .at(line, column)
                .fix("flatten it"));
        }
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(too_many_values(self.path, line));
        }
        let value = match raw.as_bytes().first() {
            Some(b'[') => {
                let items: Vec<_> = self.parse(raw)?;
                YamlValue::List(
                    items
                        .into_iter()
                        .map(|item| self.node(item, depth + 1))
                        .collect::<Result<_, _>>()?,
                )
            }
            Some(b'{') => self.map(raw, depth + 1)?,
            Some(b'"') => YamlValue::Scalar {
                text: text::nfc(&self.parse::<String>(raw)?),
                plain: false,
            },
            Some(b'n') => YamlValue::Empty,
            _ => YamlValue::Scalar {
                text: raw.to_owned(),
                plain: true,
            },
        };
        Ok(YamlNode {
            value,
            line,
            column,
        })
    }

    fn map(&mut self, raw: &'a str, depth: usize) -> Result<YamlValue, Diagnostic> {
        let JsonMembers(pairs) = self.parse(raw)?;
        let mut entries = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for (name, value) in pairs {
            let key = self.node(name, depth)?;
            if !seen.insert(name.get()) {
                return Err(key
                    .problem(self.path, format!("{} is given twice", name.get()))
                    .fix("keep one"));
            }
            entries.push((key, self.node(value, depth)?));
        }
        Ok(YamlValue::Map(entries))
    }
}

/// An object's keys and values, unparsed and in order.
#[derive(Default)]
struct JsonMembers<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for JsonMembers<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for JsonMembers<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}
