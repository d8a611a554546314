//! What is special to `ollama/`.

use super::{able, workspace};
use crate::support::server::{Server, Setup};
use crate::support::{Ran, Scratch};

fn run(scratch: &Scratch, server: &Server, model: &str, flags: &[&str]) -> Ran {
    let mut command = scratch.command(&["run", "--json", "--model", model]);
    Ran::of(
        command
            .args(flags)
            .env("OLLAMA_HOST", server.url().trim_start_matches("http://"))
            .envs(server.env()),
    )
}

#[test]
fn ollama_is_free_asks_nothing_and_is_sent_no_key() {
    let server = Server::start(able);
    assert_eq!(
        run(&workspace(), &server, "ollama/qwen3:8b", &[])
            .exits(0)
            .json()["spent"]["cost_usd"],
        0.0
    );
    assert!(!server.seen()[0].headers.contains_key("authorization"));
}

#[test]
fn a_cloud_model_needs_consent_and_has_no_known_price() {
    let scratch = workspace();
    let server = Server::start(able);
    for model in ["ollama/gemma4:cloud", "ollama/gpt-oss:120b-cloud"] {
        run(&scratch, &server, model, &[])
            .exits(2)
            .says("this spends money");
        run(&scratch, &server, model, &["--budget", "1"])
            .exits(2)
            .says("is unknown");
    }
    assert_eq!(server.bill().calls, 0);
}

#[test]
fn a_prompt_that_does_not_fit_the_context_is_never_a_score() {
    let scratch = workspace();
    scratch.skill(
        "ticket-ids",
        "Use when naming a ticket.",
        &"Prefix each ticket with OPS-.\n".repeat(700),
    );
    let with = |ollama_context| {
        let setup = Setup {
            ollama_context,
            ..Setup::default()
        };
        Server::with(setup, able)
    };
    let ran = run(&scratch, &with(4096), "ollama/qwen3", &[])
        .exits(3)
        .says("OLLAMA_CONTEXT_LENGTH");
    assert_eq!(ran.json()["skills"][0]["verdict"], "unmeasured");
    assert_eq!(
        run(&scratch, &with(8192), "ollama/qwen3", &[])
            .exits(0)
            .json()["skills"][0]["verdict"],
        "keep"
    );
}

#[test]
fn a_base_url_may_name_the_server_or_its_imitation_of_openai() {
    let server = Server::start(able);
    for path in ["", "/v1", "/v1/chat/completions"] {
        let url = server.url() + path;
        let ran = run(&workspace(), &server, "ollama/qwen3", &["--base-url", &url]);
        super::assert_kept_without_errors(ran);
    }
}
