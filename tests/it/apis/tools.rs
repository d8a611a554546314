//! Tools are sent within each provider's rules, and their calls come back under the case's own names.

use serde_json::{Value, json};

use super::{assert_kept_without_errors, workspace};
use crate::support::server::{Api, KEY, Say, Seen, Server};
use crate::support::{Ran, Scratch};

/// The skill helps only if `tool` is called with `ticket` among its arguments.
fn with_tool(tool: &str, mut definition: Value) -> Scratch {
    definition["replies"] = json!([{"when": "ticket", "say": "OPS-412"}, {"say": "None."}]);
    let expect = json!([{"tool_called": tool}, {"contains": "OPS-"}]);
    let case = |n| json!({"request": format!("Look up {n}."), "expect": expect});
    let cases = json!({"tools": {tool: definition}, "should_trigger": [case(1), case(2)]});
    let scratch = workspace();
    scratch.write("evals/ticket-ids.yaml", cases.to_string());
    scratch
}

/// Loads the skill, calls the scripted tool by the name that it is offered under, and repeats the result.
fn searcher(arguments: Value) -> Server {
    Server::start(move |seen| match seen.results.len() {
        0 if seen.mentions("ticket-ids") => Say::load("ticket-ids"),
        1 => Say::call(
            offered(seen, "search")["name"].as_str().unwrap(),
            arguments.clone(),
        ),
        _ => Say::text(seen.results.last().map_or("412", String::as_str)),
    })
}

/// The tool whose name ends so.
fn offered<'a>(seen: &'a Seen, ending: &str) -> &'a Value {
    let tools = seen.json["tools"].as_array().unwrap().iter();
    tools
        .map(|tool| tool.get("function").unwrap_or(tool))
        .find(|tool| tool["name"].as_str().unwrap().ends_with(ending))
        .unwrap()
}

fn on_gemini(scratch: &Scratch, server: &Server) -> Ran {
    let mut command = scratch.command(&["run", "--json", "--yes", "--model", "gemini/any"]);
    command.args(["--base-url", &server.base_url(Api::Chat)]);
    Ran::of(command.env("GEMINI_API_KEY", KEY))
}

#[test]
fn a_tool_with_no_schema_and_a_long_name_works_on_every_api() {
    let name = format!("mcp__plugin_{}__search", "tracker_".repeat(8));
    for api in Api::ALL {
        let scratch = with_tool(&name, json!({}));
        let server = searcher(json!({"for": "ticket"}));
        assert_kept_without_errors(Ran::of(&mut super::command(
            &scratch,
            &server,
            api,
            &["--yes"],
        )));
        assert_eq!(server.rejected(), [""; 0], "{api:?}");
    }
}

#[test]
fn gemini_is_sent_no_empty_schema_and_no_parameter_with_a_dash() {
    let server = searcher(json!({"for": "ticket"}));
    assert_kept_without_errors(on_gemini(&with_tool("mcp__t__search", json!({})), &server));
    let seen = &server.seen()[0];
    assert_eq!(offered(seen, "search").get("parameters"), None);
    let grep = offered(seen, "Grep")["parameters"]["properties"].as_object();
    assert!(grep.unwrap().keys().all(|name| !name.contains('-')));
}

#[test]
fn a_parameter_that_was_renamed_for_gemini_arrives_under_its_own_name() {
    let schema =
        json!({"properties": {"work-item": {"type": "string"}}, "required": ["work-item"]});
    let scratch = with_tool("mcp__t__search", json!({"input_schema": schema}));
    let ran = on_gemini(&scratch, &searcher(json!({"work_item": "ticket"})));
    let trials = format!("{}/trials.jsonl", ran.json()["run"].as_str().unwrap());
    assert!(scratch.read(trials).contains(r#""work-item":"ticket""#));
    assert_kept_without_errors(ran);
}
