//! Claude Code's skill list, as version 2.1.358 sends it on its default model.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::entry::{ListEntry, Listing};
use super::on_disk::{FoundSkill, SkillsOnDisk, up_to_git_root};
use crate::base::config::{Settings, variable};
use crate::base::paths::all_under;
use crate::base::text::{self, SizeLimit, folder};
use crate::library::plugins::Plugin;
use crate::library::switches::ClaudeSettings;
use crate::library::{SKILL_FILE, Skill, SkillRoot, misreadings};

/// 1% of a window of a million tokens, at three characters each. A wide character counts twice.
pub const BUDGET: usize = 30_000;
const ENTRY_CHARS: usize = 1536;
/// Where it cuts the body's first line, when that has to serve as the description.
const FIRST_LINE_CHARS: usize = 100;
/// The length and the width of the lines of the bundled skills that always keep their descriptions.
const BUNDLED: (usize, usize) = (6292, 6290);
/// The same for the one of them that cannot be disabled.
const ALWAYS_BUNDLED: (usize, usize) = (276, 276);
/// These bundled skills come last, and lose their descriptions as any other does.
const BUNDLED_LAST: [(&str, usize); 2] = [("init", 59), ("security-review", 71)];

#[derive(Clone, Debug, Default)]
pub struct ClaudeList {
    pub entries: Vec<ListEntry>,
    budget: usize,
    bundled_chars: usize,
    bundled_width: usize,
    /// How much each skill has been used of late, which decides who keeps a description.
    recent_use: HashMap<String, f64>,
}

/// The list that Claude Code would make of just `skills`, in this order.
pub fn as_claude_code<'a>(skills: impl IntoIterator<Item = &'a Skill>, budget: usize) -> Listing {
    // A slip in the frontmatter is warned of, and is no reason to remove the skill.
    let entry = |skill: &Skill| {
        described(
            ListEntry {
                id: skill.id.clone(),
                ..ListEntry::default()
            },
            skill,
            ENTRY_CHARS,
            true,
        )
    };
    ClaudeList {
        entries: skills
            .into_iter()
            .filter(|skill| skill.is_listed())
            .filter_map(entry)
            .collect(),
        budget,
        ..ClaudeList::default()
    }
    .send(|_| true)
}

impl ClaudeList {
    pub fn read(disk: &SkillsOnDisk, plugins: &[Plugin], settings: &Settings) -> Self {
        let choices = ClaudeSettings::read(settings);
        let cap = choices
            .value("skillListingMaxDescChars")
            .and_then(Value::as_u64)
            .map_or(ENTRY_CHARS, |cap| cap as usize);
        let projects = up_to_git_root(&settings.workspace)
            .unwrap_or_else(|| settings.workspace.ancestors().collect());
        let projects = projects
            .into_iter()
            .take_while(|dir| Some(*dir) != settings.homes.user.as_deref());
        let configs: Vec<_> = settings
            .homes
            .claude
            .iter()
            .cloned()
            .chain(projects.map(|dir| dir.join(".claude")))
            .collect();
        let own = |name| configs.iter().map(move |dir| SkillRoot::at(dir.join(name)));

        let mut found: Vec<_> = own("skills").flat_map(|root| skills(disk, &root)).collect();
        found.extend(
            own("commands")
                .chain(plugins.iter().flat_map(Plugin::commands))
                .flat_map(|root| commands(&root)),
        );
        found.extend(
            plugins
                .iter()
                .flat_map(Plugin::skills)
                .flat_map(|root| skills(disk, &root)),
        );
        let entry = |FoundSkill {
                         skill, mut entry, ..
                     }| {
            entry.is_absent |= plugins
                .iter()
                .any(|plugin| !plugin.is_on && entry.plugin.as_ref() == Some(&plugin.name));
            let is_read =
                misreadings::bad_header(&skill.file, &skill.source, &skill.document).is_none();
            // It applies no override to a plugin's skill.
            match choices
                .get("skillOverrides", &skill.id)
                .and_then(Value::as_str)
                .filter(|_| skill.plugin.is_none())
            {
                Some("off" | "user-invocable-only") => None,
                Some("name-only") => Some(ListEntry {
                    description: String::new(),
                    ..described(entry, &skill, cap, is_read)?
                }),
                _ => described(entry, &skill, cap, is_read),
            }
        };
        let mut entries: Vec<_> = found.into_iter().filter_map(entry).collect();
        let has_bundled = choices
            .value("disableBundledSkills")
            .is_none_or(|off| *off != true)
            && choices
                .variable("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS")
                .is_none();
        entries.extend(
            BUNDLED_LAST
                .iter()
                .filter(|_| has_bundled)
                .map(|(label, chars)| ListEntry::bundled(label, *chars)),
        );

        let (bundled_chars, bundled_width) = if has_bundled { BUNDLED } else { ALWAYS_BUNDLED };
        let share = choices
            .value("skillListingBudgetFraction")
            .and_then(Value::as_f64);
        let budget = choices
            .variable("SLASH_COMMAND_TOOL_CHAR_BUDGET")
            .and_then(|chars| chars.parse().ok());
        Self {
            entries,
            budget: budget
                .or(share.map(|share| (share * 100.0 * BUDGET as f64).round() as usize))
                .unwrap_or(BUDGET),
            bundled_chars,
            bundled_width,
            recent_use: recent_use(settings).unwrap_or_default(),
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
        let names: usize = entries
            .iter()
            .map(|entry| entry.label.width() + "- \n".len())
            .sum();
        // The last line has no line end.
        let mut room = (self.budget + 1).saturating_sub(self.bundled_width + names);
        let used = |at: &usize| {
            self.recent_use
                .get(&entries[*at].id)
                .copied()
                .unwrap_or_default()
        };
        let mut order: Vec<_> = (0..entries.len())
            .filter(|&at| !entries[at].description.is_empty())
            .collect();
        order.sort_by(|a, b| used(b).total_cmp(&used(a)));
        let mut is_described = vec![false; entries.len()];
        for at in order {
            if let Some(left) = room.checked_sub(entries[at].description.width() + ": ".len()) {
                (room, is_described[at]) = (left, true);
            }
        }
        let mut listing = Listing {
            chars: self.bundled_chars,
            ..Listing::empty("claude-code", self.budget)
        };
        for (entry, is_described) in entries.into_iter().zip(is_described) {
            let description = if is_described {
                format!(": {}", entry.description)
            } else {
                String::new()
            };
            listing.push(
                entry,
                format!("- {}{description}", entry.label),
                is_described,
            );
        }
        listing.chars = listing.chars.saturating_sub(1);
        listing
    }
}

/// `None` for a skill that it does not list.
fn described(
    entry: ListEntry,
    skill: &Skill,
    cap: usize,
    is_header_read: bool,
) -> Option<ListEntry> {
    let has_own = skill.document.text("description").is_some() && is_header_read;
    let first_line = || text::clip(skill.first_line().unwrap_or_default(), FIRST_LINE_CHARS);
    let prefix = skill
        .plugin
        .as_ref()
        .map_or_else(String::new, |plugin| format!("{plugin}:"));
    let alias = skill
        .name()
        .filter(|_| has_own && !entry.is_command)
        .map(|name| prefix + name);
    (skill.is_listed_where_installed() && (has_own || skill.plugin.is_none())).then(|| ListEntry {
        label: alias.filter(|alias| *alias != entry.id).map_or_else(
            || entry.id.clone(),
            |alias| format!("{} ({alias})", entry.id),
        ),
        description: if has_own {
            text::clip(&skill.description, cap)
        } else {
            first_line()
        },
        ..entry
    })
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
    let command = |file: PathBuf| {
        let dir = file.with_extension("");
        let skill = Skill::parse(&dir, root, text::read(&file, SizeLimit::MARKDOWN).ok()?).ok()?;
        let inside = dir
            .strip_prefix(&root.dir)
            .ok()
            .or(dir.file_name().map(Path::new))?;
        let parts = root
            .plugin
            .iter()
            .cloned()
            .chain(inside.iter().map(|part| text::nfc(&part.to_string_lossy())));
        let id = parts.collect::<Vec<_>>().join(":");
        let entry = ListEntry {
            id: id.clone(),
            is_command: true,
            plugin: root.plugin.clone(),
            ..ListEntry::default()
        };
        Some(FoundSkill {
            dir,
            skill: Skill { id, ..skill },
            entry,
        })
    };
    let files =
        all_under(&root.dir, true, &[]).filter(|file| file.extension() == Some("md".as_ref()));
    let mut found: Vec<_> = files.filter_map(command).collect();
    found.sort_by_cached_key(|found| found.entry.id.to_lowercase());
    found
}

/// A use counts half after a week, and never less than a tenth.
fn recent_use(settings: &Settings) -> Option<HashMap<String, f64>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct ClaudeState {
        skill_usage: HashMap<String, ClaudeSkillUse>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct ClaudeSkillUse {
        usage_count: f64,
        last_used_at: f64,
    }
    const WEEK_MS: f64 = 7.0 * 86_400_000.0;
    let dir = variable("CLAUDE_CONFIG_DIR")
        .map(PathBuf::from)
        .or(settings.homes.user.clone())?;
    let state: ClaudeState =
        serde_json::from_str(&text::read(&dir.join(".claude.json"), SizeLimit::STORED).ok()?)
            .ok()?;
    let now = jiff::Timestamp::now().as_millisecond() as f64;
    let score = |used: ClaudeSkillUse| {
        used.usage_count * 0.5_f64.powf((now - used.last_used_at) / WEEK_MS).max(0.1)
    };
    Some(
        state
            .skill_usage
            .into_iter()
            .map(|(id, used)| (id, score(used)))
            .collect(),
    )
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
        let used = ClaudeList {
            recent_use: [("c".to_owned(), 1.0)].into(),
            ..list(["abc"; 3], 17)
        };
        assert_eq!(used.send(|_| true).name_only, ["a", "b"]);
    }
}
