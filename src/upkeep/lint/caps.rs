//! How much may be loaded on every turn: the `lint.caps` setting.

use std::path::Path;

use crate::base::config::{Setting, Settings, WrittenSetting};
use crate::base::text::Diagnostic;
use crate::library::Skill;

/// In characters, except `body_lines`.
#[derive(Clone, Copy, Debug)]
pub struct SizeCaps {
    pub skill_description: usize,
    pub skill_descriptions: usize,
    pub agent_description: usize,
    pub memory: usize,
    pub hermes_description: usize,
    pub hermes_memory: usize,
    pub hermes_user: usize,
    pub body_lines: usize,
}

impl SizeCaps {
    pub fn load(settings: &Settings) -> Result<Self, Diagnostic> {
        let lint = &settings.values.lint;
        let caps = lint.group().caps;
        if let Some(unknown) = lint.unknown_keys("lint setting").next() {
            return Err(unknown);
        }
        if let Some(unknown) = caps.unknown_keys("cap").next() {
            return Err(unknown);
        }
        let caps = caps.group();
        Ok(Self {
            skill_description: cap(&caps.skill_description, 350)?,
            skill_descriptions: cap(&caps.skill_descriptions, 4200)?,
            agent_description: cap(&caps.agent_description, 160)?,
            memory: cap(&caps.memory, 1500)?,
            hermes_description: cap(&caps.hermes_description, 60)?,
            hermes_memory: cap(&caps.hermes_memory, 2200)?,
            hermes_user: cap(&caps.hermes_user, 1375)?,
            body_lines: cap(&caps.body_lines, 500)?,
        })
    }

    /// The cap on this skill's description.
    pub fn description_of(&self, skill: &Skill, settings: &Settings) -> usize {
        if is_hermes(skill, settings) {
            self.hermes_description
        } else {
            self.skill_description
        }
    }

    /// The cap on the memory doc at `file`, which need not exist yet.
    pub fn memory_of(&self, file: &Path) -> usize {
        match file.file_name().and_then(|name| name.to_str()) {
            Some("MEMORY.md") => self.hermes_memory,
            Some("USER.md") => self.hermes_user,
            _ => self.memory,
        }
    }
}

/// Whether the skill lies in a Hermes library: its home, or a tree that holds its records.
pub fn is_hermes(skill: &Skill, settings: &Settings) -> bool {
    let home = settings.homes.hermes.as_ref();
    let is_in_its_home = home.is_some_and(|home| skill.dir.starts_with(home.join("skills")));
    let mut above = skill.dir.ancestors();
    let is_in_another_home = above.any(|dir| dir.ends_with(".hermes/skills"));
    let has_record = |name: &&str| skill.root.join(name).exists();
    is_in_its_home
        || is_in_another_home
        || [".bundled_manifest", ".usage.json"].iter().any(has_record)
}

/// The strongest setting wins, but a slip in any of them is an error.
fn cap(setting: &Setting<usize>, usual: usize) -> Result<usize, Diagnostic> {
    let name = &setting.key;
    let mut cap = usual;
    for WrittenSetting { path, node, .. } in setting.written.iter().rev() {
        let Some(number) = node.text().and_then(whole_number) else {
            let problem = node.problem(path, format!("the cap `{name}` is not a whole number"));
            return Err(problem.fix(format!("write digits alone, such as `{name}: {cap}`")));
        };
        cap = number;
    }
    Ok(cap)
}

/// `4200`, or `4,200` as the output writes it.
fn whole_number(text: &str) -> Option<usize> {
    let text = text.trim();
    let mut later_groups = text.split([',', '_']).skip(1);
    if later_groups.any(|group| group.len() != 3) {
        return None;
    }
    text.replace([',', '_'], "").parse().ok()
}
