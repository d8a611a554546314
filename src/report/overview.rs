//! A run's verdicts, ordered and put in words for a reader.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fmt;

use super::advice::Advice;
use super::commands::{CommandLine, PlaceFlags};
use super::figures::{grouped, percent};
use super::row::VerdictRow;
use crate::base::record::{
    Comparison, ListChange, Reason, RunSummary, SURE, SkillVerdict, Verdict,
};
use crate::base::text::count;
use crate::eval::verdict::question;

pub struct RunOverview<'a> {
    pub summary: &'a RunSummary,
    /// By action, and the heaviest first.
    pub rows: Vec<VerdictRow<'a>>,
}

/// The verdicts of one plugin's skills, summed.
#[derive(Default)]
pub struct PluginTally<'a> {
    pub name: &'a str,
    pub keep: usize,
    pub remove: usize,
    pub unmeasured: usize,
    pub chars: usize,
}

/// The skills that share a verdict.
pub struct VerdictGroup {
    pub verdict: Verdict,
    pub skills: usize,
    pub unsure: usize,
    pub chars: usize,
}

/// What changed since a run on another model.
pub struct ChangesSince<'a> {
    pub earlier: &'a RunSummary,
    /// Before and after.
    pub changed: Vec<(VerdictRow<'a>, VerdictRow<'a>)>,
    pub same: usize,
    /// Skills that only one of the runs measured.
    pub unmatched: usize,
}

impl<'a> RunOverview<'a> {
    pub fn of(summary: &'a RunSummary) -> Self {
        let mut rows: Vec<_> = summary.skills.iter().map(|of| VerdictRow { of }).collect();
        rows.sort_by_key(|row| {
            let of = row.of;
            // What an edit did comes before what to do with the other skills, and the worst of it first.
            let edit = [Verdict::Worse, Verdict::Better, Verdict::Same]
                .map(|verdict| of.verdict != verdict);
            (
                of.reason == Reason::Unchanged,
                edit,
                row.action().map(|_| of.action),
                Reverse(of.weight()),
            )
        });
        Self { summary, rows }
    }

    /// The rows, but for skills that are the same in both versions.
    pub fn changed(&self) -> Vec<VerdictRow<'a>> {
        self.rows
            .iter()
            .copied()
            .filter(|row| row.of.reason != Reason::Unchanged)
            .collect()
    }

    /// Counts the skills that `changed` leaves out.
    pub fn unchanged(&self) -> Option<String> {
        match self.rows.len() - self.changed().len() {
            0 => None,
            unchanged => Some(format!(
                "{} did not change, and cost nothing.",
                count(unchanged, "skill")
            )),
        }
    }

    pub fn advice(&self) -> Vec<Advice<'a>> {
        Advice::on(
            self.summary,
            &Vec::from_iter(self.rows.iter().map(|row| row.of)),
        )
    }

    /// The advice without the remarks, which a page gives with each skill.
    pub fn steps(&self) -> Vec<Advice<'a>> {
        self.advice()
            .into_iter()
            .filter(|advice| !advice.is_remark)
            .collect()
    }

    pub fn save_profile(&self) -> Option<CommandLine> {
        CommandLine::save_profile(self.summary, &PlaceFlags::default())
    }

    pub fn advice_on(&self, row: &VerdictRow<'a>) -> Vec<Advice<'a>> {
        Advice::on(self.summary, &[row.of])
    }

    /// The heaviest first.
    pub fn plugins(&self) -> Vec<PluginTally<'a>> {
        if !question(self.summary.comparison).decides_removal() {
            return Vec::new();
        }
        let mut plugins = BTreeMap::new();
        for row in &self.summary.skills {
            let Some(name) = row.plugin.as_deref() else {
                continue;
            };
            let plugin = plugins.entry(name).or_insert(PluginTally {
                name,
                ..PluginTally::default()
            });
            plugin.chars += row.weight();
            match row.verdict {
                Verdict::Keep => plugin.keep += 1,
                Verdict::Remove => plugin.remove += 1,
                _ => plugin.unmeasured += 1,
            }
        }
        let mut plugins: Vec<_> = plugins.into_values().collect();
        plugins.sort_by_key(|plugin| Reverse(plugin.chars));
        plugins
    }

    /// The confidence under which its verdicts are marked, such as "90%".
    pub fn least_confidence(&self) -> String {
        let rows = self.rows.iter().map(|row| row.of.least_confidence());
        percent(Some(rows.reduce(f64::max).unwrap_or(SURE)))
    }

    /// What to call the baseline and the profile.
    pub fn sides(&self) -> [&'static str; 2] {
        question(self.summary.comparison).side_names()
    }

    pub fn groups(&self) -> Vec<VerdictGroup> {
        let group = |rows: &[VerdictRow]| VerdictGroup {
            verdict: rows[0].of.verdict,
            skills: rows.len(),
            unsure: rows.iter().filter(|row| row.of.is_unsure()).count(),
            chars: rows.iter().map(|row| row.of.weight()).sum(),
        };
        let mut rows = self.rows.clone();
        rows.sort_by_key(|row| row.of.verdict);
        rows.chunk_by(|a, b| a.of.verdict == b.of.verdict)
            .map(group)
            .collect()
    }

    pub fn headline(&self) -> String {
        let rows = self.changed();
        let with = |verdict| rows.iter().filter(|row| row.of.verdict == verdict).count();
        if self.summary.comparison == Comparison::Edit {
            let outcomes = [
                (Verdict::Worse, "worse"),
                (Verdict::Better, "better"),
                (Verdict::Same, "the same"),
                (Verdict::Keep, "new to keep"),
                (Verdict::Remove, "new to remove"),
                (Verdict::Unmeasured, "untested"),
            ];
            let found = outcomes.iter().filter(|(verdict, _)| with(*verdict) > 0);
            let found =
                Vec::from_iter(found.map(|(verdict, words)| format!("{} {words}", with(*verdict))))
                    .join(", ");
            return if rows.is_empty() {
                "No skill changed".to_owned()
            } else {
                format!("{}: {found}", count(rows.len(), "changed skill"))
            };
        }
        let kept = with(Verdict::Keep);
        let measured = rows.len() - with(Verdict::Unmeasured);
        let skills = count(
            measured,
            if measured < rows.len() {
                "measured skill"
            } else {
                "skill"
            },
        );
        match measured {
            0 => "No skill could be measured".to_owned(),
            _ if kept == 1 || measured == 1 => format!("{kept} of {skills} earns its place"),
            _ => format!("{kept} of {skills} earn their place"),
        }
    }

    /// What acting on the verdicts would save.
    pub fn saving(&self) -> Option<String> {
        let leaving = count(self.summary.removable().count(), "skill");
        let promise = |saved: usize, of: usize| {
            format!(
                "Leaving out {leaving} would take {} of {} characters off every turn",
                grouped(saved),
                grouped(of)
            )
        };
        let of_list = |list: &ListChange| {
            format!(
                "{} of {}.{}",
                promise(list.saved(), list.chars_before),
                list.agent,
                list.room_made()
            )
        };
        match &self.summary.lists[..] {
            _ if !question(self.summary.comparison).decides_removal() => None,
            [] => Some(promise(self.summary.saving()?, self.summary.weight()) + "."),
            lists => Some(Vec::from_iter(lists.iter().map(of_list)).join(" ")),
        }
    }

    pub fn spent(&self) -> String {
        let spent = self.summary.spent;
        let input = grouped(spent.input_tokens);
        let output = grouped(spent.output_tokens);
        let calls = if spent.calls == 1 { "call" } else { "calls" };
        format!(
            "{} {calls}, {input} tokens in and {output} out",
            grouped(spent.calls)
        )
    }

    pub fn since(&self, earlier: &'a RunSummary) -> ChangesSince<'a> {
        let measured = |row: &&SkillVerdict| row.verdict != Verdict::Unmeasured;
        let before: HashMap<_, _> = earlier
            .skills
            .iter()
            .filter(measured)
            .map(|of| (&of.skill, VerdictRow { of }))
            .collect();
        let now: Vec<_> = self.rows.iter().filter(|row| measured(&row.of)).collect();
        let pairs: Vec<_> = now
            .iter()
            .filter_map(|row| Some((*before.get(&row.of.skill)?, **row)))
            .collect();
        let unmatched = before.len() + now.len() - 2 * pairs.len().min(before.len());
        let (changed, same): (Vec<_>, Vec<_>) = pairs
            .into_iter()
            .partition(|(a, b)| a.of.verdict != b.of.verdict);
        ChangesSince {
            earlier,
            changed,
            same: same.len(),
            unmatched,
        }
    }
}

impl ChangesSince<'_> {
    pub fn tally(&self) -> String {
        let tally = format!(
            "{} changed and {} did not.",
            count(self.changed.len(), "verdict"),
            self.same
        );
        match self.unmatched {
            0 => tally,
            unmatched => format!(
                "{tally} Only one of the two runs measured {}.",
                count(unmatched, "other skill")
            ),
        }
    }
}

impl fmt::Display for PluginTally<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            keep,
            remove,
            unmeasured,
            chars,
            ..
        } = self;
        write!(
            f,
            "{keep} keep, {remove} remove, {unmeasured} unmeasured; {} characters a turn",
            grouped(chars)
        )
    }
}
