//! The one rule for a skill's latest verdict, which `tidy`, `grade`, `profile save` and the library's page share.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use super::StoredRun;
use crate::base::record::{Hold, Reason, RunSummary, SkillVerdict, Trial, Verdict};
use crate::eval::decision::Standing;
use crate::eval::verdict::question;
use crate::library::is_memory_doc;

/// The runs that asked keep or remove, as opposed to comparing two versions.
#[derive(Clone, Default)]
pub struct VerdictIndex {
    /// Newest first.
    runs: Vec<StoredRun>,
    deciders: Deciders,
}

/// Which runs have a say in a verdict.
#[derive(Clone, Copy, Default, PartialEq)]
enum Deciders {
    /// Those of the current setup, and of the models that it was last run with.
    #[default]
    Team,
    CurrentSetup,
    /// All of them, since a person named them.
    Chosen,
}

#[derive(Clone, Copy)]
pub struct LatestVerdict<'a> {
    pub run: &'a StoredRun,
    pub row: &'a SkillVerdict,
}

impl VerdictIndex {
    /// A run that cannot be read is left out, and `unreadable` is told why.
    pub fn read(results: &Path, mut unreadable: impl FnMut(anyhow::Error)) -> Self {
        let runs = StoredRun::all(results).filter_map(|run| run.map_err(&mut unreadable).ok());
        Self {
            runs: runs
                .filter(|run| question(run.summary.comparison).decides_removal())
                .filter_map(of_skills_alone)
                .collect(),
            deciders: Deciders::Team,
        }
    }

    /// Only these runs count.
    pub fn chosen(mut runs: Vec<StoredRun>) -> Self {
        runs.sort_by_key(|run| Reverse(run.summary.started));
        Self {
            runs: runs.into_iter().filter_map(of_skills_alone).collect(),
            deciders: Deciders::Chosen,
        }
    }

    /// With a run that is newer than all the others.
    pub fn with_newest(mut self, run: StoredRun) -> Self {
        if let Some(run) = of_skills_alone(run) {
            self.runs.insert(0, run);
        }
        self
    }

    /// With no say for the models that the current one was run with.
    pub fn without_partners(self) -> Self {
        Self {
            deciders: Deciders::CurrentSetup,
            ..self
        }
    }

    /// Newest first.
    pub fn runs(&self) -> &[StoredRun] {
        &self.runs
    }

    /// The run whose model, agent and profiles are the current setup: the newest that reached a
    /// verdict, so that a refused key on another model hides nothing.
    pub fn current(&self) -> Option<&StoredRun> {
        self.runs
            .iter()
            .find(|run| run.summary.has_verdicts())
            .or(self.runs.first())
    }

    /// The last run on several models that included the current setup. A later run on one of them does not show
    /// that the others are no longer in use.
    pub fn last_joint_run(&self) -> Option<&StoredRun> {
        let current = self.current()?;
        let mut own = self
            .runs
            .iter()
            .filter(|run| run.summary.setup() == current.summary.setup());
        own.find(|run| !run.summary.models.is_empty())
    }

    /// The newest run of each setup that has a say: the current one, and those that were run or chosen with it.
    pub fn deciding(&self) -> Vec<&StoredRun> {
        let Some(current) = self.current() else {
            return Vec::new();
        };
        let joint = self.last_joint_run();
        let has_a_say = |run: &&StoredRun| match self.deciders {
            Deciders::Team => joint.is_some_and(|joint| run.summary.was_run_with(&joint.summary)),
            Deciders::CurrentSetup => false,
            Deciders::Chosen => true,
        };
        let mut deciding = vec![current];
        for run in self.runs.iter().filter(has_a_say) {
            if !deciding.iter().any(|known| self.is_same_voice(known, run)) {
                deciding.push(self.newest_like(run));
            }
        }
        deciding.sort_by_key(|run| &run.summary.model);
        deciding
    }

    /// Whether two runs speak for one setup. A newer effort or endpoint replaces an older, unless both were chosen.
    fn is_same_voice(&self, a: &StoredRun, b: &StoredRun) -> bool {
        let is_chosen = self.deciders == Deciders::Chosen;
        a.summary.setup() == b.summary.setup()
            && (!is_chosen || a.summary.has_effort_and_endpoint_of(&b.summary))
    }

    /// `run`, unless a newer one of its setup has reached a verdict.
    fn newest_like<'a>(&'a self, run: &'a StoredRun) -> &'a StoredRun {
        let is_newer = |other: &&StoredRun| other.summary.started > run.summary.started;
        let mut newer = self.runs.iter().filter(is_newer);
        newer
            .find(|other| self.is_same_voice(other, run) && other.summary.has_verdicts())
            .unwrap_or(run)
    }

    /// From the current setup, or for a skill that was never run on it, from the last that it was.
    pub fn get(&self, skill: &str) -> Option<LatestVerdict<'_>> {
        let on_any_setup = || self.runs.iter().find_map(|setup| self.on(setup, skill));
        self.decisive(&self.deciding(), skill).or_else(on_any_setup)
    }

    /// The verdicts on the current setup: of the current run's skills, then of the others that still exist.
    pub fn current_verdicts(&self, exists: impl Fn(&str) -> bool) -> Vec<LatestVerdict<'_>> {
        let Some(current) = self.current() else {
            return Vec::new();
        };
        let deciding = self.deciding();
        let rows = self.runs.iter().flat_map(|run| &run.summary.skills);
        let others = rows.filter(|row| exists(&row.skill));
        let mut seen = BTreeSet::new();
        let mut verdicts = Vec::new();
        for row in current.summary.skills.iter().chain(others) {
            if seen.insert(&row.skill) {
                verdicts.extend(self.decisive(&deciding, &row.skill));
            }
        }
        verdicts
    }

    /// The current verdicts, ready to be decided on.
    pub fn standings(&self, exists: impl Fn(&str) -> bool) -> Vec<Standing> {
        let verdicts = self.current_verdicts(exists).into_iter();
        verdicts.map(|latest| self.standing(latest)).collect()
    }

    /// One of this index's verdicts, with what any other deciding model has against acting on it.
    pub fn standing(&self, latest: LatestVerdict) -> Standing {
        let deciding = self.deciding();
        let own = deciding
            .iter()
            .find(|run| self.is_same_voice(run, latest.run));
        let newest = own.copied().or(self.current()).unwrap_or(latest.run);
        let mut standing = Standing::latest(latest, &newest.summary);
        let row = latest.row;
        for run in deciding {
            if self.is_same_voice(run, latest.run) || row.verdict != Verdict::Remove {
                continue;
            }
            let Some(other) = self.on(run, &row.skill) else {
                continue;
            };
            let facts = &mut standing.facts;
            let theirs = Standing::latest(other, &run.summary).facts;
            facts.stand_ins.extend(theirs.stand_ins);
            facts.outdated = facts.outdated.or(theirs.outdated);
            // Where two differ, at most one is of today's files.
            if other.row.skill_hash != row.skill_hash {
                facts.outdated = Some(Hold::Edited);
            } else if other.row.hash_of_written_cases() != row.hash_of_written_cases() {
                facts.outdated = Some(Hold::CasesChanged);
            }
        }
        standing
    }

    /// The run to save a profile from. A last run on another setup is given even if it measured
    /// nothing, since a profile meant for a new model must not be saved from the old one.
    pub fn to_save_from(&self) -> Option<&StoredRun> {
        let last = self.runs.first()?;
        let current = self.current()?;
        let has_a_say = self
            .deciding()
            .iter()
            .any(|run| run.summary.setup() == last.summary.setup());
        Some(if has_a_say { current } else { last })
    }

    /// For a skill that is left out, if some model's latest verdict on it is `keep`.
    pub fn kept_warning(&self, skill: &str) -> Option<String> {
        let models = self.models_that_keep(skill);
        if models.is_empty() {
            return None;
        }
        Some(format!(
            "`{skill}` is left out, though the latest run on {} kept it\n fix: pin it if you still use that model",
            models.join(" and on ")
        ))
    }

    fn models_that_keep(&self, skill: &str) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        let mut models = Vec::new();
        for RunSummary { model, skills, .. } in self.runs.iter().map(|run| &run.summary) {
            let is_verdict =
                |row: &&SkillVerdict| row.skill == skill && row.verdict != Verdict::Unmeasured;
            if let Some(row) = skills.iter().find(is_verdict)
                && seen.insert(model)
                && row.verdict == Verdict::Keep
            {
                models.push(model.as_str());
            }
        }
        models
    }

    /// The trials behind `verdicts`. A run whose trials cannot be read is added to `faults`.
    pub fn trials(
        &self,
        verdicts: &[LatestVerdict],
        faults: &mut Vec<anyhow::Error>,
    ) -> Vec<Trial> {
        let mut trials = Vec::new();
        for run in &self.runs {
            let own = verdicts.iter().filter(|latest| latest.run.dir == run.dir);
            let skills: BTreeSet<&String> = own.map(|latest| &latest.row.skill).collect();
            if skills.is_empty() {
                continue;
            }
            match run.trials() {
                Ok(all) => trials.extend(all.into_iter().filter(|it| skills.contains(&it.skill))),
                Err(fault) => faults.push(fault),
            }
        }
        trials
    }

    /// The skill's latest verdict on each of the `deciding` setups that has tried it.
    pub fn on_each(&self, deciding: &[&StoredRun], skill: &str) -> Vec<LatestVerdict<'_>> {
        Vec::from_iter(deciding.iter().filter_map(|run| self.on(run, skill)))
    }

    /// Of the verdicts of the `deciding` setups, the one that speaks most for the skill. There is no `remove`
    /// unless each has tried it.
    fn decisive(&self, deciding: &[&StoredRun], skill: &str) -> Option<LatestVerdict<'_>> {
        let verdicts = self.on_each(deciding, skill);
        let is_complete = verdicts.len() == deciding.len();
        let best = verdicts.into_iter().min_by_key(|it| case_against(it.row))?;
        if is_complete || best.row.verdict != Verdict::Remove || best.row.helps {
            Some(best)
        } else {
            None
        }
    }

    /// The skill's newest row on the setup of `like`, at its effort and endpoint if there is one.
    /// Errors and a spent budget say nothing of a skill,
    /// so they do not replace what an earlier run found on the same cases.
    /// No chosen run replaces another, so of those it is the verdict that speaks most for the skill.
    fn on(&self, like: &StoredRun, skill: &str) -> Option<LatestVerdict<'_>> {
        let mut runs: Vec<_> = self.runs.iter().collect();
        runs.retain(|run| self.is_same_voice(run, like));
        runs.sort_by_key(|run| !run.summary.has_effort_and_endpoint_of(&like.summary));
        let mut rows = runs.into_iter().filter_map(|run| {
            Some(LatestVerdict {
                run,
                row: run.summary.skills.iter().find(|row| row.skill == skill)?,
            })
        });
        if self.deciders == Deciders::Chosen {
            let is_measured = |it: &LatestVerdict| it.row.verdict != Verdict::Unmeasured;
            return rows.min_by_key(|it| (!is_measured(it), case_against(it.row)));
        }
        let newest = rows.next()?;
        let is_finished =
            |latest: &LatestVerdict| !matches!(latest.row.reason, Reason::Errors | Reason::Budget);
        match std::iter::once(newest).chain(rows).find(is_finished) {
            Some(finished) if finished.row.cases_hash == newest.row.cases_hash => Some(finished),
            _ => Some(newest),
        }
    }
}

/// A memory doc is no part of the library, so its rows reach no profile and not the library's page.
fn of_skills_alone(mut run: StoredRun) -> Option<StoredRun> {
    let rows = &mut run.summary.skills;
    let had_rows = !rows.is_empty();
    rows.retain(|row| !is_memory_doc(&row.skill));
    if had_rows && rows.is_empty() {
        return None;
    }
    Some(run)
}

/// How far a verdict goes toward a removal. The fields sort it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CaseAgainst {
    is_not_kept: bool,
    does_not_help: bool,
    is_measured: bool,
    is_firm: bool,
    confidence_per_mille: u32,
}

fn case_against(row: &SkillVerdict) -> CaseAgainst {
    CaseAgainst {
        is_not_kept: row.verdict != Verdict::Keep,
        does_not_help: !row.helps,
        is_measured: row.verdict != Verdict::Unmeasured,
        is_firm: row.firm,
        confidence_per_mille: (1000.0 * row.confidence.unwrap_or(1.0)) as u32,
    }
}
