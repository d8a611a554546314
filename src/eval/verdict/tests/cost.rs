//! When a skill is kept for what it saves.

use super::{outcome, plan, played_with};
use crate::base::record::{Doubt, Side, SkillVerdict};

/// A trial takes 100 tokens without the skill, and those of its case with it.
fn row_of(scores: [f64; 2], tokens_with: &[f64]) -> SkillVerdict {
    let play = played_with(plan(tokens_with.len()), scores, |id, mut seen| {
        seen.used.tokens = if id.cell.side == Side::Baseline {
            100.0
        } else {
            tokens_with[id.cell.case]
        };
        Some(seen)
    });
    play.row
}

#[test]
fn a_skill_that_loses_nothing_and_halves_the_cost_is_kept() {
    let row = row_of([1.0, 1.0], &[45.0, 50.0, 55.0]);
    assert_eq!(outcome(&row), "keep cheaper");
    assert!(row.firm && row.helps);
}

#[test]
fn a_saving_of_under_a_third_keeps_no_skill() {
    let row = row_of([1.0, 1.0], &[70.0, 70.0, 70.0]);
    assert_eq!(outcome(&row), "remove not-needed");
    assert!(row.firm);
}

#[test]
fn a_saving_that_is_unclear_holds_the_removal() {
    let row = row_of([1.0, 1.0], &[10.0, 110.0]);
    assert_eq!(outcome(&row), "remove not-needed");
    assert_eq!(row.doubts, [Doubt::Cost]);
}

#[test]
fn failing_cheaply_keeps_no_skill() {
    assert_eq!(outcome(&row_of([1.0, 0.0], &[10.0; 3])), "remove harmful");
    assert_eq!(
        outcome(&row_of([0.0, 0.0], &[10.0; 3])),
        "unmeasured never-passes"
    );
}

#[test]
fn an_unknown_cost_is_no_saving() {
    assert_eq!(outcome(&row_of([1.0, 1.0], &[0.0; 3])), "remove not-needed");
}

#[test]
fn dollars_decide_where_they_are_known() {
    let play = played_with(plan(3), [1.0, 1.0], |id, mut seen| {
        seen.used.tokens = if id.cell.side == Side::Baseline {
            100.0
        } else {
            10.0
        };
        seen.used.cost_usd = Some(0.01);
        Some(seen)
    });
    assert_eq!(outcome(&play.row), "remove not-needed");
}

/// The skill halves the dollars of a trial that takes 1,000 tokens without it, 500 of them written.
fn row_at_half_price(tokens_with: f64, output_tokens_with: f64) -> SkillVerdict {
    let play = played_with(plan(3), [1.0, 1.0], |id, mut seen| {
        if id.cell.side == Side::Baseline {
            seen.used.cost_usd = Some(0.02);
            seen.used.tokens = 1000.0;
            seen.output_tokens = 500.0;
        } else {
            seen.used.cost_usd = Some(0.01);
            seen.used.tokens = tokens_with;
            seen.output_tokens = output_tokens_with;
        }
        Some(seen)
    });
    play.row
}

#[test]
fn a_saving_that_comes_from_the_prompt_cache_keeps_no_skill() {
    let row = row_at_half_price(1100.0, 500.0);
    assert_eq!(outcome(&row), "remove not-needed");
    assert_eq!(row.doubts, []);
}

#[test]
fn a_skill_that_reads_more_and_writes_far_less_is_kept() {
    assert_eq!(outcome(&row_at_half_price(1100.0, 100.0)), "keep cheaper");
}
