//! What has come of one skill's trials so far, read from their records alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::verdict::{
    CaseSide, EditedPart, Evidence, Facts, Measurements, Observation, Ruling, SamplingPlan, Scores,
    TrialId,
};
use crate::base::record::{
    Answer, CaseKind, CheckResult, LimitHit, Side, Trial, TrialOutcome, TrialUse,
};

/// How often one try is attempted in a run.
const ATTEMPTS: usize = 3;

/// All but its trials that a skill's verdict rests on.
#[derive(Clone, Serialize, Deserialize)]
pub struct SkillRecord {
    pub skill: String,
    pub chars_per_turn: usize,
    pub archived: bool,
    pub unread_drafts: bool,
    /// A hash of the cases, checks included.
    pub cases_hash: String,
    /// For cases that clone a repository. Only the summary stores it.
    #[serde(skip)]
    pub written_cases_hash: Option<String>,
    pub skill_hash: Option<String>,
    /// Skills that both sides have, and so are no rivals.
    pub requires: Vec<String>,
    /// The should-trigger cases that a model wrote.
    pub drafted: Vec<usize>,
    pub pinned: bool,
    pub plugin: Option<String>,
    pub sampling: SamplingPlan,
}

impl SkillRecord {
    /// The skill that loaded in this one's place.
    fn taker<'a>(&self, answer: &'a Answer) -> Option<&'a String> {
        if answer.loaded.contains(&self.skill) {
            return None;
        }
        let mut loaded = answer.loaded.iter();
        loaded.find(|other| !self.requires.contains(other))
    }

    pub fn facts(&self) -> Facts {
        Facts {
            skill: self.skill.clone(),
            chars_per_turn: self.chars_per_turn,
            plugin: self.plugin.clone(),
            pinned: self.pinned,
            archived: self.archived,
            deleted: self.sampling.edited == EditedPart::Deleted,
            unread_drafts: self.unread_drafts,
            skill_hash: self.skill_hash.clone(),
            cases_hash: Some(self.cases_hash.clone()),
            written_cases_hash: self.written_cases_hash.clone(),
        }
    }
}

/// A skill whose trials are over, and which may yet be reviewed.
pub struct MeasuredSkill {
    pub facts: Facts,
    pub measurements: Measurements,
    pub ruling: Ruling,
}

#[derive(Default)]
pub struct SkillTally {
    pub evidence: Evidence,
    failures: HashMap<TrialId, usize>,
    pub last_error: Option<String>,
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
                self.count(record, trial, answer, checks);
                let seen = Observation {
                    saw_edit: record.sampling.shows_edit(trial),
                    ..observe(record, answer, checks)
                };
                self.evidence.insert(id, Some(seen));
            }
            TrialOutcome::Failed { error } => {
                self.last_error = Some(error.clone());
                let failures = self.failures.entry(id).or_default();
                *failures += 1;
                if *failures >= ATTEMPTS {
                    self.evidence.insert(id, None);
                }
            }
        }
        self.evidence.contains_key(&id)
    }

    /// Counts what the rule does not read: rivals, cost, and how the skill was listed.
    fn count(
        &mut self,
        record: &SkillRecord,
        trial: &Trial,
        answer: &Answer,
        checks: &[CheckResult],
    ) {
        self.name_only |= trial.side == Side::Profile && answer.name_only;
        if trial.kind != CaseKind::ShouldTrigger {
            return;
        }
        if trial.side != Side::Preloaded
            && let Some(rival) = record.taker(answer)
        {
            *self.taken_by.entry(rival.clone()).or_default() += 1;
        }
        // A trial with no checks ends as the skill loads, and has no twin on the other side.
        if !checks.is_empty() {
            self.used[trial.side as usize].push(use_of(answer));
        }
    }

    pub fn finish(mut self, record: &SkillRecord) -> MeasuredSkill {
        // A run that stops between attempts has not made those failures good.
        for id in self.failures.keys() {
            self.evidence.entry(*id).or_insert(None);
        }
        let assessment = record.sampling.assess(&self.evidence);
        MeasuredSkill {
            facts: record.facts(),
            measurements: self.measurements(record, assessment.scores),
            ruling: assessment.ruling,
        }
    }

    fn measurements(self, record: &SkillRecord, scores: Scores) -> Measurements {
        let finished = || self.evidence.values().flatten();
        let mut cases = BTreeSet::new();
        for (id, seen) in &self.evidence {
            if id.cell.kind == CaseKind::ShouldTrigger && seen.is_some() {
                cases.insert(id.cell.case);
            }
        }
        let drafted = record.drafted.iter().filter(|case| cases.contains(case));
        Measurements {
            scores,
            trials: finished().count(),
            cut: finished().filter(|seen| seen.cut).count(),
            errors: self.failures.values().sum(),
            last_error: self.last_error,
            cases_tried: cases.len(),
            drafted_cases: drafted.count(),
            taken_by: self.taken_by,
            name_only: self.name_only,
            baseline_use: mean_use(&self.used[Side::Baseline as usize]),
            profile_use: mean_use(&self.used[Side::Profile as usize]),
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
        if values.is_empty() {
            return None;
        }
        // Rounding would otherwise depend on the order in which trials finished.
        values.sort_by(f64::total_cmp);
        Some(values.iter().sum::<f64>() / values.len() as f64)
    };
    let is_priced = trials.iter().all(|trial| trial.cost_usd.is_some());
    Some(TrialUse {
        tokens: mean(|trial| Some(trial.tokens))?,
        turns: mean(|trial| Some(trial.turns))?,
        seconds: mean(|trial| trial.seconds),
        cost_usd: if is_priced {
            mean(|trial| trial.cost_usd)
        } else {
            None
        },
    })
}

pub fn observe(record: &SkillRecord, answer: &Answer, checks: &[CheckResult]) -> Observation {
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
        loaded: answer.loaded.contains(&record.skill),
        taken_by: record.taker(answer).cloned(),
        cut: answer.cut.is_some(),
        lacked: answer.lacked.clone(),
        used: use_of(answer),
        output_tokens: answer.spent.output_tokens as f64,
        saw_edit: false,
    }
}
