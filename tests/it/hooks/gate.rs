//! `hook subagent-stop`.

use std::ops::RangeInclusive;

use super::*;
use crate::support;

fn project(lines: usize) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        ".claude/agents/team/any-file-name.md",
        agent_file("reviewer", "docs/PROCEDURE.md"),
    );
    scratch.write("docs/PROCEDURE.md", steps(lines));
    scratch
}

struct Used {
    tool: &'static str,
    input: Value,
    result: String,
}

fn read(path: &str, lines: RangeInclusive<usize>) -> Used {
    let result = lines
        .map(|number| format!("{number}\tstep {number}\n"))
        .collect();
    Used {
        tool: "Read",
        input: json!({"file_path": path}),
        result,
    }
}

fn event(scratch: &Scratch, run: &str, calls: &[Used]) -> Value {
    let mut lines =
        vec![json!({"type": "user", "message": {"content": "Review it. See docs/PROCEDURE.md"}})];
    for (
        id,
        Used {
            tool,
            input,
            result,
        },
    ) in calls.iter().enumerate()
    {
        let id = id.to_string();
        lines.push(json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": id, "name": tool, "input": input}]}}));
        lines.push(json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": id, "content": result}]}}));
    }
    let transcript = scratch.write(
        "agent.jsonl",
        lines
            .iter()
            .map(|line| format!("{line}\n"))
            .collect::<String>(),
    );
    json!({"session_id": "s", "cwd": scratch.work, "agent_id": run, "agent_type": "reviewer", "agent_transcript_path": transcript})
}

fn gate(scratch: &Scratch, run: &str, calls: &[Used]) -> Ran {
    hook(scratch, "subagent-stop", &event(scratch, run, calls))
}

const PATH: &str = "docs/PROCEDURE.md";

#[test]
fn only_the_whole_file_or_200_lines_of_it_pass() {
    let short = project(30);
    is_silent(gate(&short, "whole", &[read(PATH, 1..=31)]));
    is_silent(gate(
        &short,
        "in parts",
        &[
            read(PATH, 11..=30),
            read("./docs/../docs/PROCEDURE.md", 1..=10),
        ],
    ));
    gate(&short, "none", &[])
        .exits(2)
        .says(short.work.join(PATH).to_str().unwrap());
    gate(&short, "one line", &[read(PATH, 1..=1)])
        .exits(2)
        .says("1 of the 30 lines");
    gate(&short, "twice", &[read(PATH, 1..=15), read(PATH, 1..=15)]).exits(2);
    gate(&short, "not the first", &[read(PATH, 2..=31)]).exits(2);
    short.write("other/PROCEDURE.md", steps(30));
    gate(&short, "namesake", &[read("other/PROCEDURE.md", 1..=30)]).exits(2);
    gate(
        &short,
        "failed",
        &[Used {
            result: "File does not exist.".into(),
            ..read(PATH, 1..=30)
        }],
    )
    .exits(2);

    let long = project(900);
    gate(&long, "199", &[read(PATH, 1..=199)]).exits(2);
    is_silent(gate(&long, "200", &[read(PATH, 1..=200)]));
}

#[test]
fn a_shell_command_counts_for_the_lines_that_it_printed() {
    let scratch = project(30);
    let shell = |command: &str, result| {
        [Used {
            tool: "Bash",
            input: json!({"command": command}),
            result,
        }]
    };
    is_silent(gate(
        &scratch,
        "cat",
        &shell("cat docs/PROCEDURE.md", steps(30)),
    ));
    gate(
        &scratch,
        "head",
        &shell("head docs/PROCEDURE.md", steps(10)),
    )
    .exits(2);
    gate(
        &scratch,
        "quiet",
        &shell("cat docs/PROCEDURE.md > /dev/null", String::new()),
    )
    .exits(2);
}

#[test]
fn a_run_is_blocked_once_and_every_decision_is_counted() {
    let scratch = project(30);
    gate(&scratch, "first", &[]).exits(2);
    warns(gate(&scratch, "first", &[]), "finished without reading");
    gate(&scratch, "second", &[]).exits(2);
    is_silent(gate(&scratch, "second", &[read(PATH, 1..=30)]));
    let mut unreadable = event(&scratch, "third", &[]);
    scratch.write("agent.jsonl", "not a transcript");
    warns(
        hook(&scratch, "subagent-stop", &unreadable),
        "holds no messages",
    );
    unreadable["agent_transcript_path"] = json!("missing.jsonl");
    warns(
        hook(&scratch, "subagent-stop", &unreadable),
        "cannot read the transcript",
    );

    let counts = scratch.run(&["hook", "counts", "--json"]).exits(0).json();
    assert_eq!(
        counts["agents"],
        json!({"reviewer": {"passed": 1, "blocked": 2, "let_through": 1, "unchecked": 2}})
    );
    scratch.run(&["hook", "counts"]).says("reviewer 1 2 1 2");
}

#[test]
fn without_a_private_dir_it_still_blocks_and_still_does_not_loop() {
    let scratch = project(30);
    scratch.write(&scratch.private, "a file in its place");
    let mut event = event(&scratch, "run", &[]);
    hook(&scratch, "subagent-stop", &event).exits(2);
    event["stop_hook_active"] = json!(true);
    warns(
        hook(&scratch, "subagent-stop", &event),
        "counts were not kept",
    );
}

#[test]
fn agents_are_found_afresh_and_a_users_own_procedure_lies_beside_their_agents() {
    let scratch = Scratch::new();
    scratch.write(".claude/agents/other.md", agent_file("other", "other.md"));
    is_silent(gate(&scratch, "unknown", &[]));

    scratch.write(
        scratch.home.join(".claude/agents/reviewer.md"),
        agent_file("reviewer", "how.md"),
    );
    warns(gate(&scratch, "no file", &[]), "how.md");
    let procedure = scratch.write(scratch.home.join(".claude/how.md"), steps(3));
    gate(&scratch, "own", &[])
        .exits(2)
        .says(procedure.to_str().unwrap());

    scratch.write(
        ".claude/agents/reviewer.md",
        "---\nname: reviewer\n---\nNo procedure.",
    );
    is_silent(gate(&scratch, "the project's wins", &[]));
}

#[test]
fn a_recorded_transcript_is_judged_by_what_came_back() {
    let folder = "data/logs/recorded/claude/sessions/hooks-subagents/projects/-home-user-project";
    let Some(folder) = support::shared(folder) else {
        return;
    };
    let recorded =
        folder.join("b632eb62-e536-4daf-bbaf-d58b33e09911/subagents/agent-a9a316495ffce9cf0.jsonl");
    let scratch = project(30);
    let whole = std::fs::read_to_string(recorded).unwrap();
    let whole = whole.replace(
        "/home/user/project/a.txt",
        scratch.work.join(PATH).to_str().unwrap(),
    );
    let event = event(&scratch, "run", &[]);
    scratch.write("agent.jsonl", whole.split("First answer.").next().unwrap());
    hook(&scratch, "subagent-stop", &event)
        .exits(2)
        .says("5 of the 30 lines");
    scratch.write("agent.jsonl", whole);
    is_silent(hook(&scratch, "subagent-stop", &event));
}
