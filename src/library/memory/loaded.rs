//! The memory docs that each agent loads when it starts in the workspace.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{CODEX_PROJECT_BYTES, HERMES, MemoryDoc, without_comments};
use crate::base::config::Settings;
use crate::base::paths::{all_under, identity};
use crate::base::text::frontmatter::Document;
use crate::library::listing::up_to_git_root;
use crate::library::{AgentApp, Scope, TextSize, Weight};

/// How much Claude Code reads of the notes that it keeps for itself.
const NOTES_LINES: usize = 200;
const NOTES_BYTES: usize = 25_000;

/// A memory doc that some agent loads here.
#[derive(Clone, Debug)]
pub struct LoadedDoc {
    pub file: PathBuf,
    /// With what it imports, for the agents that follow imports.
    pub weight: Weight,
}

impl LoadedDoc {
    /// The project's docs and the user's, unless `scope` asks for just one of the two.
    pub fn all(settings: &Settings, scope: Option<Scope>) -> Vec<Self> {
        let mut loader = DocLoader::new(settings, scope);
        loader.claude_code();
        loader.codex();
        loader.gemini();
        loader.hermes();
        loader.docs
    }

    /// These docs, each for the agent that reads a file of its name.
    pub fn named(docs: &[MemoryDoc], settings: &Settings) -> Vec<Self> {
        let mut loader = DocLoader::new(settings, None);
        for doc in docs {
            let agent = match doc.file.file_name().and_then(|name| name.to_str()) {
                Some("CLAUDE.md") => AgentApp::ClaudeCode,
                Some("AGENTS.md") => AgentApp::Codex,
                Some("GEMINI.md") => AgentApp::Gemini,
                Some("MEMORY.md" | "USER.md") => AgentApp::Hermes,
                _ => AgentApp::Other,
            };
            loader.load(agent, &doc.file, None);
        }
        loader.docs
    }
}

struct DocLoader<'a> {
    settings: &'a Settings,
    scope: Option<Scope>,
    docs: Vec<LoadedDoc>,
    /// No agent loads a file twice, whether by a link or by an import.
    seen: HashSet<(AgentApp, PathBuf)>,
}

impl<'a> DocLoader<'a> {
    fn new(settings: &'a Settings, scope: Option<Scope>) -> Self {
        Self {
            settings,
            scope,
            docs: Vec::new(),
            seen: HashSet::new(),
        }
    }

    /// As version 2.1.358 does. It looks in every folder above, even outside the repository.
    fn claude_code(&mut self) {
        const OWN: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
        const FALLBACK: [&str; 2] = ["AGENTS.md", ".claude/AGENTS.md"];
        let agent = AgentApp::ClaudeCode;
        let settings = self.settings;
        let Some(home) = &settings.homes.claude else {
            return;
        };
        let users_doc = home.join("CLAUDE.md");
        self.load(agent, &users_doc, None);
        self.claude_rules(&home.join("rules"), None);

        let has_own = settings
            .workspace
            .ancestors()
            .flat_map(|dir| OWN.map(|name| dir.join(name)))
            .any(|file| file != users_doc && file.is_file());
        let names: &[&str] = if has_own { &OWN } else { &FALLBACK };
        for dir in settings.workspace.ancestors() {
            for name in names {
                self.load(agent, &dir.join(name), Some(dir));
            }
            self.claude_rules(&dir.join(".claude/rules"), Some(dir));
        }
        self.claude_notes(home);
    }

    /// A rule with `paths` loads only once the agent reads such a file.
    fn claude_rules(&mut self, dir: &Path, project: Option<&Path>) {
        for file in all_under(dir, true, &[]) {
            if file.extension() != Some("md".as_ref()) {
                continue;
            }
            let Some(mut doc) = self.read(&file) else {
                continue;
            };
            if let Ok(rule) = Document::parse(&file, &doc.source)
                && rule.list("paths").is_empty()
            {
                doc.source = rule.body;
                self.add(AgentApp::ClaudeCode, &doc, project);
            }
        }
    }

    fn claude_notes(&mut self, home: &Path) {
        let project = self.repository()[0];
        let folder = project
            .to_string_lossy()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let file = home.join("projects").join(folder).join("memory/MEMORY.md");
        if let Some(mut doc) = self.read(&file) {
            doc.source = doc.source.split_inclusive('\n').take(NOTES_LINES).collect();
            cut(&mut doc.source, NOTES_BYTES);
            self.add(AgentApp::ClaudeCode, &doc, Some(project));
        }
    }

    fn codex(&mut self) {
        const NAMES: [&str; 2] = ["AGENTS.override.md", "AGENTS.md"];
        if let Some(home) = &self.settings.homes.codex
            && let Some(doc) = self.first_in(home, &NAMES)
        {
            self.add(AgentApp::Codex, &doc, None);
        }
        let mut room = CODEX_PROJECT_BYTES;
        for dir in self.repository() {
            if let Some(mut doc) = self.first_in(dir, &NAMES) {
                cut(&mut doc.source, room);
                room -= doc.source.len();
                self.add(AgentApp::Codex, &doc, Some(dir));
            }
        }
    }

    fn gemini(&mut self) {
        if let Some(home) = &self.settings.homes.gemini {
            self.load(AgentApp::Gemini, &home.join("GEMINI.md"), None);
        }
        for dir in self.repository() {
            self.load(AgentApp::Gemini, &dir.join("GEMINI.md"), Some(dir));
        }
    }

    fn hermes(&mut self) {
        const IN_A_PROJECT: [&str; 5] = [
            ".hermes.md",
            "HERMES.md",
            "AGENTS.md",
            "CLAUDE.md",
            ".cursorrules",
        ];
        let agent = AgentApp::Hermes;
        let settings = self.settings;
        let workspace = settings.workspace.as_path();
        // It reads other agents' docs, so it counts only where it is installed.
        if let Some(home) = settings.homes.hermes.as_ref().filter(|home| home.is_dir()) {
            for name in HERMES.into_iter().chain(["SOUL.md"]) {
                self.load(agent, &home.join(name), None);
            }
            if let Some(doc) = self.first_in(workspace, &IN_A_PROJECT) {
                self.add(agent, &doc, Some(workspace));
            }
        }
        // The workspace may itself be a home of Hermes's.
        for name in HERMES {
            self.load(agent, &workspace.join(name), Some(workspace));
        }
    }

    /// The folders from the top of the repository down to the workspace, or else the workspace alone.
    fn repository(&self) -> Vec<&'a Path> {
        let workspace = self.settings.workspace.as_path();
        let mut dirs = up_to_git_root(workspace).unwrap_or_else(|| vec![workspace]);
        dirs.reverse();
        dirs
    }

    fn first_in(&self, dir: &Path, names: &[&str]) -> Option<MemoryDoc> {
        names.iter().find_map(|name| self.read(&dir.join(name)))
    }

    /// A doc that cannot be read weighs nothing here. `lint` reports it.
    fn read(&self, file: &Path) -> Option<MemoryDoc> {
        MemoryDoc::read(file, self.settings.homes.user.as_deref()).ok()
    }

    fn load(&mut self, agent: AgentApp, file: &Path, project: Option<&Path>) {
        if let Some(doc) = self.read(file) {
            self.add(agent, &doc, project);
        }
    }

    fn add(&mut self, agent: AgentApp, doc: &MemoryDoc, project: Option<&Path>) {
        let real = identity(&doc.file);
        if !self.seen.insert((agent, real.clone())) {
            return;
        }
        let is_in_scope = match self.scope {
            Some(Scope::Project) => project.is_some(),
            Some(Scope::User) => project.is_none(),
            Some(Scope::All) | None => true,
        };
        if !is_in_scope {
            return;
        }
        let mut size = size_as_sent(agent, &doc.source);
        if !matches!(agent, AgentApp::Codex | AgentApp::Hermes) {
            for import in &doc.imports {
                if self.seen.insert((agent, identity(&import.0))) {
                    size += size_as_sent(agent, &import.1);
                }
            }
        }
        let weight = Weight::of(agent, project.map(identity), size);
        let mut known = self.docs.iter_mut();
        match known.find(|known| identity(&known.file) == real) {
            Some(known) => known.weight += weight,
            None => self.docs.push(LoadedDoc {
                file: doc.file.clone(),
                weight,
            }),
        }
    }
}

fn cut(text: &mut String, bytes: usize) {
    text.truncate(text.floor_char_boundary(bytes));
}

fn size_as_sent(agent: AgentApp, source: &str) -> TextSize {
    match agent {
        AgentApp::ClaudeCode => TextSize::of(&without_comments(source)),
        _ => TextSize::of(source),
    }
}
