//! The README's commands, as written, with a scripted server in Anthropic's place.

use std::path::Path;

use serde_json::json;

use crate::support::server::{Say, Seen, Server};
use crate::support::{Ran, Scratch, files_under};

const README: &str = include_str!("../../README.md");

fn model(seen: &Seen) -> Say {
    if seen.system.contains("should_not_trigger") {
        let subject = if seen.request().contains("sign-off") { "release notes" } else { "sums" };
        let case = |n| json!({"request": format!("Task {n} on {subject}"), "expect": [{"contains": "Upgrade"}]});
        Say::text(json!({"should_trigger": [case(1), case(2)], "should_not_trigger": ["Tell a story"]}).to_string())
    } else if seen.called("Skill") || !seen.request().contains("release notes") {
        Say::text("Upgrade with care.")
    } else {
        let listed = seen.system.lines().find_map(|line| line.strip_prefix("- ")?.split_once(':'));
        listed.map_or(Say::text("Here you are."), |(name, _)| Say::load(name))
    }
}

/// Runs the block that has `mark`, handing its comment lines to `by_hand`, and gives all its output.
fn follow(scratch: &Scratch, mark: &str, by_hand: impl Fn(&str)) -> String {
    let server = Server::start(model);
    let mut blocks = README.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let mut output = String::new();
    for line in blocks.find(|block| block.contains(mark)).unwrap().lines() {
        let Some(arguments) = line.strip_prefix("skillsift ") else {
            by_hand(line);
            continue;
        };
        let mut command = scratch.command(&[]);
        command.args(shlex::split(arguments).unwrap()).envs(server.env()).env("ANTHROPIC_BASE_URL", server.url());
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
fn release_day_ends_with_a_proposal_to_archive_what_is_not_needed() {
    let scratch = Scratch::new();
    scratch.skill("sign-off", "Use when ending an announcement.", "End with our warning.");
    scratch.skill("adding", "Use when asked to add numbers.", "Add them.");
    let output = follow(&scratch, "draft cases", |line| panic!("{line}"));
    assert!(output.contains("sign-off keep improves") && output.contains("adding remove not-needed"), "{output}");
    assert!(scratch.run(&["pending", "--json"]).stdout.contains("skills/adding"));
    assert!(scratch.work.join("skills/adding").exists());
}

#[test]
fn the_sample_logs_lead_to_a_kept_skill() {
    let scratch = Scratch::new();
    for (name, bytes) in files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/logs")) {
        scratch.write(Path::new("logs").join(name), bytes);
    }
    let output = follow(&scratch, "skillsift mine", |comment| {
        let file = comment.trim_start_matches("# In ").split(',').next().unwrap();
        let filled =
            scratch.read(file).replace("1. TODO", "1. Warn them.").replace("expect: []", "expect: [contains: Upgrade]");
        scratch.write(file, filled);
    });
    assert!(output.contains("write-release-notes keep improves"), "{output}");
}

#[test]
fn the_table_shown_is_that_of_the_committed_run() {
    let runs = Path::new(env!("CARGO_MANIFEST_DIR")).join("results");
    let Some(table) = files_under(&runs).into_iter().find(|(name, _)| name.ends_with("verdicts.csv")) else {
        return crate::support::skip("results/ is absent");
    };
    let shown = README.split_whitespace().collect::<Vec<_>>().join(" ");
    for row in csv::Reader::from_reader(table.1.as_slice()).records() {
        let row = row.unwrap();
        assert!(shown.contains(&format!("{} {} {}", &row[0], &row[1], &row[2])), "{row:?}");
    }
}
