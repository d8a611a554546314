//! The Claude Code plugins that are installed, and where each keeps its parts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value;

use super::places::{SKILL_FILE, SkillRoot};
use super::skill::Skill;
use super::switches::{ClaudeSettings, items, json, texts};
use crate::base::config::{Settings, variable};
use crate::base::paths::{all_under, identity};
use crate::base::text::count;

#[derive(Clone, Debug)]
pub struct Plugin {
    /// What its skills' and agents' names start with.
    pub name: String,
    /// `name@marketplace`, as the settings name it.
    pub key: String,
    pub is_on: bool,
    /// The settings file that switches it on or off.
    pub settings_file: PathBuf,
    /// The one project that it is installed for, if it is not the user's everywhere.
    pub project: Option<PathBuf>,
    pub installed_at: Option<Timestamp>,
    /// The keys of the plugins without which Claude Code does not load it.
    dependencies: Vec<String>,
    /// A plugin that is installed for another project depends on it.
    is_needed_elsewhere: bool,
    dir: PathBuf,
    manifest: Value,
    /// What its marketplace says of it.
    entry: Value,
    /// It is a whole marketplace, whose other plugins' skills lie in the same folder.
    shares_its_folder: bool,
}

/// In the order in which Claude Code loads them.
pub fn all(settings: &Settings) -> Vec<Plugin> {
    let moved = variable("CLAUDE_CODE_PLUGIN_CACHE_DIR").map(PathBuf::from);
    let Some(top) = moved.or_else(|| Some(settings.homes.claude.as_ref()?.join("plugins"))) else {
        return Vec::new();
    };
    let index = json(&top.join("installed_plugins.json"));
    let choices = ClaudeSettings::read(settings);
    let markets = json(&top.join("known_marketplaces.json"));
    let applies = |install: &&Value| {
        install["projectPath"]
            .as_str()
            .is_none_or(|project| settings.workspace.starts_with(project))
    };
    let mut plugins = Vec::new();
    let mut needed_elsewhere = Vec::new();
    for (key, installs) in index["plugins"].as_object().into_iter().flatten() {
        // Older versions hold one install, newer ones a list with one for each scope.
        let (here, elsewhere): (Vec<_>, Vec<_>) = items(installs)
            .iter()
            .filter(|install| install["installPath"].is_string())
            .partition(applies);
        for install in elsewhere {
            let plugin = Plugin::read(key, install, &markets, &choices);
            needed_elsewhere.extend(plugin.dependencies);
        }
        if let Some(install) = here.first() {
            plugins.push(Plugin::read(key, install, &markets, &choices));
        }
    }
    for plugin in &mut plugins {
        plugin.is_needed_elsewhere = needed_elsewhere.contains(&plugin.key);
    }
    // Two marketplaces may offer one plugin, whose skills then have the same ids.
    let on: Vec<_> = plugins
        .iter()
        .filter(|plugin| plugin.is_on)
        .map(|plugin| plugin.name.clone())
        .collect();
    plugins.retain(|plugin| plugin.is_on || !on.contains(&plugin.name));
    let order = choices.keys("enabledPlugins");
    plugins.sort_by_key(|plugin| {
        order
            .iter()
            .position(|key| **key == plugin.key)
            .unwrap_or(order.len())
    });
    plugins
}

impl Plugin {
    fn read(key: &str, install: &Value, markets: &Value, choices: &ClaudeSettings) -> Self {
        let is_users = install["scope"] == "user";
        // Installing writes an entry, and a plugin without one is not loaded. But that of a plugin
        // from another scope may be in a file that is not read here.
        let may_be_elsewhere = !choices.has("enabledPlugins") || !is_users;
        let is_on = choices
            .get("enabledPlugins", key)
            .map_or(may_be_elsewhere, |choice| *choice != false);
        let (listed_as, market_name) = key.split_once('@').unwrap_or((key, ""));
        let dir = PathBuf::from(install["installPath"].as_str().unwrap_or_default());
        let [manifest, market] = ["plugin.json", "marketplace.json"]
            .map(|name| json(&dir.join(".claude-plugin").join(name)));
        let is_this = |entry: &&Value| {
            entry["name"] == listed_as && matches!(entry["source"].as_str(), Some("." | "./"))
        };
        let at_the_top = items(&market["plugins"]).iter().find(is_this);
        let entry = at_the_top.unwrap_or(&install["entryDeclarations"]).clone();
        let offer = offer(&markets[market_name], listed_as);
        let dependencies = [&manifest, &entry, &offer]
            .into_iter()
            .flat_map(|declared| items(&declared["dependencies"]))
            .filter_map(|dependency| dependency_key(dependency, market_name))
            .collect();
        Self {
            name: manifest["name"]
                .as_str()
                .filter(|name| !name.contains(['/', '\\']))
                .unwrap_or(listed_as)
                .to_owned(),
            project: install["projectPath"].as_str().map(Path::new).map(identity),
            installed_at: installed_at(install, &dir),
            entry,
            dependencies,
            is_needed_elsewhere: false,
            shares_its_folder: at_the_top.is_some(),
            key: key.to_owned(),
            is_on,
            settings_file: choices.file_for("enabledPlugins", key, is_users),
            dir,
            manifest,
        }
    }

    /// The names of the plugins that must be on for those that `stays_on` picks to load.
    pub fn needed_by(plugins: &[Self], stays_on: impl Fn(&Self) -> bool) -> BTreeSet<&str> {
        let elsewhere = || plugins.iter().filter(|plugin| plugin.is_needed_elsewhere);
        let mut needed: BTreeSet<_> = elsewhere().map(|plugin| plugin.name.as_str()).collect();
        let mut open: Vec<_> = plugins.iter().filter(|plugin| stays_on(plugin)).collect();
        open.extend(elsewhere());
        while let Some(dependent) = open.pop() {
            for plugin in plugins {
                if dependent.dependencies.contains(&plugin.key) && needed.insert(&plugin.name) {
                    open.push(plugin);
                }
            }
        }
        needed
    }

    /// The paths that it names add to `skills/`, unless that folder is shared.
    pub fn skills(&self) -> Vec<SkillRoot> {
        let mut dirs = self.named("skills");
        let usual = self.dir.join("skills");
        if dirs.is_empty() && !usual.exists() && self.dir.join(SKILL_FILE).exists() {
            dirs.push(self.dir.clone());
        } else if dirs.is_empty() || !self.shares_its_folder {
            dirs.insert(0, usual);
        }
        self.roots(dirs)
    }

    pub fn has(&self, skill: &Skill) -> bool {
        skill.plugin.as_ref() == Some(&self.name)
    }

    pub fn agents(&self) -> Vec<SkillRoot> {
        self.named_or_usual("agents")
    }

    pub fn commands(&self) -> Vec<SkillRoot> {
        self.named_or_usual("commands")
    }

    /// What it brings beside its skills, such as "2 commands" and "hooks".
    pub fn other_parts(&self) -> Vec<String> {
        let mut parts = Vec::new();
        for (roots, noun) in [(self.commands(), "command"), (self.agents(), "agent")] {
            let files = roots
                .iter()
                .flat_map(|root| all_under(&root.dir, true, &["README.md"]))
                .filter(|file| file.extension() == Some("md".as_ref()))
                .count();
            if files > 0 {
                parts.push(count(files, noun));
            }
        }
        if self.has_mcp_servers() {
            parts.push("MCP servers".to_owned());
        }
        parts.extend(self.unlogged_parts().into_iter().map(str::to_owned));
        parts
    }

    pub fn has_mcp_servers(&self) -> bool {
        self.declares("mcpServers", ".mcp.json")
    }

    /// What it declares of both, in its manifest or in the files for them.
    pub fn hooks_and_servers(&self) -> Vec<Value> {
        let mut declared = Vec::new();
        for (field, usual_file) in [("hooks", "hooks/hooks.json"), ("mcpServers", ".mcp.json")] {
            declared.push(self.manifest[field].clone());
            declared.push(self.entry[field].clone());
            declared.push(json(&self.dir.join(usual_file)));
            declared.extend(self.named(field).iter().map(|file| json(file)));
        }
        declared
    }

    /// Its parts that work without being called by name, so that no log shows whether they are of use.
    pub fn unlogged_parts(&self) -> Vec<&'static str> {
        let kinds = [
            ("hooks", "hooks/hooks.json", "hooks"),
            ("lspServers", ".lsp.json", "language servers"),
            ("outputStyles", "output-styles", "output styles"),
            ("monitors", "monitors", "monitors"),
            ("bin", "bin", "programs"),
            ("settings", "settings.json", "settings"),
        ];
        kinds
            .into_iter()
            .filter(|(field, file, _)| self.declares(field, file))
            .map(|(.., name)| name)
            .collect()
    }

    fn declares(&self, field: &str, usual_file: &str) -> bool {
        !self.manifest[field].is_null()
            || !self.entry[field].is_null()
            || self.dir.join(usual_file).exists()
    }

    /// The paths that it names replace the folder of that name.
    fn named_or_usual(&self, field: &str) -> Vec<SkillRoot> {
        let paths = self.named(field);
        self.roots(if paths.is_empty() {
            vec![self.dir.join(field)]
        } else {
            paths
        })
    }

    fn named(&self, field: &str) -> Vec<PathBuf> {
        let written = texts(&self.manifest[field])
            .chain(texts(&self.entry[field]))
            .map(Path::new);
        let inside =
            written.filter(|path| path.is_relative() && !path.iter().any(|part| part == ".."));
        let mut paths: Vec<PathBuf> = inside
            .map(|path| self.dir.join(path).components().collect())
            .collect();
        paths.retain(|path| path.exists());
        paths.sort();
        paths.dedup();
        paths
    }

    fn roots(&self, paths: Vec<PathBuf>) -> Vec<SkillRoot> {
        paths
            .into_iter()
            .map(|dir| SkillRoot {
                dir,
                plugin: Some(self.name.clone()),
            })
            .collect()
    }
}

/// Where Claude Code did not note the time, that of the plugin's folder stands for it.
fn installed_at(install: &Value, dir: &Path) -> Option<Timestamp> {
    match install["installedAt"].as_str() {
        Some(time) => time.parse().ok(),
        None => dir.metadata().ok()?.modified().ok()?.try_into().ok(),
    }
}

/// The plugin's entry in the copy of its marketplace that Claude Code keeps.
fn offer(market: &Value, name: &str) -> Value {
    let Some(place) = market["installLocation"].as_str().map(Path::new) else {
        return Value::Null;
    };
    let catalogue = if place.is_file() {
        json(place)
    } else {
        json(&place.join(".claude-plugin/marketplace.json"))
    };
    let mut entries = items(&catalogue["plugins"]).iter();
    let entry = entries.find(|entry| entry["name"] == name);
    entry.cloned().unwrap_or_default()
}

/// A dependency is `name`, `name@marketplace` or `{name, marketplace}`, and by default from the same marketplace.
fn dependency_key(dependency: &Value, own_market: &str) -> Option<String> {
    let written = dependency.as_str().or(dependency["name"].as_str())?;
    let mut parts = written.split('@');
    let name = parts.next()?;
    let in_name = parts.find(|part| part.starts_with(char::is_alphanumeric));
    let market = dependency["marketplace"].as_str().or(in_name);
    Some(format!("{name}@{}", market.unwrap_or(own_market)))
}
