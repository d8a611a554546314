//! What a skill's trials have found: its figures, and the facts that its verdict turns on.

use std::collections::BTreeSet;

use super::contrast::{Contrast, Ending};
use super::evidence::{Observation, SettledTry};
use super::lift_rule::LiftRule;
use super::measurements::{LiftFigures, Scores};
use super::misfire::Misfires;
use super::sample::Sample;
use super::{EPSILON, EditedPart, ROUND, SamplingPlan};
use crate::base::record::Side;

pub struct Findings<'a> {
    pub rule: &'a dyn LiftRule,
    pub plan: &'a SamplingPlan,
    pub main: Contrast<'a>,
    /// The skill with its body given up front, if it seldom loaded.
    pub preloaded: Option<Contrast<'a>>,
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
    pub fn untried(rule: &'a dyn LiftRule, plan: &'a SamplingPlan) -> Self {
        Self {
            rule,
            plan,
            main: Contrast::new(rule, plan, Side::Profile),
            preloaded: None,
            misfires: Misfires::untried(plan),
            unchecked: Vec::new(),
        }
    }

    pub fn scores(&self) -> Scores {
        let preloaded = self.preloaded.as_ref();
        let preloaded = preloaded.and_then(|contrast| Sample::of(&contrast.trials.scores));
        let mut trigger_trials = 0;
        let mut triggers = 0;
        if self.plan.offered {
            for seen in self.should_trigger_tries().flatten() {
                trigger_trials += 1;
                triggers += usize::from(seen.loaded);
            }
        }
        Scores {
            lift: self.lift_figures(),
            preloaded: preloaded.map(|sample| sample.with),
            triggers,
            trigger_trials,
            misfires: self.misfires.profile.misfires,
            misfire_trials: self.misfires.profile.finished,
        }
    }

    fn lift_figures(&self) -> Option<LiftFigures> {
        let lift = self.main.reading?.lift;
        let interval = lift.interval();
        let steps_a_round = self.plan.scored.len().min(ROUND);
        Some(LiftFigures {
            without: lift.sample.without,
            with: lift.sample.with,
            low: interval.low,
            high: interval.high,
            rounds: lift.sample.steps.div_ceil(steps_a_round),
        })
    }

    pub fn is_cheaper(&self) -> bool {
        matches!(self.rule.thrift(self), Thrift::Shown(_))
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
        self.contrasts()
            .any(|contrast| were_cut(contrast.trials.with()))
    }

    /// What the skill's trials lacked, if that explains why they failed.
    pub fn lacked(&self) -> Option<String> {
        if self.main.ending == Ending::UnmetNeed {
            return Some(self.plan.unmet_needs.join(", "));
        }
        if self.main.reading.is_none() {
            return self.unseen().cloned();
        }
        self.contrasts().find_map(commonly_lacked)
    }

    /// Why some check could not be made.
    pub fn unseen(&self) -> Option<&'a String> {
        let mut finished = self.main.trials.both_sides().flatten();
        finished.find_map(|seen| seen.unseen.as_ref())
    }

    pub fn contrasts(&self) -> impl Iterator<Item = &Contrast<'a>> {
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
fn commonly_lacked(contrast: &Contrast) -> Option<String> {
    let mut failing: Vec<&Observation> = Vec::new();
    let mut harmless = BTreeSet::new();
    for case in &contrast.trials.cases {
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
    if !is_a_third(lacking, failing.len()) {
        return None;
    }
    Some(Vec::from_iter(lacked).join(", "))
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
