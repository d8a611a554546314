//! Adds one skill's cases to the file of the skill that it is merged into.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::base::text::yaml::edit::{self, ListItem};
use crate::base::text::yaml::{self, YamlNode};
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::library::Skill;
use crate::library::cases::{self, Case, CaseIndex, Suite};
use crate::upkeep::change::Proposal;

const SHOULD: &str = "should_trigger";
const SHOULD_NOT: &str = "should_not_trigger";

/// Adds the step that gives `kept` all the cases of `absorbed`, whatever format they are in.
/// The file is edited and not written afresh, so it keeps its keys and comments.
pub fn cases(
    proposal: &mut Proposal,
    index: &CaseIndex,
    kept: &Skill,
    absorbed: &Skill,
) -> Result<()> {
    let carried = index.load(absorbed.case_owner())?;
    let own = index.load(kept.case_owner())?;
    let file = index.file_for(kept.case_owner());
    let source = read_if_there(&file)?;
    let mut comments = CarriedComments::of(&index.file_for(absorbed.case_owner()))?;
    let stuck = || {
        Diagnostic::new(
            &file,
            "cannot add cases to this file without changing what it has",
        )
    };

    // One skill's near miss is often the other's very request.
    let is_wanted = |request: &str| {
        let mut wanted = own.should_trigger.iter().chain(&carried.should_trigger);
        wanted.any(|case| case.request == request)
    };
    let is_of_the_pair = |name: &str| name == kept.id || name == absorbed.id;
    let mut merged = edit::remove(&source, SHOULD_NOT, |case| {
        request_of(case).is_some_and(is_wanted)
    })
    .ok_or_else(stuck)?;
    merged = edit::remove(&merged, "requires", |name| {
        name.text().is_some_and(is_of_the_pair)
    })
    .ok_or_else(stuck)?;

    let in_file = cases::parse(&file, &source)?;
    let misses = carried.should_not_trigger.iter();
    let misses = misses.filter(|miss| !is_wanted(&miss.request));
    let should = new_cases(
        carried.should_trigger.iter(),
        &in_file.should_trigger,
        &mut comments,
    )?;
    let should_not = new_cases(misses, &in_file.should_not_trigger, &mut comments)?;
    let requires = carried.requires.iter();
    let requires = requires
        .filter(|name| !is_of_the_pair(name) && !own.requires.contains(name))
        .map(|name| ListItem::bare(name.as_str().into()));
    let additions = [
        (SHOULD, should),
        (SHOULD_NOT, should_not),
        ("requires", requires.collect()),
        ("scored", new_rulings(&carried, &own, true)),
        ("unscored", new_rulings(&carried, &own, false)),
    ];
    let heading = format!("# From {}.", text::one_line(&absorbed.id));
    for (key, mut items) in additions {
        if let Some(first) = items.first_mut() {
            first.comments.insert(0, heading.clone());
        }
        merged = edit::append(&merged, key, &items).ok_or_else(stuck)?;
    }
    let rest = comments.rest();
    if !rest.is_empty() {
        merged += &format!("\n{heading}\n{}\n", rest.join("\n"));
    }
    if merged == source {
        return Ok(());
    }
    cases::parse(&file, &merged)?;
    proposal.write(
        &file.with_file_name(""),
        file.file_name().unwrap_or_default(),
        merged,
    )
}

/// The comments of the absorbed skill's case file.
#[derive(Default)]
struct CarriedComments {
    /// In the file's order.
    lines: Vec<Option<String>>,
    /// The positions in `lines` of those in or above the case with each request.
    by_request: HashMap<String, Vec<usize>>,
}

impl CarriedComments {
    fn of(file: &Path) -> Result<Self> {
        let source = read_if_there(file)?;
        let root = yaml::tree(file, &source)?;
        let lists = [SHOULD, SHOULD_NOT]
            .into_iter()
            .filter_map(|key| root.get(key));
        let mut cases: Vec<&YamlNode> = lists.flat_map(YamlNode::items).collect();
        cases.sort_by_cached_key(|case| last_line(case));
        let mut comments = Self::default();
        for (at, comment) in edit::comments(&source).into_iter().enumerate() {
            let next = cases.partition_point(|case| last_line(case) < comment.line);
            if let Some(request) = cases.get(next).and_then(|case| request_of(case)) {
                comments
                    .by_request
                    .entry(request.to_owned())
                    .or_default()
                    .push(at);
            }
            comments.lines.push(Some(comment.text));
        }
        Ok(comments)
    }

    fn take(&mut self, request: &str) -> Vec<String> {
        let positions = self.by_request.remove(request).unwrap_or_default();
        positions
            .into_iter()
            .filter_map(|at| self.lines[at].take())
            .collect()
    }

    /// Those that went with no case.
    fn rest(self) -> Vec<String> {
        self.lines.into_iter().flatten().collect()
    }
}

fn read_if_there(file: &Path) -> Result<String, Diagnostic> {
    if file.exists() {
        text::read(file, SizeLimit::CASES)
    } else {
        Ok(String::new())
    }
}

fn request_of(case: &YamlNode) -> Option<&str> {
    case.get("request").unwrap_or(case).text().map(str::trim)
}

fn last_line(node: &YamlNode) -> usize {
    let children: Vec<&YamlNode> = match &node.value {
        yaml::YamlValue::List(items) => items.iter().collect(),
        _ => node.entries().iter().map(|(_, value)| value).collect(),
    };
    children
        .into_iter()
        .map(last_line)
        .fold(node.line, usize::max)
}

/// Those of `carried` that the file does not have yet.
fn new_cases<'a>(
    carried: impl Iterator<Item = &'a Case>,
    in_file: &[Case],
    comments: &mut CarriedComments,
) -> Result<Vec<ListItem>> {
    // One that cannot be written out, as with a binary fixture, equals none that can.
    let mut known: Vec<Value> = in_file
        .iter()
        .filter_map(|case| case.written().ok())
        .collect();
    let mut items = Vec::new();
    for case in carried {
        let value = case.written()?;
        if !known.contains(&value) {
            known.push(value.clone());
            items.push(ListItem {
                comments: comments.take(&case.request),
                value,
            });
        }
    }
    Ok(items)
}

/// Where both skills rule on the same words, the ruling of the one that stays holds.
fn new_rulings(carried: &Suite, own: &Suite, scored: bool) -> Vec<ListItem> {
    let rulings = carried.rulings.iter();
    rulings
        .filter(|ruling| ruling.scored == scored)
        .filter(|ruling| own.rulings.iter().all(|other| other.words != ruling.words))
        .map(|ruling| ListItem::bare(ruling.words.as_str().into()))
        .collect()
}
