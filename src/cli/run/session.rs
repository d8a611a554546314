//! A real run, from consent to its finished folder.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::args::Options;
use super::progress::Progress;
use super::quoting;
use crate::cli::out;
use crate::cli::paid::{self, Terms};
use crate::config::Settings;
use crate::eval::{self, Event, Forecaster, Limits, Outlook, Plan, Rig};
use crate::record::{Side, Spent, Summary};
use crate::results::{History, Run, Writer};
use crate::text::shown;

pub struct Session<'a> {
    pub settings: &'a Settings,
    pub options: &'a Options,
    pub terms: &'a Terms,
    pub plan: &'a Plan,
    pub rig: &'a Rig,
    pub forecaster: &'a Forecaster<'a>,
    pub baseline: String,
    pub versions: bool,
}

impl Session<'_> {
    /// The run, and whether a fault for the person to fix stopped it.
    pub fn run(&self, outlook: &Outlook, results: &Path) -> Result<(Run, bool)> {
        let Self { terms, rig, plan, options, .. } = *self;
        let quote = outlook.quote(rig.prices());
        let request_bytes = self.forecaster.largest_request(plan);
        let is_cached = quote.estimate.high.calls == 0;
        if !is_cached {
            quoting::before_spending(outlook, &quote, rig, terms);
            rig.seats()
                .try_for_each(|seat| terms.check_call(&seat.choice, &seat.spec, &seat.options, request_bytes))?;
        }
        let lab = rig.open(plan, &terms.wallet, options.keep_temp)?;
        terms.consent(is_cached || rig.seats().all(|seat| seat.spec.is_free()))?;

        let (started, model) = (Timestamp::now(), rig.worker.spec.to_string());
        let mut writer = Writer::create(results, started, &model, &self.stored_settings())?;
        // With all cached nobody was asked, so nothing may be spent should an entry expire meanwhile.
        let max_trials = if is_cached { Some(0) } else { options.max_trials };
        let is_tight = terms.wallet.budget().is_some_and(|budget| quote.may_exhaust(budget));
        let limits = Limits { jobs: options.jobs, max_trials, is_tight };
        let (mut guessed, mut actual) = (Spent::default(), Spent::default());
        let progress = Progress::start(quote.expected_trials);
        let listen = |Event { trial, place: (subject, slot), waiting }: Event| {
            let answer = trial.answer().filter(|_| !trial.reused);
            if let Some(answer) = answer {
                guessed += self.forecaster.first_guess(&plan.subjects[subject], slot.cell);
                actual += answer.spent;
            }
            progress.advance(answer.is_some(), waiting, terms.wallet.spent());
            writer.record(trial)
        };
        let finished = paid::block_on(eval::run(plan, &lab, &limits, paid::interruption(), listen))?;
        drop(progress);
        let finished = finished.inspect_err(|_| terms.note_spent())?;

        lab.kept.iter().flat_map(std::cell::RefCell::take).for_each(|dir| out::note(format!("Kept {}", dir.display())));
        if actual.calls > 0
            && let Err(error) = History::add(&self.settings.private, &terms.agent, &model, guessed, actual)
        {
            out::warn(format!("{error:#}"));
        }
        let summary = Summary {
            run: shown(&writer.dir),
            model,
            agent: terms.agent.clone(),
            judge: rig.judge.spec.to_string(),
            judged: rig.judged,
            baseline: self.baseline.clone(),
            profile: options.profile.name.clone(),
            versions: self.versions,
            started,
            warnings: rig.warnings(&finished.verdicts, &terms.wallet),
            skills: finished.verdicts,
            spent: terms.wallet.spent(),
            stopped: finished.stopped,
        };
        Ok((writer.finish(summary)?, finished.is_fault))
    }

    /// `run.json`.
    fn stored_settings(&self) -> Value {
        let Self { terms, options, .. } = *self;
        let hashes = self.plan.subjects.iter().map(|subject| {
            json!({"skill": subject.id, "cases": subject.cases_hash, "baseline": subject.lineup(Side::Baseline).hash, "profile": subject.lineup(Side::Profile).hash})
        });
        json!({
            "version": env!("CARGO_PKG_VERSION"),
            "model": self.rig.worker.spec.to_string(),
            "agent": terms.agent,
            "judge": self.rig.judge.spec.to_string(),
            "baseline": self.baseline,
            "profile": options.profile.name,
            "rule": options.rule,
            "max_turns": options.max_turns,
            "max_tokens": terms.options.max_tokens,
            "temperature": terms.options.temperature,
            "effort": terms.options.effort,
            "budget": terms.wallet.budget(),
            "sandbox": !options.policy.no_sandbox,
            "network": options.policy.has_network(),
            "hashes": hashes.collect::<Vec<_>>(),
        })
    }
}
