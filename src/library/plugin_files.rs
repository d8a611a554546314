//! The files of a plugin that its skills may read or run, and that do nothing by themselves.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::skill::{holds_cases, is_a_run};
use super::switches::json;
use super::{SKILL_FILE, SkillBundle};
use crate::base::text::file_set::FileSet;
use crate::base::text::folder::FolderListing;
use crate::base::text::{self, Diagnostic};

/// At a plugin's top: what an agent would start or offer, and what holds answers.
const ACTIVE: &[&str] = &[
    "hooks",
    "agents",
    "commands",
    "servers",
    "settings.json",
    "mcp.json",
    "tests",
    "results",
];
/// What a build or an install leaves, which can be far larger than the plugin.
const BUILT: &[&str] = &["node_modules", "target"];
/// How many folders may lie between a plugin's top and one of its skills.
const DEPTH: usize = 4;

#[derive(Debug)]
pub struct PluginFiles {
    pub root: PathBuf,
    pub contents: FileSet,
    pub hash: String,
}

/// Where a skill lies in its plugin.
#[derive(Clone, Debug)]
pub struct PluginPlace {
    pub plugin: Arc<PluginFiles>,
    pub place: PathBuf,
}

impl PluginFiles {
    pub fn read(root: &Path) -> Result<Self, Diagnostic> {
        let left_out = |place: &Path| {
            let name = place.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with('.')
                || name.ends_with(".env")
                || name == SKILL_FILE
                || BUILT.contains(&&*name)
                || ACTIVE.iter().any(|active| place == Path::new(active))
                || holds_cases(Path::new(&*name))
                || root.join(place).join(SKILL_FILE).exists()
                || is_a_run(root, place)
        };
        let mut listing = FolderListing::of(root, root, &left_out)?;
        // A link must not bring in what is left out.
        listing.files.retain(|(_, source)| {
            source.strip_prefix(root).is_ok_and(|real| {
                !real
                    .ancestors()
                    .any(|part| part.file_name().is_some() && left_out(part))
            })
        });
        let mut contents = FileSet::read(&listing)?;
        // A folder of cases can have any name.
        contents.0.retain(|file| {
            let is_data = file
                .place
                .extension()
                .is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|data| ending == *data));
            !(is_data && file.holds("should_trigger"))
        });
        // With its name, since two plugins may have no such files at all.
        let manifest = json(&root.join(".claude-plugin/plugin.json"));
        let name = &manifest["name"];
        let hash = text::digest(format!("{name}{}{}", contents.digest(), listing.modes()));
        Ok(Self {
            root: root.to_owned(),
            contents,
            hash,
        })
    }
}

impl SkillBundle {
    /// Differs if anything does that a trial gets of it.
    pub fn version(&self) -> String {
        let plugin = self
            .plugin
            .as_ref()
            .map(|within| (&within.plugin.hash, &within.place));
        format!("{} {} {plugin:?}", self.hash, self.files.modes())
    }

    /// The top of its plugin and its place there, if it refers to anything outside its own folder. Other skills do
    /// without, so that an edit to the plugin's README does not make a run pay for them again.
    pub fn plugin_in_use(&self) -> Option<(PathBuf, PathBuf)> {
        let skill = &self.skill;
        let says = |text: &str| {
            skill.source.contains(text) || self.contents.0.iter().any(|file| file.holds(text))
        };
        if !says("CLAUDE_PLUGIN_ROOT") && !says("../") {
            return None;
        }
        let dir = skill.dir.canonicalize().ok()?;
        let marked = dir
            .ancestors()
            .take(DEPTH + 1)
            .find(|above| above.join(".claude-plugin").is_dir());
        // An installed plugin needs no manifest.
        let installed = dir
            .parent()
            .filter(|above| skill.plugin.is_some() && above.ends_with("skills"))
            .and_then(Path::parent);
        let root = installed
            .or(marked)
            .filter(|root| *root != dir && Some(*root) != std::env::home_dir().as_deref())?;
        Some((root.to_owned(), dir.strip_prefix(root).ok()?.to_owned()))
    }
}
