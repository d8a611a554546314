//! Trigger sets that keep the two kinds of request in two lists, as waza's `trigger_tests.yaml` does.

use super::{Entries, entry};
use crate::text::yaml::{Node, Value};

const WANTED: &[&str] = &["shouldtrigger", "shouldtriggerprompts", "positive", "positives"];
const UNWANTED: &[&str] = &["shouldnottrigger", "shouldnottriggerprompts", "negative", "negatives"];

pub fn entries(root: &Node) -> Option<Entries> {
    let mut cases = Vec::new();
    for (names, label) in [(WANTED, "true"), (UNWANTED, "false")] {
        let lists = entry::fields(root, names).filter(|list| matches!(list.value, Value::List(_)));
        for item in lists.flat_map(Node::items) {
            let word = |text: &str| entry::scalar(text, item.line);
            let mut fields =
                if item.text().is_some() { vec![(word("prompt"), item.clone())] } else { item.entries().to_vec() };
            fields.push((word("should_trigger"), word(label)));
            cases.push(Node { value: Value::Map(fields), ..*item });
        }
    }
    if cases.is_empty() {
        return None;
    }
    cases.extend(super::evals::entries(root).into_iter().flat_map(|more| more.cases));
    Some(Entries { skill: entry::skill(root).map(str::to_owned), cases })
}
