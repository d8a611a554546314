//! How large a trial is likely to be, by the kind of its case.
//!
//! The figures are fitted to the trials in docs/benchmarks.md.

use serde::{Deserialize, Serialize};

use crate::eval::skill_plan::SkillPlan;
use crate::eval::verdict::CaseSide;
use crate::library::cases::Case;

/// Inline files of more bytes than this are as much work as a repository.
const MOST_INLINE_BYTES: usize = 16_000;

/// From the smallest to the largest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CaseSize {
    /// A model wrote it, or is yet to. The drafter is asked for short tasks.
    Drafted,
    /// A person wrote it, and all that it works on is in the case file.
    Inline,
    /// It works on a repository, a fixture, or what a command sets up.
    Repository,
}

pub struct TrialShape {
    pub calls: f64,
    /// On a must-not request the skill should not load, and the work goes on.
    pub calls_of_must_not: f64,
    /// Tokens that each call adds to the conversation, its own output among them.
    pub growth: f64,
    pub output: f64,
}

impl CaseSize {
    pub const ALL: [Self; 3] = [Self::Drafted, Self::Inline, Self::Repository];

    pub fn of_cell(plan: &SkillPlan, cell: CaseSide) -> Self {
        let case = plan.suite.cases(cell.kind).get(cell.case);
        case.map_or(Self::Drafted, Self::of)
    }

    /// That of its largest case.
    pub fn of_skill(plan: &SkillPlan) -> Self {
        let sizes = plan.suite.should_trigger.iter().map(Self::of);
        sizes.max().unwrap_or(Self::Drafted)
    }

    fn of(case: &Case) -> Self {
        let inline_bytes: usize = case.files.values().map(String::len).sum();
        let has_a_tree = case.repo.is_some() || !case.fixture.files.is_empty();
        if has_a_tree || inline_bytes > MOST_INLINE_BYTES {
            Self::Repository
        } else if case.drafted {
            Self::Drafted
        } else if case.setup.is_some() {
            Self::Repository
        } else {
            Self::Inline
        }
    }

    pub fn shape(self) -> TrialShape {
        let inline = TrialShape {
            calls: 8.0,
            calls_of_must_not: 4.0,
            growth: 4400.0,
            output: 600.0,
        };
        match self {
            Self::Drafted => TrialShape {
                calls: 3.0,
                calls_of_must_not: 2.0,
                growth: 800.0,
                output: 350.0,
            },
            Self::Inline => inline,
            Self::Repository => TrialShape {
                calls: 13.0,
                ..inline
            },
        }
    }
}
