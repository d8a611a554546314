//! Puts events together: each request once, with the skills that loaded for it.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::action::Action;
use super::calls::CallCounter;
use super::event::{EventOrigin, LogEvent};
use super::history::{History, KeptText, LoggedRequest, LoggedSession, SkillLoad};
use super::remembered;
use crate::base::text;

const SAMPLE_MONTHS: usize = 6;
const SAMPLE_A_MONTH: usize = 500;
const SAMPLE_BYTES: usize = 600;
const STEPS_KEPT: usize = 200;
/// Longer than is shown, so that a secret which the cut goes through is cut off again later.
const STEP_CHARS: usize = 1_000;
const ACTIONS_KEPT: usize = 60;

/// A session while it is being read. Requests are known by their number.
struct SessionThread {
    session: LoggedSession,
    /// When each request was made, to place what a subagent did meanwhile.
    turns: Vec<(Timestamp, u32)>,
    /// Whether the current request is a copy, whose steps have been counted.
    copying: bool,
    /// Whether anything has been asked or done yet.
    started: bool,
}

struct PendingLoad {
    skill: Arc<str>,
    thread: usize,
    time: Timestamp,
    /// `None` for a subagent's, whose file may be read before its parent's.
    request: Option<u32>,
}

#[derive(Default)]
pub struct HistoryCollector {
    keep: KeptText,
    start: Option<Timestamp>,
    threads: Vec<SessionThread>,
    thread_numbers: FxHashMap<Arc<str>, usize>,
    current: usize,
    numbers: FxHashMap<u64, u32>,
    /// The thread that each request belongs to.
    owners: Vec<u32>,
    /// Each copy of a request, and the thread that it is in.
    copies: Vec<(u32, u32)>,
    withdrawn: FxHashSet<u32>,
    kept: FxHashMap<u32, LoggedRequest>,
    loads: Vec<PendingLoad>,
    names: FxHashSet<Arc<str>>,
    actions: FxHashSet<Arc<Action>>,
    calls: CallCounter,
    parts_used: BTreeMap<String, Timestamp>,
    first_offered: BTreeMap<String, Timestamp>,
}

impl HistoryCollector {
    pub fn new(keep: KeptText, start: Option<Timestamp>) -> Self {
        Self {
            keep,
            start,
            ..Self::default()
        }
    }

    pub fn accept(&mut self, origin: &EventOrigin, event: LogEvent) {
        if matches!(event, LogEvent::EndOfFile) {
            return self.calls.end_file();
        }
        if self.start.is_some_and(|start| origin.time < start) {
            return;
        }
        let at = self.enter(origin);
        let open = if origin.delegated {
            None
        } else {
            self.threads[at].turns.last().map(|turn| turn.1)
        };
        match event {
            LogEvent::Call(call) => self.calls.call(origin, call),
            LogEvent::Compacted => self.calls.compaction(origin),
            LogEvent::Used(name) => remembered::note(&mut self.parts_used, &name, origin.time),
            LogEvent::Offered(names) => {
                for name in names {
                    let first = self.first_offered.entry(name).or_insert(origin.time);
                    *first = origin.time.min(*first);
                }
            }
            LogEvent::Activity | LogEvent::EndOfFile => {}
            LogEvent::Request { id, text } => self.request(at, origin, id, text),
            LogEvent::Withdrawn(id) => {
                if let Some(&number) = self.numbers.get(&id) {
                    self.kept.remove(&number);
                    self.withdrawn.insert(number);
                }
            }
            LogEvent::Load(name) => {
                let skill: Arc<str> = text::nfc(name.trim().trim_start_matches('/')).into();
                let skill = self.names.get(&skill).cloned().unwrap_or(skill);
                if !skill.is_empty() {
                    self.names.insert(skill.clone());
                    self.calls.load(origin, skill.clone());
                    self.loads.push(PendingLoad {
                        skill,
                        thread: at,
                        time: origin.time,
                        request: open,
                    });
                }
            }
            LogEvent::Ended(_) | LogEvent::Step { .. } if self.threads[at].copying => {}
            LogEvent::Ended(ending) => {
                if let Some(request) = open.and_then(|number| self.kept.get_mut(&number)) {
                    request.ending = ending;
                }
            }
            LogEvent::Step { line, actions } => {
                self.threads[at].started |= !origin.delegated;
                let Some(request) = open.and_then(|number| self.kept.get_mut(&number)) else {
                    return;
                };
                request.tool_calls += 1;
                if let Some(line) = line
                    && request.steps.len() < STEPS_KEPT
                {
                    request.steps.push(text::clip(&line, STEP_CHARS));
                }
                for action in actions {
                    if request.actions.len() < ACTIONS_KEPT
                        && !request.actions.iter().any(|known| **known == action)
                    {
                        let shared = self
                            .actions
                            .get(&action)
                            .cloned()
                            .unwrap_or_else(|| Arc::new(action));
                        self.actions.insert(shared.clone());
                        request.actions.push(shared);
                    }
                }
            }
        }
    }

    fn enter(&mut self, origin: &EventOrigin) -> usize {
        if self
            .threads
            .get(self.current)
            .is_none_or(|thread| *thread.session.id != *origin.session)
        {
            let id = origin.session.clone();
            self.current = *self
                .thread_numbers
                .entry(id.clone())
                .or_insert(self.threads.len());
            if self.current == self.threads.len() {
                let session = LoggedSession {
                    id,
                    agent: origin.agent,
                    project: Arc::default(),
                    first: origin.time,
                    last: origin.time,
                };
                self.threads.push(SessionThread {
                    session,
                    turns: Vec::new(),
                    copying: false,
                    started: false,
                });
            }
        }
        let session = &mut self.threads[self.current].session;
        session.first = session.first.min(origin.time);
        session.last = session.last.max(origin.time);
        // A subagent may work in a folder of its own.
        if session.project.is_empty() && !origin.delegated {
            session.project = origin.project.clone();
        }
        self.current
    }

    fn request(&mut self, at: usize, origin: &EventOrigin, id: u64, mut text: String) {
        let EventOrigin { time, sender, .. } = *origin;
        if text.trim().is_empty() {
            return;
        }
        let next = self.owners.len() as u32;
        let number = *self.numbers.entry(id).or_insert(next);
        let thread = &mut self.threads[at];
        let opens_session = !std::mem::replace(&mut thread.started, true);
        thread.turns.push((time, number));
        thread.copying = number != next;
        if thread.copying {
            if let Some(original) = self.kept.get_mut(&number) {
                original.time = original.time.min(time);
            }
            return self.copies.push((number, at as u32));
        }
        self.owners.push(at as u32);
        let session = thread.session.id.clone();
        if self.keep == KeptText::Sample {
            text = text[..text.floor_char_boundary(SAMPLE_BYTES)].to_owned();
            if self.kept.len() >= 2 * SAMPLE_A_MONTH * SAMPLE_MONTHS {
                self.thin();
            }
        }
        if self.keep != KeptText::Counts {
            self.kept.insert(
                number,
                LoggedRequest {
                    text,
                    session,
                    time,
                    sender,
                    opens_session,
                    ..LoggedRequest::default()
                },
            );
        }
    }

    fn thin(&mut self) {
        let mut all: Vec<(u32, LoggedRequest)> = self.kept.drain().collect();
        all.sort_by_key(|(number, request)| std::cmp::Reverse((request.time, *number)));
        let mut months: BTreeMap<String, usize> = BTreeMap::new();
        self.kept.extend(all.into_iter().filter(|(_, request)| {
            let count = months.entry(request.month()).or_default();
            *count += 1;
            *count <= SAMPLE_A_MONTH && months.len() <= SAMPLE_MONTHS
        }));
    }

    pub fn finish(mut self) -> History {
        if self.keep == KeptText::Sample {
            self.thin();
        }
        // A copy bears no mark, but the original is in the session that began, or else ended, first.
        let span = |at: u32| {
            (
                self.threads[at as usize].session.first,
                self.threads[at as usize].session.last,
            )
        };
        for &(number, other) in &self.copies {
            let owner = &mut self.owners[number as usize];
            if span(other) < span(*owner) {
                *owner = other;
            }
        }
        for thread in &mut self.threads {
            thread.turns.sort_by_key(|turn| turn.0);
        }
        let loads = self.place_loads();
        let mut kept: Vec<(u32, LoggedRequest)> = self.kept.into_iter().collect();
        kept.sort_by_key(|(number, request)| (request.time, *number));
        let owner = |number: u32| {
            self.threads[self.owners[number as usize] as usize]
                .session
                .id
                .clone()
        };
        let requests = kept
            .into_iter()
            .map(|(number, request)| LoggedRequest {
                session: owner(number),
                ..request
            })
            .collect();
        let sessions = self
            .threads
            .into_iter()
            .map(|thread| thread.session)
            .collect();
        History {
            sessions,
            typed: self.owners.len() - self.withdrawn.len(),
            requests,
            loads,
            calls: self.calls.finish(),
            parts_used: self.parts_used,
            first_offered: self.first_offered,
            ..History::default()
        }
    }

    fn place_loads(&mut self) -> Vec<SkillLoad> {
        // A subagent knows a plugin's skill only by its folder, so the name its parent used goes first.
        self.loads
            .sort_by_key(|load| (load.request.is_none(), load.time));
        let mut seen = FxHashSet::default();
        let mut loads = Vec::new();
        for PendingLoad {
            skill,
            thread,
            time,
            request,
        } in self.loads.drain(..)
        {
            let turns = &self.threads[thread].turns;
            let request = request.or_else(|| {
                turns[..turns.partition_point(|turn| turn.0 <= time)]
                    .last()
                    .map(|turn| turn.1)
            });
            let folder = skill.rsplit(':').next().unwrap_or_default().to_owned();
            let withdrawn = request.is_some_and(|number| self.withdrawn.contains(&number));
            if withdrawn || !seen.insert((request.ok_or((thread, time)), folder)) {
                continue;
            }
            if let Some(kept) = request.and_then(|number| self.kept.get_mut(&number)) {
                kept.skills.push(skill.clone());
            }
            let owner = request.map_or(thread, |number| self.owners[number as usize] as usize);
            loads.push(SkillLoad {
                skill,
                session: self.threads[owner].session.id.clone(),
                time,
            });
        }
        loads
    }
}
