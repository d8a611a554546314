//! Whether each skill goes or stays. The table, the pages, `profile` and `tidy` all ask here.

mod action;
mod facts;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use crate::base::record::{Hold, SkillVerdict, Verdict};
use crate::library::{Plugin, is_memory_doc};

pub use facts::{FactFinder, SkillFacts, Standing};

/// What a person may change about the decision.
#[derive(Clone, Copy, Default)]
pub struct HoldPolicy {
    /// Hold no skill for being unmeasured, in doubt, fixable or weightless, or for its plugin's other parts.
    pub strict: bool,
    /// Hold the fixable skills even so.
    pub fixable: bool,
    /// `None` leaves each row with what its run was given.
    pub min_confidence: Option<f64>,
}

/// Sets `held` and `action` in every row. A skill stays for a reason of its own, or for the sake
/// of one that does, so `standings` should be the whole library.
pub fn decide(standings: &mut [Standing], plugins: &[Plugin], policy: HoldPolicy) {
    for Standing { row, facts } in standings.iter_mut() {
        row.min_confidence = policy.min_confidence.or(row.min_confidence);
        row.held = own_reason_to_stay(row, facts, policy);
    }
    // Each skill that is held may need others in turn.
    while hold_what_is_needed(standings)
        || hold_with_their_plugins(standings, plugins, policy)
        || hold_one_uncovered(standings)
    {}
    for Standing { row, .. } in standings {
        row.required = row.held == Some(Hold::Required);
        row.action = action::of(row);
        row.is_undecided = false;
    }
}

/// As `decide`, where nothing is known of the library but these rows.
pub fn decide_alone(rows: &mut Vec<SkillVerdict>, policy: HoldPolicy) {
    let mut standings: Vec<_> = rows.drain(..).map(Standing::of).collect();
    decide(&mut standings, &[], policy);
    rows.extend(standings.into_iter().map(|standing| standing.row));
}

fn own_reason_to_stay(row: &SkillVerdict, facts: &SkillFacts, policy: HoldPolicy) -> Option<Hold> {
    let is_idle = facts.is_idle == Some(true);
    let is_fixable = row.verdict == Verdict::Remove && row.helps && !row.name_only;
    match row.verdict {
        Verdict::Keep | Verdict::Better | Verdict::Same => Some(Hold::Earned),
        // It is the edit that goes, and not the skill.
        Verdict::Worse => Some(Hold::Earned),
        _ if is_memory_doc(&row.skill) => Some(Hold::MemoryDoc),
        _ if row.pinned => Some(Hold::Pinned),
        _ if row.archived && facts.is_untried => None,
        _ if facts.is_idle == Some(false) => Some(Hold::NotIdle),
        _ if policy.strict => (policy.fixable && is_fixable).then_some(Hold::Fixable),
        // With no verdict to go by, the logs decide.
        Verdict::Unmeasured if is_idle => None,
        Verdict::Unmeasured => Some(Hold::Unmeasured),
        _ if facts.outdated.is_some() => facts.outdated,
        _ if facts.is_weightless && !is_idle => Some(Hold::Weightless),
        _ if is_fixable => Some(Hold::Fixable),
        _ if row.helps => Some(Hold::NameOnly),
        _ if !row.firm => Some(Hold::NotFirm),
        _ if row.lacks_confidence() => Some(Hold::Unsure),
        Verdict::Remove => None,
    }
}

/// A skill was measured with those that it needs, so they stay for as long as it does.
fn hold_what_is_needed(standings: &mut [Standing]) -> bool {
    let needed: BTreeSet<String> = staying(standings)
        .flat_map(|standing| standing.facts.needs.clone())
        .collect();
    let mut has_held = false;
    for Standing { row, facts } in standings {
        if !row.stays() && (facts.is_needed_by_setup || needed.contains(&row.skill)) {
            row.held = Some(Hold::Required);
            has_held = true;
        }
    }
    has_held
}

/// A denied skill stays in Claude Code's list, and costs a turn whenever the model asks for it.
/// So while a plugin is on, only a skill that does harm is worth denying.
fn hold_with_their_plugins(
    standings: &mut [Standing],
    plugins: &[Plugin],
    policy: HoldPolicy,
) -> bool {
    let plugin_of = |standing: &Standing| standing.row.plugin.clone();
    let with_skills: BTreeSet<_> = standings.iter().filter_map(plugin_of).collect();
    let keeps_it_on = |it: &&Standing| it.row.stays() || it.facts.is_plugin_busy && !policy.strict;
    let keepers = standings.iter().filter(keeps_it_on);
    let wanted: BTreeSet<_> = keepers.filter_map(plugin_of).collect();
    let needed = Plugin::needed_by(plugins, |plugin| {
        wanted.contains(&plugin.name) || plugin.is_on && !with_skills.contains(&plugin.name)
    });

    let mut has_held = false;
    for Standing { row, facts } in standings {
        let Some(plugin) = &row.plugin else {
            continue;
        };
        if row.held.is_some() || row.reason.is_harm() || row.archived && facts.is_untried {
            continue;
        }
        if needed.contains(plugin.as_str()) {
            row.held = Some(Hold::Required);
        } else if wanted.contains(plugin) {
            row.held = Some(Hold::PluginStays);
        }
        has_held |= row.held.is_some();
    }
    has_held
}

/// Two skills that stand in for each other are each not needed, but one of them is. The one that
/// does the most for others is held first, which may spare the rest.
fn hold_one_uncovered(standings: &mut [Standing]) -> bool {
    let stays: BTreeSet<_> = staying(standings).map(|it| it.row.skill.clone()).collect();
    let mut requests_taken = HashMap::<String, usize>::new();
    for (taker, times) in standings.iter().flat_map(|it| &it.row.taken_by) {
        *requests_taken.entry(taker.clone()).or_default() += times;
    }
    let is_uncovered = |it: &&mut Standing| {
        it.row.held.is_none() && it.facts.stand_ins.iter().any(|id| !stays.contains(id))
    };
    let best = standings.iter_mut().filter(is_uncovered).min_by_key(|it| {
        let taken = requests_taken.get(&it.row.skill).copied();
        (Reverse(taken), it.row.chars_per_turn)
    });
    let Some(best) = best else {
        return false;
    };
    best.row.held = Some(Hold::Uncovered);
    true
}

fn staying(standings: &[Standing]) -> impl Iterator<Item = &Standing> {
    standings.iter().filter(|standing| standing.row.stays())
}

#[cfg(test)]
mod tests;
