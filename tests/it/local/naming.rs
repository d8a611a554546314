//! What `local/…` may name, and what is said when that is no model.

use std::fs;

use super::{NAME, STORE, capitals, run};
use crate::support::{Ran, Scratch};

fn refusal(scratch: &Scratch, model: &str) -> Ran {
    let ran = Ran::of(&mut run(scratch, model, &scratch.tmp, &[]));
    assert_ne!(ran.code, Some(0));
    ran
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    refusal(&capitals(), "local/smolm2-360m")
        .exits(2)
        .says("did you mean `smollm2-360m`?");
}

#[test]
fn a_folder_that_is_not_a_usable_model_is_refused_with_the_cause() {
    let scratch = capitals();
    let real = |name| fs::read_to_string(STORE.join(NAME).join(name)).unwrap();
    scratch.write(
        "mine/config.json",
        real("config.json").replace("\"llama\"", "\"gemma\""),
    );
    scratch.write("mine/model.safetensors", "not weights");
    refusal(&scratch, "local/mine")
        .exits(2)
        .says("has no tokenizer.json");

    scratch.write(
        "mine/tokenizer.json",
        real("tokenizer.json").replace("<|im_start|>", "<|begin|>"),
    );
    refusal(&scratch, "local/mine")
        .says("config.json")
        .says("gemma");

    scratch.write("mine/config.json", real("config.json"));
    refusal(&scratch, "local/mine").says("has no <|im_start|>");

    scratch.write("mine/tokenizer.json", real("tokenizer.json"));
    refusal(&scratch, "local/mine")
        .says("cannot load")
        .says("model.safetensors");
}

#[test]
fn the_examples_name_a_local_model_and_each_has_all_its_cases() {
    let scratch = Scratch::new();
    let mut command = scratch.command(&["run", "--dry-run", "--json"]);
    let json = Ran::of(command.current_dir(env!("CARGO_MANIFEST_DIR")))
        .exits(0)
        .json();
    assert_eq!(json["estimate"]["high"]["cost_usd"], 0.0);
    let skills = json["skills"].as_array().unwrap();
    assert_eq!(skills.len(), 6);
    assert!(
        skills
            .iter()
            .all(|skill| skill["should_trigger"] == 2 && skill["should_not_trigger"] == 1),
        "{json}"
    );
}
