//! What a model is shown of a history: its parts, and then the groups that were found in them.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::reply::Need;
use crate::base::text::{self, secrets};
use crate::eval::ask::Prompt;
use crate::history::logs::LoggedRequest;
use crate::history::mine::asked::AskedRequests;
use crate::history::mine::steps::{self, TakenStep};
use crate::history::mine::subcommands::Subcommands;
use crate::history::usage::{RepeatThreshold, sessions_of};
use crate::library::LibraryWithArchive;

const NEEDS: &str = include_str!("needs.txt");
const PART_TASK: &str = include_str!("part.txt");
const MERGE_TASK: &str = include_str!("merge.txt");
const OPENING: &str = r#"{"needs": ["#;

/// Some hundreds of requests, so that a rare need repeats within one part. It fits a context of 32,000 tokens.
const PART_BYTES: usize = 64_000;
const REQUEST_CHARS: usize = 300;
const STEPS_A_REQUEST: usize = 4;
const STEP_CHARS: usize = 40;
const DESCRIPTION_CHARS: usize = 200;
const EXAMPLES: usize = 3;
const EXAMPLE_CHARS: usize = 140;

// For the estimate.
const LEAST_REPLY_TOKENS: usize = 300;
const REPLY_TOKENS_A_REQUEST: usize = 2;
const REPLY_TOKENS_A_GROUP: usize = 20;
const LIKELY_GROUPS_A_PART: usize = 25;
const LIKELY_GROUP_BYTES: usize = 550;

pub struct HistoryPart {
    /// Where each request that it shows lies among the asked ones. The prompt numbers them from 1.
    pub positions: Vec<usize>,
    pub prompt: Prompt,
}

/// The requests of one part, as they are written out.
#[derive(Default)]
struct RequestListing<'a> {
    positions: Vec<usize>,
    text: String,
    session: Option<&'a str>,
}

impl<'a> RequestListing<'a> {
    fn add(&mut self, position: usize, request: &'a LoggedRequest, steps: &[TakenStep]) {
        if self.session != Some(&*request.session) {
            self.session = Some(&*request.session);
            self.text += &format!("\nSession of {}\n", request.time.strftime("%Y-%m-%d"));
        }
        self.positions.push(position);
        let number = self.positions.len();
        self.text += &format!("{number} {}", quoted(request, REQUEST_CHARS));
        if !steps.is_empty() {
            let label = |step: &TakenStep| text::clip(&step.label(), STEP_CHARS);
            let labels: Vec<String> = steps.iter().map(label).collect();
            self.text += &format!(" -> {}", labels.join("; "));
        }
        self.text.push('\n');
    }
}

/// The oldest sessions come first, so that new ones leave the earlier parts, and their cached replies, as they were.
pub fn parts(
    asked: &AskedRequests,
    subcommands: &Subcommands,
    library: &LibraryWithArchive,
    repeats: RepeatThreshold,
) -> Vec<HistoryPart> {
    let mut listings = Vec::new();
    let mut listing = RequestListing::default();
    for position in uncovered_by_session(asked) {
        if listing.text.len() >= PART_BYTES {
            listings.push(std::mem::take(&mut listing));
        }
        let request = &asked.all[position];
        let steps = steps::taken(request, subcommands, STEPS_A_REQUEST);
        listing.add(position, request.logged, &steps);
    }
    if !listing.positions.is_empty() {
        listings.push(listing);
    }

    let closing = if listings.len() == 1 {
        last_word(library, repeats)
    } else {
        "This is one part of a longer history. So list a need even if it has only one or two requests here, \
         provided that it is of a kind that comes again."
            .to_owned()
    };
    let part = |listing: RequestListing| HistoryPart {
        prompt: Prompt {
            system: format!("{NEEDS}{PART_TASK}"),
            user: format!("<requests>{}</requests>\n\n{closing}", listing.text),
            reply_tokens: reply_tokens(listing.positions.len(), REPLY_TOKENS_A_REQUEST),
            opening: OPENING,
        },
        positions: listing.positions,
    };
    listings.into_iter().map(part).collect()
}

/// Sessions that ran side by side are shown one after the other, so that a request follows the one before it.
fn uncovered_by_session(asked: &AskedRequests) -> Vec<usize> {
    let mut starts: FxHashMap<&str, usize> = FxHashMap::default();
    let mut positions = Vec::new();
    for (position, request) in asked.all.iter().enumerate() {
        starts.entry(&request.logged.session).or_insert(position);
        if !request.is_covered() {
            positions.push(position);
        }
    }
    positions.sort_by_key(|&position| starts[&*asked.all[position].logged.session]);
    positions
}

pub fn merge(
    groups: &[Need],
    asked: &AskedRequests,
    library: &LibraryWithArchive,
    repeats: RepeatThreshold,
) -> Prompt {
    let mut lines = String::new();
    for (number, group) in (1..).zip(groups) {
        let requests = asked.logged(&group.members);
        let spread = requests.iter().step_by(requests.len().div_ceil(EXAMPLES));
        let examples: Vec<Value> = spread
            .map(|request| quoted(request, EXAMPLE_CHARS))
            .collect();
        let line = json!({
            "group": number,
            "name": group.name,
            "kind": group.kind,
            "summary": group.summary,
            "times": requests.len(),
            "sessions": sessions_of(&requests),
            "examples": examples,
        });
        lines += &format!("{line}\n");
    }
    merge_of(&lines, groups.len(), &last_word(library, repeats))
}

/// About the size of the merge of so many parts. It is priced, and never sent.
pub fn likely_merge(parts: usize, library: &LibraryWithArchive) -> Prompt {
    let groups = (parts * LIKELY_GROUPS_A_PART).min(super::MOST_MERGED);
    let lines = " ".repeat(groups * LIKELY_GROUP_BYTES);
    merge_of(&lines, groups, &listed_skills(library))
}

fn merge_of(lines: &str, groups: usize, closing: &str) -> Prompt {
    Prompt {
        system: format!("{NEEDS}{MERGE_TASK}"),
        user: format!("<groups>\n{lines}</groups>\n\n{closing}"),
        reply_tokens: reply_tokens(groups, REPLY_TOKENS_A_GROUP),
        opening: OPENING,
    }
}

/// What only the call that sees the whole history is told.
fn last_word(library: &LibraryWithArchive, repeats: RepeatThreshold) -> String {
    format!(
        "{}This is the whole history. List the needs that were asked for at least {} times, in at least {}.",
        listed_skills(library),
        repeats.count,
        text::count(repeats.sessions, "session")
    )
}

/// The archived ones keep their places, so that archiving a skill costs no new reading.
fn listed_skills(library: &LibraryWithArchive) -> String {
    let mut skills: Vec<_> = library.all_skills().collect();
    skills.sort_by_key(|skill| &skill.id);
    if skills.is_empty() {
        return String::new();
    }
    let mut lines = String::new();
    for skill in skills {
        let description = secrets::mask_credentials(&skill.description);
        let description = Value::from(text::clip(&description, DESCRIPTION_CHARS));
        lines += &format!("{}: {description}\n", skill.id);
    }
    format!("<installed_skills>\n{lines}</installed_skills>\n\n")
}

/// As a JSON string, so that no request can pass for another line of the prompt.
fn quoted(request: &LoggedRequest, chars: usize) -> Value {
    // Masked first, so that the cut cannot leave half a secret that no longer looks like one.
    let masked = secrets::mask(&text::nfc(&request.text));
    text::clip_middle(&text::one_line(&masked), chars).into()
}

fn reply_tokens(lines: usize, tokens_a_line: usize) -> u32 {
    (LEAST_REPLY_TOKENS + lines * tokens_a_line) as u32
}
