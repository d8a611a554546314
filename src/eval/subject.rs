//! A skill to be tried: its cases, its sides, and the hashes by which its trials are known.

use std::collections::{BTreeSet, HashMap};

use serde_json::json;

use super::Question;
use super::lineup::Lineup;
use crate::cases::{Case, Suite};
use crate::checks;
use crate::library::Skill;
use crate::record::{Kind, Side};
use crate::text::{self, Problem};
use crate::verdict::{Cell, Design};

pub struct Subject {
    pub id: String,
    pub chars_per_turn: usize,
    pub archived: bool,
    pub suite: Suite,
    pub design: Design,
    /// A hash of the cases, checks included.
    pub cases_hash: String,
    /// In the order of `Side`.
    lineups: [Lineup; 3],
    /// A hash of all in a case that could change an answer.
    stakes: HashMap<(Kind, usize), String>,
}

impl Subject {
    pub fn new(question: &Question, skill: &Skill, suite: Suite, lineups: [Lineup; 3]) -> Result<Self, Problem> {
        let stakes = stakes(&skill.id, &suite)?;
        let mut order: Vec<usize> = (0..suite.should_trigger.len()).collect();
        order.sort_by_key(|&case| &stakes[&(Kind::ShouldTrigger, case)]);
        let checks = |case: usize| suite.should_trigger[case].checks.len();
        let [baseline, profile, _] = &lineups;
        let design = Design {
            rule: question.rule,
            scored: order.iter().map(|&case| (case, checks(case))).filter(|&(_, checks)| checks > 0).collect(),
            unchecked: order.iter().copied().filter(|&case| checks(case) == 0).collect(),
            must_not: suite.should_not_trigger.len(),
            offered: profile.offers(&skill.id),
            offered_before: baseline.offers(&skill.id),
            versions: question.sources.before.is_some(),
        };
        let with_checks = |(&(kind, case), stake): (&(Kind, usize), &String)| {
            json!([stake, Vec::from_iter(suite.cases(kind)[case].checks.iter().map(ToString::to_string))]).to_string()
        };
        let cases_hash =
            text::digest(stakes.iter().map(with_checks).collect::<BTreeSet<_>>().into_iter().collect::<String>());
        Ok(Self {
            id: skill.id.clone(),
            archived: question.sources.catalog.archived.contains(&skill.id),
            chars_per_turn: skill.chars_per_turn(),
            suite,
            design,
            cases_hash,
            lineups,
            stakes,
        })
    }

    pub fn case(&self, cell: Cell) -> &Case {
        &self.suite.cases(cell.kind)[cell.case]
    }

    pub fn lineup(&self, side: Side) -> &Lineup {
        &self.lineups[side as usize]
    }

    pub fn stake(&self, cell: Cell) -> &str {
        &self.stakes[&(cell.kind, cell.case)]
    }
}

/// Identical cases are numbered, so that they never share a trial. Text checks are left out, so
/// that editing one rescores what is cached.
fn stakes(skill: &str, suite: &Suite) -> Result<HashMap<(Kind, usize), String>, Problem> {
    let (mut stakes, mut twins) = (HashMap::new(), HashMap::<String, usize>::new());
    // Cases often share one large fixture.
    let mut fixtures = HashMap::new();
    for kind in [Kind::ShouldTrigger, Kind::ShouldNotTrigger] {
        for (index, case) in suite.cases(kind).iter().enumerate() {
            let fixture = fixtures.entry(&case.fixture.files).or_insert_with(|| case.fixture.digest()).clone()?;
            let commands = Vec::from_iter(checks::commands(case));
            let stake = json!([
                skill,
                kind,
                case.request,
                case.files,
                fixture,
                case.setup,
                case.replies,
                commands,
                case.checks.is_empty()
            ])
            .to_string();
            let twin = twins.entry(stake.clone()).and_modify(|count| *count += 1).or_default();
            stakes.insert((kind, index), text::digest(format!("{stake}{twin}")));
        }
    }
    Ok(stakes)
}
