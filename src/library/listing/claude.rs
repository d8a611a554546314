//! Claude Code's skill list, as version 2.1.358 sends it on its default model.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::entry::{ListEntry, Listing};
use super::on_disk::{FoundSkill, SkillsOnDisk, up_to_git_root};
use crate::base::config::Settings;
use crate::base::paths::all_under;
use crate::base::text::{self, SizeLimit, folder};
use crate::library::plugins::Plugin;
use crate::library::switches::{ClaudeSettings, claude_state_file};
use crate::library::{SKILL_FILE, Skill, SkillRoot, misreadings};

/// 1% of a window of a million tokens, at three characters each. A wide character counts twice.
pub const BUDGET: usize = 30_000;
const ENTRY_CHARS: usize = 1536;
/// Where it cuts the body's first line, when that has to serve as the description.
const FIRST_LINE_CHARS: usize = 100;
/// The lines of the bundled skills that always keep their descriptions.
const BUNDLED: BundledLines = BundledLines {
    chars: 6292,
    width: 6290,
};
/// The one of them that cannot be disabled.
const ALWAYS_BUNDLED: BundledLines = BundledLines {
    chars: 276,
    width: 276,
};
/// These bundled skills come last, and lose their descriptions as any other does.
const BUNDLED_LAST: [(&str, usize); 2] = [("init", 59), ("security-review", 71)];

#[derive(Clone, Copy, Debug, Default)]
struct BundledLines {
    chars: usize,
    width: usize,
}

#[derive(Clone, Debug, Default)]
pub struct ClaudeList {
    pub entries: Vec<ListEntry>,
    budget: usize,
    bundled: BundledLines,
    /// By id. The most used skills keep their descriptions in a full list.
    pub uses: HashMap<String, RecordedUse>,
}

/// The list that Claude Code would make of just `skills`, in this order.
pub fn as_claude_code<'a>(skills: impl IntoIterator<Item = &'a Skill>, budget: usize) -> Listing {
    let mut list = ClaudeList {
        budget,
        ..ClaudeList::default()
    };
    for skill in skills.into_iter().filter(|skill| skill.is_listed()) {
        let entry = ListEntry {
            id: skill.id.clone(),
            ..ListEntry::default()
        };
        // A slip in the frontmatter is warned of, and is no reason to remove the skill.
        let is_header_read = true;
        list.entries
            .extend(described(entry, skill, ENTRY_CHARS, is_header_read));
    }
    list.send(|_| true)
}

impl ClaudeList {
    pub fn read(disk: &SkillsOnDisk, plugins: &[Plugin], settings: &Settings) -> Self {
        let choices = ClaudeSettings::read(settings);
        let mut entries: Vec<_> = find_all(disk, plugins, settings)
            .into_iter()
            .filter_map(|found| entry_of(found, plugins, &choices))
            .collect();
        let mut bundled = ALWAYS_BUNDLED;
        if has_bundled(&choices) {
            bundled = BUNDLED;
            entries.extend(BUNDLED_LAST.map(|(label, chars)| ListEntry::bundled(label, chars)));
        }
        Self {
            entries,
            budget: budget(&choices),
            bundled,
            uses: recorded_uses(settings).unwrap_or_default(),
        }
    }

    /// Every name is sent. Then each description that still fits is added, the most used skill's first.
    pub fn send(&self, is_there: impl Fn(&ListEntry) -> bool) -> Listing {
        let mut seen = HashSet::new();
        let entries: Vec<_> = self
            .entries
            .iter()
            .filter(|entry| is_there(entry) && (entry.id.is_empty() || seen.insert(&entry.id)))
            .collect();
        let described = self.descriptions_that_fit(&entries);

        let mut listing = Listing::empty("claude-code", self.budget);
        listing.chars = self.bundled.chars;
        for (entry, is_described) in entries.into_iter().zip(described) {
            let line = if is_described {
                format!("- {}: {}", entry.label, entry.description)
            } else {
                format!("- {}", entry.label)
            };
            listing.push(entry, line, is_described);
        }
        // The last line has no line end.
        listing.chars = listing.chars.saturating_sub(1);
        listing
    }

    /// For each of `entries`, whether its description is sent.
    fn descriptions_that_fit(&self, entries: &[&ListEntry]) -> Vec<bool> {
        let names: usize = entries
            .iter()
            .map(|entry| entry.label.width() + "- \n".len())
            .sum();
        // The last line has no line end.
        let mut room = (self.budget + 1).saturating_sub(self.bundled.width + names);
        let now = Timestamp::now();
        let score = |at: usize| {
            let used = self.uses.get(&entries[at].id);
            used.map_or(0.0, |used| used.score(now))
        };
        let mut order: Vec<_> = (0..entries.len())
            .filter(|&at| !entries[at].description.is_empty())
            .collect();
        order.sort_by(|&a, &b| score(b).total_cmp(&score(a)));

        let mut fits = vec![false; entries.len()];
        for at in order {
            let needed = entries[at].description.width() + ": ".len();
            if needed <= room {
                room -= needed;
                fits[at] = true;
            }
        }
        fits
    }
}

/// The skills and commands that it finds, in its order.
fn find_all(disk: &SkillsOnDisk, plugins: &[Plugin], settings: &Settings) -> Vec<FoundSkill> {
    let workspace = &settings.workspace;
    let above = up_to_git_root(workspace).unwrap_or_else(|| workspace.ancestors().collect());
    let projects = above
        .into_iter()
        .take_while(|dir| Some(*dir) != settings.homes.user.as_deref());
    let mut configs = Vec::from_iter(settings.homes.claude.clone());
    configs.extend(projects.map(|dir| dir.join(".claude")));

    let mut found = Vec::new();
    for config in &configs {
        found.extend(skills(disk, &SkillRoot::at(config.join("skills"))));
    }
    for config in &configs {
        found.extend(commands(&SkillRoot::at(config.join("commands"))));
    }
    for root in plugins.iter().flat_map(Plugin::commands) {
        found.extend(commands(&root));
    }
    for root in plugins.iter().flat_map(Plugin::skills) {
        found.extend(skills(disk, &root));
    }
    found
}

/// `None` for a skill that it does not list, or is set not to.
fn entry_of(found: FoundSkill, plugins: &[Plugin], choices: &ClaudeSettings) -> Option<ListEntry> {
    let skill = &found.skill;
    let mut entry = found.entry;
    entry.is_absent |= plugins
        .iter()
        .any(|plugin| !plugin.is_on && entry.plugin.as_ref() == Some(&plugin.name));
    let cap = choices
        .value("skillListingMaxDescChars")
        .and_then(Value::as_u64)
        .map_or(ENTRY_CHARS, |cap| cap as usize);
    let fault = misreadings::bad_header(&skill.file, &skill.source, &skill.document);
    let mut entry = described(entry, skill, cap, fault.is_none())?;

    // It applies no override to a plugin's skill.
    if skill.plugin.is_none() {
        let choice = choices.get("skillOverrides", &skill.id);
        match choice.and_then(Value::as_str) {
            Some("off" | "user-invocable-only") => return None,
            Some("name-only") => entry.description.clear(),
            _ => {}
        }
    }
    Some(entry)
}

fn has_bundled(choices: &ClaudeSettings) -> bool {
    let by_setting = choices.value("disableBundledSkills");
    let by_variable = choices.variable("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS");
    by_setting != Some(&Value::Bool(true)) && by_variable.is_none()
}

fn budget(choices: &ClaudeSettings) -> usize {
    let written = choices.variable("SLASH_COMMAND_TOOL_CHAR_BUDGET");
    if let Some(chars) = written.and_then(|chars| chars.parse().ok()) {
        return chars;
    }
    let share = choices.value("skillListingBudgetFraction");
    match share.and_then(Value::as_f64) {
        Some(share) => (share * 100.0 * BUDGET as f64).round() as usize,
        None => BUDGET,
    }
}

/// `entry` with its label and description. `None` for a skill that it does not list.
fn described(
    mut entry: ListEntry,
    skill: &Skill,
    cap: usize,
    is_header_read: bool,
) -> Option<ListEntry> {
    let has_description = skill.document.text("description").is_some() && is_header_read;
    if !skill.is_listed_where_installed() || !has_description && skill.plugin.is_some() {
        return None;
    }
    entry.label = entry.id.clone();
    if !has_description {
        entry.description = text::clip(skill.first_line().unwrap_or_default(), FIRST_LINE_CHARS);
        return Some(entry);
    }
    entry.description = text::clip(&skill.description, cap);
    if let Some(name) = skill.name() {
        let alias = match &skill.plugin {
            Some(plugin) => format!("{plugin}:{name}"),
            None => name.to_owned(),
        };
        if alias != entry.id && !entry.is_command {
            entry.label = format!("{} ({alias})", entry.id);
        }
    }
    Some(entry)
}

/// It looks in no category folder.
fn skills(disk: &SkillsOnDisk, root: &SkillRoot) -> Vec<FoundSkill> {
    let is_one_skill = root.plugin.is_some() && root.dir.join(SKILL_FILE).exists();
    let dirs = if is_one_skill {
        vec![root.dir.clone()]
    } else {
        folder::children(&root.dir).unwrap_or_default()
    };
    let mut found = disk.under(root, dirs.into_iter(), 1);
    found.sort_by_cached_key(|found| found.entry.id.to_lowercase());
    found
}

fn commands(root: &SkillRoot) -> Vec<FoundSkill> {
    let mut found: Vec<_> = all_under(&root.dir, true, &[])
        .filter(|file| file.extension() == Some("md".as_ref()))
        .filter_map(|file| command(&file, root))
        .collect();
    found.sort_by_cached_key(|found| found.entry.id.to_lowercase());
    found
}

fn command(file: &Path, root: &SkillRoot) -> Option<FoundSkill> {
    let dir = file.with_extension("");
    let source = text::read(file, SizeLimit::MARKDOWN).ok()?;
    let mut skill = Skill::parse(&dir, root, source).ok()?;
    let inside = match dir.strip_prefix(&root.dir) {
        Ok(inside) => inside,
        // A plugin may name the file itself.
        Err(_) => Path::new(dir.file_name()?),
    };
    let mut parts = Vec::from_iter(root.plugin.clone());
    parts.extend(inside.iter().map(|part| text::nfc(&part.to_string_lossy())));
    skill.id = parts.join(":");
    let entry = ListEntry {
        id: skill.id.clone(),
        is_command: true,
        plugin: root.plugin.clone(),
        ..ListEntry::default()
    };
    Some(FoundSkill { dir, skill, entry })
}

/// What Claude Code notes of a skill or command in `.claude.json`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordedUse {
    usage_count: f64,
    /// In milliseconds since 1970.
    last_used_at: f64,
}

impl RecordedUse {
    pub fn last(&self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.last_used_at as i64).ok()
    }

    /// A use counts half after a week, and never less than a tenth.
    fn score(&self, now: Timestamp) -> f64 {
        const WEEK_MS: f64 = 7.0 * 86_400_000.0;
        let weeks = (now.as_millisecond() as f64 - self.last_used_at) / WEEK_MS;
        self.usage_count * 0.5_f64.powf(weeks).max(0.1)
    }
}

fn recorded_uses(settings: &Settings) -> Option<HashMap<String, RecordedUse>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct ClaudeState {
        skill_usage: HashMap<String, RecordedUse>,
    }
    let json = text::read(&claude_state_file(settings)?, SizeLimit::STORED).ok()?;
    let state: ClaudeState = serde_json::from_str(&json).ok()?;
    Some(state.skill_usage)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(descriptions: [&str; 3], budget: usize) -> ClaudeList {
        let entry = |(id, description): (&str, &str)| ListEntry {
            id: id.into(),
            label: id.into(),
            description: description.into(),
            ..ListEntry::default()
        };
        let entries = ["a", "b", "c"]
            .into_iter()
            .zip(descriptions)
            .map(entry)
            .collect();
        ClaudeList {
            entries,
            budget,
            ..ClaudeList::default()
        }
    }

    #[test]
    fn a_short_description_still_gets_in_after_a_long_one_did_not() {
        let listing = list(["1234", "12345678", "12"], 21).send(|_| true);
        assert_eq!(
            (listing.lines.join("\n").as_str(), listing.chars),
            ("- a: 1234\n- b\n- c: 12", 21)
        );
        assert_eq!(
            list(["1234", "12345678", "12"], 20)
                .send(|_| true)
                .name_only,
            ["b", "c"]
        );
    }

    #[test]
    fn korean_takes_twice_the_room_and_a_used_skill_goes_first() {
        assert_eq!(
            list(["가나다", "abc", "abc"], 17).send(|_| true).name_only,
            ["a", "c"]
        );
        let once = RecordedUse {
            usage_count: 1.0,
            last_used_at: 0.0,
        };
        let used = ClaudeList {
            uses: [("c".to_owned(), once)].into(),
            ..list(["abc"; 3], 17)
        };
        assert_eq!(used.send(|_| true).name_only, ["a", "b"]);
    }
}
