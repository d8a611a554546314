//! Who does and judges a run's trials, and under what limits.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;

use super::lab::Lab;
use super::plan::Plan;
use super::shelf::{Conditions, Shelf};
use super::work::Prices;
use crate::agent::Choice;
use crate::checks;
use crate::model::{Options, Spec, Wallet, dollars};
use crate::record::SkillVerdict;
use crate::results::Cache;
use crate::sandbox::{Policy, Sandbox};

/// A model, and the agent through which it is reached.
pub struct Seat {
    pub choice: Choice,
    pub spec: Spec,
    pub options: Options,
}

pub struct Rig {
    pub worker: Seat,
    pub judge: Seat,
    /// Whether any case asks the judge.
    pub judged: bool,
    pub shelf: Shelf,
    max_turns: u32,
    policy: Policy,
}

impl Rig {
    /// Needs no key.
    pub fn new(plan: &Plan, worker: Seat, judge: Option<&Spec>, max_turns: u32, policy: Policy, cache: Cache) -> Self {
        let spec = judge.unwrap_or(&worker.spec).clone();
        let judge = Seat {
            choice: worker.choice.for_asking(&spec),
            options: worker.options.for_second(&worker.spec, &spec),
            spec,
        };
        let conditions = Conditions {
            trial: format!(
                "{}, {max_turns} turns, network {}, unconfined {}",
                worker.identity(),
                policy.has_network(),
                policy.no_sandbox
            ),
            judge: judge.identity(),
            has_tools: worker.choice.has_tools(&worker.spec),
        };
        let judged = plan.asks_a_judge();
        Self { worker, judge, judged, shelf: Shelf { cache, conditions }, max_turns, policy }
    }

    /// The seats that the run will call on.
    pub fn seats(&self) -> impl Iterator<Item = &Seat> {
        std::iter::once(&self.worker).chain(self.judged.then_some(&self.judge))
    }

    pub fn prices(&self) -> Prices {
        Prices {
            agent: self.worker.options.price_of(&self.worker.spec),
            judge: self.judge.options.price_of(&self.judge.spec),
        }
    }

    /// The prices, with each unknown one taken from the nearest older model.
    pub fn nearest_prices(&self) -> Prices {
        let (known, nearest) = (self.prices(), |seat: &Seat| seat.spec.nearest_priced().map(|(_, price)| price));
        Prices {
            agent: known.agent.or_else(|| nearest(&self.worker)),
            judge: known.judge.or_else(|| nearest(&self.judge)),
        }
    }

    /// Why a finished run's verdicts or its bill may not be what they seem.
    pub fn warnings(&self, rows: &[SkillVerdict], wallet: &Wallet) -> Vec<String> {
        let mut warnings = Vec::new();
        if rows.iter().any(|row| row.trigger_trials > 0)
            && rows.iter().all(|row| row.triggers + row.misfires == 0 && row.taken_by.is_empty())
        {
            let cause = if self.shelf.conditions.has_tools {
                "The endpoint may be dropping tools, or the model may not use them"
            } else {
                "The model may be too small to choose one"
            };
            warnings.push(format!("no skill ever loaded. {cause}; check that before you trust these verdicts"));
        }
        if wallet.unconfirmed() > 0.0 {
            let most = dollars(wallet.unconfirmed());
            warnings.push(format!("calls that broke off gave no bill, and may have cost up to {most} more"));
        }
        warnings
    }

    /// Checks the keys, the sandbox and the cache, and spends nothing.
    pub fn open(&self, plan: &Plan, wallet: &Rc<Wallet>, keep_temp: bool) -> Result<Lab<'_>> {
        let has_bash = matches!(self.worker.choice, Choice::Builtin) && self.shelf.conditions.has_tools;
        let needs_shell =
            has_bash || plan.cases().any(|case| case.setup.is_some() || checks::commands(case).next().is_some());
        let sandbox = needs_shell.then(|| Sandbox::open(self.policy)).transpose()?;
        let open = |seat: &Seat| seat.choice.open(&seat.spec, &seat.options, wallet, self.policy, sandbox.clone());
        let agent = open(&self.worker)?;
        // One client for both, so that they share a rate limit and a local model is loaded once.
        let judge = if !self.judged {
            None
        } else if self.judge.spec == self.worker.spec {
            Some(Rc::clone(&agent))
        } else {
            Some(open(&self.judge)?)
        };
        self.shelf.cache.prepare()?;
        Ok(Lab {
            shelf: &self.shelf,
            agent,
            judge,
            sandbox,
            max_turns: self.max_turns,
            timeout: self.worker.options.timeout,
            kept: keep_temp.then(RefCell::default),
        })
    }
}

impl Seat {
    fn identity(&self) -> String {
        self.choice.identity(&self.spec, &self.options)
    }
}
