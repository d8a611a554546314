//! The page of a whole library.

use serde_json::json;

use super::runs::{self, Skill};
use super::{MARKUP, browser, page_of, two_models};
use crate::support::{Scratch, files_under};

const REQUEST: &str = "Convert the quarterly invoice spreadsheet to a ledger file";
const REFS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/refs");

/// Four sessions, long ago. Each loads `ticket-ids` and makes one request that no skill covers.
fn write_logs(scratch: &Scratch, key: &str) {
    for day in 1..=4 {
        let line = |second: u8, role: &str, content: serde_json::Value| {
            let record = json!({"type": role, "sessionId": format!("s{day}"), "uuid": format!("{day}-{second}"),
                "timestamp": format!("2020-01-0{day}T10:00:0{second}Z"), "message": {"role": role, "content": content}});
            format!("{record}\n")
        };
        let skill = if day == 4 { "basic-math" } else { "ticket-ids" };
        let load = json!([{"type": "tool_use", "id": format!("t{day}"), "name": "Skill", "input": {"skill": skill}}]);
        let lines = [
            line(
                1,
                "user",
                json!(format!("Write the commit subject for ticket {day}")),
            ),
            line(2, "assistant", load),
            line(3, "user", json!(format!("{REQUEST} <img src=x.png> {key}"))),
        ];
        scratch.write(format!("logs/s{day}.jsonl"), lines.concat());
    }
}

fn library() -> Scratch {
    let scratch = Scratch::new();
    scratch.skill(
        "ticket-ids",
        "Puts the ticket in commit subjects.",
        "Follow `basic-math`, and refs/near-misses.md.",
    );
    scratch.skill("basic-math", MARKUP, "Add carefully.");
    scratch.skill("any-writing", "Use for any prose.", "Be brief.");
    scratch.write("CLAUDE.md", "Remember this.\n".repeat(400));
    two_models(&scratch);
    scratch
}

#[test]
fn the_librarys_page_shows_every_part_and_its_graph_works_by_keyboard() {
    let Some(mut browser) = browser() else { return };
    let scratch = library();
    write_logs(&scratch, "");
    scratch.write(".skillsift/pins", "any-writing\n");
    scratch
        .run_with_stdin(&["propose", "knowledge/note.md"], MARKUP)
        .exits(0);
    browser.open(&page_of(&scratch, &["--logs", "logs", "--refs", REFS]));

    assert_eq!(browser.sees(".tiles b")[..5], ["1", "2", "1", "1", "1"]);
    assert_eq!(browser.sees("#remove li b"), ["basic-math", "ticket-ids"]);
    assert_eq!(
        browser.sees("#new blockquote"),
        [format!("{REQUEST} <img src=x.png>")]
    );
    assert!(
        browser
            .sees("#weight .over")
            .iter()
            .any(|meter| meter.contains("CLAUDE.md"))
    );
    assert_eq!(
        browser.sees("#pending code"),
        ["skillsift approve 1", "skillsift reject 1"]
    );
    browser.click("#pending summary");
    assert_eq!(browser.sees("#pending .added"), [format!("+{MARKUP}")]);
    browser.visit_and_return("#remove a", "basic-math");

    assert_eq!(
        browser.sees("#usage tbody th"),
        ["ticket-ids", "basic-math", "any-writing"]
    );
    browser.click("#usage [data-sort=last] button");
    assert_eq!(
        browser.sees("#usage tbody th"),
        ["basic-math", "ticket-ids", "any-writing"]
    );
    browser.click("#usage [data-show=never]");
    assert_eq!(browser.sees("#usage tbody th"), ["any-writing"]);
    browser.click("#usage [data-show=used]");
    browser.click("#usage input");
    browser.type_text("TICKET");
    assert_eq!(browser.sees("#usage tbody th"), ["ticket-ids"]);

    browser.tab_to(".graph select");
    browser.press("ArrowDown");
    assert_eq!(
        browser.sees(".about :is(h3, h4, button)"),
        ["evaluating", "narrower", "cases", "noise", "scoring"]
    );
    browser.tab_to(".about button");
    browser.press("Enter");
    assert_eq!(browser.sees(".about h3"), ["cases"]);
    browser.click(".node[data-name=ticket-ids] path");
    assert_eq!(
        browser.sees(".about :is(h4, button)"),
        ["mentions", "basic-math", "cites", "near-misses"]
    );
    browser.click(".about button");
    assert_eq!(browser.sees(".about p"), [MARKUP]);

    assert_eq!(
        browser.eval("[document.scripts.length, document.images.length]"),
        json!([1, 0])
    );
    assert!(!browser.scrolls_sideways_at(1100) && !browser.scrolls_sideways_at(360));
    browser.click(".outline button");
    assert_eq!(browser.sees(".graph > svg"), [""; 0]);
    assert_eq!(browser.sees(".about h3"), ["evaluating"]);
    assert_eq!(browser.complaints(), [""; 0]);

    let empty = Scratch::new();
    write_logs(&empty, "");
    browser.open(&page_of(&empty, &["--logs", "logs"]));
    assert!(browser.sees("h1")[0].starts_with("0 skills") && !browser.scrolls_sideways_at(360));
    assert_eq!(browser.complaints(), [""; 0]);
}

#[test]
fn what_is_read_in_logs_stays_out_of_the_workspace_and_keys_out_of_the_page() {
    let scratch = library();
    let key = format!("sk-ant-api03-{}", "aB3dE6gH9".repeat(8));
    write_logs(&scratch, &key);
    let before = files_under(&scratch.work);
    let page = page_of(&scratch, &["--logs", "logs"]);
    assert!(page.starts_with(&scratch.private) && files_under(&scratch.work) == before);
    let page = scratch.read(page);
    assert!(page.contains(REQUEST) && !page.contains(&key));
    assert!(
        !scratch
            .read(page_of(&scratch, &["2026-12-02", "--logs", "logs"]))
            .contains(REQUEST)
    );
}

#[test]
fn measuring_one_skill_again_does_not_hide_the_others() {
    let scratch = library();
    let again = Skill {
        name: "any-writing",
        verdict: "keep improves",
        passes: [1, 5],
        chars: 20,
        text: "Done.",
    };
    runs::write(&scratch.work.join("results"), 4, "new-model", &[again]);
    scratch.write("results/2026-12-03/summary.json", "{");
    let page = scratch.read(page_of(&scratch, &[]));
    assert!(page.contains("2 of 3 skills earn their place on new-model"));
    assert!(
        page.contains("From earlier runs on that model: 2 verdicts")
            && page.contains("the file is damaged")
    );
}

#[test]
fn a_section_without_data_names_the_command_that_fills_it() {
    let scratch = Scratch::new();
    scratch.run(&["report"]).exits(2).says("no skills found");
    scratch.skill("alone", "Stands alone.", "Text.");
    let page = scratch.read(page_of(&scratch, &[]));
    let commands = [
        ("saving", "report --logs"),
        ("spent", "run"),
        ("pairs", "run --routing"),
        ("verdicts", "run"),
        ("remove", "run"),
        ("new", "mine"),
        ("usage", "report --logs"),
        ("pending", "tidy"),
        ("graph", "refs"),
    ];
    for (id, command) in commands {
        let section = page
            .split(&format!("id=\"{id}\""))
            .nth(1)
            .unwrap()
            .split("</section>")
            .next()
            .unwrap();
        assert!(
            section.contains(&format!("<code>skillsift {command}")),
            "{section}"
        );
    }
}
