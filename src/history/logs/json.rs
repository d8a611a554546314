//! Lenient pieces of JSON that the readers share.

use std::borrow::Cow;
use std::collections::HashMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// A field that is parsed only if it turns out to matter.
pub type LazyJson<'a> = Option<&'a RawValue>;

/// The top-level fields of a record, by which a format knows its own.
pub type RecordFields<'a> = HashMap<String, LazyJson<'a>>;

/// The field as a `T`; `None` if it is absent or has another shape.
pub fn get<'a, T: Deserialize<'a>>(field: LazyJson<'a>) -> Option<T> {
    serde_json::from_str(field?.get()).ok()
}

/// The field as a `T`, where another shape means a broken record.
pub fn need<'a, T: Deserialize<'a> + Default>(field: LazyJson<'a>) -> serde_json::Result<T> {
    field.map_or_else(|| Ok(T::default()), |raw| serde_json::from_str(raw.get()))
}

/// A string field; empty if it is anything else.
pub fn text(field: LazyJson<'_>) -> Cow<'_, str> {
    get::<&str>(field).map_or_else(
        || get::<String>(field).unwrap_or_default().into(),
        Cow::Borrowed,
    )
}

pub fn is_true(field: LazyJson) -> bool {
    field.is_some_and(|raw| raw.get() == "true")
}

pub fn holds(field: LazyJson, needle: &str) -> bool {
    field.is_some_and(|raw| raw.get().contains(needle))
}

/// The texts of a content field: one string, one part, or a list of strings and parts.
pub fn texts(content: LazyJson) -> serde_json::Result<Vec<String>> {
    #[derive(Default, Deserialize)]
    struct TextPart {
        text: Option<String>,
    }
    match content.and_then(|raw| raw.get().bytes().next()) {
        Some(b'"') => Ok(vec![need(content)?]),
        Some(b'{') => Ok(need::<TextPart>(content)?.text.into_iter().collect()),
        Some(b'[') => {
            let parts = need::<Vec<&RawValue>>(content)?
                .into_iter()
                .filter(|part| !part.get().starts_with('['));
            Ok(parts
                .map(|part| texts(Some(part)))
                .collect::<Result<Vec<_>, _>>()?
                .concat())
        }
        _ => Ok(Vec::new()),
    }
}

/// RFC 3339, a date or time without a zone (taken as UTC), or seconds or milliseconds since 1970.
pub fn time(field: LazyJson) -> Option<Timestamp> {
    let written = field?.get().trim_matches('"');
    let civil = || {
        format!("{written}Z")
            .parse()
            .or_else(|_| format!("{written}T00:00Z").parse())
            .ok()
    };
    written
        .parse()
        .ok()
        .or_else(|| written.parse().ok().and_then(epoch))
        .or_else(civil)
}

pub fn epoch(number: f64) -> Option<Timestamp> {
    if !number.is_finite() {
        return None;
    }
    // As seconds, 1e11 is three thousand years away; as milliseconds, it is 1973.
    let milliseconds = if number < 1e11 { number * 1e3 } else { number };
    Timestamp::from_millisecond(milliseconds as i64).ok()
}

/// Arguments, which some agents write as a string that holds JSON.
pub fn unquoted(written: Value) -> Value {
    written
        .as_str()
        .and_then(|inner| serde_json::from_str(inner).ok())
        .unwrap_or(written)
}

/// The text between `open` and the next `close`.
pub fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}

/// Checks a line's encoding once, where serde would check it again for each field.
pub fn utf8(line: &[u8]) -> serde_json::Result<&str> {
    std::str::from_utf8(line).map_err(serde::de::Error::custom)
}
