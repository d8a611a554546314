//! What has come of one skill's trials so far, read from their records alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::verdict::{CaseSide, Evidence, Observation, SamplingPlan, TrialId};
use crate::base::record::{
    Answer, CaseKind, CheckResult, LimitHit, Side, SkillVerdict, Trial, TrialOutcome, TrialUse,
    Verdict,
};

/// How often one try is attempted in a run.
pub const ATTEMPTS: usize = 3;

/// All but its trials that a skill's verdict rests on.
#[derive(Clone, Serialize, Deserialize)]
pub struct SkillRecord {
    pub skill: String,
    pub chars_per_turn: usize,
    pub archived: bool,
    pub unread_drafts: bool,
    /// A hash of the cases, checks included.
    pub cases_hash: String,
    pub skill_hash: Option<String>,
    /// Skills that both sides have, and so are no rivals.
    pub requires: Vec<String>,
    /// The should-trigger cases that a model wrote.
    pub drafted: Vec<usize>,
    pub pinned: bool,
    pub plugin: Option<String>,
    pub sampling: SamplingPlan,
}

#[derive(Default)]
pub struct SkillTally {
    pub evidence: Evidence,
    failures: HashMap<TrialId, usize>,
    last_error: Option<String>,
    taken_by: BTreeMap<String, usize>,
    name_only: bool,
    /// In the order of `Side`.
    used: [Vec<TrialUse>; 3],
}

impl SkillTally {
    /// Enters one attempt, and says whether it settled its try.
    pub fn add(&mut self, record: &SkillRecord, trial: &Trial) -> bool {
        let cell = CaseSide {
            kind: trial.kind,
            side: trial.side,
            case: trial.case,
        };
        let id = TrialId {
            cell,
            try_number: trial.try_number,
        };
        match &trial.outcome {
            TrialOutcome::Finished { answer, checks } => {
                if trial.kind == CaseKind::ShouldTrigger
                    && trial.side != Side::Preloaded
                    && !trial.loaded()
                {
                    let rivals = answer
                        .loaded
                        .iter()
                        .filter(|other| !record.requires.contains(other));
                    for other in rivals.take(1) {
                        *self.taken_by.entry(other.clone()).or_default() += 1;
                    }
                }
                // Other trials end as the skill loads, and have no twin on the other side.
                if trial.kind == CaseKind::ShouldTrigger && !checks.is_empty() {
                    self.used[trial.side as usize].push(use_of(answer));
                }
                self.name_only |= trial.side == Side::Profile && answer.name_only;
                let mut seen = observe(&trial.skill, answer, checks);
                seen.saw_edit = record.sampling.shows_edit(trial);
                self.evidence.insert(id, Some(seen));
            }
            TrialOutcome::Failed { error } => {
                self.last_error = Some(error.clone());
                if *self
                    .failures
                    .entry(id)
                    .and_modify(|count| *count += 1)
                    .or_insert(1)
                    >= ATTEMPTS
                {
                    self.evidence.insert(id, None);
                }
            }
        }
        self.evidence.contains_key(&id)
    }

    pub fn verdict(mut self, record: &SkillRecord) -> SkillVerdict {
        // A run that stops between attempts has not made those failures good.
        for id in self.failures.keys() {
            self.evidence.entry(*id).or_insert(None);
        }
        let row = record.sampling.assess(&self.evidence).verdict;
        let finished = || self.evidence.values().flatten();
        let is_tried = |(id, seen): &(&TrialId, &Option<_>)| {
            id.cell.kind == CaseKind::ShouldTrigger && seen.is_some()
        };
        let cases: BTreeSet<usize> = self
            .evidence
            .iter()
            .filter(is_tried)
            .map(|(id, _)| id.cell.case)
            .collect();
        SkillVerdict {
            skill: record.skill.clone(),
            chars_per_turn: record.chars_per_turn,
            archived: record.archived,
            unread_drafts: record.unread_drafts,
            trials: finished().count(),
            cut: finished().filter(|seen| seen.cut).count(),
            errors: self.failures.values().sum(),
            detail: row.detail.clone().or(self
                .last_error
                .filter(|_| row.verdict == Verdict::Unmeasured || !row.firm)),
            taken_by: self.taken_by,
            cases_hash: Some(record.cases_hash.clone()),
            skill_hash: record.skill_hash.clone(),
            cases_tried: cases.len(),
            drafted_cases: record
                .drafted
                .iter()
                .filter(|case| cases.contains(case))
                .count(),
            baseline_use: mean_use(&self.used[Side::Baseline as usize]),
            profile_use: mean_use(&self.used[Side::Profile as usize]),
            name_only: self.name_only,
            pinned: record.pinned,
            plugin: record.plugin.clone(),
            ..row
        }
    }
}

fn use_of(answer: &Answer) -> TrialUse {
    TrialUse {
        tokens: (answer.spent.input_tokens + answer.spent.output_tokens) as f64,
        turns: answer.turns.map_or(answer.spent.calls, u64::from) as f64,
        seconds: answer.seconds,
        cost_usd: answer.spent.cost_usd,
    }
}

fn mean_use(trials: &[TrialUse]) -> Option<TrialUse> {
    let mean = |measure: fn(&TrialUse) -> Option<f64>| {
        let mut values = Vec::from_iter(trials.iter().filter_map(measure));
        // Rounding would otherwise depend on the order in which trials finished.
        values.sort_by(f64::total_cmp);
        (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
    };
    Some(TrialUse {
        tokens: mean(|trial| Some(trial.tokens))?,
        turns: mean(|trial| Some(trial.turns))?,
        seconds: mean(|trial| trial.seconds),
        cost_usd: mean(|trial| trial.cost_usd)
            .filter(|_| trials.iter().all(|trial| trial.cost_usd.is_some())),
    })
}

pub fn observe(skill: &str, answer: &Answer, checks: &[CheckResult]) -> Observation {
    // A model that was cut while it still thought has given nothing to score.
    let has_answer = answer.cut != Some(LimitHit::MaxTokens) || !answer.text.is_empty();
    // An assertion that is never scored has neither a result nor a reason.
    let scored = || {
        checks
            .iter()
            .filter(|check| has_answer && (check.passed.is_some() || check.reason.is_some()))
    };
    Observation {
        passes: scored().map(|check| check.passed == Some(true)).collect(),
        weights: scored()
            .map(|check| check.passed.map_or(0.0, |_| check.weight.unwrap_or(1.0)))
            .collect(),
        unseen: scored()
            // A check that weighs nothing is no test of the work, so nothing is missed with it.
            .find(|check| check.passed.is_none() && check.weight != Some(0.0))
            .and_then(|check| check.reason.clone()),
        loaded: answer.loaded.iter().any(|loaded| loaded == skill),
        cut: answer.cut.is_some(),
        lacked: answer.lacked.clone(),
        used: use_of(answer),
        saw_edit: false,
    }
}
