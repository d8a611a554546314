//! Each rule finds its mistake, alone, and lets the near misses pass.

use super::{AGENT, CASES, clean, findings, rules};

const SKILL: &str = "skills/deploy/SKILL.md";
const FINDER: &str = ".claude/agents/finder.md";

type Files = Vec<(&'static str, String)>;

fn skill(fields: &str, body: &str) -> Files {
    vec![(
        SKILL,
        format!("---\nname: deploy\ndescription: Use when shipping.\n{fields}---\n{body}\n"),
    )]
}

fn raw(text: &str) -> Files {
    vec![(SKILL, text.to_owned())]
}

fn described(description: &str) -> Files {
    raw(&format!(
        "---\nname: deploy\ndescription: {description}\n---\nGo.\n"
    ))
}

fn agent(from: &str, to: &str) -> Files {
    vec![(FINDER, AGENT.replace(from, to))]
}

fn sibling(description: &str, fields: &str) -> Files {
    let source = format!("---\nname: undo\ndescription: {description}\n{fields}---\nGo.\n");
    vec![
        ("skills/undo/SKILL.md", source),
        ("evals/undo.yaml", CASES.to_owned()),
    ]
}

fn file(path: &'static str, text: &str) -> Files {
    vec![(path, text.to_owned())]
}

/// The rule, the line that it must name, and the files that break it.
fn mistakes() -> Vec<(&'static str, Option<u64>, Files)> {
    let long = "when ".repeat(80);
    let with_procedure = |body| {
        [
            agent(
                "---\nFind it.",
                &format!("procedure: steps.md\n---\n{body}"),
            ),
            file("steps.md", "1. Look."),
        ]
        .concat()
    };
    let nested = |path| {
        [
            file(path, "---\nname: undo\ndescription: When sorry.\n---\nGo."),
            file("evals/undo.yaml", CASES),
        ]
        .concat()
    };
    vec![
        ("unreadable", Some(1), raw("---\nname: deploy\n")),
        ("unreadable", None, file("skills/other/skill.md", "Hi.")),
        ("skill-description-too-long", Some(3), described(&long)),
        (
            "skill-description-too-long",
            Some(3),
            skill(&format!("when_to_use: {long}\n"), "Go."),
        ),
        (
            "skill-descriptions-over-budget",
            Some(3),
            file("skillsift.yaml", "lint: {caps: {skill-descriptions: 9}}"),
        ),
        (
            "agent-description-too-long",
            Some(3),
            agent("Finds files.", &long),
        ),
        (
            "memory-too-long",
            Some(1),
            file("AGENTS.md", &long.repeat(4)),
        ),
        (
            "secret",
            Some(2),
            file("CLAUDE.md", &format!("Key:\nAKIA{}", "QW3RTY7U".repeat(2))),
        ),
        (
            "invalid-frontmatter",
            Some(4),
            described("Use when shipping.\n  Covers: staging"),
        ),
        (
            "invalid-frontmatter",
            Some(1),
            raw("\n---\nname: deploy\ndescription: Use when shipping.\n---\nGo."),
        ),
        (
            "missing-description",
            Some(1),
            raw("---\nname: deploy\n---\nGo."),
        ),
        ("missing-description", Some(1), raw("# Deploy\nGo.")),
        (
            "invalid-name",
            Some(2),
            [
                file(
                    "skills/Un--do/SKILL.md",
                    "---\nname: Un--do\ndescription: When sorry.\n---\nGo.",
                ),
                file("evals/Un--do.yaml", CASES),
            ]
            .concat(),
        ),
        (
            "invalid-field",
            Some(4),
            skill("user-invocable: maybe\n", "Go."),
        ),
        (
            "invalid-field",
            Some(4),
            skill(&format!("compatibility: {}\n", "x".repeat(501)), "Go."),
        ),
        ("invalid-agent", Some(1), agent("name: finder\n", "")),
        (
            "invalid-agent",
            Some(2),
            agent("name: finder", "name: -finder"),
        ),
        (
            "invalid-agent",
            Some(2),
            file(".claude/agents/twin.md", &AGENT.replace("Find it", "Seek")),
        ),
        (
            "missing-procedure",
            Some(6),
            agent("---\nFind it.", "procedure: gone.md\n---\nRead gone.md."),
        ),
        (
            "duplicate-skill",
            None,
            file(
                ".claude/skills/deploy/SKILL.md",
                "---\ndescription: Other.\n---\n",
            ),
        ),
        (
            "name-mismatch",
            Some(2),
            raw("---\nname: ship\ndescription: Use when shipping.\n---\nGo."),
        ),
        (
            "unknown-field",
            Some(4),
            skill("when-to-use: Later.\n", "Go."),
        ),
        (
            "unknown-field",
            Some(6),
            agent("Grep\n", "Grep\nmax-turns: 3\n"),
        ),
        (
            "unportable-frontmatter",
            Some(1),
            raw("\u{feff}---\nname: deploy\ndescription: Use when shipping.\n---\nGo."),
        ),
        (
            "unportable-frontmatter",
            Some(3),
            described("Use when: shipping"),
        ),
        (
            "unportable-frontmatter",
            Some(3),
            described("Use when fixing bug #412 again"),
        ),
        (
            "description-without-when",
            Some(3),
            described("Our release checklist."),
        ),
        (
            "description-without-when",
            Some(3),
            described("배포 절차 모음."),
        ),
        (
            "descriptions-collide",
            Some(3),
            sibling("Use when the user wants to ship to production.", ""),
        ),
        (
            "descriptions-collide",
            Some(3),
            [
                described("커밋 메시지를 작성할 때 사용"),
                sibling("커밋의 메시지 작성을 할 때", ""),
            ]
            .concat(),
        ),
        (
            "hidden-by-paths",
            Some(4),
            skill("paths: ['**/*.go']\n", "Go."),
        ),
        (
            "dead-link",
            Some(7),
            skill("", "One.\n\nSee [this](references/gone.md#top)."),
        ),
        (
            "dead-link",
            Some(2),
            file("CLAUDE.md", "Ask @kim.\nSee @docs/gone.md"),
        ),
        ("long-body", Some(5), skill("", &"Step.\n".repeat(501))),
        ("deep-category", Some(1), nested("skills/a/b/undo/SKILL.md")),
        (
            "deep-category",
            Some(1),
            nested(".claude/skills/a/undo/SKILL.md"),
        ),
        (
            "one-sided-related-skills",
            Some(4),
            sibling(
                "When sorry.",
                "metadata: {hermes: {related_skills: [deploy]}}\n",
            ),
        ),
        (
            "one-sided-related-skills",
            Some(4),
            skill("related_skills: [nobody]\n", "Go."),
        ),
        (
            "too-few-cases",
            Some(1),
            file("evals/deploy.yaml", "should_trigger: [One, Two]"),
        ),
        ("orphan-cases", Some(1), file("evals/deplyo.yaml", CASES)),
        ("agent-without-model", Some(1), agent("model: haiku\n", "")),
        (
            "agent-without-tools",
            Some(1),
            agent("tools: Read, Grep\n", ""),
        ),
        (
            "judge-can-write",
            Some(5),
            agent(
                "Finds files.\nmodel: haiku\ntools: Read",
                "Reviews a diff.\nmodel: opus\ntools: Edit",
            ),
        ),
        (
            "judge-can-write",
            Some(5),
            agent(
                "Finds files.\nmodel: haiku\ntools: Read",
                "변경을 검토한다.\nmodel: opus\ntools: Write",
            ),
        ),
        (
            "web-agent-can-act",
            Some(5),
            agent("Read, Grep", "[WebFetch, 'Bash(git log:*)']"),
        ),
        (
            "identical-agent-bodies",
            Some(7),
            file(
                ".claude/agents/twin.md",
                &AGENT.replace("finder", "twin").replace("d it", "d  it"),
            ),
        ),
        ("procedure-not-read", Some(8), with_procedure("Find it.")),
        (
            "blank-hand-off",
            Some(5),
            skill("", "## Hand-off\n\n## After\nReport."),
        ),
        (
            "blank-hand-off",
            Some(7),
            skill("", "## 넘길 내용\n- 요청: 원문 그대로\n- 파일:"),
        ),
        (
            "blank-hand-off",
            Some(6),
            skill("", "```\nAgent(subagent_type=\"finder\", prompt=\"\")\n```"),
        ),
        ("blank-hand-off", Some(1), agent("Find it.", "")),
    ]
}

#[test]
fn each_mistake_is_found_alone_at_its_line_and_can_be_turned_off() {
    for (rule, line, files) in mistakes() {
        let scratch = clean();
        for (path, text) in &files {
            drop(scratch.write(path, text));
        }
        let ran = scratch.run(&["lint", "--json"]);
        assert_eq!(rules(&ran), [rule], "{files:?}");
        let finding = &findings(&ran)[0];
        assert_eq!(finding["line"].as_u64(), line, "{finding}");
        ran.exits(i32::from(finding["severity"] == "error"));
        assert!(rules(&scratch.run(&["lint", "--json", "--off", rule]).exits(0)).is_empty());
    }
}

#[test]
fn every_rule_is_tested_and_documented() {
    let listed = clean().run(&["lint", "--rules", "--json"]).exits(0).json();
    for rule in listed["rules"]
        .as_array()
        .unwrap()
        .iter()
        .map(|rule| rule["rule"].as_str().unwrap())
    {
        assert!(
            mistakes().iter().any(|(name, ..)| *name == rule),
            "{rule} has no test"
        );
        assert!(
            include_str!("../../../docs/lint.md").contains(&format!("`{rule}`")),
            "{rule} is not in docs/lint.md"
        );
    }
}

#[test]
fn near_misses_raise_nothing() {
    let links = "[a](https://x.dev/a.md) [b](#top) [c](URL) [d]({name}.md) `[e](gone.md)` [f](my%20notes.md#x)\n```\n[g](gone.md)\n```";
    for files in [
        raw(
            "---\r\nname: deploy\r\ndescription: >\r\n  Use when fixing\r\n  bug #412.\r\n---\r\nGo.\r\n",
        ),
        described("\"Use when: fixing bug #412\""),
        described("공식 문서 준비 시 사용하세요."),
        skill(
            "argument-hint: [env]\ncontext: fork\nversion: 1.10\nmetadata: {hermes: {tags: [a]}}\n",
            "Go.",
        ),
        raw(&format!(
            "---\nname: deploy\ndescription: {}\ndisable-model-invocation: true\n---\nGo.",
            "x".repeat(400)
        )),
        [
            file(
                "skills/배포/SKILL.md",
                "---\nname: 배포\ndescription: 배포할 때\n---\n가자.",
            ),
            file("evals/배포.yaml", CASES),
        ]
        .concat(),
        [skill("", links), file("skills/deploy/my notes.md", "")].concat(),
        skill(
            "",
            "Set `ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx` or AKIAIOSFODNN7EXAMPLE.",
        ),
        skill(
            "",
            "## Hand-off\n- Request: the user's words\n- Files:\n  - each changed path\n\n## Notes\n- Later:",
        ),
        [
            skill("related_skills: undo\n", "Go."),
            sibling(
                "When rolling back production.",
                "related_skills: [deploy]\n",
            ),
        ]
        .concat(),
        agent(
            "Finds files.\nmodel: haiku\ntools: Read",
            "Fixes what a review found.\nmodel: inherit\ntools: Edit",
        ),
        agent(
            "Finds files.\nmodel: haiku\ntools: Read",
            "Verifies a build.\nmodel: opus\ntools: Bash",
        ),
        agent("Read, Grep", "WebFetch, Bash\ndisallowedTools: Bash"),
        [
            agent(
                "---\nFind it.",
                "procedure: steps.md\n---\n먼저 steps.md를 읽는다.",
            ),
            file("steps.md", "1."),
        ]
        .concat(),
        agent("Grep\n", "Grep\ndisplay_name: Finder\nmcp_servers: {}\n"),
        file("evals/promptfooconfig.yaml", "prompts: [Hi]"),
    ] {
        let scratch = clean();
        for (path, text) in &files {
            drop(scratch.write(path, text));
        }
        let found = findings(&scratch.run(&["lint", "--json"]));
        assert!(found.is_empty(), "{files:?}\n{found:#?}");
    }
}

#[cfg(unix)]
#[test]
fn a_linked_skill_file_is_unportable_and_a_fifo_does_not_hang() {
    let scratch = clean();
    std::fs::rename(scratch.work.join(SKILL), scratch.work.join("real.md")).unwrap();
    std::os::unix::fs::symlink("../../real.md", scratch.work.join(SKILL)).unwrap();
    std::os::unix::fs::symlink(".", scratch.work.join("skills/deploy/loop")).unwrap();
    std::fs::create_dir(scratch.work.join("skills/pipe")).unwrap();
    let made = std::process::Command::new("mkfifo")
        .args(["skills/pipe/SKILL.md", "skills/deploy/pipe"])
        .current_dir(&scratch.work)
        .status();
    assert!(made.unwrap().success());
    assert_eq!(
        rules(&scratch.run(&["lint", "--json"]).exits(1)),
        ["unreadable", "unportable-frontmatter"]
    );
}

#[test]
fn a_plugins_agent_needs_no_name() {
    let scratch = clean();
    scratch.write("kit/agents/finder.md", AGENT.replace("name: finder\n", ""));
    assert_eq!(
        rules(&scratch.run(&["lint", "kit", "--json"]).exits(1)),
        ["invalid-agent"]
    );
    scratch.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    assert_eq!(
        rules(&scratch.run(&["lint", "kit", "--json"]).exits(0)),
        [""; 0]
    );
}
