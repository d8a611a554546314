//! Finds and keeps trials and judge replies in the cache, under keys of all that could change them.

use anyhow::Result;

use super::subject::Subject;
use crate::checks::{self, Mark, Remains, judge};
use crate::record::{Answer, CheckResult};
use crate::results::{Cache, Hit};
use crate::text;
use crate::verdict::{Seen, Slot};

/// What every trial of a run shares.
pub struct Conditions {
    /// The agent, model, endpoint and limits, as text.
    pub trial: String,
    pub judge: String,
    pub has_tools: bool,
}

pub struct Shelf {
    pub cache: Cache,
    pub conditions: Conditions,
}

impl Shelf {
    pub fn remains(&self, subject: &Subject, slot: Slot) -> Result<Option<Hit<Remains>>> {
        let key = self.key(subject, slot);
        let hit = match self.cache.get::<Remains>(&key, &Self::trial_slot(subject, slot))? {
            // An entry under its bare number does not say which files could be run, and counts for any.
            None => self.cache.get(&key, &slot.try_number.to_string())?,
            hit => hit,
        };
        Ok(hit.filter(|hit| hit.value.covers(subject.case(slot.cell))))
    }

    pub fn keep_remains(&self, subject: &Subject, slot: Slot, remains: &Remains) -> Result<()> {
        self.cache.put(&self.key(subject, slot), &Self::trial_slot(subject, slot), remains)
    }

    /// The judge's marks for this answer. A case with no criteria needs none, so they are always there.
    pub fn marks(&self, subject: &Subject, slot: Slot, answer: &Answer) -> Result<Option<Vec<Mark>>> {
        if judge::criteria(subject.case(slot.cell)).is_empty() {
            return Ok(Some(Vec::new()));
        }
        Ok(self.cache.get(&self.key(subject, slot), &self.judge_slot(subject, slot, answer))?.map(|hit| hit.value))
    }

    pub fn keep_marks(&self, subject: &Subject, slot: Slot, answer: &Answer, marks: &[Mark]) -> Result<()> {
        self.cache.put(&self.key(subject, slot), &self.judge_slot(subject, slot, answer), &marks)
    }

    /// Scores a trial, adding what only the checks can tell that it lacked.
    pub fn score(
        &self,
        subject: &Subject,
        slot: Slot,
        mut remains: Remains,
        marks: &[Mark],
    ) -> Result<(Answer, Vec<CheckResult>), String> {
        let case = subject.case(slot.cell);
        let results = checks::score(case, &remains, marks)?;
        let answer = &mut remains.answer;
        let had_skill =
            answer.loaded.contains(&subject.id) || subject.lineup(slot.cell.side).preload.contains(&subject.id);
        if had_skill && answer.files.is_empty() && crate::agent::only_asks(&answer.text) {
            answer.lacked.push("an answer to its question".to_owned());
        }
        if !self.conditions.has_tools && checks::needs_tools(case) {
            answer.lacked.push("tools".to_owned());
        }
        Ok((remains.answer, results))
    }

    /// The number that a model in this process samples with: the same for the same try, and no other.
    pub fn seed(subject: &Subject, slot: Slot) -> u64 {
        let hash =
            text::digest(format!("{} {} {}", subject.stake(slot.cell), slot.cell.side as usize, slot.try_number));
        u64::from_str_radix(&hash[..15], 16).unwrap_or_default()
    }

    fn key(&self, subject: &Subject, slot: Slot) -> String {
        text::digest(
            [&self.conditions.trial, &subject.lineup(slot.cell.side).hash, subject.stake(slot.cell)].join("\0"),
        )
    }

    /// Making a script executable changes a trial, though it changes no file's content.
    fn trial_slot(subject: &Subject, slot: Slot) -> String {
        let modes = subject.case(slot.cell).fixture.modes() + &subject.lineup(slot.cell.side).executables;
        format!("{} modes {}", slot.try_number, &text::digest(modes)[..16])
    }

    fn judge_slot(&self, subject: &Subject, slot: Slot, answer: &Answer) -> String {
        let asked =
            [&self.conditions.judge, judge::SYSTEM, &judge::question(subject.case(slot.cell), answer)].join("\0");
        format!("{} judged {}", slot.try_number, text::digest(asked))
    }
}

pub fn seen(skill: &str, answer: &Answer, results: &[CheckResult]) -> Seen {
    Seen {
        passes: results.iter().filter_map(|result| result.passed).collect(),
        loaded: answer.loaded.iter().any(|loaded| loaded == skill),
        cut: answer.cut.is_some(),
        lacked: answer.lacked.clone(),
    }
}
