//! What the agents' own settings switch off.
//!
//! These files belong to the agents, so one that cannot be read counts as saying nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::skill::Skill;
use crate::base::config::{Settings, variable};
use crate::base::state;
use crate::base::text::{self, SizeLimit, yaml};

pub fn json(file: &Path) -> Value {
    text::read(file, SizeLimit::SETTINGS)
        .ok()
        .and_then(|json| serde_json::from_str(&json).ok())
        .unwrap_or_default()
}

/// Where Claude Code notes its MCP servers, and the uses of each skill.
pub fn claude_state_file(settings: &Settings) -> Option<PathBuf> {
    let moved = variable("CLAUDE_CONFIG_DIR").map(PathBuf::from);
    Some(moved.or(settings.homes.user.clone())?.join(".claude.json"))
}

pub fn codex_config(home: &Path) -> Option<Value> {
    let source = text::read(&home.join("config.toml"), SizeLimit::SETTINGS).ok()?;
    basic_toml::from_str(&source).ok()
}

/// Claude Code's local, project and user settings. Of those that name a thing, the first decides.
pub struct ClaudeSettings(Vec<SettingsFile>);

struct SettingsFile {
    path: PathBuf,
    content: Value,
}

impl ClaudeSettings {
    pub fn read(settings: &Settings) -> Self {
        let project = settings.workspace.join(".claude");
        let mut paths = vec![
            project.join("settings.local.json"),
            project.join("settings.json"),
        ];
        if let Some(home) = &settings.homes.claude {
            paths.push(home.join("settings.json"));
        }
        let files = paths.into_iter().map(|path| SettingsFile {
            content: json(&path),
            path,
        });
        Self(files.collect())
    }

    pub fn contents(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.0.iter().map(|file| &file.content)
    }

    pub fn value(&self, key: &str) -> Option<&Value> {
        self.contents().find_map(|content| content.get(key))
    }

    pub fn get(&self, table: &str, key: &str) -> Option<&Value> {
        self.contents().find_map(|content| content[table].get(key))
    }

    /// A variable of the environment that Claude Code runs in, which its settings add to.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.get("env", name)
            .and_then(Value::as_str)
            .map(str::to_owned)
            .or_else(|| variable(name))
    }

    /// The keys of `table`, the user's file first.
    pub fn keys(&self, table: &str) -> Vec<&String> {
        self.contents()
            .rev()
            .filter_map(|content| content[table].as_object())
            .flat_map(|table| table.keys())
            .collect()
    }

    pub fn has(&self, table: &str) -> bool {
        self.contents().any(|content| content[table].is_object())
    }

    /// The file that decides on `key`. Where none does yet, that is the user's or else the local one.
    pub fn file_for(&self, table: &str, key: &str, is_users: bool) -> PathBuf {
        let deciding = self
            .0
            .iter()
            .find(|file| file.content[table].get(key).is_some());
        let fallback = if is_users { self.0.len() - 1 } else { 0 };
        deciding.unwrap_or(&self.0[fallback]).path.clone()
    }

    pub fn denies(&self, rule: &str) -> bool {
        self.contents()
            .any(|content| texts(&content["permissions"]["deny"]).any(|denied| denied == rule))
    }
}

/// The permission rule that keeps Claude Code from loading a skill.
pub fn deny_rule(id: &str) -> String {
    format!("Skill({id})")
}

/// What skillsift has switched off in Claude Code's settings, and so may test and switch on again.
/// What the user switched off is left alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SwitchedOff {
    /// As `enabledPlugins` names them.
    pub plugins: BTreeSet<String>,
    pub skills: BTreeSet<String>,
    /// For each of those, the settings files that it was switched off in. An older record has none.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    files: BTreeMap<String, BTreeSet<PathBuf>>,
}

impl SwitchedOff {
    /// In the private folder.
    pub const FILE: &str = "switched-off.json";

    pub fn read(settings: &Settings) -> anyhow::Result<Self> {
        Ok(state::read_json(&settings.private.join(Self::FILE))?.unwrap_or_default())
    }

    /// Whether it was skillsift that switched this plugin or skill off in `file`.
    pub fn has(&self, name: &str, file: &Path) -> bool {
        let is_listed = self.plugins.contains(name) || self.skills.contains(name);
        is_listed
            && self
                .files
                .get(name)
                .is_none_or(|files| files.contains(file))
    }

    pub fn add_plugin(&mut self, key: &str, file: &Path) {
        self.plugins.insert(key.to_owned());
        self.add_file(key, file);
    }

    pub fn add_skill(&mut self, id: &str, file: &Path) {
        self.skills.insert(id.to_owned());
        self.add_file(id, file);
    }

    fn add_file(&mut self, name: &str, file: &Path) {
        let files = self.files.entry(name.to_owned()).or_default();
        files.insert(file.to_owned());
    }

    pub fn remove(&mut self, name: &str, file: &Path) {
        let mut files = self.files.remove(name).unwrap_or_default();
        files.remove(file);
        if files.is_empty() {
            self.plugins.remove(name);
            self.skills.remove(name);
        } else {
            self.files.insert(name.to_owned(), files);
        }
    }

    /// Without what the user has switched on again. If they switch that off later, it is their own choice.
    pub fn without_overruled(&self, settings: &Settings) -> Self {
        let mut rest = self.clone();
        for (name, files) in &self.files {
            for file in files {
                let choices = json(file);
                let is_off = choices["enabledPlugins"][name] == false
                    || texts(&choices["permissions"]["deny"]).any(|rule| rule == deny_rule(name));
                if choices.is_object() && !is_off {
                    rest.remove(name, file);
                }
            }
        }
        for key in self
            .plugins
            .iter()
            .filter(|key| !self.files.contains_key(*key))
        {
            if ClaudeSettings::read(settings).get("enabledPlugins", key) == Some(&Value::Bool(true))
            {
                rest.plugins.remove(key);
            }
        }
        rest
    }
}

/// Marks each skill that lies in one agent's folder, and whose description that agent is set to leave out.
pub fn mark(skills: &mut [Skill], settings: &Settings) {
    let homes = &settings.homes;
    let configs = |home: &Option<PathBuf>, name| {
        home.iter()
            .cloned()
            .chain([settings.workspace.join(name)])
            .collect()
    };
    let claude: Vec<_> = configs(&homes.claude, ".claude");
    let gemini: Vec<_> = configs(&homes.gemini, ".gemini");
    let overrides = ClaudeSettings::read(settings);
    let in_gemini: Vec<_> = gemini
        .iter()
        .flat_map(|dir| disabled(&json(&dir.join("settings.json"))))
        .collect();
    let in_hermes = homes.hermes.as_deref().and_then(disabled_in_hermes);
    for skill in skills.iter_mut().filter(|skill| skill.plugin.is_none()) {
        let lies_in = |dirs: &[PathBuf]| {
            dirs.iter()
                .any(|dir| skill.dir.starts_with(dir.join("skills")))
        };
        // Claude Code goes by the folder, and the others by `name`.
        let is_among = |names: &[String]| {
            names
                .iter()
                .any(|name| name == skill.name().unwrap_or(&skill.id))
        };
        let state = overrides
            .get("skillOverrides", &skill.id)
            .and_then(Value::as_str);
        let off_in_claude =
            matches!(state, Some("off" | "user-invocable-only" | "name-only")) && lies_in(&claude);
        let off_in_gemini = is_among(&in_gemini) && lies_in(&gemini);
        let off_in_hermes =
            in_hermes.as_deref().is_some_and(is_among) && lies_in(homes.hermes.as_slice());
        skill.switched_off = off_in_claude || off_in_gemini || off_in_hermes;
    }
}

fn disabled_in_hermes(home: &Path) -> Option<Vec<String>> {
    let file = home.join("config.yaml");
    let source = text::read(&file, SizeLimit::SETTINGS).ok()?;
    let config = yaml::tree(&file, &source).ok()?;
    Some(disabled(&config.to_json()))
}

fn disabled(config: &Value) -> Vec<String> {
    texts(&config["skills"]["disabled"])
        .map(text::nfc)
        .collect()
}

/// The texts of a field that holds one, or a list.
pub fn texts(field: &Value) -> impl Iterator<Item = &str> {
    items(field).iter().filter_map(Value::as_str)
}

pub fn items(field: &Value) -> &[Value] {
    field
        .as_array()
        .map_or(std::slice::from_ref(field), Vec::as_slice)
}
