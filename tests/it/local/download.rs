//! The download and its faults. Each store lacks only the tokenizer, so that little has to move.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::hub::{Hub, Serve};
use super::{MODEL, NAME, STORE, capitals, run};
use crate::support::{Ran, Scratch};

fn tokenizer() -> Vec<u8> {
    fs::read(STORE.join(NAME).join("tokenizer.json")).unwrap()
}

/// A workspace, and where its tokenizer belongs.
fn nearly_stocked() -> (Scratch, PathBuf) {
    let scratch = capitals();
    scratch.write(
        "evals/capitals.yaml",
        "should_trigger: [{request: Say hi., expect: [{not_contains: zzz}]}]",
    );
    let dir = scratch.private.join("models").join(NAME);
    fs::create_dir_all(&dir).unwrap();
    for name in ["config.json", "model.safetensors"] {
        let from = STORE.join(NAME).join(name);
        let to = dir.join(name);
        fs::hard_link(&from, &to)
            .or_else(|_| fs::copy(&from, &to).map(drop))
            .unwrap();
    }
    (scratch, dir.join("tokenizer.json"))
}

fn fetching(scratch: &Scratch, hub: &Hub) -> Command {
    let mut command = run(scratch, MODEL, &scratch.tmp, &["--rounds", "1"]);
    command
        .env_remove("SKILLSIFT_MODELS")
        .env("HF_ENDPOINT", &hub.url);
    command
}

#[test]
fn a_broken_download_resumes_in_the_same_run_and_in_the_next() {
    let (scratch, file) = nearly_stocked();
    let failing = Hub::start(tokenizer(), |number| {
        if number < 2 {
            Serve::Cut(500_000)
        } else {
            Serve::Status(503)
        }
    });
    let ran = Ran::of(&mut fetching(&scratch, &failing))
        .says("503")
        .says("again to resume");
    assert_ne!(ran.code, Some(0));
    assert_eq!(failing.offsets()[..3], [0, 500_000, 1_000_000]);
    assert!(!file.exists());

    let hub = Hub::start(tokenizer(), |_| Serve::Rest);
    Ran::of(&mut fetching(&scratch, &hub))
        .exits(0)
        .says("Downloading smollm2-135m");
    let pinned =
        "HuggingFaceTB/SmolLM2-135M-Instruct/resolve/12fd25f77366fa6b3b4b768ec3050bf629380bac";
    assert_eq!(
        hub.requests(),
        [(format!("GET /{pinned}/tokenizer.json HTTP/1.1"), 1_000_000)]
    );
    assert!(fs::read(file).unwrap() == tokenizer());
}

#[test]
fn a_server_that_ignores_ranges_still_gives_the_right_file() {
    let (scratch, file) = nearly_stocked();
    let hub = Hub::start(tokenizer(), |number| {
        if number == 0 {
            Serve::Cut(1000)
        } else {
            Serve::Whole
        }
    });
    Ran::of(&mut fetching(&scratch, &hub)).exits(0);
    assert_eq!(hub.offsets(), [0, 1000]);
    assert!(fs::read(file).unwrap() == tokenizer());
}

#[test]
fn a_file_with_one_wrong_bit_stops_the_run_and_is_not_kept() {
    let (scratch, file) = nearly_stocked();
    let mut wrong = tokenizer();
    wrong[1_000_000] ^= 1;
    let hub = Hub::start(wrong, |_| Serve::Rest);
    let ran = Ran::of(&mut fetching(&scratch, &hub)).says("does not match its SHA-256 checksum");
    assert_ne!(ran.code, Some(0));
    assert_eq!(hub.offsets(), [0]);
    assert!(!file.exists() && !file.with_extension("json.part").exists());
}

#[test]
fn an_error_page_sent_as_the_file_is_not_resumed() {
    let (scratch, file) = nearly_stocked();
    let hub = Hub::start(b"<h1>Please sign in</h1>".to_vec(), |_| Serve::Rest);
    Ran::of(&mut fetching(&scratch, &hub)).says("the server sent 23 bytes");
    assert_eq!(hub.offsets(), [0, 0, 0]);
    assert!(!file.with_extension("json.part").exists());
}

#[test]
fn two_runs_at_once_download_a_file_once() {
    let (scratch, file) = nearly_stocked();
    let hub = Hub::start(tokenizer(), |_| {
        std::thread::sleep(std::time::Duration::from_secs(1));
        Serve::Rest
    });
    let start = || {
        fetching(&scratch, &hub)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for child in [start(), start()] {
        Ran::from(child.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(hub.offsets(), [0]);
    assert!(fs::read(file).unwrap() == tokenizer());
}

#[test]
fn a_dry_run_downloads_nothing() {
    let scratch = capitals();
    let hub = Hub::start(Vec::new(), |_| Serve::Status(404));
    let ran = Ran::of(fetching(&scratch, &hub).arg("--dry-run")).exits(0);
    assert_eq!(ran.json()["estimate"]["high"]["cost_usd"], 0.0);
    assert!(hub.requests().is_empty() && !scratch.private.join("models").exists());
}
