//! Proposes a library that matches a profile.

use anyhow::{Result, ensure};
use serde::Serialize;

use super::plugins::{self, PluginSwitch};
use super::profile::fixable_caution;
use crate::base::config::Settings;
use crate::base::record::{Action, ListChange};
use crate::base::text::{shown, some_of};
use crate::eval::results::{LatestVerdict, VerdictIndex};
use crate::library::{LibraryWithArchive, Profile, Skill};
use crate::upkeep::change::{Pins, Proposal};

/// What `profile use` would do to each skill.
#[derive(Default, Serialize)]
pub struct ProfileSwitch<'a> {
    pub archive: Vec<&'a str>,
    pub restore: Vec<&'a str>,
    pub plugins: Vec<PluginSwitch<'a>>,
    /// Outside the profile, and staying all the same.
    pub pinned: Vec<&'a str>,
    pub read_only: Vec<&'a str>,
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
        verdicts: &VerdictIndex,
        settings: &Settings,
    ) -> Result<(Self, Proposal)> {
        ensure!(
            !profile.is_for_trials(),
            "`{}` names `$skill`, which means something only in a trial\n fix: use no-skills, all, or a saved profile",
            profile.name
        );
        let (mut switch, pins) = (Self::default(), Pins::read(&settings.workspace)?);
        for skill in &library.skills {
            if !profile.includes(skill, None) && pins.holds(skill)? {
                switch.pinned.push(&skill.id);
            }
        }
        let pinned = switch.pinned.clone();
        // A skill that another of its name hid from the run is known to the profile by its folder.
        let was_hidden = |skill: &Skill| {
            profile
                .fields
                .get("evidence")
                .is_some_and(|all| all.get(&shown(&skill.dir)).is_some())
        };
        let wanted = |skill: &Skill| {
            profile.includes(skill, None)
                || pinned.contains(&skill.id.as_str())
                || was_hidden(skill)
        };
        let mut proposal = switch.move_folders(library, wanted)?;
        switch.plugins = PluginSwitch::all(library, wanted);
        match plugins::with_switches(&proposal, &switch.plugins, settings) {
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
        let leaving: Vec<_> = switch
            .plugins
            .iter()
            .flat_map(|plugin| &plugin.disable)
            .chain(&switch.archive)
            .copied()
            .collect();
        let returning: Vec<_> = switch
            .plugins
            .iter()
            .flat_map(|plugin| &plugin.enable)
            .chain(&switch.restore)
            .copied()
            .collect();
        switch.weigh(library, &leaving, &returning);
        let fixable: Vec<_> = leaving
            .iter()
            .filter_map(|id| fixable_warning(id, profile, verdicts))
            .collect();
        switch.warnings.extend(fixable.clone());
        switch
            .warnings
            .extend(scope_warnings(profile, library, &leaving));

        let (archive, restore) = (switch.archive.len(), switch.restore.len());
        proposal.title = format!(
            "Use the profile {}: archive {archive}, restore {restore}",
            profile.name
        );
        if !switch.plugins.is_empty() {
            proposal.title += &format!(
                ", switch off {} and on {}",
                leaving.len() - archive,
                returning.len() - restore
            );
        }
        let notes: Vec<_> = switch
            .plugins
            .iter()
            .map(PluginSwitch::explained)
            .chain(fixable)
            .collect();
        proposal.note = Some(notes.join("\n")).filter(|note| !note.is_empty());
        Ok((switch, proposal))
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
        [self.archive, self.restore, self.read_only] = [&leaving, &returning, &staying]
            .map(|skills| skills.iter().map(|&skill| skill.id.as_str()).collect());
        // A skill goes before those inside it, which its move takes along.
        leaving.sort_by_key(|skill| &skill.dir);
        returning.sort_by_key(|skill| {
            library
                .last_archived(&skill.id)
                .first()
                .map(|gone| &gone.from)
        });
        let mut proposal = Proposal::new("");
        leaving
            .iter()
            .try_for_each(|skill| proposal.archive(library, skill))?;
        returning
            .iter()
            .try_for_each(|skill| proposal.restore(library, &skill.id))?;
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
        (self.chars_before, self.chars_after) = match self.lists.first() {
            Some(list) => (list.chars_before, list.chars_after),
            None => (today, today + weight(returning) - weight(leaving)),
        };
    }
}

/// By the skill's latest verdict or, where no run is at hand, by the one that the profile recorded.
fn fixable_warning(id: &str, profile: &Profile, verdicts: &VerdictIndex) -> Option<String> {
    if let Some(LatestVerdict { row, .. }) = verdicts.get(id) {
        let caution = || {
            fixable_caution(
                id,
                &row.reason.to_string(),
                row.preloaded_lift().or(row.lift),
            )
        };
        return (row.action == Action::Tune).then(caution);
    }
    let recorded = |field| profile.fields.get("evidence")?.get(id)?.get(field)?.text();
    let lift = recorded("preloaded_lift")
        .or(recorded("lift"))
        .and_then(|lift| lift.parse().ok());
    (recorded("action")? == Action::Tune.to_string()).then_some(fixable_caution(
        id,
        recorded("reason")?,
        lift,
    ))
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
        .filter(|id| !is_weighed(id))
        .collect();
    let unread: Vec<_> = library
        .lists
        .outside_the_library()
        .into_iter()
        .filter(is_weighed)
        .collect();
    let warnings = [
        (
            unseen,
            "these go although the profile was saved without a look at them",
            "save it again, with the same --scope",
        ),
        (
            unread,
            "the profile also speaks of skills that are not read here, and stay",
            "add --scope all",
        ),
    ];
    let given = warnings.into_iter().filter(|(ids, ..)| !ids.is_empty());
    given
        .map(|(ids, what, fix)| format!("{what}: {}\n fix: {fix}", some_of(&ids)))
        .collect()
}
