//! `skillsift split`.

use serde::Serialize;

use super::common::SkillsFlag;
use super::proposing::{ApplyFlag, SubmittedProposals};
use super::{Exit, out};
use crate::base::config::Settings;
use crate::library::project_agents_dir;
use crate::upkeep::change::ProposalStatus;
use crate::upkeep::lint::role::AgentRole;
use crate::upkeep::propose::split;

const EXAMPLES: &str = "\
Examples:
  skillsift split release-checklist
  skillsift split api-review --role judge --name api-reviewer";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct SplitArgs {
    /// The skill whose body becomes an agent's procedure
    skill: String,
    /// What the agent does, which sets its model and tools [default: guessed from the skill]
    #[arg(long)]
    role: Option<AgentRole>,
    /// The agent's name [default: <skill>-<role>]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    apply: ApplyFlag,
}

#[derive(Serialize)]
struct SplitJson {
    #[serde(flatten)]
    split: split::Split,
    proposals: SubmittedProposals,
}

pub fn run(args: SplitArgs, settings: &Settings) -> anyhow::Result<Exit> {
    let library = args.skills.library(settings)?;
    let (split, proposal) = split::propose(
        library.require(&args.skill)?,
        args.role,
        args.name.as_deref(),
        settings,
    )?;
    for caution in &split.cautions {
        out::warn(caution);
    }
    let queued = args.apply.submit(settings, vec![proposal])?;
    if settings.json {
        return out::json(&SplitJson {
            split,
            proposals: queued,
        })
        .map(|()| Exit::Done);
    }
    out::say(format!(
        "SKILL.md: {} lines before, {} after. PROCEDURE.md: {} lines.\nAgent {}: {}, with {}.\n",
        split.lines_before,
        split.lines_after,
        split.procedure_lines,
        split.agent,
        split.model,
        split.tools.join(", ")
    ));
    if let Some(shared) = project_agents_dir(settings)
        && queued
            .0
            .iter()
            .flat_map(|entry| entry.proposal.paths())
            .any(|path| path.starts_with(&shared))
    {
        out::say(
            "Every trial gets the workspace's agents, so with this one `run` pays for each skill again.\n",
        );
    }
    queued.print();
    if let Some(entry) = queued
        .0
        .iter()
        .find(|entry| entry.status == ProposalStatus::Pending)
    {
        out::say(format!(
            "To see whether the work gets better:\n  skillsift run --proposal {} --model MODEL",
            entry.id
        ));
    }
    Ok(Exit::Done)
}
