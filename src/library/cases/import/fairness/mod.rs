//! Tells an assertion about the outcome from one about the skill's own process.
//!
//! "Reads the skill's reference file" cannot pass without the skill, so scoring it would make
//! any skill win. The test is on words, and on what the skill's folder and headings hold: a
//! regex would cost `verify` more to compile than all of this costs to run.

mod english;
mod korean;
mod vocabulary;

pub use english::is_mcp_tool;
use english::{EnglishAssertion, SkillMention, WordList};
pub use vocabulary::SkillVocabulary;

use crate::base::text::folder::slashed;
use crate::library::cases::{Case, Check, CheckKind};

/// Files that any project has, so naming one says nothing about the skill.
const COMMON: WordList = WordList(
    "readme.md changelog.md contributing.md claude.md agents.md package.json requirements.txt pyproject.toml \
     license.txt index.html index.js index.ts main.py __init__.py config.json",
);

/// Before "skill" in a request, these send the agent to one, and do not make skills the task.
const POINTING: WordList =
    WordList("the your right relevant appropriate available installed best matching");

/// Why an assertion is shown and not scored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnscoredReason {
    Loading,
    OwnFile,
    OwnText,
    HandOff,
    Optional,
    MissingTool,
    OwnName,
    Guard,
    Ruled,
}

impl UnscoredReason {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Loading => "it is about loading the skill",
            Self::OwnFile => "it names a file that only the skill knows of",
            Self::OwnText => "it points to the skill's own text",
            Self::HandOff => "it is about handing over to another skill",
            Self::Optional => "it is optional, so it cannot fail",
            Self::MissingTool => "it needs an MCP tool, which the case does not script",
            Self::OwnName => "it asks for the skill's name",
            Self::Guard => "it is the suite's guard against faults, and an empty answer passes it",
            Self::Ruled => "it is listed under `unscored`",
        }
    }
}

/// Why the side without the skill could not pass `assertion` in `case`, or could not fail it.
pub fn unfair(assertion: &str, case: &Case, own: &SkillVocabulary) -> Option<UnscoredReason> {
    let (text, given) = (lower(assertion), &given(case));
    let sentence = EnglishAssertion::of(&text);
    let names_a_skill = text.contains("skill") || text.contains("스킬");
    let cites_itself = || match sentence.mention(own.id).max(korean::mention(&text)) {
        SkillMention::None => false,
        SkillMention::Bare => !is_about_skills(given, own),
        SkillMention::AsSource => true,
    };
    let is_scripted = |word: &str| {
        case.tools
            .iter()
            .filter_map(|tool| tool.mcp_name())
            .any(|(_, tool)| word.replace('-', "_").contains(&tool.replace('-', "_")))
    };
    if sentence.is_optional() || korean::is_optional(&text) {
        Some(UnscoredReason::Optional)
    } else if sentence.is_about_loading() || korean::about_loading(&text) {
        Some(UnscoredReason::Loading)
    } else if names_own_file(&sentence, given, own) || korean::reads_references(&text) {
        Some(UnscoredReason::OwnFile)
    } else if names_a_skill && (sentence.hands_off() || korean::hands_off(&text)) {
        Some(UnscoredReason::HandOff)
    } else if (names_a_skill && cites_itself()) || cites_a_heading(&sentence, given, own) {
        Some(UnscoredReason::OwnText)
    } else if sentence.singles_out(own.id) && (names_a_skill || is_private_name(given, own)) {
        Some(UnscoredReason::OwnName)
    } else if assertion
        .split_whitespace()
        .any(|word| is_mcp_tool(word) && !is_scripted(word))
    {
        Some(UnscoredReason::MissingTool)
    } else {
        None
    }
}

/// Whether a check that needs no judge looks for the skill's name in the answer.
pub fn seeks_the_name(check: &Check, case: &Case, own: &SkillVocabulary) -> bool {
    let (CheckKind::Contains(_) | CheckKind::Regex(_), None) = (&check.test, &check.file) else {
        return false;
    };
    let sought = lower(&check.test.name_and_value().1)
        .replace("(?i)", "")
        .replace(r"\b", "")
        .replace('\\', "");
    english::words(&sought).contains(&own.id) && is_private_name(&given(case), own)
}

/// "The skill is not triggered": the case is one on which it must not load.
pub fn forbids_loading(assertion: &str, own: &SkillVocabulary) -> bool {
    let text = lower(assertion);
    EnglishAssertion::of(&text).forbids_loading(own.id) || korean::forbids_loading(&text)
}

/// What both sides see: the request and the names of its files, in lower case.
fn given(case: &Case) -> String {
    let inputs = case
        .fixture
        .files
        .iter()
        .map(|(place, _)| slashed(place))
        .chain(case.files.keys().cloned());
    inputs
        .fold(case.request.clone(), |given, name| given + " " + &name)
        .to_lowercase()
}

/// Whether only an agent that was offered the skill could know its name.
fn is_private_name(given: &str, own: &SkillVocabulary) -> bool {
    own.id.contains(['-', '_']) && !given.contains(own.id) && !own.is_named_after_a_thing()
}

/// In a hand-off case, turning the work down is the skill's doing and no better outcome.
pub fn declines(assertion: &str, own: &SkillVocabulary) -> bool {
    let text = lower(assertion);
    let sentence = EnglishAssertion::of(&text);
    sentence.declines() || own.id.contains('-') && sentence.words.contains(&own.id)
}

fn lower(assertion: &str) -> String {
    assertion.to_lowercase().replace('’', "'")
}

fn names_own_file(sentence: &EnglishAssertion, given: &str, own: &SkillVocabulary) -> bool {
    let (reads, makes) = (sentence.reads(), sentence.makes());
    let is_run = |stem: &str| sentence.runs() && !given.contains(stem) && own.ships_script(stem);
    let is_described = |pair: &[&str]| match pair {
        ["reference", "file" | "files" | "doc" | "docs" | "document"] => reads,
        [stem, "reference"] if stem.contains('-') => own.ships(&format!("{stem}.md")),
        ["bundled", "script" | "scripts" | "template" | "reference"] => true,
        [stem, "script"] | ["script", stem] => is_run(stem),
        _ => false,
    };
    let is_own = |&path: &&str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        if makes
            || !path.contains(['.', '/'])
            || given.contains(if name.is_empty() { path } else { name })
        {
            return false;
        }
        let is_known =
            || reads && name.ends_with(".md") && own.text().contains(name) || own.ships(name);
        (name == "skill.md" && (reads || !given.contains("skill")))
            || path.starts_with("references/")
            || (!COMMON.contains(name) && is_known())
    };
    sentence.words.windows(2).any(is_described) || sentence.words.iter().any(is_own)
}

/// A request about a CV, a game or writing a skill makes the word part of the task.
fn is_about_skills(given: &str, own: &SkillVocabulary) -> bool {
    let given = english::words(given);
    given.iter().enumerate().any(|(at, word)| {
        (word.starts_with("skill") || word.starts_with("스킬"))
            && (at == 0 || given[at - 1] != own.id && !POINTING.contains(given[at - 1]))
    })
}

/// "Applies Pricing Page guidance" names a heading and says nothing a judge could check.
fn cites_a_heading(sentence: &EnglishAssertion, given: &str, own: &SkillVocabulary) -> bool {
    let title = sentence.applied_title();
    !title.iter().all(|word| given.contains(word)) && own.has_heading_with(&title)
}
