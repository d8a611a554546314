//! Refuses a drafted request that names the skill, holds a secret or a mask's mark, or repeats another.

use std::collections::HashSet;

use serde_json::Value;

use crate::base::text::{self, secrets};
use crate::eval::ask;
use crate::library::Skill;
use crate::library::cases::Suite;

/// A request with fewer letters and digits than this is no sentence.
const FEWEST_LETTERS: usize = 5;

/// A skill's requests so far, to which only fair and new ones are added.
pub struct VettedRequests<'a> {
    skill: &'a Skill,
    known: HashSet<String>,
}

impl<'a> VettedRequests<'a> {
    pub fn new(skill: &'a Skill, have: &Suite) -> Self {
        let cases = have.should_trigger.iter().chain(&have.should_not_trigger);
        let known = cases.map(|case| words(&case.request)).collect();
        Self { skill, known }
    }

    /// Refuses these too, though they are not among the skill's cases.
    pub fn rule_out(&mut self, requests: &[String]) {
        self.known.extend(requests.iter().map(|it| words(it)));
    }

    /// Takes a request, or a case that has one.
    pub fn admit(&mut self, case: &Value) -> Result<String, String> {
        ask::require_unmasked(case, &self.skill.source)?;
        let written = case.get("request").unwrap_or(case);
        let request = text::nfc(written.as_str().unwrap_or_default().trim());
        if request.chars().filter(|c| c.is_alphanumeric()).count() < FEWEST_LETTERS {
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
    if skill.is_memory_doc() {
        let name = skill.id.rsplit('/').next().unwrap_or_default();
        return text.to_lowercase().contains(&name.to_lowercase());
    }
    let folder = skill.id.rsplit(':').next();
    let mut names = folder.into_iter().chain(skill.name());
    names.any(|name| asks_for(text, &name.to_lowercase()))
}

fn asks_for(text: &str, name: &str) -> bool {
    let lower = text.to_lowercase();
    let spells_it_out = name.contains(['-', '_']) && lower.contains(name);
    let invokes_it = lower
        .split_whitespace()
        .any(|word| word.strip_prefix(['/', '$']) == Some(name));

    let plain = words(name);
    let phrases = [
        format!("{plain}skill "),
        format!(" skill{plain}"),
        format!("{plain}스킬"),
    ];
    let spaced = words(text);
    let calls_it_a_skill = phrases.iter().any(|phrase| spaced.contains(phrase));
    spells_it_out || invokes_it || calls_it_a_skill
}

/// The words of `text` in lower case, with one space around each.
pub fn words(text: &str) -> String {
    let lower = text::nfc(text).to_lowercase();
    let unpunctuated = lower.replace(|c: char| !c.is_alphanumeric(), " ");
    format!(" {} ", text::one_line(&unpunctuated))
}
