//! Codex's skill list, as version 0.177.3 sends it on its default model.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::entry::{ListEntry, Listing};
use super::on_disk::{FoundSkill, SkillsOnDisk, up_to_git_root};
use crate::base::config::Settings;
use crate::base::paths::identity;
use crate::base::text::{self, SizeLimit, folder, yaml};
use crate::library::switches::items;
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
    /// For each entry, its root's number and the path of its file from there.
    files: Vec<(usize, String)>,
    roots: Vec<PathBuf>,
}

impl CodexList {
    pub fn read(disk: &SkillsOnDisk, settings: &Settings) -> Self {
        let mut list = Self::default();
        let homes = &settings.homes;
        let Some(home) = &homes.codex else {
            return list;
        };
        let config = text::read(&home.join("config.toml"), SizeLimit::SETTINGS).ok();
        let config: Value = config
            .and_then(|config| basic_toml::from_str(&config).ok())
            .unwrap_or_default();
        if config["skills"]["include_instructions"] == false {
            return list;
        }
        list.roots.push(home.join("skills/.system"));
        for (name, chars) in BUNDLED
            .into_iter()
            .filter(|_| config["skills"]["bundled"]["enabled"] != false)
        {
            list.entries.push(ListEntry::bundled(name, chars));
            list.files.push((0, format!("{name}/{SKILL_FILE}")));
        }
        let user = [
            Some(home.join("skills")),
            homes.user.as_ref().map(|home| home.join(".agents/skills")),
        ];
        let projects =
            up_to_git_root(&settings.workspace).unwrap_or_else(|| vec![&settings.workspace]);
        let project = projects
            .iter()
            .flat_map(|dir| [".codex/skills", ".agents/skills"].map(|name| dir.join(name)));
        let mut seen = HashSet::new();
        for roots in [
            project.collect::<Vec<_>>(),
            user.into_iter().flatten().collect(),
        ] {
            let mut found = Vec::new();
            for root in roots {
                let dirs = skill_dirs(&root).filter(|dir| seen.insert(identity(dir)));
                for FoundSkill { dir, skill, entry } in
                    disk.under(&SkillRoot::at(&root), dirs, MAX_DEPTH)
                {
                    let label = skill.name().unwrap_or(&skill.id).to_owned();
                    if is_offered(&skill) && !is_disabled(&config, &label, &dir) {
                        let description =
                            text::one_line(skill.document.text("description").unwrap_or_default());
                        let file = folder::slashed(
                            &dir.strip_prefix(&root).unwrap_or(&dir).join(SKILL_FILE),
                        );
                        found.push((
                            ListEntry {
                                label,
                                description,
                                ..entry
                            },
                            (list.roots.len(), file),
                        ));
                    }
                }
                list.roots.push(root);
            }
            found.sort_by(|(a, _), (b, _)| a.label.cmp(&b.label));
            let (entries, files): (Vec<_>, Vec<_>) = found.into_iter().unzip();
            list.entries.extend(entries);
            list.files.extend(files);
        }
        if config["features"]["omit_skill_descriptions"] != false {
            for entry in list.entries.iter_mut() {
                entry.description.clear();
            }
        }
        list
    }

    /// In a full list the descriptions are cut to one length, and then the last skills are left out.
    pub fn send(&self, is_there: impl Fn(&ListEntry) -> bool) -> Listing {
        let entries: Vec<_> = self
            .entries
            .iter()
            .zip(&self.files)
            .filter(|(entry, _)| is_there(entry))
            .collect();
        let line = |(entry, (root, file)): &(&ListEntry, &(usize, String)), cap: usize| {
            let description: String = entry.description.chars().take(cap).collect();
            let gap = if description.is_empty() { "" } else { " " };
            format!(
                "- {}: {description}{gap}(file: r{root}/{file})",
                entry.label
            )
        };
        let tokens = |line: &str| (line.len() + 1).div_ceil(BYTES_PER_TOKEN);
        let fits = |cap: &usize| {
            entries
                .iter()
                .map(|entry| tokens(&line(entry, *cap)))
                .sum::<usize>()
                <= BUDGET_TOKENS
        };
        let cap = Vec::from_iter(1..=ENTRY_CHARS).partition_point(fits);

        let mut listing = Listing::empty("codex", BUDGET_TOKENS * BYTES_PER_TOKEN);
        let mut room = BUDGET_TOKENS;
        for listed @ (entry, _) in &entries {
            let line = line(listed, cap);
            match room.checked_sub(tokens(&line)) {
                Some(left) => {
                    room = left;
                    listing.push(entry, line, cap > 0 && !entry.description.is_empty());
                }
                None => listing.left_out.push(entry.id.clone()),
            }
        }
        let roots: BTreeSet<_> = entries.iter().map(|(_, (root, _))| *root).collect();
        let root_line = |root: usize| {
            format!("- `r{root}` = `{}`\n", self.roots[root].display())
                .chars()
                .count()
        };
        listing.chars += roots.into_iter().map(root_line).sum::<usize>();
        listing
    }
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
