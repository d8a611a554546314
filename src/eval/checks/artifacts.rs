//! All that a trial leaves for its checks, so that they can be scored again once its dirs are gone.

use std::collections::{BTreeMap, BTreeSet};

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use super::{CheckMark, StoredImage};
use crate::base::record::{Answer, FileContent};
use crate::base::text::document::FileFault;
use crate::library::cases::{Case, CheckKind};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TrialArtifacts {
    pub answer: Answer,
    /// The work dir's files that are not in `answer.files`, and its folders, whose names end in `/`.
    pub others: BTreeMap<String, FileContent>,
    /// The paths and globs whose files checks read at the time, which were kept whatever their size.
    pub named: Vec<String>,
    /// Those that checks looked for at the time, which were found wherever they lay.
    pub sought: Vec<String>,
    /// The folders of which only such files are listed. The work dir itself is "".
    pub unlisted: Vec<String>,
    /// The files that the request is about, as they were before the agent started.
    pub given: BTreeMap<String, String>,
    /// Why a file that was to be read is opaque, unless it is simply not text.
    pub faults: BTreeMap<String, FileFault>,
    /// The workbooks in which some formula has no stored result.
    pub uncomputed: BTreeSet<String>,
    pub images: BTreeMap<String, StoredImage>,
    /// How each `command` check went, in order.
    pub commands: Vec<CheckMark>,
}

impl TrialArtifacts {
    /// Whether it holds all that the checks of `case` look at.
    pub fn covers(&self, case: &Case) -> bool {
        let is_listed =
            |pattern: &FileGlob| !self.unlisted.iter().any(|folder| pattern.may_enter(folder));
        let is_kept = |pattern: &FileGlob| {
            is_listed(pattern)
                && self
                    .files(pattern)
                    .iter()
                    .all(|(_, content)| matches!(content, FileContent::Text(_)))
        };
        let has_all_read = FileGlob::read_by(case)
            .all(|pattern| self.named.contains(&pattern.source) || is_kept(&pattern));
        let has_all_sought = FileGlob::sought_by(case)
            .all(|pattern| self.sought.contains(&pattern.source) || is_listed(&pattern));
        has_all_read && has_all_sought
    }

    /// The file with this very name, or else those that match it as a glob.
    pub fn files(&self, pattern: &FileGlob) -> Vec<(&str, &FileContent)> {
        let mut found = Vec::from_iter(
            self.entries()
                .filter(|(name, _)| pattern.reads(name, &self.unlisted)),
        );
        if found.iter().any(|(name, _)| *name == pattern.source) {
            found.retain(|(name, _)| *name == pattern.source);
        }
        found
    }

    /// The files and folders that are there at the end.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &FileContent)> {
        let all = self.answer.files.iter().chain(&self.others);
        all.filter(|(_, content)| **content != FileContent::Deleted)
            .map(|(name, content)| (name.as_str(), content))
    }
}

/// A path in the work dir, or a glob.
pub struct FileGlob {
    pub source: String,
    glob: Option<GlobMatcher>,
}

impl FileGlob {
    const WILD: [char; 4] = ['*', '?', '[', '{'];

    pub fn new(source: &str) -> Self {
        let mut glob = None;
        if source.contains(Self::WILD)
            && let Ok(built) = GlobBuilder::new(source).literal_separator(true).build()
        {
            glob = Some(built.compile_matcher());
        }
        Self {
            source: source.to_owned(),
            glob,
        }
    }

    /// What the case's text checks read.
    pub fn read_by(case: &Case) -> impl Iterator<Item = Self> {
        case.checks
            .iter()
            .filter_map(|check| check.file.as_deref())
            .map(Self::new)
    }

    /// What its `file_exists` and `file_absent` look for.
    pub fn sought_by(case: &Case) -> impl Iterator<Item = Self> {
        case.checks.iter().filter_map(|check| match &check.test {
            CheckKind::FileExists(path) | CheckKind::FileAbsent(path) => Some(Self::new(path)),
            _ => None,
        })
    }

    pub fn matches(&self, name: &str) -> bool {
        let name = name.trim_end_matches('/');
        name == self.source || self.glob.as_ref().is_some_and(|glob| glob.is_match(name))
    }

    /// Whether a text check reads the file `name`. In the folders that tools fill it reads only what it asks for.
    pub fn reads(&self, name: &str, generated: &[String]) -> bool {
        let is_barred = |folder: &String| {
            !folder.is_empty() && name.starts_with(folder) && !self.spells(folder)
        };
        !name.ends_with('/') && self.matches(name) && !generated.iter().any(is_barred)
    }

    /// Whether it names `folder`, as `**/*.js` does not name `node_modules/`.
    pub fn spells(&self, folder: &str) -> bool {
        folder
            .rsplit('/')
            .nth(1)
            .is_some_and(|name| self.source.split('/').any(|part| part == name))
    }

    /// Whether something inside `folder`, which ends in `/` or is empty, could match.
    pub fn may_enter(&self, folder: &str) -> bool {
        let fixed = self.source.split(Self::WILD).next().unwrap_or_default();
        let is_deep = self.source.contains("**")
            || self.source.matches('/').count() >= folder.matches('/').count();
        fixed.starts_with(folder) || (self.glob.is_some() && is_deep && folder.starts_with(fixed))
    }
}
