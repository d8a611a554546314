//! What becomes of the agents' lists when skills and plugins leave or return.

use std::collections::HashSet;

use super::entry::{ListEntry, Listing};
use super::{ListedPlugin, SkillLists};
use crate::base::record::ListChange;
use crate::library::{Library, Plugin};

#[derive(Default)]
pub struct ListMoves<'a> {
    pub leaving: HashSet<&'a str>,
    pub returning: HashSet<&'a str>,
    /// Plugins that are switched off whole. One that has no skills leaves in no other way.
    pub switched_off: HashSet<&'a str>,
}

impl ListMoves<'_> {
    fn has(&self, id: &str) -> bool {
        self.leaving.contains(id) || self.returning.contains(id)
    }

    /// Whether the skill is installed once these moves are made.
    fn leave_installed(&self, id: &str, library: &Library) -> bool {
        if library.is_archived(id) {
            self.returning.contains(id)
        } else {
            !self.leaving.contains(id)
        }
    }
}

impl SkillLists {
    /// As `after`, where only skills move.
    pub fn change(
        &self,
        library: &Library,
        leaving: &[&str],
        returning: &[&str],
    ) -> Vec<ListChange> {
        let moves = ListMoves {
            leaving: leaving.iter().copied().collect(),
            returning: returning.iter().copied().collect(),
            ..ListMoves::default()
        };
        self.after(library, &moves)
    }

    /// What becomes of each list that these moves touch.
    pub fn after(&self, library: &Library, moves: &ListMoves) -> Vec<ListChange> {
        let stays = |id: &str| moves.leave_installed(id, library);
        let flipped = self.flipped_plugins(moves, stays);
        let flips = |name: &str| flipped.iter().any(|plugin| plugin.name == name);
        let is_moved = |entry: &ListEntry| entry.owner.as_deref().is_some_and(|id| moves.has(id));

        let [claude_before, codex_before] = self.today();
        let [claude_after, codex_after] = self.send(|entry| match (&entry.plugin, &entry.owner) {
            (Some(plugin), _) if flips(plugin) => entry.is_absent,
            (None, Some(owner)) => stays(owner),
            _ => !entry.is_absent,
        });
        let mut changes = Vec::new();
        if !flipped.is_empty() || self.claude.entries.iter().any(is_moved) {
            let mut change = compare(&claude_before, &claude_after, moves);
            for plugin in &flipped {
                if plugin.is_on {
                    change.chars_before += plugin.agents.chars();
                } else {
                    change.chars_after += plugin.agents.chars();
                }
            }
            changes.push(change);
        }
        if self.codex.entries.iter().any(is_moved) {
            changes.push(compare(&codex_before, &codex_after, moves));
        }
        changes
    }

    /// The names of the plugins that go off when these skills leave.
    pub fn plugins_that_leave_with(&self, library: &Library, leaving: &[&str]) -> Vec<&str> {
        let moves = ListMoves {
            leaving: leaving.iter().copied().collect(),
            ..ListMoves::default()
        };
        let mut flipped = self.flipped_plugins(&moves, |id| moves.leave_installed(id, library));
        flipped.retain(|plugin| plugin.is_on);
        flipped.iter().map(|plugin| plugin.name.as_str()).collect()
    }

    /// The plugins that go off or come on. A plugin is on as long as one of its skills stays or
    /// another plugin needs it, and until it is off all its skills are listed.
    fn flipped_plugins(
        &self,
        moves: &ListMoves,
        stays: impl Fn(&str) -> bool,
    ) -> Vec<&ListedPlugin> {
        let mut wanted = HashSet::new();
        for plugin in &self.plugins {
            let has_a_skill_left = plugin.skills.iter().any(|id| stays(id));
            let is_left_alone = plugin.is_on && plugin.skills.is_empty();
            let name = plugin.name.as_str();
            if (has_a_skill_left || is_left_alone) && !moves.switched_off.contains(name) {
                wanted.insert(name);
            }
        }
        let needed = Plugin::needed_by(&self.installed, |plugin| {
            wanted.contains(plugin.name.as_str())
        });
        let flips = |plugin: &&ListedPlugin| {
            let name = plugin.name.as_str();
            let is_touched =
                moves.switched_off.contains(name) || plugin.skills.iter().any(|id| moves.has(id));
            let will_be_on = wanted.contains(name) || needed.contains(name);
            is_touched && plugin.is_on != will_be_on
        };
        self.plugins.iter().filter(flips).collect()
    }
}

fn compare(before: &Listing, after: &Listing, moves: &ListMoves) -> ListChange {
    let regained = before
        .crowded_out
        .iter()
        .filter(|id| after.described.contains(*id) && !moves.leaving.contains(id.as_str()));
    ListChange {
        agent: before.agent.to_owned(),
        chars_before: before.chars,
        chars_after: after.chars,
        regained: regained.cloned().collect(),
    }
}
