//! Which part of a skill differs between the two sides, so that its trials can be asked whether they saw it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use super::borrowed;
use super::side_contents::SideContents;
use super::verdict::EditedPart;
use crate::base::text::file_set::HeldFile;
use crate::library::{Pointers, SkillBundle};

pub fn between(before: &SideContents, after: &SideContents, skill: &str) -> EditedPart {
    let Some(new) = after.get(skill) else {
        return EditedPart::Deleted;
    };
    let Some(old) = before.get(skill) else {
        return EditedPart::Body;
    };
    if old.skill.document.body != new.skill.document.body {
        return EditedPart::Body;
    }
    let mut names = leads_to_edited_files(old, new);
    names.extend(edited_agents(before, after, new));
    names.extend(edited_borrowed_files(before, after, new));
    if !names.is_empty() {
        EditedPart::Files(names.into_iter().collect())
    } else if old.skill.description != new.skill.description {
        EditedPart::Description
    } else if old.skill.source != new.skill.source || old.version() != new.version() {
        // Other front matter, and the modes of files, take effect once the skill loads.
        EditedPart::Body
    } else {
        EditedPart::Surroundings
    }
}

/// The names of the files that differ, and of the scripts that may import or read one of them.
fn leads_to_edited_files(old: &SkillBundle, new: &SkillBundle) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (one, other) in [(old, new), (new, old)] {
        for file in files_of(one) {
            let is_same = |twin: &HeldFile| twin.place == file.place && twin.bytes == file.bytes;
            if files_of(other).any(is_same) {
                continue;
            }
            names.insert(name_of(&file.place));
            let stem = file.place.file_stem().unwrap_or_default().to_string_lossy();
            let users = files_of(one).filter(|user| !is_prose(&user.place) && user.holds(&stem));
            names.extend(users.map(|user| name_of(&user.place)));
        }
    }
    names
}

/// The names of the agents that the skill names, and whose files differ.
fn edited_agents(before: &SideContents, after: &SideContents, bundle: &SkillBundle) -> Vec<String> {
    let mut names = Vec::new();
    for (one, other) in [(before, after), (after, before)] {
        for agent in one.agents.iter() {
            let is_same = other.agents.iter().any(|twin| twin.source == agent.source);
            if !is_same && bundle.skill.source.contains(&agent.name) {
                names.push(agent.name.clone());
            }
        }
    }
    names
}

/// The names of the files that it uses in other skills' folders, and that differ.
fn edited_borrowed_files(
    before: &SideContents,
    after: &SideContents,
    bundle: &SkillBundle,
) -> Vec<String> {
    let pointers = Pointers::in_bundle(bundle);
    let mut names = Vec::new();
    for old in &before.skills {
        if old.skill.id != bundle.skill.id {
            let edited = borrowed::edited(&pointers, old, after.get(&old.skill.id));
            names.extend(edited.into_iter().map(name_of));
        }
    }
    names
}

/// Its own, and its plugin's if it draws on them.
fn files_of(bundle: &SkillBundle) -> impl Iterator<Item = &HeldFile> {
    let shared = bundle
        .plugin
        .iter()
        .flat_map(|place| &place.plugin.contents.0);
    bundle.contents.0.iter().chain(shared)
}

fn is_prose(file: &Path) -> bool {
    file.extension() == Some(OsStr::new("md"))
}

fn name_of(file: &Path) -> String {
    file.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
