//! Rewrites the cases of dotnet/skills, Vally and waza in the flat words that other formats share.

use super::fields::{filled, is_one_of, scalar};
use crate::base::text::yaml::{YamlNode, YamlValue};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Common,
    /// The `scenarios` of dotnet/skills, whose tests of the output ignore case.
    Scenarios,
    /// Vally's `stimuli` and waza's `tasks`, whose searches of the output for plain text ignore case.
    Graders,
}

/// Maps within a case, and the keys in each that mean the same as at the top.
const GROUPS: &[(&[&str], &[&str])] = &[
    (&["inputs"], &["prompt", "files"]),
    (
        &["setup", "environment"],
        &["files", "commands", "copytestfiles"],
    ),
    (&["constraints"], &["maxturns"]),
    (&["expected"], &["shouldtrigger"]),
];

/// Keys that list texts, in waza's `expected` or in a grader, and the type of assertion that each text is.
const LISTS: &[(&[&str], &str)] = &[
    (&["outputcontains", "contains"], "output_contains"),
    (&["outputnotcontains", "notcontains"], "output_not_contains"),
    (&["outputcontainsany"], "output_contains_any"),
    (&["containscs"], "contains"),
    (&["notcontainscs"], "not_contains"),
    (&["regexmatch", "mustmatch"], "regex"),
    (&["regexnotmatch", "mustnotmatch"], "not_regex"),
    (&["mustexist"], "file_exists"),
    (&["mustnotexist"], "file_absent"),
];

/// A case with its groups opened. What has no meaning at the top is named `group.key` there.
pub fn flattened(case: &YamlNode) -> YamlNode {
    let mut pairs = Vec::new();
    let mut assertions = Vec::new();
    for (key, value) in case.entries() {
        let group = GROUPS.iter().find(|(names, _)| is_one_of(key, names));
        let is_conversation =
            is_one_of(key, &["turns"]) && value.items().iter().all(|turn| turn.text().is_some());
        if let Some((_, known)) = group
            && !value.entries().is_empty()
        {
            assertions.extend(listed(value, None));
            pairs.extend(opened(key, value, known));
        } else if is_conversation {
            let mut turns = value.items().iter().cloned();
            if let Some(first) = turns.next() {
                pairs.push((scalar("request", key.line), first));
            }
            pairs.push((scalar("replies", key.line), list(turns.collect(), value)));
        } else {
            pairs.push((key.clone(), value.clone()));
        }
    }
    if !assertions.is_empty() {
        pairs.push((scalar("assertions", case.line), list(assertions, case)));
    }
    if pairs.is_empty() {
        case.clone()
    } else {
        map(pairs, case)
    }
}

/// The entries of `group` that list no assertions, under the names that they have at the top.
fn opened(name: &YamlNode, group: &YamlNode, known: &[&str]) -> Vec<(YamlNode, YamlNode)> {
    let name = name.text().unwrap_or_default();
    let mut pairs = Vec::new();
    for (key, value) in group.entries() {
        if list_type(key).is_some() {
            continue;
        }
        let key = if is_one_of(key, known) {
            key.clone()
        } else {
            let dotted = format!("{name}.{}", key.text().unwrap_or_default());
            scalar(&dotted, key.line)
        };
        pairs.push((key, value.clone()));
    }
    pairs
}

/// A grader as plain assertions, with its `config` opened. Its name is a label, and no sentence for a judge.
pub fn assertions(grader: &YamlNode) -> Vec<YamlNode> {
    let Some(config) = grader
        .get("config")
        .filter(|config| !config.entries().is_empty())
    else {
        return vec![grader.clone()];
    };
    let mut found = listed(config, grader.get("weight"));
    for file in config
        .get("content_patterns")
        .into_iter()
        .flat_map(YamlNode::items)
    {
        found.extend(listed(file, grader.get("weight")));
    }
    if found.is_empty() {
        let own = grader
            .entries()
            .iter()
            .filter(|(key, _)| is_one_of(key, &["type", "weight"]));
        found.push(map(own.chain(config.entries()).cloned().collect(), grader));
    }
    found
}

fn list_type(key: &YamlNode) -> Option<&'static str> {
    LISTS
        .iter()
        .find(|(names, _)| is_one_of(key, names))
        .map(|(_, kind)| *kind)
}

fn listed(owner: &YamlNode, weight: Option<&YamlNode>) -> Vec<YamlNode> {
    let mut found = Vec::new();
    for (key, texts) in owner.entries() {
        let Some(kind) = list_type(key) else {
            continue;
        };
        let each = if kind.ends_with("_any") {
            std::slice::from_ref(texts)
        } else {
            texts.items()
        };
        for text in each {
            let path = if kind.starts_with("file_") {
                Some(text)
            } else {
                owner.get("path").filter(|it| filled(it).is_some())
            };
            let kind = scalar(kind, text.line);
            let pairs = [
                ("type", Some(&kind)),
                ("value", Some(text)),
                ("path", path),
                ("weight", weight),
            ];
            let pairs = pairs
                .into_iter()
                .filter_map(|(key, value)| Some((scalar(key, text.line), value?.clone())));
            found.push(map(pairs.collect(), text));
        }
    }
    found
}

fn list(items: Vec<YamlNode>, place: &YamlNode) -> YamlNode {
    YamlNode {
        value: YamlValue::List(items),
        ..*place
    }
}

fn map(pairs: Vec<(YamlNode, YamlNode)>, place: &YamlNode) -> YamlNode {
    YamlNode {
        value: YamlValue::Map(pairs),
        ..*place
    }
}
