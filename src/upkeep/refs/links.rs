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
                    dead.push(dead_link(&entry.path, link, ids.get(&named).copied()));
                }
                _ => {}
            }
        }
        dead
    };
    entries.par_iter_mut().flat_map_iter(follow_one).collect()
}

/// `namesake` is an entry in another folder that has the name of the link's target.
fn dead_link(path: &Path, link: &RefLink, namesake: Option<&String>) -> RefFinding {
    let fix = match namesake {
        Some(id) => format!("`{id}` is in another folder: correct the path, or write [[{id}]]"),
        None => "correct the link or remove it".to_owned(),
    };
    let message = format!(
        "the link to `{}` leads nowhere",
        text::clip(&link.target, 200)
    );
    RefFinding::new("dead-link", path, link.line, message, fix)
}

/// The file that a link names, unless it leads to the web or to a heading of the same entry.
fn local_part(link: &RefLink) -> Option<String> {
    let file = link.target.split(['#', '?']).next()?.trim();
    let has_scheme = file
        .split_once(':')
        .is_some_and(|(scheme, _)| !link.by_id && !scheme.contains('/'));
    if file.is_empty() || has_scheme || file.starts_with("//") {
        return None;
    }
    Some(text::nfc(&percent_decode_str(file).decode_utf8_lossy()))
}

/// `rest` under `folder`, spelt so that two ways to one file are equal.
fn key(folder: &str, rest: &str) -> String {
    let mut parts = Vec::with_capacity(16);
    for part in folder.split(is_separator).chain(rest.split(is_separator)) {
        match part {
            "" | "." => {}
            ".." if !parts.is_empty() => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    text::nfc(&parts.join("/"))
}
