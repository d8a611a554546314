//! Follows the links between entries, which is where "see instead" comes from.

use std::collections::{HashMap, HashSet};
use std::path::{Path, is_separator};

use percent_encoding::percent_decode_str;
use rayon::prelude::*;

use super::{RefEntry, RefFinding};
use crate::base::text;

pub struct RefLink {
    pub target: String,
    pub line: usize,
    /// Written as `[[id]]`.
    pub by_id: bool,
    /// It stands under the "Not for" heading.
    pub instead: bool,
}

/// Fills in each entry's `see_instead`, and returns the links that lead nowhere.
pub fn follow(dir: &Path, entries: &mut [RefEntry]) -> Vec<RefFinding> {
    let by_path: HashMap<String, String> = entries
        .iter()
        .map(|entry| (key(&entry.path.to_string_lossy(), ""), entry.id.clone()))
        .collect();
    let ids: HashSet<&String> = by_path.values().collect();
    let follow_one = |entry: &mut RefEntry| {
        let mut dead = Vec::new();
        for link in &entry.links {
            let Some(target) = local_part(link) else {
                continue;
            };
            // A leading slash means the top of the repository, as on GitHub.
            let (beside, rest) = target
                .strip_prefix('/')
                .map_or((entry.path.as_path(), &*target), |rest| (dir, rest));
            let folder = beside.parent().unwrap_or(beside);
            let named = target
                .rsplit('/')
                .next()
                .unwrap_or_default()
                .trim_end_matches(".md")
                .to_owned();
            let other = if link.by_id {
                ids.get(&named).copied()
            } else {
                by_path.get(&key(&folder.to_string_lossy(), rest))
            };
            match other {
                Some(id) if link.instead && *id != entry.id && !entry.see_instead.contains(id) => {
                    entry.see_instead.push(id.clone());
                }
                None if !folder.join(rest).exists() => {
                    let fix = match ids.contains(&named) {
                        true => format!(
                            "`{named}` is in another folder: correct the path, or write [[{named}]]"
                        ),
                        false => "correct the link or remove it".to_owned(),
                    };
                    let message = format!(
                        "the link to `{}` leads nowhere",
                        text::clip(&link.target, 200)
                    );
                    dead.push(RefFinding::new(
                        "dead-link",
                        &entry.path,
                        link.line,
                        message,
                        fix,
                    ));
                }
                _ => {}
            }
        }
        dead
    };
    entries.par_iter_mut().flat_map_iter(follow_one).collect()
}

/// The file that a link names, unless it leads to the web or to a heading of the same entry.
fn local_part(link: &RefLink) -> Option<String> {
    let file = link.target.split(['#', '?']).next()?.trim();
    let has_scheme = file
        .split_once(':')
        .is_some_and(|(scheme, _)| !link.by_id && !scheme.contains('/'));
    (!file.is_empty() && !has_scheme && !file.starts_with("//"))
        .then(|| text::nfc(&percent_decode_str(file).decode_utf8_lossy()))
}

/// `rest` under `folder`, spelt so that two ways to one file are equal.
fn key(folder: &str, rest: &str) -> String {
    let mut parts = Vec::with_capacity(16);
    for part in folder
        .split(is_separator)
        .chain(rest.split(is_separator))
        .filter(|part| !matches!(*part, "" | "."))
    {
        if part != ".." || parts.pop().is_none() {
            parts.push(part);
        }
    }
    text::nfc(&parts.join("/"))
}
