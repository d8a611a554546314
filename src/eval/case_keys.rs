//! The hashes by which a skill's cases are known, in the cache and from one run to the next.

use std::collections::{BTreeSet, HashMap};

use serde_json::json;

use super::checks;
use super::fixture::{RepoAccess, WorkSource};
use crate::base::record::CaseKind;
use crate::base::text::{self, Diagnostic};
use crate::library::Skill;
use crate::library::cases::{Case, Suite};

/// Where a case stands in its suite.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CasePlace {
    pub kind: CaseKind,
    pub index: usize,
}

/// Each case's starting files, and a hash of all in it that could change an answer.
#[derive(Clone)]
pub struct CaseKeys {
    keys: HashMap<CasePlace, String>,
    sources: HashMap<CasePlace, WorkSource>,
    /// Of all the cases, checks included.
    pub suite_hash: String,
}

impl CaseKeys {
    /// Without `repos`, the cases' repositories are left out.
    pub fn new(
        skill: &Skill,
        suite: &Suite,
        repos: Option<&RepoAccess>,
    ) -> Result<Self, Diagnostic> {
        let sources = sources(skill, suite, repos)?;
        let mut keys = HashMap::new();
        let mut with_checks = BTreeSet::new();
        // Identical cases are numbered, so that they never share a trial.
        let mut copies = HashMap::<String, usize>::new();
        for (place, case) in numbered(suite) {
            let identity = identity(&skill.id, place.kind, case, &sources[&place]);
            let copy = copies.entry(identity.clone()).or_default();
            let key = text::digest(format!("{identity}{copy}"));
            *copy += 1;
            let checks: Vec<_> = case.checks.iter().map(ToString::to_string).collect();
            with_checks.insert(json!([key, checks]).to_string());
            keys.insert(place, key);
        }
        Ok(Self {
            keys,
            sources,
            suite_hash: text::digest(String::from_iter(with_checks)),
        })
    }

    pub fn key(&self, kind: CaseKind, index: usize) -> &str {
        &self.keys[&CasePlace { kind, index }]
    }

    pub fn source(&self, kind: CaseKind, index: usize) -> &WorkSource {
        &self.sources[&CasePlace { kind, index }]
    }
}

/// A hash of a skill's cases that can be worked out again without opening their repositories.
/// For cases that have none, it is the one that a run stores as `cases_hash`.
pub fn written_cases_hash(skill: &Skill, suite: &Suite) -> Result<String, Diagnostic> {
    let hash = CaseKeys::new(skill, suite, None)?.suite_hash;
    let repos = numbered(suite).filter_map(|(_, case)| case.repo.as_ref());
    let commits: BTreeSet<_> = repos.map(|repo| &repo.commit).collect();
    if commits.is_empty() {
        return Ok(hash);
    }
    Ok(text::digest(json!([hash, commits]).to_string()))
}

pub fn numbered(suite: &Suite) -> impl Iterator<Item = (CasePlace, &Case)> {
    let kinds = [CaseKind::ShouldTrigger, CaseKind::ShouldNotTrigger];
    kinds.into_iter().flat_map(|kind| {
        let cases = suite.cases(kind).iter().enumerate();
        cases.map(move |(index, case)| (CasePlace { kind, index }, case))
    })
}

fn sources(
    skill: &Skill,
    suite: &Suite,
    repos: Option<&RepoAccess>,
) -> Result<HashMap<CasePlace, WorkSource>, Diagnostic> {
    // Cases often share one large fixture.
    let mut digests = HashMap::new();
    let mut sources = HashMap::new();
    for (place, case) in numbered(suite) {
        let fixture_digest = digests
            .entry(&case.fixture.files)
            .or_insert_with(|| case.fixture.digest())
            .clone()?;
        let repo = match (&case.repo, repos) {
            (Some(repo), Some(repos)) => Some(repos.pin(repo, &skill.dir, &suite.sources)?),
            _ => None,
        };
        sources.insert(
            place,
            WorkSource {
                fixture_digest,
                repo,
            },
        );
    }
    Ok(sources)
}

/// Text checks are left out, so that editing one rescores what is cached.
fn identity(skill: &str, kind: CaseKind, case: &Case, source: &WorkSource) -> String {
    let commands = Vec::from_iter(checks::commands(case));
    let mut identity = json!([
        skill,
        kind,
        case.request,
        case.files,
        source.fixture_digest,
        case.setup,
        case.replies,
        commands,
        case.checks.is_empty()
    ])
    .to_string();
    // The rest counts only where it is used, since stored runs are compared by the hashes of their cases.
    let repo = source.repo.as_ref();
    if !case.tools.is_empty() || case.user.is_some() || repo.is_some() {
        let repo = repo.map(|repo| (&repo.commit, &repo.branch, &repo.fork, &repo.withheld));
        identity += &json!([case.tools, case.user, repo]).to_string();
    }
    if let Some(parts) = repo.map(|repo| repo.fetched_parts())
        && !parts.is_empty()
    {
        identity += &json!({"parts": parts}).to_string();
    }
    if let Some(repo) = repo
        && !repo.hidden_docs.is_empty()
    {
        identity += &json!({"hidden_docs": repo.hidden_docs}).to_string();
    }
    if !case.programs.is_empty() {
        identity += &json!({"programs": case.programs}).to_string();
    }
    identity
}
