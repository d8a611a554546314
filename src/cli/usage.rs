//! `skillsift usage`, and the `--logs` and `--days` flags of every command that reads logs.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::common::SkillsFlag;
use super::{Exit, out};
use crate::base::config::Settings;
use crate::base::text::{count, some_of};
use crate::history::logs::{History, KeptText, LogSource, ProjectSessions, other_projects};
use crate::history::usage::{self, Month, UsageReport};
use crate::library::{Library, Skill};
use crate::report::grid::Grid;

/// More warnings of one kind than this are only counted.
const WARNINGS: usize = 3;
/// The share of a month with fewer requests is too rough to compare.
const TELLING_MONTH: usize = 10;

#[derive(clap::Args, Default)]
pub struct LogsFlags {
    /// A session log, or a tree of them (repeatable) [default: each agent's usual place]
    #[arg(long = "logs", id = "logs-path", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Read only the last N days of the logs [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub days: Option<u32>,
}

impl LogsFlags {
    /// Reads the logs, saying on stderr what was found. Finding none is an error.
    pub fn require(&self, settings: &Settings, keep: KeptText) -> Result<History> {
        self.read_if(settings, keep, true)
    }

    /// As `require`, but the usual places may be empty: `files` then is too.
    pub fn read(&self, settings: &Settings, keep: KeptText) -> Result<History> {
        self.read_if(settings, keep, false)
    }

    fn read_if(&self, settings: &Settings, keep: KeptText, required: bool) -> Result<History> {
        let source = LogSource::new(settings, &self.paths, self.days)?;
        let history = source.read(keep);
        history.problems.iter().take(WARNINGS).for_each(out::warn);
        if history.problems.len() > WARNINGS {
            out::warn(format!(
                "{} with such faults",
                count(history.problems.len() - WARNINGS, "more file")
            ));
        }
        if required || source.named {
            source.require(&history)?;
        }
        if !history.files.is_empty() {
            let read: Vec<_> = history
                .files
                .iter()
                .map(|(agent, &n)| count(n, &format!("{agent} log")))
                .collect();
            let skipped = format!("; skipped {}", count(history.skipped, "broken record"));
            out::note(format!(
                "Read {}{}.",
                read.join(", "),
                if history.skipped > 0 { &skipped } else { "" }
            ));
        }
        if let Some(days) = source
            .days
            .filter(|_| history.sessions.is_empty() && !history.files.is_empty())
        {
            out::warn(format!(
                "the logs hold nothing from the last {}: raise --days",
                count(days as usize, "day")
            ));
        }
        Ok(history)
    }
}

#[derive(clap::Args, Default)]
pub struct ProjectsFlag {
    /// Use the sessions of your other projects too
    #[arg(long)]
    all_projects: bool,
}

impl ProjectsFlag {
    /// Keeps the sessions whose text may go into this project, and says on stderr whose they are.
    pub fn narrow(&self, history: &mut History, settings: &Settings) {
        let sessions = history.narrow(settings, self.all_projects);
        let others = other_projects(&history.requests);
        match sessions {
            ProjectSessions::Own { left_out: 0 } => {}
            ProjectSessions::Own { left_out } => out::note(format!(
                "Left out {} from other projects; --all-projects uses them too.",
                count(left_out, "request")
            )),
            ProjectSessions::All if others.is_empty() => {}
            ProjectSessions::All => {
                out::note(format!("Also using the sessions in {}.", some_of(&others)));
            }
            ProjectSessions::Others => out::note(format!(
                "This project has no sessions, so using those in {}.",
                some_of(&others)
            )),
        }
    }
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillsift usage --days 30\n  skillsift usage --logs ~/.codex/sessions --json"
)]
pub struct UsageArgs {
    #[command(flatten)]
    logs: LogsFlags,
    #[command(flatten)]
    skills: SkillsFlag,
}

#[derive(Serialize)]
struct UsageJson<'a> {
    #[serde(flatten)]
    usage: &'a UsageReport,
    months: &'a [Month],
}

pub fn run(args: UsageArgs, settings: &Settings) -> Result<Exit> {
    let library = args.skills.library(settings)?;
    let history = args.logs.require(settings, KeptText::Sample)?;
    let usage = UsageReport::of(&history, &library);
    let months = usage::months(&history);
    for long in usage.long_sessions.iter().take(WARNINGS) {
        out::warn(format!(
            "session {} has run for {} days. Its context has been summarised over and over, and it may not \
             know your newer skills: start a new one.",
            long.session, long.days
        ));
    }
    if usage.long_sessions.len() > WARNINGS {
        out::warn(format!(
            "{} ran for weeks",
            count(usage.long_sessions.len() - WARNINGS, "more session")
        ));
    }
    if settings.json {
        out::json(&UsageJson {
            usage: &usage,
            months: &months,
        })?;
    } else {
        print_skills(&usage, &library);
        print_months(&months);
    }
    Ok(Exit::Done)
}

fn print_skills(usage: &UsageReport, library: &Library) {
    let day = |time: jiff::Timestamp| time.strftime("%Y-%m-%d").to_string();
    let span = usage
        .since
        .zip(usage.last_activity)
        .map(|(from, to)| format!(", {} to {}", day(from), day(to)));
    let requests = count(usage.requests, "request");
    let sessions = count(usage.sessions, "session");
    out::say(format!(
        "{requests} in {sessions}{}.\n",
        span.unwrap_or_default()
    ));
    if usage.skills.is_empty() && usage.never_used.is_empty() && usage.unlogged.is_empty() {
        return out::say("No skill was loaded, and none is installed.");
    }
    let mut grid = Grid::new(&["SKILL", ">USES", ">SESSIONS", "LAST USED", ">CHARS/TURN"]);
    for row in &usage.skills {
        let cost = row
            .chars_per_turn
            .map_or_else(|| "not found".to_owned(), |chars| chars.to_string());
        grid.row([
            row.skill.clone(),
            row.uses.to_string(),
            row.sessions.to_string(),
            day(row.last_used),
            cost,
        ]);
    }
    let unused: Vec<&Skill> = usage
        .never_used
        .iter()
        .filter_map(|id| library.get(id))
        .collect();
    for skill in &unused {
        grid.row([
            &skill.id,
            "0",
            "0",
            "never",
            &skill.chars_per_turn().to_string(),
        ]);
    }
    for skill in usage.unlogged.iter().filter_map(|id| library.get(id)) {
        let chars = skill.chars_per_turn().to_string();
        grid.row([&skill.id, "-", "-", "no logs", &chars]);
    }
    out::print(grid);
    if unused.is_empty() {
        return;
    }
    let chars: usize = unused.iter().map(|skill| skill.chars_per_turn()).sum();
    // A plugin's skill cannot be edited, and the model never sees an unlisted one's description.
    let advice = unused
        .iter()
        .find(|skill| skill.plugin.is_none() && skill.chars_per_turn() > 0)
        .map(|skill| {
            format!(
                " The usual cause is the description: try `skillsift tune {}`.",
                skill.id
            )
        });
    let skills = count(unused.len(), "skill");
    out::say(format!(
        "\nNever used: {skills}, at {chars} characters on every turn.{}",
        advice.unwrap_or_default()
    ));
}

fn print_months(months: &[Month]) {
    if months.is_empty() {
        return;
    }
    let percent = |month: &Month| (100.0 * month.repeat_rate).round();
    let mut grid = Grid::new(&["MONTH", ">SAMPLED", ">REPEATED", ">SHARE"]);
    for month in months {
        let share = format!("{}%", percent(month));
        grid.row([
            month.month.clone(),
            month.requests.to_string(),
            month.repeated.to_string(),
            share,
        ]);
    }
    out::print(format!("\n{grid}"));
    let telling: Vec<&Month> = months
        .iter()
        .filter(|month| month.requests >= TELLING_MONTH)
        .collect();
    if let [.., before, now] = telling[..] {
        let change = match percent(now) - percent(before) {
            ..=-5.0 => "less than",
            5.0.. => "more than",
            _ => "about as much as",
        };
        out::say(format!(
            "\nIn {} you repeated yourself {change} in {}.",
            now.month, before.month
        ));
    }
    if months.iter().any(|month| month.repeated > 0) {
        out::say("`skillsift mine` lists the repeated requests that no skill covers.");
    }
}
