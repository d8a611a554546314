//! Finds the cases in a JSON or YAML file: a list, a wrapped list, one case, or a list of each kind.

use super::dialects::{Dialect, flattened};
use super::entry;
use super::fields::{fields, filled, scalar};
use crate::base::text::yaml::{YamlNode, YamlValue};

const LISTS: &[&str] = &[
    "evals",
    "cases",
    "queries",
    "tests",
    "testcases",
    "evaluations",
    "scenarios",
    "prompts",
    "triggerevals",
    "stimuli",
    "tasks",
];
const WANTED: &[&str] = &[
    "shouldtrigger",
    "shouldtriggerprompts",
    "positive",
    "positives",
];
const UNWANTED: &[&str] = &[
    "shouldnottrigger",
    "shouldnottriggerprompts",
    "negative",
    "negatives",
];

/// A file's cases, each a map in that format's own words.
#[derive(Default)]
pub struct CaseEntries {
    /// The skill that the file says they are for.
    pub skill: Option<String>,
    pub cases: Vec<YamlNode>,
    pub dialect: Dialect,
    /// waza keeps each case in a file of its own.
    pub task_globs: Vec<String>,
    /// Those that the file sets for all its cases.
    pub graders: Vec<YamlNode>,
}

fn is_list(node: &YamlNode) -> bool {
    matches!(node.value, YamlValue::List(_))
}

/// The cases that lie in a list of each kind, with that kind written into each.
fn labelled_by_list(root: &YamlNode) -> Vec<YamlNode> {
    let mut groups = vec![root];
    groups.extend(fields(root, &["trigger", "triggers"]));
    let mut cases = Vec::new();
    for (names, label) in [(WANTED, "true"), (UNWANTED, "false")] {
        let lists = groups
            .iter()
            .flat_map(|group| fields(group, names))
            .filter(|node| is_list(node));
        for item in lists.flat_map(YamlNode::items) {
            let word = |text: &str| scalar(text, item.line);
            let mut pairs = if item.text().is_some() {
                vec![(word("prompt"), item.clone())]
            } else {
                item.entries().to_vec()
            };
            pairs.push((word("should_trigger"), word(label)));
            cases.push(YamlNode {
                value: YamlValue::Map(pairs),
                ..*item
            });
        }
    }
    cases
}

/// `None` if the file has no shape that is known.
pub fn entries(root: &YamlNode) -> Option<CaseEntries> {
    let mut cases = labelled_by_list(root);
    let holds_cases =
        |items: &Vec<YamlNode>| items.is_empty() || items.iter().any(entry::has_request);
    let lists = fields(root, LISTS)
        .chain([root])
        .filter(|node| is_list(node));
    let lists: Vec<Vec<_>> = lists
        .map(|list| list.items().iter().map(flattened).collect())
        .filter(holds_cases)
        .collect();
    let mut is_one_case = false;
    if lists.is_empty() {
        let case = flattened(root);
        if entry::has_request(&case) {
            is_one_case = true;
            cases.push(case);
        }
    }
    let items = |key| root.get(key).map_or(&[][..], YamlNode::items);
    let task_globs: Vec<_> = items("tasks")
        .iter()
        .filter_map(filled)
        .map(str::to_owned)
        .collect();
    let dialect = if root.get("scenarios").is_some() {
        Dialect::Scenarios
    } else if ["stimuli", "tasks", "inputs"]
        .iter()
        .any(|key| root.get(key).is_some())
    {
        Dialect::Graders
    } else {
        Dialect::Common
    };
    let graders = if !is_one_case && dialect == Dialect::Graders {
        items("graders").to_vec()
    } else {
        Vec::new()
    };
    cases.extend(lists.concat());
    if cases.is_empty() && lists.is_empty() && task_globs.is_empty() {
        return None;
    }
    let skill = entry::skill(root).map(str::to_owned);
    Some(CaseEntries {
        skill,
        cases,
        dialect,
        task_globs,
        graders,
    })
}
