//! One skill's verdict, put in words and figures for a reader.

use super::figures::{self, grouped, percent, points, share};
use super::use_cost::UseCost;
use crate::base::record::{Reason, SkillVerdict, Verdict};
use crate::base::text::count;

/// How much of a detail the advice quotes.
pub const REMARK_CHARS: usize = 400;

#[derive(Clone, Copy)]
pub struct VerdictRow<'a> {
    pub of: &'a SkillVerdict,
}

impl VerdictRow<'_> {
    pub fn rank(&self) -> u8 {
        match self.of.verdict {
            Verdict::Keep | Verdict::Better => 0,
            Verdict::Same => 1,
            Verdict::Remove | Verdict::Worse => 2,
            Verdict::Unmeasured => 3,
        }
    }

    /// The id of its place on the page. Names hold characters that an id should not.
    pub fn anchor(&self) -> String {
        format!("skill-{}", &crate::base::text::digest(&self.of.skill)[..10])
    }

    pub fn why(&self) -> &'static str {
        match self.of.reason {
            Reason::Improves => "Improves the answers",
            Reason::Cheaper => "Does as well for less",
            Reason::Routed => "Only its loading was measured",
            Reason::NotSeen => "No trial saw the edit",
            Reason::StopsMisfiring => "No longer misfires",
            Reason::Misfires => "Loads when it must not",
            Reason::Harmful => "Makes answers worse",
            Reason::UnderTriggers => "Helps, but seldom loads",
            Reason::NotNeeded => "The model passes without it",
            Reason::Unchanged => "Both versions are the same",
            Reason::NoGain => "No clear gain",
            Reason::NeverPasses => "Fails on both sides",
            Reason::CannotRun => "Needs what the trial lacked",
            Reason::Limits => "Ran out of turns or tokens",
            Reason::Invalid => "Cannot be read",
            Reason::NoCases => "Has no cases",
            Reason::NoChecks => "Its cases have no checks",
            Reason::Errors => "Its trials ended in errors",
            Reason::Budget => "The run stopped first",
        }
    }

    /// `None` for an edit, whose verdict says all.
    pub fn action(&self) -> Option<String> {
        match self.of.verdict {
            Verdict::Better | Verdict::Same | Verdict::Worse => None,
            _ => Some(self.of.action.to_string()),
        }
    }

    /// What it is listed under.
    pub fn group(&self) -> String {
        self.action().unwrap_or_else(|| self.of.verdict.to_string())
    }

    pub fn confidence(&self) -> Option<String> {
        self.of.confidence.map(figures::confidence)
    }

    pub fn use_cost(&self) -> Option<UseCost> {
        UseCost::of(self.of)
    }

    pub fn scores(&self) -> [String; 2] {
        [
            percent(self.of.baseline_score),
            percent(self.of.profile_score),
        ]
    }

    pub fn lift(&self) -> String {
        points(self.of.lift)
    }

    pub fn interval(&self) -> String {
        match self.of.lift_low.zip(self.of.lift_high) {
            Some((low, high)) => format!("{} to {}", points(Some(low)), points(Some(high))),
            None => String::new(),
        }
    }

    /// Where the low end, the lift and the high end fall on an axis from -100 to +100, in percent.
    pub fn whisker(&self) -> Option<[String; 3]> {
        let lift = self.of.lift?;
        let places = [
            self.of.lift_low.unwrap_or(lift),
            lift,
            self.of.lift_high.unwrap_or(lift),
        ];
        Some(places.map(|lift| format!("{:.1}%", 50.0 + 50.0 * lift.clamp(-1.0, 1.0))))
    }

    pub fn loaded(&self) -> String {
        share(self.of.triggers, self.of.trigger_trials)
    }

    pub fn misfires(&self) -> String {
        share(self.of.misfires, self.of.misfire_trials)
    }

    pub fn chars(&self) -> String {
        grouped(self.of.chars_per_turn)
    }

    /// The detail, if the advice gives only its start.
    pub fn long_detail(&self) -> Option<&str> {
        self.of
            .detail
            .as_deref()
            .filter(|detail| detail.contains('\n') || detail.len() > REMARK_CHARS)
    }

    /// The counts behind the verdict that the table has no column for.
    pub fn evidence(&self) -> String {
        let of = self.of;
        let mut parts = vec![count(of.trials, "trial")];
        if of.cases_tried > 0 {
            parts.push(count(of.cases_tried, "should-trigger case"));
        }
        if of.drafted_cases > 0 {
            parts.push(format!("{} written by a model", of.drafted_cases));
        }
        if of.errors > 0 {
            parts.push(format!("{}, never scored", count(of.errors, "error")));
        }
        if of.cut > 0 {
            parts.push(format!("{} ran out of turns or tokens", of.cut));
        }
        if let Some(score) = of.preloaded_score {
            parts.push(format!("{} when preloaded", percent(Some(score))));
        }
        parts.join(" · ")
    }
}
