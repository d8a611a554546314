//! A real run, from consent to its finished folder.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::args::Options;
use super::progress::Progress;
use super::quoting;
use crate::agent::Choice;
use crate::cli::out;
use crate::cli::paid::{self, Terms};
use crate::config::Settings;
use crate::eval::{self, Event, Finished, Forecaster, Limits, Outlook, Plan, Quote, Rig};
use crate::model::dollars;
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
        let is_cached = quote.estimate.high.calls == 0;
        if !is_cached {
            quoting::before_spending(outlook, &quote, rig, terms);
            self.check_budget()?;
        }
        let lab = rig.open(plan, &terms.wallet, options.keep_temp)?;
        terms.consent(is_cached || rig.seats().all(|seat| seat.spec.is_free()))?;

        let (started, model) = (Timestamp::now(), rig.worker.spec.to_string());
        let mut writer = Writer::create(results, started, &model, &self.stored_settings())?;
        // With all cached nobody was asked, so nothing may be spent should an entry expire meanwhile.
        let max_trials = if is_cached { Some(0) } else { options.max_trials };
        let limits = Limits { jobs: options.jobs, max_trials, is_tight: self.is_tight(&quote) };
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
            warnings: self.warnings(&finished),
            skills: finished.verdicts,
            spent: terms.wallet.spent(),
            stopped: finished.stopped,
        };
        Ok((writer.finish(summary)?, finished.is_fault))
    }

    fn check_budget(&self) -> Result<()> {
        for seat in self.rig.seats() {
            // A CLI sizes its own calls, so only its price is needed.
            let max_tokens = if matches!(seat.choice, Choice::Builtin) { seat.options.max_tokens } else { 0 };
            let bytes = if max_tokens > 0 { self.forecaster.largest_request(self.plan) } else { 0 };
            self.terms.check_budget(
                &seat.spec,
                &crate::model::Options { max_tokens, ..seat.options.clone() },
                bytes,
            )?;
        }
        Ok(())
    }

    /// Whether the budget may run out: the estimate can be off, and the last call's worst case must fit too.
    fn is_tight(&self, quote: &Quote) -> bool {
        let one_call = self.rig.prices().agent.map_or(0.0, |price| {
            price.worst_case(self.forecaster.largest_request(self.plan), self.terms.options.max_tokens)
        });
        self.terms
            .wallet
            .budget()
            .zip(quote.estimate.expected.cost_usd)
            .is_some_and(|(budget, expected)| budget < 3.0 * expected + one_call)
    }

    fn warnings(&self, finished: &Finished) -> Vec<String> {
        let mut warnings = Vec::new();
        let rows = || finished.verdicts.iter();
        if rows().any(|row| row.trigger_trials > 0)
            && rows().all(|row| row.triggers + row.misfires == 0 && row.taken_by.is_empty())
        {
            let cause = if self.rig.shelf.conditions.has_tools {
                "The endpoint may be dropping tools, or the model may not use them"
            } else {
                "The model may be too small to choose one"
            };
            warnings.push(format!("no skill ever loaded. {cause}; check that before you trust these verdicts"));
        }
        let unconfirmed = self.terms.wallet.unconfirmed();
        if unconfirmed > 0.0 {
            warnings.push(format!(
                "calls that broke off gave no bill, and may have cost up to {} more",
                dollars(unconfirmed)
            ));
        }
        warnings
    }

    /// `run.json`.
    fn stored_settings(&self) -> Value {
        let Self { terms, options, .. } = *self;
        let hashes = self.plan.subjects.iter().map(|subject| {
            json!({"skill": subject.id, "cases": subject.cases_hash, "baseline": subject.lineup_hash(Side::Baseline), "profile": subject.lineup_hash(Side::Profile)})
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
