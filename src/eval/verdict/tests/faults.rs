//! What the rule does about errors, limits and things that a trial lacked.

use fastrand::Rng;

use super::super::simulation::SimulatedSkill;
use super::super::{Observation, TrialId};
use super::{is_scored_on, outcome, plan, played_with, unchanged};
use crate::base::record::{CaseKind, Comparison, Reason, Side};

#[test]
fn an_unmet_need_stops_only_a_skill_that_scores_nothing() {
    let mut needy = plan(5);
    needy.unmet_needs = vec!["WebFetch".to_owned()];

    let stuck = played_with(needy.clone(), [1.0, 0.0], unchanged);
    assert_eq!(outcome(&stuck.row), "unmeasured cannot-run");
    assert_eq!(stuck.row.detail.as_deref(), Some("WebFetch"));
    assert_eq!(stuck.evidence.len(), 4);

    let coping = played_with(needy, [0.0, 1.0], unchanged);
    assert_eq!(outcome(&coping.row), "keep improves");
}

#[test]
fn a_verdict_against_the_side_that_was_cut_is_unmeasured() {
    let reason = |scores, side, has_answer: bool| {
        let play = played_with(plan(2), scores, |id, mut seen| {
            seen.cut = is_scored_on(id, side);
            if seen.cut && !has_answer {
                seen.passes.clear();
            }
            Some(seen)
        });
        play.row.reason
    };
    assert_eq!(reason([1.0, 0.0], Side::Profile, true), Reason::Limits);
    assert_eq!(reason([1.0, 0.0], Side::Profile, false), Reason::Limits);
    assert_eq!(reason([0.0, 1.0], Side::Baseline, true), Reason::Limits);
    assert_eq!(reason([0.0, 1.0], Side::Profile, true), Reason::Improves);
}

#[test]
fn a_skill_whose_must_not_trials_all_failed_is_not_kept() {
    let play = played_with(plan(2), [0.0, 1.0], |id, seen| {
        (id.cell.kind == CaseKind::ShouldTrigger).then_some(seen)
    });
    assert_eq!(outcome(&play.row), "unmeasured errors");
    assert!(play.row.errors_left_a_question());
}

#[test]
fn a_case_that_always_fails_is_not_paid_for_again_and_again() {
    let play = played_with(plan(3), [1.0, 1.0], |id, seen| {
        let errs = is_scored_on(id, Side::Profile) && id.cell.case == 0;
        (!errs).then_some(seen)
    });
    let failed = play.evidence.values().filter(|settled| settled.is_none());
    assert_eq!(failed.count(), 2);
    assert_eq!(outcome(&play.row), "remove not-needed");
    assert_eq!(played_with(plan(40), [1.0, 1.0], |_, _| None).trials(), 6);
}

#[test]
fn errors_and_cuts_never_give_the_opposite_firm_verdict() {
    for seed in 0..600 {
        let mut luck = Rng::with_seed(seed);
        let scores = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0]][luck.usize(..3)];
        let fault_rate = luck.f64() * 0.7;
        let skill = SimulatedSkill::simple(0.0, 0.0, luck.usize(2..14));
        let plan = skill.plan([Comparison::Keep, Comparison::Edit][usize::from(luck.bool())]);
        let spared_side = luck.usize(..3);
        let truth = played_with(plan.clone(), scores, unchanged).row.verdict;
        let fault = |id: TrialId, seen: Observation| {
            if luck.f64() > fault_rate || id.cell.side as usize == spared_side {
                return Some(seen);
            }
            let passes = match luck.usize(..3) {
                0 => return None,
                1 => Vec::new(),
                _ => vec![false],
            };
            Some(Observation {
                cut: true,
                passes,
                ..seen
            })
        };
        let row = played_with(plan, scores, fault).row;
        assert!(row.verdict == truth || !row.firm, "seed {seed}: {row:?}");
    }
}
