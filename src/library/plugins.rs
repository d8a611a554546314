//! The Claude Code plugins that a user has installed and not switched off.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::Settings;
use crate::text::{self, Limit};

/// Each plugin's name and folder. These files are Claude Code's own, so one that cannot be read
/// counts as listing nothing.
pub fn installed(settings: &Settings) -> Vec<(String, PathBuf)> {
    let Some(claude) = &settings.homes.claude else { return Vec::new() };
    let read = |name| -> Value {
        text::read(&claude.join(name), Limit::SETTINGS)
            .ok()
            .and_then(|json| serde_json::from_str(&json).ok())
            .unwrap_or_default()
    };
    let (index, choices) = (read("plugins/installed_plugins.json"), read("settings.json"));
    let mut plugins = Vec::new();
    for (key, entry) in index["plugins"].as_object().into_iter().flatten() {
        // Older versions hold one install, newer ones a list with one for each scope.
        let installs = entry.as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
        let applies = |install: &&Value| {
            install["projectPath"].as_str().is_none_or(|project| settings.workspace.starts_with(project))
        };
        let dir = installs.iter().filter(applies).find_map(|install| install["installPath"].as_str());
        if let Some(dir) = dir.filter(|_| choices["enabledPlugins"][key] != false) {
            plugins.push((key.split('@').next().unwrap_or(key).to_owned(), Path::new(dir).to_owned()));
        }
    }
    plugins
}
