//! Which verdicts changed between two runs, and what makes the two hard to compare.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::base::record::{Comparison, Reason, RunSummary, SkillVerdict, Verdict};

#[derive(Serialize)]
pub struct VerdictChange<'a> {
    pub skill: &'a str,
    pub before: Option<&'a SkillVerdict>,
    pub after: Option<&'a SkillVerdict>,
    /// Both runs measured it, and asked the same of it.
    pub compared: bool,
    /// It was compared, and the verdicts differ.
    pub changed: bool,
    /// After's lift less before's.
    pub lift_change: Option<f64>,
}

impl<'a> VerdictChange<'a> {
    fn of(skill: &'a str, earlier: &'a RunSummary, later: &'a RunSummary) -> Self {
        let mut change = Self {
            skill,
            before: earlier.skills.iter().find(|row| row.skill == skill),
            after: later.skills.iter().find(|row| row.skill == skill),
            compared: false,
            changed: false,
            lift_change: None,
        };
        if let Some((before, after)) = change.before.zip(change.after) {
            change.compared = question(before).is_some() && question(before) == question(after);
            change.changed = change.compared && before.verdict != after.verdict;
            change.lift_change = before
                .lift
                .zip(after.lift)
                .map(|(before, after)| after - before);
        }
        change
    }

    fn has_other_cases(&self) -> bool {
        let hash = |row: Option<&'a SkillVerdict>| row?.cases_hash.as_ref();
        let hashes = hash(self.before).zip(hash(self.after));
        hashes.is_some_and(|(before, after)| before != after)
    }
}

#[derive(Serialize)]
pub struct RunChanges<'a> {
    pub skills: Vec<VerdictChange<'a>>,
    pub warnings: Vec<String>,
}

pub fn compare<'a>(before: &'a RunSummary, after: &'a RunSummary) -> RunChanges<'a> {
    let rows = before.skills.iter().chain(&after.skills);
    let names: BTreeSet<&str> = rows.map(|row| row.skill.as_str()).collect();
    let skills: Vec<_> = names
        .into_iter()
        .map(|skill| VerdictChange::of(skill, before, after))
        .collect();
    let warnings = warnings(before, after, &skills);
    RunChanges { skills, warnings }
}

/// What the row's trials answered. `None` if they answered nothing.
fn question(row: &SkillVerdict) -> Option<Comparison> {
    match row.verdict {
        Verdict::Unmeasured => None,
        Verdict::Same if row.reason == Reason::Unchanged => None,
        Verdict::Keep | Verdict::Remove => Some(Comparison::Keep),
        Verdict::Better | Verdict::Same | Verdict::Worse => Some(Comparison::Edit),
    }
}

fn warnings(before: &RunSummary, after: &RunSummary, skills: &[VerdictChange]) -> Vec<String> {
    let mut warnings = Vec::new();
    let edited = skills.iter().filter(|change| change.has_other_cases());
    let edited: Vec<_> = edited.map(|change| change.skill).collect();
    if !edited.is_empty() {
        warnings.push(format!(
            "the cases differ between the runs, so a change may be theirs and not the model's: {}",
            edited.join(", ")
        ));
    }
    if before.judge != after.judge && before.judged && after.judged {
        warnings.push(format!(
            "the judges differ ({} and {}), and a judge's drift is not a skill's change; repeat the later run with --judge {}, which reuses its trials",
            before.judge, after.judge, before.judge
        ));
    }
    for (which, run) in [("earlier", before), ("later", after)] {
        if run.stopped.is_some() {
            warnings.push(format!(
                "the {which} run was cut short, so its verdicts are rough; repeat its command to finish it"
            ));
        }
    }
    for (what, first, second) in [
        ("agents", &before.agent, &after.agent),
        ("baselines", &before.baseline, &after.baseline),
        ("profiles", &before.profile, &after.profile),
    ] {
        if first != second {
            warnings.push(format!("the {what} differ ({first} and {second})"));
        }
    }
    warnings
}
