//! Which verdicts changed between two runs, and what makes the two hard to compare.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::base::record::{RunSummary, SkillVerdict};

#[derive(Serialize)]
pub struct RunComparison<'a> {
    pub skills: Vec<VerdictChange<'a>>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct VerdictChange<'a> {
    pub skill: &'a str,
    pub before: Option<&'a SkillVerdict>,
    pub after: Option<&'a SkillVerdict>,
    pub changed: bool,
    /// After's lift less before's.
    pub lift_change: Option<f64>,
}

pub fn compare<'a>(before: &'a RunSummary, after: &'a RunSummary) -> RunComparison<'a> {
    let names: BTreeSet<&str> = before
        .skills
        .iter()
        .chain(&after.skills)
        .map(|row| row.skill.as_str())
        .collect();
    let change = |skill| {
        let [before, after] =
            [before, after].map(|run| run.skills.iter().find(|row| row.skill == skill));
        let lift_change = before
            .and_then(|row| row.lift)
            .zip(after.and_then(|row| row.lift))
            .map(|(before, after)| after - before);
        VerdictChange {
            skill,
            before,
            after,
            changed: before.map(|row| row.verdict) != after.map(|row| row.verdict),
            lift_change,
        }
    };
    let skills: Vec<VerdictChange> = names.into_iter().map(change).collect();
    let mut warnings = Vec::new();
    let hash = |row: Option<&'a SkillVerdict>| row?.cases_hash.as_ref();
    let edited: Vec<_> = skills
        .iter()
        .filter(|change| {
            hash(change.before)
                .zip(hash(change.after))
                .is_some_and(|(a, b)| a != b)
        })
        .map(|change| change.skill)
        .collect();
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
    for (which, _) in [("earlier", before), ("later", after)]
        .iter()
        .filter(|(_, run)| run.stopped.is_some())
    {
        warnings
            .push(format!("the {which} run was cut short, so its verdicts are rough; repeat its command to finish it"));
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
    RunComparison { skills, warnings }
}
