//! `skillsift refs`: search, check and stats.

use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use crate::support::Scratch;

const ONTOLOGY: &str = "\
concepts: {testing: [unit-tests, flaky-tests], 운영: [배포]}
opposes: [[mock-everything, avoid-mocks], [avoid-mocks, mock-everything]]
supersedes: {retry-budgets: retry-forever}
";

const ENTRIES: [(&str, &str, &str); 7] = [
    (
        "mock-everything",
        "unit-tests",
        "# Mock every collaborator\nFast and isolated.",
    ),
    (
        "avoid-mocks",
        "unit-tests, testing",
        "# Prefer real objects\nMocks drift.\n## Not for\n### Timing\nA quarantine: [a](ci/retry-budgets.md#why), \
         [b](./ci/retry-budgets.md), [web](https://example.com/x.md)\n## See also\n[c](mock-everything.md)",
    ),
    (
        "ci/retry-budgets",
        "flaky-tests",
        "# Cap the retries\nQuarantine a test that fails at random.",
    ),
    (
        "ci/retry-forever",
        "flaky-tests",
        "# Retry until green\nRetry, retry.",
    ),
    (
        "되돌리기",
        "배포",
        "# 문제가 생기면 되돌린다\n장애를 보면 API를 먼저 롤백하고 글을 남긴다.\n## 이럴 땐 아니다\n[[canary]]",
    ),
    (
        "canary",
        "배포",
        "# 조금씩 내보낸다\n결과를 검증한다.\n## Not for\n[x](%EB%90%98%EB%8F%8C%EB%A6%AC%EA%B8%B0.md)",
    ),
    (
        "login",
        "운영",
        "# 로그인\n인증을 거친다.\n```\n## Not for\n[x](gone.md)\n```",
    ),
];

fn entry(concepts: &str, body: &str) -> String {
    format!("---\nconcepts: [{concepts}]\n---\n{body}\n")
}

fn library_saved_as(name: fn(&str) -> String, bytes: fn(&str) -> Vec<u8>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("refs/ontology.yaml", bytes(ONTOLOGY));
    scratch.write("refs/README.md", "About this folder.");
    for (id, concepts, body) in ENTRIES {
        scratch.write(
            name(&format!("refs/{id}.md")),
            bytes(&entry(concepts, body)),
        );
    }
    scratch
}

fn library() -> Scratch {
    library_saved_as(str::to_owned, |text| text.into())
}

fn search(scratch: &Scratch, args: &[&str]) -> Vec<String> {
    let found = scratch
        .run(&[&["refs", "search", "--json"], args].concat())
        .exits(0)
        .json();
    found["hits"]
        .as_array()
        .unwrap()
        .iter()
        .map(|hit| hit["id"].as_str().unwrap().to_owned())
        .collect()
}

fn stats(scratch: &Scratch) -> Value {
    scratch.run(&["refs", "stats", "--json"]).exits(0).json()
}

#[test]
fn the_example_library_passes_its_own_queries() {
    let dir = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/refs");
    let checked = Scratch::new()
        .run(&["refs", "check", "--json", "--refs", dir])
        .exits(0)
        .json();
    assert!(checked["checked"]["queries"].as_u64().unwrap() >= 10);
}

#[test]
fn stats_count_each_relation_once() {
    let relations =
        json!({"covers": 8, "broader": 3, "opposes": 1, "supersedes": 1, "see_instead": 3});
    assert_eq!(
        stats(&library()),
        json!({"format": 1, "entries": 7, "concepts": 5, "relations": relations})
    );
}

#[test]
fn a_hit_shows_what_it_opposes_and_what_to_see_instead() {
    let ran = library()
        .run(&["refs", "search", "drifting", "objects"])
        .exits(0);
    let expected = "avoid-mocks: Prefer real objects\n  refs/avoid-mocks.md\n  opposes: mock-everything\n  see instead: retry-budgets\n";
    assert_eq!(ran.stdout, expected);
}

#[test]
fn words_under_not_for_count_for_less() {
    assert_eq!(
        search(&library(), &["quarantined"]),
        ["retry-budgets", "avoid-mocks"]
    );
}

#[test]
fn superseded_entries_are_left_out_unless_asked_for() {
    let scratch = library();
    assert_eq!(search(&scratch, &["retrying"]), ["retry-budgets"]);
    assert_eq!(
        search(&scratch, &["retrying", "--all"]),
        ["retry-forever", "retry-budgets"]
    );
    scratch
        .run(&["refs", "search", "green"])
        .exits(0)
        .says("No entry fits")
        .says("superseded by retry-budgets");
}

#[test]
fn a_concept_includes_the_narrower_ones() {
    let scratch = library();
    assert_eq!(
        search(&scratch, &["quarantine", "--concept", "testing"]),
        ["retry-budgets", "avoid-mocks"]
    );
    assert_eq!(
        search(&scratch, &["quarantine", "--concept", "unit-tests"]),
        ["avoid-mocks"]
    );
    assert_eq!(
        search(&scratch, &["--concept", "운영"]),
        ["canary", "login", "되돌리기"]
    );
    scratch
        .run(&["refs", "search", "x", "--concept", "testng"])
        .exits(2)
        .says("did you mean `testing`");
}

#[test]
fn korean_search_finds_short_words_with_or_without_particles() {
    let scratch = library();
    for query in [
        "장애",
        "장애가",
        "롤백은",
        "롤백해야",
        "api",
        "API에서",
        "글",
        "글이",
    ] {
        assert_eq!(search(&scratch, &[query]), ["되돌리기"], "{query}");
    }
    // 결과 ends in what is also a particle, and 검증을 shares its last two syllables with 인증을.
    for query in [
        "결과",
        "결과가",
        "검증을",
        &"검증".nfd().collect::<String>(),
    ] {
        assert_eq!(search(&scratch, &[query]), ["canary"], "{query}");
    }
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let clean = library();
    let savings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace("# ", "#\u{a0}").into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| {
            [0xfeff]
                .into_iter()
                .chain(text.encode_utf16())
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| text.nfd().collect::<String>().into(),
    ];
    for bytes in savings {
        let scratch = library_saved_as(|name| name.nfd().collect(), bytes);
        scratch.run(&["refs", "check"]).exits(0);
        assert_eq!(stats(&scratch), stats(&clean));
        assert_eq!(search(&scratch, &["장애가"]), ["되돌리기"]);
    }
}

#[test]
fn check_names_each_fault_with_its_place() {
    let scratch = library();
    scratch.write(
        "refs/ontology.yaml",
        ONTOLOGY.replace("forever}", "forever, retry-forever: [retry-budgets, lost]}"),
    );
    scratch.write(
        "refs/a-typo.md",
        entry("flaky-test", "# Typo\n\nSee [this](gone.md)."),
    );
    scratch.write("refs/bare.md", "# No header\n");
    scratch.write("refs/binary.md", [0xff, 0, 0, 0xfe, 1]);
    scratch.write("refs/old/login.md", entry("운영", "# Again"));
    scratch.write(
        "refs/queries.yaml",
        "- {query: drift, entry: avoid-mocks}\n- {query: drift, entry: canary}\n",
    );
    let checked = scratch.run(&["refs", "check", "--json"]).exits(1).json();
    let place = |finding: &Value| {
        format!(
            "{} {}:{}",
            finding["rule"], finding["path"], finding["line"]
        )
        .replace('"', "")
    };
    let found: Vec<_> = checked["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(place)
        .collect();
    let expected = [
        "unknown-concept refs/a-typo.md:2",
        "dead-link refs/a-typo.md:6",
        "no-concepts refs/bare.md:1",
        "unreadable refs/binary.md:1",
        "duplicate-id refs/old/login.md:null",
        "unknown-entry refs/ontology.yaml:3",
        "supersedes-cycle refs/ontology.yaml:3",
        "query-miss refs/queries.yaml:2",
    ];
    assert_eq!(found, expected);
    scratch
        .run(&["refs", "search", "drift"])
        .exits(0)
        .says("avoid-mocks")
        .says("warning:");
}

#[test]
fn a_cycle_is_reported_exactly_when_there_is_one() {
    let mut random = fastrand::Rng::with_seed(7);
    let scratch = Scratch::new();
    for id in 0..5 {
        drop(scratch.write(format!("refs/00{id}.md"), entry("no", "Text.")));
    }
    for _ in 0..24 {
        let edges: Vec<(usize, usize)> = (0..4)
            .map(|_| (random.usize(..5), random.usize(..5)))
            .collect();
        let mut ontology = "concepts: {no: }\nsupersedes:\n".to_owned();
        for new in 0..5 {
            let olds: Vec<_> = edges
                .iter()
                .filter(|edge| edge.0 == new)
                .map(|edge| format!("00{}", edge.1))
                .collect();
            if !olds.is_empty() {
                ontology += &format!("  00{new}: [{}]\n", olds.join(", "));
            }
        }
        scratch.write("refs/ontology.yml", ontology);
        // Peeling off the edges that lead to a dead end leaves something only if there is a cycle.
        let peel = |left: Vec<(usize, usize)>, _| {
            left.iter()
                .copied()
                .filter(|edge| left.iter().any(|next| next.0 == edge.1))
                .collect()
        };
        scratch
            .run(&["refs", "check"])
            .exits(i32::from(!(0..4).fold(edges, peel).is_empty()));
    }
}

#[test]
fn nothing_to_check_is_an_error() {
    let scratch = Scratch::new();
    scratch
        .run(&["refs", "check"])
        .exits(2)
        .says("there is no ontology");
    scratch.write("refs/ontology.yaml", "concepts: {a: [b]}");
    scratch
        .run(&["refs", "check"])
        .exits(2)
        .says("no entries found");
    scratch.write("refs/one.md", entry("b", "Text."));
    scratch.write("refs/queries.yaml", "");
    scratch
        .run(&["refs", "check"])
        .exits(1)
        .says("there are no queries");
    scratch.write("refs/ontology.yaml", "concepts:\n  a:\n    b: [c]");
    scratch
        .run(&["refs", "stats"])
        .exits(2)
        .says("only two levels")
        .says("ontology.yaml:3");
}
