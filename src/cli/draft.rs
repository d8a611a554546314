//! `skillsift draft cases`: a model writes the cases that skills lack.

use anyhow::{Result, ensure};
use clap::builder::RangedU64ValueParser;
use serde::Serialize;

use super::common::{EvalsFlag, SkillsFlag};
use super::paid::{self, ModelFlags};
use super::proposing::{self, ApplyFlag, SubmittedProposals};
use super::usage::{LogsFlags, ProjectsFlag};
use super::{Exit, out};
use crate::base::config::Settings;
use crate::base::record::Spent;
use crate::base::sandbox::SandboxPolicy;
use crate::base::text::{count, secrets};
use crate::eval::draft::{CaseCounts, CaseDraft, CaseDrafter};
use crate::eval::{ask, privacy_warning};
use crate::history::logs::KeptText;
use crate::library::cases::CaseIndex;
use crate::library::{DocFinder, Skill, is_memory_doc};
use crate::upkeep::change::DraftSource;
use crate::upkeep::propose::cases::{proposal, real_requests};
use crate::upkeep::propose::drafts;

const EXAMPLES: &str = "\
Examples:
  skillsift draft cases --model anthropic/claude-opus-5-5 --budget 2
  skillsift draft cases ticket-ids --should-trigger 5 --model ollama/qwen3
  skillsift draft cases CLAUDE.md --should-trigger 8 --model ollama/qwen3";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct DraftArgs {
    #[command(subcommand)]
    what: DraftCommand,
}

#[derive(clap::Subcommand)]
enum DraftCommand {
    /// Propose requests and checks for each skill that has too few
    #[command(after_help = EXAMPLES)]
    Cases(DraftCasesArgs),
}

#[derive(clap::Args)]
struct DraftCasesArgs {
    /// The skills or memory docs to write cases for [default: all skills]
    #[arg(value_name = "SKILL")]
    names: Vec<String>,
    /// How many should-trigger cases each skill is to have
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = RangedU64ValueParser::<usize>::new().range(..=50))]
    should_trigger: usize,
    /// How many must-not cases each skill is to have
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = RangedU64ValueParser::<usize>::new().range(..=50))]
    should_not_trigger: usize,
    /// Show the model no request from your logs
    #[arg(long, conflicts_with = "logs-path")]
    no_logs: bool,
    #[command(flatten)]
    logs: LogsFlags,
    #[command(flatten)]
    projects: ProjectsFlag,
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    evals: EvalsFlag,
    #[command(flatten)]
    apply: ApplyFlag,
    #[command(flatten)]
    paid: ModelFlags,
}

#[derive(Serialize)]
struct DraftJson {
    proposals: SubmittedProposals,
    errors: Vec<DraftError>,
    untestable: Vec<UntestableSkill>,
    spent: Spent,
}

#[derive(Serialize)]
struct DraftError {
    skill: String,
    error: String,
}

#[derive(Serialize)]
struct UntestableSkill {
    skill: String,
    why: String,
}

/// A skill that has too few cases.
struct CaseGap {
    drafter: CaseDrafter,
    lacks: CaseCounts,
}

impl CaseGap {
    /// The key of its proposal. Naming a skill asks for a new draft, whatever became of the last.
    fn key(&self, args: &DraftCasesArgs, model: &str) -> Option<String> {
        if !args.names.is_empty() {
            return None;
        }
        Some(self.drafter.key(self.lacks, model))
    }
}

/// Those of `skills` that have fewer cases than `wanted`. One that cannot be drafted for gets a warning.
fn gaps(skills: Vec<&Skill>, index: &CaseIndex, wanted: CaseCounts) -> Result<Vec<CaseGap>> {
    let mut gaps = Vec::new();
    for skill in skills {
        let gap = CaseDrafter::new(skill, index, SandboxPolicy::default()).and_then(|drafter| {
            drafter
                .lacks(wanted)
                .map(|lacks| CaseGap { drafter, lacks })
        });
        match gap {
            Ok(gap) => gaps.push(gap),
            Err(problem) => out::warn(problem),
        }
    }
    ensure!(!gaps.is_empty(), "no skill is left to write cases for");
    gaps.retain(|gap| gap.lacks.total() > 0);
    Ok(gaps)
}

fn memory_docs(names: &[String], settings: &Settings) -> Result<Vec<Skill>> {
    let finder = DocFinder::new(settings);
    let mut docs = Vec::<Skill>::new();
    for name in names {
        let doc = finder.require(name)?;
        if docs.iter().any(|known| known.id == doc.id) {
            continue;
        }
        if let Some(warning) = privacy_warning(&doc) {
            out::warn(warning);
        }
        docs.push(doc);
    }
    Ok(docs)
}

pub fn run(args: DraftArgs, settings: &Settings) -> Result<Exit> {
    let DraftCommand::Cases(args) = args.what;
    let library = args.skills.library(settings)?;
    let (doc_names, skill_names): (Vec<_>, Vec<_>) = args
        .names
        .iter()
        .cloned()
        .partition(|name| is_memory_doc(name));
    let docs = memory_docs(&doc_names, settings)?;
    let mut subjects = Vec::from_iter(&docs);
    if docs.is_empty() || !skill_names.is_empty() {
        library.require_any()?;
        subjects.extend(library.select(&skill_names)?);
    }
    let mut queued_drafts = drafts::queued(&proposing::queue(settings)?)?;
    // This command proposes a draft of its own, and builds on none that waits.
    queued_drafts.waiting.clear();
    let index = CaseIndex::with_drafts(&args.evals.dir(settings)?, queued_drafts);
    let wanted = CaseCounts {
        should_trigger: args.should_trigger,
        should_not_trigger: args.should_not_trigger,
    };
    let mut gaps = gaps(subjects, &index, wanted)?;

    let terms = args.paid.resolve(settings)?;
    let model = terms
        .model
        .as_ref()
        .map(ToString::to_string)
        .unwrap_or_default();
    let key = |gap: &CaseGap| gap.key(&args, &model);
    let queue = proposing::queue(settings)?;
    let lacking = gaps.len();
    gaps.retain(|gap| !key(gap).is_some_and(|key| queue.knows(&key).unwrap_or(false)));
    drop(queue);
    if lacking == 0 {
        out::note(
            "No skill lacks cases. Ask for more with --should-trigger N or --should-not-trigger N.",
        );
    } else if gaps.len() < lacking {
        let skills = count(lacking - gaps.len(), "skill");
        out::note(format!(
            "Left out {skills} whose draft is pending or rejected. Name a skill to draft it again."
        ));
    }

    let may_use_logs = !args.no_logs && args.paid.may_see_logs();
    let use_logs = may_use_logs && gaps.iter().any(|gap| gap.lacks.should_trigger > 0);
    let mut history = None;
    if use_logs {
        let mut logged = args.logs.read(settings, KeptText::Requests)?;
        args.projects.narrow(&mut logged, settings);
        history = Some(logged);
    }
    let real_for = |gap: &CaseGap| match &history {
        Some(history) if gap.lacks.should_trigger > 0 => {
            let mut requests = real_requests(history, &library, &gap.drafter.skill);
            // The model takes them word for word, and a case with a mask's mark is refused.
            requests.retain(|request| !secrets::has_mark(request));
            requests
        }
        _ => Vec::new(),
    };
    let real: Vec<_> = gaps.iter().map(real_for).collect();
    let from_logs: usize = real.iter().map(Vec::len).sum();
    if from_logs > 0 {
        out::note(format!(
            "The model will see {} from your logs, masked; --no-logs prevents that.",
            count(from_logs, "request")
        ));
    }
    let prompts: Vec<_> = gaps
        .iter()
        .zip(&real)
        .map(|(gap, real)| gap.drafter.prompt(gap.lacks, real))
        .collect();
    let Some(asker) = terms.asker(settings, &prompts)? else {
        return Ok(Exit::Done);
    };
    let draft = async |index: usize| {
        let gap = &gaps[index];
        gap.drafter.draft(&asker, gap.lacks, &real[index]).await
    };
    let drafts = paid::block_on(ask::several(gaps.len(), draft))?;
    terms.note_spent();
    let mut exit = paid::failures(gaps.iter().map(|gap| &*gap.drafter.skill.id).zip(&drafts))?;

    let mut proposals = Vec::new();
    let mut errors = Vec::new();
    let mut untestable = Vec::new();
    for ((gap, draft), real) in gaps.into_iter().zip(drafts).zip(&real) {
        let key = key(&gap);
        let mut drafter = gap.drafter;
        let skill = drafter.skill.id.clone();
        match draft {
            Ok(CaseDraft::Cases(batch)) => {
                for why in &batch.refusals {
                    out::note(format!("A case for {skill} was refused: {why}"));
                }
                drafter.add(*batch);
                let source = if real.is_empty() {
                    DraftSource::Skill
                } else {
                    DraftSource::Logs
                };
                match proposal(&drafter, &model, source) {
                    Ok(mut proposal) => {
                        proposal.key = key;
                        proposals.push(proposal);
                    }
                    // The other skills' drafts have been paid for.
                    Err(error) => {
                        let error = format!("{error:#}");
                        out::error(format!("{skill}: {error}"));
                        errors.push(DraftError { skill, error });
                        exit = Exit::CutShort;
                    }
                }
            }
            Ok(CaseDraft::Untestable(why)) => {
                out::warn(format!(
                    "{skill} cannot be tested here, says the model: {why}"
                ));
                untestable.push(UntestableSkill { skill, why });
            }
            Err(failure) => errors.push(DraftError {
                skill,
                error: failure.to_string(),
            }),
        }
    }
    let queued = args.apply.submit(settings, proposals)?;
    if settings.json {
        out::json(&DraftJson {
            proposals: queued,
            errors,
            untestable,
            spent: terms.wallet.spent(),
        })?;
    } else {
        queued.print();
    }
    Ok(exit)
}
