//! Finds the secrets that have no known shape, by the name that stands before them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::is_placeholder;

/// A variable's name ends in one of these, or has it as a part, if it holds a secret.
const SECRET_ENDINGS: [&str; 6] = [
    "SECRET",
    "TOKEN",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "APIKEY",
];
const SECRET_PARTS: [&str; 7] = [
    "KEY",
    "PASS",
    "PW",
    "PAT",
    "AUTH",
    "CREDENTIAL",
    "CREDENTIALS",
];
/// With such a last part, as in `TOKEN_FILE`, it only tells of one.
const ABOUT_A_SECRET: [&str; 7] = ["FILE", "PATH", "URL", "NAME", "ID", "ENV", "TYPE"];
/// Shorter than this, letters and digits in turn may well be a name, such as `utf8mb4`.
const GENERATED_CHARS: usize = 12;
/// A shorter value is taken for a setting, whatever its variable is called.
const SHORTEST_VALUE: usize = 6;

/// Where the values lie, in no order.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if text.contains('=') {
        found.extend(in_variables(text));
    }
    if text.contains("://") {
        found.extend(in_urls(text));
    }
    found.extend(in_settings(text));
    found.extend(after_labels(text));
    found.retain(|range| !is_placeholder(&text[range.clone()]));
    found
}

/// As in a `.env` file, or in what `env` prints.
fn in_variables(text: &str) -> Vec<Range<usize>> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"([A-Z][A-Z0-9_]+)=(?:"([^"\n]+)"|'([^'\n]+)'|([!-~&&[^"'`<>\\]]*[!-~&&[^"'`<>\\,;)]]))"#,
        )
    });
    let mut found = Vec::new();
    for parts in VARIABLE.captures_iter(text) {
        let Some(value) = parts.iter().skip(2).flatten().next() else {
            continue;
        };
        if is_secret_variable(&parts[1], value.as_str()) {
            found.push(value.range());
        }
    }
    found
}

fn is_secret_variable(name: &str, value: &str) -> bool {
    // Hiding a command would keep it from the person who approves a proposal.
    let is_code =
        value.starts_with(['$', '[', '{', '%']) || value.contains("$(") || value.contains('`');
    if is_code {
        return false;
    }
    let names_a_secret = name != "KEY"
        && !ABOUT_A_SECRET.contains(&name.rsplit('_').next().unwrap_or(name))
        && name.split('_').any(|part| {
            SECRET_PARTS.contains(&part) || SECRET_ENDINGS.iter().any(|end| part.ends_with(end))
        });
    if value.starts_with(['/', '~', '.']) {
        return names_a_secret && has_generated_part(value);
    }
    (names_a_secret && value.len() >= SHORTEST_VALUE) || has_generated_part(value)
}

/// As in `jira_key = "…"`, `auth: …`, `?key=…` and `<password>…`. Code has such names too, so the value must look random.
fn in_settings(text: &str) -> Vec<Range<usize>> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i-u:key|pass|pwd?|pat|auth|secret|token|password)((?:[_-][A-Za-z]+)*)",
            r#"\\?["']? *(?:=>|[=:>]) *\\?["']?([A-Za-z0-9+_-][A-Za-z0-9+/_.~=-]*[A-Za-z0-9=])(\()?"#,
        ))
    });
    let mut found = Vec::new();
    for parts in SETTING.captures_iter(text) {
        let last_part = parts[1].rsplit(['_', '-']).next().unwrap_or_default();
        let is_about_one = ABOUT_A_SECRET.contains(&last_part.to_uppercase().as_str());
        let is_a_call = parts.get(3).is_some();
        if let Some(value) = parts.get(2)
            && !is_about_one
            && !is_a_call
            && has_generated_part(value.as_str())
        {
            found.push(value.range());
        }
    }
    found
}

fn in_urls(text: &str) -> Vec<Range<usize>> {
    static PASSWORD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"://[!-~&&[^/:@]]*:([!-~&&[^/@$\[{<]][!-~&&[^/@]]*)@"));
    let passwords = PASSWORD
        .captures_iter(text)
        .filter_map(|parts| parts.get(1));
    passwords.map(|password| password.range()).collect()
}

/// As in `"api_key": "…"`, `Bearer …` and "the password for staging is …".
fn after_labels(text: &str) -> Vec<Range<usize>> {
    static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?:(?i-u:secret|token|passw(?:or)?d|passphrase|passcode|credentials?|bearer|authorization: *basic",
            r"|(?:api|access|private|secret|auth|license)[_ -]?key)|(?:비밀번호|비번|암호|토큰)[은는이가을를]?)",
            r#"(\\?["']? *[=:] *|(?: (?:for|of|on) [!-~]+(?: [!-~]+)?)? (?:is|was|to):? | )"#,
            r#"\\?["'`]?([!-~&&[^"'`,;()<>\[\]{}\\]]{5,}[!-~&&[^"'`,;()<>\[\]{}\\.:?]])(\()?"#,
        ))
    });
    let mut found = Vec::new();
    for parts in LABELLED.captures_iter(text) {
        let is_a_call = parts.get(3).is_some();
        let is_assigned = &parts[1] != " ";
        if let Some(value) = parts.get(2)
            && !is_a_call
            && could_be_a_secret(value.as_str(), is_assigned)
        {
            found.push(value.range());
        }
    }
    found
}

/// Prose and code put ordinary words after "password" too, and those must stay readable.
fn could_be_a_secret(value: &str, is_assigned: bool) -> bool {
    if value.starts_with('$') || value.contains("://") {
        return false;
    }
    if has_generated_part(value) {
        return true;
    }
    let has_symbol = value
        .trim_matches(['!', '*'])
        .contains(['!', '@', '#', '$', '%', '^', '&', '*']);
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let has_letter = value.contains(|c: char| c.is_ascii_alphabetic());
    let is_a_name = value.contains('/') || (!is_assigned && value.contains(['-', '_', '.']));
    has_letter && (has_symbol || (has_digit && !is_a_name))
}

fn has_generated_part(value: &str) -> bool {
    value
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(looks_generated)
}

/// Whether a run of letters and digits goes between digits, small letters and capitals more often than a name does.
pub fn looks_generated(run: &str) -> bool {
    let is_change = |pair: &&[u8]| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let changes = run.as_bytes().windows(2).filter(is_change).count();
    let has_digit = run.contains(|c: char| c.is_ascii_digit());
    let chars_per_change = if has_digit { 5 } else { 3 };
    run.len() >= GENERATED_CHARS && changes * chars_per_change >= run.len()
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a built-in pattern")
}
