//! `skillsift lint`.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::common::{EvalsFlag, SkillsFlag};
use super::{Exit, out};
use crate::change::Queue;
use crate::config::Settings;
use crate::library::Library;
use crate::lint::{Budget, Caps, Checked, Finding, Inventory, Levels, RULES, Scope, Severity, Weight};
use crate::report::grid::Grid;
use crate::text::count;
use crate::text::terminal::WIDTH;

const EXAMPLES: &str = "\
Examples:
  skillsift lint
  skillsift lint .claude/agents CLAUDE.md --off agent-without-model

Exit codes: 0 no error, 1 an error, 2 nothing to check.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Skills, agents, memory docs, or folders of them [default: the workspace's, else your own]
    #[arg(value_name = "PATH", conflicts_with = "skills-dir")]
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
struct Report {
    checked: Checked,
    chars_per_turn: Weight,
    budgets: Vec<Budget>,
    findings: Vec<Finding>,
}

pub fn run(args: Args, settings: &Settings) -> Result<Exit> {
    let (caps, levels) = (Caps::load(settings)?, Levels::load(settings, &args.off)?);
    if args.rules {
        return list_rules(&levels, settings).map(|()| Exit::Done);
    }
    let inventory = if args.paths.is_empty() {
        let library = Library::find(settings, &args.skills.dirs)?;
        library.found().iter().for_each(|line| out::note(format!("Found {line}.")));
        Inventory { is_partial: !args.skills.dirs.is_empty(), ..Inventory::around(library, settings) }
    } else {
        Inventory::under(&args.paths, settings)?
    };
    inventory.require_any()?;
    let archived: Vec<_> = Queue::open(settings)?.archived()?.into_iter().map(|archived| archived.skill).collect();
    let scope =
        Scope { inventory: &inventory, cases: &args.evals.index(settings)?, archived: &archived, caps, settings };
    let report = Report {
        checked: inventory.checked(),
        chars_per_turn: inventory.weight(),
        budgets: inventory.budgets(&caps, settings),
        findings: scope.findings(&levels, Severity::Warning),
    };
    let errors = report.findings.iter().filter(|finding| finding.severity == Severity::Error).count();
    if settings.json {
        out::json(&report)?;
    } else {
        print_findings(&report.findings);
        print_summary(&report, errors);
    }
    Ok(if errors > 0 { Exit::Findings } else { Exit::Done })
}

/// A block for each rule, so that its reason and a shared fix are said once.
pub fn print_findings(findings: &[Finding]) {
    let fill = |text: String, indent: &str| {
        let options = textwrap::Options::new(WIDTH).subsequent_indent(indent).break_words(false);
        textwrap::fill(&text, options.word_splitter(textwrap::WordSplitter::NoHyphenation))
    };
    for group in findings.chunk_by(|a, b| (a.rule, a.severity) == (b.rule, b.severity)) {
        let mut lines =
            vec![fill(format!("{}[{}]: {}", label(Some(group[0].severity)), group[0].rule, group[0].why), "  ")];
        for alike in group.chunk_by(|a, b| a.fix == b.fix) {
            for finding in alike {
                // The place is never broken, so that a terminal can open it.
                let (place, message) = (format!("  {}", finding.place()), &finding.message);
                let fits = textwrap::core::display_width(&format!("{place}: {message}")) <= WIDTH;
                lines.push(if fits {
                    format!("{place}: {message}")
                } else {
                    format!("{place}:\n{}", fill(format!("    {message}"), "    "))
                });
            }
            lines.push(fill(format!("  fix: {}", alike[0].fix), "       "));
        }
        out::print(lines.join("\n") + "\n");
    }
}

fn print_summary(report: &Report, errors: usize) {
    let mut grid = Grid::new(&["BUDGET", ">CHARS", ">CAP", ">USE"]);
    for budget in &report.budgets {
        grid.row([
            &budget.what,
            &budget.used.to_string(),
            &budget.cap.to_string(),
            &format!("{:.0}%", budget.share() * 100.0),
        ]);
    }
    let Weight { skills, agents, memory, total } = report.chars_per_turn;
    if !report.budgets.is_empty() {
        out::print(format!("{grid}\n"));
        out::say(format!("Every turn loads {total} characters: skills {skills}, agents {agents}, memory {memory}."));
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

fn list_rules(levels: &Levels, settings: &Settings) -> Result<()> {
    if settings.json {
        let rules = RULES.iter().map(|rule| {
            serde_json::json!({"rule": rule.name, "severity": label(levels.of(rule)), "why": rule.why, "fix": rule.fix})
        });
        return out::json(&serde_json::json!({ "rules": rules.collect::<Vec<_>>() }));
    }
    for rule in RULES {
        out::say(format!("{} ({})\n  {}\n  fix: {}", rule.name, label(levels.of(rule)), rule.why, rule.fix));
    }
    Ok(())
}

fn label(level: Option<Severity>) -> &'static str {
    match level {
        Some(Severity::Error) => "error",
        Some(Severity::Warning) => "warning",
        None => "off",
    }
}
