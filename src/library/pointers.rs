//! What points at a skill or a plugin's part, and so can use it with no trace in a log.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::switches::ClaudeSettings;
use super::{LoadedDoc, MemoryDoc, Plugin, Scope, Skill, agent_dirs, agents};
use crate::base::config::Settings;
use crate::base::paths::all_under;
use crate::base::text::{self, SizeLimit};

/// A path into a skill's folder, such as `~/.claude/skills/pdf/fill.py` or `../pdf/SKILL.md`.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:skills|\.\.)[/\\]+([^/\\ \t\n"'`]+)[/\\]"#).expect("a built-in pattern")
});

/// The names that are pointed at: a skill's folder or id, or a plugin's part such as `kit:finder`.
#[derive(Default)]
pub struct Pointers(HashSet<String>);

impl Pointers {
    /// Those in the person's memory docs, subagents, commands and Claude Code settings.
    pub fn around(settings: &Settings) -> Self {
        let mut pointers = Self::default();
        pointers.read_memory(settings);
        pointers.read_agents(settings);
        pointers.read_commands(settings);
        pointers.read_claude_settings(settings);
        pointers
    }

    pub fn add_paths_in(&mut self, source: &str) {
        for path in PATH.captures_iter(source) {
            self.0.insert(text::nfc(&path[1]));
        }
    }

    pub fn lead_to_skill(&self, skill: &Skill) -> bool {
        self.0.contains(&skill.id) || skill.name().is_some_and(|name| self.0.contains(name))
    }

    /// A path does not count, since a plugin that is switched off keeps its files.
    pub fn lead_to_plugin(&self, plugin: &Plugin) -> bool {
        let prefix = format!("{}:", plugin.name);
        self.0.iter().any(|name| name.starts_with(&prefix))
    }

    fn read_memory(&mut self, settings: &Settings) {
        for loaded in LoadedDoc::all(settings, None) {
            let Ok(doc) = MemoryDoc::read(&loaded.file, settings.homes.user.as_deref()) else {
                continue;
            };
            self.add_paths_in(&doc.source);
            for (_, source) in &doc.imports {
                self.add_paths_in(source);
            }
        }
    }

    fn read_agents(&mut self, settings: &Settings) {
        let mut roots = agent_dirs(settings, Some(Scope::All));
        roots.retain(|root| root.plugin.is_none());
        let (agents, _unreadable) = agents(&roots);
        for agent in agents {
            self.add_paths_in(&agent.source);
            self.0.extend(agent.document.list("skills"));
        }
    }

    fn read_commands(&mut self, settings: &Settings) {
        let project = settings.workspace.join(".claude");
        for config in settings.homes.claude.iter().chain([&project]) {
            for file in all_under(&config.join("commands"), true, &[]) {
                if let Ok(source) = text::read(&file, SizeLimit::MARKDOWN) {
                    self.add_paths_in(&source);
                }
            }
        }
    }

    fn read_claude_settings(&mut self, settings: &Settings) {
        for content in ClaudeSettings::read(settings).contents() {
            self.add_paths_in(&content["hooks"].to_string());
            self.add_paths_in(&content["statusLine"].to_string());
            // The agent that a session runs as is never called.
            if let Value::String(agent) = &content["agent"] {
                self.0.insert(agent.clone());
            }
        }
    }
}
