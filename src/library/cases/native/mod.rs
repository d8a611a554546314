//! Our own case format, `evals/<skill>.yaml`.

mod checks;
mod git;
mod programs;
mod replies;
mod tools;
mod values;
mod write;

use std::path::Path;

use super::{Case, MOST_TURNS, ScoringRuling, Suite, program, resolve_inside, tool};
use crate::base::text::Diagnostic;
use crate::base::text::folder::FolderListing;
use crate::base::text::yaml::{self, YamlNode, YamlValue};
pub(super) use values::texts;
use values::{filled, items, optional};

const FILE_KEYS: &[&str] = &[
    "should_trigger",
    "should_not_trigger",
    "requires",
    "tools",
    "programs",
    "scored",
    "unscored",
];
const CASE_KEYS: &[&str] = &[
    "request",
    "expect",
    "files",
    "fixture",
    "setup",
    "replies",
    "tools",
    "programs",
    "user",
    "repo",
    "commits",
    "max_turns",
    "drafted",
];

/// Reads `source` as the case file at `path`, beside which its fixtures lie.
pub fn parse(path: &Path, source: &str) -> Result<Suite, Diagnostic> {
    // A case may write a key into its work dir, from where a model can repeat it.
    crate::base::text::secrets::learn_from_file(source);
    let root = yaml::tree(path, source)?;
    root.expect_keys(path, "key", FILE_KEYS)?;
    let mut suite = Suite {
        sources: vec![path.to_owned()],
        requires: texts(path, &root, "requires")?,
        ..Suite::default()
    };
    suite.tools = tools::read(path, &root)?;
    suite.programs = programs::read(path, &root)?;
    for (key, scored) in [("scored", true), ("unscored", false)] {
        for (words, node) in texts(path, &root, key)?.into_iter().zip(items(&root, key)) {
            suite.rulings.push(ScoringRuling {
                words,
                scored,
                place: node.problem(path, ""),
            });
        }
    }
    suite.notes = super::pitfalls::find(path, source, &root);
    for node in items(&root, "should_trigger") {
        let case = case(path, node, &mut suite)?;
        suite.should_trigger.push(case);
    }
    for node in items(&root, "should_not_trigger") {
        if let Some(expect) = node.get("expect")
            && !expect.items().is_empty()
        {
            let message = "a must-not case is judged only by whether the skill loads, so `expect` is not used";
            suite
                .notes
                .push(expect.problem(path, message).fix("remove it"));
        }
        let case = case(path, node, &mut suite)?;
        suite.should_not_trigger.push(Case {
            checks: Vec::new(),
            ..case
        });
    }
    Ok(suite)
}

/// `file` is the suite so far, whose tools and programs the case gets.
fn case(path: &Path, node: &YamlNode, file: &mut Suite) -> Result<Case, Diagnostic> {
    let tools = tool::merged(tools::read(path, node)?, &file.tools);
    let programs = program::merged(programs::read(path, node)?, &file.programs);
    // YAML reads a bare request that holds a colon as a map, whose key is half a sentence.
    let is_sentence =
        |(key, _): &(YamlNode, YamlNode)| key.text().is_some_and(|key| key.contains(' '));
    if !matches!(node.value, YamlValue::Map(_)) || node.entries().iter().any(is_sentence) {
        return Ok(Case {
            request: filled(path, node, "the request")?.trim().to_owned(),
            tools,
            programs,
            ..Case::default()
        });
    }
    node.expect_keys(path, "key", CASE_KEYS)?;
    for (one, other) in [("user", "replies"), ("repo", "commits")] {
        if let Some(second) = node.get(one).and(node.get(other)) {
            return Err(second
                .problem(
                    path,
                    format!("a case takes `{one}` or `{other}`, and not both"),
                )
                .fix("keep one"));
        }
    }
    let request = node.get("request").ok_or_else(|| {
        node.problem(path, "the case has no `request`")
            .fix("add `request: …`")
    })?;
    let mut case = Case {
        request: filled(path, request, "the request")?.trim().to_owned(),
        setup: setup(path, node)?,
        replies: texts(path, node, "replies")?,
        files: values::files(path, node)?,
        tools,
        programs,
        user: optional(path, node, "user")?,
        ..Case::default()
    };
    for item in items(node, "expect") {
        case.checks
            .extend(checks::read(path, item, &mut file.notes)?);
    }
    if let Some(dir) = node.get("fixture") {
        case.fixture = fixture(path, dir)?;
    }
    if let Some(repo) = node.get("repo") {
        case.repo = Some(git::repo(path, repo)?);
    }
    if let Some(turns) = node.get("max_turns") {
        case.max_turns = Some(max_turns(path, turns)?);
    }
    if let Some(mark) = node.get("drafted") {
        case.drafted = mark.flag().ok_or_else(|| {
            mark.problem(path, "`drafted` is neither true nor false")
                .fix("write true or false")
        })?;
    }
    Ok(case)
}

/// The command that makes the case's `commits`, followed by its own `setup`.
fn setup(path: &Path, case: &YamlNode) -> Result<Option<String>, Diagnostic> {
    let own = optional(path, case, "setup")?;
    let Some(list) = case.get("commits") else {
        return Ok(own);
    };
    let commits = git::commits_command(path, list)?;
    Ok(Some(match own {
        Some(own) => format!("{commits} || exit\n{own}"),
        None => commits,
    }))
}

fn max_turns(path: &Path, node: &YamlNode) -> Result<u32, Diagnostic> {
    let turns = node
        .text()
        .and_then(|turns| turns.trim().parse().ok())
        .filter(|turns| (1..=MOST_TURNS).contains(turns));
    let message = format!("`max_turns` must be a whole number from 1 to {MOST_TURNS}");
    turns.ok_or_else(|| {
        node.problem(path, message)
            .fix("write digits alone, such as `max_turns: 60`")
    })
}

fn fixture(path: &Path, node: &YamlNode) -> Result<FolderListing, Diagnostic> {
    let bad = |message| {
        node.problem(path, message)
            .fix("name a folder beside or below the case file")
    };
    let base = path.parent().unwrap_or(Path::new("."));
    let dir = resolve_inside(base, node.expect_text(path, "`fixture`")?)
        .map_err(|why| bad(format!("the fixture {why}")))?;
    if !dir.is_dir() {
        return Err(bad("the fixture is not a folder".to_owned()));
    }
    let listing = FolderListing::of(&dir, base, &|_| false)?;
    if let Some(link) = listing.stray_links.first() {
        let link = crate::base::text::shown(link);
        let message = format!("the fixture's link {link} leaves its folder or leads nowhere");
        return Err(node
            .problem(path, message)
            .fix("replace the link with a copy"));
    }
    Ok(listing)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(source: &str) -> Result<Suite, Diagnostic> {
        parse(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("evals/x.yaml"),
            source,
        )
    }

    const WHOLE: &str = "
tools:
  mcp__a__find: {replies: [from the file]}
  WebFetch: {replies: [{when: example, file: skills/team-notes/SKILL.md}]}
programs:
  gh: {replies: [{when: 'pr view 7', say: {title: Mend}}, {say: not found, error: true}]}
  az: {replies: [from the file]}
should_trigger:
  - request: Triage
    drafted: true
    user: I am on payments.
    repo: {path: .., commit: 0012345}
    max_turns: 60
    programs:
      az: {replies: [{say: ''}]}
    tools:
      mcp__a__find: {description: Finds., replies: [{say: [{id: 412}]}]}
    expect: [{tool_called: mcp__a__find, with: 'is:open', weight: 2.5}, {file: '*.md', contains: x}]
should_not_trigger: [Hello]";

    #[test]
    fn a_case_gets_the_tools_of_its_file_unless_it_has_its_own() {
        let suite = read(WHOLE).unwrap();
        let said = |case: &Case| case.tools[1].replies[0].say.clone();
        assert_eq!(said(&suite.should_trigger[0]), r#"[{"id":412}]"#);
        assert_eq!(said(&suite.should_not_trigger[0]), "from the file");
        assert!(
            suite.should_trigger[0].tools[0].replies[0]
                .say
                .contains("name: team-notes")
        );
    }

    #[test]
    fn a_case_gets_the_programs_of_its_file_unless_it_has_its_own() {
        let suite = read(WHOLE).unwrap();
        let [az, gh] = &suite.should_trigger[0].programs[..] else {
            panic!("{suite:?}");
        };
        assert_eq!(az.reply_to("login").unwrap().say, "");
        assert_eq!(gh.reply_to("pr view 7").unwrap().say, r#"{"title":"Mend"}"#);
        assert!(gh.reply_to("pr view 8").unwrap().error);
        let shared = &suite.should_not_trigger[0].programs[0];
        assert_eq!(shared.replies[0].say, "from the file");
    }

    #[test]
    fn a_case_that_is_written_out_reads_back_the_same() {
        let written = read(WHOLE).unwrap().should_trigger[0].written().unwrap();
        assert_eq!(
            (&written["repo"]["commit"], &written["expect"][0]["weight"]),
            (&"0012345".into(), &2.5.into())
        );
        let again = read(&format!("should_trigger: [{written}]")).unwrap();
        assert_eq!(again.should_trigger[0].written().unwrap(), written);
    }

    #[test]
    fn the_schema_allows_every_key() {
        let schema =
            serde_json::from_str(include_str!("../../../../schemas/cases.schema.json")).unwrap();
        let file = yaml::tree(Path::new("x"), WHOLE).unwrap().to_json();
        jsonschema::validate(&schema, &file).unwrap();
        let keys = schema["$defs"]["case"]["anyOf"][1]["properties"]
            .as_object()
            .unwrap();
        assert!(keys.keys().eq(CASE_KEYS));
    }

    #[test]
    fn a_bad_entry_is_refused_with_its_line_and_a_fix() {
        for (entry, words) in [
            ("tools: [mcp__a__b]", "maps each tool's name"),
            ("tools: {Bash: {replies: [x]}}", "cannot be scripted"),
            (
                "tools: {'mcp__a b__c': {replies: [x]}}",
                "cannot be scripted",
            ),
            ("tools: {mcp__a__b: {}}", "has no replies"),
            ("tools: {mcp__a__b: {reply: x}}", "unknown key `reply`"),
            ("tools: {mcp__a__b: {replies: [x, y]}}", "never given"),
            (
                "tools: {mcp__a__b: {replies: [{when: '(', say: x}]}}",
                "bad regex",
            ),
            (
                "tools: {mcp__a__b: {replies: [{when: x}]}}",
                "either `say` or `file`",
            ),
            (
                "tools: {mcp__a__b: {replies: [{say: x, error: boom}]}}",
                "neither true nor false",
            ),
            (
                "tools: {mcp__a__b: {replies: [{file: ../Cargo.toml}]}}",
                "leaves the folder",
            ),
            (
                "tools: {mcp__a__b: {input_schema: {type: string}, replies: [x]}}",
                "must describe an object",
            ),
            ("programs: [gh]", "maps each program's name"),
            ("programs: {gh: {}}", "has no replies"),
            ("programs: {gh: [{say: x}]}", "under `replies`"),
            ("programs: {gh: {reply: x}}", "unknown key `reply`"),
            ("programs: {gh pr: {replies: [x]}}", "more than a program"),
            ("programs: {../gh: {replies: [x]}}", "cannot name a program"),
            ("programs: {cd: {replies: [x]}}", "part of the shell"),
            ("programs: {mcp__a__b: {replies: [x]}}", "is a tool"),
            ("programs: {gh: {replies: [x, y]}}", "never given"),
            ("user: [a, b]", "`user` must be text"),
            ("user: ' '", "`user` is blank"),
            ("user: a, replies: [b]", "not both"),
            ("repo: {commit: abc}", "has no `path`"),
            ("repo: absent", "is not a folder"),
            ("repo: 'https://example.com/a.git'", "no URL"),
            (
                "repo: {path: .., commit: --upload-pack=x}",
                "names no commit",
            ),
            ("commits: [{files: {a: b}}]", "has no `message`"),
            (
                "commits: [{message: a, files: {.git/config: b}}]",
                "cannot hold",
            ),
            (
                "commits: [{message: a, branch: 'x; ls'}]",
                "cannot name a branch",
            ),
            ("max_turns: 0", "from 1 to 500"),
            ("expect: [{contains: a, with: b}]", "does not take `with`"),
            ("expect: [{contains: a, weight: 0}]", "`weight` must be"),
            ("expect: [{weight: 2}]", "checks nothing"),
        ] {
            let problem =
                read(&format!("should_trigger:\n  - {{request: Go, {entry}}}")).unwrap_err();
            assert!(
                problem.message.contains(words) && problem.line == Some(2) && problem.fix.is_some(),
                "{problem}"
            );
        }
    }

    #[cfg(unix)]
    #[test]
    fn commits_become_a_history_under_the_files_of_the_case() {
        let source = r#"should_trigger:
  - request: Go
    setup: git log --format='%s%d' && git status --short && cat b/c.txt
    commits:
      - {message: "It's $(the) start", files: {a.txt: one, b/c.txt: "둘\n"}, tag: v1.0}
      - {message: Aside, files: {d.txt: four}, branch: other}
      - {message: Mend, branch: main}
      - {message: Go on, files: {a.txt: two}, branch: fix/a}"#;
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("a.txt"), "three").unwrap();
        let setup = read(source)
            .unwrap()
            .should_trigger
            .remove(0)
            .setup
            .unwrap();
        let mut shell = std::process::Command::new("sh");
        let ran = shell
            .args(["-c", &setup])
            .current_dir(&dir)
            .env("HOME", dir.path())
            .output()
            .unwrap();
        let log =
            "Go on (HEAD -> fix/a)\nMend (main)\nIt's $(the) start (tag: v1.0)\n M a.txt\n둘\n";
        assert_eq!(String::from_utf8_lossy(&ran.stdout), log);
    }
}
