//! Trials on the real model.

use std::collections::HashSet;

use serde_json::Value;

use super::hub::{Hub, Serve};
use super::{MODEL, NAME, STORE, capitals, run, trials};
use crate::support::{Ran, Scratch};

fn text(trial: &Value) -> &str {
    trial["outcome"]["answer"]["text"]
        .as_str()
        .unwrap_or_else(|| panic!("no answer in {trial}"))
}

/// A skill that is always preloaded, so that the smallest model's poor routing plays no part.
fn manual(body: &str, cases: &str) -> Scratch {
    let scratch = Scratch::new();
    let header = "---\nname: notes\ndescription: Notes.\ndisable-model-invocation: true\n---";
    scratch.write("skills/notes/SKILL.md", format!("{header}\n{body}\n"));
    scratch.write("evals/notes.yaml", cases);
    scratch
}

#[test]
fn the_real_model_gives_a_verdict_and_a_repeat_needs_no_model() {
    let scratch = capitals();
    let first = Ran::of(&mut run(&scratch, MODEL, &STORE, &[])).exits(0);
    let row = &first.json()["skills"][0];
    assert_eq!(
        (&row["verdict"], &row["baseline_score"], &row["errors"]),
        (&"remove".into(), &1.0.into(), &0.into())
    );
    assert!(text(&trials(&scratch, &first, "baseline")[0]).contains("Paris"));
    assert!(first.json()["spent"]["output_tokens"].as_u64() > Some(0));
    assert_eq!(first.json()["spent"]["cost_usd"], 0.0);

    let hub = Hub::start(Vec::new(), |_| Serve::Status(404));
    let again =
        Ran::of(run(&scratch, MODEL, &scratch.home, &[]).env("HF_ENDPOINT", &hub.url)).exits(0);
    assert_eq!(again.json()["skills"], first.json()["skills"]);
    assert!(hub.requests().is_empty());
}

#[test]
fn a_body_with_facts_that_the_model_lacks_is_kept() {
    let scratch = manual(
        "My dog is called Biscuit. My cat is called Pepper.",
        "should_trigger:\n\
         - {request: 'What is my dog called?', expect: [{contains: Biscuit}]}\n\
         - {request: 'What is my cat called?', expect: [{contains: Pepper}]}\n",
    );
    let folder = format!("local/{}", STORE.join(NAME).display());
    let json = Ran::of(&mut run(&scratch, &folder, &scratch.home, &[]))
        .exits(0)
        .json();
    assert_eq!(
        (
            &json["skills"][0]["verdict"],
            &json["skills"][0]["baseline_score"]
        ),
        (&"keep".into(), &0.0.into())
    );
}

#[test]
fn tries_are_separate_samples_and_batching_does_not_change_them() {
    let scratch = manual(
        "Be brief.",
        "should_trigger:\n\
         - {request: Invent a name for a boat., expect: [{contains: a}]}\n\
         - {request: Invent a name for a very small town., expect: [{contains: a}]}\n",
    );
    let answers = |jobs| {
        let args = [
            "--rounds",
            "3",
            "--temperature",
            "1",
            "--fresh",
            "--jobs",
            jobs,
        ];
        let ran = Ran::of(&mut run(&scratch, MODEL, &STORE, &args)).exits(0);
        trials(&scratch, &ran, "baseline")
            .iter()
            .map(|trial| text(trial).to_owned())
            .collect::<Vec<_>>()
    };
    let together = answers("8");
    let alone = answers("1");
    assert!(
        together.iter().collect::<HashSet<_>>().len() >= 5,
        "{together:?}"
    );
    // Another order of sums can tip a rare draw.
    assert!(
        together.iter().zip(&alone).filter(|(a, b)| a == b).count() >= 5,
        "{together:?}\n{alone:?}"
    );
}

#[test]
fn small_files_are_shown_and_what_cannot_be_shown_is_reported() {
    let large = "x".repeat(5000);
    let scratch = manual(
        "See guide.md.",
        &format!(
            "should_trigger:\n\
             - {{request: 'What is the dog called?', files: {{a.txt: The dog is called Biscuit.}},\n   \
                 expect: [{{contains: Biscuit}}]}}\n\
             - {{request: Read b.txt., files: {{b.txt: {large}}}, expect: [{{contains: xxx}}]}}\n"
        ),
    );
    scratch.write("skills/notes/guide.md", "Be brief.");
    let ran = Ran::of(&mut run(&scratch, MODEL, &STORE, &["--rounds", "1"]));
    let baseline = trials(&scratch, &ran, "baseline");
    assert!(text(&baseline[0]).contains("Biscuit"), "{}", baseline[0]);
    assert_eq!(
        baseline[1]["outcome"]["answer"]["lacked"][0],
        "a tool to read large or binary files"
    );
    assert_eq!(ran.json()["skills"][0]["reason"], "cannot-run");
}

#[test]
fn a_body_too_long_for_the_model_is_an_error_and_not_a_score() {
    let scratch = manual(
        &"1 ".repeat(4200),
        "should_trigger: [{request: Say hi., expect: [{contains: hi}]}]",
    );
    let ran = Ran::of(&mut run(&scratch, MODEL, &STORE, &["--rounds", "1"]))
        .exits(3)
        .says("this model holds 8192");
    assert_eq!(ran.json()["skills"][0]["verdict"], "unmeasured");
}

#[test]
fn the_routing_turn_loads_a_skill_and_a_trial_without_checks_ends_there() {
    let scratch = Scratch::new();
    scratch.skill(
        "astronomy",
        "Use for questions about astronomy.",
        "Be brief.",
    );
    scratch.write(
        "evals/astronomy.yaml",
        "should_trigger: [What is astronomy?]",
    );
    let ran = Ran::of(&mut run(
        &scratch,
        MODEL,
        &STORE,
        &["--rounds", "1", "--temperature", "0"],
    ));
    let answer = &trials(&scratch, &ran, "profile")[0]["outcome"]["answer"];
    assert_eq!(
        (&answer["loaded"][0], &answer["spent"]["calls"]),
        (&"astronomy".into(), &1.into()),
        "{answer}"
    );
}

#[test]
fn a_scripted_reply_is_sent_whatever_the_model_said() {
    let scratch = manual(
        "Be brief.",
        "should_trigger:\n\
         - {request: Write one short question about cats., replies: [Say Biscuit.], expect: [{contains: Biscuit}]}\n\
         - {request: 'What is the capital of France?', replies: [Unasked.], expect: [{contains: Paris}]}\n",
    );
    let ran = Ran::of(&mut run(
        &scratch,
        MODEL,
        &STORE,
        &["--rounds", "1", "--temperature", "0"],
    ));
    let baseline = trials(&scratch, &ran, "baseline");
    let transcript = |case: usize| {
        baseline[case]["outcome"]["answer"]["transcript"]
            .as_array()
            .unwrap()
    };
    assert_eq!(
        (transcript(0).len(), transcript(1).len()),
        (4, 4),
        "{baseline:?}"
    );
    assert_eq!(transcript(0)[2]["text"], "Say Biscuit.");
}
