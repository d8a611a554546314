//! How fast `mine` groups requests, and how well.
//!
//! `cargo bench --bench grouping -- 10000 100000` sets the numbers of requests. The scores need the
//! labelled files in ../shared/data/requests and ../shared/data/histories.

mod common;
#[path = "../tests/it/mine/needs.rs"]
mod needs;
#[path = "../tests/it/mine/score.rs"]
mod score;

use std::io::{BufWriter, Write};
use std::path::Path;

use needs::{HISTORIES, HistoryScore};
use serde_json::{Value, json};

const RESAMPLES: usize = 20;

fn main() {
    let mut sizes: Vec<usize> = std::env::args()
        .filter_map(|argument| argument.parse().ok())
        .collect();
    if sizes.is_empty() {
        sizes = vec![10_000, 100_000];
    }
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path();
    let mut random = fastrand::Rng::with_seed(1);
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/requests");
    histories(&data.with_file_name("histories"));
    if !data.is_dir() {
        return println!("skipped: ../shared/data/requests is absent");
    }
    let files = ["en.jsonl", "ko.jsonl"].map(|file| (file, score::read(&data.join(file))));
    for (file, labelled) in &files {
        let f1 = |rows: &[score::Labelled]| {
            let run = mine(dir, rows.iter().map(|row| row.text.clone()), 1);
            score::f1(
                rows,
                serde_json::from_str::<Value>(&run.stdout).unwrap()["candidates"]
                    .as_array()
                    .unwrap(),
            )
        };
        let part = |_| {
            f1(&labelled
                .iter()
                .filter(|_| random.f32() < 0.8)
                .cloned()
                .collect::<Vec<_>>())
        };
        let mean = (0..RESAMPLES).map(part).sum::<f64>() / RESAMPLES as f64;
        println!(
            "{file}: F1 {:.3}; mean of {RESAMPLES} random four-fifths {mean:.3}",
            f1(labelled)
        );
    }
    for size in sizes {
        // The start of one request and the end of another: real words, and nearly all distinct.
        let spliced = (0..size).map(|_| {
            let rows = &files[random.usize(..2)].1;
            let [a, b] = [(); 2].map(|()| {
                rows[random.usize(..rows.len())]
                    .text
                    .split(' ')
                    .collect::<Vec<_>>()
            });
            [&a[..a.len().div_ceil(2)], &b[b.len() / 2..]]
                .concat()
                .join(" ")
        });
        println!("{size} requests: {}", mine(dir, spliced, 3));
    }
}

fn histories(data: &Path) {
    if !data.is_dir() {
        return println!("skipped: ../shared/data/histories is absent");
    }
    let scores = HISTORIES.map(|history| {
        let scratch = tempfile::tempdir().unwrap();
        let run = |args: &[&str]| {
            serde_json::from_slice(
                &common::skillsift(scratch.path(), args)
                    .output()
                    .unwrap()
                    .stdout,
            )
            .unwrap()
        };
        let score = HistoryScore::of(data, history, scratch.path(), run);
        println!("{history}: {score}");
        score
    });
    println!("all histories: {}", HistoryScore::pooled(&scores));
}

fn mine(dir: &Path, requests: impl Iterator<Item = String>, runs: usize) -> common::Measured {
    let mut log = BufWriter::new(std::fs::File::create(dir.join("log.jsonl")).unwrap());
    for (at, text) in requests.enumerate() {
        writeln!(
            log,
            "{}",
            json!({"session": format!("s{at}"), "time": 1_770_000_000 + at, "text": text})
        )
        .unwrap();
    }
    log.flush().unwrap();
    let run = common::median(runs, || {
        common::skillsift(dir, &["mine", "--json", "--logs", "log.jsonl"])
    });
    assert_eq!(run.code, 0);
    run
}
