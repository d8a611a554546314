//! Takes every secret out of what is printed, or stored where others may read it.
//!
//! A secret that has been seen once with its name is remembered, since a model may repeat it bare.
//! Nothing that is scored, cached or written back to a user's file may pass through here.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use aho_corasick::AhoCorasick;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{find, hide_ranges, labelled, reads_as_text, scrub};

/// A shorter value would turn up in other text by chance.
const SHORTEST_LEARNED: usize = 6;
/// A secret that was cut short is hidden if this much of it is left.
const HEAD_BYTES: usize = 8;
/// The JSON fields by which stored records find each other. Their values stay whole.
const NAME_FIELDS: [&str; 5] = ["skill", "plugin", "model", "judge", "agent"];
/// How the templates write the characters that HTML reserves.
const HTML_ESCAPES: [(&str, &str); 5] = [
    ("&", "&#38;"),
    ("<", "&#60;"),
    (">", "&#62;"),
    ("\"", "&#34;"),
    ("'", "&#39;"),
];

static LEARNED: Mutex<LearnedSecrets> = Mutex::new(LearnedSecrets {
    values: BTreeSet::new(),
    searcher: None,
});

/// Finds the start of any of `values`.
struct HeadSearcher {
    values: Vec<String>,
    heads: AhoCorasick,
}

struct LearnedSecrets {
    values: BTreeSet<String>,
    /// Built when it is next needed.
    searcher: Option<HeadSearcher>,
}

impl LearnedSecrets {
    fn lock() -> MutexGuard<'static, Self> {
        LEARNED.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&mut self, value: &str) {
        let is_telling = value.len() >= SHORTEST_LEARNED && !reads_as_text(value);
        if is_telling && self.values.insert(value.to_owned()) {
            self.searcher = None;
        }
    }

    fn find(&mut self, text: &str) -> Vec<Range<usize>> {
        if self.values.is_empty() {
            return Vec::new();
        }
        let searcher = self.searcher.get_or_insert_with(|| {
            let values: Vec<String> = self.values.iter().cloned().collect();
            let heads = values
                .iter()
                .map(|value| &value[..value.ceil_char_boundary(HEAD_BYTES)]);
            let heads = AhoCorasick::new(heads).expect("short patterns");
            HeadSearcher { values, heads }
        });
        let mut found = Vec::new();
        for head in searcher.heads.find_overlapping_iter(text) {
            let value = &searcher.values[head.pattern()];
            let rest = &text[head.start()..];
            let pairs = rest.bytes().zip(value.bytes());
            let same = rest.floor_char_boundary(pairs.take_while(|(a, b)| a == b).count());
            if same == value.len() || rest[same..].starts_with('…') {
                found.push(head.start()..head.start() + same);
            }
        }
        found
    }
}

/// Remembers the secrets in `text`, so that they are hidden wherever they turn up later.
fn learn(text: &str) {
    learn_and_find(text);
}

/// The same for a file that a trial can read, which may also hold a secret without naming it.
pub fn learn_from_file(content: &str) {
    learn(content);
    for secret in super::unnamed::find(content) {
        LearnedSecrets::lock().add(secret);
    }
}

fn learn_and_find(text: &str) -> Vec<Range<usize>> {
    let mut found = labelled::find(text);
    found.extend(find(text).into_iter().map(|secret| secret.range));
    for range in &found {
        LearnedSecrets::lock().add(&text[range.clone()]);
    }
    found
}

/// `text` without any secret that is in use, has a known shape, follows its name, or has been learned.
pub fn redact(text: &str) -> String {
    let text = scrub(text);
    let found = learn_and_find(&text);
    without_learned(&text, found)
}

/// The same for a page. Only whole known values are replaced, so the markup stays as it is.
pub fn redact_html(page: &str) -> String {
    let page = scrub(page);
    let mut plain = page.to_string();
    for (character, escape) in HTML_ESCAPES.iter().rev() {
        plain = plain.replace(escape, character);
    }
    learn(&plain);
    let values = LearnedSecrets::lock().values.clone();
    for mut value in values {
        for (character, escape) in HTML_ESCAPES {
            value = value.replace(character, escape);
        }
        LearnedSecrets::lock().add(&value);
    }
    without_learned(&page, Vec::new())
}

/// The same for each string of a JSON document, which stays valid and keeps its layout.
pub fn redact_json(json: &str) -> String {
    let strings = json_strings(json);
    let mut names = HashSet::new();
    for pair in strings.windows(2) {
        let [field, value] = pair else { continue };
        if json[field.range.end..value.range.start].trim() != ":" {
            continue;
        }
        if NAME_FIELDS.contains(&field.text.as_str()) {
            names.insert(value.text.as_str());
        } else if !value.text.contains(char::is_whitespace) {
            learn(&format!("{}: {}", field.text, value.text));
        }
    }
    // All is learned first, as an answer may stand before the tool call that it quotes.
    let found: Vec<_> = strings
        .iter()
        .map(|string| learn_and_find(&string.text))
        .collect();
    let mut redacted = String::with_capacity(json.len());
    let mut done = 0;
    for (string, found) in strings.iter().zip(found) {
        let text = if found.is_empty() && names.contains(string.text.as_str()) {
            string.text.clone()
        } else {
            without_learned(&string.text, found)
        };
        let text = scrub(&text);
        if text != string.text {
            redacted += &json[done..string.range.start];
            redacted += &serde_json::Value::from(text).to_string();
            done = string.range.end;
        }
    }
    redacted + &json[done..]
}

/// A copy of a stored record with its texts redacted, for one that was stored with its secrets.
pub fn redacted<T: Serialize + DeserializeOwned>(record: &T) -> serde_json::Result<T> {
    serde_json::from_str(&redact_json(&serde_json::to_string(record)?))
}

struct JsonString {
    /// With its quotes.
    range: Range<usize>,
    text: String,
}

fn json_strings(json: &str) -> Vec<JsonString> {
    let mut strings = Vec::new();
    let mut done = 0;
    while let Some(at) = json[done..].find('"') {
        let start = done + at;
        let mut reader = serde_json::Deserializer::from_str(&json[start..]).into_iter();
        let Some(Ok(text)) = reader.next() else { break };
        done = start + reader.byte_offset();
        strings.push(JsonString {
            range: start..done,
            text,
        });
    }
    strings
}

/// `text` without what lies at `found`, and without the learned secrets.
fn without_learned(text: &str, mut found: Vec<Range<usize>>) -> String {
    found.extend(LearnedSecrets::lock().find(text));
    found.sort_by_key(|range| range.start);
    hide_ranges(text, found)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_secret_with_no_known_shape_is_hidden_by_its_name() {
        for (text, hidden) in [
            (
                "export DB_PASSWORD=swordfish; make",
                "export DB_PASSWORD=[secret]; make",
            ),
            ("ACME=9f8a7b6c5d4e3f2a\nPORT=80", "ACME=[secret]\nPORT=80"),
            ("PGPASSWORD='two odd words'", "PGPASSWORD='[secret]'"),
            (
                r#"{"api_key": "k3y-of-mine"}"#,
                r#"{"api_key": "[secret]"}"#,
            ),
            ("jira_key = 9f8a7b6c5d4e3f2c", "jira_key = [secret]"),
            (
                "<password>9f8a7b6c5d4e3f2d</password>",
                "<password>[secret]</password>",
            ),
            ("redis://:plainword@db", "redis://:[secret]@db"),
            (
                "The password for staging is Tr0ub4dor.",
                "The password for staging is [secret].",
            ),
            ("비밀번호는 s3cr3t!x입니다", "비밀번호는 [secret]입니다"),
        ] {
            assert_eq!(redact(text), hidden);
        }
    }

    #[test]
    fn code_and_prose_about_secrets_stay_readable() {
        for text in [
            "token = base64encode(raw)\npassword: Optional[str]\napi_key=os.environ['KEY']",
            "API_TOKEN=$TOKEN MAX_TOKENS=409600 TOKEN_FILE=/run/token1 API_KEY=your-key-here",
            "MODEL=claude-sonnet-4-5-20250929 TOKEN=\"x $(curl a.example)\"",
            "key: user_profile_v2, key_id = 9f8a7b6c5d4e3f2b, auth = toUtf8Base64V2(raw)",
            "The password is checked twice. skillsift run api-token oauth2-helper",
            "commit 6b0fb99a1c2d3e4f5a6b7c8d9e0f1a2b3c4d5e6f, https://a.example:8080/b@c",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn a_learned_secret_is_hidden_bare_cut_short_and_escaped() {
        learn("SHOP_SECRET='q7&w8<e9r0t1y2'");
        assert_eq!(redact("q7&w8<e9r0t1y2, q7&w8<e9r0…"), "[secret], [secret]…");
        assert_eq!(
            redact_html("<p>q7&#38;w8&#60;e9r0t1y2</p>"),
            "<p>[secret]</p>"
        );
    }

    #[test]
    fn json_stays_valid_and_keeps_its_numbers_and_names() {
        let record = json!({
            "text": "It is a\"b\\c1d2.",
            "output": "A_TOKEN='a\"b\\c1d2'\nB_KEY=deploy-k8s\nC_KEY=123456789012",
            "skill": "deploy-k8s",
            "loaded": ["deploy-k8s"],
            "tokens": 123_456_789_012_u64,
        });
        let mut expected = record.clone();
        expected["text"] = "It is [secret].".into();
        expected["output"] = "A_TOKEN='[secret]'\nB_KEY=[secret]\nC_KEY=[secret]".into();
        assert_eq!(redacted::<Value>(&record).unwrap(), expected);
    }
}
