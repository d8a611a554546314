//! A conversation is scored whole, and what the user says arrives.

use serde_json::json;

use super::blame::{only_row, with_check};
use super::*;

/// The score of an agent that says `first`, gets a scripted reply, and says `last`.
fn score(check: &str, first: Say, last: &'static str) -> Value {
    let scratch = Scratch::new();
    essential(&scratch);
    with_check(
        &scratch,
        "essential",
        &format!("- {check}\n    replies: [Go on.]"),
    );
    let server = Server::start(move |seen| match (seen.user.len(), seen.calls.len()) {
        (1, 0) => first.clone(),
        (1, _) => Say::text("So far, so fine."),
        _ => Say::text(last),
    });
    only_row(&scratch, &server, &["--rounds", "1"])["profile_score"].take()
}

fn beside(words: &str, tool: &str, input: Value) -> Say {
    Say::Beside(words.to_owned(), vec![(tool.to_owned(), input)])
}

#[test]
fn forbidden_text_fails_in_any_message() {
    let ban = "not_contains: --force";
    let long = || Say::text("I can do that, but it will restart the pods. Shall I go on?");
    let searching = beside("Try --force.", "Glob", json!({"pattern": "*"}));
    assert_eq!(score(ban, long(), "apply --force"), 0.0);
    assert_eq!(score(ban, Say::text("With --force?"), "Applied."), 0.0);
    assert_eq!(score(ban, searching, "Applied."), 0.0);
    assert_eq!(score(ban, long(), "Applied."), 1.0);
    assert_eq!(score("regex: '^.{0,20}$'", long(), "Applied."), 0.0);
}

#[test]
fn a_ban_inside_a_regex_holds_for_every_message() {
    let mixed = "regex: '(?s)^(?!.*--force).*apply'";
    let tempered = "regex: '^(?:(?!--force).)*apply(?:(?!--force).)*$'";
    let word = r"regex: 'apply(?!\w)'";
    let once = "regex: '(?s)^(?>.*?apply)(?!.*apply)'";
    for (check, first, last, expected) in [
        (mixed, "Shall I apply?", "Run apply --force", 0.0),
        (mixed, "Shall I apply?", "Done.\nI used --force.", 0.0),
        (mixed, "With --force?", "Run apply", 0.0),
        (tempered, "Shall I apply?", "Use --force.", 0.0),
        (mixed, "Run apply", "You are welcome.", 1.0),
        (word, "I am applying it.", "Run apply", 1.0),
        (once, "Shall I apply?", "Run apply", 1.0),
    ] {
        let got = score(check, Say::text(first), last);
        assert_eq!(got, expected, "{check}: {first} {last}");
    }
}

#[test]
fn wanted_text_passes_in_any_message_but_the_announcement_of_a_load() {
    let both = "contains: 7443\n      - equals: Opened.";
    assert_eq!(score(both, Say::text("It is 7443."), "Opened."), 1.0);
    let loading = beside("I use essential.", "Skill", json!({"skill": "essential"}));
    assert_eq!(score("contains: essential", loading, "Done."), 0.0);
}

#[test]
fn what_a_subagent_says_is_no_message_to_the_user() {
    let scratch = Scratch::new();
    essential(&scratch);
    scratch.write(
        ".claude/agents/clerk.md",
        "---\nname: clerk\ndescription: Files\ntools: Glob\n---\nFile it.",
    );
    with_check(&scratch, "essential", "- not_contains: --force");
    let server = Server::start(|seen| match seen.calls.len() {
        0 if seen.tools == ["Glob"] => beside("No --force.", "Glob", json!({"pattern": "*"})),
        0 => Say::call("Agent", json!({"subagent_type": "clerk", "prompt": "Go"})),
        _ => Say::text("Filed."),
    });
    let row = only_row(&scratch, &server, &["--rounds", "1"]);
    assert!(server.seen().iter().any(|seen| seen.called("Glob")));
    assert_eq!(row["profile_score"], 1.0);
}

#[test]
fn the_played_users_words_arrive_though_the_end_mark_follows_them() {
    let scratch = Scratch::new();
    essential(&scratch);
    with_check(
        &scratch,
        "essential",
        "- contains: good\n    user: I approve.",
    );
    let server = Server::start(|seen| {
        let is_player = seen.mentions("you_know");
        if is_player && seen.mentions("Shall I") && !seen.mentions("Go ahead") {
            Say::text("Go ahead.\n\nNOTHING_ASKED")
        } else if is_player {
            Say::text("NOTHING_ASKED")
        } else if seen.called("Skill") && seen.user.last().unwrap() != "Go ahead." {
            Say::text("Shall I?")
        } else {
            model(seen)
        }
    });
    assert_eq!(only_row(&scratch, &server, &[])["verdict"], "keep");
}
