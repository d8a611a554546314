//! The requests that say something of a person's needs, each with its words and what the agent did for it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::similar;
use crate::history::logs::{
    Action, ActionKind, History, LoggedRequest, RequestSender, TurnEnding, command_name,
};

/// A step is an action taken for at least this many requests, and this share of the group…
const STEP_REQUESTS: usize = 3;
pub const STEP_SHARE: f64 = 0.3;
/// …at this many times its rate among the other requests.
const STEP_LIFT: f64 = 2.0;

pub type WordId = u32;
pub type ActionId = u32;

pub struct AskedRequest<'a> {
    pub logged: &'a LoggedRequest,
    /// The stems of its topic words, in order.
    pub words: Vec<WordId>,
    /// Its length, pasted material aside.
    pub chars: usize,
    /// With what was done for the "yes, go on" after it.
    pub actions: Vec<(ActionId, &'a Action)>,
    pub opens_session: bool,
    /// What was typed just before and after it in its session.
    pub before: Option<&'a LoggedRequest>,
    pub after: Option<&'a LoggedRequest>,
}

/// An action that marks a group of requests out from the rest.
#[derive(Clone, Copy)]
pub struct SharedAction<'a> {
    pub id: ActionId,
    pub action: &'a Action,
    /// For how many of the group it was taken.
    pub holders: usize,
    /// The log-likelihood ratio (G²) against chance. Repeats within a session count once.
    pub strength: f64,
}

/// A group is a list of positions in `all`.
#[derive(Default)]
pub struct AskedRequests<'a> {
    /// Oldest first.
    pub all: Vec<AskedRequest<'a>>,
    stems: FxHashMap<String, WordId>,
    action_ids: FxHashMap<(ActionKind, &'a str), ActionId>,
    /// For how many requests each action was taken.
    action_counts: FxHashMap<ActionId, usize>,
}

impl<'a> AskedRequests<'a> {
    pub fn of(history: &'a History) -> Self {
        let mut sessions: FxHashMap<&str, Vec<&LoggedRequest>> = FxHashMap::default();
        for request in &history.requests {
            sessions.entry(&request.session).or_default().push(request);
        }
        let mut asked = Self::default();
        let mut known = FxHashMap::default();
        for request in &history.requests {
            if let Some(session) = sessions.remove(&*request.session) {
                asked.add_session(&session, &mut known);
            }
        }
        asked.all.sort_by_key(|request| request.logged.time);
        for (id, _) in asked.all.iter().flat_map(|request| &request.actions) {
            *asked.action_counts.entry(*id).or_default() += 1;
        }
        asked
    }

    fn add_session(
        &mut self,
        session: &[&'a LoggedRequest],
        known: &mut FxHashMap<String, Option<WordId>>,
    ) {
        // Whether the last of `all` is what the session is still working on.
        let mut is_open = false;
        for (at, &logged) in session.iter().enumerate() {
            // A person who talks to the agent through an editor seldom stops after one request.
            let is_scripted = logged.sender == RequestSender::Script
                || logged.sender == RequestSender::Sdk && session.len() == 1;
            if is_scripted || command_name(&logged.text).is_some() {
                is_open = false;
                continue;
            }
            let normalized = similar::normalize(&logged.text);
            if !similar::is_chatter(&normalized) {
                let replaced = self
                    .all
                    .pop_if(|last| is_open && is_resend(last.logged, logged));
                let words = similar::split(&normalized).into_iter();
                let words = words
                    .filter_map(|word| {
                        *known
                            .entry(word)
                            .or_insert_with_key(|word| self.intern(word))
                    })
                    .collect();
                self.all.push(AskedRequest {
                    logged,
                    words,
                    chars: normalized.chars().count(),
                    actions: Vec::new(),
                    opens_session: logged.opens_session
                        || replaced.is_some_and(|first| first.opens_session),
                    before: session[..at].last().copied(),
                    after: session.get(at + 1).copied(),
                });
                is_open = true;
            }
            let Some(request) = self.all.last_mut().filter(|_| is_open) else {
                continue;
            };
            for action in &logged.actions {
                let next = self.action_ids.len() as ActionId;
                let id = *self
                    .action_ids
                    .entry((action.kind, &action.name))
                    .or_insert(next);
                if !request.took(id) {
                    request.actions.push((id, action));
                }
            }
        }
    }

    fn intern(&mut self, word: &str) -> Option<WordId> {
        let stem = similar::topic_stem(word).filter(|_| !similar::is_chatter(word))?;
        let next = self.stems.len() as WordId;
        Some(*self.stems.entry(stem).or_insert(next))
    }

    /// The topic words of `text` that any request holds.
    pub fn words_of(&self, text: &str) -> Vec<WordId> {
        similar::split(text)
            .iter()
            .filter_map(|word| self.stems.get(&similar::topic_stem(word)?))
            .copied()
            .collect()
    }

    pub fn logged(&self, group: &[usize]) -> Vec<&'a LoggedRequest> {
        group.iter().map(|&at| self.all[at].logged).collect()
    }

    /// The words that more than `share` of the group hold.
    pub fn common_words(&self, group: &[usize], share: f64) -> FxHashSet<WordId> {
        let mut counts: FxHashMap<WordId, usize> = FxHashMap::default();
        for word in group
            .iter()
            .flat_map(|&at| self.all[at].words.iter().collect::<FxHashSet<_>>())
        {
            *counts.entry(*word).or_default() += 1;
        }
        counts
            .into_iter()
            .filter(|&(_, count)| count as f64 > share * group.len() as f64)
            .map(|(word, _)| word)
            .collect()
    }

    /// The share of the group for which the action was taken.
    pub fn share_taking(&self, group: &[usize], action: ActionId) -> f64 {
        group
            .iter()
            .filter(|&&at| self.all[at].took(action))
            .count() as f64
            / group.len() as f64
    }

    /// The group's steps, the strongest first.
    pub fn shared_actions(&self, group: &[usize]) -> Vec<SharedAction<'a>> {
        let mut holders: FxHashMap<ActionId, (&Action, Vec<&str>)> = FxHashMap::default();
        for request in group.iter().map(|&at| &self.all[at]) {
            for &(id, action) in &request.actions {
                holders
                    .entry(id)
                    .or_insert((action, Vec::new()))
                    .1
                    .push(&request.logged.session);
            }
        }
        let size = group.len() as f64;
        let total = self.all.len() as f64;
        let shared = holders.into_iter().filter_map(|(id, (action, sessions))| {
            let inside = sessions.len() as f64;
            let everywhere = self.action_counts[&id] as f64;
            let usual = (everywhere - inside) / (total - size).max(1.0);
            (sessions.len() >= STEP_REQUESTS && inside / size >= STEP_SHARE.max(STEP_LIFT * usual))
                .then(|| {
                    let independent =
                        sessions.iter().collect::<FxHashSet<_>>().len() as f64 / inside;
                    let strength =
                        independent * log_likelihood_ratio(inside, size, everywhere, total);
                    SharedAction {
                        id,
                        action,
                        holders: sessions.len(),
                        strength,
                    }
                })
        });
        let mut shared: Vec<_> = shared.collect();
        shared.sort_by(|a, b| b.strength.total_cmp(&a.strength).then(a.id.cmp(&b.id)));
        shared
    }

    /// The words that merely name what the agent did for most of a group, as "push" names `git push`.
    pub fn naming_words(&self, shared: &[SharedAction], size: usize) -> FxHashSet<WordId> {
        let usual = shared
            .iter()
            .filter(|step| 2 * step.holders > size && step.action.kind != ActionKind::Edit);
        usual
            .flat_map(|step| self.words_of(&step.action.name.replace('_', " ")))
            .collect()
    }
}

impl AskedRequest<'_> {
    pub fn took(&self, action: ActionId) -> bool {
        self.actions.iter().any(|(id, _)| *id == action)
    }

    pub fn is_covered(&self) -> bool {
        !self.logged.skills.is_empty()
    }
}

/// Whether `next` is `first` over again, corrected.
fn is_resend(first: &LoggedRequest, next: &LoggedRequest) -> bool {
    match first.ending {
        TurnEnding::Answered => false,
        // With no sign that it was taken back, the texts have to show the edit.
        TurnEnding::Unanswered => {
            let same = first
                .text
                .bytes()
                .zip(next.text.bytes())
                .take_while(|(a, b)| a == b)
                .count();
            first.text != next.text && 2 * same >= first.text.len()
        }
        TurnEnding::Interrupted => {
            let [a, b] = [first, next].map(|request| {
                similar::split(&request.text)
                    .into_iter()
                    .collect::<FxHashSet<_>>()
            });
            let shared = a.intersection(&b).count();
            2 * shared >= a.len().max(b.len()) || shared == a.len()
        }
    }
}

/// Dunning's G² for `both` of `total` having two traits, which `one` and `other` have in all.
fn log_likelihood_ratio(both: f64, one: f64, other: f64, total: f64) -> f64 {
    let cells = [
        (both, one * other),
        (one - both, one * (total - other)),
        (other - both, (total - one) * other),
        (total - one - other + both, (total - one) * (total - other)),
    ];
    2.0 * cells
        .iter()
        .filter(|cell| cell.0 > 0.0)
        .map(|(seen, expected)| seen * (seen * total / expected).ln())
        .sum::<f64>()
}
