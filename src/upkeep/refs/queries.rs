//! `queries.yaml`: searches whose answer is known, as a regression test of ranking.

use std::path::Path;

use super::{RefFinding, Refs, RefsCheck, search, yaml_file};
use crate::base::text::yaml::{self, YamlNode};
use crate::base::text::{self, Diagnostic, SizeLimit};

const TOP: usize = 3;

struct TestQuery {
    words: String,
    entry: String,
    line: usize,
}

impl TestQuery {
    fn read(path: &Path, node: &YamlNode) -> Result<Self, Diagnostic> {
        node.expect_keys(path, "key", &["query", "entry"])?;
        Ok(Self {
            words: field(path, node, "query")?,
            entry: field(path, node, "entry")?,
            line: node.line,
        })
    }
}

fn field(path: &Path, query: &YamlNode, key: &str) -> Result<String, Diagnostic> {
    let Some(value) = query.get(key) else {
        let problem = query.problem(path, format!("`{key}` is missing"));
        return Err(problem.fix("write `- {query: words, entry: id}`"));
    };
    let text = value.expect_text(path, &format!("`{key}`"))?;
    Ok(text.trim().to_owned())
}

/// Runs the searches, with a finding for each that fails.
pub fn run(refs: &Refs) -> RefsCheck {
    let Some(path) = yaml_file(&refs.dir, "queries") else {
        return RefsCheck::default();
    };
    let queries = match read(&path) {
        Ok(queries) => queries,
        Err(problem) => {
            return RefsCheck {
                queries: 0,
                findings: vec![RefFinding::unreadable(problem)],
            };
        }
    };
    let superseded = refs.successors();
    let searches: Vec<_> = queries.iter().map(|query| query.words.as_str()).collect();
    let found = search::rank(&refs.entries, &searches);
    let mut findings = Vec::new();
    for (TestQuery { words, entry, line }, hits) in queries.iter().zip(found) {
        let current = hits
            .iter()
            .map(|(hit, _)| hit.id.as_str())
            .filter(|id| !superseded.contains_key(id));
        let top: Vec<&str> = current.take(TOP).collect();
        if top.contains(&entry.as_str()) {
            continue;
        }
        if refs.entry(entry).is_none() {
            findings.push(refs.unknown_entry(&path, entry, *line, findings.len()));
            continue;
        }
        let fix = match superseded.get(entry.as_str()) {
            Some(newer) => format!("it is superseded, so expect {}", newer.join(" or ")),
            None => "add the query's words to the entry's title or `keywords`".to_owned(),
        };
        let instead = if top.is_empty() {
            "nothing".to_owned()
        } else {
            top.join(", ")
        };
        let message =
            format!("`{entry}` is not in the top three for \"{words}\", which finds {instead}");
        findings.push(RefFinding::new("query-miss", &path, *line, message, fix));
    }
    RefsCheck {
        queries: queries.len(),
        findings,
    }
}

fn read(path: &Path) -> Result<Vec<TestQuery>, Diagnostic> {
    let list = yaml::tree(path, &text::read(path, SizeLimit::SETTINGS)?)?;
    if list.items().is_empty() {
        return Err(list
            .problem(path, "there are no queries")
            .fix("add `- {query: words, entry: id}`, or remove the file"));
    }
    list.items()
        .iter()
        .map(|node| TestQuery::read(path, node))
        .collect()
}
