//! The skills and plugins that no log shows in use, and one proposal to take them all out.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Serialize;

use super::holds::holds_on;
use super::review::{AgeLimits, TidyInputs, changed_at, days_since};
use crate::base::config::Settings;
use crate::base::record::{Hold, ListChange};
use crate::base::text::{self, count};
use crate::eval::results::VerdictIndex;
use crate::history::logs::History;
use crate::history::usage::{ItemKind, WorkSpans};
use crate::library::listing::ListMoves;
use crate::library::{AgentApp, LibraryWithArchive, Plugin, Pointers, Skill, Weight};
use crate::upkeep::change::{Proposal, ProposalQueue};
use crate::upkeep::propose::plugins::{self, PluginSwitch};

/// Shorter logs prove too little. Much is needed only once in a sprint.
pub const DAYS_NEEDED: i64 = 14;
/// Starts the key of each of these proposals.
pub(super) const KEY_PREFIX: &str = "unused:";

/// A skill of the person's own, or a whole plugin, that no log shows in use.
#[derive(Serialize)]
pub struct UnusedItem {
    pub name: String,
    pub kind: ItemKind,
    pub chars_per_turn: usize,
    /// The days of logs since it was installed. `None` if no agent that has it left any.
    pub days_watched: Option<i64>,
    /// `None` if it goes.
    pub stays: Option<Stay>,
    #[serde(skip)]
    weight: Weight,
}

/// Why something stays although it shows no use.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case", tag = "because", content = "detail")]
pub enum Stay {
    NoLogs,
    TooSoon,
    /// A plugin has these parts, such as hooks, whose use no log shows.
    UnloggedParts(Vec<&'static str>),
    /// Its folder holds another skill, or the workspace.
    CannotMove,
    /// Something that stays names its files or preloads it, which no log need show.
    PointedAt,
    Held(Hold),
}

#[derive(Serialize)]
pub struct UnusedReview {
    /// The heaviest first.
    pub unused: Vec<UnusedItem>,
    /// What the agents' requests lose.
    pub lists: Vec<ListChange>,
}

impl UnusedReview {
    pub fn of(
        inputs: &TidyInputs,
        history: &History,
        verdicts: &VerdictIndex,
        limits: AgeLimits,
        settings: &Settings,
    ) -> Result<Self> {
        let library = inputs.library;
        let finder = UnusedFinder {
            inputs,
            history,
            spans: WorkSpans::of(history, &inputs.usage.reach, settings),
            first_list: history.first_offered.values().min().copied(),
            limits,
        };
        let mut unused = Vec::new();
        let returned = inputs.queue.returns()?;
        for skill in library.skills.iter().filter(|skill| skill.plugin.is_none()) {
            unused.extend(finder.skill(skill, returned(&skill.dir))?);
        }
        let switches = ProposalQueue::plugin_switches(&inputs.queue.history()?);
        for plugin in library.plugins.iter().filter(|plugin| plugin.is_on) {
            let switched = switches.get(&plugin.key).and_then(|last| last.time);
            unused.extend(finder.plugin(plugin, switched));
        }
        unused.sort_by_key(|item| std::cmp::Reverse(item.chars_per_turn));

        let mut review = Self {
            unused,
            lists: Vec::new(),
        };
        let mut pointers = StayingPointers {
            all: library.setup.clone(),
            skills_read: HashSet::new(),
        };
        // This says more than the hold `required` would, so it comes first.
        review.spare_those_pointed_at(&mut pointers, library);
        // Each thing that is spared may need others in turn.
        loop {
            review.spare_the_held(inputs, verdicts)?;
            if !review.spare_those_pointed_at(&mut pointers, library) {
                break;
            }
        }
        review.lists = library.lists.after(library, &review.moves(library));
        Ok(review)
    }

    pub fn going(&self) -> impl Iterator<Item = &UnusedItem> {
        self.unused.iter().filter(|item| item.stays.is_none())
    }

    fn names_going(&self, kind: ItemKind) -> HashSet<&str> {
        let items = self.going().filter(|item| item.kind == kind);
        items.map(|item| item.name.as_str()).collect()
    }

    /// The weight of all that goes.
    pub fn weight(&self) -> Weight {
        self.going().map(|item| item.weight.clone()).sum()
    }

    /// Such as "3 skills and 1 plugin".
    pub fn counted(&self) -> String {
        let mut parts = Vec::new();
        for kind in [ItemKind::Skill, ItemKind::Plugin] {
            let number = self.names_going(kind).len();
            if number > 0 {
                parts.push(count(number, kind.name()));
            }
        }
        parts.join(" and ")
    }

    fn moves<'a>(&'a self, library: &'a LibraryWithArchive) -> ListMoves<'a> {
        let mut moves = ListMoves {
            leaving: self.names_going(ItemKind::Skill),
            switched_off: self.names_going(ItemKind::Plugin),
            ..ListMoves::default()
        };
        for skill in &library.skills {
            if let Some(plugin) = &skill.plugin
                && moves.switched_off.contains(plugin.as_str())
            {
                moves.leaving.insert(&skill.id);
            }
        }
        moves
    }

    /// A plugin stays if one of its skills is held, or a plugin that stays depends on it.
    fn spare_the_held(&mut self, inputs: &TidyInputs, verdicts: &VerdictIndex) -> Result<()> {
        let library = inputs.library;
        let holds = holds_on(&self.moves(library).leaving, inputs, verdicts)?;
        let mut plugin_holds = BTreeMap::new();
        for skill in &library.skills {
            if let Some(plugin) = &skill.plugin
                && let Some(&hold) = holds.get(&skill.id)
            {
                // The other skills of the plugin are held only for the sake of this one.
                let known = plugin_holds.entry(plugin).or_insert(hold);
                if *known == Hold::PluginStays {
                    *known = hold;
                }
            }
        }
        for item in self.unused.iter_mut().filter(|item| item.stays.is_none()) {
            let hold = match item.kind {
                ItemKind::Plugin => plugin_holds.get(&item.name),
                _ => holds.get(&item.name),
            };
            item.stays = hold.copied().map(Stay::Held);
        }

        let going = self.names_going(ItemKind::Plugin);
        let needed = Plugin::needed_by(&library.plugins, |plugin| {
            plugin.is_on && !going.contains(plugin.name.as_str())
        });
        for item in &mut self.unused {
            if item.kind == ItemKind::Plugin && needed.contains(item.name.as_str()) {
                item.stays.get_or_insert(Stay::Held(Hold::Required));
            }
        }
        Ok(())
    }

    /// Adds the pointers in the skills that stay. Gives whether anything more was spared.
    fn spare_those_pointed_at(
        &mut self,
        pointers: &mut StayingPointers,
        library: &LibraryWithArchive,
    ) -> bool {
        let leaving = self.moves(library).leaving;
        for skill in &library.skills {
            if !leaving.contains(skill.id.as_str()) {
                pointers.add_skill(skill);
            }
        }
        let mut needed = HashSet::new();
        for skill in &library.skills {
            if pointers.all.lead_to_skill(skill) {
                needed.insert((ItemKind::Skill, skill.id.clone()));
            }
        }
        for plugin in &library.plugins {
            if pointers.all.lead_to_plugin(plugin) {
                needed.insert((ItemKind::Plugin, plugin.name.clone()));
            }
        }
        let mut has_spared = false;
        for item in self.unused.iter_mut().filter(|item| item.stays.is_none()) {
            if needed.contains(&(item.kind, item.name.clone())) {
                item.stays = Some(Stay::PointedAt);
                has_spared = true;
            }
        }
        has_spared
    }

    /// It has no steps if nothing goes.
    pub fn proposal(&self, library: &LibraryWithArchive, settings: &Settings) -> Result<Proposal> {
        let mut proposal = Proposal::new(format!("Take out {} not in use", self.counted()));
        let skills = self.names_going(ItemKind::Skill);
        for skill in &library.skills {
            if skills.contains(skill.id.as_str()) {
                proposal
                    .archive(library, skill)
                    .with_context(|| format!("`{}` cannot be archived", skill.id))?;
            }
        }
        let names = self.names_going(ItemKind::Plugin);
        let switches: Vec<_> = library
            .plugins
            .iter()
            .filter(|plugin| names.contains(plugin.name.as_str()))
            .map(|plugin| PluginSwitch::off(plugin, library))
            .collect();
        let mut notes: Vec<_> = switches.iter().map(PluginSwitch::explained).collect();
        notes.push(
            "`skillsift undo` brings it all back, and `skillsift tidy restore SKILL` one skill."
                .to_owned(),
        );

        // A rejection holds for as long as the same things are unused.
        let mut going: Vec<_> = self.going().map(|item| item.name.as_str()).collect();
        going.sort_unstable();
        let key = format!(
            "{KEY_PREFIX}{}:{}",
            settings.workspace.display(),
            text::digest(going.join("\0"))
        );
        let proposal = proposal.with_key(key).with_note(notes.join("\n"));
        plugins::with_switches(&proposal, &switches, settings)
    }
}

/// The pointers in what is known to stay so far.
struct StayingPointers {
    all: Pointers,
    skills_read: HashSet<String>,
}

impl StayingPointers {
    fn add_skill(&mut self, skill: &Skill) {
        if self.skills_read.insert(skill.id.clone()) {
            self.all.add_skill(skill);
        }
    }
}

struct UnusedFinder<'a> {
    inputs: &'a TidyInputs<'a>,
    history: &'a History,
    spans: WorkSpans<'a>,
    /// The time of the earliest skill list in the logs. Older versions log none.
    first_list: Option<Timestamp>,
    limits: AgeLimits,
}

impl UnusedFinder<'_> {
    /// `None` if it is in use, or weighs nothing, so that its going would gain nothing.
    fn skill(&self, skill: &Skill, returned: Option<Timestamp>) -> Result<Option<UnusedItem>> {
        let hermes = self.inputs.pins.hermes(skill)?;
        let logged = self.inputs.usage.last_possible_use(skill);
        if self.counts_as_use(logged.max(hermes.last_used)) || skill.chars_per_turn() == 0 {
            return Ok(None);
        }
        // A copy may keep the time of its original, so the latest sign of its coming counts.
        let signs = [
            changed_at(skill),
            hermes.created,
            returned,
            self.first_seen(skill),
        ];
        let installed = signs.into_iter().flatten().max();
        let mut item = self.item(&skill.id, ItemKind::Skill, skill.weight(), installed);
        if item.stays.is_none() && !self.inputs.library.can_archive(skill) {
            item.stays = Some(Stay::CannotMove);
        }
        Ok(Some(item))
    }

    fn plugin(&self, plugin: &Plugin, switched: Option<Timestamp>) -> Option<UnusedItem> {
        let library = self.inputs.library;
        if self.counts_as_use(self.inputs.usage.last_use_of_plugin(plugin, library)) {
            return None;
        }
        let skills = library.skills.iter().filter(|skill| plugin.has(skill));
        let listed = skills.filter(|skill| is_listed_by_claude(skill));
        let ids = listed.map(|skill| skill.id.as_str());
        let parts = ids.chain(library.lists.commands_of(plugin));
        // It is as old as its oldest part, since an update may add others.
        let joined = parts.map(|id| self.joined_the_list(id)).min().flatten();
        let installed = plugin.installed_at.max(joined).max(switched);
        let weight = library.weight_of_plugin(plugin);
        let mut item = self.item(&plugin.name, ItemKind::Plugin, weight, installed);
        let unlogged = plugin.unlogged_parts();
        if !unlogged.is_empty() {
            item.stays = Some(Stay::UnloggedParts(unlogged));
        } else if item.chars_per_turn == 0 && !plugin.has_mcp_servers() {
            return None;
        }
        Some(item)
    }

    fn item(
        &self,
        name: &str,
        kind: ItemKind,
        weight: Weight,
        installed: Option<Timestamp>,
    ) -> UnusedItem {
        let installed = installed.unwrap_or_else(Timestamp::now);
        let days_watched = self.spans.days_watched(&weight, installed);
        let stays = match days_watched {
            None => Some(Stay::NoLogs),
            Some(days) if days < DAYS_NEEDED => Some(Stay::TooSoon),
            Some(_) => None,
        };
        UnusedItem {
            name: name.to_owned(),
            kind,
            chars_per_turn: weight.chars(),
            days_watched,
            stays,
            weight,
        }
    }

    /// Any use in the logs counts. One that is only remembered counts for as long as it does in a review.
    fn counts_as_use(&self, last_use: Option<Timestamp>) -> bool {
        let Some(time) = last_use else {
            return false;
        };
        let is_in_the_logs = self.inputs.usage.since.is_some_and(|since| time >= since);
        is_in_the_logs || days_since(time) < self.limits.archive_days.into()
    }

    /// When it came, as far as the lists in the logs and the last review tell.
    fn first_seen(&self, skill: &Skill) -> Option<Timestamp> {
        let review = self.inputs.last;
        let missed_by = review.filter(|review| !review.skills.contains(&skill.id));
        let joined = if is_listed_by_claude(skill) {
            self.joined_the_list(&skill.id)
        } else {
            None
        };
        joined.max(missed_by.map(|review| review.time))
    }

    /// When `id` came into Claude Code's list. `None` if no logged list is from before then.
    fn joined_the_list(&self, id: &str) -> Option<Timestamp> {
        let first_list = self.first_list?;
        match self.history.first_offered.get(id) {
            Some(&time) => (time > first_list).then_some(time),
            None => Some(Timestamp::now()),
        }
    }
}

fn is_listed_by_claude(skill: &Skill) -> bool {
    let weight = skill.weight();
    let mut shares = weight.shares().iter();
    shares.any(|share| share.agent == AgentApp::ClaudeCode && share.size.chars > 0)
}
