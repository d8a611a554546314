//! Plays the rule on skills whose truth is known, for the tests and for `benches/verdicts.rs`.

use std::path::Path;

use fastrand::Rng;
use serde::Deserialize;

use super::{Evidence, Observation, ROUND, SamplingPlan, TrialId};
use crate::base::record::{CaseKind, Doubt, RunKind, SURE, Side, SkillVerdict, Verdict};

/// How one case goes on one side.
#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Outcomes {
    /// Trials to draw from, each with a `1` or `0` for every check.
    Published(Vec<String>),
    /// The chance that each check passes.
    Chances(Vec<f64>),
    /// The same, of checks that pass or fail together.
    Linked(Vec<f64>),
}

#[derive(Clone, Deserialize)]
pub struct SimulatedCase {
    pub without: Outcomes,
    pub with: Outcomes,
}

/// A line of the published outcomes, or a scenario.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct SimulatedSkill {
    pub source: String,
    pub skill: String,
    pub cases: Vec<SimulatedCase>,
    /// The chance of a misfire, without the skill or with its old version, and with it.
    pub misfires: [f64; 2],
}

pub struct Play {
    pub row: SkillVerdict,
    pub plan: SamplingPlan,
    pub evidence: Evidence,
    /// How often the rule had to wait for trials.
    pub batches: usize,
}

/// Counts over many plays.
#[derive(Clone, Copy, Default)]
pub struct Accuracy {
    plays: usize,
    clear: usize,
    wrong_if_clear: usize,
    sure: usize,
    wrong_if_sure: usize,
    covered: usize,
    trials: usize,
}

impl Outcomes {
    fn draw(&self, luck: &mut Rng) -> Vec<bool> {
        let shared = luck.f64();
        match self {
            Self::Published(trials) => trials[luck.usize(..trials.len())]
                .bytes()
                .map(|bit| bit == b'1')
                .collect(),
            Self::Chances(chances) => chances.iter().map(|&chance| luck.f64() < chance).collect(),
            Self::Linked(chances) => chances.iter().map(|&chance| shared < chance).collect(),
        }
    }

    fn checks(&self) -> usize {
        match self {
            Self::Published(trials) => trials[0].len(),
            Self::Chances(chances) | Self::Linked(chances) => chances.len(),
        }
    }

    fn score(&self) -> f64 {
        match self {
            Self::Published(trials) => mean(
                trials
                    .iter()
                    .map(|bits| bits.matches('1').count() as f64 / bits.len() as f64),
            ),
            Self::Chances(chances) | Self::Linked(chances) => mean(chances.iter().copied()),
        }
    }
}

impl SimulatedSkill {
    /// Cases with one check each.
    pub fn simple(without: f64, with: f64, cases: usize) -> Self {
        Self::with_chances(&vec![(&[without][..], &[with][..]); cases])
    }

    pub fn with_chances(cases: &[(&[f64], &[f64])]) -> Self {
        let case = |&(without, with): &(&[f64], &[f64])| SimulatedCase {
            without: Outcomes::Chances(without.to_vec()),
            with: Outcomes::Chances(with.to_vec()),
        };
        Self {
            cases: cases.iter().map(case).collect(),
            ..Self::default()
        }
    }

    /// The skills in the outside data beside the checkout, if it is there.
    pub fn published() -> Option<Vec<Self>> {
        let file =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/outcomes/outcomes.jsonl");
        let lines =
            std::fs::read_to_string(std::env::var_os("SKILLSIFT_OUTCOMES").unwrap_or(file.into()))
                .ok()?;
        Some(
            lines
                .lines()
                .map(|line| serde_json::from_str(line).unwrap())
                .collect(),
        )
    }

    pub fn true_lift(&self) -> f64 {
        mean(
            self.cases
                .iter()
                .map(|case| case.with.score() - case.without.score()),
        )
    }

    pub fn plan(&self, kind: RunKind) -> SamplingPlan {
        let scored = self
            .cases
            .iter()
            .map(|case| case.with.checks())
            .enumerate()
            .collect();
        let offered_before = kind.compares_versions();
        SamplingPlan {
            scored,
            must_not: 1,
            offered: true,
            offered_before,
            kind,
            ..SamplingPlan::default()
        }
    }

    pub fn trial(&self, id: TrialId, luck: &mut Rng) -> Observation {
        let is_with = id.cell.side != Side::Baseline;
        if id.cell.kind == CaseKind::ShouldNotTrigger {
            return Observation {
                loaded: luck.f64() < self.misfires[usize::from(is_with)],
                ..Observation::default()
            };
        }
        let SimulatedCase { without, with } = &self.cases[id.cell.case];
        Observation {
            passes: if is_with { with } else { without }.draw(luck),
            loaded: true,
            ..Observation::default()
        }
    }

    pub fn play(&self, kind: RunKind, luck: &mut Rng) -> Play {
        Play::of(self.plan(kind), &[], |id| Some(self.trial(id, luck)))
    }

    /// Plays it on `cases` of its cases, drawn with replacement. With `drafts`, more are drawn on request.
    pub fn play_sample(&self, cases: usize, drafts: bool, luck: &mut Rng) -> Play {
        let draw = |_| self.cases[luck.usize(..self.cases.len())].clone();
        let drawn = Self {
            cases: (0..if drafts { ROUND } else { cases }).map(draw).collect(),
            ..Self::default()
        };
        let mut plan = SamplingPlan {
            more_cases: drafts,
            ..drawn.plan(RunKind::KeepOrRemove)
        };
        let spare = plan.scored.split_off(cases);
        Play::of(plan, &spare, |id| Some(drawn.trial(id, luck)))
    }
}

impl Play {
    /// Does the trials that the rule wants until it wants none. `spare` are the cases that a drafter would write.
    pub fn of(
        mut plan: SamplingPlan,
        spare: &[(usize, usize)],
        mut trial: impl FnMut(TrialId) -> Option<Observation>,
    ) -> Self {
        let (mut evidence, mut spare, mut batches) = (Evidence::default(), spare.iter(), 0);
        loop {
            let assessment = plan.assess(&evidence);
            if assessment.wanted.is_empty() && assessment.cases_wanted == 0 {
                return Self {
                    row: assessment.verdict,
                    plan,
                    evidence,
                    batches,
                };
            }
            batches += usize::from(!assessment.wanted.is_empty());
            plan.scored
                .extend(spare.by_ref().take(assessment.cases_wanted));
            evidence.extend(assessment.wanted.into_iter().map(|id| (id, trial(id))));
        }
    }

    /// The should-trigger trials that were paid for.
    pub fn trials(&self) -> usize {
        self.evidence
            .keys()
            .filter(|id| id.cell.kind == CaseKind::ShouldTrigger)
            .count()
    }
}

impl Accuracy {
    /// Enters a play of a published skill. Most have one trial a case, where any check that differs
    /// seems always to, so a keep for one check alone counts as no gain.
    pub fn add_published(&mut self, truth: f64, play: &Play) {
        let is_kept =
            play.row.verdict == Verdict::Keep && !play.row.doubts.contains(&Doubt::OneCheck);
        self.add(
            truth,
            is_kept != (truth > 0.1 + 1e-9),
            truth <= 0.03 || truth > 0.2,
            play,
        );
    }

    pub fn add(&mut self, truth: f64, is_wrong: bool, is_clear: bool, play: &Play) {
        let (row, is_sure) = (&play.row, play.row.confidence >= Some(SURE));
        self.plays += 1;
        self.clear += usize::from(is_clear);
        self.wrong_if_clear += usize::from(is_clear && is_wrong);
        self.sure += usize::from(is_sure);
        self.wrong_if_sure += usize::from(is_sure && is_wrong);
        self.covered +=
            usize::from(row.lift_low <= Some(truth + 1e-9) && Some(truth - 1e-9) <= row.lift_high);
        self.trials += play.trials();
    }

    /// As a percentage of the plays of clear skills.
    pub fn wrong(&self) -> f64 {
        percent(self.wrong_if_clear, self.clear)
    }

    pub fn trials(&self) -> f64 {
        self.trials as f64 / self.plays as f64
    }

    pub fn sure(&self) -> f64 {
        percent(self.sure, self.plays)
    }

    pub fn wrong_if_sure(&self) -> f64 {
        percent(self.wrong_if_sure, self.sure)
    }

    pub fn covers(&self) -> f64 {
        percent(self.covered, self.plays)
    }
}

impl std::iter::Sum for Accuracy {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self {
            plays: a.plays + b.plays,
            clear: a.clear + b.clear,
            wrong_if_clear: a.wrong_if_clear + b.wrong_if_clear,
            sure: a.sure + b.sure,
            wrong_if_sure: a.wrong_if_sure + b.wrong_if_sure,
            covered: a.covered + b.covered,
            trials: a.trials + b.trials,
        })
    }
}

/// The accuracy on each published skill, in their order.
pub fn replay(
    skills: &[SimulatedSkill],
    cases: usize,
    drafts: bool,
    plays: usize,
) -> Vec<Accuracy> {
    let mut luck = Rng::with_seed(1);
    let of_one = |skill: &SimulatedSkill| {
        let (truth, mut accuracy) = (skill.true_lift(), Accuracy::default());
        (0..plays).for_each(|_| {
            accuracy.add_published(truth, &skill.play_sample(cases, drafts, &mut luck))
        });
        accuracy
    };
    skills.iter().map(of_one).collect()
}

/// The accuracy on each of 16 invented skills. Those with any lift should be kept.
pub fn scenarios(plays: usize) -> Vec<(&'static str, Accuracy)> {
    let (simple, chances) = (SimulatedSkill::simple, SimulatedSkill::with_chances);
    let linked = SimulatedCase {
        without: Outcomes::Linked(vec![0.5; 6]),
        with: Outcomes::Linked(vec![0.5; 6]),
    };
    let (mixed, easy): (&[f64], &[f64]) = (&[0.9, 0.9, 0.5, 0.5], &[0.97; 6]);
    let but_last = |last: f64| [0.97, 0.97, 0.97, 0.97, 0.97, last];
    let skills = [
        ("useless 0.5", simple(0.5, 0.5, 2)),
        ("useless 0.7", simple(0.7, 0.7, 2)),
        ("useless, 10 cases", simple(0.5, 0.5, 10)),
        ("useless, 4 checks", chances(&[(mixed, mixed); 2])),
        (
            "useless, linked checks",
            SimulatedSkill {
                cases: vec![linked; 2],
                ..SimulatedSkill::default()
            },
        ),
        ("obsolete", simple(0.95, 0.95, 2)),
        ("always passes", simple(1.0, 1.0, 2)),
        ("hopeless", simple(0.05, 0.05, 2)),
        ("harmful", simple(0.8, 0.5, 2)),
        ("essential", simple(0.05, 0.95, 2)),
        ("strong 0.3-0.8", simple(0.3, 0.8, 2)),
        ("strong 0.5-0.95", simple(0.5, 0.95, 2)),
        ("modest 0.5-0.8", simple(0.5, 0.8, 2)),
        (
            "helps one case",
            chances(&[(&[0.05], &[0.95]), (&[0.95], &[0.95])]),
        ),
        (
            "helps 1 check of 4",
            chances(&[(&but_last(0.02)[2..], &easy[2..]); 2]),
        ),
        (
            "helps 1 check of 12",
            chances(&[(&but_last(0.01), &but_last(0.99)), (easy, easy)]),
        ),
    ];
    let of_one = |(name, skill): (&'static str, SimulatedSkill)| {
        let (truth, mut luck, mut accuracy) =
            (skill.true_lift(), Rng::with_seed(1), Accuracy::default());
        for _ in 0..plays {
            let play = skill.play(RunKind::KeepOrRemove, &mut luck);
            accuracy.add(
                truth,
                (play.row.verdict == Verdict::Keep) != (truth > 0.0),
                true,
                &play,
            );
        }
        (name, accuracy)
    };
    skills.map(of_one).into()
}

/// Plays of an edit to a skill with two cases, from one pass rate and misfire rate to another.
pub fn edits(passes: [f64; 2], misfires: [f64; 2], plays: usize) -> Vec<Play> {
    let (skill, mut luck) = (
        SimulatedSkill {
            misfires,
            ..SimulatedSkill::simple(passes[0], passes[1], 2)
        },
        Rng::with_seed(1),
    );
    (0..plays)
        .map(|_| skill.play(RunKind::BeforeAndAfter, &mut luck))
        .collect()
}

/// The percentage of `plays` that got this verdict.
pub fn share(plays: &[Play], verdict: Verdict) -> f64 {
    percent(
        plays
            .iter()
            .filter(|play| play.row.verdict == verdict)
            .count(),
        plays.len(),
    )
}

pub fn percent(part: usize, all: usize) -> f64 {
    100.0 * part as f64 / all.max(1) as f64
}

pub fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len();
    values.sum::<f64>() / count as f64
}
