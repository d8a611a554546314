//! Knows a candidate again, after newer logs have changed its requests and perhaps its name.

use std::collections::HashSet;

use anyhow::Result;

use crate::base::{similar, text};
use crate::history::mine::Candidate;
use crate::upkeep::change::{ProposalQueue, ProposalStatus, QueuedProposal};

const PREFIX: &str = "mine:";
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
pub struct EarlierProposals(Vec<QueuedProposal>);

impl EarlierProposals {
    pub fn of(queue: &ProposalQueue) -> Result<Self> {
        let mut entries = queue.history()?;
        entries.retain(|entry| {
            let holds = || {
                entry.status != ProposalStatus::Pending
                    || queue.preview(&entry.id.to_string()).is_ok()
            };
            stored_hashes(entry).is_some() && queue.is_here(entry) && holds()
        });
        Ok(Self(entries))
    }

    pub fn standing(&self, candidate: &Candidate) -> CandidateStanding {
        if self.0.is_empty() {
            return CandidateStanding::New;
        }
        let topic = topic_hash(candidate);
        let requests = request_hashes(candidate).collect::<HashSet<_>>();
        let standing = |entry: &QueuedProposal| {
            let (its_topic, theirs) = stored_hashes(entry)?;
            let shared = theirs
                .split(',')
                .filter(|hash| requests.contains(*hash))
                .count();
            let is_same = its_topic == topic
                || shared > 0 && 2 * shared >= theirs.split(',').count().min(requests.len());
            let asked_since = || {
                candidate
                    .requests
                    .iter()
                    .any(|request| request.time > entry.created)
            };
            match is_same.then_some(entry.status)? {
                ProposalStatus::Pending => Some(CandidateStanding::Pending(entry.id)),
                ProposalStatus::Rejected => Some(CandidateStanding::Settled),
                ProposalStatus::Applied if !asked_since() => Some(CandidateStanding::Settled),
                _ => None,
            }
        };
        self.0
            .iter()
            .rev()
            .find_map(standing)
            .unwrap_or(CandidateStanding::New)
    }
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

fn topic_hash(candidate: &Candidate) -> String {
    let mut keywords = candidate.keywords.clone();
    keywords.sort();
    hash(&keywords.join(" "))
}

fn request_hashes(candidate: &Candidate) -> impl Iterator<Item = String> {
    candidate
        .requests
        .iter()
        .map(|request| hash(&similar::normalize(&request.text)))
}

fn hash(words: &str) -> String {
    text::digest(words)[..10].to_owned()
}
