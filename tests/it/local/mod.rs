//! `local/`, on the real SmolLM2 135M. The first test to need it downloads it into `target/`.
#![cfg(feature = "local")]

mod download;
mod hub;
mod naming;
mod trials;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::support::{Ran, Scratch};

const NAME: &str = "smollm2-135m";
const MODEL: &str = "local/smollm2-135m";

/// The folder that holds the downloaded model's folder.
static STORE: LazyLock<PathBuf> = LazyLock::new(|| {
    let store = std::env::var_os("SKILLSIFT_MODELS").map_or_else(
        || Path::new(env!("CARGO_TARGET_TMPDIR")).join("models"),
        |dir| std::path::absolute(dir).unwrap(),
    );
    if !store.join(NAME).join("model.safetensors").exists() {
        let scratch = capitals();
        let mut command = run(&scratch, MODEL, &store, &["--rounds", "1"]);
        for name in [
            "HF_ENDPOINT",
            "SSL_CERT_FILE",
            "SSL_CERT_DIR",
            "HTTPS_PROXY",
            "https_proxy",
            "NO_PROXY",
        ] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        Ran::of(&mut command).exits(0);
    }
    store
});

/// A workspace with one skill that even the smallest model does not need.
fn capitals() -> Scratch {
    let scratch = Scratch::new();
    scratch.skill(
        "capitals",
        "Gives the capital cities of countries.",
        "Name the capital city.",
    );
    scratch.write(
        "evals/capitals.yaml",
        "should_trigger:\n\
         - {request: 'What is the capital of France?', expect: [{contains: Paris}]}\n\
         - {request: 'What is the capital of Japan?', expect: [{contains: Tokyo}]}\n\
         should_not_trigger: [Who wrote Hamlet?]\n",
    );
    scratch
}

fn run(scratch: &Scratch, model: &str, store: &Path, args: &[&str]) -> Command {
    let mut command = scratch.command(&["run", "--json", "--model", model, "--max-tokens", "16"]);
    command.args(args).env("SKILLSIFT_MODELS", store);
    command
}

/// The should-trigger trials of one side, by case and try.
fn trials(scratch: &Scratch, ran: &Ran, side: &str) -> Vec<Value> {
    let lines = scratch.read(Path::new(ran.json()["run"].as_str().unwrap()).join("trials.jsonl"));
    let all = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut trials: Vec<_> = all
        .filter(|trial| trial["side"] == side && trial["kind"] == "should_trigger")
        .collect();
    trials.sort_by_key(|trial| (trial["case"].as_u64(), trial["try"].as_u64()));
    trials
}
