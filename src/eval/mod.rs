//! Plans a run, prices it, does its trials and stores its verdicts. It emits events and never prints.

pub mod agent;
pub mod ask;
mod borrowed;
mod case_keys;
pub mod checks;
pub mod compare;
pub mod decision;
mod doc_versions;
pub mod draft;
mod edited_part;
pub mod estimate;
mod fixture;
mod git_ref;
mod library_snapshot;
mod lineup;
mod machine;
mod model_settings;
pub mod needs;
mod old_commit;
mod plan;
mod planner;
pub mod programs;
mod provisions;
pub mod results;
mod review;
mod run;
mod scoring;
mod setup;
mod side_contents;
mod skill_plan;
mod sources;
mod spec;
mod stake;
mod tally;
mod trial_cache;
mod trial_options;
mod trial_runner;
pub mod verdict;
mod workdir;

pub use doc_versions::{ProposedFile, privacy_warning};
pub use fixture::RepoAccess;
use library_snapshot::LibrarySnapshot;
pub use lineup::Lineup;
pub use model_settings::ModelSettings;
pub use run::{
    FinishedRun, OpenSession, RevisedPlan, Run, RunListener, RunStanding, RunStatus, Session,
    TrialListener,
};
pub use side_contents::{SideContents, Sides};
pub use skill_plan::{SkillPlan, SkillTerms};
pub use sources::{PendingChange, RunSources};
pub use spec::{RunOptions, RunSpec};
pub use stake::MonthlyCosts;
pub use trial_options::{DEFAULT_MAX_TURNS, TrialOptions};
