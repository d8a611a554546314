//! A skill's trials, arranged by case so that the two sides can be read next to each other.

use std::collections::{BTreeMap, HashMap};

use crate::base::record::{
    CaseKind, CheckResult, FileContent, LimitHit, Side, TranscriptStep, Trial, TrialOutcome,
};
use crate::base::text::{clip, count, one_line};
use crate::report::figures::{grouped, share};

/// Longer texts are cut, so that one runaway answer cannot make the page too heavy to open.
const MAX_CHARS: usize = 8_000;
const MAX_ITEMS: usize = 40;

pub struct CaseView<'a> {
    pub must_not: bool,
    pub request: String,
    pub columns: Vec<SideColumn<'a>>,
}

/// The tries of one case on one side.
pub struct SideColumn<'a> {
    pub name: &'static str,
    pub tries: Vec<TryView<'a>>,
}

#[derive(Clone, Copy)]
pub struct TryView<'a> {
    pub trial: &'a Trial,
}

/// How often one check passed in one column.
pub struct CheckTally {
    pub label: String,
    /// "pass" if always, "fail" if never, else "mixed" or "unscored".
    pub state: &'static str,
}

/// One check of a case, across its columns.
pub struct CheckRow<'a> {
    pub check: &'a str,
    /// Why it counts in no trial of the case.
    pub left_out: Option<String>,
    pub tallies: Vec<CheckTally>,
}

/// Each skill's cases. `sides` names the baseline and the profile.
pub fn by_skill<'a>(
    trials: &'a [Trial],
    sides: [&'static str; 2],
) -> HashMap<&'a str, Vec<CaseView<'a>>> {
    let mut grouped = BTreeMap::<_, Vec<TryView>>::new();
    for trial in trials {
        grouped
            .entry((trial.skill.as_str(), trial.kind, trial.case))
            .or_default()
            .push(TryView { trial });
    }
    let mut skills = HashMap::<_, Vec<CaseView>>::new();
    for ((skill, kind, _), mut tries) in grouped {
        // A column opens on its first try, which should be an answer if there is one.
        tries.sort_by_key(|one| (one.error().is_some(), one.trial.try_number));
        let names = [
            (Side::Baseline, sides[0]),
            (Side::Profile, sides[1]),
            (Side::Preloaded, "Preloaded"),
        ];
        let mut columns = Vec::new();
        for (side, name) in names {
            let mut own = tries.clone();
            own.retain(|one| one.trial.side == side);
            let is_expected = kind == CaseKind::ShouldTrigger && side != Side::Preloaded;
            if is_expected || !own.is_empty() {
                columns.push(SideColumn { name, tries: own });
            }
        }
        let request = shortened(&tries[0].trial.request);
        skills.entry(skill).or_default().push(CaseView {
            must_not: kind == CaseKind::ShouldNotTrigger,
            request,
            columns,
        });
    }
    // A misfire decides the verdict, so it is read first.
    let misfired = |case: &CaseView| {
        case.must_not
            && case
                .columns
                .iter()
                .any(|column| column.misfires().state == "fail")
    };
    for cases in skills.values_mut() {
        cases.sort_by_key(|case| !misfired(case));
    }
    skills
}

impl CaseView<'_> {
    pub fn checks(&self) -> Vec<CheckRow<'_>> {
        let tries = self.columns.iter().flat_map(|column| &column.tries);
        let checks = tries
            .map(TryView::checks)
            .max_by_key(|checks| checks.len())
            .unwrap_or_default();
        let mut rows = Vec::new();
        for (at, check) in checks.iter().enumerate() {
            let left_out = self.why_left_out(at);
            let mut tallies: Vec<_> = self.columns.iter().map(|column| column.tally(at)).collect();
            if left_out.is_some() {
                for tally in &mut tallies {
                    tally.state = "unscored";
                }
            }
            rows.push(CheckRow {
                check: &check.check,
                left_out,
                tallies,
            });
        }
        rows
    }

    /// A check that one trial leaves unscored counts in none, so that both sides have the same checks.
    fn why_left_out(&self, check: usize) -> Option<String> {
        let compared = self
            .columns
            .iter()
            .flat_map(|column| &column.tries)
            .filter(|one| one.trial.side != Side::Preloaded);
        let results: Vec<_> = compared.filter_map(|one| one.checks().get(check)).collect();
        let unscored: Vec<_> = results
            .iter()
            .filter(|result| result.passed.is_none())
            .collect();
        let reason = unscored.first()?.reason.as_ref()?;
        Some(format!(
            "Counts on neither side. In {} of {} it was {reason}",
            unscored.len(),
            count(results.len(), "trial"),
        ))
    }
}

impl<'a> SideColumn<'a> {
    fn tally(&self, check: usize) -> CheckTally {
        let results: Vec<bool> = self
            .tries
            .iter()
            .filter_map(|one| one.checks().get(check)?.passed)
            .collect();
        let passed = results.iter().filter(|passed| **passed).count();
        CheckTally {
            label: share(passed, results.len()),
            state: state(passed, results.len()),
        }
    }

    /// Of a must-not case: how often the skill loaded. An error is not a clean try.
    pub fn misfires(&self) -> CheckTally {
        let finished = self
            .tries
            .iter()
            .filter(|one| one.error().is_none())
            .count();
        match self.tries.iter().filter(|one| one.trial.loaded()).count() {
            _ if finished == 0 => CheckTally {
                label: "not measured".to_owned(),
                state: "unscored",
            },
            0 => CheckTally {
                label: format!("stayed out in {finished} of {finished}"),
                state: "pass",
            },
            loaded => CheckTally {
                label: format!("misfired in {loaded} of {finished}"),
                state: "fail",
            },
        }
    }

    /// Of a must-not case: the misfires and the errors.
    pub fn troubles(&self) -> Vec<TryView<'a>> {
        self.tries
            .iter()
            .copied()
            .filter(|one| one.trial.loaded() || one.error().is_some())
            .collect()
    }
}

impl<'a> TryView<'a> {
    pub fn error(&self) -> Option<String> {
        if let TrialOutcome::Failed { error } = &self.trial.outcome {
            Some(shortened(error))
        } else {
            None
        }
    }

    pub fn checks(&self) -> &'a [CheckResult] {
        if let TrialOutcome::Finished { checks, .. } = &self.trial.outcome {
            checks
        } else {
            &[]
        }
    }

    pub fn result(&self) -> CheckTally {
        let passes = self.trial.passes();
        let passed = passes.iter().filter(|passed| **passed).count();
        let plain = |label: &str, state| CheckTally {
            label: label.to_owned(),
            state,
        };
        match self.trial.kind {
            _ if self.trial.answer().is_none() => plain("error, not scored", "unscored"),
            CaseKind::ShouldNotTrigger => plain("misfire", "fail"),
            CaseKind::ShouldTrigger if self.checks().is_empty() => plain("no checks", "unscored"),
            CaseKind::ShouldTrigger if passes.is_empty() => plain("not scored", "unscored"),
            CaseKind::ShouldTrigger => CheckTally {
                label: format!("{passed} of {} passed", passes.len()),
                state: state(passed, passes.len()),
            },
        }
    }

    pub fn notes(&self) -> String {
        let Some(answer) = self.trial.answer() else {
            return String::new();
        };
        let mut notes: Vec<String> = answer
            .loaded
            .iter()
            .map(|skill| format!("loaded {skill}"))
            .collect();
        if self.trial.side == Side::Profile && !self.trial.loaded() {
            notes.push("skill not loaded".to_owned());
        }
        match answer.cut {
            Some(LimitHit::MaxTurns) => notes.push("ran out of turns".to_owned()),
            Some(LimitHit::MaxTokens) => notes.push("ran out of tokens".to_owned()),
            None => {}
        }
        notes.extend(answer.lacked.iter().map(|what| format!("lacked {what}")));
        if self.trial.reused {
            notes.push("reused".to_owned());
        }
        notes.join(" · ")
    }

    pub fn text(&self) -> String {
        self.trial
            .answer()
            .map(|answer| shortened(answer.text.trim()))
            .unwrap_or_default()
    }

    /// What to say in place of an answer that has no text.
    pub fn silence(&self) -> &'static str {
        match self.trial.kind {
            CaseKind::ShouldNotTrigger => {
                "The skill loaded, which it must not. The trial stopped there."
            }
            CaseKind::ShouldTrigger => "The agent ended without a message.",
        }
    }

    pub fn extras(&self) -> Vec<TryExtra> {
        let Some(answer) = self.trial.answer() else {
            return Vec::new();
        };
        let mut extras = Vec::new();
        for (path, content) in answer.files.iter().take(MAX_ITEMS) {
            extras.push(TryExtra::of_file(path, content));
        }
        if answer.files.len() > MAX_ITEMS {
            extras.push(TryExtra {
                title: count(answer.files.len() - MAX_ITEMS, "more file"),
                text: "See trials.jsonl.".to_owned(),
            });
        }
        let is_a_request = |step: &&TranscriptStep| matches!(step, TranscriptStep::User { .. });
        let is_a_tool = |step: &TranscriptStep| matches!(step, TranscriptStep::Tool { .. });
        let requests = answer.transcript.iter().filter(is_a_request).count();
        if requests > 1 || answer.transcript.iter().any(is_a_tool) {
            let steps: Vec<_> = answer.transcript.iter().map(step).collect();
            extras.push(TryExtra {
                title: count(steps.len(), "step"),
                text: shortened(&steps.join("\n")),
            });
        }
        extras
    }
}

/// Something that a trial did or left behind, beside its answer.
pub struct TryExtra {
    pub title: String,
    pub text: String,
}

impl TryExtra {
    fn of_file(path: &str, content: &FileContent) -> Self {
        let title = match content {
            FileContent::Deleted => format!("Deleted {path}"),
            _ => format!("Wrote {path}"),
        };
        let text = match content {
            FileContent::Text(text) => shortened(text),
            FileContent::Opaque(bytes) => format!("{} bytes, not kept", grouped(bytes)),
            FileContent::Deleted => String::new(),
        };
        Self { title, text }
    }
}

fn state(passed: usize, scored: usize) -> &'static str {
    match passed {
        _ if scored == 0 => "unscored",
        0 => "fail",
        _ if passed == scored => "pass",
        _ => "mixed",
    }
}

fn step(step: &TranscriptStep) -> String {
    let brief = |text: &str| one_line(&clip(text, 200));
    match step {
        TranscriptStep::User { text } => format!("user: {}", brief(text)),
        TranscriptStep::Assistant { text } => format!("agent: {}", brief(text)),
        TranscriptStep::Load { skill } => format!("loaded {skill}"),
        TranscriptStep::Tool {
            name,
            input,
            output,
            failed,
        } => {
            format!(
                "{name} {}\n  {} {}",
                brief(&input.to_string()),
                if *failed { "failed:" } else { "→" },
                brief(output)
            )
        }
    }
}

fn shortened(text: &str) -> String {
    match text.chars().nth(MAX_CHARS) {
        None => text.to_owned(),
        Some(_) => clip(text, MAX_CHARS) + "\n[The rest is in trials.jsonl.]",
    }
}
