//! Memory docs: the files that an agent loads whole on every turn, with what they import.

mod loaded;
mod names;
mod subject;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};
use regex::Regex;

use super::places::Scope;
use crate::base::config::Settings;
use crate::base::paths;
use crate::base::text::{self, Diagnostic, SizeLimit};

pub use loaded::LoadedDoc;
pub use names::{DOC_NAMES, SHARED_DOCS, is_memory_doc};
pub use subject::{DocFinder, DocParts, doc_on_disk};

/// How much Codex reads of a project's docs, all together.
pub const CODEX_PROJECT_BYTES: usize = 32 * 1024;

const MAX_HOPS: usize = 4;
const HERMES: [&str; 2] = ["memories/MEMORY.md", "memories/USER.md"];

/// Where a project keeps its memory docs.
pub const MEMORY_PLACES: [&str; 6] = [
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "AGENTS.md",
    "GEMINI.md",
    HERMES[0],
    HERMES[1],
];

static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)<!--.*?-->").expect("a built-in pattern"));
/// A space in the path is written after a backslash, and what follows `#` is a place in the file.
static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u:^|\s)@((?:\\ |[^ \t\n#])+)").expect("a built-in pattern"));

#[derive(Clone, Debug)]
pub struct MemoryDoc {
    pub file: PathBuf,
    pub source: String,
    /// Each file that it pulls in by `@path`, at any remove, with its text.
    pub imports: Vec<(PathBuf, String)>,
    /// Imported paths that do not exist (yet). Most are mentions, such as `@someone`.
    pub missing_imports: Vec<PathBuf>,
}

impl MemoryDoc {
    /// `home` is what `~` stands for in an import.
    pub fn read(file: &Path, home: Option<&Path>) -> Result<Self, Diagnostic> {
        let source = text::read(file, SizeLimit::MARKDOWN)?;
        let mut seen: HashSet<PathBuf> = file.canonicalize().into_iter().collect();
        let mut wanted = imported(file, &source, home);
        let mut doc = Self {
            file: file.to_owned(),
            source,
            imports: Vec::new(),
            missing_imports: Vec::new(),
        };
        for _ in 0..MAX_HOPS {
            for path in std::mem::take(&mut wanted) {
                if !path.is_file() {
                    doc.missing_imports.push(path);
                } else if path.canonicalize().is_ok_and(|real| seen.insert(real)) {
                    let source = text::read(&path, SizeLimit::MARKDOWN)?;
                    wanted.extend(imported(&path, &source, home));
                    doc.imports.push((path, source));
                }
            }
        }
        Ok(doc)
    }

    /// Its length as written, with its imports. A cap is on this, and `LoadedDoc` has what agents are sent.
    pub fn written_chars(&self) -> usize {
        let imported = self.imports.iter().map(|(_, source)| text::chars(source));
        text::chars(&self.source) + imported.sum::<usize>()
    }
}

/// The memory docs in `scope`, and the files that could not be read.
pub fn memory_docs(settings: &Settings, scope: Option<Scope>) -> (Vec<MemoryDoc>, Vec<Diagnostic>) {
    let in_project = MEMORY_PLACES
        .iter()
        .map(|name| settings.workspace.join(name))
        .filter(|file| is_there(file))
        .collect();
    let mut files = Scope::pick(scope, in_project, || users_files(settings));
    // One doc is often a link to another, so that two agents share it.
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(paths::identity(file)));
    let home = settings.homes.user.as_deref();
    Diagnostic::sift(files.iter().map(|file| MemoryDoc::read(file, home)))
}

fn users_files(settings: &Settings) -> Vec<PathBuf> {
    let homes = &settings.homes;
    let places = [
        (&homes.claude, "CLAUDE.md"),
        (&homes.codex, "AGENTS.md"),
        (&homes.gemini, "GEMINI.md"),
        (&homes.hermes, HERMES[0]),
        (&homes.hermes, HERMES[1]),
    ];
    places
        .into_iter()
        .filter_map(|(home, name)| Some(home.as_ref()?.join(name)))
        .filter(|file| is_there(file))
        .collect()
}

/// A link that leads nowhere counts, so that it is reported.
fn is_there(file: &Path) -> bool {
    file.symlink_metadata().is_ok()
}

/// The paths that `source` names with `@`, outside code.
fn imported(file: &Path, source: &str, home: Option<&Path>) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let mut in_code = false;
    for event in TextMergeStream::new(Parser::new(source)) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) if !in_code && text.contains('@') => {
                for found in IMPORT.captures_iter(&text) {
                    paths.extend(import_path(&found[1], file, home));
                }
            }
            _ => {}
        }
    }
    paths
}

/// Whether `source` has an `@` before a path, as opposed to a person's name. The file need not exist here.
pub fn imports_a_path(source: &str) -> bool {
    let is_a_path = |path: &PathBuf| path.extension().is_some() || path.iter().count() > 1;
    imported(Path::new(""), source, None).iter().any(is_a_path)
}

/// Where `written`, which follows an `@` in `file`, leads.
fn import_path(written: &str, file: &Path, home: Option<&Path>) -> Option<PathBuf> {
    let unescaped = written.replace("\\ ", " ");
    let name = unescaped.trim_end_matches(['.', ',', ';', ':', ')']);
    if name.is_empty() {
        return None;
    }
    match (name.strip_prefix("~/"), home) {
        (Some(rest), Some(home)) => Some(home.join(rest)),
        _ => Some(file.with_file_name("").join(name)),
    }
}

/// Claude Code leaves out the HTML comments that start a line.
fn without_comments(source: &str) -> String {
    let mut kept = String::new();
    let mut from = 0;
    for (event, range) in Parser::new(source).into_offset_iter() {
        let is_block = matches!(event, Event::Start(Tag::HtmlBlock));
        if is_block && source[range.clone()].starts_with("<!--") {
            kept += &source[from..range.start];
            let rest = COMMENT.replace_all(&source[range.clone()], "");
            if !rest.trim().is_empty() {
                kept += &rest;
            }
            from = range.end;
        }
    }
    kept + &source[from..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_comment_is_left_out_of_a_line_that_it_starts() {
        let source = "<!-- a\nb -->\n\n<!-- c --> Never push.\n\nSay <!-- d --> so.\n";
        assert_eq!(
            without_comments(source),
            "\n Never push.\n\nSay <!-- d --> so.\n"
        );
    }
}
