//! Knows a candidate again, after newer logs have changed its requests and perhaps its name.

use std::collections::HashSet;

use anyhow::Result;
use jiff::Timestamp;

use super::Candidate;
use crate::change::{Queue, Status};
use crate::{similar, text};

const PREFIX: &str = "mine:";
const MARKS_KEPT: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    New,
    /// The proposal with this number waits.
    Pending(u64),
    /// Rejected, or approved and not asked for since.
    Settled,
}

/// The proposals that earlier candidates became.
pub struct Earlier(Vec<Known>);

struct Known {
    id: u64,
    status: Status,
    created: Timestamp,
    subject: String,
    marks: Vec<String>,
}

impl Earlier {
    pub fn of(queue: &Queue) -> Result<Self> {
        let mut known = Vec::new();
        for entry in queue.history()? {
            let Some(key) = entry.proposal.key.as_deref().filter(|key| key.starts_with(PREFIX)) else { continue };
            if queue.is_here(&entry)
                && (entry.status != Status::Pending || queue.preview(&entry.id.to_string()).is_ok())
            {
                let mut parts = key[PREFIX.len()..].split(',').map(str::to_owned);
                let subject = parts.next().unwrap_or_default();
                known.push(Known {
                    id: entry.id,
                    status: entry.status,
                    created: entry.created,
                    subject,
                    marks: parts.collect(),
                });
            }
        }
        Ok(Self(known))
    }

    pub fn standing(&self, candidate: &Candidate) -> Standing {
        if self.0.is_empty() {
            return Standing::New;
        }
        let (subject, marks) = (candidate.subject(), candidate.marks().collect::<HashSet<_>>());
        let is_same = |known: &&Known| {
            let shared = known.marks.iter().filter(|mark| marks.contains(*mark)).count();
            known.subject == subject || shared > 0 && 2 * shared >= known.marks.len().min(marks.len())
        };
        let asked_since = |time| candidate.requests.iter().any(|request| request.time > time);
        let standing = |known: &Known| match known.status {
            Status::Pending => Some(Standing::Pending(known.id)),
            Status::Rejected => Some(Standing::Settled),
            Status::Applied if !asked_since(known.created) => Some(Standing::Settled),
            _ => None,
        };
        self.0.iter().rev().filter(is_same).find_map(standing).unwrap_or(Standing::New)
    }
}

impl Candidate<'_> {
    /// The key of its proposal: hashes of its subject and of its requests.
    pub fn key(&self) -> String {
        let mut seen = HashSet::new();
        let marks = self.marks().filter(|mark| seen.insert(mark.clone())).take(MARKS_KEPT);
        format!("{PREFIX}{},{}", self.subject(), marks.collect::<Vec<_>>().join(","))
    }

    fn subject(&self) -> String {
        let mut keywords = self.keywords.clone();
        keywords.sort();
        mark(&keywords.join(" "))
    }

    fn marks(&self) -> impl Iterator<Item = String> {
        self.requests.iter().map(|request| mark(&similar::gist(&request.text)))
    }
}

fn mark(words: &str) -> String {
    text::digest(words)[..10].to_owned()
}
