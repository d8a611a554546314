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

/// What of a request must be mere assent, such as "yes, go on", for it to be left out.
#[derive(Clone, Copy)]
pub enum Chatter {
    /// All of it. A reader can tell what a bare link or a pasted error asks for.
    AsTyped,
    /// Its own words, which are all that spelling can go by.
    WithoutPastes,
}

pub struct AskedRequest<'a> {
    pub logged: &'a LoggedRequest,
    /// The stems of its topic words, in order.
    pub words: Vec<WordId>,
    /// Its length, pasted material aside.
    pub chars: usize,
    /// With what was done for the "yes, go on" after it.
    pub actions: Vec<TakenAction<'a>>,
    pub opens_session: bool,
}

pub struct TakenAction<'a> {
    /// The same for all actions of one kind and name.
    pub id: ActionId,
    pub action: &'a Action,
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

/// The requests of a group for which one action was taken.
struct ActionHolders<'a> {
    action: &'a Action,
    requests: usize,
    sessions: FxHashSet<&'a str>,
}

/// A group is a list of positions in `all`.
#[derive(Default)]
pub struct AskedRequests<'a> {
    /// Oldest first.
    pub all: Vec<AskedRequest<'a>>,
    stems: FxHashMap<String, WordId>,
    /// Each word met so far, so that it is stemmed once. `None` if it says nothing of a topic.
    spellings: FxHashMap<String, Option<WordId>>,
    action_ids: FxHashMap<(ActionKind, &'a str), ActionId>,
    /// For how many requests each action was taken.
    action_counts: FxHashMap<ActionId, usize>,
}

impl<'a> AskedRequests<'a> {
    pub fn of(history: &'a History, chatter: Chatter) -> Self {
        let mut sessions: FxHashMap<&str, Vec<&LoggedRequest>> = FxHashMap::default();
        for request in &history.requests {
            sessions.entry(&request.session).or_default().push(request);
        }
        let mut asked = Self::default();
        for request in &history.requests {
            if let Some(session) = sessions.remove(&*request.session) {
                asked.add_session(&session, chatter);
            }
        }
        asked.all.sort_by_key(|request| request.logged.time);
        for taken in asked.all.iter().flat_map(|request| &request.actions) {
            *asked.action_counts.entry(taken.id).or_default() += 1;
        }
        asked
    }

    fn add_session(&mut self, session: &[&'a LoggedRequest], chatter: Chatter) {
        // What the session is still working on.
        let mut open: Option<AskedRequest<'a>> = None;
        for &logged in session {
            // A person who talks to the agent through an editor seldom stops after one request.
            let is_scripted = logged.sender == RequestSender::Script
                || logged.sender == RequestSender::Sdk && session.len() == 1;
            if is_scripted || command_name(&logged.text).is_some() {
                self.all.extend(open.take());
                continue;
            }
            let normalized = similar::normalize(&logged.text);
            let is_chatter = match chatter {
                Chatter::AsTyped => similar::is_chatter(&logged.text),
                Chatter::WithoutPastes => similar::is_chatter(&normalized),
            };
            if !is_chatter {
                let replaced = open.take_if(|last| is_resend(last.logged, logged));
                self.all.extend(open.take());
                open = Some(AskedRequest {
                    logged,
                    words: self.number_words(&normalized),
                    chars: normalized.chars().count(),
                    actions: Vec::new(),
                    opens_session: logged.opens_session
                        || replaced.is_some_and(|first| first.opens_session),
                });
            }
            let Some(request) = &mut open else {
                continue;
            };
            for action in &logged.actions {
                let id = self.number_action(action);
                if !request.took(id) {
                    request.actions.push(TakenAction { id, action });
                }
            }
        }
        self.all.extend(open);
    }

    fn number_action(&mut self, action: &'a Action) -> ActionId {
        let next = self.action_ids.len() as ActionId;
        let key = (action.kind, action.name.as_str());
        *self.action_ids.entry(key).or_insert(next)
    }

    fn number_words(&mut self, normalized: &str) -> Vec<WordId> {
        let mut ids = Vec::new();
        for word in similar::split(normalized) {
            let id = self.spellings.entry(word).or_insert_with_key(|word| {
                if similar::is_chatter(word) {
                    return None;
                }
                let next = self.stems.len() as WordId;
                Some(*self.stems.entry(similar::topic_stem(word)?).or_insert(next))
            });
            ids.extend(*id);
        }
        ids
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
        for &at in group {
            for word in self.all[at].different_words() {
                *counts.entry(word).or_default() += 1;
            }
        }
        counts.retain(|_, count| *count as f64 > share * group.len() as f64);
        counts.into_keys().collect()
    }

    /// The share of the group for which the action was taken.
    pub fn share_taking(&self, group: &[usize], action: ActionId) -> f64 {
        let takers = group.iter().filter(|&&at| self.all[at].took(action));
        takers.count() as f64 / group.len() as f64
    }

    /// The group's steps, the strongest first.
    pub fn shared_actions(&self, group: &[usize]) -> Vec<SharedAction<'a>> {
        let size = group.len() as f64;
        let total = self.all.len() as f64;
        let mut shared = Vec::new();
        for (id, holders) in self.holders(group) {
            let inside = holders.requests as f64;
            let everywhere = self.action_counts[&id] as f64;
            let usual = (everywhere - inside) / (total - size).max(1.0);
            let least_share = STEP_SHARE.max(STEP_LIFT * usual);
            if holders.requests < STEP_REQUESTS || inside / size < least_share {
                continue;
            }
            let independent = holders.sessions.len() as f64 / inside;
            shared.push(SharedAction {
                id,
                action: holders.action,
                holders: holders.requests,
                strength: independent * log_likelihood_ratio(inside, size, everywhere, total),
            });
        }
        shared.sort_by(|a, b| b.strength.total_cmp(&a.strength).then(a.id.cmp(&b.id)));
        shared
    }

    fn holders(&self, group: &[usize]) -> FxHashMap<ActionId, ActionHolders<'a>> {
        let mut all = FxHashMap::default();
        for &at in group {
            let request = &self.all[at];
            for taken in &request.actions {
                let holders = all.entry(taken.id).or_insert_with(|| ActionHolders {
                    action: taken.action,
                    requests: 0,
                    sessions: FxHashSet::default(),
                });
                holders.requests += 1;
                holders.sessions.insert(&*request.logged.session);
            }
        }
        all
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
        self.place_of(action).is_some()
    }

    /// Where the action lies among its `actions`.
    pub fn place_of(&self, action: ActionId) -> Option<usize> {
        self.actions.iter().position(|taken| taken.id == action)
    }

    pub fn different_words(&self) -> FxHashSet<WordId> {
        self.words.iter().copied().collect()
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
            let pairs = first.text.bytes().zip(next.text.bytes());
            let same_start = pairs.take_while(|(a, b)| a == b).count();
            first.text != next.text && 2 * same_start >= first.text.len()
        }
        TurnEnding::Interrupted => {
            let before = FxHashSet::from_iter(similar::split(&first.text));
            let after = FxHashSet::from_iter(similar::split(&next.text));
            let shared = before.intersection(&after).count();
            2 * shared >= before.len().max(after.len()) || shared == before.len()
        }
    }
}

/// Dunning's G² for `both` of `total` having two traits, which `one` and `other` have in all.
fn log_likelihood_ratio(both: f64, one: f64, other: f64, total: f64) -> f64 {
    let cell = |seen: f64, row: f64, column: f64| {
        if seen > 0.0 {
            seen * (seen * total / (row * column)).ln()
        } else {
            0.0
        }
    };
    let neither = total - one - other + both;
    2.0 * (cell(both, one, other)
        + cell(one - both, one, total - other)
        + cell(other - both, total - one, other)
        + cell(neither, total - one, total - other))
}
