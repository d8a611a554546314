//! Agent files: subagents that a skill can hand work to.

use std::path::{Path, PathBuf};

use super::places::{Scope, SkillRoot};
use super::{AgentApp, TextSize, Weight, plugins};
use crate::base::config::Settings;
use crate::base::paths;
use crate::base::text::frontmatter::Document;
use crate::base::text::{self, Diagnostic, SizeLimit};

#[derive(Clone, Debug)]
pub struct AgentFile {
    /// The frontmatter name, else the file's.
    pub name: String,
    pub file: PathBuf,
    /// The `agents` folder that it was found under.
    pub root: PathBuf,
    pub plugin: Option<String>,
    /// On one line; empty if it has none.
    pub description: String,
    pub source: String,
    pub document: Document,
}

impl AgentFile {
    pub fn read(file: &Path, root: &SkillRoot) -> Result<Self, Diagnostic> {
        let source = text::read(file, SizeLimit::MARKDOWN)?;
        let document = Document::parse(file, &source)?;
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let name = text::nfc(document.text("name").unwrap_or(&stem));
        let description = text::one_line(document.text("description").unwrap_or_default());
        // A plugin can name one file as a root.
        let folder = match file.parent() {
            Some(parent) if file == root.dir => parent,
            _ => root.dir.as_path(),
        };
        Ok(Self {
            name,
            file: file.to_owned(),
            root: folder.to_owned(),
            plugin: root.plugin.clone(),
            description,
            source,
            document,
        })
    }

    /// Its line in Claude Code's list of agents, which the sessions in `project` carry.
    pub fn weight(&self, project: Option<PathBuf>) -> Weight {
        let prefix = match &self.plugin {
            Some(plugin) => format!("{plugin}:"),
            None => String::new(),
        };
        let mut tools = self.document.list("tools").join(", ");
        if tools.is_empty() {
            tools = "All tools".to_owned();
        }
        let name = &self.name;
        let description = &self.description;
        let line = format!("- {prefix}{name}: {description} (Tools: {tools})\n");
        Weight::of(AgentApp::ClaudeCode, project, TextSize::of(&line))
    }

    /// Where its `procedure:` points: from the project's root, or for the user's own agent or a
    /// plugin's, from the folder above `agents/`.
    pub fn procedure_path(&self, settings: &Settings) -> Option<PathBuf> {
        let written = self.document.text("procedure")?;
        if let Some(rest) = written.strip_prefix("~/")
            && let Some(home) = &settings.homes.user
        {
            return Some(home.join(rest));
        }
        let above = self.root.parent()?;
        let in_project =
            above.ends_with(".claude") && settings.homes.claude.as_deref() != Some(above);
        let base = if in_project { above.parent()? } else { above };
        Some(base.join(written))
    }
}

/// The workspace's agents folder, or the user's own and installed plugins', or both.
pub fn agent_dirs(settings: &Settings, scope: Option<Scope>) -> Vec<SkillRoot> {
    let project_dir = settings.workspace.join(".claude/agents");
    let mut project = Vec::new();
    if markdown_files(&project_dir).next().is_some() {
        project.push(SkillRoot::at(&project_dir));
    }
    let own = settings
        .homes
        .claude
        .iter()
        .map(|home| SkillRoot::at(home.join("agents")));
    let user = || own.chain(plugin_agent_dirs(settings)).collect();
    let mut roots = Scope::pick(scope, project, user);
    // In the home folder the two are one.
    roots.dedup_by(|a, b| a.dir == b.dir);
    roots
}

/// Where the enabled plugins keep their agents: folders, or single files that a plugin names.
pub fn plugin_agent_dirs(settings: &Settings) -> impl Iterator<Item = SkillRoot> {
    plugins::all(settings)
        .into_iter()
        .filter(|plugin| plugin.is_on)
        .flat_map(|plugin| plugin.agents())
}

/// The agents under `roots`, and the files that could not be read.
pub fn agents(roots: &[SkillRoot]) -> (Vec<AgentFile>, Vec<Diagnostic>) {
    let read = roots
        .iter()
        .flat_map(|root| markdown_files(&root.dir).map(move |file| AgentFile::read(&file, root)));
    let (mut agents, problems) = Diagnostic::sift(read);
    agents.sort_by(|a, b| a.file.cmp(&b.file));
    (agents, problems)
}

fn markdown_files(dir: &Path) -> impl Iterator<Item = PathBuf> {
    // A link that leads nowhere is reported when it is read.
    paths::all_under(dir, true, &[])
        .filter(|path| path.extension() == Some("md".as_ref()) && !path.ends_with("README.md"))
}
