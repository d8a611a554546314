//! Tells the rows that compression or a branch inserted again from a person repeating themselves.

use rustc_hash::FxHashSet;

use crate::history::logs::event::identity;

/// Rows written in one batch are stamped closer together than this.
const BATCH_SECONDS: f64 = 0.5;

#[derive(Clone)]
struct EarlierRequest {
    text: u64,
    seconds: f64,
    id: u64,
}

/// Copies bear no mark. They replay earlier requests in order, right after a compression or a
/// branch: the first few, then a summary, then the last few.
#[derive(Clone, Default)]
pub struct ReplayedRequests {
    earlier: Vec<EarlierRequest>,
    /// How many ids were given out, the withdrawn ones too.
    made: usize,
    calls: FxHashSet<u64>,
    /// During a replay, how many of the earlier requests it has passed.
    cursor: Option<usize>,
    past_summary: bool,
    archived: bool,
    batch: Option<f64>,
}

impl ReplayedRequests {
    /// The state of a session that starts from a copy of this one.
    pub fn inherited(&self, seconds: f64) -> Self {
        Self {
            cursor: Some(0),
            past_summary: false,
            archived: false,
            batch: Some(seconds),
            ..self.clone()
        }
    }

    /// Called for every row. The first live one after archived ones starts a replay.
    pub fn enter(&mut self, live: bool, seconds: f64) {
        if self.archived && live {
            (self.cursor, self.past_summary, self.batch) = (Some(0), false, Some(seconds));
        }
        self.archived = !live;
    }

    /// Returns the ids of the requests that this shows to be copies. Once a later compression has
    /// archived a replay, nothing marks where it starts but the summary in its middle.
    pub fn summary(&mut self, seconds: f64) -> Vec<u64> {
        let mut copies = Vec::new();
        while let [before @ .., last] = &self.earlier[..]
            && (seconds - last.seconds).abs() < BATCH_SECONDS
            && before.iter().any(|original| original.text == last.text)
        {
            copies.push(last.id);
            self.earlier.pop();
        }
        (self.cursor, self.past_summary, self.batch) =
            (Some(self.cursor.unwrap_or(0)), true, Some(seconds));
        copies
    }

    /// The id of the request that this row copies, or a new one.
    pub fn request(&mut self, session: &str, typed: &str, seconds: f64) -> u64 {
        let text = identity(typed);
        let same = || (0..self.earlier.len()).filter(|&at| self.earlier[at].text == text);
        let in_batch = self
            .batch
            .is_some_and(|batch| (seconds - batch).abs() < BATCH_SECONDS);
        let replayed = |cursor| {
            let mut ahead = same().filter(move |&at| at >= cursor);
            if self.past_summary {
                ahead.next_back()
            } else {
                ahead.next()
            }
        };
        let original = same()
            .find(|&at| self.earlier[at].seconds == seconds)
            .or_else(|| self.cursor.and_then(replayed))
            .or_else(|| if in_batch { same().next_back() } else { None });
        if let Some(at) = original {
            self.cursor = self.cursor.map(|cursor| cursor.max(at + 1));
            return self.earlier[at].id;
        }
        self.made += 1;
        let id = identity((session, self.made, text));
        self.earlier.push(EarlierRequest { text, seconds, id });
        self.cursor = None;
        id
    }

    pub fn is_new_call(&mut self, id: &str, skill: &str) -> bool {
        self.calls.insert(identity((id, skill))) || self.cursor.is_none()
    }
}
