//! Reads a field under any of the names that it goes by.

use crate::base::text;
use crate::base::text::yaml::{YamlNode, YamlValue};

/// The values of the keys that are among `names`.
pub fn fields<'a>(node: &'a YamlNode, names: &[&str]) -> impl Iterator<Item = &'a YamlNode> {
    node.entries()
        .iter()
        .filter(move |(key, _)| is_one_of(key, names))
        .map(|(_, value)| value)
}

pub fn is_one_of(key: &YamlNode, names: &[&str]) -> bool {
    let letters = key
        .text()
        .unwrap_or_default()
        .bytes()
        .filter(|byte| !b" _-?".contains(byte))
        .map(|byte| byte.to_ascii_lowercase());
    names.iter().any(|name| letters.clone().eq(name.bytes()))
}

/// A scalar's text, trimmed, unless it is blank.
pub fn filled(node: &YamlNode) -> Option<&str> {
    node.text().map(str::trim).filter(|text| !text.is_empty())
}

pub fn is_blank(node: &YamlNode) -> bool {
    node.items().is_empty() || node.text().is_some_and(|text| text.trim().is_empty())
}

pub fn scalar(text: &str, line: usize) -> YamlNode {
    YamlNode {
        value: YamlValue::Scalar {
            text: text::nfc(text),
            plain: false,
        },
        line,
        column: 1,
    }
}
