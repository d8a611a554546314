//! `skillsift verify`.

use serde::Serialize;

use super::common::{EvalsFlag, SkillsFlag};
use super::{Exit, out};
use crate::base::config::Settings;
use crate::upkeep::lint::{CheckedCounts, Inventory, LintFinding};

const EXAMPLES: &str = "\
It checks lint's errors, case files, profiles, references and the guard.

Examples:
  skillsift verify && git commit

Exit codes: 0 and no output if all is well, 1 an error, 2 nothing to check.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct VerifyArgs {
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    evals: EvalsFlag,
}

#[derive(Serialize)]
struct VerifyJson<'a> {
    checked: CheckedCounts,
    findings: &'a [LintFinding],
}

pub fn run(args: VerifyArgs, settings: &Settings) -> anyhow::Result<Exit> {
    let library = args.skills.find(settings)?;
    let inventory = Inventory {
        is_partial: !args.skills.dirs.is_empty(),
        ..Inventory::around(library, settings)
    };
    let errors = crate::upkeep::verify::errors(&inventory, &args.evals.index(settings)?, settings)?;
    if settings.json {
        out::json(&VerifyJson {
            checked: inventory.checked(),
            findings: &errors,
        })?;
    } else {
        super::lint::findings::print(&errors, settings);
    }
    Ok(if errors.is_empty() {
        Exit::Done
    } else {
        Exit::Findings
    })
}
