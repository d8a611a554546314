//! The cases on which a text is trimmed: its own, and those that are drafted to tempt its rules.

use crate::base::record::TrialError;
use crate::eval::OpenSession;
use crate::eval::draft::{CaseCounts, CaseDraft, CaseDrafter, growth};
use crate::eval::verdict::{DRAFTS_AT_ONCE, MOST_TRIM_CASES};
use crate::library::cases::{Case, Check, CheckKind, Suite};

/// The rest of the room is for drafts.
const MOST_OWN_CASES: usize = MOST_TRIM_CASES - DRAFTS_AT_ONCE;

#[derive(Clone)]
pub struct TrimCases {
    pub drafter: CaseDrafter,
    /// Why a draft gave no cases. No more are asked for then.
    pub undrafted: Option<String>,
}

impl TrimCases {
    /// Those that the trimmed text is tried on, each with `criteria` as its first checks. It keeps the checks that
    /// are free, so that the confirmation can reuse its trials.
    pub fn for_criteria(&self, criteria: &[String]) -> Suite {
        let all = &self.drafter.suite.should_trigger;
        let (own, drafted) = all.split_at(all.len() - self.drafter.drafted());
        let chosen = own.iter().take(MOST_OWN_CASES).chain(drafted);
        let mut cases = Vec::new();
        for case in chosen.take(MOST_TRIM_CASES) {
            let mut checks = Vec::from_iter(criteria.iter().map(|it| judged(it)));
            let own_checks = case.checks.iter().cloned();
            checks.extend(own_checks.filter(|check| !matches!(check.test, CheckKind::Judge(_))));
            cases.push(Case {
                checks,
                unscored: Vec::new(),
                ..case.clone()
            });
        }
        self.suite_of(cases)
    }

    /// Those that can confirm a result, which takes checks.
    pub fn scored(&self) -> Suite {
        let mut cases = self.drafter.suite.should_trigger.clone();
        cases.retain(|case| !case.checks.is_empty());
        self.suite_of(cases)
    }

    /// The description is never trimmed, so no must-not request is tried.
    pub fn suite_of(&self, should_trigger: Vec<Case>) -> Suite {
        Suite {
            should_trigger,
            should_not_trigger: Vec::new(),
            ..self.drafter.suite.clone()
        }
    }

    pub async fn draft(
        &mut self,
        session: &OpenSession<'_>,
        count: usize,
        rules: Vec<String>,
    ) -> Result<(), TrialError> {
        let drafter = self.drafter.tempting(rules);
        match growth::draft_by(&drafter, &session.runner, only_should_trigger(count)).await {
            Ok(CaseDraft::Cases(batch)) => self.drafter.add(*batch),
            Ok(CaseDraft::Untestable(why))
            | Err(TrialError::Error(why) | TrialError::Refused(why)) => self.undrafted = Some(why),
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

pub fn only_should_trigger(count: usize) -> CaseCounts {
    CaseCounts {
        should_trigger: count,
        should_not_trigger: 0,
    }
}

pub fn judged(criterion: &str) -> Check {
    Check {
        test: CheckKind::Judge(criterion.to_owned()),
        file: None,
        with: None,
        weight: 1.0,
    }
}
