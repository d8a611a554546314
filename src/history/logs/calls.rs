//! Counts the calls that agents made to their models, and which skills' bodies each carried.

use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::DAY_SECONDS;
use super::event::EventOrigin;
use crate::base::record::Tokens;
use crate::library::AgentApp;

/// One call to a model.
pub struct LoggedCall {
    /// The same in every copy of it, as a fork makes.
    pub id: u64,
    pub model: Arc<str>,
    pub tokens: Tokens,
    /// How many of the tokens that it cached are kept for an hour, which costs more.
    pub hour_writes: u64,
    /// Whether it carried the skill list, which some subagents are not given.
    pub lists_skills: bool,
}

/// Calls that carried the same texts at the same price.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CallGroup {
    /// Counted from 1970, in UTC.
    pub day: i64,
    pub agent: AgentApp,
    pub project: Arc<str>,
    pub model: Arc<str>,
    pub lists_skills: bool,
}

#[derive(Clone, Copy, Default)]
pub struct CallTotal {
    pub calls: u64,
    pub tokens: Tokens,
    pub hour_writes: u64,
}

impl CallTotal {
    pub fn add(&mut self, other: Self) {
        let add = |sum: &mut u64, more: u64| *sum = sum.saturating_add(more);
        add(&mut self.calls, other.calls);
        add(&mut self.tokens.input, other.tokens.input);
        add(&mut self.tokens.cache_read, other.tokens.cache_read);
        add(&mut self.tokens.cache_write, other.tokens.cache_write);
        add(&mut self.tokens.output, other.tokens.output);
        add(&mut self.hour_writes, other.hour_writes);
    }
}

/// The calls of a group that came after a skill had loaded.
#[derive(PartialEq, Eq, Hash)]
pub struct AfterLoad {
    /// As the log names it.
    pub skill: Arc<str>,
    pub group: usize,
}

/// Calls are summed as they are read, since a month has many thousands.
#[derive(Default)]
pub struct CallLog {
    pub groups: Vec<(CallGroup, CallTotal)>,
    /// How many calls carried a skill's body. `AfterLoad::group` is a position in `groups`.
    pub after_loads: FxHashMap<AfterLoad, u64>,
}

/// What bears on the bodies that a conversation holds.
enum Step {
    Call { group: usize },
    Load(Arc<str>),
    Compaction,
}

struct TimedStep {
    time: Timestamp,
    /// Older logs have a subagent's conversation in its parent's file.
    is_delegated: bool,
    step: Step,
}

#[derive(Default)]
pub struct CallCounter {
    log: CallLog,
    positions: FxHashMap<CallGroup, usize>,
    seen: FxHashSet<u64>,
    /// Those of the file that is being read. A load is often reported after the calls that follow it.
    steps: Vec<TimedStep>,
}

impl CallCounter {
    pub fn call(&mut self, origin: &EventOrigin, call: LoggedCall) {
        let tokens = call.tokens;
        // An agent also logs its own error messages as replies, with no tokens.
        let has_input = tokens.input > 0 || tokens.cache_read > 0 || tokens.cache_write > 0;
        if !has_input || !self.seen.insert(call.id) {
            return;
        }
        let key = CallGroup {
            day: day_of(origin.time),
            agent: origin.agent,
            project: origin.project.clone(),
            model: call.model,
            lists_skills: call.lists_skills,
        };
        let groups = &mut self.log.groups;
        let group = *self.positions.entry(key).or_insert_with_key(|key| {
            groups.push((key.clone(), CallTotal::default()));
            groups.len() - 1
        });
        let (_, total) = &mut groups[group];
        total.add(CallTotal {
            calls: 1,
            tokens,
            hour_writes: call.hour_writes,
        });
        self.push(origin, Step::Call { group });
    }

    pub fn load(&mut self, origin: &EventOrigin, skill: Arc<str>) {
        self.push(origin, Step::Load(skill));
    }

    pub fn compaction(&mut self, origin: &EventOrigin) {
        self.push(origin, Step::Compaction);
    }

    fn push(&mut self, origin: &EventOrigin, step: Step) {
        self.steps.push(TimedStep {
            time: origin.time,
            is_delegated: origin.delegated,
            step,
        });
    }

    /// A body is in every later call of its conversation, until that is compacted.
    pub fn end_file(&mut self) {
        // A load has the time of the call that asked for it, which did not carry it yet.
        let is_load = |timed: &TimedStep| matches!(timed.step, Step::Load(_));
        self.steps.sort_by_key(|timed| (timed.time, is_load(timed)));
        let mut in_parent = FxHashSet::default();
        let mut in_subagent = FxHashSet::default();
        for timed in self.steps.drain(..) {
            let bodies = if timed.is_delegated {
                &mut in_subagent
            } else {
                &mut in_parent
            };
            match timed.step {
                Step::Load(skill) => {
                    bodies.insert(skill);
                }
                Step::Compaction => bodies.clear(),
                Step::Call { group } => {
                    for skill in bodies.iter().cloned() {
                        let key = AfterLoad { skill, group };
                        *self.log.after_loads.entry(key).or_default() += 1;
                    }
                }
            }
        }
    }

    pub fn finish(self) -> CallLog {
        self.log
    }
}

pub fn day_of(time: Timestamp) -> i64 {
    time.as_second().div_euclid(DAY_SECONDS)
}
