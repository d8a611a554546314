//! A skill to be tried: its cases, its sides, and the hashes by which its trials are known.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde_json::json;

use super::draft::CaseDrafter;
use super::fixture::{RepoAccess, WorkSource};
use super::side_contents::SideContents;
use super::tally::SkillRecord;
use crate::base::record::{CaseKind, Reason, Side};
use crate::base::text::{self, Diagnostic};
use crate::eval::checks;
use crate::eval::verdict::{CaseSide, ROUND, SamplingPlan, VerdictRule};
use crate::library::Skill;
use crate::library::cases::{Case, Suite};

#[derive(Clone)]
pub struct SkillPlan {
    pub id: String,
    pub suite: Suite,
    pub record: SkillRecord,
    /// With `--draft`.
    pub drafter: Option<CaseDrafter>,
    /// Why the last draft gave no cases.
    pub undrafted: Option<(Reason, String)>,
    /// In the order of `Side`.
    sides: [SideContents; 3],
    /// A hash of all in a case that could change an answer.
    case_keys: HashMap<(CaseKind, usize), String>,
    sources: HashMap<(CaseKind, usize), WorkSource>,
    repos: RepoAccess,
}

impl SkillPlan {
    pub fn new(
        skill: &Skill,
        suite: Suite,
        sides: [SideContents; 3],
        rule: VerdictRule,
        repos: &RepoAccess,
    ) -> Result<Self, Diagnostic> {
        let sources = sources(skill, &suite, Some(repos))?;
        let case_keys = case_keys(&skill.id, &suite, &sources);
        let mut order: Vec<usize> = (0..suite.should_trigger.len()).collect();
        // A few cases go in file order, so that one added at the end leaves the trials of the others in use.
        // Drafts go last, where they were before their approval put them ahead of imported cases.
        order.sort_by_key(|&case| suite.should_trigger[case].drafted);
        if order.len() > ROUND {
            order.sort_by_key(|&case| &case_keys[&(CaseKind::ShouldTrigger, case)]);
        }
        let checks = |case: usize| suite.should_trigger[case].checks.len();
        let [baseline, profile, _] = &sides;
        let sampling = SamplingPlan {
            rule,
            scored: order
                .iter()
                .map(|&case| (case, checks(case)))
                .filter(|&(_, checks)| checks > 0)
                .collect(),
            unchecked: order
                .iter()
                .copied()
                .filter(|&case| checks(case) == 0)
                .collect(),
            must_not: suite.should_not_trigger.len(),
            offered: profile.offers(&skill.id),
            offered_before: baseline.offers(&skill.id),
            ..SamplingPlan::default()
        };
        let cases_hash = cases_hash(&suite, &case_keys);
        let record = SkillRecord {
            skill: skill.id.clone(),
            chars_per_turn: skill.chars_per_turn(),
            archived: false,
            unread_drafts: false,
            cases_hash,
            skill_hash: profile.get(&skill.id).map(|bundle| bundle.hash.clone()),
            requires: suite.requires.clone(),
            drafted: order
                .into_iter()
                .filter(|&case| suite.should_trigger[case].drafted)
                .collect(),
            pinned: false,
            plugin: skill.plugin.clone(),
            sampling,
        };
        let id = skill.id.clone();
        let repos = repos.clone();
        Ok(Self {
            id,
            suite,
            record,
            drafter: None,
            undrafted: None,
            sides,
            case_keys,
            sources,
            repos,
        })
    }

    /// The same plan for more cases. Those that it had keep their numbers and their keys.
    pub fn with_suite(self, skill: &Skill, suite: Suite) -> Result<Self, Diagnostic> {
        let old = self.record;
        let mut plan = Self::new(skill, suite, self.sides, old.sampling.rule, &self.repos)?;
        let sampling = SamplingPlan {
            kind: old.sampling.kind,
            edited: old.sampling.edited,
            unmet_needs: old.sampling.unmet_needs,
            ..plan.record.sampling
        };
        plan.record = SkillRecord {
            cases_hash: plan.record.cases_hash,
            drafted: plan.record.drafted,
            sampling,
            ..old
        };
        Ok(plan)
    }

    pub fn case(&self, cell: CaseSide) -> &Case {
        &self.suite.cases(cell.kind)[cell.case]
    }

    pub fn contents(&self, side: Side) -> &SideContents {
        &self.sides[side as usize]
    }

    pub fn source(&self, cell: CaseSide) -> &WorkSource {
        &self.sources[&(cell.kind, cell.case)]
    }

    /// What the cases' repositories leave out, and whether their history could give a trial the skill in `dir` or
    /// the answers.
    pub fn repo_warnings(&self, dir: &Path) -> Vec<Diagnostic> {
        let secrets = [&self.suite.sources[..], &[dir.to_owned()]].concat();
        let mut seen = BTreeSet::new();
        let mut exposed = None;
        let mut warnings = Vec::new();
        for (id, case) in numbered(&self.suite) {
            if let Some(repo) = &case.repo
                && let Some(pinned) = &self.sources[&id].repo
                && seen.insert(&pinned.commit)
            {
                warnings.extend(pinned.missing_warning(repo));
                exposed = exposed.or_else(|| pinned.history_warning(repo, &secrets));
            }
        }
        warnings.extend(exposed);
        warnings
    }

    pub fn case_key(&self, cell: CaseSide) -> &str {
        &self.case_keys[&(cell.kind, cell.case)]
    }
}

/// A hash of a skill's cases that can be worked out again without opening their repositories.
/// For cases that have none, it is the one that a run stores as `cases_hash`.
pub fn written_cases_hash(skill: &Skill, suite: &Suite) -> Result<String, Diagnostic> {
    let sources = sources(skill, suite, None)?;
    let hash = cases_hash(suite, &case_keys(&skill.id, suite, &sources));
    let repos = numbered(suite).filter_map(|(_, case)| case.repo.as_ref());
    let commits: BTreeSet<_> = repos.map(|repo| &repo.commit).collect();
    if commits.is_empty() {
        return Ok(hash);
    }
    Ok(text::digest(json!([hash, commits]).to_string()))
}

fn cases_hash(suite: &Suite, case_keys: &HashMap<(CaseKind, usize), String>) -> String {
    let mut cases = BTreeSet::new();
    for (id, case) in numbered(suite) {
        let checks: Vec<_> = case.checks.iter().map(ToString::to_string).collect();
        cases.insert(json!([case_keys[&id], checks]).to_string());
    }
    text::digest(String::from_iter(cases))
}

fn numbered(suite: &Suite) -> impl Iterator<Item = ((CaseKind, usize), &Case)> {
    let kinds = [CaseKind::ShouldTrigger, CaseKind::ShouldNotTrigger].into_iter();
    kinds.flat_map(|kind| {
        suite
            .cases(kind)
            .iter()
            .enumerate()
            .map(move |(index, case)| ((kind, index), case))
    })
}

/// Without `repos`, the repositories are left out.
fn sources(
    skill: &Skill,
    suite: &Suite,
    repos: Option<&RepoAccess>,
) -> Result<HashMap<(CaseKind, usize), WorkSource>, Diagnostic> {
    // Cases often share one large fixture.
    let mut digests = HashMap::new();
    let sources = numbered(suite).map(|(id, case)| {
        let fixture_digest = digests
            .entry(&case.fixture.files)
            .or_insert_with(|| case.fixture.digest())
            .clone()?;
        let repo = case
            .repo
            .as_ref()
            .zip(repos)
            .map(|(repo, repos)| repos.pin(repo, &skill.dir, &suite.sources))
            .transpose()?;
        Ok((
            id,
            WorkSource {
                fixture_digest,
                repo,
            },
        ))
    });
    sources.collect()
}

/// Identical cases are numbered, so that they never share a trial. Text checks are left out, so
/// that editing one rescores what is cached.
fn case_keys(
    skill: &str,
    suite: &Suite,
    sources: &HashMap<(CaseKind, usize), WorkSource>,
) -> HashMap<(CaseKind, usize), String> {
    let mut twins = HashMap::<String, usize>::new();
    let keys = numbered(suite).map(|(id, case)| {
        let WorkSource {
            fixture_digest,
            repo,
        } = &sources[&id];
        let commands = Vec::from_iter(checks::commands(case));
        let Case {
            request,
            files,
            setup,
            replies,
            tools,
            user,
            ..
        } = case;
        let mut key = json!([
            skill,
            id.0,
            request,
            files,
            fixture_digest,
            setup,
            replies,
            commands,
            case.checks.is_empty()
        ])
        .to_string();
        // Only where they are used, since stored runs are compared by the hashes of their cases.
        if !tools.is_empty() || user.is_some() || repo.is_some() {
            key += &json!([
                tools,
                user,
                repo.as_ref()
                    .map(|repo| (&repo.commit, &repo.branch, &repo.fork, &repo.withheld))
            ])
            .to_string();
        }
        if let Some(parts) = repo.as_ref().map(|repo| repo.fetched_parts())
            && !parts.is_empty()
        {
            key += &json!({"parts": parts}).to_string();
        }
        if !case.programs.is_empty() {
            key += &json!({"programs": case.programs}).to_string();
        }
        let twin = twins
            .entry(key.clone())
            .and_modify(|count| *count += 1)
            .or_default();
        (id, text::digest(format!("{key}{twin}")))
    });
    keys.collect()
}
