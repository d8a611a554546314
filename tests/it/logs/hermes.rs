//! Hermes's database, built here to the schema in its source.

use rusqlite::{Connection, params};
use serde_json::json;

use super::counts;
use crate::support::{Scratch, files_under};

struct Database(Connection);

impl Database {
    fn new(scratch: &Scratch) -> Self {
        let database = Connection::open(scratch.work.join("state.db")).unwrap();
        let schema = "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
            CREATE TABLE sessions (id TEXT, source TEXT, started_at REAL, parent_session_id TEXT,
                model_config TEXT, end_reason TEXT);
            CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id TEXT, role TEXT, content TEXT, timestamp REAL,
                tool_calls TEXT, tool_call_id TEXT, active INTEGER DEFAULT 1, compacted INTEGER DEFAULT 0);
            INSERT INTO sessions VALUES ('a', 'cli', 1.77e9, NULL, NULL, NULL);";
        database.execute_batch(schema).unwrap();
        Self(database)
    }

    fn run(&self, sql: &str) {
        self.0.execute_batch(sql).unwrap();
    }

    /// Each row is a minute after the one before.
    fn row(&self, session: &str, role: &str, content: &str, calls: Option<String>) {
        let sql =
            "INSERT INTO messages (session_id, role, content, tool_calls, tool_call_id, timestamp)
            SELECT ?1, ?2, ?3, ?4, 'call', 1.77e9 + 60 * count(*) FROM messages";
        self.0
            .execute(sql, params![session, role, content, calls])
            .unwrap();
    }

    fn says(&self, session: &str, texts: &[&str]) {
        for text in texts {
            self.row(session, "user", text, None);
        }
    }

    fn views(&self, session: &str, arguments: serde_json::Value, success: bool) {
        let calls = json!([{"id": "call", "function": {"name": "skill_view", "arguments": arguments.to_string()}}]);
        self.row(session, "assistant", "", Some(calls.to_string()));
        self.row(
            session,
            "tool",
            &json!({"success": success}).to_string(),
            None,
        );
    }
}

#[test]
fn loads_and_typed_words_are_found_and_the_database_is_left_as_it_was() {
    let scratch = Scratch::new();
    let database = Database::new(&scratch);
    database.says(
        "a",
        &[
            "one",
            "\0json:[{\"type\": \"text\", \"text\": \"two\"}]",
            "[System: resumed]",
        ],
    );
    database.views("a", json!({"name": "docs/pdf"}), true);
    database.views("a", json!({"name": "absent"}), false);
    database.views(
        "a",
        json!({"name": "other", "file_path": "references/a.md"}),
        true,
    );
    database.says(
        "a",
        &["[IMPORTANT: The user has invoked the \"pdf\" skill, indicating…]\n\nbody"],
    );
    database.row("a", "assistant", "", Some("[{cut".to_owned()));
    drop(database);
    let before = files_under(&scratch.work);
    assert_eq!(
        counts(&scratch, "state.db"),
        "1 sessions, 3 requests, 1 skipped: pdf 2"
    );
    assert_eq!(files_under(&scratch.work), before);
}

#[test]
fn compression_neither_loses_nor_doubles_a_request() {
    let scratch = Scratch::new();
    let database = Database::new(&scratch);
    database.says("a", &["first", "second", "third"]);
    database.views("a", json!({"name": "pdf"}), true);
    database.run("UPDATE messages SET active = 0, compacted = 1");
    database.says(
        "a",
        &["first", "[CONTEXT COMPACTION — REFERENCE ONLY] …", "third"],
    );
    database.views("a", json!({"name": "pdf"}), true);
    database.says("a", &["second", "undone"]);
    database.run("UPDATE messages SET active = 0 WHERE content = 'undone'");
    assert_eq!(
        counts(&scratch, "state.db"),
        "1 sessions, 4 requests, 0 skipped: pdf 1"
    );
}

#[test]
fn branches_subagents_and_scheduled_jobs_are_told_apart() {
    let scratch = Scratch::new();
    let database = Database::new(&scratch);
    database.run(
        r#"INSERT INTO sessions VALUES ('branch', 'cli', 1.78e9, 'a', '{"_branched_from": "a"}', NULL),
            ('child', 'cli', 1.78e9, 'a', NULL, NULL), ('job', 'cron', 1.78e9, NULL, NULL, NULL)"#,
    );
    database.says("a", &["first", "second"]);
    database.says("branch", &["first", "second", "third"]);
    database.says("child", &["a model wrote this"]);
    database.says(
        "job",
        &["[IMPORTANT: The user has invoked the \"digest\" skill, indicating…]"],
    );
    assert_eq!(
        counts(&scratch, "state.db"),
        "3 sessions, 3 requests, 0 skipped: digest 1"
    );
}

#[test]
fn it_is_read_while_the_agent_is_writing() {
    let scratch = Scratch::new();
    let database = Database::new(&scratch);
    database.says("a", &["saved"]);
    database.run("BEGIN IMMEDIATE");
    database.says("a", &["not yet saved"]);
    assert_eq!(counts(&scratch, "."), "1 sessions, 1 requests, 0 skipped:");
    database.run("COMMIT");
    assert_eq!(counts(&scratch, "."), "1 sessions, 2 requests, 0 skipped:");
}

#[test]
fn a_replay_that_a_second_compression_archived_is_still_a_copy() {
    let scratch = Scratch::new();
    let database = Database::new(&scratch);
    let summary = "[CONTEXT COMPACTION — REFERENCE ONLY] …";
    database.says("a", &["first"]);
    database.views("a", json!({"name": "pdf"}), true);
    database.says("a", &["second", "first"]);
    database.views("a", json!({"name": "pdf"}), true);
    database.says("a", &[summary, "second"]);
    database.run("UPDATE messages SET timestamp = 1.77e9 + 300 + id * 1e-6 WHERE id > 4");
    database.says("a", &["third", "first"]);
    database.run("UPDATE messages SET active = 0, compacted = 1");
    database.says("a", &[summary, "third", "first"]);
    assert_eq!(
        counts(&scratch, "state.db"),
        "1 sessions, 4 requests, 0 skipped: pdf 1"
    );
}

#[test]
fn notes_before_the_typed_words_are_cut_and_prompts_to_go_on_are_no_requests() {
    let scratch = Scratch::new();
    let database = Database::new(&scratch);
    let notes = [
        "",
        "[System note: A new message has arrived.]\n\n",
        "[Replying to: \"Done.\"]\n\n",
    ];
    for note in &notes {
        database.says("a", &[&format!("{note}write the release notes")]);
    }
    database.says(
        "a",
        &[
            "[Continuing toward your standing goal]\nGoal: ship it",
            "[System note: Resumed.]",
        ],
    );
    database.says(
        "a",
        &["You've reached the maximum number of tool-calling iterations allowed."],
    );
    let found = scratch
        .run(&[
            "mine",
            "--json",
            "--logs",
            "state.db",
            "--min-sessions",
            "1",
        ])
        .exits(0)
        .json();
    let examples = found["candidates"][0]["examples"].as_array().unwrap();
    assert_eq!(
        examples.iter().map(|one| &one["text"]).collect::<Vec<_>>(),
        ["write the release notes"; 3]
    );
    assert_eq!(found["requests"], 3);
}
