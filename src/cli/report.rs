//! `skillsift report`.

mod library;

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::common::ResultsFlag;
use super::{Exit, out};
use crate::base::config::Settings;
use crate::base::record::Comparison;
use crate::base::state;
use crate::base::text::secrets::{redact, redacted};
use crate::base::text::terminal::safe;
use crate::base::text::{Diagnostic, shown};
use crate::eval::results::StoredRun;
use crate::report::{html, markdown};

const EXAMPLES: &str = "\
Examples:
  skillsift report --days 90
  skillsift report results/RUN --out run.html
  skillsift report --format markdown > comment.md";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ReportArgs {
    /// A run's folder, or its name [default: the whole library]
    run: Option<PathBuf>,
    /// Markdown is for a run, by default the latest, and goes to stdout
    #[arg(long, value_enum, default_value_t = ReportFormat::Html)]
    format: ReportFormat,
    /// Where to write [default: the run's folder; for the library, the private dir]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    results: ResultsFlag,
    #[command(flatten)]
    sources: library::ReportSources,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ReportFormat {
    Html,
    Markdown,
}

pub fn run(args: ReportArgs, settings: &Settings) -> Result<Exit> {
    if let Some(file) = &args.out {
        check_replaceable(file)?;
    }
    let results = args.results.dir(settings)?;
    if args.run.is_none() && args.format == ReportFormat::Html {
        let page = library::page(&args.sources, &results, settings)?;
        let file = match args.out {
            Some(file) => file,
            None => state::private_dir(settings.private_workspace())?.join("library.html"),
        };
        return save(&file, &page, settings);
    }
    let mut runs = match &args.run {
        Some(name) => vec![StoredRun::open(&results, name)?],
        None => newest_runs(&results)?,
    };
    if is_routing(&runs[0]) && args.format == ReportFormat::Markdown {
        bail!(
            Diagnostic::new(
                &runs[0].dir,
                "this is a routing run, which has no Markdown report"
            )
            .fix("leave out --format to get its page")
        );
    }
    // An earlier version stored its runs with their secrets.
    for run in &mut runs {
        run.summary = redacted(&run.summary)?;
    }
    if !args.sources.logs.paths.is_empty() {
        out::warn(
            "a run's report holds no usage, so --logs is ignored; plain `skillsift report` uses it",
        );
    }
    if args.format == ReportFormat::Html {
        let named = &runs[0];
        let file = args.out.unwrap_or_else(|| named.dir.join(html::RUN_PAGE));
        let page = html::run_page(named, run_before(named).as_ref())?;
        return save(&file, &page, settings);
    }
    let text = Vec::from_iter(runs.iter().map(markdown_section)).join("\n\n");
    match args.out {
        Some(file) => return save(&file, &safe(&redact(&(text + "\n"))), settings),
        None if settings.json => out::json_field("markdown", &text)?,
        None => out::print(text),
    }
    Ok(Exit::Done)
}

fn markdown_section(run: &StoredRun) -> String {
    let earlier = run_before(run).map(|earlier| earlier.summary);
    markdown::run(&run.summary, earlier.as_ref())
}

/// A run that was named by its path has its own neighbours.
fn run_before(run: &StoredRun) -> Option<StoredRun> {
    StoredRun::before(&run.dir.join(".."), &run.summary)
}

fn is_routing(run: &StoredRun) -> bool {
    run.summary.comparison == Comparison::Routing
}

/// The newest that has verdicts to give, which a routing run does not. There is one for each of its models.
fn newest_runs(results: &Path) -> Result<Vec<StoredRun>> {
    let mut all = StoredRun::all(results);
    let Some(newest) = all.find(|run| !run.as_ref().is_ok_and(is_routing)) else {
        bail!(
            Diagnostic::new(results, "there is no finished run")
                .fix("make one with `skillsift run`")
        );
    };
    let mut runs = vec![newest?];
    let models = runs[0].summary.models.clone();
    while runs.len() < models.len()
        && let Some(run) = all.next().transpose()?
    {
        if run.summary.was_run_with(&runs[0].summary) {
            runs.push(run);
        }
    }
    runs.sort_by_key(|run| models.iter().position(|model| *model == run.summary.model));
    Ok(runs)
}

/// `--out` replaces a file whole, so a slip of the hand must not reach one that a person wrote.
fn check_replaceable(file: &Path) -> Result<()> {
    let Ok(found) = file.symlink_metadata() else {
        return Ok(());
    };
    if !found.is_file() {
        bail!(
            Diagnostic::new(file, "this is not a regular file")
                .fix("give --out a file name, such as report.html")
        );
    }
    let mut head = Vec::new();
    let read =
        std::fs::File::open(file).and_then(|opened| opened.take(8192).read_to_end(&mut head));
    read.map_err(|error| Diagnostic::io(file, &error))?;
    if !head.is_empty() && !starts_like_a_report(&String::from_utf8_lossy(&head)) {
        bail!(
            Diagnostic::new(file, "this file exists, and is not an earlier report")
                .fix("give --out a new name")
        );
    }
    Ok(())
}

fn starts_like_a_report(head: &str) -> bool {
    let is_a_page = head.starts_with("<!doctype html>") && head.contains(r#"content="skillsift""#);
    let is_a_table = head.starts_with("## ") && head.contains("| Skill | Verdict | Why |");
    let is_markdown_without_rows = head.starts_with("## No skill ") && head.contains("Cost: ");
    is_a_page || is_a_table || is_markdown_without_rows
}

fn save(file: &Path, content: &str, settings: &Settings) -> Result<Exit> {
    if let Some(dir) = file.parent() {
        std::fs::create_dir_all(dir).with_context(|| format!("cannot create {}", shown(dir)))?;
    }
    state::write(file, content)?;
    if settings.json {
        out::json_field("path", &shown(file))?;
    } else {
        out::print(shown(file));
    }
    Ok(Exit::Done)
}
