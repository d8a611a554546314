//! How often `trim`'s rule cuts a passage that is needed, or one that is not, on invented texts.

mod rule;

use fastrand::Rng;

use base::record::{Comparison, Side};
use rule::{base, verdict};
use verdict::{Evidence, Observation, PassageOutcome, SamplingPlan, TrimCandidate, TrimFindings};

const PLAYS: u64 = 2000;
const PASSAGES: usize = 30;
const OWN_CASES: usize = 4;
const FOLLOWED_ANYWAY: Adherence = Adherence::of(0.98, 0.98);
/// The passages take these in turn.
const KINDS: [Adherence; 5] = [
    Adherence::of(0.95, 0.6),
    Adherence::of(0.95, 0.7),
    FOLLOWED_ANYWAY,
    FOLLOWED_ANYWAY,
    FOLLOWED_ANYWAY,
];

/// How often a rule is followed with its passage, and without.
#[derive(Clone, Copy)]
struct Adherence {
    with: f64,
    without: f64,
}

impl Adherence {
    const fn of(with: f64, without: f64) -> Self {
        Self { with, without }
    }
}

/// An invented text, and the cases that it has so far.
struct Text {
    plan: SamplingPlan,
    /// For each criterion. Only a passage's first depends on the passage, which is the hardest to notice.
    rates: Vec<Adherence>,
    /// For each case, whether it gives each criterion a chance.
    chances: Vec<Vec<bool>>,
    evidence: Evidence,
    luck: Rng,
}

impl Text {
    fn new(most_criteria: usize, seed: u64) -> Self {
        let mut luck = Rng::with_seed(seed);
        let mut rates = Vec::new();
        let mut candidates = Vec::new();
        for kind in KINDS.into_iter().cycle().take(PASSAGES) {
            let first = rates.len();
            rates.push(kind);
            rates.resize(first + luck.usize(1..=most_criteria), FOLLOWED_ANYWAY);
            candidates.push(TrimCandidate {
                criteria: first..rates.len(),
                is_findable: false,
            });
        }
        Self {
            plan: SamplingPlan {
                comparison: Comparison::Trim,
                candidates,
                ..SamplingPlan::default()
            },
            rates,
            chances: Vec::new(),
            evidence: Evidence::default(),
            luck,
        }
    }

    /// A drafted case is taken to be no better aimed than any other.
    fn add_cases(&mut self, count: usize) {
        for _ in 0..count {
            let criteria = self.rates.len();
            self.plan.scored.push((self.chances.len(), criteria));
            let chances = (0..criteria).map(|_| self.luck.bool()).collect();
            self.chances.push(chances);
        }
    }

    fn try_out(&mut self, rounds: Option<usize>) -> TrimFindings {
        self.plan.rule.rounds = rounds;
        loop {
            let wanted = self.plan.assess(&self.evidence).wanted;
            if wanted.is_empty() {
                return TrimFindings::of(&self.plan, &self.evidence);
            }
            for id in wanted {
                let mut seen = Observation::default();
                for (&Adherence { with, without }, &chance) in
                    self.rates.iter().zip(&self.chances[id.cell.case])
                {
                    let is_whole = id.cell.side == Side::Baseline;
                    let rate = if is_whole { with } else { without };
                    seen.passes.push(self.luck.f64() < rate);
                    seen.weights.push(f64::from(chance));
                }
                self.evidence.insert(id, Some(seen));
            }
        }
    }

    fn trim(&mut self) -> TrimFindings {
        let mut wanted = OWN_CASES;
        while wanted > 0 {
            self.add_cases(wanted);
            wanted = self.try_out(Some(1)).cases_wanted;
        }
        self.try_out(None)
    }
}

fn main() {
    println!("criteria  cut of 95→60  cut of 95→70  cut of 98  mean trials  most trials");
    for most_criteria in [1, 3] {
        let mut cuts = [0.0; KINDS.len()];
        let mut trials = Vec::new();
        for seed in 0..PLAYS {
            let mut text = Text::new(most_criteria, seed);
            for (place, finding) in text.trim().passages.iter().enumerate() {
                cuts[place % KINDS.len()] += f64::from(finding.outcome == PassageOutcome::Cut);
            }
            trials.push(text.evidence.len());
        }
        let of_each_kind = (PLAYS as usize * PASSAGES / KINDS.len()) as f64;
        let percent =
            |cuts: &[f64]| 100.0 * cuts.iter().sum::<f64>() / cuts.len() as f64 / of_each_kind;
        println!(
            "  1 to {most_criteria}  {:11.1}%  {:11.1}%  {:8.1}%  {:11.1}  {:11}",
            percent(&cuts[..1]),
            percent(&cuts[1..2]),
            percent(&cuts[2..]),
            trials.iter().sum::<usize>() as f64 / PLAYS as f64,
            trials.iter().max().unwrap_or(&0),
        );
    }
}
