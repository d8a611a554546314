//! Finds the assertions that name something which only the side with the skill has.
//!
//! "Reads references/tone.md" cannot pass without the skill, so scoring it would make any skill
//! win. Only names are looked for here. What a sentence means is for the judge to say.

use super::vocabulary::SkillVocabulary;
use crate::base::text::{self, folder::slashed};
use crate::library::cases::{Case, Check, CheckKind};

/// Why an assertion is shown and not scored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnscoredReason {
    OwnFile,
    OwnName,
    HandOff,
    MissingTool,
    Guard,
    Ruled,
}

impl UnscoredReason {
    pub fn reason(self) -> &'static str {
        match self {
            Self::OwnFile => "it names one of the skill's files",
            Self::OwnName => "it names the skill",
            Self::HandOff => "it is about handing over to another agent or command",
            Self::MissingTool => "it needs an MCP tool, which the case does not script",
            Self::Guard => "it is the suite's guard against faults, and an empty answer passes it",
            Self::Ruled => "it is listed under `unscored`",
        }
    }
}

/// Why the side without the skill could not pass `assertion` in `case`.
pub fn unfair(assertion: &str, case: &Case, own: &SkillVocabulary) -> Option<UnscoredReason> {
    let assertion = assertion.to_lowercase();
    let given = given(case);
    if names_skill_md(&assertion, &given, own) || names_own_file(&assertion, &given, own) {
        Some(UnscoredReason::OwnFile)
    } else if names_the_skill(&assertion, &given, own) {
        Some(UnscoredReason::OwnName)
    } else if names_missing_tool(&assertion, &given, case, own) {
        Some(UnscoredReason::MissingTool)
    } else {
        None
    }
}

/// Whether a check that needs no judge looks for the skill's name in the answer.
pub fn seeks_the_name(check: &Check, case: &Case, own: &SkillVocabulary) -> bool {
    let seeks_text = matches!(check.test, CheckKind::Contains(_) | CheckKind::Regex(_));
    if !seeks_text || check.file.is_some() {
        return false;
    }
    let (_, value) = check.test.name_and_value();
    let sought = value.to_lowercase().replace(r"\b", "").replace('\\', "");
    holds_private_name(&sought, &given(case), own)
}

pub fn is_mcp_tool(name: &str) -> bool {
    name.starts_with("mcp__")
}

/// What both sides see: the request and the names of its files, in lower case.
fn given(case: &Case) -> String {
    let mut parts = vec![case.request.clone()];
    parts.extend(case.fixture.files.iter().map(|(place, _)| slashed(place)));
    parts.extend(case.files.keys().cloned());
    parts.join(" ").to_lowercase()
}

fn holds(text: &str, name: &str) -> bool {
    text::find_word(text, name).is_some()
}

fn names_skill_md(assertion: &str, given: &str, own: &SkillVocabulary) -> bool {
    // A skill that teaches how to write skills is asked for a SKILL.md of the user's.
    let is_the_work =
        || holds(given, "skill.md") || given.contains("skill") && holds(own.body(), "skill.md");
    holds(assertion, "skill.md") && !is_the_work()
}

fn names_own_file(assertion: &str, given: &str, own: &SkillVocabulary) -> bool {
    assertion.contains('.')
        && own
            .private_files()
            .any(|name| holds(assertion, name) && !holds(given, name))
}

fn names_the_skill(assertion: &str, given: &str, own: &SkillVocabulary) -> bool {
    let unquoted = assertion.replace(['`', '"', '\'', '*'], "");
    let as_a_skill = format!("{} skill", own.id);
    holds(&unquoted, &as_a_skill) || holds_private_name(assertion, given, own)
}

/// Whether `text` has the skill's name, and only an agent that was offered the skill could know it.
fn holds_private_name(text: &str, given: &str, own: &SkillVocabulary) -> bool {
    holds(text, own.id)
        && own.id.contains(['-', '_'])
        && !given.contains(own.id)
        && !own.is_named_after_a_thing()
}

fn names_missing_tool(assertion: &str, given: &str, case: &Case, own: &SkillVocabulary) -> bool {
    // Anthropic's authoring guide writes `Server:tool`, a form that a header or a Maven goal has too.
    let is_qualified_tool =
        |word: &str| word.contains(':') && holds(own.body(), word) && holds(own.body(), "mcp");
    let is_scripted = |word: &str| {
        let word = word.replace('-', "_");
        let mut names = case.tools.iter().filter_map(|tool| tool.mcp_name());
        names.any(|(_, tool)| word.contains(&tool.to_lowercase().replace('-', "_")))
    };
    assertion
        .split(|c: char| !c.is_ascii_alphanumeric() && !"_-:".contains(c))
        .map(|word| word.trim_matches(':'))
        .filter(|word| is_mcp_tool(word) || is_qualified_tool(word))
        .any(|word| !is_scripted(word) && !given.contains(word))
}
