//! Knows a candidate again, after newer logs have changed its requests and perhaps its name.

use std::cell::OnceCell;
use std::collections::HashSet;

use anyhow::Result;

use crate::base::{similar, text};
use crate::history::logs::{History, LoggedRequest};
use crate::history::mine::Candidate;
use crate::upkeep::change::{ProposalQueue, ProposalStatus, QueuedProposal};

const PREFIX: &str = "mine:";
/// Starts the topic of a candidate that a model found.
const BY_MODEL: &str = "model-";
const HASHES_KEPT: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum CandidateStanding {
    New,
    /// The proposal with this number waits.
    Pending(u64),
    /// Rejected, or approved and not asked for since.
    Settled,
}

/// The proposals that earlier candidates became.
pub struct EarlierProposals<'a> {
    entries: Vec<QueuedProposal>,
    history: &'a History,
    /// The hashes of all its requests, which are seldom needed.
    logged: OnceCell<HashSet<String>>,
}

impl<'a> EarlierProposals<'a> {
    pub fn of(queue: &ProposalQueue, history: &'a History) -> Result<Self> {
        let mut entries = queue.history()?;
        entries.retain(|entry| {
            let holds = || {
                entry.status != ProposalStatus::Pending
                    || queue.preview(&entry.id.to_string()).is_ok()
            };
            stored_hashes(entry).is_some() && queue.is_here(entry) && holds()
        });
        Ok(Self {
            entries,
            history,
            logged: OnceCell::new(),
        })
    }

    pub fn standing(&self, candidate: &Candidate) -> CandidateStanding {
        for entry in self.made_for(candidate).into_iter().rev() {
            let mut requests = candidate.requests.iter();
            let was_asked_since = requests.any(|request| request.time > entry.created);
            match entry.status {
                ProposalStatus::Pending if !gives_way(entry, candidate) => {
                    return CandidateStanding::Pending(entry.id);
                }
                ProposalStatus::Rejected => return CandidateStanding::Settled,
                ProposalStatus::Applied if !was_asked_since => return CandidateStanding::Settled,
                _ => {}
            }
        }
        CandidateStanding::New
    }

    /// The ids of the waiting outlines that a model's draft for the candidate replaces.
    pub fn outlines_of(&self, candidate: &Candidate) -> Vec<u64> {
        let mut entries = self.made_for(candidate);
        entries.retain(|entry| gives_way(entry, candidate));
        entries.iter().map(|entry| entry.id).collect()
    }

    /// Those with half of the candidate's requests, or failing that with its topic. Oldest first.
    fn made_for(&self, candidate: &Candidate) -> Vec<&QueuedProposal> {
        if self.entries.is_empty() {
            return Vec::new();
        }
        let requests: HashSet<String> = request_hashes(candidate).collect();
        let shares_half = |entry: &&QueuedProposal| {
            let theirs = stored_requests(entry);
            let shared = theirs
                .iter()
                .filter(|hash| requests.contains(**hash))
                .count();
            shared > 0 && 2 * shared >= theirs.len().min(requests.len())
        };
        let sharing: Vec<_> = self.entries.iter().filter(shares_half).collect();
        if !sharing.is_empty() {
            return sharing;
        }
        let topic = topic_hash(candidate);
        let has_topic = |entry: &&QueuedProposal| {
            stored_hashes(entry).is_some_and(|(its_topic, _)| its_topic == topic)
                && !self.is_for_others(entry, &requests)
        };
        self.entries.iter().filter(has_topic).collect()
    }

    /// Whether the logs still have requests that `entry` was made for, and none is among `requests`.
    fn is_for_others(&self, entry: &QueuedProposal, requests: &HashSet<String>) -> bool {
        let theirs = stored_requests(entry);
        if theirs.iter().any(|hash| requests.contains(*hash)) {
            return false;
        }
        let hash_all = || self.history.requests.iter().map(request_hash).collect();
        let logged = self.logged.get_or_init(hash_all);
        theirs.iter().any(|hash| logged.contains(*hash))
    }
}

/// An offline proposal that nobody has edited gives way to a model's.
fn gives_way(entry: &QueuedProposal, candidate: &Candidate) -> bool {
    let is_offline = stored_hashes(entry).is_some_and(|(topic, _)| !topic.starts_with(BY_MODEL));
    let is_untouched = entry.status == ProposalStatus::Pending && !entry.was_edited();
    candidate.description.is_some() && is_offline && is_untouched
}

/// The key of a candidate's proposal: hashes of its topic and of its requests.
pub fn key(candidate: &Candidate) -> String {
    let mut seen = HashSet::new();
    let hashes = request_hashes(candidate)
        .filter(|hash| seen.insert(hash.clone()))
        .take(HASHES_KEPT);
    format!(
        "{PREFIX}{},{}",
        topic_hash(candidate),
        hashes.collect::<Vec<_>>().join(",")
    )
}

fn stored_hashes(entry: &QueuedProposal) -> Option<(&str, &str)> {
    entry
        .proposal
        .key
        .as_deref()?
        .strip_prefix(PREFIX)?
        .split_once(',')
}

fn stored_requests(entry: &QueuedProposal) -> Vec<&str> {
    let hashes = stored_hashes(entry).into_iter();
    hashes
        .flat_map(|(_, requests)| requests.split(','))
        .collect()
}

fn topic_hash(candidate: &Candidate) -> String {
    let mut keywords = candidate.keywords.clone();
    keywords.sort();
    let finder = if candidate.description.is_some() {
        BY_MODEL
    } else {
        ""
    };
    format!("{finder}{}", hash(&keywords.join(" ")))
}

fn request_hashes(candidate: &Candidate) -> impl Iterator<Item = String> {
    candidate
        .requests
        .iter()
        .map(|request| request_hash(request))
}

fn request_hash(request: &LoggedRequest) -> String {
    let own_words = similar::normalize(&request.text);
    // A bare link or a paste has none.
    if own_words.is_empty() {
        hash(request.text.trim())
    } else {
        hash(&own_words)
    }
}

fn hash(words: &str) -> String {
    text::digest(words)[..10].to_owned()
}
