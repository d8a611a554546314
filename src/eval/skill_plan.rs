//! One comparison for one skill: its question, its sides and its cases.

use std::collections::BTreeSet;

use super::agent::AwaitedLoad;
use super::case_keys::{CaseKeys, numbered, written_cases_hash};
use super::draft::CaseDrafter;
use super::edited_part;
use super::fixture::{RepoAccess, WorkSource};
use super::side_contents::{SideContents, Sides};
use super::tally::SkillRecord;
use super::verdict::{CaseSide, ROUND, Ruling, SamplingPlan, TrimCandidate, VerdictRule, question};
use crate::base::record::{CaseKind, Comparison, Side};
use crate::base::text::Diagnostic;
use crate::library::Skill;
use crate::library::cases::{Case, Suite};

/// All that a plan is made from, besides the skill and its cases.
#[derive(Clone)]
pub struct SkillTerms {
    pub comparison: Comparison,
    pub rule: VerdictRule,
    pub sides: Sides,
    pub repos: RepoAccess,
    /// The tools that the skill seems to need, and its trials lack.
    pub unmet_needs: Vec<String>,
    pub archived: bool,
    pub pinned: bool,
    /// Some of the cases are drafts that no person has approved.
    pub unread_drafts: bool,
}

#[derive(Clone)]
pub struct SkillPlan {
    pub id: String,
    pub suite: Suite,
    pub record: SkillRecord,
    /// With `--draft`.
    pub drafter: Option<CaseDrafter>,
    /// Why the last draft gave no cases. It is the verdict too, if the skill has none.
    pub undrafted: Option<Ruling>,
    terms: SkillTerms,
    keys: CaseKeys,
}

impl SkillPlan {
    pub fn new(
        skill: &Skill,
        suite: Suite,
        terms: SkillTerms,
        drafter: Option<CaseDrafter>,
    ) -> Result<Self, Diagnostic> {
        let suite = if question(terms.comparison).checks_work() {
            suite
        } else {
            requests_only(suite)
        };
        let docs = terms
            .sides
            .baseline
            .memory()
            .chain(terms.sides.profile.memory());
        let keys = CaseKeys::new(skill, &suite, Some(&terms.repos.without_docs(docs)))?;
        let mut scored = Vec::new();
        let mut unchecked = Vec::new();
        let mut drafted = Vec::new();
        for index in sampling_order(&suite, &keys) {
            let case = &suite.should_trigger[index];
            match case.checks.len() {
                0 => unchecked.push(index),
                checks => scored.push((index, checks)),
            }
            if case.drafted {
                drafted.push(index);
            }
        }
        let Sides {
            baseline, profile, ..
        } = &terms.sides;
        let sampling = SamplingPlan {
            rule: terms.rule,
            scored,
            unchecked,
            must_not: suite.should_not_trigger.len(),
            offered: profile.offers(&skill.id),
            offered_before: baseline.offers(&skill.id),
            comparison: terms.comparison,
            edited: edited_part::between(baseline, profile, &skill.id),
            candidates: Vec::new(),
            unmet_needs: terms.unmet_needs.clone(),
            more_cases: drafter.is_some(),
            is_memory_doc: skill.is_memory_doc(),
        };
        let tested = profile.get(&skill.id);
        let has_repo = numbered(&suite).any(|(_, case)| case.repo.is_some());
        let written_cases_hash = if has_repo && tested.is_some() {
            written_cases_hash(skill, &suite).ok()
        } else {
            None
        };
        let record = SkillRecord {
            skill: skill.id.clone(),
            chars_per_turn: skill.chars_per_turn(),
            archived: terms.archived,
            unread_drafts: terms.unread_drafts,
            cases_hash: keys.suite_hash.clone(),
            written_cases_hash,
            skill_hash: tested.map(|bundle| bundle.hash.clone()),
            requires: suite.requires.clone(),
            drafted,
            pinned: terms.pinned,
            plugin: skill.plugin.clone(),
            sampling,
        };
        Ok(Self {
            id: skill.id.clone(),
            suite,
            record,
            drafter,
            undrafted: None,
            terms,
            keys,
        })
    }

    /// A new plan, for the cases that `drafter` now has. The old cases keep their numbers and their keys.
    pub fn with_cases_of(&self, drafter: CaseDrafter) -> Result<Self, Diagnostic> {
        let terms = SkillTerms {
            unread_drafts: true,
            ..self.terms.clone()
        };
        let skill = drafter.skill.clone();
        Self::new(&skill, drafter.suite.clone(), terms, Some(drafter))
    }

    /// A new plan, which asks for no more drafts.
    pub fn without_more_cases(&self, why: Ruling) -> Self {
        let sampling = SamplingPlan {
            more_cases: false,
            ..self.record.sampling.clone()
        };
        Self {
            record: SkillRecord {
                sampling,
                ..self.record.clone()
            },
            undrafted: Some(why),
            ..self.clone()
        }
    }

    /// A new plan, whose question is which of these passages are needed.
    pub fn with_candidates(self, candidates: Vec<TrimCandidate>) -> Self {
        let sampling = SamplingPlan {
            candidates,
            ..self.record.sampling
        };
        Self {
            record: SkillRecord {
                sampling,
                ..self.record
            },
            ..self
        }
    }

    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        numbered(&self.suite).map(|(_, case)| case)
    }

    pub fn case(&self, cell: CaseSide) -> &Case {
        &self.suite.cases(cell.kind)[cell.case]
    }

    pub fn is_for_routing(&self) -> bool {
        self.terms.comparison == Comparison::Routing
    }

    /// With nothing to check, a load is all there is to learn.
    pub fn awaited_load(&self, case: &Case) -> Option<AwaitedLoad<'_>> {
        if !question(self.terms.comparison).checks_work() {
            Some(AwaitedLoad::AnyBut(&self.suite.requires))
        } else if case.checks.is_empty() {
            Some(AwaitedLoad::Of(&self.id))
        } else {
            None
        }
    }

    pub fn case_key(&self, cell: CaseSide) -> &str {
        self.keys.key(cell.kind, cell.case)
    }

    pub fn contents(&self, side: Side) -> &SideContents {
        self.terms.sides.get(side)
    }

    pub fn source(&self, cell: CaseSide) -> &WorkSource {
        self.keys.source(cell.kind, cell.case)
    }

    /// What the cases' repositories leave out, and whether their history could give a trial the skill or
    /// the answers.
    pub fn repo_warnings(&self, skill: &Skill) -> Vec<Diagnostic> {
        let mut secrets = self.suite.sources.clone();
        // A doc's history is blanked.
        if !skill.is_memory_doc() {
            secrets.push(skill.dir.clone());
        }
        let mut seen = BTreeSet::new();
        let mut exposed = None;
        let mut warnings = Vec::new();
        for (place, case) in numbered(&self.suite) {
            if let Some(repo) = &case.repo
                && let Some(pinned) = &self.keys.source(place.kind, place.index).repo
                && seen.insert(&pinned.commit)
            {
                warnings.extend(pinned.missing_warning(repo));
                exposed = exposed.or_else(|| pinned.history_warning(repo, &secrets));
            }
        }
        warnings.extend(exposed);
        warnings
    }
}

/// The should-trigger cases, in the order in which to try them.
fn sampling_order(suite: &Suite, keys: &CaseKeys) -> Vec<usize> {
    let mut order: Vec<usize> = (0..suite.should_trigger.len()).collect();
    // A few cases go in file order, so that one added at the end leaves the trials of the others in use.
    // Drafts go last, where they were before their approval put them ahead of imported cases.
    order.sort_by_key(|&case| suite.should_trigger[case].drafted);
    if order.len() > ROUND {
        order.sort_by_key(|&case| keys.key(CaseKind::ShouldTrigger, case));
    }
    order
}

/// The cases without what happens after the first request.
fn requests_only(suite: Suite) -> Suite {
    let request_only = |case| Case {
        checks: Vec::new(),
        unscored: Vec::new(),
        replies: Vec::new(),
        user: None,
        max_turns: None,
        ..case
    };
    Suite {
        should_trigger: suite.should_trigger.into_iter().map(request_only).collect(),
        should_not_trigger: suite
            .should_not_trigger
            .into_iter()
            .map(request_only)
            .collect(),
        ..suite
    }
}
