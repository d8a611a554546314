//! The order in which a run takes its skills, so that money which runs out has bought decisions.

use std::collections::{BTreeSet, HashSet};

/// One skill on one model. The fields sort it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Task {
    /// Its place in the plan, which has the most at stake first.
    pub skill: usize,
    pub lane: usize,
}

/// The fields sort it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    /// Its unit stays whatever it shows, so it can only find harm.
    is_deferred: bool,
    task: Task,
}

/// A unit is what stays or goes as one: a plugin, or a skill that is in none.
pub struct Agenda {
    /// The tasks that have jobs waiting or running.
    open: BTreeSet<Place>,
    /// For each skill, the first skill of its unit.
    units: Vec<usize>,
    /// The units that have earned their place.
    kept: HashSet<usize>,
}

impl Agenda {
    /// `plugins` has each skill's plugin. The skills of one plugin lie together.
    pub fn new(plugins: &[Option<&str>]) -> Self {
        let mut units = Vec::new();
        for unit in plugins.chunk_by(|a, b| a.is_some() && a == b) {
            let first = units.len();
            units.resize(first + unit.len(), first);
        }
        Self {
            open: BTreeSet::new(),
            units,
            kept: HashSet::new(),
        }
    }

    pub fn tasks(&self) -> impl Iterator<Item = Task> {
        self.open.iter().map(|place| place.task)
    }

    pub fn enter(&mut self, task: Task) {
        self.open.insert(self.place(task));
    }

    pub fn leave(&mut self, task: Task) {
        self.open.remove(&self.place(task));
    }

    /// Sends the rest of the task's unit to the end.
    pub fn keep_unit_of(&mut self, task: Task) {
        let unit = self.units[task.skill];
        let first = self.place(Task {
            skill: unit,
            lane: 0,
        });
        let later = self.open.range(first..).map(|place| place.task);
        let rest = Vec::from_iter(later.take_while(|task| self.units[task.skill] == unit));
        for &task in &rest {
            self.leave(task);
        }
        self.kept.insert(unit);
        for task in rest {
            self.enter(task);
        }
    }

    /// Whether the verdict of `earlier` could send `later` to the end.
    pub fn hangs_on(&self, later: Task, earlier: Task) -> bool {
        let unit = self.units[later.skill];
        unit == self.units[earlier.skill] && !self.kept.contains(&unit)
    }

    fn place(&self, task: Task) -> Place {
        Place {
            is_deferred: self.kept.contains(&self.units[task.skill]),
            task,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn task(skill: usize, lane: usize) -> Task {
        Task { skill, lane }
    }

    #[test]
    fn once_one_skill_has_earned_a_plugin_its_place_the_rest_wait_at_the_end() {
        let mut agenda = Agenda::new(&[Some("kit"), Some("kit"), None, None]);
        for skill in 1..4 {
            agenda.enter(task(skill, 0));
        }
        assert!(agenda.hangs_on(task(1, 0), task(0, 0)));
        assert!(!agenda.hangs_on(task(3, 0), task(2, 0)));
        agenda.keep_unit_of(task(0, 0));
        assert_eq!(Vec::from_iter(agenda.tasks().map(|it| it.skill)), [2, 3, 1]);
        assert!(!agenda.hangs_on(task(1, 0), task(0, 0)));
    }

    #[test]
    fn a_skill_that_one_model_needs_waits_at_the_end_for_the_others() {
        let mut agenda = Agenda::new(&[None, None]);
        for open in [task(0, 1), task(1, 0), task(1, 1)] {
            agenda.enter(open);
        }
        agenda.keep_unit_of(task(0, 0));
        assert_eq!(
            Vec::from_iter(agenda.tasks()),
            [task(1, 0), task(1, 1), task(0, 1)]
        );
    }
}
