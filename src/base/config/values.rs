//! Every setting, named as its flag, and who may set it. `schemas/settings.schema.json` is generated from these.

use std::path::PathBuf;

use super::setting::{OneOrMore, Setting, SettingGroup, SettingKey, WrittenSetting, settings};

settings! {
    /// The settings of skillsift. Each is named as its flag.
    pub struct SettingValues {
        /// Skills, or trees of them.
        pub skills: OneOrMore<PathBuf>,
        /// Whose skills are read.
        #[one_of = ["project", "user", "all"]]
        pub scope: String,
        /// The folder of case files.
        pub evals: PathBuf,
        /// The folder of runs.
        pub results: PathBuf,
        /// The folder of references.
        pub refs: PathBuf,
        /// PROVIDER/ID, or a list. `run` tests them all, and other commands use the first.
        pub model: OneOrMore<String>,
        /// PROVIDER/ID of the judge.
        pub judge: String,
        /// Who does the work.
        #[one_of = ["builtin", "claude-code", "codex", "command"]]
        pub agent: String,
        /// The profile under test.
        pub profile: String,
        /// The profile to compare it with.
        pub baseline: String,
        /// Trials at once.
        #[min = 1]
        pub jobs: usize,
        /// Seconds for one call.
        #[min = 0]
        pub timeout: f64,
        /// Seconds to wait for a server that keeps failing.
        #[min = 0]
        pub patience: f64,
        /// Model calls in one trial.
        #[min = 1]
        pub max_turns: u32,
        /// Output tokens in one call.
        #[min = 1]
        pub max_tokens: u32,
        /// New trials in one run.
        pub max_trials: usize,
        /// Sampling temperature.
        #[min = 0]
        pub temperature: f64,
        /// Reasoning effort.
        pub effort: String,
        /// A fixed count of rounds.
        #[min = 1]
        pub rounds: usize,
        /// The gain that a skill must beat.
        #[min = 0]
        pub min_lift: f64,
        /// Tries of each must-not case.
        pub misfire_tries: usize,
        /// Misfires that a kept skill may have.
        pub max_misfires: usize,
        /// Verdicts that exit with 1, separated by commas.
        pub fail_on: String,
        /// Skip the review before a removal.
        pub no_review: bool,
        /// Reuse nothing.
        pub fresh: bool,
        /// Keep trials' temp dirs.
        pub keep_temp: bool,
        /// Session logs: files or trees.
        pub logs: OneOrMore<PathBuf>,
        /// How far back to read logs.
        #[min = 1]
        pub days: u32,
        /// Requests that make a candidate.
        #[min = 1]
        pub min_count: usize,
        /// Sessions that make a candidate.
        #[min = 1]
        pub min_sessions: usize,
        /// Idle days before a skill is stale.
        #[min = 1]
        pub stale_days: u32,
        /// Idle days before the archive is proposed.
        #[min = 1]
        pub archive_days: u32,
        pub lint: LintSettings,
        pub guard: GuardSettings,

        // These spend money, redirect a key or lift a protection, which a cloned repository must not do.
        personal:
        /// The API's address.
        pub base_url: String,
        /// IN,OUT in dollars per million tokens.
        pub price: String,
        /// Prices in LiteLLM's format.
        pub price_file: PathBuf,
        /// Spend without asking.
        pub yes: bool,
        /// The most to spend, in dollars.
        #[min = 0]
        pub budget: f64,
        /// Apply proposals at once.
        pub apply: bool,
        /// Let `propose` write to knowledge/ and rules/.
        pub auto_apply: bool,
        /// Run commands unconfined.
        pub no_sandbox: bool,
        /// Let commands use the network.
        pub allow_network: bool,
        /// Folders whose repositories cases may name.
        pub allow_repo: OneOrMore<PathBuf>,
        /// The command for `agent: command`.
        pub agent_command: String,
    }
}

settings! {
    /// What `lint` checks, and how strictly.
    pub struct LintSettings {
        pub caps: CapSettings,
        /// Rules to turn off.
        pub off: OneOrMore<String>,
        /// Rules to make warnings.
        pub warn: OneOrMore<String>,
        /// Rules to make errors.
        pub error: OneOrMore<String>,
    }
}

settings! {
    /// How much may be loaded on every turn, in characters (but `body-lines`).
    pub struct CapSettings {
        pub skill_description: usize,
        pub skill_descriptions: usize,
        pub agent_description: usize,
        pub memory: usize,
        pub hermes_description: usize,
        pub hermes_memory: usize,
        pub hermes_user: usize,
        pub body_lines: usize,
    }
}

settings! {
    /// What the guard blocks.
    pub struct GuardSettings {
        /// Built-in rules to turn off. Not allowed in skillsift.yaml.
        pub off: OneOrMore<String>,
        /// Branches that may not be pushed to.
        pub protected_branches: OneOrMore<String>,
    }
}
