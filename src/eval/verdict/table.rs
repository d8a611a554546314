//! The table of verdicts: the first row that fits.

use std::collections::BTreeSet;

use super::comparison::{Comparison, Ending};
use super::evidence::{Observation, SettledTry};
use super::misfire::Misfires;
use super::reading::Trend;
use super::sample::Sample;
use super::{ROUND, SamplingPlan, unscored};
use crate::base::record::{Doubt, Reason, SkillVerdict, Verdict};

/// Allows for 0.9 and 0.1 not being exact in binary.
const EPSILON: f64 = 1e-9;

/// What a skill's trials have found.
pub struct Findings<'a> {
    pub plan: &'a SamplingPlan,
    pub main: Comparison<'a>,
    /// The skill with its body given up front, if it seldom loaded.
    pub preloaded: Option<Comparison<'a>>,
    pub misfires: Misfires,
    /// The tries of cases that have no checks.
    pub unchecked: Vec<SettledTry<'a>>,
}

impl<'a> Findings<'a> {
    pub fn verdict(&self, lacks_trials: bool) -> SkillVerdict {
        let mut row = self.measurements();
        let lacked = self.lacked();
        (row.verdict, row.reason) = self.first_fit(&row, lacked.is_some());
        row.detail = lacked.filter(|_| row.reason == Reason::CannotRun);
        if row.verdict != Verdict::Unmeasured {
            row.helps = self
                .comparisons()
                .any(|comparison| comparison.trend() == Some(Trend::Gains));
            row.confidence = self.confidence(row.reason);
            row.doubts = self.doubts(&row, lacks_trials).into_iter().collect();
            row.firm = row.doubts.is_empty();
            row.detail = self
                .unseen()
                .cloned()
                .filter(|_| row.doubts.contains(&Doubt::Checks));
        }
        row
    }

    fn measurements(&self) -> SkillVerdict {
        let lift = self.main.reading.map(|reading| reading.lift);
        let offered = || {
            self.should_trigger_tries()
                .flatten()
                .filter(|_| self.plan.offered)
        };
        let (triggers, trigger_trials) = (
            offered().filter(|seen| seen.loaded).count(),
            offered().count(),
        );
        let preloaded = self
            .preloaded
            .as_ref()
            .and_then(|preloaded| Sample::of(&preloaded.trials.scores));
        SkillVerdict {
            baseline_score: lift.map(|lift| lift.sample.without),
            profile_score: lift.map(|lift| lift.sample.with),
            lift: lift.map(|lift| lift.sample.lift()),
            lift_low: lift.map(|lift| lift.interval().0),
            lift_high: lift.map(|lift| lift.interval().1),
            preloaded_score: preloaded.map(|sample| sample.with),
            trigger_rate: (trigger_trials > 0).then(|| triggers as f64 / trigger_trials as f64),
            triggers,
            trigger_trials,
            misfires: self.misfires.profile.misfires,
            misfire_trials: self.misfires.profile.finished,
            rounds: lift.map_or(0, |lift| {
                lift.sample
                    .steps
                    .div_ceil(self.plan.scored.len().min(ROUND))
            }),
            ..SkillVerdict::default()
        }
    }

    fn first_fit(&self, row: &SkillVerdict, lacked: bool) -> (Verdict, Reason) {
        use Verdict::{Better, Keep, Remove, Same, Unmeasured, Worse};
        let is_edit = self.plan.kind.compares_versions();
        let (good, level, bad) = if is_edit {
            (Better, Same, Worse)
        } else {
            (Keep, Remove, Remove)
        };
        // A stray misfire must not put a doubt on a removal that harm has decided.
        let is_plain_harm =
            !is_edit && self.main.trend() == Some(Trend::Loses) && !lacked && !self.skill_was_cut();
        if self.misfires.are_too_many() && !(is_plain_harm && self.misfires.are_few()) {
            return (bad, Reason::Misfires);
        }
        let Some(trend) = self.main.trend() else {
            return (Unmeasured, self.why_unscored());
        };
        let (without, with) = (
            row.baseline_score.unwrap_or(0.0),
            row.profile_score.unwrap_or(0.0),
        );
        let never_passes = without.max(with) <= 0.1 + EPSILON;
        let preloaded = self
            .preloaded
            .as_ref()
            .filter(|preloaded| preloaded.trend() == Some(Trend::Gains));
        let (verdict, reason) = match trend {
            Trend::Gains if were_cut(self.main.trials.without()) => (Unmeasured, Reason::Limits),
            Trend::Gains => (good, Reason::Improves),
            _ if lacked => (Unmeasured, Reason::CannotRun),
            _ if self.skill_was_cut() && (!is_edit || trend == Trend::Loses || never_passes) => {
                (Unmeasured, Reason::Limits)
            }
            Trend::Loses => (bad, Reason::Harmful),
            _ if self.misfires.have_stopped() => (Better, Reason::StopsMisfiring),
            _ if preloaded.is_some_and(|it| were_cut(it.trials.without())) => {
                (Unmeasured, Reason::Limits)
            }
            _ if preloaded.is_some() => (Remove, Reason::UnderTriggers),
            _ if without >= 0.9 - EPSILON && !is_edit => (Remove, Reason::NotNeeded),
            _ if never_passes => (Unmeasured, Reason::NeverPasses),
            _ => (level, Reason::NoGain),
        };
        // An outage must not pass a skill that would have misfired.
        let must_nots_failed =
            self.misfires.profile.failed > 0 && self.misfires.profile.finished == 0;
        if must_nots_failed && matches!(verdict, Keep | Better | Same) {
            (Unmeasured, Reason::Errors)
        } else {
            (verdict, reason)
        }
    }

    fn skill_was_cut(&self) -> bool {
        self.comparisons()
            .any(|comparison| were_cut(comparison.trials.with()))
    }

    fn why_unscored(&self) -> Reason {
        let (trials, must_nots) = (&self.main.trials, self.misfires.profile);
        let scored_tries = || trials.without().chain(trials.with());
        let has_ended = self.main.ending == Ending::Done;
        let all_failed = self.should_trigger_tries().count() + must_nots.failed > 0
            && self.should_trigger_tries().flatten().count() + must_nots.finished == 0;
        if self.main.ending == Ending::UnmetNeed {
            Reason::CannotRun
        } else if all_failed || has_ended && scored_tries().any(|seen| seen.is_none()) {
            Reason::Errors
        } else if !has_ended {
            Reason::Budget
        } else if self.unseen().is_some() {
            Reason::CannotRun
        } else if unscored::is_all_unscored(trials) {
            Reason::NoChecks
        } else if !self.plan.scored.is_empty() {
            Reason::Limits
        } else if self.plan.unchecked.is_empty() {
            Reason::NoCases
        } else {
            Reason::NoChecks
        }
    }

    /// What the skill's failing trials lacked, if that was common enough to explain them. A stray
    /// "command not found" is not, nor is one that a passing trial met too.
    fn lacked(&self) -> Option<String> {
        if self.main.ending == Ending::UnmetNeed {
            return Some(self.plan.unmet_needs.join(", "));
        }
        if self.main.reading.is_none() {
            return self.unseen().cloned();
        }
        self.comparisons().find_map(|comparison| {
            let cases = comparison.trials.cases.iter();
            let tries = cases.clone().flat_map(|case| {
                case.with
                    .iter()
                    .filter(|&&seen| case.score(seen) < Some(1.0))
            });
            let failing: Vec<&Observation> = tries.flatten().copied().collect();
            let passing = cases.flat_map(|case| {
                case.without
                    .iter()
                    .chain(&case.with)
                    .filter(|&&seen| case.score(seen) == Some(1.0))
            });
            let harmless: BTreeSet<&String> =
                passing.flatten().flat_map(|seen| &seen.lacked).collect();
            let lacks =
                |seen: &&'a Observation| seen.lacked.iter().filter(|what| !harmless.contains(what));
            let lacking = failing
                .iter()
                .filter(|seen| lacks(seen).next().is_some())
                .count();
            let what: BTreeSet<&str> = failing.iter().flat_map(lacks).map(String::as_str).collect();
            (lacking > 0 && 3 * lacking >= failing.len()).then(|| Vec::from_iter(what).join(", "))
        })
    }

    /// Why some check could not be made.
    fn unseen(&self) -> Option<&'a String> {
        self.main
            .trials
            .with()
            .chain(self.main.trials.without())
            .flatten()
            .find_map(|seen| seen.unseen.as_ref())
    }

    fn confidence(&self, reason: Reason) -> Option<f64> {
        match reason {
            Reason::Misfires => None,
            Reason::UnderTriggers => self.preloaded.as_ref()?.confidence(),
            _ => self
                .comparisons()
                .filter_map(Comparison::confidence)
                .reduce(f64::min),
        }
    }

    fn doubts(&self, row: &SkillVerdict, lacks_trials: bool) -> BTreeSet<Doubt> {
        let mut doubts = BTreeSet::new();
        let mut doubt = |doubt, applies: bool| doubts.extend(applies.then_some(doubt));
        doubt(
            Doubt::FewMisfires,
            row.reason != Reason::Harmful && self.misfires.are_few(),
        );
        if row.reason == Reason::Misfires {
            doubt(
                Doubt::FewCases,
                self.plan.scored.len() + self.plan.unchecked.len() < 2,
            );
            // Whether to tune it or to archive it turns on a lift that faults may have hidden.
            if !row.helps && !self.plan.scored.is_empty() && !self.plan.kind.compares_versions() {
                let is_cut_short = self.main.ending == Ending::WantsTrials;
                let could_flip = self.main.doubts().any(|doubt| doubt == Doubt::Errors);
                doubt(Doubt::CutShort, is_cut_short);
                doubt(
                    Doubt::Errors,
                    !is_cut_short && (could_flip || self.skill_was_cut()),
                );
            }
            return doubts;
        }
        // The check that could not be made may be the one that the skill is for.
        let shows_no_gain = row.verdict == Verdict::Remove
            && matches!(row.reason, Reason::NotNeeded | Reason::NoGain);
        doubt(Doubt::Checks, shows_no_gain && self.unseen().is_some());
        doubt(
            Doubt::Checks,
            unscored::could_overturn(&self.main.trials, row.verdict, self.plan.rule.min_lift),
        );
        doubt(
            Doubt::FewCases,
            self.main
                .reading
                .is_some_and(|reading| reading.lift.sample.cases < 2),
        );
        doubt(
            Doubt::CutShort,
            self.misfires.is_waiting || row.reason != Reason::Improves && lacks_trials,
        );
        if row.verdict != Verdict::Remove && row.verdict != Verdict::Worse && self.plan.offered {
            doubt(Doubt::NoMustNot, row.misfire_trials == 0);
            doubt(Doubt::Errors, self.misfires.may_be_hidden());
        }
        doubts.extend(self.comparisons().flat_map(Comparison::doubts));
        doubts
    }

    fn comparisons(&self) -> impl Iterator<Item = &Comparison<'a>> {
        [&self.main].into_iter().chain(&self.preloaded)
    }

    /// Those with the skill on offer.
    fn should_trigger_tries(&self) -> impl Iterator<Item = SettledTry<'a>> {
        self.main
            .trials
            .with()
            .chain(self.unchecked.iter().copied())
    }
}

/// Whether a third or more of the trials hit a turn or token limit.
fn were_cut<'a>(tries: impl Iterator<Item = SettledTry<'a>>) -> bool {
    let (cut, all) = tries.flatten().fold((0, 0), |(cut, all), seen| {
        (cut + usize::from(seen.cut), all + 1)
    });
    cut > 0 && 3 * cut >= all
}
