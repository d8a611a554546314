//! Which logs are evidence that a skill is idle.

use serde_json::{Value, json};

use super::{DAY, ago, output, skill};
use crate::logs::jsonl;
use crate::support::Scratch;

/// A library with `old`, unchanged for 300 days, in `folder`.
fn library_in(folder: &str) -> Scratch {
    let scratch = Scratch::new();
    skill(&scratch, "old", 300 * DAY);
    let to = scratch.work.join(folder);
    std::fs::create_dir_all(to.parent().unwrap()).unwrap();
    std::fs::rename(scratch.work.join("skills"), to).unwrap();
    scratch
}

fn codex_session(scratch: &Scratch, days: i64) {
    let header =
        json!({"type": "session_meta", "timestamp": ago(days * DAY), "payload": {"id": "codex"}});
    scratch.write(
        scratch.home.join(".codex/sessions/a.jsonl"),
        jsonl([header]),
    );
}

/// A session with a request on each of the days, and then these records.
fn claude_session(scratch: &Scratch, days: &[i64], more: &[Value]) {
    let id = format!("claude-{}", days[0]);
    let request = |days: &i64| json!({"type": "user", "sessionId": id, "timestamp": ago(days * DAY), "message": {"content": "Go on"}});
    let records = days.iter().map(request).chain(more.iter().cloned());
    scratch.write(
        scratch.home.join(format!(".claude/projects/p/{id}.jsonl")),
        jsonl(records),
    );
}

fn idle_days(scratch: &Scratch) -> Option<i64> {
    output(scratch, "tidy --dry-run")["skills"][0]["idle_days"].as_i64()
}

#[test]
fn another_agents_logs_prove_nothing_about_a_skill() {
    let scratch = library_in(".claude/skills");
    codex_session(&scratch, 200);
    assert_eq!(idle_days(&scratch), None);
    let usage = output(&scratch, "usage");
    assert_eq!(usage["never_used"], json!([]));
    assert_eq!(usage["unlogged"], json!(["old"]));
    claude_session(&scratch, &[20], &[]);
    assert_eq!(idle_days(&scratch), Some(20));
    claude_session(&scratch, &[120], &[]);
    assert_eq!(idle_days(&scratch), Some(120));
}

#[cfg(unix)]
#[test]
fn a_skill_that_two_agents_have_is_idle_only_as_far_as_both_logs_reach() {
    let scratch = library_in(".agents/skills");
    codex_session(&scratch, 200);
    claude_session(&scratch, &[20], &[]);
    assert_eq!(idle_days(&scratch), Some(200));
    let linked = scratch.home.join(".claude/skills");
    std::fs::create_dir(&linked).unwrap();
    std::os::unix::fs::symlink(scratch.work.join(".agents/skills/old"), linked.join("old"))
        .unwrap();
    assert_eq!(idle_days(&scratch), Some(20));
}

#[test]
fn one_resumed_session_does_not_speak_for_those_that_were_deleted() {
    let scratch = library_in(".claude/skills");
    claude_session(&scratch, &[200, 2], &[]);
    claude_session(&scratch, &[25], &[]);
    assert_eq!(idle_days(&scratch), Some(25));
}

#[test]
fn reading_a_skills_file_is_a_use_and_searching_or_failing_to_read_it_is_not() {
    let file = "/app/.claude/skills/old/SKILL.md";
    for (tool, input, has_failed, is_a_use) in [
        ("Read", json!({"file_path": file}), false, true),
        (
            "Bash",
            json!({"command": format!("cat {file} && make")}),
            true,
            true,
        ),
        ("Read", json!({"file_path": file}), true, false),
        ("Grep", json!({"pattern": "x", "path": file}), false, false),
        (
            "Bash",
            json!({"command": format!("wc -l {file}")}),
            false,
            false,
        ),
    ] {
        let scratch = library_in(".claude/skills");
        let call = json!({"type": "tool_use", "id": "t", "name": tool, "input": input});
        let result = json!({"type": "tool_result", "tool_use_id": "t", "is_error": has_failed});
        let records = [
            json!({"type": "assistant", "message": {"content": [call]}}),
            json!({"type": "user", "message": {"content": [result]}}),
        ];
        claude_session(&scratch, &[120], &[]);
        claude_session(&scratch, &[2], &records);
        assert_eq!(
            idle_days(&scratch),
            Some(if is_a_use { 2 } else { 120 }),
            "{tool} {input}"
        );
    }
}

#[test]
fn a_skill_whose_files_are_read_or_run_is_not_idle() {
    let dir = "/app/.claude/skills/old";
    let shell = |line: &str| ("Bash", json!({"command": line.replace("DIR", dir)}));
    let reference = json!({"file_path": format!("{dir}/references/a.md")});
    for ((tool, input), is_in_use, loads) in [
        (shell("cd DIR && cat SKILL.md"), true, 1),
        (shell("cd \"DIR/\"; head -50 ./SKILL.md"), true, 1),
        (shell("make && python3 DIR/scripts/q.py --all"), true, 0),
        (shell("D=DIR; sh $D/go.sh"), true, 0),
        (shell("cat 'DIR/notes.md'"), true, 0),
        (("Read", reference.clone()), true, 0),
        (("Write", reference), false, 0),
        (shell("ls DIR/scripts/ | grep -c DIR/a.md"), false, 0),
        (shell("python3 /app/old/q.py --skills"), false, 0),
    ] {
        let scratch = library_in(".claude/skills");
        let call = json!({"type": "tool_use", "id": "t", "name": tool, "input": input});
        let record = json!({"type": "assistant", "message": {"content": [call]}});
        claude_session(&scratch, &[120], &[]);
        claude_session(&scratch, &[2], &[record]);
        let usage = output(&scratch, "usage");
        assert_eq!(usage["never_used"] == json!([]), is_in_use, "{input}");
        let uses = usage["skills"][0]["uses"].as_u64().unwrap_or_default();
        assert_eq!(uses, loads, "{input}");
        let days = if is_in_use { 2 } else { 120 };
        assert_eq!(idle_days(&scratch), Some(days), "{input}");
    }
}
