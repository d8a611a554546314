//! Before and after.

use fastrand::Rng;

use super::super::simulation::{SimulatedSkill, scenarios, share};
use super::super::{EditedPart, SamplingPlan};
use super::{is_scored_on, outcome, played_with};
use crate::base::record::{Comparison, Side, SkillVerdict, Verdict};

fn worse(edit: &SimulatedSkill, plays: usize) -> f64 {
    share(&edit.plays(Comparison::Edit, plays), |row| {
        row.verdict == Verdict::Worse
    })
}

fn row_of(edit: &SimulatedSkill) -> SkillVerdict {
    edit.play(Comparison::Edit, &mut Rng::with_seed(1)).row
}

fn plan(cases: usize) -> SamplingPlan {
    SimulatedSkill::simple(0.0, 0.0, cases).plan(Comparison::Edit)
}

#[test]
fn an_idle_edit_is_seldom_worse() {
    let edits = scenarios::idle_edits();
    let total: f64 = edits.iter().map(|edit| worse(&edit.skill, 60)).sum();
    assert!(total / edits.len() as f64 <= 3.0, "{total}");
}

#[test]
fn a_large_drop_and_a_broken_case_are_worse() {
    assert!(worse(&scenarios::large_drop().skill, 400) >= 85.0);
    for edit in scenarios::breaking_edits() {
        assert!(worse(&edit.skill, 40) >= 80.0, "{}", edit.name);
    }
}

#[test]
fn harm_that_is_hard_to_see_is_seldom_ruled_out() {
    for edit in scenarios::other_edits() {
        let plays = edit.skill.plays(Comparison::Edit, 100);
        assert!(share(&plays, |row| row.no_loss) <= 15.0, "{}", edit.name);
    }
}

#[test]
fn only_new_misfires_are_worse() {
    let steady = || SimulatedSkill::simple(1.0, 1.0, 2);
    assert_eq!(
        outcome(&row_of(&steady().misfiring(1.0, 1.0))),
        "same no-gain"
    );
    assert_eq!(
        outcome(&row_of(&steady().misfiring(0.0, 1.0))),
        "worse misfires"
    );
}

#[test]
fn gains_on_other_cases_do_not_hide_a_broken_one() {
    for fixed in [1, 11] {
        let edit = SimulatedSkill::simple(0.0, 1.0, fixed).and_cases(1, &[1.0], &[0.0]);
        let row = row_of(&edit);
        assert_eq!(outcome(&row), "worse harmful");
        assert!(row.firm);
        let detail = row.detail.unwrap();
        assert!(detail.contains(&format!("case {} ", fixed + 1)), "{detail}");
    }
}

#[test]
fn one_slip_is_tried_again_and_forgiven() {
    let play = played_with(plan(6), [1.0, 1.0], |id, mut seen| {
        if is_scored_on(id, Side::Profile) && id.cell.case == 5 && id.try_number == 0 {
            seen.passes = vec![false];
        }
        Some(seen)
    });
    assert_eq!(outcome(&play.row), "same no-gain");
    assert!(
        play.evidence
            .keys()
            .any(|id| id.cell.case == 5 && id.try_number == 2)
    );
}

#[test]
fn a_loss_is_ruled_out_only_when_every_case_has_held() {
    assert!(row_of(&SimulatedSkill::simple(1.0, 1.0, 6)).no_loss);

    let too_many_to_try = row_of(&SimulatedSkill::simple(1.0, 1.0, 40));
    assert_eq!(outcome(&too_many_to_try), "same no-gain");
    assert!(!too_many_to_try.no_loss);

    let mut one_round = plan(12);
    one_round.rule.rounds = Some(1);
    let one_failed = played_with(one_round, [1.0, 1.0], |id, mut seen| {
        seen.passes = vec![!is_scored_on(id, Side::Profile) || id.cell.case > 0];
        Some(seen)
    });
    assert_eq!(outcome(&one_failed.row), "same no-gain");
    assert!(!one_failed.row.no_loss);
}

#[test]
fn a_case_that_always_errs_is_neither_broken_nor_cleared() {
    let play = played_with(plan(6), [1.0, 1.0], |id, seen| {
        let errs = is_scored_on(id, Side::Profile) && id.cell.case == 0;
        (!errs).then_some(seen)
    });
    assert_eq!(outcome(&play.row), "same no-gain");
    assert!(!play.row.no_loss);
}

#[test]
fn an_edit_that_no_trial_saw_is_not_the_same() {
    let outcome_if = |saw_edit| {
        let mut plan = plan(2);
        plan.edited = EditedPart::Body;
        let play = played_with(plan, [1.0, 1.0], |_, mut seen| {
            seen.saw_edit = saw_edit;
            Some(seen)
        });
        outcome(&play.row)
    };
    assert_eq!(outcome_if(true), "same no-gain");
    assert_eq!(outcome_if(false), "unmeasured not-seen");
}
