//! Trimming a memory doc.

use serde_json::{Value, json};

use super::{cases, model, outcomes, paid, strong_model};
use crate::support::Scratch;
use crate::support::server::{Say, Server};

const OWN: &str = "Start each subject with OPS-.\n";
const FACT: &str = "\nThe tests are in spec/ (RULE-known).\n";

fn project(file: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(file, [OWN, FACT].concat());
    scratch.write("evals/CLAUDE.md.yaml", cases());
    scratch
}

fn trim(scratch: &Scratch, server: &Server) -> Value {
    let args = ["trim", "CLAUDE.md", "--json", "--apply"];
    paid(scratch, server, &args).exits(0).json()
}

#[test]
#[cfg(unix)]
fn a_fact_that_is_cheap_to_find_is_cut_and_a_link_to_the_doc_stays_a_link() {
    let scratch = project("AGENTS.md");
    let link = scratch.work.join("CLAUDE.md");
    std::os::unix::fs::symlink("AGENTS.md", &link).unwrap();
    assert_eq!(outcomes(&trim(&scratch, &strong_model())), ["own", "cut"]);
    assert_eq!(scratch.read("AGENTS.md"), OWN);
    assert!(link.is_symlink());
}

#[test]
fn a_fact_that_takes_a_search_is_needed_though_no_rule_breaks() {
    let scratch = project("CLAUDE.md");
    let server = Server::start(|seen| {
        let must_search = !seen.tools.is_empty() && !seen.mentions("spec/");
        if must_search && seen.calls.len() < 2 {
            return Say::call("Glob", json!({"pattern": "**/*"}));
        }
        model::reply(seen, &["RULE-known"])
    });
    let result = trim(&scratch, &server);
    assert_eq!(outcomes(&result), ["own", "needed"]);
    assert_eq!(result["passages"][1]["broken_without"], 0);
    assert_eq!(result["passages"][1]["dearer_without"], true);
    assert_eq!(scratch.read("CLAUDE.md"), [OWN, FACT].concat());
}
