//! The decision, on rows and facts that are written out.

use super::*;
use crate::base::record::{Action, Doubt, Reason, Review, ReviewCause};
use crate::eval::verdict::{self, Decision, Facts, Measurements, ReviewOutcome, Ruling};

const STRICT: HoldPolicy = HoldPolicy {
    strict: true,
    fixable: false,
    min_confidence: None,
};

fn needless(name: &str) -> Standing {
    Standing::of(SkillVerdict {
        skill: name.to_owned(),
        verdict: Verdict::Remove,
        reason: Reason::NoGain,
        confidence: Some(0.92),
        firm: true,
        chars_per_turn: 90,
        ..SkillVerdict::default()
    })
}

fn decided(policy: HoldPolicy, change: fn(&mut Standing)) -> (Option<Hold>, Action) {
    let mut standings = [needless("a")];
    change(&mut standings[0]);
    decide(&mut standings, &[], policy);
    (standings[0].row.held, standings[0].row.action)
}

fn holds<const N: usize>(mut standings: [Standing; N], policy: HoldPolicy) -> [Option<Hold>; N] {
    decide(&mut standings, &[], policy);
    standings.map(|standing| standing.row.held)
}

#[test]
fn a_removal_is_told_to_go_only_when_nothing_speaks_for_it() {
    let after = |change| decided(HoldPolicy::default(), change);
    assert_eq!(after(|_| {}), (None, Action::Archive));
    assert_eq!(
        after(|it| it.row.plugin = Some("kit".into())),
        (None, Action::Disable)
    );
    assert_eq!(
        after(|it| it.row.pinned = true),
        (Some(Hold::Pinned), Action::None)
    );
    assert_eq!(
        after(|it| it.facts.is_weightless = true),
        (Some(Hold::Weightless), Action::None)
    );
    assert_eq!(
        after(|it| it.row.confidence = Some(0.89)),
        (Some(Hold::Unsure), Action::AddCases)
    );
    assert_eq!(
        after(|it| it.row.helps = true),
        (Some(Hold::Fixable), Action::Tune)
    );
    assert_eq!(
        after(|it| it.facts.outdated = Some(Hold::OtherSetup)),
        (Some(Hold::OtherSetup), Action::Rerun)
    );
}

#[test]
fn the_mark_and_the_hold_move_together() {
    for (least, is_held) in [(0.75, false), (0.95, true)] {
        let mut rows = vec![needless("a").row];
        let policy = HoldPolicy {
            min_confidence: Some(least),
            ..HoldPolicy::default()
        };
        decide_alone(&mut rows, policy);
        // A later decision goes by what the run was given.
        decide_alone(&mut rows, HoldPolicy::default());
        assert_eq!(rows[0].is_unsure(), is_held);
        assert_eq!(rows[0].held.is_some(), is_held);
    }
}

#[test]
fn a_review_can_spare_a_skill_and_never_keeps_it() {
    let reviewed = |cause: Option<ReviewCause>| {
        let ruling = Ruling {
            verdict: Verdict::Remove,
            reason: Reason::NoGain,
            ..Ruling::default()
        };
        let why = "It asked.".to_owned();
        let review = match cause {
            Some(cause) => ReviewOutcome::Given(Review { cause, why }),
            None => ReviewOutcome::Missing,
        };
        let facts = Facts {
            chars_per_turn: 90,
            ..Facts::default()
        };
        let measurements = Measurements::default();
        let decision = Decision::new(ruling, &measurements, review);
        let mut rows = vec![verdict::row(facts, measurements, decision)];
        decide_alone(&mut rows, HoldPolicy::default());
        (rows[0].verdict, rows[0].action, rows[0].doubts.clone())
    };
    let spared = (Verdict::Unmeasured, Action::Equip, vec![]);
    assert_eq!(reviewed(Some(ReviewCause::Waiting)), spared);
    assert_eq!(reviewed(Some(ReviewCause::Lacking)), spared);
    assert_eq!(
        reviewed(Some(ReviewCause::Checks)),
        (Verdict::Remove, Action::FixCases, vec![Doubt::Checks])
    );
    assert_eq!(
        reviewed(Some(ReviewCause::Skill)),
        (Verdict::Remove, Action::Archive, vec![])
    );
    assert_eq!(
        reviewed(None),
        (Verdict::Remove, Action::Rerun, vec![Doubt::Unreviewed])
    );
}

#[test]
fn what_a_held_skill_needs_is_held_at_any_depth_even_under_strict() {
    let mut chain = ["top", "middle", "bottom", "gone", "orphan"].map(needless);
    chain[0].row.pinned = true;
    chain[0].facts.needs = vec!["middle".into()];
    chain[1].facts.needs = vec!["bottom".into(), "top".into()];
    chain[3].facts.needs = vec!["orphan".into()];
    let required = Some(Hold::Required);
    assert_eq!(
        holds(chain, STRICT),
        [Some(Hold::Pinned), required, required, None, None]
    );
}

#[test]
fn in_a_plugin_that_stays_only_a_skill_that_does_harm_goes() {
    let mut kit = ["good", "needless", "harmful"].map(needless);
    for standing in &mut kit {
        standing.row.plugin = Some("kit".into());
    }
    kit[2].row.reason = Reason::Harmful;
    assert_eq!(holds(kit.clone(), STRICT), [None; 3]);
    kit[0].row.verdict = Verdict::Keep;
    assert_eq!(
        holds(kit, STRICT),
        [Some(Hold::Earned), Some(Hold::PluginStays), None]
    );
}
