//! Builds the tree from a parser's events, and stops at the first limit that is passed.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use saphyr_parser::{Event, Parser, ScalarStyle, Span};

use super::{YamlNode, YamlValue};
use crate::base::text::{Diagnostic, clip, nfc};

const MAX_DEPTH: usize = 64;
const MAX_NODES: usize = 100_000;
/// Few nodes can still be huge, if they are aliases of one long text.
const MAX_BYTES: usize = 32 << 20;

/// Why a document gave no tree.
pub enum YamlFault {
    Invalid(Diagnostic),
    /// It is too deep or too large, so no lenient reading should be tried either.
    OverLimit(Diagnostic),
}

impl From<Diagnostic> for YamlFault {
    fn from(problem: Diagnostic) -> Self {
        Self::Invalid(problem)
    }
}

/// Parses one document, with its scalars in NFC. `path` is only for messages.
pub fn tree(path: &Path, source: &str) -> Result<YamlNode, Diagnostic> {
    match tree_or_fault(path, source) {
        Ok(node) => Ok(node),
        Err(YamlFault::Invalid(problem) | YamlFault::OverLimit(problem)) => Err(problem),
    }
}

/// As [`tree`], for a caller that can make do with invalid YAML.
pub fn tree_or_fault(path: &Path, source: &str) -> Result<YamlNode, YamlFault> {
    let mut reader = YamlReader {
        path,
        source,
        events: Parser::new_from_str(source),
        anchors: HashMap::new(),
        size: TreeSize::default(),
    };
    let mut document: Option<YamlNode> = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => {
                return Ok(document.unwrap_or(YamlNode {
                    line: 1,
                    column: 1,
                    ..YamlNode::default()
                }));
            }
            (
                Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::Nothing,
                _,
            ) => {}
            (event, span) => {
                let (node, _) = reader.node(event, span, 0)?;
                if !node.is_empty() && document.replace(node).is_some() {
                    return Err(reader
                        .problem(span, "a second YAML document")
                        .fix("remove the `---` line above")
                        .into());
                }
            }
        }
    }
}

#[derive(Clone, Copy, Default)]
struct TreeSize {
    nodes: usize,
    bytes: usize,
}

struct AnchoredNode {
    node: YamlNode,
    size: TreeSize,
    /// How many levels it nests.
    height: usize,
}

struct YamlReader<'a> {
    path: &'a Path,
    source: &'a str,
    events: Parser<'a, saphyr_parser::StrInput<'a>>,
    anchors: HashMap<usize, AnchoredNode>,
    size: TreeSize,
}

impl<'a> YamlReader<'a> {
    fn problem(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.path, message).at(span.start.line(), span.start.col() + 1)
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), YamlFault> {
        let event = self
            .events
            .next_event()
            .unwrap_or(Ok((Event::StreamEnd, Span::default())));
        event.map_err(|error| {
            let place = Span::empty(*error.marker());
            if error.info().contains("recursion limit") {
                return self.too_deep(place);
            }
            let message = format!("broken YAML: {}", error.info());
            let fix = self.likely_fix(place.start.line());
            YamlFault::Invalid(self.problem(place, message).fix(fix))
        })
    }

    /// The parser names the line where it gave up, and the cause is often on the one above.
    fn likely_fix(&self, line: usize) -> &'static str {
        let near = || self.source.lines().skip(line.saturating_sub(2)).take(2);
        if self.source.trim_start().starts_with("```") {
            "remove the ``` lines around the YAML"
        } else if near().any(|line| line.trim_start_matches(' ').starts_with('\t')) {
            "indent with spaces: YAML allows no tabs there"
        } else if near().any(|line| line.contains(['\u{a0}', '\u{3000}'])) {
            "retype the no-break or wide spaces on this line and the one above as plain ones"
        } else {
            "check the indentation and brackets, and put text that holds `: `, `#` or `\\` in single quotes"
        }
    }

    fn too_deep(&self, span: Span) -> YamlFault {
        let message = format!("over the limit of {MAX_DEPTH} levels for YAML depth");
        YamlFault::OverLimit(self.problem(span, message).fix("flatten it"))
    }

    fn grow(&mut self, by: TreeSize, depth: usize, span: Span) -> Result<(), YamlFault> {
        self.size.nodes += by.nodes;
        self.size.bytes += by.bytes;
        if depth > MAX_DEPTH {
            return Err(self.too_deep(span));
        }
        if self.size.nodes > MAX_NODES || self.size.bytes > MAX_BYTES {
            let message = "over the limit of 100,000 YAML nodes (or 32 MiB) after aliases";
            let problem = self
                .problem(span, message)
                .fix("use fewer aliases, or split the file");
            return Err(YamlFault::OverLimit(problem));
        }
        Ok(())
    }

    /// The node that starts with `event`, and how many levels it nests.
    fn node(
        &mut self,
        event: Event<'a>,
        span: Span,
        depth: usize,
    ) -> Result<(YamlNode, usize), YamlFault> {
        let before = self.size;
        let (value, anchor, height) = match event {
            Event::Alias(id) => {
                let Some(&AnchoredNode { size, height, .. }) = self.anchors.get(&id) else {
                    return Err(self
                        .problem(span, "an alias inside its own anchor")
                        .fix("write the value out")
                        .into());
                };
                self.grow(size, depth + height, span)?;
                return Ok((self.anchors[&id].node.clone(), height));
            }
            // Nothing here has tags of its own, and YAML would drop the word in silence.
            Event::Scalar(_, _, _, Some(tag)) if tag.handle == "!" => {
                let message = format!("`!{}` is read as a YAML tag", clip(&tag.suffix, 60));
                return Err(self
                    .problem(span, message)
                    .fix("put text that starts with `!` in quotes")
                    .into());
            }
            Event::Scalar(text, style, anchor, _) => {
                let size = TreeSize {
                    nodes: 1,
                    bytes: text.len(),
                };
                self.grow(size, depth, span)?;
                (scalar(&text, style), anchor, 0)
            }
            Event::SequenceStart(anchor, _) => {
                let (items, height) = self.children(span, depth + 1)?;
                (YamlValue::List(items), anchor, height)
            }
            Event::MappingStart(anchor, _) => {
                let (items, height) = self.children(span, depth + 1)?;
                (self.map(items)?, anchor, height)
            }
            _ => return Err(self.problem(span, "broken YAML: it ends too soon").into()),
        };
        let node = YamlNode {
            value,
            line: span.start.line(),
            column: span.start.col() + 1,
        };
        if anchor != 0 {
            let size = TreeSize {
                nodes: self.size.nodes - before.nodes,
                bytes: self.size.bytes - before.bytes,
            };
            self.anchors.insert(
                anchor,
                AnchoredNode {
                    node: node.clone(),
                    size,
                    height,
                },
            );
        }
        Ok((node, height))
    }

    fn children(&mut self, span: Span, depth: usize) -> Result<(Vec<YamlNode>, usize), YamlFault> {
        self.grow(TreeSize { nodes: 1, bytes: 0 }, depth, span)?;
        let mut items = Vec::new();
        let mut height = 1;
        loop {
            let (event, span) = self.next()?;
            if matches!(event, Event::SequenceEnd | Event::MappingEnd) {
                return Ok((items, height));
            }
            let (item, below) = self.node(event, span, depth)?;
            height = height.max(below + 1);
            items.push(item);
        }
    }

    fn map(&self, items: Vec<YamlNode>) -> Result<YamlValue, Diagnostic> {
        let mut entries = Vec::new();
        let mut merged = Vec::new();
        let mut seen = HashSet::new();
        let mut items = items.into_iter();
        while let Some(key) = items.next()
            && let Some(mut value) = items.next()
        {
            if value.is_empty() {
                value.line = key.line;
                value.column = key.column;
            }
            match key.text() {
                Some("<<") => {
                    merged.extend(value.items().iter().flat_map(YamlNode::entries).cloned())
                }
                Some(name) if !seen.insert(name.to_owned()) => {
                    return Err(key
                        .problem(self.path, format!("`{name}` is given twice"))
                        .fix("keep one, or start a new item with `- `"));
                }
                _ => entries.push((key, value)),
            }
        }
        // The map's own keys win over merged ones, and an earlier merged key over a later one.
        for (key, value) in merged {
            if seen.insert(key.text().unwrap_or_default().to_owned()) {
                entries.push((key, value));
            }
        }
        Ok(YamlValue::Map(entries))
    }
}

fn scalar(text: &str, style: ScalarStyle) -> YamlValue {
    let plain = style == ScalarStyle::Plain;
    if plain && (text.is_empty() || text == "~") {
        return YamlValue::Empty;
    }
    YamlValue::Scalar {
        text: nfc(text),
        plain,
    }
}
