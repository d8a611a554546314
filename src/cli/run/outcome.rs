//! What `run` prints once it is over, for one model or several.

use anyhow::Result;
use serde::Serialize;

use super::routing;
use crate::base::record::{Comparison, RunSummary};
use crate::base::text::shown;
use crate::cli::common::resuming;
use crate::cli::out;
use crate::cli::proposing::SubmittedProposals;
use crate::eval::results::StoredRun;
use crate::eval::verdict::question;
use crate::eval::{FinishedRun, RunSpec, RunStatus};
use crate::report::html::RUN_PAGE;
use crate::report::{PlaceFlags, models, table, trim};

#[derive(Serialize)]
struct RunJson<'a> {
    #[serde(flatten)]
    summary: &'a RunSummary,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a String>,
    /// The drafted cases.
    proposals: &'a SubmittedProposals,
}

pub struct Outcome<'a> {
    pub spec: &'a RunSpec,
    /// One for each model.
    pub runs: &'a [FinishedRun],
    pub proposals: &'a SubmittedProposals,
    pub places: &'a PlaceFlags,
}

impl Outcome<'_> {
    pub fn show(&self, as_json: bool) -> Result<()> {
        let is_refused = |run: &FinishedRun| run.status == RunStatus::Refused;
        let summaries = Vec::from_iter(self.runs.iter().map(|run| &run.stored.summary));
        if as_json {
            self.print_json()?;
        } else if !self.runs.iter().all(is_refused) {
            self.print_text(&summaries);
        }
        for run in self.runs {
            self.warn_of(run);
        }
        if !as_json {
            self.print_next_steps(&summaries);
        }
        Ok(())
    }

    fn print_next_steps(&self, summaries: &[&RunSummary]) {
        let find = |id: &str| self.spec.sources.snapshot.skill(id);
        // A trim speaks for one model, and could cut what another needs.
        if let [only] = summaries
            && let Some(text) = trim::pointer(only, self.places, find)
        {
            out::say(format!("\n{text}"));
        }
        if let Some(text) = models::next_command(summaries, self.places) {
            out::say(format!("\n{text}"));
        }
    }

    fn print_json(&self) -> Result<()> {
        let mut runs = Vec::new();
        for run in self.runs {
            let summary = &run.stored.summary;
            runs.push(RunJson {
                summary,
                proposals: self.proposals,
                error: if run.is_fault {
                    summary.stopped.as_ref()
                } else {
                    None
                },
            });
        }
        match runs.as_slice() {
            [only] => out::json(only),
            _ => out::json_field("runs", &runs),
        }
    }

    fn print_text(&self, summaries: &[&RunSummary]) {
        if let [only] = summaries {
            return self.print_one(only);
        }
        if !question(summaries[0].comparison).decides_removal() {
            for summary in summaries {
                out::say(format!("\nOn {}:\n", summary.model));
                self.print_one(summary);
            }
            return;
        }
        out::print(models::verdicts(summaries));
        for paragraph in models::notes(summaries) {
            out::say(format!("\n{paragraph}"));
        }
        self.print_pages(summaries);
    }

    fn print_one(&self, summary: &RunSummary) {
        if summary.comparison == Comparison::Routing {
            return routing::print(summary, self.places);
        }
        out::print(table::verdicts(summary));
        for paragraph in table::notes(summary, self.places) {
            out::say(format!("\n{paragraph}"));
        }
        self.print_pages(&[summary]);
        if let Some(earlier) = StoredRun::before(&self.spec.results, summary) {
            out::say(format!(
                "To see what changed since {}:",
                earlier.summary.model
            ));
            let [before, after] = [shown(&earlier.dir), summary.run.clone()]
                .map(|dir| shlex::try_quote(&dir).unwrap_or_default().into_owned());
            out::print(format!(
                "  skillsift compare \\\n    {before} \\\n    {after}"
            ));
        }
    }

    /// Says where to read the drafted cases and the answers.
    fn print_pages(&self, summaries: &[&RunSummary]) {
        let ids = Vec::from_iter(self.proposals.0.iter().map(|entry| entry.id.to_string()));
        if !ids.is_empty() {
            out::say(format!(
                "The drafted cases wait for approval (ID {}). Read them with `skillsift pending ID`; approving them \
                 costs no new trial.",
                ids.join(", ")
            ));
        }
        out::print("Answers and checks:");
        for summary in summaries {
            out::print(format!("  {}/{RUN_PAGE}", summary.run));
        }
    }

    fn warn_of(&self, run: &FinishedRun) {
        let summary = &run.stored.summary;
        let mut the_run = "run".to_owned();
        let mut label = String::new();
        if self.runs.len() > 1 {
            the_run = format!("run on {}", summary.model);
            label = format!("{}: ", summary.model);
        }
        for warning in &summary.warnings {
            out::warn(format!("{label}{warning}"));
        }
        let fresh = self.spec.options.trials.fresh;
        let again = resuming(fresh);
        match &summary.stopped {
            Some(why) if run.is_fault => out::error(format!(
                "{why}\nThe {the_run} stopped. Once that is fixed, {again} resumes it."
            )),
            Some(why) => out::warn(format!(
                "the {the_run} was cut short: {why}; {again} resumes it."
            )),
            None if fresh && summary.errors_left_a_question() => {
                out::note(format!("To repeat only what failed, give {again}."))
            }
            None => {}
        }
    }
}
