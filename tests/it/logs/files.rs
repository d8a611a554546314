//! Logs as they are really found: saved oddly, cut short, huge, or among other files.

use std::io::Write;

use serde_json::json;

use super::claude::user;
use super::{counts, jsonl};
use crate::support::Scratch;

#[test]
fn any_bom_and_line_end_reads_like_the_clean_file() {
    let scratch = Scratch::new();
    let clean = jsonl(
        [1, 2]
            .map(|n| json!({"session": "a", "time": n, "text": "보고서 써줘", "skill": "보고서"})),
    );
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(bytes)
            .collect::<Vec<_>>()
    };
    for saved in [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\r\n\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.trim_end().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        scratch.write("log.txt", &saved);
        assert_eq!(
            counts(&scratch, "log.txt"),
            "1 sessions, 2 requests, 0 skipped: 보고서 2",
            "{saved:?}"
        );
    }
}

#[test]
fn a_broken_record_is_counted_and_placed_and_hides_no_other() {
    let scratch = Scratch::new();
    let halved = user("a", 2, "cut HALF emoji")
        .to_string()
        .replace("HALF", "\\ud83d");
    scratch.write(
        "a.jsonl",
        format!(
            "{}\r\nnot json\n{halved}\n{{\"type\":\"user\",\"mess",
            user("a", 1, "one")
        ),
    );
    assert_eq!(
        counts(&scratch, "a.jsonl"),
        "1 sessions, 2 requests, 2 skipped:"
    );
    scratch
        .run(&["usage", "--logs", "a.jsonl"])
        .says("it is not JSON")
        .says("a.jsonl:2");
}

#[test]
fn a_line_over_the_limit_is_skipped_by_name() {
    let scratch = Scratch::new();
    let mut file = std::fs::File::create(scratch.work.join("a.jsonl")).unwrap();
    writeln!(file, "{}", user("a", 1, "one")).unwrap();
    for _ in 0..65 {
        file.write_all(&vec![b'x'; 1 << 20]).unwrap();
    }
    writeln!(file, "\n{}", user("a", 2, "two")).unwrap();
    let found = scratch
        .run(&["usage", "--json", "--logs", "a.jsonl"])
        .exits(0)
        .says("64 MiB")
        .json();
    assert_eq!(
        (&found["requests"], &found["skipped"]),
        (&json!(2), &json!(1))
    );
}

#[cfg(unix)]
#[test]
fn other_files_pipes_and_link_loops_in_a_tree_are_passed_over() {
    let scratch = Scratch::new();
    scratch.write("logs/a.jsonl", jsonl([user("a", 1, "one")]));
    scratch.write("logs/copy.jsonl", jsonl([user("a", 1, "one")]));
    scratch.write("logs/settings.json", "{\n  \"model\": \"x\"\n}\n");
    scratch.write("logs/picture.png", [0x89, 0, 0xff, 0xfe, 10, 0]);
    std::os::unix::fs::symlink(".", scratch.work.join("logs/loop")).unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(scratch.work.join("logs/pipe.jsonl"))
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(
        counts(&scratch, "logs"),
        "1 sessions, 1 requests, 0 skipped:"
    );
}

#[test]
fn damage_to_some_lines_never_costs_the_others() {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(3);
    let samples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/logs");
    let samples = crate::support::files_under(&samples);
    for (number, sample) in samples.values().cycle().take(200).enumerate() {
        let mut log =
            jsonl([json!({"session": "a", "text": format!("whole {number}")})]).into_bytes();
        let mut damaged = sample.clone();
        for _ in 0..8 {
            let at = random.usize(..damaged.len());
            let junk: &[u8] = random
                .choice([
                    &b"\\ud800"[..],
                    b"\"",
                    b"\\",
                    b"\xff",
                    b"[",
                    b"null",
                    b"\0",
                    b"",
                ])
                .unwrap();
            damaged.splice(
                at..(at + random.usize(..9)).min(damaged.len()),
                junk.iter().copied(),
            );
        }
        scratch.write(format!("damaged/{number}.jsonl"), &damaged);
        log.splice(
            0..0,
            damaged
                .iter()
                .take(random.usize(..30))
                .copied()
                .chain([b'\n']),
        );
        scratch.write(format!("prefixed/{number}.jsonl"), log);
    }
    let found = scratch
        .run(&["mine", "--json", "--logs", "damaged"])
        .exits(0)
        .json();
    assert!(
        found["skipped"].as_u64() > Some(200) && found["requests"].as_u64() > Some(10),
        "{}",
        found["skipped"]
    );
    assert_eq!(super::usage(&scratch, "prefixed")["requests"], 200);
}

#[cfg(unix)]
#[test]
fn a_pipe_given_as_a_log_is_named_as_the_cause() {
    let log = jsonl([json!({"session": "a", "time": 1, "text": "write the report"})]);
    let ran = Scratch::new().run_with_stdin(&["usage", "--logs", "/dev/stdin"], log);
    ran.exits(2)
        .says("a pipe or a device cannot be read as a log");
}

#[test]
fn a_file_that_is_one_record_over_the_limit_is_counted_once_by_that_name() {
    let scratch = Scratch::new();
    scratch.write("logs/a.jsonl", jsonl([user("a", 1, "one")]));
    for start in [
        "{\"type\": \"user\", \"message\": \"",
        "{\n  \"projectHash\": \"",
    ] {
        let mut file = std::fs::File::options()
            .append(true)
            .open(scratch.write("logs/huge", start))
            .unwrap();
        file.set_len(65 << 20).unwrap();
        write!(file, "\"\n  ]\n}}\n").unwrap();
        let found = scratch
            .run(&["usage", "--json", "--logs", "logs"])
            .exits(0)
            .says("64 MiB")
            .json();
        assert_eq!(
            (&found["requests"], &found["skipped"]),
            (&json!(1), &json!(1)),
            "{start}"
        );
    }
}
