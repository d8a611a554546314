//! Where a document's top-level keys and its comments lie in its text.

use std::ops::Range;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

/// Places are byte offsets.
pub struct Outline {
    /// The source with spaces in place of its comments.
    pub code: String,
    pub comments: Vec<Range<usize>>,
    pub keys: Vec<TopKey>,
    /// Whether the whole document is in braces, as JSON is.
    pub is_in_braces: bool,
    /// Where the top-level map ends, before any closing brace.
    pub end: usize,
}

pub struct TopKey {
    pub name: String,
    pub start: usize,
    pub column: usize,
}

impl Outline {
    /// `None` if `source` is not YAML.
    pub fn of(source: &str) -> Option<Self> {
        let lines = LineStarts::of(source);
        let mut keys = Vec::new();
        let mut texts = Vec::new();
        let mut is_in_braces = false;
        let mut end = source.len();
        let mut depth = 0;
        let mut is_key_next = true;
        for event in Parser::new_from_str(source) {
            let (event, span) = event.ok()?;
            let start = lines.offset(span.start);
            match event {
                Event::MappingStart(..) | Event::SequenceStart(..) => {
                    if depth == 0 {
                        is_in_braces = source[start..].starts_with('{');
                    }
                    depth += 1;
                    continue;
                }
                Event::MappingEnd | Event::SequenceEnd => {
                    depth -= 1;
                    if depth == 0 {
                        end = start;
                    }
                }
                Event::Scalar(text, style, ..) => {
                    match style {
                        // Unquoted text cannot hold what looks like a comment.
                        ScalarStyle::Plain => {}
                        ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted => {
                            texts.push(start..start + quoted_length(&source[start..]));
                        }
                        _ => texts.push(start..lines.offset(span.end)),
                    }
                    if depth == 1 && is_key_next {
                        keys.push(TopKey {
                            name: text.into_owned(),
                            start,
                            column: span.start.col(),
                        });
                    }
                }
                Event::Alias(_) => {}
                _ => continue,
            }
            if depth == 1 {
                is_key_next = !is_key_next;
            }
        }
        let comments = comments_outside(source, &texts);
        let mut code = source.to_owned();
        for comment in &comments {
            code.replace_range(comment.clone(), &" ".repeat(comment.len()));
        }
        Some(Self {
            code,
            comments,
            keys,
            is_in_braces,
            end,
        })
    }

    /// Where the last thing written before `offset` ends, comments aside.
    pub fn written_before(&self, offset: usize) -> usize {
        self.code[..offset].trim_end().len()
    }
}

struct LineStarts<'a> {
    source: &'a str,
    starts: Vec<usize>,
}

impl<'a> LineStarts<'a> {
    fn of(source: &'a str) -> Self {
        let later = source.match_indices('\n').map(|(at, _)| at + 1);
        let starts = std::iter::once(0).chain(later).collect();
        Self { source, starts }
    }

    fn offset(&self, marker: Marker) -> usize {
        let Some(&start) = self.starts.get(marker.line().saturating_sub(1)) else {
            return self.source.len();
        };
        let mut rest = self.source[start..].chars();
        if let Some(before) = marker.col().checked_sub(1) {
            rest.nth(before);
        }
        self.source.len() - rest.as_str().len()
    }
}

/// The length of the quoted text that `rest` starts with. The parser's own span runs on over a comment.
fn quoted_length(rest: &str) -> usize {
    let mut bytes = rest.bytes().enumerate().peekable();
    let quote = bytes.next().map(|(_, quote)| quote);
    while let Some((at, byte)) = bytes.next() {
        if quote == Some(b'"') && byte == b'\\' {
            bytes.next();
        } else if quote == Some(byte) {
            let is_doubled = byte == b'\'' && bytes.next_if(|next| next.1 == byte).is_some();
            if !is_doubled {
                return at + 1;
            }
        }
    }
    rest.len()
}

/// `texts` are in order.
fn comments_outside(source: &str, texts: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut comments: Vec<Range<usize>> = Vec::new();
    for (at, _) in source.match_indices('#') {
        let starts_a_word = at == 0 || source[..at].ends_with([' ', '\t', '\n']);
        let nearest = texts.get(texts.partition_point(|text| text.end <= at));
        let is_taken = nearest
            .into_iter()
            .chain(comments.last())
            .any(|range| range.contains(&at));
        if starts_a_word && !is_taken {
            let length = source[at..].find('\n').unwrap_or(source.len() - at);
            comments.push(at..at + length);
        }
    }
    comments
}
