//! The rule's accuracy, in short seeded plays, and what it does about faults.

use fastrand::Rng;

use super::simulation::{self, Accuracy, Play, SimulatedSkill, share};
use super::{Evidence, Observation, SamplingPlan, TrialId, VerdictRule};
use crate::base::record::{
    CaseKind, Doubt, MIN_CONFIDENCE, Reason, RunKind, Side, SkillVerdict, Verdict,
};

fn plan(cases: usize) -> SamplingPlan {
    SimulatedSkill::simple(0.0, 0.0, cases).plan(RunKind::KeepOrRemove)
}

fn played(skill: &SimulatedSkill) -> Play {
    skill.play(RunKind::KeepOrRemove, &mut Rng::with_seed(1))
}

/// Plays a skill that always scores the same, with `fault` let loose on each trial.
fn with_fault(
    plan: SamplingPlan,
    scores: [f64; 2],
    mut fault: impl FnMut(TrialId, Observation) -> Option<Observation>,
) -> Play {
    let (skill, mut luck) = (
        SimulatedSkill::simple(scores[0], scores[1], plan.scored.len()),
        Rng::with_seed(1),
    );
    Play::of(plan, &[], |id| fault(id, skill.trial(id, &mut luck)))
}

fn is_scored_on(id: TrialId, side: Side) -> bool {
    id.cell.kind == CaseKind::ShouldTrigger && id.cell.side == side
}

fn outcome(row: &SkillVerdict) -> (Verdict, Reason) {
    (row.verdict, row.reason)
}

#[test]
fn invented_skills_get_the_right_verdict_cheaply() {
    let all: Accuracy = simulation::scenarios(300)
        .into_iter()
        .map(|(_, accuracy)| accuracy)
        .sum();
    assert!(
        all.wrong() <= 8.0 && all.trials() <= 24.0,
        "{}% wrong at {} trials",
        all.wrong(),
        all.trials()
    );
}

/// The bounds allow for the few plays. The benchmark holds the rule to its targets.
#[test]
fn published_skills_get_the_right_verdict_more_often_with_more_cases() {
    let Some(skills) = SimulatedSkill::published() else {
        assert!(
            std::env::var_os("CI").is_none_or(|ci| ci.is_empty()),
            "no test may skip under CI"
        );
        return eprintln!("skipped: ../shared/data/outcomes is absent");
    };
    let rows = [
        (2, false, 12.5, 18.0, 30.0),
        (12, false, 2.5, 22.0, 70.0),
        (2, true, 3.0, 26.0, 70.0),
    ];
    for (cases, drafts, wrong, trials, sure) in rows {
        let all: Accuracy = simulation::replay(&skills, cases, drafts, 12)
            .into_iter()
            .sum();
        assert!(
            all.wrong() <= wrong && all.trials() <= trials,
            "{cases}: {}% at {}",
            all.wrong(),
            all.trials()
        );
        assert!(
            (87.0..=96.0).contains(&all.covers()) && all.wrong_if_sure() <= 6.0,
            "{cases}: {}",
            all.covers()
        );
        assert!(all.sure() >= sure, "{cases}: {}% are sure", all.sure());
    }
}

#[test]
fn the_gate_passes_an_idle_edit_and_catches_a_drop() {
    let worse = |passes, misfires| share(&simulation::edits(passes, misfires, 400), Verdict::Worse);
    assert!(worse([0.7, 0.7], [0.05, 0.05]) <= 3.0);
    assert!(worse([0.9, 0.4], [0.05, 0.05]) >= 85.0);
    assert_eq!(worse([1.0, 1.0], [1.0, 1.0]), 0.0);
    assert_eq!(worse([1.0, 1.0], [0.0, 1.0]), 100.0);
}

#[test]
fn two_cases_that_never_vary_are_enough_to_act_on() {
    let row = |without, with| played(&SimulatedSkill::simple(without, with, 2)).row;
    let (essential, outgrown, harmful) = (row(0.0, 1.0), row(1.0, 1.0), row(1.0, 0.0));
    assert_eq!(
        (outcome(&essential), essential.is_unsure()),
        ((Verdict::Keep, Reason::Improves), false)
    );
    assert_eq!(
        (outcome(&harmful), harmful.is_unsure()),
        ((Verdict::Remove, Reason::Harmful), false)
    );
    assert_eq!(
        (outcome(&outgrown), outgrown.firm),
        ((Verdict::Remove, Reason::NotNeeded), true)
    );
    assert!(
        outgrown.is_unsure() && !outgrown.is_less_sure_than(MIN_CONFIDENCE),
        "{:?}",
        outgrown.confidence
    );
    assert!(
        !played(&SimulatedSkill::simple(1.0, 1.0, 12))
            .row
            .is_unsure()
    );
}

#[test]
fn untried_cases_come_before_repeats_and_three_can_be_enough() {
    let play = played(&SimulatedSkill::simple(0.0, 1.0, 200));
    assert_eq!(
        (play.row.verdict, play.trials(), play.batches),
        (Verdict::Keep, 6, 1)
    );
    let play = played(&SimulatedSkill::simple(0.5, 0.6, 200));
    assert!(
        play.evidence
            .keys()
            .all(|id| id.try_number == 0 || id.cell.kind == CaseKind::ShouldNotTrigger)
    );
}

#[test]
fn neither_the_order_of_finishing_nor_spare_trials_change_a_verdict() {
    for seed in 0..40 {
        let mut luck = Rng::with_seed(seed);
        let skill = SimulatedSkill::simple(luck.f64(), luck.f64(), luck.usize(1..15));
        let plan = skill.plan(RunKind::from(luck.bool()));
        let trial = |id: TrialId| {
            let seed = seed * 1_000_000
                + (id.cell.case * 1000 + id.try_number * 4 + id.cell.side as usize) as u64;
            Some(skill.trial(id, &mut Rng::with_seed(seed)))
        };
        let mut evidence = Evidence::default();
        while let Some(id) = luck.choice(plan.assess(&evidence).wanted) {
            evidence.insert(id, trial(id));
        }
        let in_order = format!("{:?}", Play::of(plan.clone(), &[], trial).row);
        assert_eq!(format!("{:?}", plan.assess(&evidence).verdict), in_order);
        let many = SamplingPlan {
            rule: VerdictRule {
                rounds: Some(30),
                ..plan.rule
            },
            ..plan.clone()
        };
        evidence.extend(Play::of(many, &[], trial).evidence);
        assert_eq!(format!("{:?}", plan.assess(&evidence).verdict), in_order);
    }
}

#[test]
fn drafts_go_to_skills_in_doubt_and_a_plain_run_then_wants_nothing() {
    let mut luck = Rng::with_seed(1);
    let cases =
        |skill: &SimulatedSkill, luck: &mut Rng| skill.play_sample(2, true, luck).plan.scored.len();
    assert_eq!(cases(&SimulatedSkill::simple(0.0, 1.0, 1), &mut luck), 2);
    assert_eq!(cases(&SimulatedSkill::simple(1.0, 1.0, 1), &mut luck), 6);
    for _ in 0..60 {
        let play =
            SimulatedSkill::simple(luck.f64(), luck.f64(), 1).play_sample(2, true, &mut luck);
        let plain = SamplingPlan {
            more_cases: false,
            ..play.plan.clone()
        };
        let again = Play::of(plain, &[], |id| {
            play.evidence
                .get(&id)
                .expect("a trial that was not done")
                .clone()
        });
        assert_eq!(outcome(&again.row), outcome(&play.row));
    }
    let greedy = with_fault(
        SamplingPlan {
            more_cases: true,
            ..plan(2)
        },
        [1.0, 1.0],
        |_, seen| {
            Some(Observation {
                loaded: true,
                ..seen
            })
        },
    );
    assert_eq!(greedy.row.reason, Reason::Misfires);
}

#[test]
fn rounds_are_tries_of_every_case() {
    let fixed = |cases| SamplingPlan {
        rule: VerdictRule {
            rounds: Some(2),
            ..VerdictRule::default()
        },
        ..plan(cases)
    };
    for (cases, trials) in [(1, 4), (5, 20), (40, 48)] {
        let play = with_fault(fixed(cases), [0.0, 1.0], |_, seen| Some(seen));
        assert_eq!((play.trials(), play.row.rounds), (trials, 2));
    }
}

#[test]
fn must_not_requests_go_for_breadth() {
    let tries = |must_not, misfire_tries| {
        let plan = SamplingPlan {
            must_not,
            rule: VerdictRule {
                misfire_tries,
                ..VerdictRule::default()
            },
            ..plan(0)
        };
        let wanted = plan.assess(&Evidence::default()).wanted;
        (
            wanted.len(),
            wanted.iter().filter(|id| id.try_number == 0).count(),
        )
    };
    assert_eq!(
        [1, 3, 9, 40].map(|cases| tries(cases, None)),
        [(5, 1), (5, 3), (9, 9), (15, 15)]
    );
    assert_eq!(
        [tries(3, Some(4)), tries(40, Some(2)), tries(3, Some(0))],
        [(12, 3), (40, 40), (0, 0)]
    );
}

#[test]
fn one_check_keeps_a_skill_with_few_cases_unless_it_breaks_another() {
    let (all, but_last, but_first) = (
        [1.0; 20],
        &[&[1.0; 19][..], &[0.0]].concat(),
        &[&[0.0][..], &[1.0; 19]].concat(),
    );
    let row = |cases: &[(&[f64], &[f64])]| played(&SimulatedSkill::with_chances(cases)).row;
    let kept = row(&[(but_last, &all), (&all, &all)]);
    assert_eq!(
        (kept.verdict, kept.doubts, kept.confidence),
        (Verdict::Keep, vec![Doubt::OneCheck], None)
    );
    assert_eq!(
        row(&[(but_last, &all), (but_last, but_first)]).verdict,
        Verdict::Remove
    );
    assert_eq!(
        row(&[(but_last, &all), (&all, &all), (&all, &all), (&all, &all)]).verdict,
        Verdict::Remove
    );
}

#[test]
fn checks_count_by_weight_and_one_that_was_not_seen_counts_on_neither_side() {
    let two_checks = SamplingPlan {
        scored: vec![(0, 2), (1, 2)],
        ..plan(2)
    };
    let row = |without: ([bool; 2], [f64; 2]), with: ([bool; 2], [f64; 2])| {
        let trial = |id: TrialId, seen| {
            let (passes, weights) = if id.cell.side == Side::Baseline {
                without
            } else {
                with
            };
            let unseen = weights.contains(&0.0).then(|| "an image".to_owned());
            Some(Observation {
                passes: passes.into(),
                weights: weights.into(),
                unseen,
                ..seen
            })
        };
        with_fault(two_checks.clone(), [0.0, 0.0], trial).row
    };
    assert_eq!(
        row(([true, false], [1.0, 3.0]), ([true, true], [1.0, 3.0])).lift,
        Some(0.75)
    );
    assert_eq!(
        row(([true, false], [1.0, 1.0]), ([true, false], [1.0, 0.0])).baseline_score,
        Some(1.0)
    );
    let blind = row(([false; 2], [1.0; 2]), ([false; 2], [0.0; 2]));
    assert_eq!(
        (blind.reason, blind.detail.as_deref()),
        (Reason::CannotRun, Some("an image"))
    );
}

#[test]
fn an_unmet_need_stops_only_a_skill_that_scores_nothing() {
    let needy = || SamplingPlan {
        unmet_needs: vec!["WebFetch".to_owned()],
        ..plan(5)
    };
    let stuck = with_fault(needy(), [1.0, 0.0], |_, seen| Some(seen));
    assert_eq!(
        (
            stuck.row.reason,
            stuck.row.detail.as_deref(),
            stuck.evidence.len()
        ),
        (Reason::CannotRun, Some("WebFetch"), 4)
    );
    assert_eq!(
        with_fault(needy(), [0.0, 1.0], |_, seen| Some(seen))
            .row
            .verdict,
        Verdict::Keep
    );
}

#[test]
fn a_verdict_against_the_side_that_was_cut_is_unmeasured() {
    let reason = |scores, side, has_answer: bool| {
        let cut = |seen: Observation| Observation {
            cut: true,
            passes: if has_answer { seen.passes } else { vec![] },
            ..seen
        };
        with_fault(plan(2), scores, |id, seen| {
            Some(if is_scored_on(id, side) {
                cut(seen)
            } else {
                seen
            })
        })
        .row
        .reason
    };
    assert_eq!(reason([1.0, 0.0], Side::Profile, true), Reason::Limits);
    assert_eq!(reason([1.0, 0.0], Side::Profile, false), Reason::Limits);
    assert_eq!(reason([0.0, 1.0], Side::Baseline, true), Reason::Limits);
    assert_eq!(reason([0.0, 1.0], Side::Profile, true), Reason::Improves);
}

#[test]
fn a_skill_whose_must_not_trials_all_failed_is_not_kept() {
    let row = with_fault(plan(2), [0.0, 1.0], |id, seen| {
        (id.cell.kind == CaseKind::ShouldTrigger).then_some(seen)
    })
    .row;
    assert_eq!(
        (outcome(&row), row.errors_left_a_question()),
        ((Verdict::Unmeasured, Reason::Errors), true)
    );
}

#[test]
fn a_case_that_always_fails_is_not_paid_for_again_and_again() {
    let play = with_fault(plan(3), [1.0, 1.0], |id, seen| {
        (!is_scored_on(id, Side::Profile) || id.cell.case > 0).then_some(seen)
    });
    assert_eq!(
        play.evidence
            .values()
            .filter(|settled| settled.is_none())
            .count(),
        2
    );
    assert_eq!(outcome(&play.row), (Verdict::Remove, Reason::NotNeeded));
    assert_eq!(with_fault(plan(40), [1.0, 1.0], |_, _| None).trials(), 6);
}

#[test]
fn errors_and_cuts_never_give_the_opposite_firm_verdict() {
    for seed in 0..600 {
        let mut luck = Rng::with_seed(seed);
        let (scores, rate) = (
            [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0]][luck.usize(..3)],
            luck.f64() * 0.7,
        );
        let (plan, side) = (
            SimulatedSkill::simple(0.0, 0.0, luck.usize(2..14)).plan(RunKind::from(luck.bool())),
            luck.usize(..3),
        );
        let truth = with_fault(plan.clone(), scores, |_, seen| Some(seen))
            .row
            .verdict;
        let fault = |id: TrialId, seen| match luck.usize(..3) {
            _ if luck.f64() > rate || id.cell.side as usize == side => Some(seen),
            0 => None,
            answers => Some(Observation {
                cut: true,
                passes: vec![false; answers - 1],
                ..seen
            }),
        };
        let row = with_fault(plan, scores, fault).row;
        assert!(row.verdict == truth || !row.firm, "seed {seed}: {row:?}");
    }
}
