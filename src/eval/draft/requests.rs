//! Refuses a drafted request that names the skill, holds a secret or repeats another.

use std::collections::HashSet;

use serde_json::Value;

use crate::base::text::{self, secrets};
use crate::library::Skill;
use crate::library::cases::Suite;

/// A skill's requests so far, to which only fair and new ones are added.
pub struct VettedRequests<'a> {
    skill: &'a Skill,
    known: HashSet<String>,
}

impl<'a> VettedRequests<'a> {
    pub fn new(skill: &'a Skill, have: &Suite) -> Self {
        let known = have
            .should_trigger
            .iter()
            .chain(&have.should_not_trigger)
            .map(|case| words(&case.request));
        Self {
            skill,
            known: known.collect(),
        }
    }

    /// Refuses these too, though they are not among the skill's cases.
    pub fn rule_out(&mut self, requests: &[String]) {
        self.known.extend(requests.iter().map(|it| words(it)));
    }

    /// Takes a request, or a case that has one.
    pub fn admit(&mut self, case: &Value) -> Result<String, String> {
        let request = text::nfc(
            case.get("request")
                .unwrap_or(case)
                .as_str()
                .unwrap_or_default()
                .trim(),
        );
        if request.chars().filter(|c| c.is_alphanumeric()).count() < 5 {
            Err("a request must be a sentence that a user would type".to_owned())
        } else if names_skill(&request, self.skill) {
            Err("a request must not name the skill".to_owned())
        } else if !secrets::find(&case.to_string()).is_empty() {
            Err("a case must hold nothing shaped like a secret".to_owned())
        } else if !self.known.insert(words(&request)) {
            Err("each request must differ from all the others".to_owned())
        } else {
            Ok(request)
        }
    }
}

/// Whether `text` asks for the skill by name. A name that is an ordinary word, such as `pdf`, may be used as one.
pub fn names_skill(text: &str, skill: &Skill) -> bool {
    let (lower, spaced) = (text.to_lowercase(), words(text));
    skill
        .id
        .rsplit(':')
        .take(1)
        .chain(skill.name())
        .map(str::to_lowercase)
        .any(|name| {
            let plain = words(&name);
            (name.contains(['-', '_']) && lower.contains(&name))
                || lower
                    .split_whitespace()
                    .any(|word| word.strip_prefix(['/', '$']) == Some(&name))
                || [
                    format!("{plain}skill "),
                    format!(" skill{plain}"),
                    format!("{plain}스킬"),
                ]
                .iter()
                .any(|phrase| spaced.contains(phrase))
        })
}

/// The words of `text` in lower case, with one space around each.
pub fn words(text: &str) -> String {
    let text = text::nfc(text).to_lowercase();
    format!(
        " {} ",
        text::one_line(&text.replace(|c: char| !c.is_alphanumeric(), " "))
    )
}
