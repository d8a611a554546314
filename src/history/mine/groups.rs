//! Puts requests into groups: first by their spelling, then by the words that predict what the agent does.
//!
//! Coding requests are long and say several things, so two that ask for the same may share one word.
//! Actions alone do not tell either, since most work ends in a commit. A word and an action together do.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::asked::{ActionId, AskedRequests, STEP_SHARE, WordId};
use crate::base::similar::Corpus;
use crate::history::logs::ActionKind;
use crate::history::usage::{RepeatThreshold, sessions_of};

/// The G² that chance gives one pair of a word and an action in 10,000.
pub const BEYOND_CHANCE: f64 = 15.1;
/// In a request with more topic words than this, no single one says what is wanted.
const CUE_WITHIN_WORDS: usize = 20;
/// A phrase is weaker evidence than a cue, and the name of the day's feature spans a session or two.
const PHRASE_SESSIONS: usize = 3;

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

struct Grouping<'a> {
    asked: &'a AskedRequests<'a>,
    repeats: RepeatThreshold,
    /// Each with the words that most of its members hold.
    groups: Vec<(RequestGroup, FxHashSet<WordId>)>,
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
    if asked.all.iter().any(|request| !request.actions.is_empty()) {
        grouping.follow_cues();
        grouping.add_phrases();
    }
    let sides = grouping
        .groups
        .into_iter()
        .flat_map(|(group, words)| opposites(group, &words, asked));
    sides
        .filter(|group| repeats.met_by(&asked.logged(&group.members)))
        .collect()
}

impl Grouping<'_> {
    fn add(&mut self, group: RequestGroup) {
        if self.repeats.met_by(&self.asked.logged(&group.members)) {
            for at in group.positions() {
                self.is_taken[at] = true;
            }
            let words = self.asked.common_words(&group.members, 0.5);
            self.groups.push((group, words));
        }
    }

    /// A cue is a word after which the agent mostly takes one action, as "conflicts" brings `git fetch`.
    /// It joins the groups that have both, and gathers the requests that spelling left out.
    fn follow_cues(&mut self) {
        let asked = self.asked;
        let mut holders: BTreeMap<WordId, Vec<usize>> = BTreeMap::new();
        for (at, request) in asked
            .all
            .iter()
            .enumerate()
            .filter(|(_, request)| request.words.len() <= CUE_WITHIN_WORDS)
        {
            for word in request.words.iter().collect::<FxHashSet<_>>() {
                holders.entry(*word).or_default().push(at);
            }
        }
        let cues = holders.into_iter().filter_map(|(word, holders)| {
            let holders = RequestGroup::new(holders, asked);
            let shared = asked.shared_actions(&holders.members);
            let step = *shared
                .iter()
                .find(|step| 2 * step.holders >= holders.members.len())?;
            // That "push" brings `git push` shows no habit.
            let tells = !asked
                .naming_words(&shared, holders.members.len())
                .contains(&word);
            (tells && step.strength >= BEYOND_CHANCE).then_some((word, step, holders))
        });
        let mut cues: Vec<_> = cues.collect();
        cues.sort_by(|a, b| b.1.strength.total_cmp(&a.1.strength));
        for (word, step, holders) in cues {
            let is_of_cue = |(group, words): &mut (RequestGroup, FxHashSet<WordId>)| {
                let is_synonym = || {
                    group.cued.is_some_and(|action| {
                        asked.share_taking(&holders.members, action) >= STEP_SHARE
                    })
                };
                (words.contains(&word) || is_synonym())
                    && asked.share_taking(&group.members, step.id) >= STEP_SHARE
            };
            let mut parts: Vec<_> = self
                .groups
                .extract_if(.., is_of_cue)
                .map(|(group, _)| group)
                .collect();
            parts.sort_by_key(|part| std::cmp::Reverse(part.members.len()));
            let loose = holders
                .positions()
                .filter(|&at| !self.is_taken[at] && asked.all[at].took(step.id));
            parts.push(RequestGroup {
                cued: Some(step.id),
                ..RequestGroup::new(loose, asked)
            });
            let mut joined = RequestGroup::default();
            for part in parts {
                joined.absorb(part);
            }
            self.add(joined);
        }
    }

    /// Two words that mostly come together, such as "full ceremony", are a person's own term for something.
    /// It is a piece of work, and not the name of a feature, if it also has a step other than an edit.
    fn add_phrases(&mut self) {
        let asked = self.asked;
        let mut counts: FxHashMap<WordId, usize> = FxHashMap::default();
        let mut holders: FxHashMap<&[WordId], Vec<usize>> = FxHashMap::default();
        for (at, request) in asked.all.iter().enumerate() {
            for word in request.words.iter().collect::<FxHashSet<_>>() {
                *counts.entry(*word).or_default() += 1;
            }
            let pairs: FxHashSet<_> = request
                .words
                .windows(2)
                .filter(|pair| pair[0] != pair[1])
                .collect();
            for pair in pairs {
                holders.entry(pair).or_default().push(at);
            }
        }
        let is_phrase = |(pair, holders): &(&[WordId], Vec<usize>)| {
            holders.len() >= PHRASE_SESSIONS
                && pair.iter().all(|word| 2 * holders.len() >= counts[word])
        };
        let mut phrases: Vec<_> = holders.into_iter().filter(is_phrase).collect();
        phrases.sort_by_key(|(pair, holders)| (std::cmp::Reverse(holders.len()), *pair));
        for (pair, holders) in phrases {
            let uncovered = holders
                .iter()
                .filter(|&&at| !asked.all[at].is_covered())
                .count();
            let group =
                RequestGroup::new(holders.into_iter().filter(|&at| !self.is_taken[at]), asked);
            let shared = asked.shared_actions(&group.members);
            let naming = asked.naming_words(&shared, group.members.len());
            if 2 * group.members.len() >= uncovered
                && sessions_of(&asked.logged(&group.members)) >= PHRASE_SESSIONS
                && shared
                    .iter()
                    .any(|step| step.action.kind != ActionKind::Edit)
                && !pair.iter().all(|word| naming.contains(word))
            {
                self.add(group);
            }
        }
    }
}

/// Those that ask for what the group's `words` name, and those that forbid it.
fn opposites(
    group: RequestGroup,
    words: &FxHashSet<WordId>,
    asked: &AskedRequests,
) -> [RequestGroup; 2] {
    let forbids = |&at: &usize| {
        let clauses = PROHIBITION.find_iter(&asked.all[at].logged.text);
        let forbidden: Vec<WordId> = clauses
            .flat_map(|clause| asked.words_of(clause.as_str()))
            .collect();
        let held = || {
            words
                .iter()
                .filter(|word| asked.all[at].words.contains(word))
        };
        2 * held().filter(|word| forbidden.contains(word)).count() > held().count()
    };
    let (against, in_favour): (Vec<_>, Vec<_>) = group.positions().partition(forbids);
    [
        RequestGroup::new(in_favour, asked),
        RequestGroup {
            forbids: true,
            ..RequestGroup::new(against, asked)
        },
    ]
}
