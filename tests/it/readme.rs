//! The commands of the README and the guide, as written, with a scripted server in Anthropic's place.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use crate::support::server::{Say, Seen, Server};
use crate::support::{Ran, Scratch, files_under};

const README: &str = include_str!("../../README.md");
const GUIDE: &str = include_str!("../../docs/guide.md");

fn model(seen: &Seen) -> Say {
    // The mined skill's must-not is about a ticket.
    let topics: &[&str] = if seen.system.contains("write-release-notes") {
        &["release notes"]
    } else {
        &["release notes", "ticket"]
    };
    if seen.system.contains("should_not_trigger") {
        let subject = if seen.request().contains("sign-off") {
            "release notes"
        } else {
            "sums"
        };
        let tasks = [
            "Prepare tomorrow's",
            "Check a colleague's draft of the",
            "Shorten, for a phone screen, these",
            "Translate into French our latest",
            "Explain to an auditor who signs the",
            "Turn into a table last quarter's",
            "Find any contradiction within my",
            "Read aloud, with pauses, both sets of",
            "Suggest a better order for those",
            "Write a covering email about the",
            "Compare January against March in",
            "List open questions left by today's",
        ];
        let new = tasks.iter().filter(|task| !seen.mentions(task));
        let case = |task| json!({"request": format!("{task} {subject}"), "expect": [{"contains": "Upgrade"}]});
        Say::text(
            json!({"should_trigger": Vec::from_iter(new.map(case)), "should_not_trigger": ["Tell a story"]})
                .to_string(),
        )
    } else if seen.called("Skill") {
        Say::text("Upgrade with care. [OPS-412] [OPS-98]")
    } else if !topics.iter().any(|topic| seen.request().contains(topic)) {
        Say::text("Upgrade with care.")
    } else {
        let listed = seen
            .system
            .lines()
            .find_map(|line| line.strip_prefix("- ")?.split_once(':'));
        listed.map_or(Say::text("Here you are."), |(name, _)| Say::load(name))
    }
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split(&format!("```{language}\n"))
        .skip(1)
        .filter_map(|rest| rest.split("```").next())
        .collect()
}

/// The arguments of each of release day's commands.
pub fn release_day_commands() -> [&'static str; 5] {
    let block = blocks(README, "sh")
        .into_iter()
        .find(|block| block.contains("run --draft"));
    let lines = block.unwrap().lines();
    let commands = lines.map(|line| {
        let command = line.split('#').next().unwrap();
        command.strip_prefix("skillsift ").unwrap()
    });
    Vec::from_iter(commands).try_into().unwrap()
}

/// Runs the block that has `mark`, handing its comment lines to `by_hand`, and gives all its output.
fn follow(scratch: &Scratch, mark: &str, by_hand: impl Fn(&str)) -> String {
    run_lines(
        scratch,
        blocks(README, "sh")
            .into_iter()
            .find(|block| block.contains(mark))
            .unwrap(),
        by_hand,
    )
}

fn run_lines(scratch: &Scratch, lines: &str, by_hand: impl Fn(&str)) -> String {
    let server = Server::start(model);
    let mut output = String::new();
    for line in lines.lines() {
        let Some(arguments) = line.strip_prefix("skillsift ") else {
            by_hand(line);
            continue;
        };
        let mut command = scratch.command(&[]);
        command
            .args(shlex::split(arguments).unwrap())
            .envs(server.env())
            .env("ANTHROPIC_BASE_URL", server.url());
        output += &Ran::of(&mut command).exits(0).stdout;
    }
    output.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_examples_can_be_written_and_priced_in_an_empty_folder() {
    let output = follow(&Scratch::new(), "init --example", |line| panic!("{line}"));
    assert!(output.contains("staging-ports 2 1"), "{output}");
}

#[test]
fn release_day_archives_what_is_of_no_use() {
    let scratch = Scratch::new();
    scratch.skill(
        "sign-off",
        "Use when ending an announcement.",
        "End with our warning.",
    );
    scratch.skill("adding", "Use when asked to add numbers.", "Add them.");
    let output = follow(&scratch, "run --draft", |line| panic!("{line}"));
    assert!(
        output.contains("sign-off keep") && output.contains("not-needed"),
        "{output}"
    );
    assert!(
        scratch.work.join("skills/sign-off").exists()
            && !scratch.work.join("skills/adding").exists(),
        "{output}"
    );
}

#[test]
fn the_guide_gives_the_verdict_that_it_shows() {
    let (through_release_day, _) = GUIDE.split_once("## Writing cases").unwrap();
    let scratch = Scratch::new();
    scratch.write(
        "skills/commit-subjects/SKILL.md",
        blocks(GUIDE, "markdown")[0],
    );
    scratch.write("evals/commit-subjects.yaml", blocks(GUIDE, "yaml")[0]);
    let commands = blocks(through_release_day, "sh").concat();
    let output = run_lines(&scratch, &commands, |line| panic!("{line}"));
    let row = GUIDE
        .lines()
        .find(|line| line.starts_with("commit-subjects keep"))
        .unwrap();
    // The columns after the confidence depend on how the server counts tokens.
    let through_confidence = Vec::from_iter(row.split_whitespace().take(8)).join(" ");
    assert!(
        output.contains(&through_confidence)
            && scratch.work.join("skills/commit-subjects").exists(),
        "{output}"
    );
}

#[test]
fn the_sample_logs_lead_to_a_kept_skill() {
    let scratch = Scratch::new();
    for (name, bytes) in files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/logs")) {
        scratch.write(Path::new("logs").join(name), bytes);
    }
    let output = follow(&scratch, "skillsift mine", |comment| {
        let file = comment
            .trim_start_matches("# In ")
            .split(',')
            .next()
            .unwrap();
        let filled = scratch
            .read(file)
            .replace("1. TODO", "1. Warn them.")
            .replace("expect: []", "expect: [contains: Upgrade]");
        scratch.write(file, filled);
    });
    assert!(
        output
            .replace("keep?", "keep")
            .contains("write-release-notes keep improves"),
        "{output}"
    );
}

#[test]
fn the_table_shown_is_that_of_the_committed_run() {
    let runs = Path::new(env!("CARGO_MANIFEST_DIR")).join("results");
    let Some(table) = files_under(&runs)
        .into_iter()
        .find(|(name, _)| name.ends_with("verdicts.csv"))
    else {
        return crate::support::skip("results/ is absent");
    };
    let shown = README.split_whitespace().collect::<Vec<_>>().join(" ");
    for row in csv::Reader::from_reader(table.1.as_slice()).deserialize() {
        let row: BTreeMap<String, String> = row.unwrap();
        let in_doubt = row["firm"] == "false"
            || row["confidence"]
                .parse()
                .is_ok_and(|value: f64| value < 0.9);
        let mark = if in_doubt { "?" } else { "" };
        assert!(
            shown.contains(&format!(
                "{} {}{mark} {}",
                row["skill"], row["verdict"], row["reason"]
            )),
            "{row:?}"
        );
    }
}
