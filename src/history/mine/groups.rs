//! Puts requests into groups: first by their spelling, then by the words that predict what the agent does.
//!
//! Coding requests are long and say several things, so two that ask for the same may share one word.
//! Actions alone do not tell either, since most work ends in a commit. A word and an action together do.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::asked::{ActionId, AskedRequests, STEP_SHARE, WordId};
use crate::base::similar::Corpus;
use crate::history::usage::RepeatThreshold;

/// The G² that chance gives one pair of a word and an action in 10,000.
pub const BEYOND_CHANCE: f64 = 15.1;
/// In a request with more topic words than this, no single one says what is wanted.
const CUE_WITHIN_WORDS: usize = 20;

/// A clause that forbids something.
static PROHIBITION: LazyLock<Regex> = LazyLock::new(|| {
    let opening =
        r"(?:^|[.,;:!\n] *|\b(?:please|but|and|just) )(?:do not|don['’]?t|never|stop|avoid|not)";
    let english = format!(r"(?:{opening}|\b(?:must|should)(?: not|n['’]?t| never))\b[^.,;!?\n]*");
    let korean = r"지 ?(?:좀 )?(?:마(?:라|요|세요|십시오)?\b|말[아고자라 ]|않도록|않는 게)|면 ?안 ?[돼되됩]|금지|자제|삼가|그만";
    Regex::new(&format!(r"(?i){english}|[^.,;!?\n]*(?:{korean})")).expect("a built-in pattern")
});

#[derive(Clone, Default)]
pub struct RequestGroup {
    /// Those for which no skill loaded, the most typical first.
    pub members: Vec<usize>,
    pub covered: Vec<usize>,
    /// Whether they forbid what their words name.
    pub forbids: bool,
    /// The action that its strongest cue predicts.
    cued: Option<ActionId>,
}

impl RequestGroup {
    pub fn new(positions: impl IntoIterator<Item = usize>, asked: &AskedRequests) -> Self {
        let (covered, members) = positions
            .into_iter()
            .partition(|&at| asked.all[at].is_covered());
        Self {
            members,
            covered,
            ..Self::default()
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.members.extend(other.members);
        self.covered.extend(other.covered);
        self.cued = self.cued.or(other.cued);
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.members.iter().chain(&self.covered).copied()
    }
}

/// A group, with the words that most of its members hold.
struct WordedGroup {
    group: RequestGroup,
    words: FxHashSet<WordId>,
}

/// A word after which the agent mostly takes one action, as "conflicts" brings `git fetch`.
struct Cue {
    word: WordId,
    action: ActionId,
    strength: f64,
    /// The requests that have the word.
    holders: RequestGroup,
}

struct Grouping<'a> {
    asked: &'a AskedRequests<'a>,
    repeats: RepeatThreshold,
    groups: Vec<WordedGroup>,
    is_taken: Vec<bool>,
}

/// The groups that are repeated enough. No request is in two.
pub fn find(asked: &AskedRequests, corpus: &Corpus, repeats: RepeatThreshold) -> Vec<RequestGroup> {
    let mut grouping = Grouping {
        asked,
        repeats,
        groups: Vec::new(),
        is_taken: vec![false; asked.all.len()],
    };
    for group in corpus.groups() {
        grouping.add(RequestGroup::new(group, asked));
    }
    for cue in cues(asked) {
        grouping.follow(&cue);
    }
    let groups = grouping.groups.iter();
    groups
        .flat_map(|group| group.opposites(asked))
        .filter(|group| repeats.met_by(&asked.logged(&group.members)))
        .collect()
}

/// The strongest first.
fn cues(asked: &AskedRequests) -> Vec<Cue> {
    let mut holders: BTreeMap<WordId, Vec<usize>> = BTreeMap::new();
    for (at, request) in asked.all.iter().enumerate() {
        if request.words.len() <= CUE_WITHIN_WORDS {
            for word in request.different_words() {
                holders.entry(word).or_default().push(at);
            }
        }
    }
    let mut cues = Vec::new();
    for (word, positions) in holders {
        let holders = RequestGroup::new(positions, asked);
        let size = holders.members.len();
        let shared = asked.shared_actions(&holders.members);
        let Some(step) = shared.iter().find(|step| 2 * step.holders >= size) else {
            continue;
        };
        // That "push" brings `git push` shows no habit.
        if step.strength >= BEYOND_CHANCE && !asked.naming_words(&shared, size).contains(&word) {
            cues.push(Cue {
                word,
                action: step.id,
                strength: step.strength,
                holders,
            });
        }
    }
    cues.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    cues
}

impl Grouping<'_> {
    fn add(&mut self, group: RequestGroup) {
        if self.repeats.met_by(&self.asked.logged(&group.members)) {
            for at in group.positions() {
                self.is_taken[at] = true;
            }
            let words = self.asked.common_words(&group.members, 0.5);
            self.groups.push(WordedGroup { group, words });
        }
    }

    /// Joins the groups that have the cue's word and action, and gathers the requests that spelling left out.
    fn follow(&mut self, cue: &Cue) {
        let asked = self.asked;
        let of_cue = self.groups.extract_if(.., |group| group.is_of(cue, asked));
        let mut parts: Vec<RequestGroup> = of_cue.map(|worded| worded.group).collect();
        parts.sort_by_key(|part| Reverse(part.members.len()));
        let is_loose = |&at: &usize| !self.is_taken[at] && asked.all[at].took(cue.action);
        parts.push(RequestGroup {
            cued: Some(cue.action),
            ..RequestGroup::new(cue.holders.positions().filter(is_loose), asked)
        });
        let mut joined = RequestGroup::default();
        for part in parts {
            joined.absorb(part);
        }
        self.add(joined);
    }
}

impl WordedGroup {
    fn is_of(&self, cue: &Cue, asked: &AskedRequests) -> bool {
        let takes = |group: &RequestGroup, action: ActionId| {
            asked.share_taking(&group.members, action) >= STEP_SHARE
        };
        // Two cues that each bring the other's action are two words for one thing.
        let has_synonym = || self.group.cued.is_some_and(|its| takes(&cue.holders, its));
        (self.words.contains(&cue.word) || has_synonym()) && takes(&self.group, cue.action)
    }

    /// Those that ask for what its words name, and those that forbid it.
    fn opposites(&self, asked: &AskedRequests) -> [RequestGroup; 2] {
        let (against, in_favour): (Vec<_>, Vec<_>) = self
            .group
            .positions()
            .partition(|&at| self.is_forbidden_by(at, asked));
        [
            RequestGroup::new(in_favour, asked),
            RequestGroup {
                forbids: true,
                ..RequestGroup::new(against, asked)
            },
        ]
    }

    /// Whether most of the group's words that the request holds are in a clause that forbids.
    fn is_forbidden_by(&self, at: usize, asked: &AskedRequests) -> bool {
        let request = &asked.all[at];
        let forbidden: FxHashSet<WordId> = PROHIBITION
            .find_iter(&request.logged.text)
            .flat_map(|clause| asked.words_of(clause.as_str()))
            .collect();
        let held = &self.words & &request.different_words();
        2 * held.intersection(&forbidden).count() > held.len()
    }
}
