//! `hook install`.

use super::*;

const FILE: &str = ".claude/settings.json";

fn install(scratch: &Scratch, flags: &[&str]) -> Value {
    scratch
        .run(&[&["hook", "install", "--json"], flags].concat())
        .exits(0)
        .json()["proposals"]
        .clone()
}

#[test]
fn it_only_proposes_keeps_what_is_there_and_can_be_run_twice() {
    let scratch = Scratch::new();
    let theirs =
        json!({"matcher": "Bash", "hooks": [{"type": "command", "command": "./audit.sh"}]});
    let before = format!(
        "{{\r\n\t\"model\": \"opus\",\r\n\t\"hooks\": {{\"PreToolUse\": [{theirs}]}}\r\n}}"
    );
    scratch.write(FILE, &before);
    let proposals = install(&scratch, &[]);
    assert_eq!(install(&scratch, &[]), proposals);
    assert_eq!(scratch.read(FILE), before);

    let id = proposals[0]["id"].as_str().unwrap();
    scratch.run(&["approve", id]).exits(0);
    let after = scratch.read(FILE);
    assert!(
        after.starts_with("{\r\n\t\"model\": \"opus\",\r\n"),
        "{after}"
    );
    let hooks = &serde_json::from_str::<Value>(&after).unwrap()["hooks"];
    assert_eq!(hooks["PreToolUse"][0], theirs);
    for (group, name) in [
        &hooks["PreToolUse"][1],
        &hooks["SubagentStop"][0],
        &hooks["Stop"][0],
    ]
    .iter()
    .zip(HOOKS)
    {
        assert!(
            group["hooks"][0]["command"]
                .as_str()
                .unwrap()
                .ends_with(&format!("skillsift hook {name}"))
        );
    }

    assert_eq!(install(&scratch, &["--apply"]), json!([]));
    assert_eq!(scratch.read(FILE), after);
    scratch.run(&["undo", id]).exits(0);
    assert_eq!(scratch.read(FILE), before);
}

#[test]
fn it_can_go_in_the_users_or_the_local_settings_with_the_example_rule() {
    let scratch = Scratch::new();
    install(&scratch, &["--user", "--apply"]);
    assert!(
        scratch
            .read(scratch.home.join(FILE))
            .contains("hook pre-tool")
    );
    install(&scratch, &["--local", "--example", "--apply"]);
    assert!(
        scratch
            .read(".claude/settings.local.json")
            .contains("hook stop")
    );
    assert!(
        scratch
            .read(".skillsift/guard/test-cases.yaml")
            .contains("deny_writes")
    );
    assert!(!scratch.work.join(FILE).exists());
}

#[test]
fn settings_that_it_cannot_understand_are_left_alone() {
    let scratch = Scratch::new();
    for (settings, words) in [
        ("{\n\"a\": 1,\n}", "settings.json:3"),
        (r#"{"hooks": {"Stop": 1}}"#, "`hooks.Stop`"),
    ] {
        scratch.write(FILE, settings);
        scratch
            .run(&["hook", "install", "--apply"])
            .exits(2)
            .says(words);
        assert_eq!(scratch.read(FILE), settings);
    }
}
