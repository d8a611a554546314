//! Finds what was asked for amid a model's prose and code fences.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use serde_json::Value;

const MOST_OBJECTS: usize = 200;
/// The repairing parser recurses, and no reply that is asked for nests this deep.
const MOST_DEPTH: usize = 32;

/// A brace and a key, quoted or not. Braces in prose have none.
static OBJECT_START: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\{\s*(?:["'}]|//|\w+\s*:\s*[\["'{])"#).expect("a built-in pattern")
});
static BACKSLASH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\\(["'\\/bfnrt]|u[0-9a-fA-F]{4})?"#).expect("a built-in pattern")
});

/// The last JSON object in `reply` that reads as a `T`, since a model that corrects itself ends on what it means.
pub fn json<T: DeserializeOwned>(reply: &str) -> Result<T, String> {
    let mut complaint = None;
    for object in objects(reply).into_iter().rev() {
        // What lies before an object that cannot be read may be what it took back.
        match serde_json::from_value(object?) {
            Ok(value) => return Ok(value),
            Err(error) => complaint = Some(format!("its JSON is not as asked: {error}")),
        }
    }
    Err(complaint.unwrap_or_else(|| "it holds no JSON object".to_owned()))
}

/// Each outermost JSON object in `reply`, repaired if it is slightly broken.
pub fn objects(reply: &str) -> Vec<Result<Value, String>> {
    let mut found = Vec::new();
    let mut rest = reply;
    while let Some(start) = OBJECT_START.find(rest) {
        if found.len() == MOST_OBJECTS {
            return vec![Err(format!("it holds over {MOST_OBJECTS} JSON objects"))];
        }
        rest = &rest[start.start()..];
        let mut strict = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        let (object, length) = match strict.next().unwrap_or(Ok(Value::Null)) {
            Ok(value) => (Ok(value), strict.byte_offset()),
            Err(error) => {
                let length = extent(rest);
                let repaired = repair(&rest[..length])
                    .ok_or_else(|| format!("its JSON is not as asked: {error}"));
                (repaired, length)
            }
        };
        found.push(object);
        rest = &rest[length..];
    }
    found
}

/// The length of the broken object that `text` starts with: to its closing brace, a fence, or the end.
fn extent(text: &str) -> usize {
    let mut depth = 0;
    let mut quoted = false;
    let mut escaped = false;
    for (at, c) in text.char_indices() {
        match c {
            '"' if !escaped => quoted = !quoted,
            '{' if !quoted => depth += 1,
            '}' if !quoted && depth == 1 => return at + 1,
            '}' if !quoted => depth -= 1,
            '`' if !quoted && text[at..].starts_with("```") => return at,
            _ => {}
        }
        escaped = c == '\\' && !escaped;
    }
    text.len()
}

fn repair(object: &str) -> Option<Value> {
    let object = object.trim_end_matches(|c: char| c == '`' || c.is_whitespace());

    // One that breaks off in mid-value is not slightly broken: the rest of it is unknown.
    if !object.ends_with(['}', ']']) || deepest_nesting(object) > MOST_DEPTH {
        return None;
    }
    // The parser would drop a stray backslash, and so change a regex or a path.
    let object = BACKSLASH.replace_all(object, |escape: &Captures| match escape.get(1) {
        Some(_) => escape[0].to_owned(),
        None => r"\\".to_owned(),
    });
    if let Ok(value) = serde_json::from_str(&object) {
        return Some(value);
    }
    let outcome = std::panic::catch_unwind(|| {
        jsonrepair::repair_json(&object, &jsonrepair::Options::default())
    });
    let Ok(Ok(repaired)) = outcome else {
        return None;
    };
    serde_json::from_str(&repaired)
        .ok()
        .filter(Value::is_object)
}

/// Brackets in strings count too, since a broken object's quotes cannot be trusted.
fn deepest_nesting(text: &str) -> usize {
    let mut depth: usize = 0;
    let mut deepest = 0;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// `reply` without a code fence that encloses all of it.
pub fn unfenced(reply: &str) -> &str {
    let reply = reply.trim();
    if let Some(opened) = reply.strip_prefix("```")
        && let Some((_language, rest)) = opened.split_once('\n')
        && let Some(inside) = rest.strip_suffix("```")
    {
        return inside.trim_end_matches('`').trim();
    }
    reply
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Sample {
        a: String,
    }

    fn read(reply: &str) -> Option<String> {
        json::<Sample>(reply).ok().map(|sample| sample.a)
    }

    #[test]
    fn a_slightly_broken_object_is_read_with_its_text_whole() {
        for (reply, expected) in [
            (
                r#"In {braces}: {"a": "\d+ in C:\users"}"#,
                r"\d+ in C:\users",
            ),
            ("```json\n{\"a\": \"x\ny\",}\n```\nDone {now}.", "x\ny"),
            ("{'a': 'x', 'b': True}", "x"),
            ("{a: \"한글\" // note\n}", "한글"),
            ("```\n{\"a\": \"x\", \"b\": [1]\n```\nThat is all.", "x"),
        ] {
            assert_eq!(read(reply).as_deref(), Some(expected), "{reply}");
        }
    }

    #[test]
    fn the_last_object_wins_and_a_cut_one_is_no_answer() {
        assert_eq!(
            read(r#"{"a": "x",} No: {"a": "y"} as in {"b": 1}"#).as_deref(),
            Some("y")
        );
        assert_eq!(read(r#"{"a": "x"} No: {"a": "y"#), None);
        assert_eq!(read(&format!("{{\"a\": {}}}", "[".repeat(100_000))), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn any_wreck_of_an_object_gives_an_object_or_a_complaint(inside in r#"([{}\[\]"':,\\ \n/*#`(+.-]|a|한|1|true|\\u){0,30}"#) {
            let found = objects(&format!("{{\"a\": {inside}}}"));
            prop_assert!(!found.is_empty() && found.iter().flatten().all(Value::is_object));
        }
    }
}
