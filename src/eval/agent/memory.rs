//! Gives a trial's memory docs to its agent: as files in the work dir, and as the text that it starts with.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions};

use super::TrialDirs;
use crate::base::text::file_set::write_inside;
use crate::base::text::folder::slashed;
use crate::library::{CODEX_PROJECT_BYTES, DocParts, is_memory_doc};

/// Where Claude Code looks for a project's docs. A case is less likely to have a file at the first.
const CLAUDE_PLACES: [&str; 2] = [".claude/CLAUDE.md", "CLAUDE.md"];

/// The files that were put in the work dir. They must be taken out before the checks, which could find in a doc what
/// the agent was to write.
pub struct PlacedDocs {
    work: Dir,
    files: Vec<PlacedFile>,
}

struct PlacedFile {
    place: PathBuf,
    text: String,
    /// What the case had there.
    covered: Option<Vec<u8>>,
}

impl PlacedDocs {
    fn put(&mut self, work: &Path, place: &Path, text: &str) -> io::Result<()> {
        if self.files.iter().any(|file| file.place == place) {
            return Ok(());
        }
        let covered = self.work.read(place).ok();
        write_inside(work, place, text.as_bytes(), false)?;
        self.files.push(PlacedFile {
            place: place.to_owned(),
            text: text.to_owned(),
            covered,
        });
        Ok(())
    }

    /// Otherwise one side alone would have files for `git status` to show and `git add` to take.
    fn hide_from_git(&self) -> io::Result<()> {
        if self.files.is_empty() || !self.work.is_dir(".git") {
            return Ok(());
        }
        self.work.create_dir_all(".git/info")?;
        let mut appending = OpenOptions::new();
        appending.append(true).create(true);
        let mut list = self.work.open_with(".git/info/exclude", &appending)?;
        for file in &self.files {
            writeln!(list, "\n/{}", slashed(&file.place))?;
        }
        Ok(())
    }

    /// The agent may have moved or deleted any of them, which is no fault.
    pub fn take_out(self) {
        for PlacedFile {
            place,
            text,
            covered,
        } in self.files
        {
            // An edit to an imported file may be the very work that was asked for.
            let is_import = !is_memory_doc(&slashed(&place));
            let is_file = self
                .work
                .symlink_metadata(&place)
                .is_ok_and(|it| it.is_file());
            if is_import
                && is_file
                && self
                    .work
                    .read(&place)
                    .is_ok_and(|now| now != text.as_bytes())
            {
                continue;
            }
            self.work.remove_file(&place).ok();
            if let Some(bytes) = covered {
                self.work.write(&place, bytes).ok();
                continue;
            }
            for folder in place.ancestors().skip(1) {
                if self.work.remove_dir(folder).is_err() {
                    break;
                }
            }
        }
    }
}

impl TrialDirs {
    /// Puts the project's docs and their imports where they lie in the project.
    pub fn place_docs(&self) -> io::Result<PlacedDocs> {
        let mut placed = PlacedDocs {
            work: Dir::open_ambient_dir(&self.work, cap_std::ambient_authority())?,
            files: Vec::new(),
        };
        for file in self.project_docs().flat_map(|doc| &doc.files) {
            if let Some(place) = &file.place
                && !(file.stands_alone && placed.work.exists(place))
            {
                placed.put(&self.work, place, &file.text)?;
            }
        }
        if let Some((place, text)) = self.pointer() {
            placed.put(&self.work, place.as_ref(), &text)?;
        }
        placed.hide_from_git()?;
        Ok(placed)
    }

    /// What an agent of ours is told before the request. It is empty on a side without docs.
    pub fn memory_text(&self) -> String {
        if self.memory.is_empty() {
            return String::new();
        }
        let docs: String = self.memory.iter().map(|doc| doc.whole_text()).collect();
        format!("Follow these instructions from the user and their project.\n\n{docs}")
    }

    /// For Claude Code's own `CLAUDE.md`: the docs from outside the project, with what they import from there.
    pub fn users_memory_text(&self) -> String {
        let mut text = String::new();
        for doc in &self.memory {
            if doc.project.is_none() {
                text += &doc.whole_text();
                continue;
            }
            for file in doc.files.iter().filter(|file| file.place.is_none()) {
                text += &format!("{}\n\n", file.text.trim());
            }
        }
        text
    }

    /// Codex follows no import of an AGENTS.md, and cuts a project's. A doc for another agent comes whole.
    pub fn codex_memory_text(&self) -> String {
        let mut texts = Vec::new();
        let mut room = CODEX_PROJECT_BYTES;
        for doc in &self.memory {
            let own = doc.own();
            let name = own.label.rsplit('/').next().unwrap_or_default();
            if !name.starts_with("AGENTS.") {
                texts.push(doc.whole_text());
            } else if doc.project.is_none() {
                texts.push(own.text.clone());
            } else {
                let read = &own.text[..own.text.floor_char_boundary(room)];
                room -= read.len();
                texts.push(read.to_owned());
            }
        }
        texts.join("\n\n")
    }

    pub fn has_project_docs(&self) -> bool {
        self.project_docs().next().is_some()
    }

    /// Patterns for the docs that Claude Code would find in the work dir, and that are the case's own. A side without
    /// docs loads none of them, so neither may this one.
    pub fn foreign_docs(&self) -> Vec<String> {
        let pointer = self.pointer().map(|(place, _)| place);
        let mut places = vec![".claude/rules/**"];
        for place in CLAUDE_PLACES {
            if !self.has_doc_file_at(place) && pointer != Some(place) {
                places.push(place);
            }
        }
        let pattern = |place| format!("{}/{place}", self.work.display());
        places.into_iter().map(pattern).collect()
    }

    fn project_docs(&self) -> impl Iterator<Item = &DocParts> {
        let docs = self.memory.iter().map(AsRef::as_ref);
        docs.filter(|doc: &&DocParts| doc.project.is_some())
    }

    fn has_doc_file_at(&self, place: &str) -> bool {
        let mut files = self.project_docs().flat_map(|doc| &doc.files);
        files.any(|file| file.label == place)
    }

    /// The place and text of a file that imports the docs which Claude Code would not look for.
    fn pointer(&self) -> Option<(&'static str, String)> {
        let mut imports = String::new();
        let mut places = CLAUDE_PLACES.into_iter();
        let place = places.find(|place| !self.has_doc_file_at(place))?;
        let to_top = "../".repeat(place.matches('/').count());
        for doc in self.project_docs() {
            let label = &doc.own().label;
            if !CLAUDE_PLACES.contains(&label.as_str()) {
                imports += &format!("@{to_top}{}\n", label.replace(' ', "\\ "));
            }
        }
        if imports.is_empty() {
            return None;
        }
        Some((place, imports))
    }
}
