//! How long the page of a large run takes to write, and to open in Chromium.

#[path = "../tests/it/pages/browser.rs"]
mod browser;
mod common;
#[path = "../tests/it/pages/runs.rs"]
mod runs;

use std::time::Instant;

const SKILLS: usize = 200;
const LINE: &str =
    "An answer of ordinary length, with `code`, <markup> & 한국어 in each of its lines.\n";

fn main() {
    let dir = tempfile::tempdir().unwrap();
    let text = LINE.repeat(24);
    let names: Vec<_> = (0..SKILLS).map(|at| format!("skill-{at}")).collect();
    let verdicts = ["keep improves", "remove no-gain", "remove misfires"];
    let skills: Vec<_> = (names.iter().enumerate())
        .map(|(at, name)| runs::Skill {
            name,
            verdict: verdicts[at % 3],
            passes: [at % 4, at % 6],
            chars: 60 + 3 * at,
            text: &text,
        })
        .collect();
    let run = runs::write(&dir.path().join("results"), 1, "a-model", &skills);

    let written = common::median(3, || {
        common::skillsift(dir.path(), &["report", run.to_str().unwrap()])
    });
    assert_eq!(written.code, 0);
    let page = run.join("report.html");
    let mebibytes = page.metadata().unwrap().len() as f64 / 1_048_576.0;
    println!(
        "{SKILLS} skills, {} trials, answers of {} bytes: a page of {mebibytes:.1} MiB",
        25 * SKILLS,
        text.len()
    );
    println!("write: {written}");

    // The small page shows how much of the time is the browser's own.
    let small = runs::write(&dir.path().join("small"), 1, "a-model", &skills[..1]);
    assert!(
        common::skillsift(dir.path(), &["report", small.to_str().unwrap()])
            .output()
            .unwrap()
            .status
            .success()
    );
    for (page, skills) in [(small.join("report.html"), 1), (page, SKILLS)] {
        let Some(mut browser) = browser::Browser::start() else {
            return println!("open: skipped, no Chromium");
        };
        let mut open = || {
            let started = Instant::now();
            browser.open(&page);
            let elapsed = started.elapsed();
            assert_eq!(
                browser.eval("document.querySelectorAll('.opener').length"),
                skills
            );
            assert_eq!(browser.complaints(), [""; 0]);
            elapsed.as_millis()
        };
        println!(
            "open {skills} in a new browser, until the first frame: {:?} ms",
            [open(), open(), open()]
        );
    }
}
