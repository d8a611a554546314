//! What points at a skill's files or a plugin's part, and so can use it with no trace in a log.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::switches::{ClaudeSettings, claude_state_file, codex_config, json};
use super::{
    BrokenSkill, LoadedDoc, MemoryDoc, Plugin, SKILL_FILE, Scope, Skill, SkillBundle, agent_dirs,
    agents, memory_docs,
};
use crate::base::config::Settings;
use crate::base::paths::{all_under, identity};
use crate::base::text::{self, SizeLimit};

/// A path that may lead into a skill's folder, such as `~/.claude/skills/pdf/fill.py` or `../pdf/SKILL.md`.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:\.\.|skills)[/\\][\w./\\@+-]*[\w/\\]").expect("a built-in pattern")
});

#[derive(Clone, Debug, Default)]
pub struct Pointers {
    /// By the name of each folder that a path goes through.
    paths: HashMap<String, Vec<PathInside>>,
    /// The real paths of files that are linked to or imported.
    files: Vec<PathBuf>,
    /// The skills that an agent preloads, and the agent that sessions run as.
    names: HashSet<String>,
}

/// The rest of a path, from some folder on.
#[derive(Clone, Debug)]
struct PathInside {
    place: PathBuf,
    /// The folder stands right after `skills` or `..`, and not below a category.
    is_direct: bool,
    written_in: WrittenIn,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum WrittenIn {
    MemoryDoc,
    Other,
}

impl PathInside {
    fn is_needed_of(&self, skill: &Skill) -> bool {
        // A memory doc may well list every SKILL.md, and such a list needs none of them.
        let is_a_listing =
            self.written_in == WrittenIn::MemoryDoc && self.place == Path::new(SKILL_FILE);
        !is_a_listing && self.place.file_name().is_some() && skill.dir.join(&self.place).exists()
    }
}

impl Pointers {
    /// Those in what stays whatever the verdicts are: the person's memory docs, subagents, commands,
    /// hooks and MCP servers, and the skills that cannot be read.
    pub fn around(settings: &Settings, plugins: &[Plugin], broken: &[BrokenSkill]) -> Self {
        let mut pointers = Self::default();
        pointers.read_memory(settings);
        pointers.read_agents(settings);
        pointers.read_commands(settings);
        pointers.read_claude_settings(settings);
        pointers.read_servers(settings);
        for plugin in plugins.iter().filter(|plugin| plugin.is_on) {
            for launched in plugin.hooks_and_servers() {
                pointers.add_paths_in_json(&launched);
            }
        }
        for skill in broken {
            pointers.read_file(&skill.dir.join(SKILL_FILE));
        }
        pointers
    }

    pub fn in_bundle(bundle: &SkillBundle) -> Self {
        let mut pointers = Self::default();
        pointers.add_bundle(bundle);
        pointers
    }

    /// Adds the paths in its files, and its links.
    pub fn add_skill(&mut self, skill: &Skill) {
        match skill.bundle() {
            Ok(bundle) => self.add_bundle(&bundle),
            Err(_) => self.add_paths_in(&skill.source, WrittenIn::Other),
        }
    }

    /// Whether something would break if `skill` left. A plugin that is switched off keeps its files.
    pub fn need(&self, skill: &Skill) -> bool {
        if self.names.iter().any(|name| skill.is_called(name)) {
            return true;
        }
        skill.plugin.is_none()
            && (self.paths_into(skill).any(|path| path.is_needed_of(skill)) || self.link_to(skill))
    }

    /// As `need`, where any path into its folder counts, though nothing may lie at its end today.
    pub fn lead_to_skill(&self, skill: &Skill) -> bool {
        self.need(skill) || self.paths_into(skill).any(|path| path.is_direct)
    }

    pub fn lead_to_plugin(&self, plugin: &Plugin) -> bool {
        let prefix = format!("{}:", plugin.name);
        self.names.iter().any(|name| name.starts_with(&prefix))
    }

    /// The files and folders that paths name inside the folder of `skill`, whether or not they exist.
    pub fn places_in(&self, skill: &Skill) -> BTreeSet<&Path> {
        let places = self.paths_into(skill).map(|path| path.place.as_path());
        places.filter(|place| place.file_name().is_some()).collect()
    }

    fn paths_into(&self, skill: &Skill) -> impl Iterator<Item = &PathInside> {
        self.paths.get(&skill.id).into_iter().flatten()
    }

    fn link_to(&self, skill: &Skill) -> bool {
        let mut folders = self.files.iter().flat_map(|file| file.ancestors());
        folders.any(|folder| folder.ends_with(&skill.id) && folder == identity(&skill.dir))
    }

    fn add_bundle(&mut self, bundle: &SkillBundle) {
        self.add_paths_in(&bundle.skill.source, WrittenIn::Other);
        for file in &bundle.contents.0 {
            if let Ok(source) = str::from_utf8(&file.bytes) {
                self.add_paths_in(source, WrittenIn::Other);
            }
        }
        let own = identity(&bundle.skill.dir);
        let strays = bundle.files.stray_links.iter().map(|link| identity(link));
        let sources = bundle.files.files.iter().map(|(_, source)| source.clone());
        let targets = strays.chain(sources);
        self.files
            .extend(targets.filter(|target| !target.starts_with(&own)));
    }

    fn add_paths_in(&mut self, source: &str, written_in: WrittenIn) {
        for path in PATH.find_iter(source) {
            let parts = Vec::from_iter(path.as_str().split(['/', '\\']));
            for at in 1..parts.len() - 1 {
                let inside = PathInside {
                    place: parts[at + 1..].iter().collect(),
                    is_direct: ["skills", ".."].contains(&parts[at - 1]),
                    written_in,
                };
                let folder = text::nfc(parts[at]);
                self.paths.entry(folder).or_default().push(inside);
            }
        }
    }

    fn add_paths_in_json(&mut self, json: &Value) {
        for source in text::strings_in(json) {
            self.add_paths_in(source, WrittenIn::Other);
        }
    }

    /// A path is as good in a file that is not UTF-8.
    fn read_file(&mut self, file: &Path) {
        let bytes = text::read_bytes(file, SizeLimit::MARKDOWN).unwrap_or_default();
        if let Some(source) = text::decode_lossy(&bytes) {
            self.add_paths_in(&source, WrittenIn::Other);
        }
    }

    fn read_memory(&mut self, settings: &Settings) {
        let (mut docs, _unreadable) = memory_docs(settings, Some(Scope::All));
        for loaded in LoadedDoc::all(settings, None) {
            if docs.iter().all(|doc| doc.file != loaded.file) {
                docs.extend(MemoryDoc::read(&loaded.file, settings.homes.user.as_deref()).ok());
            }
        }
        for doc in docs {
            self.add_paths_in(&doc.source, WrittenIn::MemoryDoc);
            for (import, source) in &doc.imports {
                self.files.push(identity(import));
                self.add_paths_in(source, WrittenIn::MemoryDoc);
            }
        }
    }

    fn read_agents(&mut self, settings: &Settings) {
        let mut roots = agent_dirs(settings, Some(Scope::All));
        // A plugin's agents come and go with its skills.
        roots.retain(|root| root.plugin.is_none());
        let (agents, _unreadable) = agents(&roots);
        for agent in agents {
            self.add_paths_in(&agent.source, WrittenIn::Other);
            let preloaded = agent.document.list("skills");
            self.names
                .extend(preloaded.iter().map(|name| text::nfc(name)));
        }
    }

    fn read_commands(&mut self, settings: &Settings) {
        let project = settings.workspace.join(".claude");
        for config in settings.homes.claude.iter().chain([&project]) {
            for file in all_under(&config.join("commands"), true, &[]) {
                self.read_file(&file);
            }
        }
    }

    fn read_servers(&mut self, settings: &Settings) {
        let homes = &settings.homes;
        self.add_paths_in_json(&json(&settings.workspace.join(".mcp.json")));
        let claude = claude_state_file(settings).map(|file| json(&file));
        let claude = claude.unwrap_or_default();
        let projects = claude["projects"].as_object().into_iter().flatten();
        for scope in projects.map(|(_, project)| project).chain([&claude]) {
            self.add_paths_in_json(&scope["mcpServers"]);
        }
        if let Some(config) = homes.codex.as_deref().and_then(codex_config) {
            self.add_paths_in_json(&config["mcp_servers"]);
        }
        let project = settings.workspace.join(".gemini");
        for dir in homes.gemini.iter().chain([&project]) {
            self.add_paths_in_json(&json(&dir.join("settings.json"))["mcpServers"]);
        }
    }

    fn read_claude_settings(&mut self, settings: &Settings) {
        for content in ClaudeSettings::read(settings).contents() {
            self.add_paths_in_json(&content["hooks"]);
            self.add_paths_in_json(&content["statusLine"]);
            // The agent that a session runs as is never called.
            if let Value::String(agent) = &content["agent"] {
                self.names.insert(agent.clone());
            }
        }
    }
}
