//! Which trials the rule asks for.

use fastrand::Rng;

use super::super::simulation::unreviewed_row;
use super::super::simulation::{Play, SimulatedSkill};
use super::super::{Evidence, TrialId};
use super::{outcome, plan, played, played_with, unchanged};
use crate::base::record::{CaseKind, Comparison};

#[test]
fn untried_cases_come_before_repeats_and_three_can_be_enough() {
    let plain = played(&SimulatedSkill::simple(0.0, 1.0, 200));
    assert_eq!(outcome(&plain.row), "keep improves");
    assert_eq!(plain.trials(), 6);
    assert_eq!(plain.batches, 1);

    let unclear = played(&SimulatedSkill::simple(0.5, 0.6, 200));
    let is_repeat = |id: &TrialId| id.try_number > 0 && id.cell.kind == CaseKind::ShouldTrigger;
    assert!(!unclear.evidence.keys().any(is_repeat));
}

#[test]
fn neither_the_order_of_finishing_nor_spare_trials_change_a_verdict() {
    for seed in 0..60 {
        let mut luck = Rng::with_seed(seed);
        let skill = SimulatedSkill::simple(luck.f64(), luck.f64(), luck.usize(1..15))
            .and_cases(luck.usize(..2), &[1.0, 0.5], &[0.0, 0.5])
            .costing(0.2 + luck.f64());
        let plan = skill.plan([Comparison::Keep, Comparison::Edit][usize::from(luck.bool())]);
        let trial = |id: TrialId| {
            let number = id.cell.case * 1000 + id.try_number * 4 + id.cell.side as usize;
            let mut luck = Rng::with_seed(seed * 1_000_000 + number as u64);
            Some(skill.trial(id, &mut luck))
        };
        let in_order = format!("{:?}", Play::of(plan.clone(), &[], trial).row);

        let mut evidence = Evidence::default();
        while let Some(id) = luck.choice(plan.assess(&evidence).wanted) {
            evidence.insert(id, trial(id));
        }
        assert_eq!(
            format!("{:?}", unreviewed_row(plan.assess(&evidence))),
            in_order
        );

        let mut many = plan.clone();
        many.rule.rounds = Some(30);
        evidence.extend(Play::of(many, &[], trial).evidence);
        assert_eq!(
            format!("{:?}", unreviewed_row(plan.assess(&evidence))),
            in_order
        );
    }
}

#[test]
fn drafts_go_to_skills_in_doubt() {
    let cases_in_the_end = |without, with| {
        let skill = SimulatedSkill::simple(without, with, 1);
        skill
            .play_sample(2, true, &mut Rng::with_seed(1))
            .plan
            .scored
            .len()
    };
    assert_eq!(cases_in_the_end(0.0, 1.0), 2);
    assert_eq!(cases_in_the_end(1.0, 1.0), 6);
}

#[test]
fn after_a_run_with_drafts_a_plain_one_wants_no_new_trial() {
    let mut luck = Rng::with_seed(1);
    for _ in 0..60 {
        let skill = SimulatedSkill::simple(luck.f64(), luck.f64(), 1);
        let drafted = skill.play_sample(2, true, &mut luck);
        let mut plain = drafted.plan.clone();
        plain.more_cases = false;
        let again = Play::of(plain, &[], |id| drafted.evidence[&id].clone());
        assert_eq!(outcome(&again.row), outcome(&drafted.row));
    }
}

#[test]
fn a_skill_that_misfires_gets_no_drafts() {
    let mut plan = plan(2);
    plan.more_cases = true;
    let greedy = played_with(plan, [1.0, 1.0], |_, mut seen| {
        seen.loaded = true;
        Some(seen)
    });
    assert_eq!(outcome(&greedy.row), "remove misfires");
}

#[test]
fn rounds_are_tries_of_every_case() {
    for (cases, trials) in [(1, 4), (5, 20), (40, 48)] {
        let mut plan = plan(cases);
        plan.rule.rounds = Some(2);
        let play = played_with(plan, [0.0, 1.0], unchanged);
        assert_eq!(play.trials(), trials);
        assert_eq!(play.row.rounds, 2);
    }
}

#[test]
fn must_not_requests_go_for_breadth() {
    let rows = [
        (1, None, 5, 1),
        (3, None, 5, 3),
        (9, None, 9, 9),
        (40, None, 15, 15),
        (3, Some(4), 12, 3),
        (40, Some(2), 40, 40),
        (3, Some(0), 0, 0),
    ];
    for (cases, misfire_tries, trials, cases_tried) in rows {
        let mut plan = plan(0);
        plan.must_not = cases;
        plan.rule.misfire_tries = misfire_tries;
        let wanted = plan.assess(&Evidence::default()).wanted;
        assert_eq!(wanted.len(), trials);
        assert_eq!(
            wanted.iter().filter(|id| id.try_number == 0).count(),
            cases_tried
        );
    }
}
