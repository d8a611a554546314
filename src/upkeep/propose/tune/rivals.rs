//! The skills that took requests from the one being tuned or lost some to it, as stored runs show.

use std::cmp::Reverse;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;

use crate::base::record::CaseKind;
use crate::eval::results::{FoundPair, RoutingRuns, VerdictIndex};
use crate::library::cases::{Case, CaseIndex, Suite};
use crate::library::{Library, Skill, SkillBundle};

/// Each adds its own requests to every description's trials.
const MOST_RIVALS: usize = 4;

pub struct TuneRival {
    pub bundle: Rc<SkillBundle>,
    /// Its should-trigger cases are the requests that it must keep.
    pub suite: Suite,
}

pub struct RivalFinder<'a> {
    library: &'a Library,
    cases: &'a CaseIndex,
    results: &'a Path,
    routing: RoutingRuns,
}

impl<'a> RivalFinder<'a> {
    pub fn new(library: &'a Library, cases: &'a CaseIndex, results: &'a Path) -> Self {
        Self {
            library,
            cases,
            results,
            routing: RoutingRuns::read(results),
        }
    }

    /// The worst first. A skill that it `requires` is no rival.
    pub fn rivals_of(&self, skill: &Skill, requires: &[String]) -> Result<Vec<TuneRival>> {
        let mut names = self.routing_rivals(&skill.id);
        names.extend(self.lift_rivals(&skill.id));
        let mut rivals = Vec::<TuneRival>::new();
        for rival in names.iter().filter_map(|name| self.library.get(name)) {
            let is_known = rivals.iter().any(|known| known.bundle.skill.id == rival.id);
            if is_known || requires.contains(&rival.id) || rivals.len() == MOST_RIVALS {
                continue;
            }
            rivals.push(TuneRival {
                bundle: Rc::new(rival.bundle()?),
                suite: self.routed(rival)?.lost_first(),
            });
        }
        Ok(rivals)
    }

    /// The cases of the skill that is being tuned.
    pub fn suite_of(&self, skill: &Skill) -> Result<Suite> {
        Ok(self.routed(skill)?.lost_at_both_ends())
    }

    fn routed(&self, skill: &Skill) -> Result<RoutedCases> {
        let mut suite = self.cases.load(skill.case_owner())?;
        let mut trials = Vec::new();
        for run in self.routing.latest_of(&skill.id) {
            trials.extend(run.trials()?);
        }
        trials.retain(|trial| trial.skill == skill.id && trial.kind == CaseKind::ShouldTrigger);
        trials.sort_by_key(|trial| trial.case);
        for trial in &trials {
            suite.add_request(&trial.request);
        }
        trials.retain(|trial| trial.answer().is_some() && !trial.loaded());
        let was_lost = |case: &mut Case| trials.iter().any(|trial| trial.request == case.request);
        let lost = suite.should_trigger.extract_if(.., was_lost).collect();
        Ok(RoutedCases {
            lost,
            others: suite,
        })
    }

    fn routing_rivals(&self, skill: &str) -> Vec<String> {
        let mut names = Vec::new();
        for FoundPair { pair, .. } in self.routing.latest_pairs(self.library) {
            if pair.skill == skill {
                names.push(pair.rival.clone());
            } else if pair.rival == skill {
                names.push(pair.skill.clone());
            }
        }
        names
    }

    /// A run on lift meets rivals too, if its profile has other skills.
    fn lift_rivals(&self, skill: &str) -> Vec<String> {
        let verdicts = VerdictIndex::read(self.results, drop);
        let mut met = Vec::new();
        let deciding = verdicts.deciding();
        let skills = self.library.skills.iter();
        for latest in skills.flat_map(|skill| verdicts.on_each(&deciding, &skill.id)) {
            let row = latest.row;
            for (taker, &times) in &row.taken_by {
                if row.skill == skill {
                    met.push((Reverse(times), taker.clone()));
                } else if taker == skill {
                    met.push((Reverse(times), row.skill.clone()));
                }
            }
        }
        met.sort();
        met.into_iter().map(|(_, name)| name).collect()
    }
}

/// A skill's cases, with the requests of its last routing run, which may be in no file. A mended fault can show only
/// in a set that has it, so the lost requests must be shared between those tuned on and those held out.
struct RoutedCases {
    /// The should-trigger cases on which it did not load.
    lost: Vec<Case>,
    others: Suite,
}

impl RoutedCases {
    /// Of a skill's own cases, the first are tuned on and the last are held out.
    fn lost_at_both_ends(mut self) -> Suite {
        let last = self.lost.split_off(self.lost.len().div_ceil(2));
        Suite {
            should_trigger: [self.lost, self.others.should_trigger, last].concat(),
            ..self.others
        }
    }

    /// A rival's first cases are dealt to the two sets in turn.
    fn lost_first(self) -> Suite {
        Suite {
            should_trigger: [self.lost, self.others.should_trigger].concat(),
            ..self.others
        }
    }
}
