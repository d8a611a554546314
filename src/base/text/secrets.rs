//! Finds keys and tokens by their shape, and keeps the ones in use out of files and off the screen.

mod labelled;
mod redact;
mod typed;
mod unnamed;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use regex::Regex;

pub use redact::{learn_from_file, redact, redact_html, redact_json, redacted};

const HIDDEN: &str = "[secret]";
const HIDDEN_EMAIL: &str = "[email]";
/// Hiding a shorter key, such as the dummy "ollama" or "test", would mangle any text.
const SHORTEST_KEY: usize = 8;
const PLACEHOLDER_WORDS: [&str; 6] = [
    "example",
    "xxxxxx",
    "your-",
    "your_",
    "placeholder",
    "redacted",
];
/// A private key is this long at least, and may hold one of those words by chance.
const PRIVATE_KEY_BYTES: usize = 200;

/// What it is, texts of which one must be present, and its pattern. The hooks run on every tool
/// call, so a pattern is compiled only once such a text has been seen.
const SHAPES: &[(&str, &[&str], &str)] = &[
    (
        "a private key",
        &["PRIVATE KEY"],
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:[ \t\r\n]|\\n|[A-Za-z-]+: [^\n]*\n)*[A-Za-z0-9+/=]{16}(?:[A-Za-z0-9+/=\r\n]|\\n)*(?:[ ]*-----END [A-Z0-9 ]*-----)?",
    ),
    (
        "an AWS access key",
        &["AKIA", "ASIA"],
        r"(?:AKIA|ASIA)[A-Z0-9]{16}(?-u:\b)",
    ),
    (
        "an AWS secret key",
        &["secret_access_key", "SECRET_ACCESS_KEY"],
        r#"(?:secret_access_key|SECRET_ACCESS_KEY)["']? *[=:] *["']?[A-Za-z0-9/+]{40}"#,
    ),
    (
        "an API key",
        &["sk-"],
        r"sk-(?:(?:ant|proj|or|svcacct|admin)-[A-Za-z0-9_-]{20}[A-Za-z0-9_-]*|[A-Za-z0-9]{20}[A-Za-z0-9]*)",
    ),
    (
        "a GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"(?:gh[pousr]_|github_pat_)[A-Za-z0-9_]{30}[A-Za-z0-9_]*",
    ),
    (
        "a GitLab token",
        &["glpat-"],
        r"glpat-[A-Za-z0-9_-]{20}[A-Za-z0-9_-]*",
    ),
    (
        "a Slack token",
        &["xox"],
        r"xox[abeprs]-[0-9]+-[A-Za-z0-9-]{10}[A-Za-z0-9-]*",
    ),
    ("a Google API key", &["AIza"], r"AIza[A-Za-z0-9_-]{35}"),
    (
        "a Stripe key",
        &["k_live_"],
        r"[sr]k_live_[A-Za-z0-9]{20}[A-Za-z0-9]*",
    ),
    (
        "a Hugging Face token",
        &["hf_"],
        r"hf_[A-Za-z0-9]{30}[A-Za-z0-9]*",
    ),
    ("an npm token", &["npm_"], r"npm_[A-Za-z0-9]{36}"),
    (
        "a PyPI token",
        &["pypi-Ag"],
        r"pypi-Ag[A-Za-z0-9_-]{40}[A-Za-z0-9_-]*",
    ),
    (
        "an Azure storage key",
        &["AccountKey="],
        r"AccountKey=[A-Za-z0-9+/]{60}[A-Za-z0-9+/=]*",
    ),
    (
        "a signed web token",
        &[".eyJ"],
        r"eyJ[A-Za-z0-9_-]+\.eyJ[A-Za-z0-9_-]+\.[A-Za-z0-9_-]{20}[A-Za-z0-9_-]*",
    ),
];

static COMPILED: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];
static IN_USE: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub struct FoundSecret {
    /// Such as "a GitHub token".
    pub kind: &'static str,
    pub range: Range<usize>,
}

/// Everything in `text` that is shaped like a real secret, in order. Placeholders are left out.
pub fn find(text: &str) -> Vec<FoundSecret> {
    let mut found = shaped(text);
    found.retain(|secret| !is_placeholder(&text[secret.range.clone()]));
    found
}

fn shaped(text: &str) -> Vec<FoundSecret> {
    let mut found = Vec::new();
    for ((kind, hints, pattern), compiled) in SHAPES.iter().zip(&COMPILED) {
        let starts_a_word = |at: usize| {
            !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric())
                || text[..at].ends_with("\\n")
        };
        // `sk-` is inside many ordinary words, such as `task-list`.
        let hinted = |hint: &&str| {
            memchr::memmem::find_iter(text.as_bytes(), hint)
                .any(|at| *hint != "sk-" || starts_a_word(at))
        };
        if hints.iter().any(hinted) {
            let regex = compiled.get_or_init(|| Regex::new(pattern).expect("a built-in pattern"));
            for hit in regex.find_iter(text) {
                if starts_a_word(hit.start()) {
                    found.push(FoundSecret {
                        kind,
                        range: hit.range(),
                    });
                }
            }
        }
    }
    found.sort_by_key(|secret| secret.range.start);
    found
}

fn is_placeholder(secret: &str) -> bool {
    let lower = secret.to_lowercase();
    secret.len() < PRIVATE_KEY_BYTES && PLACEHOLDER_WORDS.iter().any(|word| lower.contains(word))
}

/// Registers a key that this process uses, so that `scrub` hides it whatever its shape.
pub fn remember(key: &str) {
    let key = key.trim();
    let mut keys = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
    if key.len() >= SHORTEST_KEY && !keys.iter().any(|known| known == key) {
        keys.push(key.to_owned());
    }
}

/// Whether a key is plain words or a short number, such as the `not-needed` that a server with no keys is given.
/// An answer or a verdict may hold the same by chance.
fn reads_as_text(key: &str) -> bool {
    // From these lengths on, digits or words are taken for a key that somebody chose.
    const LONG_NUMBER: usize = 12;
    const LONG_PHRASE: usize = 16;

    let words = || key.split(['-', '_', ' ']);

    let says_so = |word: &str| {
        ["no", "not", "your", "dummy", "placeholder"].contains(&&*word.to_ascii_lowercase())
    };
    let is_short_number =
        key.len() < LONG_NUMBER && key.bytes().all(|digit| digit.is_ascii_digit());
    let may_be_passphrase = key.len() >= LONG_PHRASE && !words().any(says_so);
    is_short_number || (words().all(is_word) && !may_be_passphrase)
}

/// Whether it is all capitals, or letters of which only the first may be a capital.
fn is_word(word: &str) -> bool {
    match word.as_bytes() {
        [] => true,
        all if all.iter().all(u8::is_ascii_uppercase) => true,
        [first, rest @ ..] => {
            first.is_ascii_alphabetic() && rest.iter().all(u8::is_ascii_lowercase)
        }
    }
}

/// `text` without the keys that this process uses, except those that read as ordinary text.
pub fn scrub(text: &str) -> Cow<'_, str> {
    hide(text, |key| !reads_as_text(key))
}

/// For a server's complaint, where even a key of plain words can only be the key.
pub fn scrub_with_placeholders(text: &str) -> Cow<'_, str> {
    hide(text, |_| true)
}

fn hide(text: &str, is_hidden: fn(&str) -> bool) -> Cow<'_, str> {
    let keys = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
    let mut hidden = Cow::Borrowed(text);
    for key in keys.iter() {
        if text.contains(key) && is_hidden(key) {
            hidden = hidden.replace(key, HIDDEN).into();
        }
    }
    hidden
}

/// `ranges` are in the order of their starts. Those that overlap are hidden as one.
fn hide_ranges(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut hidden = String::with_capacity(text.len());
    let mut done = 0;
    for range in ranges {
        if range.start >= done {
            hidden += &text[done..range.start];
            hidden += HIDDEN;
        }
        done = done.max(range.end);
    }
    hidden + &text[done..]
}

/// `text` without secrets, passwords, e-mail addresses and home paths: for log text on its way to
/// a file or a model.
pub fn mask(text: &str) -> String {
    let text = &typed::without_guessed_secrets(&redact(text));
    static PERSONAL: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        [
            (
                r"(^|[^\]A-Za-z0-9._%+-])[A-Za-z0-9._%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}",
                "${1}[email]",
            ),
            (r#"(^|[^A-Za-z0-9._~-])(?:/home/|/Users/|[A-Za-z]:[\\/]+Users[\\/]+)[^\s/\\"'`]+"#, "${1}~"),
            (r"(^|[^A-Za-z0-9._~/-])/root/", "${1}~/"),
        ]
        .map(|(pattern, with)| (Regex::new(pattern).expect("a built-in pattern"), with))
        .into()
    });
    let mut masked = mask_credentials(text);
    if let Some(home) = std::env::home_dir().filter(|home| home.components().count() > 2) {
        masked = masked.replace(&*home.to_string_lossy(), "~");
    }
    for (regex, with) in PERSONAL.iter() {
        masked = regex.replace_all(&masked, *with).into_owned();
    }
    masked
}

/// The marks in `text` that `mask` leaves where it hides something.
pub fn marks(text: &str) -> impl Iterator<Item = &'static str> {
    // An address is never masked from the middle of a word, so `user[email]` was typed so.
    let continues_a_word =
        |at: usize| text[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || c == ']');
    let hides_email = text
        .match_indices(HIDDEN_EMAIL)
        .any(|(at, _)| !continues_a_word(at));
    let secret = text.contains(HIDDEN).then_some(HIDDEN);
    secret
        .into_iter()
        .chain(hides_email.then_some(HIDDEN_EMAIL))
}

pub fn has_mark(text: &str) -> bool {
    marks(text).next().is_some()
}

/// `text` without secrets and passwords: for a skill's text, in which an address may be the point.
pub fn mask_credentials(text: &str) -> String {
    static CREDENTIALS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        [
            (r"(://[^\s/:@]+:)[^\s/@]+@", "${1}[secret]@"),
            (r"(?i)(bearer )[A-Za-z0-9._~+/=-]{12,}", "${1}[secret]"),
            // As a command line passes one: in a header, a variable, a long flag, or a short one of a known program.
            (r#"(?i)(authorization:\s*(?:basic|token)\s+)[^\s"'`]+"#, "${1}[secret]"),
            (r#"(?i)((?:secret|token|pass|pwd|_pw|_key|credential)[a-z0-9_]*=["']?)[^\s"'`]{4,}"#, "${1}[secret]"),
            (r#"(--[a-z-]*(?:pass(?:word|wd|phrase)?|secret|token|key)[ =]["']?)[^\s"'`-][^\s"'`]*"#, "${1}[secret]"),
            (r#"(\s(?:-u|--user)[ =]?["']?[^\s:]+:)[^\s"'`]+"#, "${1}[secret]"),
            (
                r"((?:mysql[a-z]*|mariadb) (?:[^\n|;&]* )?-p|sshpass +-p *|redis-cli (?:[^\n|;&]* )?-a +)[^\s`]+",
                "${1}[secret]",
            ),
            (
                r#"(?i)((?:password|passwd|secret|token|api[_ -]?key|비밀번호|비번)["']?\s*[=:]\s*["']?)[^\s"',;]{4,}"#,
                "${1}[secret]",
            ),
        ]
        .map(|(pattern, with)| (Regex::new(pattern).expect("a built-in pattern"), with))
        .into()
    });
    let text = redact(text);
    let found = shaped(&text).into_iter().map(|secret| secret.range);
    let mut masked = hide_ranges(&text, found);
    for (regex, with) in CREDENTIALS.iter() {
        masked = regex.replace_all(&masked, *with).into_owned();
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::{mask, reads_as_text};

    #[test]
    fn a_password_in_a_typed_command_is_masked_and_other_values_stay() {
        for line in [
            "deploy --password hunter",
            "mysql -u root -phunter db",
            "curl -u admin:hunter https://a.example",
            "curl -H 'Authorization: Basic hunter'",
            "SECRET_KEY=hunter DB_PASS='hunter' make",
            "redis-cli -h db -a hunter",
            "sshpass -p hunter ssh db",
        ] {
            assert!(!mask(line).contains("hunter"), "{line}");
        }
        let plain = "git push -u origin main; mkdir -p docs; docker login --password-stdin";
        assert_eq!(mask(plain), plain);
    }

    #[test]
    fn a_placeholder_is_told_from_a_key_that_somebody_chose_or_was_given() {
        for key in [
            "not-needed",
            "lm-studio",
            "Anything",
            "NOT_REQUIRED",
            "sk-no-key-required",
            "12345678",
        ] {
            assert!(reads_as_text(key), "{key}");
        }
        for key in [
            "dummy-key-7f3a9c",
            "correct-horse-battery",
            "hUnTeRtWo",
            "hunter22",
            "123456789012",
        ] {
            assert!(!reads_as_text(key), "{key}");
        }
    }
}
