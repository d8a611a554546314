//! `refs check` and `refs search` at 512 entries, 139 concepts and 3,300 relations, and at ten times that.

mod common;

use std::fmt::Write;
use std::path::Path;

const RUNS: usize = 7;
const WORDS_AN_ENTRY: usize = 300;

fn main() {
    for scale in [1, 10] {
        let dir = tempfile::tempdir().unwrap();
        write_library(&dir.path().join("refs"), scale);
        let measure = |runs, args: &[&str]| {
            let measured = common::median(runs, || common::skillsift(dir.path(), args));
            assert_eq!(measured.code, 0, "{}", measured.stdout);
            measured
        };
        let stats: serde_json::Value =
            serde_json::from_str(&measure(1, &["refs", "stats", "--json"]).stdout).unwrap();
        let relations: u64 = stats["relations"]
            .as_object()
            .unwrap()
            .values()
            .flat_map(|n| n.as_u64())
            .sum();
        println!(
            "{} entries of {WORDS_AN_ENTRY} words, {} concepts, {relations} relations",
            stats["entries"], stats["concepts"]
        );
        println!(
            "  check, with 50 queries: {}",
            measure(RUNS, &["refs", "check"])
        );
        let query = [
            word(40, false),
            word(700, false),
            word(90, true),
            word(2000, true),
        ]
        .join(" ");
        println!("  search: {}", measure(RUNS, &["refs", "search", &query]));
    }
}

/// A made-up word, which differs for each `rank`.
fn word(rank: usize, korean: bool) -> String {
    if korean {
        let syllable = |n: usize| char::from_u32(0xac00 + (n * 37 % 11_172) as u32).unwrap();
        return format!(
            "{}{}{}",
            syllable(rank),
            syllable(rank / 7 + 1),
            ["", "을", "에서"][rank % 3]
        );
    }
    let letters = |n: usize| {
        format!(
            "{}{}",
            &"bcdfglmnprstv"[n % 13..][..1],
            &"aeiou"[n / 13 % 5..][..1]
        )
    };
    format!(
        "{}{}{}{}",
        letters(rank),
        letters(rank / 65),
        letters(rank / 4225),
        ["", "s", "ing", "ed"][rank % 4]
    )
}

fn write_library(dir: &Path, scale: usize) {
    let entries = 512 * scale;
    let broad = 19 * scale;
    let narrow = 120 * scale;
    let mut random = fastrand::Rng::with_seed(1);
    let mut ontology = "concepts:\n".to_owned();
    for at in 0..broad {
        let below: Vec<_> = (at..narrow)
            .step_by(broad)
            .map(|n| format!("narrow-{n}"))
            .collect();
        writeln!(ontology, "  broad-{at}: [{}]", below.join(", ")).unwrap();
    }
    ontology += "opposes:\n";
    for at in 0..78 * scale {
        writeln!(ontology, "  - [entry-{at}, entry-{}]", at + 100).unwrap();
    }
    ontology += "supersedes:\n";
    for at in 0..30 * scale {
        writeln!(ontology, "  entry-{at}: entry-{}", entries - 1 - at).unwrap();
    }

    let mut queries = String::new();
    for at in 0..entries {
        let korean = at % 4 == 0;
        let title = [1, 2, 3].map(|n| word(300 + at * 3 + n, korean)).join(" ");
        // Ranks are log-uniform, so that the words follow Zipf's law.
        let mut prose =
            (0..WORDS_AN_ENTRY).map(|_| word(20_000_f64.powf(random.f64()) as usize, korean));
        let paragraphs = [(); 5].map(|()| {
            prose
                .by_ref()
                .take(WORDS_AN_ENTRY / 5)
                .collect::<Vec<_>>()
                .join(" ")
        });
        let concepts = [0, 7, 31, 64]
            .map(|step| format!("narrow-{}", (at + step) % narrow))
            .join(", ");
        let link = |other: usize| format!("- [this](../part-{}/entry-{other}.md)\n", other % broad);
        let links = [1, 9].map(|step| link((at + step) % entries)).concat();
        let entry = format!(
            "---\nconcepts: [{concepts}]\n---\n# {title}\n\n{}\n\n## Not for\n\n{links}",
            paragraphs.join("\n\n")
        );
        let folder = dir.join(format!("part-{}", at % broad));
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(format!("entry-{at}.md")), entry).unwrap();
        if at < 50 {
            writeln!(queries, "- {{query: {title}, entry: entry-{at}}}").unwrap();
        }
    }
    std::fs::write(dir.join("ontology.yaml"), ontology).unwrap();
    std::fs::write(dir.join("queries.yaml"), queries).unwrap();
}
