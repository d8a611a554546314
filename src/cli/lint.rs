//! `skillsift lint`.

pub mod findings;

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::common::{EvalsFlag, SkillsFlag};
use super::{Exit, listings, out};
use crate::base::config::Settings;
use crate::base::text::count;
use crate::library::listing::Listing;
use crate::report::grid::Grid;
use crate::upkeep::lint::{
    AgentTurn, CapUse, CheckedCounts, Inventory, LintFinding, LintScope, RULES, RuleLevels,
    Severity, SizeCaps, TurnWeight,
};
use findings::{label, short};

const EXAMPLES: &str = "\
Examples:
  skillsift lint
  skillsift lint .claude/agents CLAUDE.md --off agent-without-model

Exit codes: 0 no error, 1 an error, 2 nothing to check.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct LintArgs {
    /// Skills, agents, memory docs, or folders of them [default: the workspace's, else your own]
    #[arg(value_name = "PATH", conflicts_with_all = ["skills-dir", "scope"])]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    evals: EvalsFlag,
    /// Turn a rule off (repeatable)
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    off: Vec<String>,
    /// List the rules, and check nothing
    #[arg(long)]
    rules: bool,
}

#[derive(Serialize)]
struct LintJson {
    checked: CheckedCounts,
    chars_per_turn: TurnWeight,
    by_agent: Vec<AgentTurn>,
    listings: [Listing; 2],
    budgets: Vec<CapUse>,
    findings: Vec<LintFinding>,
}

#[derive(Serialize)]
struct RuleRow {
    rule: &'static str,
    severity: &'static str,
    why: &'static str,
    fix: &'static str,
}

pub fn run(args: LintArgs, settings: &Settings) -> Result<Exit> {
    let caps = SizeCaps::load(settings)?;
    let levels = RuleLevels::load(settings, &args.off)?;
    if args.rules {
        return list_rules(&levels, settings).map(|()| Exit::Done);
    }
    let inventory = if args.paths.is_empty() {
        let library = args.skills.announced(settings)?.installed;
        Inventory {
            is_partial: !args.skills.dirs.is_empty(),
            ..Inventory::around(library, settings)
        }
    } else {
        let mut inventory = Inventory::under(&args.paths, settings)?;
        inventory.library.weigh(&mut [], settings);
        inventory
    };
    inventory.require_any()?;
    let scope = LintScope {
        inventory: &inventory,
        cases: &args.evals.index(settings)?,
        caps,
        settings,
    };
    let report = LintJson {
        checked: inventory.checked(),
        chars_per_turn: inventory.weight(),
        by_agent: inventory.turns(),
        listings: inventory.library.lists.today(),
        budgets: inventory.budgets(&caps, settings),
        findings: scope.findings(&levels, Severity::Warning),
    };
    let errors = report
        .findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .count();
    if settings.json {
        out::json(&report)?;
    } else {
        findings::print(&report.findings, settings);
        print_summary(&report, errors, settings);
    }
    Ok(if errors > 0 {
        Exit::Findings
    } else {
        Exit::Done
    })
}

fn print_summary(report: &LintJson, errors: usize, settings: &Settings) {
    listings::print_turns(&report.by_agent);
    listings::print(&report.listings);
    let mut grid = Grid::new(&["AS WRITTEN", ">CHARS", ">CAP", ">USE"]);
    for budget in &report.budgets {
        grid.row([
            &short(&budget.what, settings),
            &budget.used.to_string(),
            &budget.cap.to_string(),
            &format!("{:.0}%", budget.share() * 100.0),
        ]);
    }
    if !report.budgets.is_empty() {
        out::print(format!("{grid}\n"));
    }
    out::say(format!(
        "Checked {}, {} and {}: {}, {}.",
        count(report.checked.skills, "skill"),
        count(report.checked.agents, "agent"),
        count(report.checked.memory, "memory doc"),
        count(errors, "error"),
        count(report.findings.len() - errors, "warning"),
    ));
}

fn list_rules(levels: &RuleLevels, settings: &Settings) -> Result<()> {
    let rules = RULES.iter().map(|rule| RuleRow {
        rule: rule.name,
        severity: label(levels.of(rule)),
        why: rule.why,
        fix: rule.fix,
    });
    if settings.json {
        return out::json_field("rules", &Vec::from_iter(rules));
    }
    for RuleRow {
        rule,
        severity,
        why,
        fix,
    } in rules
    {
        out::say(format!("{rule} ({severity})\n  {why}\n  fix: {fix}"));
    }
    Ok(())
}
