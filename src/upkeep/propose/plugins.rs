//! Switches plugins and their skills off and on, in Claude Code's own settings.
//!
//! A plugin with no skill left is disabled whole, unless another needs it. Claude Code has no setting
//! that takes one skill of a plugin off its list, only a permission rule that keeps it from loading.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Value, json};

use super::claude_settings::ClaudeSettingsFile;
use crate::base::config::Settings;
use crate::base::paths::resolve;
use crate::base::state;
use crate::base::text::{Diagnostic, some_of};
use crate::library::{LibraryWithArchive, Plugin, Skill, SwitchedOff, deny_rule};
use crate::upkeep::change::Proposal;

#[derive(Serialize)]
pub struct PluginSwitch<'a> {
    #[serde(skip)]
    of: &'a Plugin,
    pub plugin: &'a str,
    /// Whether the plugin itself is on afterwards.
    pub enabled: bool,
    /// Its skills that are switched off, alone or with it.
    pub disable: Vec<&'a str>,
    pub enable: Vec<&'a str>,
    /// What comes and goes with the plugin beside its skills.
    pub brings: Vec<String>,
    /// All its skills that may not load afterwards.
    #[serde(skip)]
    unwanted: Vec<&'a str>,
}

impl<'a> PluginSwitch<'a> {
    /// One for each plugin of which something must change, to leave the `wanted` skills and the plugins `kept_on`.
    ///
    /// In a plugin that stays on, an unwanted skill is denied only if `does_harm` says so. Where
    /// that has no answer the person's own list counts, unless another plugin depends on this one.
    pub fn all(
        library: &'a LibraryWithArchive,
        kept_on: &[String],
        wanted: impl Fn(&Skill) -> bool,
        does_harm: impl Fn(&Skill) -> Option<bool>,
    ) -> Vec<Self> {
        let skills_of = |plugin: &Plugin| -> Vec<&'a Skill> {
            library
                .all_skills()
                .filter(|skill| plugin.has(skill))
                .collect()
        };
        let is_wanted = |plugin: &Plugin| {
            let skills = skills_of(plugin);
            let is_left_alone = plugin.is_on && skills.is_empty() || kept_on.contains(&plugin.name);
            is_left_alone || skills.iter().any(|skill| wanted(skill))
        };
        let needed = Plugin::needed_by(&library.plugins, is_wanted);

        let mut switches = Vec::new();
        for plugin in &library.plugins {
            let is_needed = needed.contains(plugin.name.as_str());
            let mut switch = Self {
                of: plugin,
                plugin: &plugin.name,
                enabled: is_needed || is_wanted(plugin),
                disable: Vec::new(),
                enable: Vec::new(),
                brings: plugin.other_parts(),
                unwanted: Vec::new(),
            };
            // A plugin that the user switched off has no skills here, and so gets no switch.
            let skills = skills_of(plugin);
            for skill in &skills {
                let is_off = library.is_archived(&skill.id);
                let is_denied = is_off && plugin.is_on;
                let may_load =
                    switch.enabled && !is_denied && !does_harm(skill).unwrap_or(!is_needed);
                if !wanted(skill) && !may_load {
                    switch.unwanted.push(&skill.id);
                    if !is_off {
                        switch.disable.push(&skill.id);
                    }
                } else if is_off {
                    switch.enable.push(&skill.id);
                }
            }
            let comes_on = switch.enabled && !plugin.is_on && !skills.is_empty();
            if comes_on || !switch.disable.is_empty() || !switch.enable.is_empty() {
                switches.push(switch);
            }
        }
        switches
    }

    /// Switches a whole plugin off.
    pub fn off(plugin: &'a Plugin, library: &'a LibraryWithArchive) -> Self {
        let skills = library.skills.iter().filter(|skill| plugin.has(skill));
        Self {
            of: plugin,
            plugin: &plugin.name,
            enabled: false,
            disable: skills.map(|skill| skill.id.as_str()).collect(),
            enable: Vec::new(),
            brings: plugin.other_parts(),
            unwanted: Vec::new(),
        }
    }

    /// What a person should know before agreeing to it.
    pub fn explained(&self) -> String {
        let brings = if self.brings.is_empty() {
            String::new()
        } else {
            format!(", and with it its {}", self.brings.join(", "))
        };
        let mut sentences = Vec::new();
        if self.enabled != self.of.is_on {
            let state = if self.enabled { "on" } else { "off" };
            sentences.push(format!(
                "The plugin {} is switched {state}{brings}.",
                self.plugin
            ));
        } else if !self.enable.is_empty() {
            sentences.push(format!("Allowed to load again: {}.", some_of(&self.enable)));
        }
        if self.enabled && !self.unwanted.is_empty() {
            let plugin = self.plugin;
            let skills = some_of(&self.unwanted);
            sentences.push(format!(
                "Kept from loading, but still listed while the plugin {plugin} is on: {skills}."
            ));
        }
        sentences.join(" ")
    }

    /// `None` if the settings have another shape than Claude Code's.
    fn apply(&self, json: &mut Value, ours: &mut SwitchedOff) -> Option<()> {
        let json = json.as_object_mut()?;
        let key = &self.of.key;
        let file = &self.of.settings_file;
        if self.enabled != self.of.is_on {
            json.entry("enabledPlugins")
                .or_insert(json!({}))
                .as_object_mut()?
                .insert(key.clone(), self.enabled.into());
            if self.enabled {
                ours.remove(key, file);
            } else {
                ours.add_plugin(key, file);
            }
        }
        let mut lifted = Vec::new();
        for id in &self.enable {
            if ours.has(id, file) {
                ours.remove(id, file);
                lifted.push(deny_rule(id));
            }
        }
        if !self.enabled || self.unwanted.is_empty() && lifted.is_empty() {
            return Some(());
        }
        let permissions = json
            .entry("permissions")
            .or_insert(json!({}))
            .as_object_mut()?;
        let denied = permissions
            .entry("deny")
            .or_insert(json!([]))
            .as_array_mut()?;
        denied.retain(|rule| !lifted.iter().any(|lifted| rule == lifted));
        for id in &self.unwanted {
            // A rule that the user wrote stays the user's.
            if !denied.contains(&deny_rule(id).into()) {
                denied.push(deny_rule(id).into());
                ours.add_skill(id, file);
            }
        }
        if denied.is_empty() {
            permissions.shift_remove("deny");
        }
        if permissions.is_empty() {
            json.shift_remove("permissions");
        }
        Some(())
    }
}

/// `proposal` with the steps that make these switches, and record them as skillsift's.
pub fn with_switches(
    proposal: &Proposal,
    switches: &[PluginSwitch],
    settings: &Settings,
) -> Result<Proposal> {
    let mut proposal = proposal.clone();
    let before = SwitchedOff::read(settings)?;
    let mut ours = before.clone();
    let mut switches = Vec::from_iter(switches);
    switches.sort_by_key(|switch| &switch.of.settings_file);
    for in_one_file in switches.chunk_by(|a, b| a.of.settings_file == b.of.settings_file) {
        let path = &in_one_file[0].of.settings_file;
        let mut file = open(path, settings)?;
        for switch in in_one_file {
            let misshapen = || {
                Diagnostic::new(
                    path,
                    "`enabledPlugins` or `permissions` is not as Claude Code writes it",
                )
                .fix(r#"give it the shape {"enabledPlugins": {…}, "permissions": {"deny": […]}}"#)
            };
            switch
                .apply(&mut file.json, &mut ours)
                .ok_or_else(misshapen)?;
        }
        file.write(&mut proposal)?;
    }
    if ours != before {
        let record = serde_json::to_string_pretty(&state::versioned(&ours))? + "\n";
        proposal.write(&settings.private, SwitchedOff::FILE, record)?;
    }
    Ok(proposal)
}

/// The user's own file is often a link into their dotfiles. A project's may not lead out of it.
fn open(path: &Path, settings: &Settings) -> Result<ClaudeSettingsFile> {
    if path.parent() != settings.homes.claude.as_deref() {
        return ClaudeSettingsFile::read(
            &settings.workspace,
            path.strip_prefix(&settings.workspace)?,
        );
    }
    let real = resolve(path)?;
    ClaudeSettingsFile::read(
        &real.with_file_name(""),
        real.file_name().context("the settings name no file")?,
    )
}
