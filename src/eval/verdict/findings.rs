//! What a skill's trials have found: its figures, and the facts that its verdict turns on.

use std::collections::BTreeSet;

use super::comparison::{Comparison, Ending};
use super::evidence::{Observation, SettledTry};
use super::misfire::Misfires;
use super::reading::Trend;
use super::sample::Sample;
use super::{EPSILON, EditedPart, ROUND, SamplingPlan, cost};
use crate::base::record::{SURE, Side, SkillVerdict};

pub struct Findings<'a> {
    pub plan: &'a SamplingPlan,
    pub main: Comparison<'a>,
    /// The skill with its body given up front, if it seldom loaded.
    pub preloaded: Option<Comparison<'a>>,
    pub misfires: Misfires,
    /// The tries of cases that have no checks.
    pub unchecked: Vec<SettledTry<'a>>,
}

/// Whether a skill that gains nothing earns its place by what it saves.
#[derive(Clone, Copy, PartialEq)]
pub enum Thrift {
    /// It loses nothing and cuts a third of the cost, with this chance.
    Shown(f64),
    /// Its trials cost a third less, and that or its losing nothing is unclear.
    Unclear,
    Absent,
}

impl<'a> Findings<'a> {
    pub fn untried(plan: &'a SamplingPlan) -> Self {
        Self {
            plan,
            main: Comparison::new(plan, Side::Profile),
            preloaded: None,
            misfires: Misfires::untried(plan),
            unchecked: Vec::new(),
        }
    }

    /// A row with the figures, and no verdict yet.
    pub fn measurements(&self) -> SkillVerdict {
        let mut row = SkillVerdict {
            deleted: self.plan.edited == EditedPart::Deleted,
            misfires: self.misfires.profile.misfires,
            misfire_trials: self.misfires.profile.finished,
            ..SkillVerdict::default()
        };
        if let Some(reading) = self.main.reading {
            let sample = reading.lift.sample;
            let interval = reading.lift.interval();
            row.baseline_score = Some(sample.without);
            row.profile_score = Some(sample.with);
            row.lift = Some(sample.lift());
            row.lift_low = Some(interval.low);
            row.lift_high = Some(interval.high);
            row.rounds = sample.steps.div_ceil(self.plan.scored.len().min(ROUND));
        }
        if let Some(preloaded) = &self.preloaded {
            row.preloaded_score = Sample::of(&preloaded.trials.scores).map(|sample| sample.with);
        }
        if self.plan.offered {
            for seen in self.should_trigger_tries().flatten() {
                row.trigger_trials += 1;
                row.triggers += usize::from(seen.loaded);
            }
        }
        if row.trigger_trials > 0 {
            row.trigger_rate = Some(row.triggers as f64 / row.trigger_trials as f64);
        }
        row
    }

    pub fn thrift(&self) -> Thrift {
        let Some(reading) = self.main.reading else {
            return Thrift::Absent;
        };
        // Giving up early is cheap too.
        let fails = reading.trend == Trend::Loses || self.never_passes();
        if fails || self.plan.kind.compares_versions() {
            return Thrift::Absent;
        }
        let Some(cheaper) = cost::chance_cheaper(&self.main.trials) else {
            return Thrift::Absent;
        };
        let no_loss = self.main.chance_of_no_loss().unwrap_or_default();
        let loses_nothing = reading.lift.sample.lift() >= -EPSILON || no_loss >= SURE;
        if loses_nothing && cheaper >= SURE {
            Thrift::Shown(cheaper.min(no_loss))
        } else {
            Thrift::Unclear
        }
    }

    pub fn is_cheaper(&self) -> bool {
        matches!(self.thrift(), Thrift::Shown(_))
    }

    /// Whether both sides score 10% or less.
    pub fn never_passes(&self) -> bool {
        self.main.reading.is_none_or(|reading| {
            let sample = reading.lift.sample;
            sample.without.max(sample.with) <= 0.1 + EPSILON
        })
    }

    /// Whether the baseline scores 90% or more.
    pub fn passes_without(&self) -> bool {
        self.main
            .reading
            .is_some_and(|reading| reading.lift.sample.without >= 0.9 - EPSILON)
    }

    /// Whether a scored trial saw what was edited.
    pub fn saw_edit(&self) -> bool {
        let is_plain_to_all = matches!(
            self.plan.edited,
            EditedPart::Surroundings | EditedPart::Deleted
        );
        is_plain_to_all
            || self
                .main
                .trials
                .both_sides()
                .flatten()
                .any(|seen| seen.saw_edit)
    }

    pub fn skill_was_cut(&self) -> bool {
        self.comparisons()
            .any(|comparison| were_cut(comparison.trials.with()))
    }

    /// What the skill's trials lacked, if that explains why they failed.
    pub fn lacked(&self) -> Option<String> {
        if self.main.ending == Ending::UnmetNeed {
            return Some(self.plan.unmet_needs.join(", "));
        }
        if self.main.reading.is_none() {
            return self.unseen().cloned();
        }
        self.comparisons().find_map(commonly_lacked)
    }

    /// Why some check could not be made.
    pub fn unseen(&self) -> Option<&'a String> {
        let mut finished = self.main.trials.both_sides().flatten();
        finished.find_map(|seen| seen.unseen.as_ref())
    }

    pub fn comparisons(&self) -> impl Iterator<Item = &Comparison<'a>> {
        [&self.main].into_iter().chain(&self.preloaded)
    }

    /// Those with the skill on offer.
    pub fn should_trigger_tries(&self) -> impl Iterator<Item = SettledTry<'a>> {
        self.main
            .trials
            .with()
            .chain(self.unchecked.iter().copied())
    }
}

/// What a third of the skill's failing trials lacked. A stray "command not found" explains nothing,
/// nor does one that a passing trial met too.
fn commonly_lacked(comparison: &Comparison) -> Option<String> {
    let mut failing: Vec<&Observation> = Vec::new();
    let mut harmless = BTreeSet::new();
    for case in &comparison.trials.cases {
        let passes = |seen| case.score(Some(seen)) == Some(1.0);
        for &seen in case.without.iter().chain(&case.with).flatten() {
            if passes(seen) {
                harmless.extend(&seen.lacked);
            }
        }
        failing.extend(case.with.iter().flatten().filter(|&&seen| !passes(seen)));
    }
    let mut lacking = 0;
    let mut lacked = BTreeSet::new();
    for seen in &failing {
        let telling = seen.lacked.iter().filter(|what| !harmless.contains(what));
        let telling: Vec<&str> = telling.map(String::as_str).collect();
        lacking += usize::from(!telling.is_empty());
        lacked.extend(telling);
    }
    is_a_third(lacking, failing.len()).then(|| Vec::from_iter(lacked).join(", "))
}

/// Whether a third or more of the trials hit a turn or token limit.
pub fn were_cut<'a>(tries: impl Iterator<Item = SettledTry<'a>>) -> bool {
    let mut cut = 0;
    let mut all = 0;
    for seen in tries.flatten() {
        cut += usize::from(seen.cut);
        all += 1;
    }
    is_a_third(cut, all)
}

fn is_a_third(part: usize, all: usize) -> bool {
    part > 0 && 3 * part >= all
}
