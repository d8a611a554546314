//! A run's verdicts, ordered and put in words for a reader.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fmt;

use super::advice::Advice;
use super::commands::{CommandLine, PlaceFlags};
use super::figures::{grouped, percent};
use super::row::VerdictRow;
use crate::base::record::{Comparison, Reason, RunSummary, SURE, SkillVerdict, Verdict};
use crate::base::text::count;
use crate::eval::verdict::question;
use crate::library::is_memory_doc;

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
    pub changed: Vec<ChangedVerdict<'a>>,
    pub same: usize,
    /// Skills that only one of the runs measured.
    pub unmatched: usize,
}

pub struct ChangedVerdict<'a> {
    pub before: VerdictRow<'a>,
    pub after: VerdictRow<'a>,
}

impl<'a> RunOverview<'a> {
    pub fn of(summary: &'a RunSummary) -> Self {
        let mut rows: Vec<_> = summary.skills.iter().map(|of| VerdictRow { of }).collect();
        rows.sort_by_key(|row| {
            let is_unchanged = row.of.reason == Reason::Unchanged;
            // What an edit did comes before what to do with the other skills, and the worst of it first.
            let edit = match row.of.verdict {
                Verdict::Worse => 0,
                Verdict::Better => 1,
                Verdict::Same => 2,
                _ => 3,
            };
            let action = row.action().is_some().then_some(row.of.action);
            (is_unchanged, edit, action, Reverse(row.of.weight()))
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
        if self.rows.len() == self.changed().len() {
            return None;
        }
        let rows = self.rows.iter().map(|row| row.of);
        let unchanged = counted(rows.filter(|row| row.reason == Reason::Unchanged));
        Some(format!("{unchanged} did not change, and cost nothing."))
    }

    pub fn advice(&self) -> Vec<Advice<'a>> {
        let rows: Vec<_> = self.rows.iter().map(|row| row.of).collect();
        Advice::on(self.summary, &rows)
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

    pub fn use_profile(&self) -> CommandLine {
        CommandLine::use_profile(self.summary)
    }

    pub fn unsure(&self) -> usize {
        self.rows.iter().filter(|row| row.of.is_unsure()).count()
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
        if self.summary.comparison == Comparison::Edit {
            self.headline_of_an_edit()
        } else {
            self.headline_of_sure_verdicts()
        }
    }

    fn headline_of_an_edit(&self) -> String {
        const OUTCOMES: [(Verdict, &str); 6] = [
            (Verdict::Worse, "worse"),
            (Verdict::Better, "better"),
            (Verdict::Same, "the same"),
            (Verdict::Keep, "new to keep"),
            (Verdict::Remove, "new to remove"),
            (Verdict::Unmeasured, "untested"),
        ];
        let rows = self.changed();
        if rows.is_empty() {
            return "No skill changed".to_owned();
        }
        let mut found = Vec::new();
        for (verdict, words) in OUTCOMES {
            let alike = rows.iter().filter(|row| row.of.verdict == verdict).count();
            if alike > 0 {
                found.push(format!("{alike} {words}"));
            }
        }
        let skills = count(rows.len(), "changed skill");
        let found = found.join(", ");
        match rows.iter().filter(|row| row.of.is_unsure()).count() {
            0 => format!("{skills}: {found}"),
            unsure => format!("{skills}: {found} ({unsure} unsure)"),
        }
    }

    fn headline_of_sure_verdicts(&self) -> String {
        let mut measured = self.rows.clone();
        measured.retain(|row| row.of.verdict != Verdict::Unmeasured);
        if measured.is_empty() {
            return "No skill could be measured".to_owned();
        }
        let mut sure = measured.clone();
        sure.retain(|row| !row.of.is_unsure());
        if sure.is_empty() {
            return "No verdict is sure yet".to_owned();
        }

        let noun = if sure.iter().all(|row| is_memory_doc(&row.of.skill)) {
            "memory doc"
        } else {
            "skill"
        };
        let skills = if sure.len() < measured.len() {
            format!("{} with a sure verdict", count(sure.len(), noun))
        } else if measured.len() < self.rows.len() {
            count(sure.len(), &format!("measured {noun}"))
        } else {
            count(sure.len(), noun)
        };
        let is_kept = |row: &&VerdictRow| row.of.verdict == Verdict::Keep;
        let kept = sure.iter().filter(is_kept).count();
        if kept == 1 || sure.len() == 1 {
            format!("{kept} of {skills} earns its place")
        } else {
            format!("{kept} of {skills} earn their place")
        }
    }

    /// What acting on the verdicts would save.
    pub fn saving(&self) -> Option<String> {
        let summary = self.summary;
        if !question(summary.comparison).decides_removal() {
            return None;
        }
        let leaving = count(summary.removable().count(), "skill");
        let promise = |saved: usize, of: usize| {
            format!(
                "Leaving out {leaving} would take {} of {} characters off every turn",
                grouped(saved),
                grouped(of)
            )
        };
        if summary.lists.is_empty() {
            return Some(promise(summary.saving()?, summary.weight()) + ".");
        }
        let mut sentences = Vec::new();
        for list in &summary.lists {
            let promise = promise(list.saved(), list.chars_before);
            sentences.push(format!("{promise} of {}.{}", list.agent, list.room_made()));
        }
        Some(sentences.join(" "))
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
        let is_measured = |row: &SkillVerdict| row.verdict != Verdict::Unmeasured;
        let mut unpaired = HashMap::new();
        for of in earlier.skills.iter().filter(|row| is_measured(row)) {
            unpaired.insert(&of.skill, VerdictRow { of });
        }
        let mut changed = Vec::new();
        let mut same = 0;
        let mut new = 0;
        for &after in self.rows.iter().filter(|row| is_measured(row.of)) {
            match unpaired.remove(&after.of.skill) {
                Some(before) if before.of.verdict == after.of.verdict => same += 1,
                Some(before) => changed.push(ChangedVerdict { before, after }),
                None => new += 1,
            }
        }
        ChangesSince {
            earlier,
            changed,
            same,
            unmatched: new + unpaired.len(),
        }
    }
}

impl ChangedVerdict<'_> {
    pub fn has_other_cases(&self) -> bool {
        self.before.of.cases_hash != self.after.of.cases_hash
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

/// Such as "2 skills and 1 memory doc".
pub fn counted<'a>(rows: impl Iterator<Item = &'a SkillVerdict>) -> String {
    let (docs, skills): (Vec<_>, Vec<_>) = rows.partition(|row| is_memory_doc(&row.skill));
    let counted_docs = count(docs.len(), "memory doc");
    let counted_skills = count(skills.len(), "skill");
    if docs.is_empty() {
        counted_skills
    } else if skills.is_empty() {
        counted_docs
    } else {
        format!("{counted_skills} and {counted_docs}")
    }
}
