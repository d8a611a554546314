//! One reference entry: its concepts, its words and its links.

use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

use super::RefName;
use super::links::RefLink;
use crate::base::text::frontmatter::Document;
use crate::base::text::{self, Diagnostic, SizeLimit};

/// Frontmatter that says what an entry is about, and so weighs more in search than its prose.
const LABELS: [&str; 6] = [
    "description",
    "summary",
    "when",
    "keywords",
    "aliases",
    "tags",
];

/// How a heading starts, in lower case, if the links under it are what to see instead.
const NOT_FOR: [&str; 3] = ["not for", "이럴 땐 아니다", "이럴 때는 아니다"];

#[derive(Default)]
pub struct RefEntry {
    /// The file's name without `.md`, in NFC.
    pub id: String,
    pub path: PathBuf,
    pub title: String,
    pub concepts: Vec<RefName>,
    /// The ids of the entries that its "Not for" section links to.
    pub see_instead: Vec<String>,
    pub(super) labels: String,
    /// The body without markup, and without `not_for`.
    pub(super) prose: String,
    pub(super) not_for: String,
    pub(super) links: Vec<RefLink>,
    /// Why the frontmatter had to be guessed at.
    pub(super) sloppy: Option<Diagnostic>,
}

impl RefEntry {
    /// `None` for a README that names no concept.
    pub fn read(path: &Path) -> Result<Option<Self>, Diagnostic> {
        // Pasted text brings no-break spaces, after which `##` would not start a heading.
        let mut source = text::read(path, SizeLimit::MARKDOWN)?;
        if source.contains("\u{a0}") {
            source = source.replace('\u{a0}', " ");
        }
        let document = Document::parse(path, &text::nfc(&source))?;
        let id = text::nfc(&path.file_stem().unwrap_or_default().to_string_lossy());
        let line = document.line_of("concepts").unwrap_or(1);
        let concepts: Vec<_> = document
            .list("concepts")
            .into_iter()
            .map(|name| RefName { name, line })
            .collect();
        if concepts.is_empty() && id.eq_ignore_ascii_case("readme") {
            return Ok(None);
        }
        let mut entry = Self {
            id,
            path: path.to_owned(),
            title: document.text("title").unwrap_or_default().to_owned(),
            concepts,
            labels: LABELS
                .iter()
                .flat_map(|key| document.list(key))
                .collect::<Vec<_>>()
                .join(" "),
            prose: String::with_capacity(document.body.len()),
            ..Self::default()
        };
        entry.read_body(&document.body, document.body_line);
        entry.title = text::one_line(&entry.title);
        Ok(Some(Self {
            sloppy: document.sloppy,
            ..entry
        }))
    }

    fn read_body(&mut self, body: &str, first_line: usize) {
        let mut heading: Option<String> = None;
        let mut not_for: Option<HeadingLevel> = None;
        let mut line = first_line;
        let mut counted = 0;
        let options = Options::ENABLE_WIKILINKS | Options::ENABLE_FOOTNOTES;
        for (event, span) in Parser::new_ext(body, options).into_offset_iter() {
            let section = if not_for.is_some() {
                &mut self.not_for
            } else {
                &mut self.prose
            };
            match event {
                Event::Start(Tag::Heading { level, .. }) => {
                    not_for = not_for.filter(|open| level > *open);
                    heading = Some(String::new());
                }
                Event::End(TagEnd::Heading(level)) => {
                    let heading = heading.take().unwrap_or_default();
                    if is_not_for(&heading) {
                        not_for = not_for.or(Some(level));
                    } else if self.title.is_empty()
                        && (level == HeadingLevel::H1 || body[..span.start].trim().is_empty())
                    {
                        self.title = heading;
                    } else {
                        section.extend([&heading, " "]);
                    }
                }
                Event::Start(
                    Tag::Link {
                        link_type,
                        dest_url,
                        ..
                    }
                    | Tag::Image {
                        link_type,
                        dest_url,
                        ..
                    },
                ) if link_type != LinkType::Email => {
                    let upto = span.start.max(counted);
                    line += memchr::memchr_iter(b'\n', &body.as_bytes()[counted..upto]).count();
                    counted = upto;
                    let by_id = matches!(link_type, LinkType::WikiLink { .. });
                    self.links.push(RefLink {
                        target: dest_url.into_string(),
                        line,
                        by_id,
                        instead: not_for.is_some(),
                    });
                }
                Event::Text(words) | Event::Code(words) => {
                    heading.as_mut().unwrap_or(section).push_str(&words)
                }
                Event::Start(Tag::Emphasis | Tag::Strong)
                | Event::End(TagEnd::Emphasis | TagEnd::Strong) => {}
                _ => heading.as_mut().unwrap_or(section).push(' '),
            }
        }
    }
}

/// Numbers, emoji and punctuation around the words do not matter.
fn is_not_for(heading: &str) -> bool {
    let words = text::one_line(
        &heading
            .to_lowercase()
            .replace(|c: char| !c.is_alphabetic(), " "),
    );
    NOT_FOR
        .iter()
        .filter_map(|start| words.strip_prefix(start))
        .any(|rest| rest.is_empty() || rest.starts_with(' '))
}
