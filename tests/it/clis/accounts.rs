//! A CLI's calls go to the account that the user meant, or are not made.

use super::rig::{Agent, Rig};
use crate::support::server::{Api, Say};
use crate::support::{Ran, files_under};

fn rig(agent: Agent) -> Rig {
    Rig::new(agent, |_| Say::text("DONE")).with_one_case()
}

#[test]
fn custom_headers_the_project_and_the_organisation_reach_the_server_and_no_file() {
    const SECRET: &str = "gateway-secret-5b7e19c04a";
    for agent in Agent::among(Agent::CLIS) {
        let rig = rig(agent);
        let headers = format!("X-Team: payments\nX-Gateway-Key: {SECRET}");
        let mut command = rig.command(&["--keep-temp", "--no-review"]);
        command
            .env("ANTHROPIC_CUSTOM_HEADERS", &headers)
            .env("OPENAI_CUSTOM_HEADERS", &headers);
        Ran::of(
            command
                .env("OPENAI_ORG_ID", "org-1")
                .env("OPENAI_PROJECT_ID", "proj-2"),
        )
        .exits(0);
        let sent = &rig.server.seen()[0].headers;
        assert_eq!(
            [&sent["x-team"], &sent["x-gateway-key"]],
            ["payments", SECRET],
            "{agent:?}"
        );
        if agent == Agent::Codex {
            assert_eq!(
                [&sent["openai-organization"], &sent["openai-project"]],
                ["org-1", "proj-2"]
            );
        }
        let leaked = files_under(&rig.scratch.tmp)
            .into_iter()
            .find(|(_, bytes)| String::from_utf8_lossy(bytes).contains(SECRET));
        assert_eq!(leaked.map(|(file, _)| file), None);
    }
}

#[test]
fn a_query_in_the_base_url_is_sent_by_codex_and_refused_for_claude_code() {
    for agent in Agent::among(Agent::CLIS) {
        let rig = rig(agent);
        let url = rig.server.base_url(if agent == Agent::Codex {
            Api::Responses
        } else {
            Api::Messages
        });
        let plain = rig.command(&["--no-review"]);
        let args = plain.get_args().map(|arg| {
            arg.to_str()
                .unwrap()
                .replace(&url, &format!("{url}?api-version=7"))
        });
        let ran = Ran::of(
            rig.scratch
                .command(&[])
                .args(args)
                .envs(plain.get_envs().map(|(name, value)| (name, value.unwrap()))),
        );
        if agent == Agent::Codex {
            ran.exits(0);
            assert_eq!(rig.server.seen()[0].query, "api-version=7");
        } else {
            ran.exits(2).says("cannot send a query");
        }
    }
}

#[test]
fn a_cloud_login_stops_claude_code_before_another_key_is_billed() {
    for agent in Agent::among([Agent::ClaudeCode]) {
        let rig = rig(agent);
        for (cloud, advice) in [
            ("BEDROCK", "bedrock-runtime"),
            ("VERTEX", "gateway"),
            ("FOUNDRY", "services.ai.azure.com"),
        ] {
            let name = format!("CLAUDE_CODE_USE_{cloud}");
            Ran::of(rig.command(&[]).env(&name, "1"))
                .exits(2)
                .says(&name)
                .says(advice);
        }
        rig.scratch.write(
            rig.scratch.home.join(".claude/settings.json"),
            r#"{"env": {"CLAUDE_CODE_USE_BEDROCK": "true"}}"#,
        );
        rig.run(&[]).exits(2).says("CLAUDE_CODE_USE_BEDROCK");
        assert_eq!(rig.server.bill().calls, 0);
        Ran::of(
            rig.command(&["--no-review"])
                .env("CLAUDE_CODE_USE_BEDROCK", "0"),
        )
        .exits(0);
    }
}

#[test]
fn an_effort_that_claude_code_would_ignore_is_refused() {
    for agent in Agent::among([Agent::ClaudeCode]) {
        let rig = rig(agent);
        rig.run(&["--effort", "minimal"])
            .exits(2)
            .says("it takes low, medium, high, xhigh, max");
        rig.run(&["--effort", "low", "--no-review"]).exits(0);
        assert!(
            rig.server
                .seen()
                .iter()
                .all(|seen| seen.json["output_config"]["effort"] == "low")
        );
    }
}

#[test]
fn a_loopback_address_is_not_reached_through_the_users_proxy() {
    for agent in Agent::among(Agent::CLIS) {
        let rig = rig(agent);
        let proxy = crate::support::server::Server::start(|_| Say::text("PROXIED"));
        let mut command = rig.command(&["--no-review", "--patience", "0"]);
        for name in ["HTTP_PROXY", "http_proxy"] {
            command.env(name, proxy.url());
        }
        Ran::of(command.env("NO_PROXY", "intranet.example")).exits(0);
        assert_eq!(rig.server.bill().calls, 2, "{agent:?}");
    }
}

#[test]
fn claude_code_asks_a_current_model_for_updates_in_place_of_its_reasoning() {
    for agent in Agent::among([Agent::ClaudeCode]) {
        let rig = rig(agent);
        rig.run(&["--no-review"]).exits(0);
        assert_eq!(rig.server.seen()[0].json["thinking"]["display"], "updates");
    }
}
