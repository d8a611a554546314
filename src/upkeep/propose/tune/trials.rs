//! Tries one description on a set of requests.

use std::rc::Rc;

use super::requests::TuneRequest;
use super::{TriggerScore, Tuning, header};
use crate::base::record::{Comparison, Side, Trial, TrialError};
use crate::base::text::Diagnostic;
use crate::eval::verdict::{CaseSide, VerdictRule};
use crate::eval::{OpenSession, SideContents, Sides, SkillPlan, SkillTerms};
use crate::library::SkillBundle;
use crate::library::cases::{Case, Suite};

pub struct LoadTrials<'a> {
    pub tuning: &'a Tuning<'a>,
    pub session: &'a OpenSession<'a>,
    pub on_trial: &'a dyn Fn(&Trial),
}

impl LoadTrials<'_> {
    pub async fn score(
        &self,
        description: &str,
        requests: &[TuneRequest],
    ) -> Result<TriggerScore, TrialError> {
        let stop = |problem: Diagnostic| TrialError::Stop(problem.to_string());
        let bundle = header::described(&self.tuning.bundle, description).map_err(stop)?;
        let cases = requests.iter().map(|request| Case {
            request: request.request.clone(),
            ..request.case.clone()
        });
        let plan = plan(self.tuning, Rc::new(bundle), cases.collect()).map_err(stop)?;
        let evidence = self.session.gather(plan, self.on_trial).await?;

        let tries = self.tuning.tries;
        let mut loads = Vec::new();
        for case in 0..requests.len() {
            for id in CaseSide::should(Side::Profile, case).first_tries(tries) {
                loads.push(evidence[&id].as_ref().is_some_and(|seen| seen.loaded));
            }
        }
        Ok(TriggerScore::of(requests, &loads, tries))
    }
}

/// `bundle` beside its rivals and the skills that it requires. Requests of both kinds are tried alike, and told apart when scored.
pub fn plan(
    tuning: &Tuning,
    bundle: Rc<SkillBundle>,
    cases: Vec<Case>,
) -> Result<SkillPlan, Diagnostic> {
    let mut skills = tuning.required.clone();
    skills.extend(tuning.rivals.iter().map(|rival| Rc::clone(&rival.bundle)));
    skills.push(Rc::clone(&bundle));
    let terms = SkillTerms {
        comparison: Comparison::Loads,
        rule: VerdictRule {
            rounds: Some(tuning.tries),
            ..VerdictRule::default()
        },
        sides: Sides::alike(SideContents::new(skills, Vec::new(), Rc::new([]))),
        repos: tuning.repos.clone(),
        unmet_needs: Vec::new(),
        archived: false,
        pinned: false,
        unread_drafts: false,
    };
    let suite = Suite {
        should_trigger: cases,
        requires: tuning
            .required
            .iter()
            .map(|other| other.skill.id.clone())
            .collect(),
        ..Suite::default()
    };
    SkillPlan::new(&bundle.skill, suite, terms, None)
}
