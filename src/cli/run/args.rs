//! The flags of `run`, and their values once the settings are applied.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::ValueEnum;
use clap::builder::RangedU64ValueParser;

use super::routing::RoutingFlags;
use crate::base::config::{Setting, Settings};
use crate::base::record::Verdict;
use crate::cli::common::{ConfinementFlags, EvalsFlag, ResultsFlag, SkillsFlag};
use crate::cli::paid::ModelFlags;
use crate::cli::profile::chance;
use crate::cli::usage::LogsFlags;
use crate::eval::verdict::VerdictRule;
use crate::eval::{DEFAULT_MAX_TURNS, RunOptions, TrialOptions};
use crate::library::Profile;

const EXAMPLES: &str = "\
Examples:
  skillsift run --dry-run --model anthropic/claude-opus-5-5
  skillsift run --draft --model anthropic/claude-opus-5-5 --budget 20
  skillsift run --routing --draft --model anthropic/claude-opus-5-5 --budget 5
  skillsift run --model anthropic/claude-opus-5-5 --model openai/gpt-6.2-sol
  skillsift run my-skill --baseline-skills ../old/skills --model ollama/qwen3";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct RunArgs {
    /// The skills or memory docs to measure [default: all skills]
    #[arg(value_name = "SKILL")]
    pub names: Vec<String>,
    #[command(flatten)]
    pub skills: SkillsFlag,
    #[command(flatten)]
    pub evals: EvalsFlag,
    #[command(flatten)]
    pub results: ResultsFlag,
    /// Leave out the skills that are in the archive
    #[arg(long)]
    pub no_archived: bool,
    /// Have the model write the cases that a verdict lacks. They are used at once, and wait as proposals
    #[arg(long, conflicts_with = "proposal")]
    draft: bool,
    /// Measure only the N skills with the most at stake
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    limit: Option<usize>,
    /// Measure only the skills that your logs never show in use
    #[arg(long)]
    pub unused: bool,
    #[command(flatten)]
    pub logs: LogsFlags,
    /// Exit with 1 if an installed skill gets this verdict (repeatable)
    #[arg(long, value_name = "VERDICT", value_delimiter = ',')]
    fail_on: Vec<FailOn>,

    /// The skills on the side under test [default: this-skill-only]
    #[arg(long, value_name = "NAME", help_heading = "What to compare")]
    profile: Option<String>,
    /// The skills on the other side [default: no-skills]
    #[arg(long, value_name = "NAME", help_heading = "What to compare", conflicts_with_all = ["baseline_skills", "proposal"])]
    baseline: Option<String>,
    /// Set each skill against its version in this copy of the library
    #[arg(
        long,
        value_name = "DIR",
        help_heading = "What to compare",
        conflicts_with = "proposal"
    )]
    pub baseline_skills: Option<PathBuf>,
    /// Set each skill that has changed since this git commit against its version there
    #[arg(long, value_name = "REF", help_heading = "What to compare", conflicts_with_all = ["baseline", "baseline_skills", "proposal"])]
    pub baseline_ref: Option<String>,
    /// Set the skills as this pending proposal would leave them against today's
    #[arg(long, value_name = "ID", help_heading = "What to compare")]
    pub proposal: Option<String>,

    #[command(flatten)]
    pub routing: RoutingFlags,

    /// Try each case this often on each side [default: until the verdict is clear]
    #[arg(long, value_name = "N", help_heading = "The verdict")]
    rounds: Option<usize>,
    /// The gain in score, from 0 to 1, that a skill must beat [default: 0.10]
    #[arg(long, value_name = "LIFT", help_heading = "The verdict")]
    min_lift: Option<f64>,
    /// Tries of each must-not case, up to 15 in all [default: 5 in all, and at least 1 each]
    #[arg(long, value_name = "N", help_heading = "The verdict")]
    misfire_tries: Option<usize>,
    /// Misfires that a kept skill may have [default: 0]
    #[arg(long, value_name = "N", help_heading = "The verdict")]
    max_misfires: Option<usize>,
    /// The model that grades `judge` checks [default: the first under test]
    #[arg(long, value_name = "PROVIDER/ID", help_heading = "The verdict")]
    judge: Option<String>,
    /// Mark a verdict with ?, and hold its skill, under this confidence [default: 0.9]
    #[arg(long, value_name = "CHANCE", value_parser = chance, help_heading = "The verdict")]
    min_confidence: Option<f64>,
    /// Don't have the judge read a skill's failing trials before it is removed
    #[arg(long, help_heading = "The verdict")]
    no_review: bool,

    /// Trials to run at once, on each model [default: 8]
    #[arg(long, short, value_name = "N", help_heading = "Trials")]
    jobs: Option<usize>,
    /// The most model calls of a trial, and of each agent that it calls [default: the case's, or 40]
    #[arg(long, value_name = "N", help_heading = "Trials")]
    max_turns: Option<u32>,
    /// Stop after this many new trials
    #[arg(long, value_name = "N", help_heading = "Trials")]
    max_trials: Option<usize>,
    /// Reuse nothing from the cache
    #[arg(long, help_heading = "Trials")]
    fresh: bool,
    /// Keep each trial's temp dirs
    #[arg(long, help_heading = "Trials")]
    keep_temp: bool,
    #[command(flatten)]
    confinement: ConfinementFlags,

    #[command(flatten)]
    pub paid: ModelFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    Remove,
    Unmeasured,
    Worse,
}

impl RunArgs {
    pub fn resolve(&self, settings: &Settings) -> Result<RunOptions> {
        let usual = VerdictRule::default();
        let profile = |setting: &Setting<String>, flag: &Option<String>, usual: &str| {
            Profile::load(
                &settings.workspace,
                setting.get(flag.clone())?.as_deref().unwrap_or(usual),
            )
        };
        let options = RunOptions {
            fail_on: self.gates(settings)?,
            min_confidence: self.min_confidence,
            profile: profile(&settings.values.profile, &self.profile, "this-skill-only")?,
            baseline: profile(&settings.values.baseline, &self.baseline, "no-skills")?,
            rule: VerdictRule {
                min_lift: settings
                    .values
                    .min_lift
                    .get(self.min_lift)?
                    .unwrap_or(usual.min_lift),
                rounds: settings.values.rounds.get(self.rounds)?,
                misfire_tries: settings.values.misfire_tries.get(self.misfire_tries)?,
                max_misfires: settings
                    .values
                    .max_misfires
                    .get(self.max_misfires)?
                    .unwrap_or(usual.max_misfires),
            },
            judge: settings
                .values
                .judge
                .get_as(self.judge.as_deref().map(str::parse).transpose()?)?,
            draft: self.draft,
            limit: self.limit,
            max_trials: settings.values.max_trials.get(self.max_trials)?,
            repos: self.confinement.repos(settings)?,
            trials: TrialOptions {
                jobs: settings.values.jobs.get(self.jobs)?.unwrap_or(8),
                max_turns: settings
                    .values
                    .max_turns
                    .get(self.max_turns)?
                    .unwrap_or(DEFAULT_MAX_TURNS),
                max_turns_given: self.max_turns.is_some(),
                fresh: settings.values.fresh.is_on(self.fresh)?,
                keep_temp: settings.values.keep_temp.is_on(self.keep_temp)?,
                policy: self.confinement.policy(settings)?,
                loads_only: false,
                review: !settings.values.no_review.is_on(self.no_review)?,
            },
        };
        let VerdictRule {
            min_lift,
            rounds,
            misfire_tries,
            max_misfires,
        } = options.rule;
        ensure!(
            (0.0..1.0).contains(&min_lift),
            "--min-lift is a share from 0 to below 1, such as 0.10"
        );
        ensure!(
            rounds.is_none_or(|rounds| (1..=10_000).contains(&rounds)),
            "--rounds must be from 1 to 10000"
        );
        ensure!(
            misfire_tries.unwrap_or(0).max(max_misfires) <= 10_000,
            "--misfire-tries and --max-misfires must be at most 10000"
        );
        ensure!(options.trials.jobs > 0, "--jobs must be 1 or more");
        ensure!(
            options.trials.max_turns > 0,
            "--max-turns must be 1 or more"
        );
        if self.routing.is_on {
            return RoutingFlags::options(options, self.profile.as_deref(), settings);
        }
        Ok(options)
    }

    fn gates(&self, settings: &Settings) -> Result<Vec<Verdict>> {
        let mut gates = self.fail_on.clone();
        if gates.is_empty() {
            for word in settings
                .values
                .fail_on
                .get(None)?
                .iter()
                .flat_map(|words| words.split(','))
            {
                gates.push(FailOn::from_str(word.trim(), true).map_err(|_| {
                    anyhow!("`fail-on` takes remove, unmeasured or worse, not `{word}`")
                })?);
            }
        }
        let verdict = |gate| match gate {
            FailOn::Remove => Verdict::Remove,
            FailOn::Unmeasured => Verdict::Unmeasured,
            FailOn::Worse => Verdict::Worse,
        };
        Ok(gates.into_iter().map(verdict).collect())
    }
}
