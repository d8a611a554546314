//! Proposes a library that matches a profile.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::plugins::{self, PluginSwitch};
use super::profile::{fixable_caution, missed_cautions};
use crate::base::config::Settings;
use crate::base::record::{Action, Hold, ListChange, Reason, SkillVerdict, Verdict};
use crate::base::text::{shown, some_of};
use crate::eval::decision::{FactFinder, HoldPolicy, Standing, decide};
use crate::eval::results::{LatestVerdict, VerdictIndex};
use crate::history::usage::UsageReport;
use crate::library::{LibraryWithArchive, Profile, Skill};
use crate::upkeep::change::Proposal;

/// What is known of the library's skills, beside the profile.
pub struct SwitchInputs<'a> {
    pub finder: &'a FactFinder<'a>,
    pub verdicts: &'a VerdictIndex,
    pub usage: &'a UsageReport,
    pub settings: &'a Settings,
}

/// What `profile use` would do to each skill.
#[derive(Default, Serialize)]
pub struct ProfileSwitch<'a> {
    pub archive: Vec<&'a str>,
    pub restore: Vec<&'a str>,
    pub plugins: Vec<PluginSwitch<'a>>,
    /// Outside the profile, and staying all the same.
    pub pinned: Vec<&'a str>,
    pub read_only: Vec<&'a str>,
    /// The others that do, each with the reason.
    pub held: BTreeMap<String, Hold>,
    /// Those of the first of `lists`. Where no agent here lists the skills, their descriptions'.
    pub chars_before: usize,
    pub chars_after: usize,
    pub lists: Vec<ListChange>,
    pub warnings: Vec<String>,
}

impl<'a> ProfileSwitch<'a> {
    pub fn to(
        profile: &Profile,
        library: &'a LibraryWithArchive,
        inputs: &SwitchInputs,
    ) -> Result<(Self, Proposal)> {
        ensure!(
            !profile.is_for_trials(),
            "`{}` names `$skill`, which means something only in a trial\n fix: use no-skills, all, or a saved profile",
            profile.name
        );
        ensure!(
            !profile.is_silent_on_skills(),
            "`{}` has only `memory`, which means something only in a trial\n fix: use no-skills, all, or a saved profile",
            profile.name
        );
        let is_in_profile = |skill: &Skill| profile.wants(skill, library.is_archived(&skill.id));
        let mut switch = Self::default();
        for skill in &library.skills {
            if !is_in_profile(skill) && inputs.finder.pinned.contains(&skill.id) {
                switch.pinned.push(&skill.id);
            }
        }
        let held = held_after_all(profile, inputs);
        let wanted = |skill: &Skill| {
            // A skill that another of its name hid from the run is known to the profile by its folder.
            let was_hidden = profile.recorded(&shown(&skill.dir), "verdict").is_some();
            let is_pinned = inputs.finder.pinned.contains(&skill.id);
            is_in_profile(skill) || is_pinned || was_hidden || held.contains_key(&skill.id)
        };
        let mut proposal = switch.move_folders(library, wanted)?;
        // A list of what to keep is the person's own word on plugins too.
        let kept_on = if profile.says_what_to_drop() {
            inputs.finder.busy_plugins.as_slice()
        } else {
            &[]
        };
        switch.plugins =
            PluginSwitch::all(library, kept_on, wanted, |skill| does_harm(profile, skill));
        match plugins::with_switches(&proposal, &switch.plugins, inputs.settings) {
            Ok(with_switches) => proposal = with_switches,
            Err(error) => {
                switch
                    .warnings
                    .push(format!("the plugins are left as they are: {error:#}"));
                switch
                    .read_only
                    .extend(switch.plugins.drain(..).flat_map(|plugin| plugin.disable));
            }
        }
        let mut leaving = Vec::new();
        let mut returning = Vec::new();
        for plugin in &switch.plugins {
            leaving.extend(&plugin.disable);
            returning.extend(&plugin.enable);
        }
        for skill in library.skills.iter().filter(|skill| skill.plugin.is_some()) {
            let id = skill.id.as_str();
            if !wanted(skill) && !leaving.contains(&id) && !switch.read_only.contains(&id) {
                switch.held.insert(skill.id.clone(), Hold::PluginStays);
            }
        }
        switch.held.extend(held);
        proposal.title = switch.title(profile, leaving.len(), returning.len());
        leaving.extend(&switch.archive);
        returning.extend(&switch.restore);
        switch.weigh(library, &leaving, &returning);

        let fixable: Vec<_> = leaving
            .iter()
            .filter_map(|id| fixable_warning(id, profile, inputs.verdicts))
            .collect();
        switch.warnings.extend(fixable.clone());
        switch
            .warnings
            .extend(scope_warnings(profile, library, &leaving));
        // Whoever asks for no skills means those in use too.
        if !Profile::is_built_in(&profile.name) {
            switch
                .warnings
                .extend(missed_cautions(&leaving, inputs.usage, inputs.verdicts));
        }
        let notes: Vec<_> = switch
            .plugins
            .iter()
            .map(PluginSwitch::explained)
            .chain(fixable)
            .collect();
        let note = notes.join("\n");
        if !note.is_empty() {
            proposal.note = Some(note);
        }
        Ok((switch, proposal))
    }

    fn title(&self, profile: &Profile, switched_off: usize, switched_on: usize) -> String {
        let moves = format!(
            "Use the profile {}: archive {}, restore {}",
            profile.name,
            self.archive.len(),
            self.restore.len()
        );
        if self.plugins.is_empty() {
            return moves;
        }
        format!("{moves}, switch off {switched_off} and on {switched_on}")
    }

    fn move_folders(
        &mut self,
        library: &'a LibraryWithArchive,
        wanted: impl Fn(&Skill) -> bool,
    ) -> Result<Proposal> {
        let own = |skills: &'a [Skill], is_wanted: bool| -> Vec<&'a Skill> {
            skills
                .iter()
                .filter(|skill| skill.plugin.is_none() && wanted(skill) == is_wanted)
                .collect()
        };
        let (mut leaving, staying): (Vec<_>, Vec<_>) = own(&library.skills, false)
            .into_iter()
            .partition(|skill| library.can_move(skill) && !library.nested_in(skill).any(&wanted));
        let mut returning = own(&library.archived, true);
        self.archive = ids_of(&leaving);
        self.restore = ids_of(&returning);
        self.read_only = ids_of(&staying);
        // A skill goes before those inside it, which its move takes along.
        leaving.sort_by_key(|skill| &skill.dir);
        returning.sort_by_key(|skill| {
            library
                .last_archived(&skill.id)
                .first()
                .map(|gone| &gone.from)
        });
        let mut proposal = Proposal::new("");
        for skill in leaving {
            proposal.archive(library, skill)?;
        }
        for skill in returning {
            proposal.restore(library, &skill.id)?;
        }
        Ok(proposal)
    }

    fn weigh(&mut self, library: &LibraryWithArchive, leaving: &[&str], returning: &[&str]) {
        let weight = |ids: &[&str]| -> usize {
            library
                .all_skills()
                .filter(|skill| ids.contains(&skill.id.as_str()))
                .map(Skill::chars_per_turn)
                .sum()
        };
        let today: usize = library.skills.iter().map(Skill::chars_per_turn).sum();
        self.lists = library.lists.change(library, leaving, returning);
        if let Some(list) = self.lists.first() {
            self.chars_before = list.chars_before;
            self.chars_after = list.chars_after;
        } else {
            self.chars_before = today;
            self.chars_after = today + weight(returning) - weight(leaving);
        }
    }
}

fn ids_of<'a>(skills: &[&'a Skill]) -> Vec<&'a str> {
    skills.iter().map(|&skill| skill.id.as_str()).collect()
}

/// The library may have changed since the profile was saved, or be a teammate's. So what the profile
/// drops is decided again on today's facts, and this gives the skills that stay though it does not want them.
fn held_after_all(profile: &Profile, inputs: &SwitchInputs) -> BTreeMap<String, Hold> {
    if !profile.says_what_to_drop() {
        return BTreeMap::new();
    }
    let finder = inputs.finder;
    let library = finder.library;
    let mut judged = Vec::new();
    let mut kept_since = Vec::new();
    for skill in &finder.skills {
        let is_archived = library.is_archived(&skill.id);
        let is_wanted = profile.wants(skill, is_archived);
        let is_overturned =
            !is_wanted && !is_archived && was_kept_since(profile, skill, inputs.verdicts);
        if is_overturned {
            kept_since.push(skill.id.clone());
        }
        if is_wanted || is_overturned {
            judged.push(Standing::of(SkillVerdict {
                skill: skill.id.clone(),
                verdict: Verdict::Keep,
                ..SkillVerdict::default()
            }));
        } else if !is_archived {
            judged.push(Standing::of(removal(profile, skill, inputs)));
        }
    }
    let mut standings = finder.whole_library(judged);
    for standing in &mut standings {
        // That it weighs nothing is no reason to overrule the list.
        standing.facts.is_weightless = false;
    }
    decide(&mut standings, &library.plugins, HoldPolicy::default());
    let rows = standings.into_iter().map(|standing| standing.row);
    let mut held: BTreeMap<_, _> = rows
        .filter_map(|row| match row.held? {
            Hold::Earned | Hold::Pinned | Hold::Unmeasured => None,
            hold => Some((row.skill, hold)),
        })
        .collect();
    held.extend(kept_since.into_iter().map(|id| (id, Hold::Earned)));
    held
}

/// Whether a later run on the profile's own model has overturned the verdict on which it drops the skill.
fn was_kept_since(profile: &Profile, skill: &Skill, verdicts: &VerdictIndex) -> bool {
    let field = |name| profile.fields.get(name).and_then(|value| value.text());
    let Some(LatestVerdict { run, row }) = verdicts.get(&skill.id) else {
        return false;
    };
    // The names of runs sort by age.
    let is_later = run.dir.file_name().and_then(|name| name.to_str()) > field("run");
    row.verdict == Verdict::Keep
        && is_later
        && field("model") == Some(run.summary.model.as_str())
        && profile.recorded(&skill.id, "verdict") == Some("remove")
}

/// The verdict on which the profile drops a skill.
fn removal(profile: &Profile, skill: &Skill, inputs: &SwitchInputs) -> SkillVerdict {
    let recorded = |field| profile.recorded(&skill.id, field).map(str::to_owned);
    let mut row = SkillVerdict {
        skill: skill.id.clone(),
        verdict: Verdict::Remove,
        reason: Reason::Harmful,
        firm: true,
        skill_hash: recorded("skill_hash"),
        ..SkillVerdict::default()
    };
    if does_harm(profile, skill) == Some(false) {
        row.reason = Reason::NotNeeded;
    }
    // A teammate who was given only the profile has not changed its cases.
    let owner = skill.case_owner();
    let cases = inputs.finder.cases;
    let never_had_cases = cases.load(owner).is_ok_and(|suite| suite.is_empty())
        && cases.rejected_requests(owner).is_empty()
        && inputs.verdicts.get(&skill.id).is_none();
    if !never_had_cases {
        row.cases_hash = recorded("cases_hash");
    }
    row
}

/// `None` for a profile that was written by hand, and so gives no reasons.
fn does_harm(profile: &Profile, skill: &Skill) -> Option<bool> {
    profile.fields.get("evidence")?;
    let recorded = profile.recorded(&skill.id, "reason").unwrap_or_default();
    let reason = serde_json::from_value::<Reason>(recorded.into());
    Some(reason.is_ok_and(Reason::is_harm))
}

/// By the skill's latest verdict or, where no run is at hand, by the one that the profile recorded.
fn fixable_warning(id: &str, profile: &Profile, verdicts: &VerdictIndex) -> Option<String> {
    if let Some(LatestVerdict { row, .. }) = verdicts.get(id) {
        if row.action != Action::Tune {
            return None;
        }
        let lift = row.preloaded_lift().or(row.lift);
        return Some(fixable_caution(id, &row.reason.to_string(), lift));
    }
    let recorded = |field| profile.recorded(id, field);
    if recorded("action")? != Action::Tune.to_string() {
        return None;
    }
    let lift = recorded("preloaded_lift").or(recorded("lift"));
    let lift = lift.and_then(|lift| lift.parse().ok());
    Some(fixable_caution(id, recorded("reason")?, lift))
}

/// A profile that was saved in one scope says nothing of the skills of another.
fn scope_warnings(
    profile: &Profile,
    library: &LibraryWithArchive,
    leaving: &[&str],
) -> Vec<String> {
    let Some(evidence) = profile.fields.get("evidence") else {
        return Vec::new();
    };
    let is_weighed = |id: &&str| evidence.get(id).is_some();
    let unseen: Vec<_> = leaving
        .iter()
        .copied()
        .filter(|id| !is_weighed(id) && !profile.says_what_to_drop())
        .collect();
    let unread: Vec<_> = library
        .lists
        .outside_the_library()
        .into_iter()
        .filter(is_weighed)
        .collect();
    let mut warnings = Vec::new();
    if !unseen.is_empty() {
        let ids = some_of(&unseen);
        warnings.push(format!("these go although the profile was saved without a look at them: {ids}\n fix: save it again, with the same --scope"));
    }
    if !unread.is_empty() {
        let ids = some_of(&unread);
        warnings.push(format!("the profile also speaks of skills that are not read here, and stay: {ids}\n fix: add --scope all"));
    }
    warnings
}
