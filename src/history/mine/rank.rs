//! How much a group of requests is worth writing down.

use std::collections::BTreeMap;

use super::asked::{AskedRequests, SharedAction};
use super::groups::RequestGroup;
use crate::base::similar::TopicWords;
use crate::history::logs::{History, LoggedRequest, command_name};
use crate::history::usage::sessions_of;

/// Each session counts for this much, and for one more with each `CHARS_A_POINT` that had to be typed.
const SESSION_POINTS: f64 = 2.0;
const CHARS_A_POINT: f64 = 50.0;
/// Past this length a request is mostly about the day's work.
const MOST_CHARS: usize = 200;
/// What is left of a group's worth where writing it down would add little. It is listed all the same.
pub const DEMOTED: f64 = 0.1;

/// In the units of a step's strength, so that one telling step outweighs several sessions.
pub fn worth(group: &[usize], shared: &[SharedAction], asked: &AskedRequests) -> f64 {
    let typing = median_chars(group, asked).min(MOST_CHARS) as f64 / CHARS_A_POINT;
    let sessions = sessions_of(&asked.logged(group)) as f64;
    let worth =
        shared.first().map_or(0.0, |step| step.strength) + sessions * (SESSION_POINTS + typing);
    // The agent gets "commit and push" right as it is.
    let naming = asked.naming_words(shared, group.len());
    let literal = group
        .iter()
        .filter(|&&at| asked.all[at].words.iter().all(|word| naming.contains(word)))
        .count();
    let has_no_topic = asked.common_words(group, 0.5).is_empty();
    if 2 * literal >= group.len() || has_no_topic {
        DEMOTED * worth
    } else {
        worth
    }
}

pub fn median_chars(group: &[usize], asked: &AskedRequests) -> usize {
    let mut lengths: Vec<usize> = group.iter().map(|&at| asked.all[at].chars).collect();
    *lengths.select_nth_unstable(group.len() / 2).1
}

/// The requests that each skill or slash command served, oldest first.
pub struct ServedRequests<'a>(BTreeMap<&'a str, Vec<&'a LoggedRequest>>);

impl<'a> ServedRequests<'a> {
    pub fn of(history: &'a History) -> Self {
        let mut served: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for request in &history.requests {
            if let Some(name) = request
                .skills
                .first()
                .map(|skill| &**skill)
                .or(command_name(&request.text))
            {
                served.entry(name).or_default().push(request);
            }
        }
        Self(served)
    }

    /// The skill or command that does the group's work, and came into use as its requests stopped.
    pub fn successor(
        &self,
        group: &RequestGroup,
        keywords: &[String],
        shared: &[SharedAction],
        asked: &AskedRequests,
    ) -> Option<&'a str> {
        let last_asked = group
            .members
            .iter()
            .map(|&at| asked.all[at].logged.time)
            .max()?;
        let topic = TopicWords::of(&keywords.join(" "));
        let covered = asked.logged(&group.covered);
        let takes_the_steps = |request: &&&LoggedRequest| {
            let takes = |step: &&SharedAction| {
                request
                    .actions
                    .iter()
                    .any(|action| action.name == step.action.name)
            };
            shared.len() > 1
                && takes(&&shared[0])
                && 2 * shared.iter().filter(takes).count() > shared.len()
        };
        let succeeds = |name: &str, uses: &[&LoggedRequest]| {
            let later = &uses[uses.partition_point(|request| request.time <= last_asked)..];
            let is_named_for_it = || {
                let name = TopicWords::of(name.rsplit(':').next().unwrap_or(name));
                name.count() > 0 && 2 * name.shared(&topic) > name.count()
            };
            2 * later.len() > uses.len()
                && (covered.iter().any(|request| {
                    request.time > last_asked && request.skills.iter().any(|skill| **skill == *name)
                }) || is_named_for_it()
                    || 2 * later.iter().filter(takes_the_steps).count() > later.len())
        };
        self.0
            .iter()
            .find(|(name, uses)| succeeds(name, uses))
            .map(|(name, _)| *name)
    }
}
