//! Invented skills and edits, whose truth is known.

use super::SimulatedSkill;

pub struct Scenario {
    pub name: &'static str,
    pub skill: SimulatedSkill,
}

impl Scenario {
    fn new(name: &'static str, skill: SimulatedSkill) -> Self {
        Self { name, skill }
    }
}

pub fn skills() -> Vec<Scenario> {
    let simple = SimulatedSkill::simple;
    let cases = |count, without: &[f64], with: &[f64]| {
        SimulatedSkill::default().and_cases(count, without, with)
    };
    let mixed = [0.9, 0.9, 0.5, 0.5];
    let easy = [0.97; 6];
    let but_last = |last| [0.97, 0.97, 0.97, 0.97, 0.97, last];
    vec![
        Scenario::new("useless 0.5", simple(0.5, 0.5, 2)),
        Scenario::new("useless 0.7", simple(0.7, 0.7, 2)),
        Scenario::new("useless, 10 cases", simple(0.5, 0.5, 10)),
        Scenario::new("useless, 4 checks", cases(2, &mixed, &mixed)),
        Scenario::new("useless, linked checks", useless_with_linked_checks()),
        Scenario::new("obsolete", simple(0.95, 0.95, 2)),
        Scenario::new("always passes", simple(1.0, 1.0, 2)),
        Scenario::new("hopeless", simple(0.05, 0.05, 2)),
        Scenario::new("harmful", simple(0.8, 0.5, 2)),
        Scenario::new("essential", simple(0.05, 0.95, 2)),
        Scenario::new("strong 0.3-0.8", simple(0.3, 0.8, 2)),
        Scenario::new("strong 0.5-0.95", simple(0.5, 0.95, 2)),
        Scenario::new("modest 0.5-0.8", simple(0.5, 0.8, 2)),
        Scenario::new(
            "helps one case",
            simple(0.05, 0.95, 1).and_cases(1, &[0.95], &[0.95]),
        ),
        Scenario::new(
            "helps 1 check of 4",
            cases(2, &but_last(0.02)[2..], &easy[2..]),
        ),
        Scenario::new(
            "helps 1 check of 12",
            cases(1, &but_last(0.01), &but_last(0.99)).and_cases(1, &easy, &easy),
        ),
    ]
}

pub fn useless_with_linked_checks() -> SimulatedSkill {
    SimulatedSkill::linked(0.5, 0.5, 2, 6)
}

/// Edits that change nothing.
pub fn idle_edits() -> Vec<Scenario> {
    let idle = |passes, cases| SimulatedSkill::simple(passes, passes, cases);
    vec![
        Scenario::new("2 cases that always pass", idle(1.0, 2)),
        Scenario::new(
            "2 cases at 70%, misfires at 5%",
            idle(0.7, 2).misfiring(0.05, 0.05),
        ),
        Scenario::new(
            "2 cases at 50%, misfires at 30%",
            idle(0.5, 2).misfiring(0.3, 0.3),
        ),
        Scenario::new("6 cases that always pass", idle(1.0, 6)),
        Scenario::new("6 cases at 90%", idle(0.9, 6)),
        Scenario::new("6 cases at 70%", idle(0.7, 6)),
        Scenario::new("6 cases at 50%", idle(0.5, 6)),
        Scenario::new(
            "6 cases at 50%, 4 linked checks",
            SimulatedSkill::linked(0.5, 0.5, 6, 4),
        ),
        Scenario::new(
            "6 cases at 70%, 4 checks",
            SimulatedSkill::default().and_cases(6, &[0.7; 4], &[0.7; 4]),
        ),
        Scenario::new("12 cases at 70%", idle(0.7, 12)),
    ]
}

/// Edits after which one case, or one of its checks, always fails.
pub fn breaking_edits() -> Vec<Scenario> {
    let breaks = |before, others, cases: usize| {
        SimulatedSkill::simple(others, others, cases - 1).and_cases(1, &[before], &[0.0])
    };
    let one_check = SimulatedSkill::default()
        .and_cases(5, &[0.9; 4], &[0.9; 4])
        .and_cases(1, &[0.9, 0.9, 0.9, 1.0], &[0.9, 0.9, 0.9, 0.0]);
    vec![
        Scenario::new("1 case of 6 breaks, the rest at 90%", breaks(1.0, 0.9, 6)),
        Scenario::new("1 case of 6 breaks, all were at 90%", breaks(0.9, 0.9, 6)),
        Scenario::new("1 case of 12 breaks, all were at 90%", breaks(0.9, 0.9, 12)),
        Scenario::new("1 check of 24 breaks, the rest at 90%", one_check),
    ]
}

/// Edits that do harm of other kinds.
pub fn other_edits() -> Vec<Scenario> {
    let simple = SimulatedSkill::simple;
    vec![
        Scenario::new(
            "1 case of 6 breaks, all were at 70%",
            simple(0.7, 0.7, 5).and_cases(1, &[0.7], &[0.0]),
        ),
        Scenario::new("2 cases fall from 90% to 70%", simple(0.9, 0.7, 2)),
        Scenario::new(
            "misfires rise from 0% to 50%",
            simple(0.9, 0.9, 2).misfiring(0.0, 0.5),
        ),
    ]
}

pub fn large_drop() -> Scenario {
    let skill = SimulatedSkill::simple(0.9, 0.4, 2).misfiring(0.05, 0.05);
    Scenario::new("2 cases fall from 90% to 40%", skill)
}
