//! Who does and judges a run's trials, and under what limits.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;

use super::agent::{Agent, AgentKind, OtherJudge};
use super::checks::{self, judge};
use super::model_settings::{ModelRole, ModelSettings};
use super::provisions::Provisions;
use super::results::Cache;
use super::trial_cache::{TrialCache, TrialConditions};
use super::trial_options::TrialOptions;
use super::trial_runner::TrialRunner;
use crate::base::sandbox::{Sandbox, ScratchDir};
use crate::library::cases::Case;
use crate::model::Wallet;

pub struct RunSetup {
    pub worker: ModelRole,
    pub judge: ModelRole,
    pub cache: TrialCache,
    /// A local model is too small to say why a trial failed.
    pub reviews: bool,
    options: TrialOptions,
    wallet: Rc<Wallet>,
}

impl RunSetup {
    /// Needs no key.
    pub fn new(settings: &ModelSettings, judge: ModelRole, options: TrialOptions) -> Result<Self> {
        let worker = settings.worker()?;
        let policy = options.policy;
        let conditions = TrialConditions {
            trial: format!(
                "{}, network {}, unconfined {}{}",
                worker.identity(),
                policy.has_network(),
                policy.no_sandbox,
                if options.loads_only {
                    ", loads only"
                } else {
                    ""
                }
            ),
            worker: worker.identity(),
            provisions: Provisions::new(policy, &worker),
            options,
            judge: judge.identity(),
            has_tools: worker.agent.has_tools(&worker.model),
            judge_takes_images: matches!(judge.agent, AgentKind::Builtin)
                && !judge.model.is_local(),
        };
        let cache = TrialCache {
            cache: Cache::new(&settings.options.private_dir, options.fresh),
            conditions,
        };
        Ok(Self {
            reviews: options.review && !judge.model.is_local(),
            worker,
            judge,
            cache,
            options,
            wallet: Rc::clone(&settings.wallet),
        })
    }

    /// Checks the keys, the sandbox and the cache that `cases` need, and spends nothing.
    pub fn open(&self, cases: &[&Case], will_draft: bool) -> Result<TrialRunner<'_>> {
        let TrialOptions {
            policy, loads_only, ..
        } = self.options;
        let has_bash = matches!(self.worker.agent, AgentKind::Builtin)
            && self.cache.conditions.has_tools
            && !loads_only;
        let runs_commands = will_draft && self.cache.conditions.has_tools
            || cases
                .iter()
                .any(|case| case.setup.is_some() || checks::commands(case).next().is_some());
        let sandbox = if has_bash || runs_commands {
            Some(Sandbox::open(policy)?)
        } else {
            None
        };
        let shell = if has_bash { sandbox.clone() } else { None };
        let agent = self.worker.open(&self.wallet, policy, shell)?;
        let needs_judge = will_draft
            || cases
                .iter()
                .any(|case| case.user.is_some() || !judge::criteria(case).is_empty());
        // One client for both, so that they share a rate limit and a local model is loaded once.
        let judge = if self.judge.model == self.worker.model {
            Some(Rc::clone(&agent))
        } else if needs_judge {
            Some(self.open_other_judge()?)
        } else if self.reviews {
            // A judge that only reviews is not needed for a verdict, so its missing key stops no run.
            self.open_other_judge().ok()
        } else {
            None
        };
        self.cache.cache.prepare()?;
        ScratchDir::clear_abandoned();
        Ok(TrialRunner {
            cache: &self.cache,
            agent,
            judge,
            sandbox,
            work_dirs: Default::default(),
            timeout: self.worker.options.timeout,
            kept: if self.options.keep_temp {
                Some(RefCell::default())
            } else {
                None
            },
        })
    }

    fn open_other_judge(&self) -> Result<Rc<dyn Agent>> {
        Ok(Rc::new(OtherJudge {
            model: self.judge.model.clone(),
            agent: self.judge.open(&self.wallet, self.options.policy, None)?,
        }))
    }
}
