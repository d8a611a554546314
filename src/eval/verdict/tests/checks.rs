//! How the checks of a case count.

use super::super::TrialId;
use super::super::simulation::{Play, SimulatedSkill};
use super::{outcome, plan, played, played_with};
use crate::base::record::{Comparison, Doubt, Side, SkillVerdict, Verdict};

#[test]
fn checks_that_pass_or_fail_together_give_what_one_check_gives() {
    for kind in [Comparison::Keep, Comparison::Edit] {
        for [without, with] in [[0.5, 0.5], [1.0, 1.0], [0.6, 0.9], [0.9, 0.4]] {
            let plays = |checks| SimulatedSkill::linked(without, with, 6, checks).plays(kind, 20);
            let summary = |play: &Play| {
                format!(
                    "{} {:.6?} after {}",
                    outcome(&play.row),
                    play.row.confidence,
                    play.trials()
                )
            };
            for (one, four) in plays(1).iter().zip(&plays(4)) {
                assert_eq!(summary(one), summary(four));
            }
        }
    }
}

#[test]
fn linked_checks_among_others_are_less_evidence_than_independent_ones() {
    // Either way, half of the four checks that vary pass in each trial.
    let width = |patterns: [[bool; 5]; 4]| {
        let mut plan = plan(2);
        plan.rule.rounds = Some(4);
        let play = played_with(plan, [0.0, 0.0], |id, mut seen| {
            seen.passes = patterns[id.try_number % 4].into();
            Some(seen)
        });
        play.row.lift_high.unwrap() - play.row.lift_low.unwrap()
    };
    let first_two = [true, true, false, false, true];
    let last_two = [false, false, true, true, true];
    let odd = [true, false, true, false, true];
    let even = [false, true, false, true, true];
    assert!(
        width([first_two, last_two, first_two, last_two]) > width([first_two, last_two, odd, even])
    );
}

#[test]
fn one_check_keeps_a_skill_with_few_cases_unless_it_breaks_another() {
    let all = [1.0; 20];
    let mut but_first = all;
    but_first[0] = 0.0;
    let mut but_last = all;
    but_last[19] = 0.0;
    let narrow = || SimulatedSkill::default().and_cases(1, &but_last, &all);

    let kept = played(&narrow().and_cases(1, &all, &all)).row;
    assert_eq!(kept.verdict, Verdict::Keep);
    assert_eq!(kept.doubts, [Doubt::OneCheck]);
    assert_eq!(kept.confidence, None);

    let breaks_another = narrow().and_cases(1, &but_last, &but_first);
    assert_eq!(played(&breaks_another).row.verdict, Verdict::Remove);
    let has_many_cases = narrow().and_cases(3, &all, &all);
    assert_eq!(played(&has_many_cases).row.verdict, Verdict::Remove);
}

/// What every trial of one side gives.
#[derive(Clone, Copy)]
struct Marks {
    passes: [bool; 2],
    weights: [f64; 2],
}

fn marks(passes: [bool; 2], weights: [f64; 2]) -> Marks {
    Marks { passes, weights }
}

fn row_of(without: Marks, with: Marks) -> SkillVerdict {
    let play = played_with(plan(2), [0.0, 0.0], |id: TrialId, mut seen| {
        let marks = if id.cell.side == Side::Baseline {
            without
        } else {
            with
        };
        seen.passes = marks.passes.into();
        seen.weights = marks.weights.into();
        seen.unseen = marks.weights.contains(&0.0).then(|| "an image".to_owned());
        Some(seen)
    });
    play.row
}

#[test]
fn checks_count_by_weight() {
    let row = row_of(
        marks([true, false], [1.0, 3.0]),
        marks([true, true], [1.0, 3.0]),
    );
    assert_eq!(row.lift, Some(0.75));
}

#[test]
fn a_check_that_could_not_be_made_counts_on_neither_side() {
    let half_blind = row_of(
        marks([true, false], [1.0, 1.0]),
        marks([true, false], [1.0, 0.0]),
    );
    assert_eq!(half_blind.baseline_score, Some(1.0));

    let blind = row_of(marks([false; 2], [1.0; 2]), marks([false; 2], [0.0; 2]));
    assert_eq!(outcome(&blind), "unmeasured cannot-run");
    assert_eq!(blind.detail.as_deref(), Some("an image"));
}
