//! A Markdown text as a row of blocks, any of which can be left out without touching the others.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use crate::base::text::frontmatter::Document;
use crate::library::imports_a_path;

static LONE_TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^</?[A-Za-z][^<>\n]*> *$").expect("a built-in pattern"));

static ANCHOR_LINK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\](?:\(|: *)#([^)\s]+)").expect("a built-in pattern"));
static HTML_LINK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"<(?:a|img)\s[^<>]*\b(?:href|src)=["']([^"']+)"#).expect("a built-in pattern")
});

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BlockKind {
    /// With its level.
    Heading(usize),
    /// An item of an outermost list, with all that is nested in it.
    Item,
    /// A horizontal rule, or a tag on a line of its own.
    Divider,
    Other,
}

#[derive(Clone, Debug)]
pub struct TextBlock {
    pub kind: BlockKind,
    /// Whole lines.
    pub text: String,
    /// Its first and last lines in the file, counted from 1. Both are 0 if the file lacks it.
    pub from: usize,
    pub to: usize,
    /// It links to a local file or imports one, or defines a link that other blocks may use.
    pub holds_a_link: bool,
    /// An earlier trim took it out of the file.
    pub was_cut: bool,
    /// The lines up to the next block, which are blank or define links.
    gap: String,
}

impl TextBlock {
    pub fn cut_earlier(kind: BlockKind, text: String) -> Self {
        Self {
            kind,
            text,
            from: 0,
            to: 0,
            holds_a_link: false,
            was_cut: true,
            gap: String::new(),
        }
    }

    /// Whether `next` would become part of it, with no blank line between them.
    fn would_swallow(&self, next: &Self) -> bool {
        let joined = format!("{}{}", self.text, next.text);
        BlockSpan::all(&tags_as_rules(&joined)).len() < 2
    }

    /// The headings of this file that it links to, each as `anchor_key` gives it.
    fn anchors(&self) -> impl Iterator<Item = String> {
        let links = [&self.text, &self.gap].map(|text| ANCHOR_LINK.captures_iter(text));
        links.into_iter().flatten().map(|link| anchor_key(&link[1]))
    }
}

/// What a heading and a link to it have in common, whichever tool made the link.
fn anchor_key(text: &str) -> String {
    text.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

#[derive(Clone)]
pub struct BlockText {
    /// All before the first block, the frontmatter included.
    pub head: String,
    pub blocks: Vec<TextBlock>,
    /// The file's line on which the frontmatter is over.
    pub body_line: usize,
}

impl BlockText {
    pub fn parse(source: &str) -> Self {
        let body_line = Document::parse(Path::new(""), source).map_or(1, |it| it.body_line);
        let lines = Vec::from_iter(source.split_inclusive('\n'));
        let mut ends = Vec::new();
        for line in &lines {
            ends.push(ends.last().unwrap_or(&0) + line.len());
        }
        let header = lines.iter().take(body_line - 1);
        let body_start: usize = header.map(|line| line.len()).sum();
        let line_at = |offset: usize| 1 + ends.partition_point(|&end| end <= body_start + offset);

        let spans = BlockSpan::all(&tags_as_rules(&source[body_start..]));
        let starts = Vec::from_iter(spans.iter().map(|span| line_at(span.bytes.start)));
        let start_of = |place: usize| starts.get(place).copied().unwrap_or(lines.len() + 1);
        let mut blocks = Vec::new();
        for (place, span) in spans.iter().enumerate() {
            let from = start_of(place);
            let last_before_next = start_of(place + 1) - 1;
            let to = line_at(span.bytes.end - 1).min(last_before_next);
            let text = lines[from - 1..to].concat();
            blocks.push(TextBlock {
                kind: span.kind,
                holds_a_link: span.holds_a_link || links_by_html(&text) || imports_a_path(&text),
                text,
                from,
                to,
                was_cut: false,
                gap: lines[to..last_before_next].concat(),
            });
        }
        Self {
            head: lines[..start_of(0) - 1].concat(),
            blocks,
            body_line,
        }
    }

    /// Which blocks stay if only the `wanted` ones do. A heading stays as long as any text under it does,
    /// or any link to it.
    pub fn with_headings(&self, wanted: &[bool]) -> Vec<bool> {
        let mut stays = wanted.to_vec();
        let mut anchors = HashSet::new();
        for (block, &is_wanted) in self.blocks.iter().zip(wanted) {
            if is_wanted {
                anchors.extend(block.anchors());
            }
        }
        for (place, heading) in self.blocks.iter().enumerate() {
            let BlockKind::Heading(level) = heading.kind else {
                continue;
            };
            let ends_section =
                |block: &TextBlock| matches!(block.kind, BlockKind::Heading(it) if it <= level);
            let holds_it = |block: &TextBlock| {
                // One that was cut comes back only with something that was cut from under it.
                block.kind != BlockKind::Divider && (block.was_cut || !heading.was_cut)
            };
            let later = self.blocks.iter().zip(wanted).skip(place + 1);
            let mut section = later.take_while(|(block, _)| !ends_section(block));
            stays[place] |= section.any(|(block, &is_wanted)| is_wanted && holds_it(block));
            stays[place] |= !heading.was_cut && anchors.contains(&anchor_key(&heading.text));
        }
        stays
    }

    /// The text of the blocks that stay. Nothing else is lost but the blank lines that stood between them.
    pub fn render(&self, stays: &[bool]) -> String {
        let mut text = self.head.clone();
        let mut previous: Option<&TextBlock> = None;
        let mut ends_in_a_cut = false;
        for (block, &is_kept) in self.blocks.iter().zip(stays) {
            if is_kept {
                if let Some(previous) = previous
                    && (previous.was_cut || block.was_cut)
                {
                    let is_one_list =
                        previous.kind == BlockKind::Item && block.kind == previous.kind;
                    end_with(&mut text, if is_one_list { "\n" } else { "\n\n" });
                } else if ends_in_a_cut && previous.is_some_and(|it| it.would_swallow(block)) {
                    end_with(&mut text, "\n\n");
                }
                text += &block.text;
                text += &block.gap;
                previous = Some(block);
                ends_in_a_cut = false;
            } else if !block.was_cut {
                let is_parted = previous.is_none() || text.ends_with("\n\n");
                if is_parted {
                    text += without_blank_start(&block.gap);
                } else {
                    text += &block.gap;
                }
                ends_in_a_cut = true;
            }
        }
        if ends_in_a_cut && !text.is_empty() {
            end_with(&mut text, "\n");
        }
        text
    }
}

fn end_with(text: &mut String, line_ends: &str) {
    text.truncate(text.trim_end_matches('\n').len());
    text.push_str(line_ends);
}

fn without_blank_start(gap: &str) -> &str {
    let lines = gap.split_inclusive('\n');
    let blank = lines.take_while(|line| line.trim().is_empty());
    &gap[blank.map(str::len).sum::<usize>()..]
}

/// Makes a block of each line that is only a tag, such as `<example>`, and moves no byte. As HTML it would run on
/// to the next blank line, which may lie in a code block.
fn tags_as_rules(body: &str) -> Cow<'_, str> {
    LONE_TAG.replace_all(body, |tag: &Captures| "*".repeat(tag[0].len()))
}

/// Where the parser found a block.
struct BlockSpan {
    kind: BlockKind,
    /// Without the white space at either end, and never empty.
    bytes: Range<usize>,
    holds_a_link: bool,
}

impl BlockSpan {
    fn all(body: &str) -> Vec<Self> {
        let parser = Parser::new_ext(body, Options::ENABLE_TABLES);
        let definitions = parser.reference_definitions().iter();
        let mut links = Vec::from_iter(definitions.map(|(_, link)| link.span.start));
        let mut outermost = Vec::new();
        let mut depth = 0;
        for (event, bytes) in parser.into_offset_iter() {
            match event {
                Event::Start(Tag::List(_)) | Event::End(TagEnd::List(_)) if depth == 0 => {}
                Event::Start(tag) => {
                    if is_a_local_link(&tag) {
                        links.push(bytes.start);
                    }
                    if depth == 0 {
                        outermost.push((kind_of(&tag), bytes));
                    }
                    depth += 1;
                }
                Event::End(_) => depth -= 1,
                Event::Rule if depth == 0 => outermost.push((BlockKind::Divider, bytes)),
                _ => {}
            }
        }

        let mut spans = Vec::new();
        for (kind, bytes) in outermost {
            let text = &body[bytes.clone()];
            let start = bytes.end - text.trim_start().len();
            let bytes = start..bytes.start + text.trim_end().len();
            if !bytes.is_empty() {
                spans.push(Self {
                    kind,
                    holds_a_link: links.iter().any(|link| bytes.contains(link)),
                    bytes,
                });
            }
        }
        spans
    }
}

fn kind_of(tag: &Tag) -> BlockKind {
    match tag {
        Tag::Heading { level, .. } => BlockKind::Heading(*level as usize),
        Tag::Item => BlockKind::Item,
        _ => BlockKind::Other,
    }
}

fn is_a_local_link(tag: &Tag) -> bool {
    match tag {
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => is_local(dest_url),
        _ => false,
    }
}

fn links_by_html(text: &str) -> bool {
    HTML_LINK.captures_iter(text).any(|link| is_local(&link[1]))
}

fn is_local(target: &str) -> bool {
    !target.contains([':', '@']) && !target.starts_with('#')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// `source` without the blocks that hold an X.
    fn trimmed(source: &str) -> String {
        let text = BlockText::parse(source);
        let wanted = Vec::from_iter(text.blocks.iter().map(|it| !it.text.contains('X')));
        text.render(&text.with_headings(&wanted))
    }

    #[test]
    fn a_cut_leaves_the_blocks_around_it_parted_as_they_were() {
        for (before, after) in [
            ("a\n\nX\n\nb\n", "a\n\nb\n"),
            (
                "<Good>\n```\na\n\nb\n```\n</Good>\n\nX\n",
                "<Good>\n```\na\n\nb\n```\n</Good>\n",
            ),
            ("- a\n- X\n  - y\n\nb", "- a\n\nb"),
            ("a\n\n```\nX\n\ny\n```\n", "a\n"),
            ("Steps:\n- X\n- b\n", "Steps:\n- b\n"),
            ("Steps:\n1. X\n2. b\n", "Steps:\n\n2. b\n"),
            ("|a|\n|-|\n```\nX\n```\nb\n", "|a|\n|-|\n\nb\n"),
            ("---\nk: X\n---\nX\n\na\n", "---\nk: X\n---\na\n"),
            (
                "[a]\n\nX\n\n[a]: http://a.test\n",
                "[a]\n\n[a]: http://a.test\n",
            ),
        ] {
            assert_eq!(trimmed(before), after);
        }
    }

    #[test]
    fn a_heading_goes_only_with_all_that_is_under_it() {
        let source = "# X\n\n## X1\n\nX\n\n## X2\n\na\n";
        assert_eq!(trimmed(source), "# X\n\n## X2\n\na\n");
    }

    #[test]
    fn a_rule_between_sections_holds_no_heading() {
        let source = "a\n\n## X\n\nX\n\n---\n\n## b\n";
        assert_eq!(trimmed(source), "a\n\n---\n\n## b\n");
    }

    #[test]
    fn a_heading_stays_while_a_link_to_it_does() {
        let section = "\n\n## X, again\n\nX\n";
        let kept = trimmed(&format!("[See](#x-again){section}"));
        assert_eq!(kept, "[See](#x-again)\n\n## X, again\n");
        assert_eq!(trimmed(&format!("a\n\n[X](#x-again){section}")), "a\n");
    }

    #[test]
    fn a_block_holds_a_link_if_it_leads_to_a_file_in_any_way() {
        let holds = |source| BlockText::parse(source).blocks[0].holds_a_link;
        let leading = [
            "<img src=\"flow.png\">",
            r"@docs/house\ style.md",
            "See @~/mine.md.",
        ];
        assert_eq!(leading.map(holds), [true; 3]);
        let plain = ["<a href=\"https://a.test\">a</a>", "Ask @ops.", "`@a/b.md`"];
        assert_eq!(plain.map(holds), [false; 3]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(26), failure_persistence: None, cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn any_text_comes_back_whole_and_a_cut_only_deletes_lines(
            source in r"(\n|\n|\n|- |1\. |  |\t|# |> |```|---|\|a\||<p>|\[a\]: b|a|X|한){0,30}"
        ) {
            let text = BlockText::parse(&source);
            prop_assert_eq!(&text.render(&vec![true; text.blocks.len()]), &source);
            let mut lines = source.lines();
            let trimmed = trimmed(&source);
            prop_assert!(trimmed.lines().all(|kept| kept.is_empty() || lines.any(|line| line == kept)));
        }
    }
}
