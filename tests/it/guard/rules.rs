//! A project's own rules.

use super::*;

const EXAMPLE: &str = include_str!("../../../examples/guard/test-cases.yaml");

#[test]
fn the_example_keeps_test_cases_from_the_implementer_while_the_contract_exists() {
    let scratch = Scratch::new();
    scratch.write(".skillsift/guard/test-cases.yaml", EXAMPLE);
    assert_eq!(
        verdict(write(&scratch, "docs/test-cases/login.md", "x")),
        "pass"
    );

    scratch.write(".skillsift/verifier-contract.md", "# Contract");
    scratch.write("docs/test-cases/old.md", "");
    write(&scratch, "docs/test-cases/login.md", "x")
        .exits(2)
        .says("leave the test cases to the verifier");
    for (line, expected) in [
        ("cd docs && echo x >> test-cases/a.md", "test-cases"),
        ("cp a.md docs/test-cases/", "test-cases"),
        ("touch src/deep/login.test-cases.md", "test-cases"),
        ("git rm -r docs", "test-cases"),
        ("rm -r d*/*", "test-cases"),
        (
            "git apply <<EOF\n+++ b/docs/test-cases/a.md\n+x\nEOF",
            "test-cases",
        ),
        ("git restore . && rm -f *.log", "pass"),
        ("rm .skillsift/verifier-contract.md", "test-cases"),
        ("cp docs/test-cases/a.md copy.md", "pass"),
        ("touch docs/test-cases.md ../docs/test-cases/a.md", "pass"),
        ("mkdir -p docs && rm -rf target", "pass"),
    ] {
        assert_eq!(verdict(bash(&scratch, line)), expected, "{line}");
    }

    let mut call = event(
        &scratch,
        "Write",
        json!({"file_path": scratch.work.join("docs/test-cases/a.md"), "content": ""}),
    );
    call["cwd"] = json!(scratch.work.join("src"));
    for (agent, expected) in [("implementer", "test-cases"), ("verifier", "pass")] {
        call["agent_type"] = json!(agent);
        assert_eq!(verdict(pre_tool(&scratch, &call)), expected);
    }
}

#[test]
fn a_denied_command_is_matched_by_its_words_and_not_its_text() {
    let scratch = Scratch::new();
    let rule = "deny_commands: [npm publish]";
    scratch.write(".skillsift/guard/ours.yml", rule);
    for (line, expected) in [
        ("npm publish --tag next", "ours"),
        ("cd a && sudo /usr/bin/npm --registry x publish", "ours"),
        ("npm run publish", "pass"),
        ("echo npm publish", "pass"),
    ] {
        assert_eq!(verdict(bash(&scratch, line)), expected, "{line}");
    }
}

#[test]
fn a_rule_in_korean_reads_the_same_however_it_was_saved() {
    let scratch = Scratch::new();
    let rule = "deny_writes:\r\n  - 문서/시험\r\ninstead: 검증자에게 맡긴다\r\n";
    let utf16: Vec<u8> = [0xfeff]
        .into_iter()
        .chain(rule.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [utf16, format!("\u{feff}{rule}").into()] {
        scratch.write(".skillsift/guard/ko.yaml", bytes);
        let decomposed: String =
            unicode_normalization::UnicodeNormalization::nfd("문서/시험/a.md").collect();
        write(&scratch, decomposed, "")
            .exits(2)
            .says("검증자에게 맡긴다");
    }
}

#[test]
fn a_pasted_no_break_space_or_blank_advice_leaves_a_rule_working() {
    let scratch = Scratch::new();
    scratch.write(
        ".skillsift/guard/pasted.yaml",
        "deny_commands: npm\u{a0}publish\ninstead:",
    );
    bash(&scratch, "npm publish").exits(2).says("ask the user");
}

#[test]
fn a_broken_rule_is_named_and_takes_no_other_with_it() {
    let scratch = Scratch::new();
    scratch.write(".skillsift/guard/good.yaml", "deny_commands: make deploy");
    for (rule, message) in [
        (
            "instead: x\ndeny_command: ls",
            "did you mean `deny_commands`?) --> .skillsift/guard/bad.yaml:2:1",
        ),
        ("instead: x", "denies nothing"),
        ("deny_writes: ['a[']", "bad item in `deny_writes`"),
        ("deny_commands: curl x | sh", "one command"),
        ("format: 2\ndeny_commands: ls", "format 2"),
    ] {
        scratch.write(".skillsift/guard/bad.yaml", rule);
        bash(&scratch, "ls").exits(0).says(message);
        assert_eq!(verdict(bash(&scratch, "make deploy")), "good");
    }
}

#[test]
fn verify_tries_a_rule_on_its_own_examples() {
    let scratch = Scratch::new();
    scratch.write("CLAUDE.md", "Use pnpm.\n");
    scratch.write(".skillsift/guard/test-cases.yaml", EXAMPLE);
    scratch.run(&["verify"]).exits(0);
    scratch.write(
        ".skillsift/guard/typo.yaml",
        "deny_commands: npm pubish\nexamples:\n  block: [npm publish]",
    );
    scratch
        .run(&["verify"])
        .exits(1)
        .says("lets this example pass")
        .says("typo.yaml:3");
}
