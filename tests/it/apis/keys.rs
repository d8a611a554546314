//! Naming a model, finding its address, and keeping its key.

use serde_json::json;

use super::{able, command, raw, run, workspace};
use crate::support::server::{Api, KEY, Say, Server, Setup};
use crate::support::{Ran, files_under};

#[test]
fn a_missing_or_misspelt_model_lists_the_choices() {
    let scratch = workspace();
    scratch
        .run(&["run"])
        .exits(2)
        .says("there is no default")
        .says("openrouter/ID");
    scratch
        .run(&["run", "--model", "claude-opus-5-5"])
        .exits(2)
        .says("did you mean `anthropic/claude-opus-5-5`");
    scratch
        .run(&["run", "--model", "opnai/gpt-5.5"])
        .exits(2)
        .says("did you mean `openai/gpt-5.5`");
    scratch
        .run(&["run", "--model", "compat/any", "--yes"])
        .exits(2)
        .says("--base-url");
}

#[test]
fn a_missing_key_is_named_before_any_call() {
    let scratch = workspace();
    let server = Server::start(able);
    Ran::of(command(&scratch, &server, Api::Responses, &["--yes"]).env_remove("OPENAI_API_KEY"))
        .exits(2)
        .says("set OPENAI_API_KEY");
    assert_eq!(server.bill().calls, 0);
}

#[test]
fn a_refused_key_stops_the_run_and_is_not_repeated() {
    let scratch = workspace();
    let server = Server::start(able);
    let wrong = "wrong-key-0123456789";
    let ran = Ran::of(
        command(&scratch, &server, Api::Messages, &["--yes", "--jobs", "1"])
            .env("ANTHROPIC_API_KEY", wrong),
    )
    .says("check ANTHROPIC_API_KEY");
    assert!(server.rejected()[0].contains(wrong));
    assert!(!format!("{ran:?}").contains(wrong));
    assert_eq!(server.bill().calls, 1);
}

#[test]
fn a_key_in_an_answer_reaches_no_file() {
    let scratch = workspace();
    let server = Server::start(|_| Say::text(format!("OPS- {KEY}")));
    let ran = Ran::of(&mut command(&scratch, &server, Api::Messages, &["--yes"])).exits(0);
    let files = files_under(scratch.work.parent().unwrap());
    let holding = |text: &str| {
        files
            .values()
            .filter(|bytes| String::from_utf8_lossy(bytes).contains(text))
            .count()
    };
    assert!(holding("OPS- [secret]") > 0);
    assert_eq!(holding(KEY), 0);
    assert!(!format!("{ran:?}").contains(KEY));
}

#[test]
fn a_key_does_not_follow_a_redirect() {
    let elsewhere = Server::start(able);
    let location = format!("{}/v1/messages", elsewhere.url());
    let server = Server::start(move |_| Say::Raw {
        status: 307,
        headers: vec![("location".into(), location.clone())],
        body: String::new(),
    });
    run(&server, Api::Messages, &["--yes"]).says("redirects elsewhere");
    assert_eq!(elsewhere.bill().calls, 0);
}

#[test]
fn addresses_and_keys_are_read_as_the_vendors_spell_them() {
    for (model, address, path, key) in [
        (
            "anthropic/new",
            "ANTHROPIC_BASE_URL",
            "/",
            "ANTHROPIC_AUTH_TOKEN",
        ),
        (
            "anthropic/new",
            "SKILLSIFT_BASE_URL",
            "/v1",
            "ANTHROPIC_API_KEY",
        ),
        ("openai/new", "OPENAI_BASE_URL", "/v1/", "OPENAI_API_KEY"),
        ("gemini/new", "SKILLSIFT_BASE_URL", "/v1", "GOOGLE_API_KEY"),
        (
            "openrouter/vendor/new",
            "SKILLSIFT_BASE_URL",
            "/v1/chat/completions",
            "OPENROUTER_API_KEY",
        ),
    ] {
        let scratch = workspace();
        let server = Server::start(able);
        let mut command = scratch.command(&["run", "--yes", "--rounds", "1", "--model", model]);
        Ran::of(
            command
                .env(address, server.url() + path)
                .env(key, format!("{KEY}\n")),
        )
        .exits(0);
        let first = &server.seen()[0];
        assert_eq!(first.json["model"], model.split_once('/').unwrap().1);
        assert!(
            first.headers.values().any(|value| value.ends_with(KEY)),
            "{model}"
        );
    }
}

#[test]
fn a_refused_key_is_named_by_the_variable_that_held_it() {
    let scratch = workspace();
    let server = Server::start(able);
    let mut command = command(&scratch, &server, Api::Messages, &["--yes"]);
    Ran::of(
        command
            .env_remove("ANTHROPIC_API_KEY")
            .env("ANTHROPIC_AUTH_TOKEN", "wrong-key-0123456789"),
    )
    .says("check ANTHROPIC_AUTH_TOKEN");
}

#[test]
fn a_gateways_headers_are_sent_and_its_key_is_hidden() {
    for (api, name) in [
        (Api::Messages, "ANTHROPIC_CUSTOM_HEADERS"),
        (Api::Responses, "OPENAI_CUSTOM_HEADERS"),
    ] {
        let scratch = workspace();
        let server = Server::start(|_| raw(403, &json!({"error": "Not gate-0123456789."})));
        let headers = "X-Team: docs\r\nX-Gateway-Key: gate-0123456789";
        Ran::of(command(&scratch, &server, api, &["--yes"]).env(name, headers))
            .says("Not [secret].");
        assert_eq!(server.seen()[0].headers["x-team"], "docs");
    }
}

#[test]
fn a_placeholder_key_rewrites_nothing_and_a_run_that_it_damaged_opens() {
    let setup = Setup {
        strict: false,
        ..Setup::default()
    };
    let scratch = workspace();
    let server = Server::with(setup, |_| Say::text("OPS- is not-needed"));
    let ran = Ran::of(
        command(&scratch, &server, Api::Chat, &["--yes"]).env("SKILLSIFT_API_KEY", "not-needed"),
    );
    assert_eq!(ran.json()["skills"][0]["reason"], "not-needed");
    let files = files_under(scratch.work.parent().unwrap());
    assert!(
        !files
            .values()
            .any(|bytes| String::from_utf8_lossy(bytes).contains("[secret]"))
    );

    let summary = format!("{}/summary.json", ran.json()["run"].as_str().unwrap());
    scratch.write(
        &summary,
        scratch.read(&summary).replace("not-needed", "[secret]"),
    );
    let report = scratch.run(&["report", "--format", "markdown"]).exits(0);
    assert!(
        report.stdout.replace('-', " ").contains("not needed"),
        "{}",
        report.stdout
    );
}

#[test]
fn a_key_of_plain_words_is_still_hidden_where_the_server_repeats_it() {
    let scratch = workspace();
    let server = Server::start(able);
    Ran::of(
        command(&scratch, &server, Api::Chat, &["--yes"]).env("SKILLSIFT_API_KEY", "open-sesame"),
    )
    .says("provided: [secret]");
}

#[test]
fn a_query_in_the_base_url_is_sent_and_never_shown() {
    for (api, model) in Api::ALL
        .into_iter()
        .zip(["anthropic/new", "openai/new", "compat/new"])
    {
        let scratch = workspace();
        let server = Server::start(able);
        let url = format!("{}/?api-version=preview", server.base_url(api));
        let mut command = scratch.command(&[
            "run",
            "--yes",
            "--verbose",
            "--model",
            model,
            "--base-url",
            &url,
        ]);
        let ran = Ran::of(command.envs(server.env())).exits(0);
        assert!(
            server
                .seen()
                .iter()
                .all(|seen| seen.query == "api-version=preview")
        );
        assert!(!ran.stderr.contains("preview"));
    }
}
