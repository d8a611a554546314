//! The rule that finds competing skills.

use super::super::simulation::thieves::{Theft, ThiefHunt, play_routing, routing_plan};
use super::super::{Observation, ROUTED_REQUESTS, TrialId};
use crate::base::record::{CaseKind, Reason};

/// The skill loads when it should, unless `rival` does.
fn seen(id: TrialId, is_taken: bool) -> Observation {
    let should = id.cell.kind == CaseKind::ShouldTrigger;
    Observation {
        loaded: should && !is_taken,
        taken_by: (should && is_taken).then(|| "rival".to_owned()),
        ..Observation::default()
    }
}

#[test]
fn routing_names_four_of_five_thieves_and_no_innocent_pair_in_under_ten_calls_a_skill() {
    for theft in [Theft::OfRequests, Theft::OfTries] {
        let hunt = ThiefHunt::play(theft, ROUTED_REQUESTS, 100);
        assert!(hunt.four_found >= 92, "{hunt:?}");
        assert!(hunt.wrongly_accused <= 4, "{hunt:?}");
        assert!(hunt.calls_a_skill < 10.0, "{hunt:?}");
    }
}

#[test]
fn routing_repeats_no_request_that_went_right_nor_any_once_the_rival_is_plain() {
    for is_taken in [false, true] {
        let (assessment, evidence) = play_routing(&routing_plan(5), |id| Some(seen(id, is_taken)));
        assert_eq!(evidence.len(), 6);
        assert_eq!(assessment.ruling.rivals.len(), usize::from(is_taken));
    }
}

#[test]
fn routing_takes_one_slip_for_no_rival_and_its_repeats_leave_the_rate_alone() {
    let slips = |id: TrialId| id.cell.case == 2 && id.try_number == 0;
    let (assessment, evidence) = play_routing(&routing_plan(5), |id| Some(seen(id, slips(id))));
    assert!(evidence.len() > 6);
    assert_eq!(assessment.ruling.rivals, []);
    assert_eq!(assessment.scores.trigger_rate(), Some(0.8));
}

#[test]
fn routing_counts_a_failed_trial_as_neither_a_load_nor_a_miss() {
    let trial = |id: TrialId| (id.cell.case != 1).then(|| seen(id, false));
    let (assessment, _) = play_routing(&routing_plan(5), trial);
    assert_eq!(assessment.ruling.reason, Reason::Errors);
    assert_eq!(assessment.scores.trigger_rate(), Some(1.0));
}
