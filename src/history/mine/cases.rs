//! Picks the requests that are fair to test a skill with, outside the conversation that they came from.

use rustc_hash::FxHashSet;

use super::asked::{AskedRequest, AskedRequests};
use super::groups::RequestGroup;
use crate::base::similar::{self, Corpus, TopicWords};
use crate::base::text::{self, secrets};
use crate::history::logs::LoggedRequest;

const CASE_CHARS: usize = 4_000;
/// A word that this share of a group holds is one of its keywords, which a must-not may not have.
const KEYWORD_SHARE: f64 = 0.2;
/// Later in a request, a pronoun more likely points to the request's own words.
const OPENING_WORDS: usize = 20;
/// In mid-session, fewer words than this are understood only from what came before.
const LEAST_WORDS: usize = 4;
/// A request that opens with one of these answers the agent.
const ANSWERS: &str =
    "yes yeah yep no nope sure and also then but or 응 네 어 아니 그리고 그럼 그러면";
/// These point to something said earlier.
const POINTERS: &str = "it that this these those them they again too also another more still same above instead both \
    other one well 이거 그거 저거 이것 그것 이것도 그것도 그 다시 또 아까 방금 위 위와 해당 똑같이";

/// How sure it is that a request can be understood alone, the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Independence {
    PlainOpener,
    Opener,
    PlainlyWorded,
}

/// A request that could serve as a case.
struct FitRequest {
    at: usize,
    is_off_topic: bool,
    independence: Independence,
}

fn independence(request: &AskedRequest) -> Option<Independence> {
    let words = similar::split(&similar::normalize(&request.logged.text));
    let among = |list: &str, word: &String| list.split_whitespace().any(|listed| listed == word);
    let first = words.first()?;
    let points_back = words
        .iter()
        .take(OPENING_WORDS)
        .any(|word| among(POINTERS, word));
    // A Korean word holds its particles, and counts for two.
    let length: usize = words
        .iter()
        .map(|word| if word.is_ascii() { 1 } else { 2 })
        .sum();
    if among(ANSWERS, first) {
        return None;
    }
    let is_a_sentence = length >= LEAST_WORDS && !first.starts_with(char::is_numeric);
    match (request.opens_session, points_back) {
        (true, false) => Some(Independence::PlainOpener),
        (true, true) => Some(Independence::Opener),
        (false, false) if is_a_sentence => Some(Independence::PlainlyWorded),
        (false, _) => None,
    }
}

/// The members that need no earlier turn, the best case first.
pub fn standing_alone(group: &[usize], asked: &AskedRequests) -> Vec<usize> {
    let topic = asked.common_words(group, 0.5);
    let mut fit = Vec::new();
    for &at in group {
        let request = &asked.all[at];
        let Some(independence) = independence(request) else {
            continue;
        };
        let held = topic.intersection(&request.different_words()).count();
        let is_off_topic = !topic.is_empty() && 2 * held <= topic.len();
        // One with few of the group's words may be in it by mistake, and a right skill would miss it.
        if !is_off_topic || held > 0 && request.opens_session {
            fit.push(FitRequest {
                at,
                is_off_topic,
                independence,
            });
        }
    }
    fit.sort_by_key(|request| (request.is_off_topic, request.independence));
    // Another wording tests more than the same words with other filler.
    let mut seen = FxHashSet::default();
    let (new, repeats): (Vec<_>, Vec<_>) = fit
        .iter()
        .map(|request| request.at)
        .partition(|&at| seen.insert(&asked.all[at].words));
    [new, repeats].concat()
}

/// The closest request that a skill for the group should not handle: it has none of the group's
/// keywords or the words of its `task`, took none of its steps, and did not load `skill`.
pub fn must_not(
    group: &RequestGroup,
    task: &str,
    skill: Option<&str>,
    asked: &AskedRequests,
    corpus: &Corpus,
) -> Option<usize> {
    let inside: FxHashSet<usize> = group.positions().collect();
    let keywords = asked.common_words(&group.members, KEYWORD_SHARE);
    let steps = asked.shared_actions(&group.members);
    // A proposal names the projects of its requests, so no further one may slip in here.
    let project_of = |at: usize| asked.all[at].logged.other_project.as_deref();
    let named: FxHashSet<&str> = group
        .members
        .iter()
        .filter_map(|&at| project_of(at))
        .collect();
    let is_other = |at: usize| {
        let request = &asked.all[at];
        !inside.contains(&at)
            && project_of(at).is_none_or(|project| named.contains(project))
            && !request.words.iter().any(|word| keywords.contains(word))
            && !steps.iter().any(|step| request.took(step.id))
            && !request
                .logged
                .skills
                .iter()
                .any(|loaded| Some(&**loaded) == skill)
    };
    let mut others = corpus
        .near(&group.members, is_other)
        .into_iter()
        .chain((0..asked.all.len()).filter(|&at| is_other(at)));
    let task = TopicWords::of(task);
    others.find(|&at| {
        independence(&asked.all[at]).is_some()
            && TopicWords::of(&asked.all[at].logged.text).shared(&task) == 0
    })
}

/// The first `count` different texts, masked.
pub fn masked<'a>(
    requests: impl IntoIterator<Item = &'a LoggedRequest>,
    count: usize,
) -> Vec<String> {
    let mut seen = FxHashSet::default();
    let different = requests
        .into_iter()
        .filter(|request| seen.insert(similar::split(&request.text)));
    // Masked first, so that the cut cannot leave half a secret that no longer looks like one.
    different
        .take(count)
        .map(|request| text::clip(&secrets::mask(text::nfc(&request.text).trim()), CASE_CHARS))
        .collect()
}
