//! `skillsift refs`.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::{Exit, out};
use crate::base::config::Settings;
use crate::base::text::{clip, count, shown};
use crate::report::grid::Grid;
use crate::upkeep::lint::Severity;
use crate::upkeep::refs::{LookupResult, RefFinding, RefLookup, Refs, RefsCheck, Relations};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillsift refs search the agent ignores my skill\n  skillsift refs check"
)]
pub struct RefsArgs {
    #[command(subcommand)]
    command: RefsCommand,
    /// The folder that holds ontology.yaml and the entries [default: refs]
    #[arg(long, global = true, value_name = "DIR")]
    refs: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum RefsCommand {
    /// Rank entries for a situation, described in English or Korean
    #[command(
        after_help = "Examples:\n  skillsift refs search the verdict flips between runs\n  \
        skillsift refs search 토큰을 줄이고 싶다 --concept upkeep"
    )]
    Search {
        /// The situation, in plain words
        #[arg(required_unless_present = "concept")]
        query: Vec<String>,
        /// Only entries that cover this concept or a narrower one
        #[arg(long, value_name = "NAME")]
        concept: Option<String>,
        /// Include superseded entries
        #[arg(long)]
        all: bool,
        /// The most hits to show
        #[arg(long, value_name = "N", default_value = "5")]
        limit: std::num::NonZeroUsize,
    },
    /// Find faults in the graph, and run the searches in queries.yaml
    #[command(after_help = "Example:\n  skillsift refs check --refs docs/refs")]
    Check,
    /// Count entries, concepts and relations
    #[command(after_help = "Example:\n  skillsift refs stats --json")]
    Stats,
}

#[derive(Serialize)]
struct RefsCheckJson<'a> {
    checked: CheckedRefs,
    findings: Vec<RefFindingRow<'a>>,
}

#[derive(Serialize)]
struct CheckedRefs {
    entries: usize,
    queries: usize,
}

#[derive(Serialize)]
struct RefFindingRow<'a> {
    rule: &'a str,
    severity: Severity,
    path: String,
    line: Option<usize>,
    message: &'a str,
    fix: Option<&'a str>,
}

#[derive(Serialize)]
struct RefsStatsJson {
    entries: usize,
    concepts: usize,
    relations: Relations<usize>,
}

pub fn run(args: RefsArgs, settings: &Settings) -> Result<Exit> {
    let dir = settings.dir(&settings.values.refs, args.refs.as_ref())?;
    // The process ends next, and freeing every entry would only delay that.
    let refs = ManuallyDrop::new(Refs::load(&dir)?);
    refs.require_entries()?;
    if !matches!(args.command, RefsCommand::Check) && !refs.faults.is_empty() {
        for fault in refs.faults.iter().take(3) {
            out::warn(&fault.problem);
        }
        out::note(format!(
            "Went on past {}; `skillsift refs check` lists all.",
            count(refs.faults.len(), "fault")
        ));
    }
    match args.command {
        RefsCommand::Check => return check(&refs, settings.json),
        RefsCommand::Stats => stats(&refs, settings.json)?,
        RefsCommand::Search {
            query,
            concept,
            all,
            limit,
        } => {
            let lookup = RefLookup {
                query: &query.join(" "),
                concept: concept.as_deref(),
                all,
                limit: limit.get(),
            };
            let found = refs.look_up(lookup)?;
            if settings.json {
                out::json(&found)?
            } else {
                print_hits(&found)
            }
        }
    }
    Ok(Exit::Done)
}

fn print_hits(found: &LookupResult) {
    for hit in &found.hits {
        out::say(format!("{}: {}", hit.id, clip(hit.title, 120)).trim_end_matches(": "));
        out::print(format!("  {}", hit.path));
        let related = [
            ("superseded by", hit.superseded_by.join(", ")),
            ("opposes", hit.opposes.join(", ")),
            ("see instead", hit.see_instead.join(", ")),
        ];
        for (relation, ids) in related.iter().filter(|(_, ids)| !ids.is_empty()) {
            out::say(format!("  {relation}: {ids}"));
        }
    }
    if found.hits.is_empty() {
        out::say("No entry fits. Try other words, or --concept NAME alone.");
    }
    if found.more > 0 {
        out::note(format!(
            "{} more fit less well; --limit shows them.",
            found.more
        ));
    }
    if !found.left_out.is_empty() {
        let newer: Vec<_> = found
            .left_out
            .iter()
            .flat_map(|hit| hit.superseded_by.clone())
            .collect();
        out::note(format!(
            "Left out what is superseded by {}; --all shows it.",
            newer.join(", ")
        ));
    }
}

fn check(refs: &Refs, as_json: bool) -> Result<Exit> {
    let RefsCheck { queries, findings } = refs.check();
    let entries = refs.entries.len();
    if as_json {
        let rows = findings
            .iter()
            .map(|RefFinding { rule, problem }| RefFindingRow {
                rule,
                severity: Severity::Error,
                path: shown(&problem.path),
                line: problem.line,
                message: &problem.message,
                fix: problem.fix.as_deref(),
            });
        out::json(&RefsCheckJson {
            checked: CheckedRefs { entries, queries },
            findings: rows.collect(),
        })?;
    } else {
        for RefFinding { rule, problem } in &findings {
            out::say(format!("error[{rule}]: {problem}\n"))
        }
        let plural =
            |n: usize, stem: &str| format!("{n} {stem}{}", if n == 1 { "y" } else { "ies" });
        let entries = plural(entries, "entr");
        let queries = plural(queries, "quer");
        out::say(format!(
            "Checked {entries} and {queries}: {}.",
            count(findings.len(), "error")
        ));
    }
    Ok(if findings.is_empty() {
        Exit::Done
    } else {
        Exit::Findings
    })
}

fn stats(refs: &Refs, as_json: bool) -> Result<()> {
    let entries = refs.entries.len();
    let concepts = refs.ontology.concepts().len();
    let Relations {
        covers,
        broader,
        opposes,
        supersedes,
        see_instead,
    } = refs.relations();
    let relations = Relations {
        covers: covers.len(),
        broader: broader.len(),
        opposes: opposes.len(),
        supersedes: supersedes.len(),
        see_instead: see_instead.len(),
    };
    if as_json {
        return out::json(&RefsStatsJson {
            entries,
            concepts,
            relations,
        });
    }
    let mut grid = Grid::new(&["WHAT", ">COUNT"]);
    grid.row(["entries", &entries.to_string()]);
    grid.row(["concepts", &concepts.to_string()]);
    for (relation, pairs) in serde_json::to_value(relations)?
        .as_object()
        .into_iter()
        .flatten()
    {
        grid.row([format!("relation {relation}"), pairs.to_string()]);
    }
    out::print(grid);
    Ok(())
}
