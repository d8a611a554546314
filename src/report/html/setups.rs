//! The table of skills by models. Each setup has a column, so that a later run hides no verdict.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use crate::base::record::{RunSummary, SkillVerdict, Verdict};
use crate::eval::results::{StoredRun, VerdictIndex};
use crate::eval::verdict::question;
use crate::library::{LibraryWithArchive, Skill};
use crate::report::commands::CommandLine;
use crate::report::figures::day;
use crate::report::row::VerdictRow;

/// The runs that share a model, an agent, profiles, an effort and an endpoint.
pub struct SetupRuns {
    /// The newest that reached a verdict, or else the newest.
    summary: RunSummary,
    folder: String,
    index: VerdictIndex,
}

impl SetupRuns {
    /// Both `runs` and the result have the newest first. Only runs that ask keep or remove count.
    pub fn all(runs: Vec<StoredRun>) -> Vec<Self> {
        let mut groups = Vec::<Vec<StoredRun>>::new();
        for run in runs {
            if !question(run.summary.comparison).decides_removal() {
                continue;
            }
            let known = groups
                .iter_mut()
                .find(|group| is_same_setup(&group[0].summary, &run.summary));
            match known {
                Some(group) => group.push(run),
                None => groups.push(vec![run]),
            }
        }
        groups.into_iter().filter_map(Self::of).collect()
    }

    fn of(runs: Vec<StoredRun>) -> Option<Self> {
        let mut index = VerdictIndex::default();
        for run in runs.into_iter().rev() {
            index = index.with_newest(run);
        }
        let current = index.current()?;
        Some(Self {
            summary: current.summary.clone(),
            folder: current.dir.file_name()?.to_string_lossy().into_owned(),
            index,
        })
    }

    /// A sentence on a setup that has no column, since none of its runs reached a verdict.
    pub fn failure(&self) -> Option<String> {
        let run = &self.summary;
        if run.has_verdicts() {
            return None;
        }
        let error = run.skills.iter().find_map(|row| row.detail.as_ref());
        let why = run.stopped.as_ref().or(error);
        let sentence = format!("{}, last run on {}", run.model, day(run.started));
        Some(match why.and_then(|why| why.lines().next()) {
            Some(why) => format!("{sentence}: {why}"),
            None => sentence,
        })
    }
}

fn is_same_setup(a: &RunSummary, b: &RunSummary) -> bool {
    a.setup() == b.setup() && a.has_effort_and_endpoint_of(b)
}

pub struct ModelTable<'a> {
    pub columns: Vec<ModelColumn<'a>>,
    /// Those that go, then those on which the columns differ, and the heaviest first.
    pub rows: Vec<ModelRow<'a>>,
}

impl<'a> ModelTable<'a> {
    /// `decided` has the verdicts that `profile save` would act on.
    pub fn of(
        setups: &'a [SetupRuns],
        library: &'a LibraryWithArchive,
        decided: &'a [SkillVerdict],
    ) -> Self {
        let mut measured: Vec<&SetupRuns> = setups.iter().collect();
        measured.retain(|setup| setup.summary.has_verdicts());

        let skills: HashMap<&str, &Skill> = library
            .all_skills()
            .map(|skill| (skill.id.as_str(), skill))
            .collect();
        let mut rows = BTreeMap::new();
        for (at, &setup) in measured.iter().enumerate() {
            for latest in setup.index.current_verdicts(|id| skills.contains_key(id)) {
                let Some(&skill) = skills.get(latest.row.skill.as_str()) else {
                    continue;
                };
                let row = rows.entry(&skill.id).or_insert_with(|| ModelRow {
                    skill,
                    is_archived: library.is_archived(&skill.id),
                    decided: decided.iter().find(|row| row.skill == skill.id),
                    cells: vec![None; measured.len()],
                });
                row.cells[at] = Some(ModelCell {
                    model: &setup.summary.model,
                    verdict: VerdictRow { of: latest.row },
                    is_outdated: skill.was_edited_since(latest.row),
                });
            }
        }
        let mut rows: Vec<_> = rows.into_values().collect();
        rows.sort_by_key(|row| (!row.goes(), !row.differs(), Reverse(row.chars())));
        let columns = measured
            .iter()
            .map(|&setup| ModelColumn::of(setup, &measured));
        Self {
            columns: columns.collect(),
            rows,
        }
    }

    pub fn going(&self) -> usize {
        self.rows.iter().filter(|row| row.goes()).count()
    }

    pub fn differing(&self) -> usize {
        self.rows.iter().filter(|row| row.differs()).count()
    }

    /// The skills that go, though some column keeps them.
    pub fn disputed(&self) -> Vec<&ModelRow<'a>> {
        let is_disputed = |row: &&ModelRow| row.goes() && !row.kept_on().is_empty();
        self.rows.iter().filter(is_disputed).collect()
    }

    pub fn has_a_verdict_on(&self, id: &str) -> bool {
        let mut rows = self.rows.iter();
        rows.any(|row| row.skill.id == id && row.verdicts().next().is_some())
    }
}

pub struct ModelColumn<'a> {
    pub model: &'a str,
    /// The settings in which the columns differ.
    pub settings: Vec<String>,
    pub day: String,
    /// Makes the page of its newest run.
    pub report: CommandLine,
}

impl<'a> ModelColumn<'a> {
    fn of(setup: &'a SetupRuns, all: &[&SetupRuns]) -> Self {
        let own = &setup.summary;
        let others = || all.iter().map(|other| &other.summary);
        let mut settings = Vec::new();
        if others().any(|other| other.agent != own.agent) {
            settings.push(format!("{} agent", own.agent));
        }
        if others().any(|other| other.effort != own.effort) {
            let effort = own.effort.as_deref().unwrap_or("default");
            settings.push(format!("{effort} effort"));
        }
        if others().any(|other| other.profile != own.profile || other.baseline != own.baseline) {
            settings.push(format!("{} against {}", own.profile, own.baseline));
        }
        if let Some(digest) = &own.endpoint
            && others().any(|other| other.model == own.model && other.endpoint != own.endpoint)
        {
            let start: String = digest.chars().take(6).collect();
            settings.push(format!("endpoint {start}"));
        }
        Self {
            model: &own.model,
            settings,
            day: day(own.started),
            report: CommandLine::new(&[&["report", &setup.folder]]),
        }
    }
}

pub struct ModelRow<'a> {
    pub skill: &'a Skill,
    is_archived: bool,
    decided: Option<&'a SkillVerdict>,
    /// `None` where it was not run.
    pub cells: Vec<Option<ModelCell<'a>>>,
}

#[derive(Clone, Copy)]
pub struct ModelCell<'a> {
    model: &'a str,
    pub verdict: VerdictRow<'a>,
    /// The skill has been edited since.
    pub is_outdated: bool,
}

impl<'a> ModelRow<'a> {
    /// Its row in the table of verdicts, if it has one.
    pub fn details(&self) -> Option<VerdictRow<'a>> {
        self.decided.map(|of| VerdictRow { of })
    }

    pub fn chars(&self) -> usize {
        if self.is_archived {
            0
        } else {
            self.skill.chars_per_turn()
        }
    }

    pub fn goes(&self) -> bool {
        self.decided.is_some_and(SkillVerdict::is_told_to_go)
    }

    pub fn differs(&self) -> bool {
        let has = |wanted| self.verdicts().any(|verdict| verdict == wanted);
        has(Verdict::Keep) && has(Verdict::Remove)
    }

    pub fn decision(&self) -> &'static str {
        if self.goes() {
            "goes"
        } else if self.is_archived {
            "archived"
        } else {
            "stays"
        }
    }

    /// What the cells do not make plain about the decision.
    pub fn remark(&self) -> Option<&'static str> {
        match self.decided {
            _ if self.goes() || self.is_archived => None,
            None => Some("no verdict on the current setup"),
            Some(row) if row.verdict == Verdict::Remove => Some(super::removals::why_it_stays(row)),
            Some(_) => None,
        }
    }

    pub fn kept_on(&self) -> Vec<&'a str> {
        let mut models = Vec::new();
        for cell in self.cells.iter().flatten() {
            if cell.verdict.of.verdict == Verdict::Keep && !models.contains(&cell.model) {
                models.push(cell.model);
            }
        }
        models
    }

    fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        let cells = self.cells.iter().flatten();
        let verdicts = cells.map(|cell| cell.verdict.of.verdict);
        verdicts.filter(|verdict| *verdict != Verdict::Unmeasured)
    }
}
