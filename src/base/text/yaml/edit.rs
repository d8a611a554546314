//! Changes a top-level list in a document's text, and keeps its other keys and every comment.

use std::ops::Range;
use std::path::Path;

use serde_json::Value;

use super::outline::Outline;
use super::{YamlNode, YamlValue, emit, tree};

/// An item to add to a list.
#[derive(Clone)]
pub struct ListItem {
    /// The lines that go above it, each with its `#`.
    pub comments: Vec<String>,
    pub value: Value,
}

impl ListItem {
    pub fn bare(value: Value) -> Self {
        Self {
            comments: Vec::new(),
            value,
        }
    }
}

pub struct YamlComment {
    /// Counted from 1.
    pub line: usize,
    /// With its `#`.
    pub text: String,
}

pub fn comments(source: &str) -> Vec<YamlComment> {
    let Some(outline) = Outline::of(source) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    let mut line = 1;
    let mut counted = 0;
    for range in outline.comments {
        line += source[counted..range.start].matches('\n').count();
        counted = range.start;
        let text = source[range].trim_end().to_owned();
        found.push(YamlComment { line, text });
    }
    found
}

/// `source` with `new` at the end of the list under `key`, which need not exist yet.
/// `None` if that cannot be done without changing something else.
pub fn append(source: &str, key: &str, new: &[ListItem]) -> Option<String> {
    if new.is_empty() {
        return Some(source.to_owned());
    }
    let list = TopList::read(source, key)?;
    let old = list.values();
    let is_right = |edited: &String| list.became(edited, &old, new.len());
    if !old.is_empty()
        && let Some(edited) = list.with_more(new).filter(is_right)
    {
        return Some(edited);
    }
    let mut all: Vec<_> = old.iter().cloned().map(ListItem::bare).collect();
    all.extend_from_slice(new);
    list.rewritten(&all).filter(is_right)
}

/// `source` without the unwanted items of the list under `key`. Their comments stay.
pub fn remove(source: &str, key: &str, is_unwanted: impl Fn(&YamlNode) -> bool) -> Option<String> {
    let list = TopList::read(source, key)?;
    let unwanted: Vec<bool> = list.items().iter().map(&is_unwanted).collect();
    if !unwanted.contains(&true) {
        return Some(source.to_owned());
    }
    let staying = list.items().iter().filter(|item| !is_unwanted(item));
    let staying: Vec<Value> = staying.map(as_written).collect();
    let is_right = |edited: &String| list.became(edited, &staying, 0);
    if let Some(edited) = list.without_dashed(&unwanted).filter(is_right) {
        return Some(edited);
    }
    let items: Vec<_> = staying.iter().cloned().map(ListItem::bare).collect();
    list.rewritten(&items).filter(is_right)
}

/// Where a key's value is written.
struct ValuePlace {
    /// From after the colon to the end of the value.
    written: Range<usize>,
    /// Where the next key starts, or the map ends.
    next: usize,
    key_column: usize,
}

/// One top-level key of a document, whose value is or is to be a list.
struct TopList<'a> {
    key: &'a str,
    source: String,
    root: YamlNode,
    outline: Outline,
}

impl<'a> TopList<'a> {
    fn read(source: &str, key: &'a str) -> Option<Self> {
        let mut source = source.to_owned();
        if !source.is_empty() && !source.ends_with('\n') {
            source.push('\n');
        }
        Some(Self {
            key,
            root: tree(Path::new(""), &source).ok()?,
            outline: Outline::of(&source)?,
            source,
        })
    }

    fn items(&self) -> &[YamlNode] {
        self.root.get(self.key).map_or(&[], YamlNode::items)
    }

    fn values(&self) -> Vec<Value> {
        self.items().iter().map(as_written).collect()
    }

    /// Whether `edited` reads as this document, but with a list of `first` and then `more` items.
    fn became(&self, edited: &str, first: &[Value], more: usize) -> bool {
        let Some(after) = Self::read(edited, self.key) else {
            return false;
        };
        let values = after.values();
        values.len() == first.len() + more
            && values.starts_with(first)
            && after.other_keys() == self.other_keys()
    }

    fn other_keys(&self) -> Vec<(Value, Value)> {
        let entries = self.root.entries().iter();
        entries
            .filter(|(key, _)| key.text() != Some(self.key))
            .map(|(key, value)| (as_written(key), as_written(value)))
            .collect()
    }

    fn place(&self) -> Option<ValuePlace> {
        let Outline { keys, code, .. } = &self.outline;
        let at = keys.iter().position(|key| key.name == self.key)?;
        let next = keys.get(at + 1).map_or(self.outline.end, |key| key.start);
        let start = keys[at].start + code[keys[at].start..next].find(':')? + 1;
        let mut end = self.outline.written_before(next);
        if self.outline.is_in_braces && code[..end].ends_with(',') {
            end = self.outline.written_before(end - 1);
        }
        Some(ValuePlace {
            written: start..end,
            next,
            key_column: keys[at].column,
        })
    }

    /// Adds to the list in the layout that it has.
    fn with_more(&self, new: &[ListItem]) -> Option<String> {
        let place = self.place()?;
        let dashes = self.dashed_lines(&place);
        let value = &self.outline.code[place.written.clone()];
        let indent = place.key_column + 2;
        if let Some(&line) = dashes.first() {
            self.with_dashed(&place, new, indent_at(&self.source, line))
        } else if value.ends_with(']') {
            let entries = new
                .iter()
                .map(|item| commented(item, &item.value.to_string()));
            let entries = entries.collect::<Vec<_>>().join(",\n");
            Some(self.with_last_in_brackets(place.written.end - 1, &entries, indent))
        } else if value.is_empty() {
            self.with_dashed(&place, new, indent)
        } else {
            None
        }
    }

    /// The start of each line that opens an item with a dash.
    fn dashed_lines(&self, place: &ValuePlace) -> Vec<usize> {
        let code = &self.outline.code;
        let breaks = code[place.written.clone()].match_indices('\n');
        let mut lines: Vec<usize> = breaks.map(|(at, _)| place.written.start + at + 1).collect();
        lines.retain(|&line| {
            let text = code[line..].trim_start_matches(' ');
            text.starts_with("- ") || text.starts_with("-\n")
        });
        let is_list = self
            .root
            .get(self.key)
            .is_some_and(|node| matches!(node.value, YamlValue::List(_)));
        if !is_list || code[place.written.clone()].trim_start().starts_with('[') {
            return Vec::new();
        }
        let outermost = lines.first().map(|&line| indent_at(code, line));
        lines.retain(|&line| Some(indent_at(code, line)) == outermost);
        lines
    }

    fn with_dashed(&self, place: &ValuePlace, new: &[ListItem], indent: usize) -> Option<String> {
        let mut at = line_after(&self.source, place.written.end);
        // An indented comment belongs to the list, and an unindented one to what follows.
        for comment in &self.outline.comments {
            let line = self.source[..comment.start]
                .rfind('\n')
                .map_or(0, |end| end + 1);
            if (at..place.next).contains(&comment.start) && comment.start - line > place.key_column
            {
                at = comment.end + 1;
            }
        }
        let mut lines = String::new();
        for item in new {
            lines += &commented(item, &emit(&[&item.value]).ok()?);
        }
        let mut edited = self.source.clone();
        edited.insert_str(at, &indented(&lines, indent));
        Some(edited)
    }

    /// Adds `entries` before the bracket or brace at `close`.
    fn with_last_in_brackets(&self, close: usize, entries: &str, indent: usize) -> String {
        let last = self.outline.written_before(close);
        let after_comments = self.source[..close].trim_end().len();
        let mut edited = self.source.clone();
        let entries = indented(entries, indent);
        edited.insert_str(after_comments, &format!("\n{}", entries.trim_end()));
        if !self.outline.code[..last].ends_with(['[', '{', ',']) {
            edited.insert(last, ',');
        }
        edited
    }

    fn without_dashed(&self, unwanted: &[bool]) -> Option<String> {
        let place = self.place()?;
        let mut bounds = self.dashed_lines(&place);
        bounds.push(line_after(&self.source, place.written.end));
        let mut edited = self.source.clone();
        for (item, &is_unwanted) in bounds.windows(2).zip(unwanted).rev() {
            if is_unwanted {
                let comments = self.comments_in(item[0]..item[1]);
                let indent = indent_at(&self.source, item[0]);
                edited.replace_range(item[0]..item[1], &indented(&comments, indent));
            }
        }
        Some(edited)
    }

    /// Writes the list afresh, for a value that is absent, empty, an alias or one item with no dash.
    fn rewritten(&self, items: &[ListItem]) -> Option<String> {
        let emptied = self.emptied();
        if items.is_empty() {
            return Some(emptied);
        }
        Self::read(&emptied, self.key)?.with_more(items)
    }

    /// The document with an empty list under the key.
    fn emptied(&self) -> String {
        let Outline {
            keys,
            is_in_braces,
            end,
            ..
        } = &self.outline;
        let mut edited = self.source.clone();
        if let Some(place) = self.place() {
            let mut value = String::new();
            let comments = self.comments_in(place.written.clone());
            if !comments.is_empty() {
                value = format!("\n{}", indented(&comments, place.key_column + 2));
            }
            if *is_in_braces {
                value += " []";
            }
            edited.replace_range(place.written, &value);
            return edited;
        }
        let column = keys.first().map_or(0, |key| key.column);
        if *is_in_braces {
            return self.with_last_in_brackets(*end, &format!("\"{}\": []", self.key), column);
        }
        edited.insert_str(*end, &indented(&format!("{}:", self.key), column));
        edited
    }

    /// One on each line.
    fn comments_in(&self, range: Range<usize>) -> String {
        let comments = self.outline.comments.iter();
        comments
            .filter(|comment| range.contains(&comment.start))
            .map(|comment| format!("{}\n", &self.source[comment.clone()]))
            .collect()
    }
}

/// As JSON, where a number that JSON would spell another way, such as `1.50`, stays text.
fn as_written(node: &YamlNode) -> Value {
    match &node.value {
        YamlValue::Empty => Value::Null,
        YamlValue::Scalar { text, .. } => {
            let typed = node.to_json();
            let spelling = typed.to_string();
            if spelling == *text {
                typed
            } else {
                text.as_str().into()
            }
        }
        YamlValue::List(items) => items.iter().map(as_written).collect(),
        YamlValue::Map(entries) => entries
            .iter()
            .map(|(key, value)| (key.text().unwrap_or_default(), as_written(value)))
            .collect(),
    }
}

fn commented(item: &ListItem, written: &str) -> String {
    let comments: String = item
        .comments
        .iter()
        .map(|line| format!("{line}\n"))
        .collect();
    comments + written
}

fn indented(lines: &str, indent: usize) -> String {
    let margin = " ".repeat(indent);
    lines
        .lines()
        .map(|line| format!("{margin}{line}\n"))
        .collect()
}

fn indent_at(source: &str, line: usize) -> usize {
    source[line..]
        .bytes()
        .take_while(|&byte| byte == b' ')
        .count()
}

fn line_after(source: &str, offset: usize) -> usize {
    source[offset..]
        .find('\n')
        .map_or(source.len(), |at| offset + at + 1)
}
