//! What the paths given to `lint` hold.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::Inventory;
use crate::base::config::Settings;
use crate::base::paths::identity;
use crate::base::text::Diagnostic;
use crate::library::{
    self, AgentFile, Library, LoadedDoc, MEMORY_PLACES, MemoryDoc, SKILL_FILE, SkillRoot,
};

/// Checked only when it is named: it is one person's, and not the project's.
const LOCAL_MEMORY: &str = "CLAUDE.local.md";
const SKIPPED: &[&str] = &[
    ".git",
    ".archive",
    "node_modules",
    "target",
    ".venv",
    "venv",
];
const MAX_DEPTH: usize = 6;

impl Inventory {
    /// The skills, agents and memory docs at or under `paths`, and nothing of the user's.
    pub fn under(paths: &[PathBuf], settings: &Settings) -> Result<Self> {
        let mut trees = Vec::new();
        let mut agents = Vec::new();
        let mut memory = Vec::new();
        for path in paths {
            let path = std::path::absolute(path)?;
            let kind = path
                .metadata()
                .map_err(|error| Diagnostic::io(&path, &error))?;
            let skill = path
                .ancestors()
                .skip(1)
                .find(|dir| dir.join(SKILL_FILE).exists());
            if kind.is_dir() {
                let below = |place| {
                    path.join(if path.ends_with("memories") {
                        file_name(place)
                    } else {
                        place
                    })
                };
                memory.extend(
                    MEMORY_PLACES
                        .into_iter()
                        .map(below)
                        .filter(|file| file.exists()),
                );
                trees.push(path);
            } else if MEMORY_PLACES
                .iter()
                .chain(&[LOCAL_MEMORY])
                .any(|place| path.ends_with(file_name(place)))
            {
                memory.push(path);
            } else if let Some(dir) = skill {
                trees.push(dir.to_owned());
            } else if let Some(dir) = path.ancestors().find(|dir| dir.ends_with("agents")) {
                agents.push(AgentFile::read(&path, &SkillRoot::at(dir)));
            } else {
                let fix = "give a SKILL.md, a file under `agents/`, a memory doc such as CLAUDE.md, or a folder of them";
                bail!(Diagnostic::new(&path, "not a skill, an agent or a memory doc").fix(fix));
            }
        }
        let library = Library::under(trees.iter().cloned());
        let skills: HashSet<&Path> = library
            .skills
            .iter()
            .map(|skill| skill.dir.as_path())
            .collect();
        let roots: Vec<_> = trees
            .iter()
            .flat_map(|tree| agent_roots(tree, &skills, 0))
            .collect();
        let (found, mut unreadable) = library::agents(&roots);
        // Elsewhere than in an agent's config, a folder named `agents` may hold docs or skills.
        let is_agent = |agent: &AgentFile| {
            (agent.document.text("description").is_some() || agent.root.ends_with(".claude/agents"))
                && !agent.file.ancestors().any(|dir| skills.contains(dir))
        };
        agents.extend(found.into_iter().filter(is_agent).map(Ok));
        let memory = memory
            .iter()
            .map(|file| MemoryDoc::read(file, settings.homes.user.as_deref()));
        let memory = distinct(memory, |doc| &doc.file, &mut unreadable);
        let agents = distinct(agents, |agent| &agent.file, &mut unreadable);
        Ok(Self {
            loaded: LoadedDoc::named(&memory, settings),
            library,
            agents,
            memory,
            unreadable,
            is_partial: true,
        })
    }
}

fn file_name(place: &str) -> &str {
    place.rsplit('/').next().unwrap_or(place)
}

fn agent_roots(dir: &Path, skills: &HashSet<&Path>, depth: usize) -> Vec<SkillRoot> {
    if dir.ends_with("agents") {
        return vec![SkillRoot::at(dir)];
    }
    if depth == MAX_DEPTH || skills.contains(dir) {
        return Vec::new();
    }
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let below = entries.filter(|entry| {
        entry.file_name() == "agents" || entry.file_type().is_ok_and(|kind| kind.is_dir())
    });
    let below = below.filter(|entry| !SKIPPED.iter().any(|name| entry.file_name() == *name));
    below
        .flat_map(|entry| agent_roots(&entry.path(), skills, depth + 1))
        .collect()
}

/// What could be read, each real file once.
fn distinct<T>(
    read: impl IntoIterator<Item = Result<T, Diagnostic>>,
    file: fn(&T) -> &PathBuf,
    problems: &mut Vec<Diagnostic>,
) -> Vec<T> {
    let mut seen = HashSet::new();
    let read = read
        .into_iter()
        .filter_map(|item| item.map_err(|problem| problems.push(problem)).ok());
    read.filter(|item| seen.insert(identity(file(item))))
        .collect()
}
