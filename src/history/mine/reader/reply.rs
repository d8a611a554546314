//! Reads the needs in a model's reply. A number that the prompt did not have is passed over.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use crate::base::text;
use crate::eval::ask;
use crate::history::mine::{CandidateKind, name};

/// A need as a model described it, whether or not it is repeated enough.
#[derive(Clone)]
pub struct Need {
    /// A slug.
    pub name: String,
    pub kind: CandidateKind,
    /// On one line.
    pub summary: String,
    /// The name of a skill, not yet looked up.
    pub skill: Option<String>,
    /// Positions among the asked requests. Never empty.
    pub members: Vec<usize>,
}

#[derive(Deserialize)]
struct WrittenReply {
    needs: Vec<WrittenNeed>,
    #[serde(default)]
    drop: Value,
}

#[derive(Deserialize)]
struct WrittenNeed {
    name: String,
    kind: String,
    summary: String,
    #[serde(default)]
    skill: Value,
    #[serde(default)]
    requests: Value,
    #[serde(default)]
    groups: Value,
}

/// `positions` has the request that each number of the prompt stands for.
pub fn of_part(reply: &str, positions: &[usize]) -> Result<Vec<Need>, String> {
    let written = WrittenReply::find(reply)?;
    let mut needs = Vec::new();
    for need in &written.needs {
        let Some(lines) = lines_named(&need.requests, positions.len()) else {
            return Err(asks_for_numbers("requests", positions.len()));
        };
        if !lines.is_empty() {
            needs.push(need.with_members(lines.iter().map(|&line| positions[line]).collect())?);
        }
    }
    if needs.is_empty() && !written.needs.is_empty() {
        return Err(asks_for_numbers("requests", positions.len()));
    }
    Ok(needs)
}

/// The needs that `groups` come to. A group that the reply does not mention stays as it is, after them.
pub fn of_merge(reply: &str, groups: &[Need]) -> Result<Vec<Need>, String> {
    let written = WrittenReply::find(reply)?;
    let mut unused: BTreeSet<usize> = (0..groups.len()).collect();
    let mut needs = Vec::new();
    for need in &written.needs {
        let Some(lines) = lines_named(&need.groups, groups.len()) else {
            return Err(asks_for_numbers("groups", groups.len()));
        };
        let mut members = Vec::new();
        for line in lines {
            if unused.remove(&line) {
                members.extend(&groups[line].members);
            }
        }
        if !members.is_empty() {
            needs.push(need.with_members(members)?);
        }
    }
    if needs.is_empty() && !written.needs.is_empty() {
        return Err(asks_for_numbers("groups", groups.len()));
    }
    let dropped = lines_named(&written.drop, groups.len()).unwrap_or_default();
    needs.extend(
        unused
            .difference(&dropped)
            .map(|&line| groups[line].clone()),
    );
    Ok(needs)
}

fn asks_for_numbers(key: &str, lines: usize) -> String {
    format!("give each need its `{key}`, as a list of numbers from 1 to {lines}")
}

/// The lines, counted from 0, that a list such as `[1, "2", "#3", 4.0]` names among so many.
/// `None` if it is no list, or has no number.
fn lines_named(list: &Value, lines: usize) -> Option<BTreeSet<usize>> {
    let numbers: Vec<f64> = list.as_array()?.iter().filter_map(number).collect();
    if numbers.is_empty() {
        return None;
    }
    let is_a_line = |number: &f64| number.fract() == 0.0 && (1.0..=lines as f64).contains(number);
    let named = numbers.into_iter().filter(is_a_line);
    Some(named.map(|number| number as usize - 1).collect())
}

fn number(item: &Value) -> Option<f64> {
    item.to_string().trim_matches(['"', '#', ' ']).parse().ok()
}

impl WrittenReply {
    fn find(reply: &str) -> Result<Self, String> {
        ask::json(reply).or_else(|complaint| Self::bare_list(reply).ok_or(complaint))
    }

    /// Some models leave out the object around the list.
    fn bare_list(reply: &str) -> Option<Self> {
        let list = reply.get(reply.find('[')?..=reply.rfind(']')?)?;
        let needs: Vec<WrittenNeed> = serde_json::from_str(list).ok()?;
        let drop = Value::Null;
        (!needs.is_empty()).then_some(Self { needs, drop })
    }
}

impl WrittenNeed {
    fn with_members(&self, members: Vec<usize>) -> Result<Need, String> {
        let kind = serde_json::from_value(self.kind.trim().to_lowercase().into());
        let Ok(kind) = kind else {
            return Err("give each need the `kind` skill, memory or rule".to_owned());
        };
        let summary = text::one_line(&self.summary);
        if summary.is_empty() {
            return Err("give each need a `summary`".to_owned());
        }
        if kind != CandidateKind::Skill {
            ask::require_finished(&summary)
                .map_err(|why| format!("in the `summary` of a memory or a rule, {why}"))?;
        }
        Ok(Need {
            name: name::slug(std::slice::from_ref(&self.name)),
            kind,
            summary,
            skill: self.skill.as_str().map(str::to_owned),
            members,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const POSITIONS: [usize; 4] = [10, 20, 30, 40];

    fn need(numbers: &str) -> String {
        format!(r#"{{"name": "Ship It", "kind": "Skill", "summary": "Ship.", {numbers}}}"#)
    }

    fn members(needs: Result<Vec<Need>, String>) -> Vec<Vec<usize>> {
        let needs = needs.unwrap().into_iter();
        needs.map(|need| need.members).collect()
    }

    #[test]
    fn a_reply_is_read_amid_prose_and_fences_and_without_its_wrapper() {
        let need = need(r##""requests": [1, "2", "#4", 4, 0, 5, -3, 2.5, null]"##);
        for reply in [
            format!("Here is {{my}} list:\n```json\n{{\"needs\": [{need},]}}\n```\nSee [3] too."),
            format!("```json\n[{need}]\n```"),
        ] {
            assert_eq!(members(of_part(&reply, &POSITIONS)), [[10, 20, 40]]);
        }
    }

    #[test]
    fn no_needs_is_an_answer_and_only_invented_numbers_are_not() {
        assert!(members(of_part(r#"{"needs": []}"#, &POSITIONS)).is_empty());
        let invented = format!("{{\"needs\": [{}]}}", need(r#""requests": [77]"#));
        for reply in [invented.as_str(), "{}", "I found [] of them."] {
            assert!(of_part(reply, &POSITIONS).is_err(), "{reply}");
        }
    }

    #[test]
    fn a_need_without_a_list_of_numbers_is_asked_for_again() {
        let beside_a_good_one = |key: &str, list: &str| {
            let good = need(&format!("\"{key}\": [1]"));
            format!("[{good}, {}]", need(&format!("\"{key}\": {list}")))
        };
        let groups = of_part(&beside_a_good_one("requests", "[2.0, 3.0]"), &POSITIONS);
        assert_eq!(members(groups.clone()), [vec![10], vec![20, 30]]);
        let groups = groups.unwrap();
        for list in [r#""2, 3""#, r#"["2-4"]"#, "[]", "null"] {
            assert!(of_part(&beside_a_good_one("requests", list), &POSITIONS).is_err());
            assert!(of_merge(&beside_a_good_one("groups", list), &groups).is_err());
        }
        let invented = beside_a_good_one("requests", "[77]");
        assert_eq!(members(of_part(&invented, &POSITIONS)), [[10]]);
    }

    #[test]
    fn a_merge_uses_a_group_once_and_keeps_those_that_it_does_not_mention() {
        let singles = [1, 2, 3, 4].map(|number| need(&format!("\"requests\": [{number}]")));
        let groups = of_part(&format!("[{}]", singles.join(",")), &POSITIONS).unwrap();
        let reply = format!(
            r#"{{"needs": [{}, {}], "drop": [1, 2]}}"#,
            need(r#""groups": [1, 3, 9]"#),
            need(r#""groups": [3]"#)
        );
        assert_eq!(members(of_merge(&reply, &groups)), [vec![10, 30], vec![40]]);
    }
}
