//! A procedure or bulky material, in a new skill or one that exists.

use std::path::Path;

use anyhow::{Result, ensure};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use super::{DraftedSkill, Lesson, LessonKind, LessonPlaces};
use crate::base::similar;
use crate::base::text::{self, SizeLimit};
use crate::history::mine;
use crate::library::Skill;
use crate::upkeep::change::Proposal;
use crate::upkeep::propose::skeleton::{self, Skeleton};

/// A listing or a table longer than this would crowd the steps out of a skill's body.
const BULKY_BLOCK_CHARS: usize = 1_000;
const TOPIC_CHARS: usize = 80;
const REFERENCE: &str = "references/details.md";

pub fn create(
    lesson: &Lesson,
    kind: LessonKind,
    written: Option<DraftedSkill>,
    places: &LessonPlaces,
) -> Result<Proposal> {
    let topic = topic(lesson);
    let (body, bulk) = match kind {
        LessonKind::Reference => (pointer(&topic, REFERENCE), lesson.text.clone()),
        _ => without_bulk(&lesson.text),
    };
    let (mut skeleton, advice) = match written {
        Some(written) => (
            written.skeleton(),
            "A model wrote its description and cases: read them.",
        ),
        None => (
            from_template(lesson, &topic),
            "Its cases come from a template: put in real requests, and fill in each TODO.",
        ),
    };
    if !lesson.takes_written_steps(kind) || skeleton.body.is_empty() {
        skeleton.body = body;
    }
    let is_there = |skill: &Skill| {
        let same_bulk = || {
            text::read(&skill.dir.join(REFERENCE), SizeLimit::MARKDOWN)
                .is_ok_and(|old| old.trim() == bulk.trim())
        };
        skill.source.contains(skeleton.body.trim()) && (bulk.is_empty() || same_bulk())
    };
    let known = places.library.skills.iter().any(is_there);
    skeleton.name = places
        .target
        .free_name(places.name.unwrap_or(&skeleton.name), places.library);
    let name = skeleton.name.clone();
    let mut proposal = Proposal::new(format!("New skill {name}")).with_note(format!(
        "{advice} Then measure it with `skillsift run {name}`."
    ));
    if known {
        return Ok(proposal);
    }
    if !skeleton.body.starts_with("# ") {
        skeleton.body = format!("# {name}\n\n{}", skeleton.body);
    }
    skeleton.add_to(&mut proposal, places.target)?;
    if !bulk.is_empty() {
        proposal.create(
            &places.target.skills,
            Path::new(&name).join(REFERENCE),
            format!("{}\n", bulk.trim_end()),
        )?;
    }
    Ok(proposal)
}

pub fn extend(lesson: &Lesson, skill: &Skill) -> Result<Proposal> {
    let mut proposal = change_to(skill, "A lesson")?;
    if !skill.source.contains(&lesson.text) {
        append(&mut proposal, skill, &lesson.text)?;
    }
    Ok(proposal)
}

pub fn attach(lesson: &Lesson, skill: &Skill, name: Option<&str>) -> Result<Proposal> {
    let mut proposal = change_to(skill, "A reference")?;
    let topic = topic(lesson);
    let name = match name {
        Some(given) => given.to_owned(),
        None => mine::name_for(&topic),
    };
    let content = format!("{}\n", lesson.text);
    if let Some(file) = skeleton::free_file(
        &skill.dir,
        &name,
        |name| format!("references/{name}.md"),
        &content,
    ) {
        proposal.create(&skill.dir, &file, content)?;
        append(&mut proposal, skill, &pointer(&topic, &file))?;
    }
    Ok(proposal)
}

fn change_to(skill: &Skill, what: &str) -> Result<Proposal> {
    ensure!(
        skill.plugin.is_none(),
        "`{}` is part of a plugin, which is read-only\n fix: leave out --skill",
        skill.id
    );
    Ok(Proposal::new(format!("{what} for {}", skill.id)))
}

fn append(proposal: &mut Proposal, skill: &Skill, paragraph: &str) -> Result<()> {
    proposal.append(
        &skill.dir,
        skill.file.file_name().unwrap_or_default(),
        format!("\n{paragraph}\n"),
        None,
    )
}

fn pointer(topic: &str, file: &str) -> String {
    format!("For {topic}, read [{file}]({file}).")
}

/// The heading or the opening words.
fn topic(lesson: &Lesson) -> String {
    let line = lesson
        .topic
        .as_deref()
        .unwrap_or(&lesson.text)
        .lines()
        .next()
        .unwrap_or_default();
    let line = line.trim_start_matches(|c: char| c.is_ascii_digit() || "#-*.)| ".contains(c));
    let mut opening = line;
    for end in [": ", ". ", ", ", " 1)", " 1."] {
        if let Some((before, _)) = opening.split_once(end) {
            opening = before;
        }
    }
    let opening = ["How to ", "how to ", "To ", "to "]
        .iter()
        .find_map(|start| opening.strip_prefix(start))
        .unwrap_or(opening);
    let plain = opening
        .trim_end_matches([':', '.'])
        .replace(['`', '|'], " ");
    text::clip(&text::one_line(&plain), TOPIC_CHARS)
}

/// Stand-in requests, in the language of a lesson's topic.
struct TemplateRequests {
    asking: String,
    doing: String,
    near_miss: String,
}

impl TemplateRequests {
    /// `word` is a word of the topic, which the near miss uses for something else.
    fn about(topic: &str, word: &str) -> Self {
        let is_korean = topic.chars().any(|c| ('가'..='힣').contains(&c));
        if is_korean {
            Self {
                asking: format!("{topic}: 어떻게 하는지 알려 줘."),
                doing: format!("{topic}: 도와줘."),
                near_miss: format!("\"{word}\"의 어원이 뭐야?"),
            }
        } else {
            Self {
                asking: format!("Tell me how we do this here: {topic}."),
                doing: format!("Help me with this: {topic}."),
                near_miss: format!("Where does the word \"{word}\" come from?"),
            }
        }
    }
}

/// The first text in backticks that is on one line.
fn first_code(text: &str) -> Option<&str> {
    let mut quoted = text.split('`').skip(1).step_by(2);
    quoted.find(|code| !code.is_empty() && !code.contains('\n'))
}

fn from_template(lesson: &Lesson, topic: &str) -> Skeleton {
    let word = similar::keywords(&[similar::normalize(topic)])
        .pop()
        .unwrap_or_else(|| topic.to_owned());
    let template = TemplateRequests::about(topic, &word);
    let mut requests = vec![template.asking];
    let mut checks = Vec::new();
    if lesson.requests.is_empty() {
        requests.push(template.doing);
        // Naming the project's own command is what someone who asks how wants.
        if let Some(command) = first_code(&lesson.text) {
            checks.push(json!({"contains": command}));
        }
    } else {
        requests.extend_from_slice(&lesson.requests);
    }
    Skeleton {
        name: mine::name_for(topic),
        description: skeleton::description(&format!("a request is about {topic}"), &[]),
        requests,
        checks: vec![checks],
        near_miss: Some(template.near_miss),
        ..Skeleton::default()
    }
}

/// The text with a pointer in place of each bulky block, and those blocks.
fn without_bulk(source: &str) -> (String, String) {
    let mut body = String::new();
    let mut bulk = String::new();
    let mut done = 0;
    let blocks = Parser::new_ext(source, Options::ENABLE_TABLES)
        .into_offset_iter()
        .filter(|(event, range)| {
            matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::Table(_)))
                && text::chars(&source[range.clone()]) > BULKY_BLOCK_CHARS
        });
    for (part, (_, range)) in (1..).zip(blocks) {
        body += &format!(
            "{}See part {part} of [{REFERENCE}]({REFERENCE}).\n",
            &source[done..range.start]
        );
        bulk += &format!("## Part {part}\n\n{}\n\n", source[range.clone()].trim_end());
        done = range.end;
    }
    (body + &source[done..], bulk)
}
