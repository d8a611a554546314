//! Codex's skill list, as version 0.177.3 sends it on its default model.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::entry::{ListEntry, Listing};
use super::on_disk::{SkillsOnDisk, up_to_git_root};
use crate::base::config::Settings;
use crate::base::paths::identity;
use crate::base::text::{self, SizeLimit, folder, yaml};
use crate::library::switches::{codex_config, items};
use crate::library::{SKILL_FILE, Skill, SkillRoot, misreadings};

/// 2% of a window of 272,000 tokens.
const BUDGET_TOKENS: usize = 5440;
const BYTES_PER_TOKEN: usize = 4;
const ENTRY_CHARS: usize = 1024;
const MAX_DEPTH: usize = 6;
/// Each with the length of its description.
const BUNDLED: [(&str, usize); 4] = [
    ("imagegen", 570),
    ("openai-docs", 624),
    ("skill-creator", 106),
    ("skill-installer", 225),
];

#[derive(Clone, Debug, Default)]
pub struct CodexList {
    pub entries: Vec<ListEntry>,
    /// One for each entry.
    files: Vec<ListedFile>,
    roots: Vec<PathBuf>,
}

/// Where the list says that a skill's file is.
#[derive(Clone, Debug)]
struct ListedFile {
    /// The position in `roots`.
    root: usize,
    path: String,
}

impl CodexList {
    pub fn read(disk: &SkillsOnDisk, settings: &Settings) -> Self {
        let mut list = Self::default();
        let Some(home) = &settings.homes.codex else {
            return list;
        };
        let config = codex_config(home).unwrap_or_default();
        if config["skills"]["include_instructions"] == false {
            return list;
        }
        list.roots.push(home.join("skills/.system"));
        if config["skills"]["bundled"]["enabled"] != false {
            for (name, chars) in BUNDLED {
                list.entries.push(ListEntry::bundled(name, chars));
                let path = format!("{name}/{SKILL_FILE}");
                list.files.push(ListedFile { root: 0, path });
            }
        }

        let workspace = &settings.workspace;
        let mut project_roots = Vec::new();
        for dir in up_to_git_root(workspace).unwrap_or_else(|| vec![workspace]) {
            project_roots.extend([dir.join(".codex/skills"), dir.join(".agents/skills")]);
        }
        let mut user_roots = vec![home.join("skills")];
        if let Some(user) = &settings.homes.user {
            user_roots.push(user.join(".agents/skills"));
        }
        let mut seen = HashSet::new();
        list.add_roots(project_roots, disk, &config, &mut seen);
        list.add_roots(user_roots, disk, &config, &mut seen);

        if config["features"]["omit_skill_descriptions"] != false {
            for entry in &mut list.entries {
                entry.description.clear();
            }
        }
        list
    }

    /// Adds the skills under `roots` in order of name, but for the folders that were `seen`.
    fn add_roots(
        &mut self,
        roots: Vec<PathBuf>,
        disk: &SkillsOnDisk,
        config: &Value,
        seen: &mut HashSet<PathBuf>,
    ) {
        let mut listed = Vec::new();
        for root in roots {
            let dirs = skill_dirs(&root).filter(|dir| seen.insert(identity(dir)));
            for found in disk.under(&SkillRoot::at(&root), dirs, MAX_DEPTH) {
                let skill = &found.skill;
                let label = skill.name().unwrap_or(&skill.id).to_owned();
                if !is_offered(skill) || is_disabled(config, &label, &found.dir) {
                    continue;
                }
                let description = skill.document.text("description").unwrap_or_default();
                let entry = ListEntry {
                    label,
                    description: text::one_line(description),
                    ..found.entry
                };
                let inside = found.dir.strip_prefix(&root).unwrap_or(&found.dir);
                let file = ListedFile {
                    root: self.roots.len(),
                    path: folder::slashed(&inside.join(SKILL_FILE)),
                };
                listed.push((entry, file));
            }
            self.roots.push(root);
        }
        listed.sort_by(|(a, _), (b, _)| a.label.cmp(&b.label));
        for (entry, file) in listed {
            self.entries.push(entry);
            self.files.push(file);
        }
    }

    /// In a full list the descriptions are cut to one length, and then the last skills are left out.
    pub fn send(&self, is_there: impl Fn(&ListEntry) -> bool) -> Listing {
        let entries: Vec<_> = self
            .entries
            .iter()
            .zip(&self.files)
            .filter(|(entry, _)| is_there(entry))
            .collect();
        let fits = |cap: &usize| {
            let lines = entries.iter().map(|(entry, file)| line(entry, file, *cap));
            lines.map(|line| tokens(&line)).sum::<usize>() <= BUDGET_TOKENS
        };
        let cap = Vec::from_iter(1..=ENTRY_CHARS).partition_point(fits);

        let mut listing = Listing::empty("codex", BUDGET_TOKENS * BYTES_PER_TOKEN);
        let mut room = BUDGET_TOKENS;
        for (entry, file) in &entries {
            let line = line(entry, file, cap);
            if tokens(&line) <= room {
                room -= tokens(&line);
                listing.push(entry, line, cap > 0 && !entry.description.is_empty());
            } else {
                listing.leave_out(entry);
            }
        }
        let roots: BTreeSet<_> = entries.iter().map(|(_, file)| file.root).collect();
        for root in roots {
            let line = format!("- `r{root}` = `{}`\n", self.roots[root].display());
            listing.chars += line.chars().count();
        }
        listing
    }
}

/// An entry's line, with at most `cap` characters of its description.
fn line(entry: &ListEntry, file: &ListedFile, cap: usize) -> String {
    let description: String = entry.description.chars().take(cap).collect();
    let gap = if description.is_empty() { "" } else { " " };
    let ListedFile { root, path } = file;
    let label = &entry.label;
    format!("- {label}: {description}{gap}(file: r{root}/{path})")
}

/// As Codex counts a line and its end.
fn tokens(line: &str) -> usize {
    (line.len() + 1).div_ceil(BYTES_PER_TOKEN)
}

/// It looks in category folders and inside skills, but in no hidden folder.
fn skill_dirs(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = walkdir::WalkDir::new(root)
        .follow_links(true)
        .max_depth(MAX_DEPTH)
        .sort_by_file_name()
        .into_iter();
    let is_open = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let files = walk
        .filter_entry(is_open)
        .flatten()
        .filter(|entry| entry.file_name() == SKILL_FILE && !entry.path_is_symlink());
    files.filter_map(|file| Some(file.path().parent()?.to_owned()))
}

fn is_offered(skill: &Skill) -> bool {
    let policy = skill.dir.join("agents/openai.yaml");
    let policy = text::read(&policy, SizeLimit::SETTINGS)
        .ok()
        .and_then(|source| yaml::tree(&policy, &source).ok());
    let is_implicit = policy.and_then(|policy| {
        policy
            .get("policy")?
            .get("allow_implicit_invocation")?
            .flag()
    });
    is_implicit != Some(false)
        && skill.document.text("description").is_some()
        && misreadings::bad_header(&skill.file, &skill.source, &skill.document).is_none()
        && text::read_bytes(&skill.file, SizeLimit::MARKDOWN)
            .is_ok_and(|bytes| bytes.starts_with(b"---"))
}

/// Of the `[[skills.config]]` tables that name the skill or its file, the last decides.
fn is_disabled(config: &Value, name: &str, dir: &Path) -> bool {
    let is_its_file = |path: &str| identity(Path::new(path)) == identity(&dir.join(SKILL_FILE));
    let names_it =
        |table: &&Value| table["name"] == name || table["path"].as_str().is_some_and(is_its_file);
    items(&config["skills"]["config"])
        .iter()
        .rfind(names_it)
        .is_some_and(|table| table["enabled"] == false)
}
