//! Tells which skills a shell command loads.

use std::sync::LazyLock;

use regex::Regex;

/// The skills whose SKILL.md a command prints. Searching, listing or writing one is not a load.
pub fn skills_read(command: &str) -> Vec<String> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r#"(?:^|[\s"'`(/;&|])(?:cat|sed|head|tail|nl|bat|less|more|awk|type|Get-Content|read_file:)\s((?:[^;&|>\n]|2>)*)"#,
            r#"(?:^|[\s"'/\\])([^/\\\s"'*$]+)[/\\]+SKILL\.md"#,
        ]
        .map(|pattern| Regex::new(pattern).expect("a built-in pattern"))
    });
    let [reader, file] = &*PATTERNS;
    // What follows the start of a here-document is text, not commands.
    let reads = reader.captures_iter(command.split("<<").next().unwrap_or_default());
    let operands = reads
        .filter_map(|read| read.get(1))
        .map(|found| found.as_str());
    let printed = operands.filter(|operands| {
        !operands
            .split_whitespace()
            .any(|word| word.starts_with("-i"))
    });
    printed
        .flat_map(|operands| file.captures_iter(operands))
        .map(|found| found[1].to_owned())
        .collect()
}
