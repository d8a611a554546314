//! `skillsift usage`, and the `--logs` and `--days` flags of every command that reads logs.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::common::SkillsFlag;
use super::{Exit, monthly, out};
use crate::base::config::Settings;
use crate::base::text::{count, some_of};
use crate::history::logs::{
    History, KeptText, LogSource, ProjectSessions, RememberedUses, other_projects,
};
use crate::history::usage::{self, ModelCalls, Month, MonthlyBill, UsageReport};
use crate::library::{Library, LoadedDoc};
use crate::report::grid::Grid;

/// More warnings of one kind than this are only counted.
const WARNINGS: usize = 3;
/// How many items of the monthly bill are shown.
const DEAREST: usize = 10;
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
        let mut history = source.read(keep);
        for problem in history.problems.iter().take(WARNINGS) {
            out::warn(problem);
        }
        if history.problems.len() > WARNINGS {
            let files = count(history.problems.len() - WARNINGS, "more file");
            out::warn(format!("{files} with such faults"));
        }
        if required || source.named {
            source.require(&history)?;
        }
        if history.files.is_empty() {
            return Ok(history);
        }
        note_what_was_read(&history);
        if let Some(days) = source.days
            && history.sessions.is_empty()
        {
            let days = count(days as usize, "day");
            out::warn(format!(
                "the logs hold nothing from the last {days}: raise --days"
            ));
        }
        match RememberedUses::recall(&source, &history, settings) {
            Ok(uses) => history.remembered = uses,
            Err(error) => out::warn(format!("{error:#}")),
        }
        Ok(history)
    }
}

fn note_what_was_read(history: &History) {
    let files: Vec<_> = history
        .files
        .iter()
        .map(|(agent, &n)| count(n, &format!("{agent} log")))
        .collect();
    let mut note = format!("Read {}", files.join(", "));
    if history.skipped > 0 {
        note += &format!("; skipped {}", count(history.skipped, "broken record"));
    }
    out::note(note + ".");
}

/// Notes the last uses in `history` privately, for when the agent has deleted those logs.
pub fn remember(history: &History) {
    if let Err(error) = history.remembered.store() {
        out::warn(format!("the last uses were not noted: {error:#}"));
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
    models: Vec<ModelCalls>,
    /// `None` if the logs record no call.
    monthly: Option<MonthlyBill>,
}

pub fn run(args: UsageArgs, settings: &Settings) -> Result<Exit> {
    let library = args.skills.library(settings)?;
    let history = args.logs.require(settings, KeptText::Sample)?;
    remember(&history);
    let usage = UsageReport::of(&history, &library);
    let memory = LoadedDoc::all(settings, library.scope);
    let traffic = monthly::traffic(&history, &library, settings)?;
    let bill = traffic.map(|traffic| MonthlyBill::of(&traffic, &library, &memory));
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
            models: ModelCalls::all(&history),
            monthly: bill,
        })?;
    } else {
        print_skills(&usage, &library);
        out::print("");
        monthly::print(bill.as_ref(), DEAREST);
        print_months(&months);
    }
    Ok(Exit::Done)
}

fn print_skills(usage: &UsageReport, library: &Library) {
    let day = |time: jiff::Timestamp| time.strftime("%Y-%m-%d").to_string();
    let requests = count(usage.requests, "request");
    let sessions = count(usage.sessions, "session");
    let span = match usage.since.zip(usage.last_activity) {
        Some((from, to)) => format!(", {} to {}", day(from), day(to)),
        None => String::new(),
    };
    out::say(format!("{requests} in {sessions}{span}.\n"));
    if usage.skills.is_empty() && library.skills.is_empty() {
        return out::say("No skill was loaded, and none is installed.");
    }
    let mut grid = Grid::new(&["SKILL", ">USES", ">SESSIONS", "LAST USED", ">CHARS/TURN"]);
    for row in &usage.skills {
        let chars = match row.chars_per_turn {
            Some(chars) => chars.to_string(),
            None => "not found".to_owned(),
        };
        grid.row([
            row.skill.clone(),
            row.uses.to_string(),
            row.sessions.to_string(),
            day(row.last_used),
            chars,
        ]);
    }
    for skill in &library.skills {
        // The log of its last use has been deleted.
        if let Some(time) = usage.last_use(skill)
            && usage.get(&skill.id).is_none()
        {
            let chars = skill.chars_per_turn().to_string();
            grid.row([&skill.id, "-", "-", &day(time), &chars]);
        }
    }
    for skill in usage.never_used.iter().filter_map(|id| library.get(id)) {
        let chars = skill.chars_per_turn().to_string();
        grid.row([&skill.id, "0", "0", "never", &chars]);
    }
    for skill in usage.unlogged.iter().filter_map(|id| library.get(id)) {
        let chars = skill.chars_per_turn().to_string();
        grid.row([&skill.id, "-", "-", "no logs", &chars]);
    }
    out::print(grid);
    print_never_used(usage, library);
}

fn print_never_used(usage: &UsageReport, library: &Library) {
    if usage.never_used.is_empty() {
        return;
    }
    let skills = count(usage.never_used.len(), "skill");
    let chars = usage.never_used_weight(library).chars();
    let mut text = format!(
        "\nNever used: {skills}, at {chars} characters on every turn. `skillsift tidy --unused` \
         says which can go."
    );
    // A plugin's skill cannot be edited, and the model never sees an unlisted one's description.
    let mut unused = usage.never_used.iter().filter_map(|id| library.get(id));
    let tunable = unused.find(|it| it.plugin.is_none() && it.description_size().chars > 0);
    if let Some(skill) = tunable {
        text += &format!(
            " If one should have loaded, the usual cause is the description: try `skillsift tune {}`.",
            skill.id
        );
    }
    out::say(text);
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
    out::print(grid);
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
