//! `skillsift report`.

mod library;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::common::{ResultsFlag, SkillsFlag};
use super::usage::LogsFlags;
use super::{Exit, out};
use crate::config::Settings;
use crate::report::{html, markdown};
use crate::results::Run;
use crate::state;
use crate::text::secrets::scrub;
use crate::text::terminal::safe;
use crate::text::{Problem, shown};

const EXAMPLES: &str = "\
Examples:
  skillsift report --days 90
  skillsift report results/RUN --out run.html
  skillsift report --format markdown > comment.md";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A run's folder, or its name [default: the whole library]
    run: Option<PathBuf>,
    /// Markdown is for a run, by default the latest, and goes to stdout
    #[arg(long, value_enum, default_value_t = Format::Html)]
    format: Format,
    /// Where to write [default: the run's folder; for the library, the private dir]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    results: ResultsFlag,
    #[command(flatten)]
    sources: Sources,
}

/// Where the library's page looks. A run's page needs none of it.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct Sources {
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    logs: LogsFlags,
    /// The folder of references [default: refs]
    #[arg(long, value_name = "DIR")]
    refs: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Html,
    #[value(alias = "md")]
    Markdown,
}

pub fn run(args: Args, settings: &Settings) -> Result<Exit> {
    let results = args.results.dir(settings)?;
    let run = match &args.run {
        Some(name) => Run::open(&results, name)?,
        None if args.format == Format::Html => {
            let page = library::page(&args.sources, &results, settings)?;
            let private =
                || Ok::<_, anyhow::Error>(state::private_dir(settings.private_workspace())?.join("library.html"));
            return save(&args.out.map_or_else(private, Ok)?, &page, settings);
        }
        None => Run::all(&results).next().unwrap_or_else(|| {
            bail!(Problem::new(&results, "there is no finished run").fix("make one with `skillsift run`"))
        })?,
    };
    if !args.sources.logs.paths.is_empty() {
        out::warn("a run's report holds no usage, so --logs is ignored; plain `skillsift report` uses it");
    }
    // A run that was named by its path has its own neighbours.
    let earlier = Run::before(&run.dir.join(".."), &run.summary);
    if args.format == Format::Html {
        let file = args.out.unwrap_or_else(|| run.dir.join(html::RUN_PAGE));
        return save(&file, &html::run_page(&run, earlier.as_ref())?, settings);
    }
    let text = markdown::run(&run.summary, earlier.as_ref().map(|earlier| &earlier.summary));
    match args.out {
        Some(file) => return save(&file, &safe(&scrub(&(text + "\n"))), settings),
        None if settings.json => out::json(&json!({ "markdown": text }))?,
        None => out::print(text),
    }
    Ok(Exit::Done)
}

fn save(file: &Path, content: &str, settings: &Settings) -> Result<Exit> {
    // The file is replaced whole, which must not happen to a link or a device.
    if file.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        bail!(Problem::new(file, "this is not a regular file").fix("give --out a file name, such as report.html"));
    }
    if let Some(dir) = file.parent() {
        std::fs::create_dir_all(dir).with_context(|| format!("cannot create {}", shown(dir)))?;
    }
    state::write(file, content)?;
    if settings.json {
        out::json(&json!({ "path": shown(file) }))?;
    } else {
        out::print(shown(file));
    }
    Ok(Exit::Done)
}
