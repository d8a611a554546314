//! Does the trials of a trim: those that find what each passage does, and those that confirm the result.

use std::cell::RefCell;

use serde::Serialize;

use super::cases::TrimCases;
use super::outlined::OutlinedText;
use super::subject::{TextPair, TrimSubject};
use crate::base::record::{Comparison, Doubt, Reason, Trial, TrialError, TrialOutcome, Verdict};
use crate::base::text::Diagnostic;
use crate::eval::verdict::{Evidence, SamplingPlan, TrimCandidate, TrimFindings, VerdictRule};
use crate::eval::{OpenSession, SkillPlan};

/// The trimmed text against the longer one, as an edit is measured.
#[derive(Serialize)]
pub struct TrimConfirmation {
    /// Whether the cuts may be proposed.
    pub confirmed: bool,
    pub verdict: Verdict,
    pub reason: Reason,
    /// The trials rule out a loss.
    pub no_loss: bool,
    pub score_before: Option<f64>,
    pub score_after: Option<f64>,
    pub cases: usize,
    #[serde(skip)]
    pub tried: TrialsMade,
}

#[derive(Default)]
pub struct TrialsMade {
    /// By case, side and try.
    pub finished: Vec<Trial>,
    /// The tries that failed every time.
    pub failed: usize,
    pub last_error: Option<String>,
}

struct Gathered {
    sampling: SamplingPlan,
    evidence: Evidence,
    tried: TrialsMade,
}

pub struct TrimTrier<'a> {
    pub subject: &'a TrimSubject,
    pub session: &'a OpenSession<'a>,
    pub on_trial: &'a dyn Fn(),
}

impl TrimTrier<'_> {
    /// Tries the text less all its candidates. There is a finding for every passage, candidate or not.
    pub async fn find(
        &self,
        outlined: &OutlinedText,
        cases: &TrimCases,
        rounds: Option<usize>,
    ) -> Result<(TrimFindings, TrialsMade), TrialError> {
        let mut candidates = Vec::new();
        let mut first = 0;
        for passage in &outlined.passages {
            let criteria = first..first + passage.criteria.len();
            first = criteria.end;
            candidates.push(TrimCandidate {
                is_findable: self.subject.skill().is_memory_doc() && !criteria.is_empty(),
                criteria,
            });
        }
        let texts = TextPair {
            longer: outlined.without(|_| false),
            shorter: outlined.without(|passage| outlined.is_candidate(passage)),
        };
        let rule = VerdictRule {
            rounds,
            ..VerdictRule::default()
        };
        let suite = cases.for_criteria(&outlined.criteria());
        let plan = self.subject.plan(Comparison::Trim, rule, &texts, suite);
        let plan = plan.map_err(stop)?.with_candidates(candidates);
        let done = self.gather(plan).await?;
        Ok((TrimFindings::of(&done.sampling, &done.evidence), done.tried))
    }

    pub async fn confirm(
        &self,
        texts: &TextPair,
        cases: &TrimCases,
    ) -> Result<TrimConfirmation, TrialError> {
        let rule = VerdictRule::default();
        let plan = self
            .subject
            .plan(Comparison::Edit, rule, texts, cases.scored());
        let done = self.gather(plan.map_err(stop)?).await?;
        let assessment = done.sampling.assess(&done.evidence);
        let ruling = assessment.ruling;
        let may_hide_a_loss = ruling.doubts.contains(&Doubt::Errors);
        Ok(TrimConfirmation {
            confirmed: matches!(ruling.verdict, Verdict::Same | Verdict::Better)
                && !may_hide_a_loss,
            verdict: ruling.verdict,
            reason: ruling.reason,
            no_loss: ruling.no_loss,
            score_before: assessment.scores.baseline(),
            score_after: assessment.scores.profile(),
            cases: done.sampling.scored.len(),
            tried: done.tried,
        })
    }

    /// Fails if most of the tries do, since more would be paid for in vain.
    async fn gather(&self, plan: SkillPlan) -> Result<Gathered, TrialError> {
        let sampling = plan.record.sampling.clone();
        let tried = RefCell::new(TrialsMade::default());
        let record = |trial: &Trial| {
            let mut tried = tried.borrow_mut();
            match &trial.outcome {
                TrialOutcome::Finished { .. } => tried.finished.push(trial.clone()),
                TrialOutcome::Failed { error } => tried.last_error = Some(error.clone()),
            }
            (self.on_trial)();
        };
        let evidence = self.session.gather(plan, &record).await?;
        let TrialsMade {
            mut finished,
            last_error,
            ..
        } = tried.into_inner();
        let failed = evidence.values().filter(|seen| seen.is_none()).count();
        if failed > finished.len() {
            return Err(TrialError::Error(format!(
                "{failed} of {} trials failed: {}",
                evidence.len(),
                last_error.unwrap_or_default()
            )));
        }
        finished.sort_by_key(|trial| (trial.case, trial.side, trial.try_number));
        Ok(Gathered {
            sampling,
            evidence,
            tried: TrialsMade {
                finished,
                failed,
                last_error,
            },
        })
    }
}

fn stop(problem: Diagnostic) -> TrialError {
    TrialError::Stop(problem.to_string())
}
