//! The tools that a skill needs.

use serde_json::json;

use super::*;

fn needy(body: &str, tools: &str) -> Scratch {
    let scratch = Scratch::new();
    essential(&scratch);
    let header = "description: Use for requests about tickets\nallowed-tools: Read, mcp__pager__*, WebFetch(domain:a.example)";
    scratch.write(
        "skills/essential/SKILL.md",
        format!("---\n{header}\n---\nCall `mcp__wiki__search`. {body}\n"),
    );
    scratch.write(
        "evals/essential.yaml",
        scratch.read("evals/essential.yaml") + tools,
    );
    scratch
}

#[test]
fn needs_are_shown_before_anything_is_spent_with_what_would_meet_them() {
    let tools = "tools:\n  mcp__pager__list: {description: Lists., replies: [{say: none}]}\n";
    let scratch = needy("", tools);
    let server = Server::start(model);
    let ran = run(&scratch, &server, &["--dry-run"])
        .exits(0)
        .says("WebFetch, mcp__wiki__search")
        .says("`tools:`");
    let need = |name, met| json!({"name": name, "met": met});
    let needs = [
        need("WebFetch", false),
        need("mcp__pager", true),
        need("mcp__wiki__search", false),
    ];
    assert_eq!(ran.json()["skills"][0]["needs"], json!(needs));
    assert!(server.seen().is_empty());
}

#[test]
fn a_server_that_is_named_in_prose_is_a_need_that_any_scripted_tool_meets() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    let needs = || run(&scratch, &server, &["--dry-run"]).json()["skills"][0]["needs"].take();
    skill(
        &scratch,
        "a",
        "tickets",
        "An MCP server is a program.",
        "tickets",
    );
    assert_eq!(needs(), json!([]));
    skill(
        &scratch,
        "a",
        "tickets",
        "This requires the **Tracker MCP Server**.",
        "tickets",
    );
    assert_eq!(needs(), json!([{"name": "mcp__*", "met": false}]));
    let tools = "tools:\n  mcp__tracker__list: {description: Lists., replies: [{say: none}]}\n";
    scratch.write("evals/a.yaml", scratch.read("evals/a.yaml") + tools);
    assert_eq!(needs()[0]["met"], true);
}

#[test]
fn a_skill_that_fails_with_a_need_unmet_stops_early_and_one_that_does_without_is_kept() {
    let server = Server::start(model);
    let stuck = run(&needy("SAY stuck", ""), &server, &[]).exits(0).json();
    assert_eq!(verdicts(&stuck), ["essential unmeasured cannot-run"]);
    assert!(
        stuck["skills"][0]["detail"]
            .as_str()
            .unwrap()
            .ends_with("WebFetch, mcp__pager")
    );
    assert!(
        stuck["skills"][0]["trials"].as_u64() < Some(10),
        "{stuck:#}"
    );
    assert_eq!(
        verdicts(&run(&needy("SAY good", ""), &server, &[]).json()),
        ["essential keep improves"]
    );
}

#[test]
fn a_tool_that_the_body_only_mentions_is_warned_of_and_never_blamed() {
    let scratch = Scratch::new();
    let body = "Never use WebSearch, nor go via the wiki's MCP server. SAY bad";
    skill(&scratch, "harmful", "dates", body, "dates KNOWN good");
    let ran = run(&scratch, &Server::start(model), &[]).says("may need tools");
    assert_eq!(verdicts(&ran.json()), ["harmful remove harmful"]);
}
