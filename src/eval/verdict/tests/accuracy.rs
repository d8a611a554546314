//! How often the verdict is right. The bounds allow for the few plays; the benchmark has the targets.

use super::super::simulation::{Accuracy, SimulatedSkill, scenarios};
use super::{outcome, played};

#[test]
fn invented_skills_get_the_right_verdict_cheaply() {
    let scenarios = scenarios::skills();
    let each = scenarios
        .iter()
        .map(|scenario| Accuracy::of_invented(&scenario.skill, 300));
    let all: Accuracy = each.sum();
    assert!(all.wrong() <= 8.0, "{}% are wrong", all.wrong());
    assert!(all.trials() <= 24.0, "{} trials", all.trials());
}

#[test]
fn published_skills_get_the_right_verdict_more_often_with_more_cases() {
    let Some(skills) = SimulatedSkill::published() else {
        assert!(
            std::env::var_os("SKILLSIFT_TEST_NO_SKIPS").is_none(),
            "no test may skip under .ci/run"
        );
        return eprintln!("skipped: ../shared/data/outcomes is absent");
    };
    let rows = [
        (2, false, 12.5, 18.0, 30.0),
        (12, false, 2.5, 22.0, 70.0),
        (2, true, 3.0, 26.0, 70.0),
    ];
    for (cases, drafts, wrong, trials, sure) in rows {
        let each = Accuracy::of_published(&skills, cases, drafts, 12);
        let all: Accuracy = each.into_iter().sum();
        assert!(all.wrong() <= wrong, "{cases}: {}% are wrong", all.wrong());
        assert!(all.trials() <= trials, "{cases}: {} trials", all.trials());
        assert!(all.sure() >= sure, "{cases}: {}% are sure", all.sure());
        assert!(
            all.wrong_if_sure() <= 6.0,
            "{cases}: {}",
            all.wrong_if_sure()
        );
        assert!(
            (87.0..=96.0).contains(&all.covers()),
            "{cases}: {}",
            all.covers()
        );
    }
}

#[test]
fn two_cases_that_never_vary_are_enough_to_act_on() {
    let row = |without, with, cases| played(&SimulatedSkill::simple(without, with, cases)).row;

    let essential = row(0.0, 1.0, 2);
    assert_eq!(outcome(&essential), "keep improves");
    assert!(!essential.is_unsure());

    let harmful = row(1.0, 0.0, 2);
    assert_eq!(outcome(&harmful), "remove harmful");
    assert!(!harmful.is_unsure());

    let outgrown = row(1.0, 1.0, 2);
    assert_eq!(outcome(&outgrown), "remove not-needed");
    assert!(outgrown.firm && outgrown.is_unsure());
    assert!(
        !outgrown.is_less_sure_than(0.75),
        "{:?}",
        outgrown.confidence
    );
    assert!(!row(1.0, 1.0, 12).is_unsure());
}
