//! `skillsift profile`: shows, saves and switches to a set of skills.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::common::{EvalsFlag, ResultsFlag, SkillsFlag};
use super::proposing::{self, ApplyFlag, SubmittedProposals};
use super::usage::LogsFlags;
use super::{Exit, out};
use crate::base::config::Settings;
use crate::base::text::{self, count, shown};
use crate::eval::decision::{FactFinder, HoldPolicy};
use crate::eval::results::{StoredRun, VerdictIndex};
use crate::history::logs::KeptText;
use crate::history::usage::UsageReport;
use crate::library::{LibraryWithArchive, Profile, Skill, Weight};
use crate::report::grid::Grid;
use crate::upkeep::change::Pins;
use crate::upkeep::propose::drafts;
use crate::upkeep::propose::profile::{MeasuredProfile, SkillEvidence, missed_cautions};
use crate::upkeep::propose::switch::{ProfileSwitch, SwitchInputs};

const EXAMPLES: &str = "\
Examples:
  skillsift profile use no-skills     # a fresh start for a new model
  skillsift profile save opus         # what earned its place in the last run
  skillsift profile use opus";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ProfileArgs {
    #[command(subcommand)]
    action: ProfileCommand,
}

#[derive(clap::Subcommand)]
enum ProfileCommand {
    /// Show what a profile holds and weighs, or list them all
    Show(ShowProfileArgs),
    /// Propose a profile of the skills that earned their place in a run
    Save(SaveProfileArgs),
    /// Propose making the library match a profile, by archiving, restoring and switching plugins
    Use(UseProfileArgs),
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillsift profile show opus")]
struct ShowProfileArgs {
    /// The profile [default: list them all]
    name: Option<String>,
    #[command(flatten)]
    skills: SkillsFlag,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillsift profile save opus --apply")]
struct SaveProfileArgs {
    /// Its name, as in profiles/NAME.yaml
    name: String,
    /// Runs' folders. A skill is left out only if none of their models needs it [default: each skill's latest verdict]
    #[arg(value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// List only what is known to be needed, so that using it drops every other skill
    #[arg(long)]
    strict: bool,
    /// Mark a verdict with ?, and hold its skill, under this confidence [default: the run's, or 0.9]
    #[arg(long, value_name = "CHANCE", value_parser = chance)]
    min_confidence: Option<f64>,
    /// With --strict, still hold the skills that help and that `tune` could save
    #[arg(long)]
    hold_fixable: bool,
    #[command(flatten)]
    logs: LogsFlags,
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    evals: EvalsFlag,
    #[command(flatten)]
    results: ResultsFlag,
    #[command(flatten)]
    apply: ApplyFlag,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillsift profile use no-skills")]
struct UseProfileArgs {
    /// A saved profile, no-skills or all
    name: String,
    #[command(flatten)]
    logs: LogsFlags,
    #[command(flatten)]
    evals: EvalsFlag,
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    apply: ApplyFlag,
}

#[derive(Serialize)]
struct ProfileRow<'a> {
    profile: &'a str,
    model: Option<&'a str>,
    skills: usize,
    chars_per_turn: usize,
}

#[derive(Serialize)]
struct ShowProfileJson<'a> {
    profile: &'a str,
    model: Option<&'a str>,
    skills: Vec<HeldSkillRow<'a>>,
    chars_per_turn: usize,
    library_chars_per_turn: usize,
}

#[derive(Serialize)]
struct HeldSkillRow<'a> {
    skill: &'a str,
    chars_per_turn: usize,
    archived: bool,
    held: Option<&'a str>,
}

#[derive(Serialize)]
struct SaveProfileJson<'a> {
    profile: &'a str,
    model: &'a str,
    evidence: BTreeMap<String, SkillEvidence>,
    warnings: Vec<String>,
    proposals: SubmittedProposals,
}

#[derive(Serialize)]
struct UseProfileJson<'a> {
    #[serde(flatten)]
    switch: ProfileSwitch<'a>,
    profile: &'a str,
    proposals: SubmittedProposals,
}

pub fn run(args: ProfileArgs, settings: &Settings) -> Result<Exit> {
    match args.action {
        ProfileCommand::Show(args) => {
            let library = args.skills.library(settings)?;
            match &args.name {
                Some(name) => show(name, &library, settings)?,
                None => list(&library, settings)?,
            }
        }
        ProfileCommand::Save(args) => run_save(&args, settings)?,
        ProfileCommand::Use(args) => run_use(&args, settings)?,
    }
    Ok(Exit::Done)
}

fn load(name: &str, library: &LibraryWithArchive, settings: &Settings) -> Result<Profile> {
    let profile = Profile::load(&settings.workspace, name)?;
    let skills: Vec<_> = library.all_skills().cloned().collect();
    let elsewhere = library.lists.outside_the_library();
    for unknown in profile
        .unknown_names(&skills)
        .into_iter()
        .filter(|name| !elsewhere.contains(name))
    {
        let near = text::did_you_mean(unknown, skills.iter().map(|skill| skill.id.as_str()));
        out::warn(format!(
            "the profile {name} names `{unknown}`, which is neither installed nor archived{near}"
        ));
    }
    for warning in profile.mistyped_drops(&skills) {
        out::warn(warning);
    }
    Ok(profile)
}

fn weight<'a>(skills: impl IntoIterator<Item = &'a Skill>) -> usize {
    let total: Weight = skills.into_iter().map(Skill::weight).sum();
    total.chars()
}

fn list(library: &LibraryWithArchive, settings: &Settings) -> Result<()> {
    let (profiles, problems) = Profile::usable(&settings.workspace)?;
    for problem in &problems {
        out::warn(problem);
    }
    let mut rows = Vec::new();
    let mut grid = Grid::new(&["PROFILE", ">SKILLS", ">CHARS/TURN", "MEASURED ON"]);
    for profile in &profiles {
        let skills = library.held_by(profile);
        let chars = weight(skills.iter().copied());
        let model = profile.model();
        rows.push(ProfileRow {
            profile: &profile.name,
            model,
            skills: skills.len(),
            chars_per_turn: chars,
        });
        grid.row([
            profile.name.as_str(),
            &skills.len().to_string(),
            &chars.to_string(),
            model.unwrap_or("-"),
        ]);
    }
    if settings.json {
        return out::json_field("profiles", &rows);
    }
    out::print(grid);
    Ok(())
}

fn show(name: &str, library: &LibraryWithArchive, settings: &Settings) -> Result<()> {
    let profile = load(name, library, settings)?;
    let skills = library.held_by(&profile);
    let chars = weight(skills.iter().copied());
    let now = library.chars_per_turn();
    let mut rows = Vec::new();
    let mut grid = Grid::new(&["SKILL", ">CHARS/TURN", "WHERE", "HELD AS"]);
    for skill in &skills {
        let archived = library.is_archived(&skill.id);
        let why = profile.held_as(skill);
        let weight = skill.chars_per_turn();
        rows.push(HeldSkillRow {
            skill: &skill.id,
            chars_per_turn: weight,
            archived,
            held: why,
        });
        grid.row([
            skill.id.as_str(),
            &weight.to_string(),
            if archived { "archive" } else { "library" },
            why.unwrap_or("-"),
        ]);
    }
    let model = profile.model();
    if settings.json {
        return out::json(&ShowProfileJson {
            profile: &profile.name,
            model,
            skills: rows,
            chars_per_turn: chars,
            library_chars_per_turn: now,
        });
    }
    if !skills.is_empty() {
        out::print(format!("{grid}\n"));
    }
    let skills = count(skills.len(), "skill");
    out::say(format!(
        "{name} holds {skills}: {chars} characters on every turn, where the library has {now}."
    ));
    if let Some(model) = model {
        out::say(format!("It was measured on {model}."));
    }
    if profile.is_for_trials() {
        out::say("It also names the skill under test, which is not counted here.");
    }
    Ok(())
}

/// Reads `--min-confidence`.
pub fn chance(text: &str) -> Result<f64, &'static str> {
    match text.parse() {
        Ok(chance @ 0.0..=1.0) => Ok(chance),
        _ => Err("give a chance from 0 to 1, such as 0.75"),
    }
}

fn run_save(args: &SaveProfileArgs, settings: &Settings) -> Result<()> {
    let results = args.results.dir(settings)?;
    let library = args.skills.library(settings)?;
    let cases = proposing::cases(&args.evals, settings)?;
    let usage = UsageReport::of(&args.logs.read(settings, KeptText::Counts)?, &library);
    let pinned = Pins::read(settings)?.ids(&library.skills)?;
    let finder = FactFinder::new(&library, &cases, pinned, usage.busy_plugins(&library));
    let all_runs = VerdictIndex::read(&results, out::warn);
    let named = args.runs.iter().map(|name| StoredRun::open(&results, name));
    let named = VerdictIndex::chosen(named.collect::<Result<_>>()?);
    let verdicts = if args.runs.is_empty() {
        &all_runs
    } else {
        &named
    };
    let run = verdicts.to_save_from().with_context(|| {
        let dir = shown(&results);
        if StoredRun::all(&results).next().is_none() {
            return format!("there is no run in {dir}\n fix: start with `skillsift run`");
        }
        format!(
            "no run in {dir} says whether to keep or remove a skill\n fix: start with a plain `skillsift run`; runs of routing, edits or memory docs do not ask that"
        )
    })?;
    let policy = HoldPolicy {
        strict: args.strict,
        min_confidence: args.min_confidence,
        fixable: args.hold_fixable,
    };
    let profile = MeasuredProfile::new(run, verdicts, &finder, policy)?;
    let mut proposals = vec![profile.proposal(&settings.workspace, &args.name)?];
    let waiting = drafts::still_waiting(
        &proposing::queue(settings)?,
        &profile.waiting_drafts(&finder),
    )?;
    proposals.extend(waiting.into_iter().map(|entry| entry.proposal));

    let leaving = profile.ids(|it| it.row.held.is_none() && !it.row.archived);
    let mut warnings = profile.cautions();
    warnings.extend(profile.plugin_cautions(&library, &finder.busy_plugins));
    warnings.extend(missed_cautions(&leaving, &usage, &all_runs));
    for warning in &warnings {
        out::warn(warning);
    }
    let queued = args.apply.submit(settings, proposals)?;
    if settings.json {
        return out::json(&SaveProfileJson {
            profile: &args.name,
            model: &profile.model(),
            evidence: profile.evidence(),
            warnings,
            proposals: queued,
        });
    }
    out::print(format!("{}\n", decisions(&profile)));
    queued.print();
    let when = if queued.waits() { "After that" } else { "Next" };
    let words = [
        vec![args.name.clone()],
        args.skills.words(),
        args.evals.words(),
    ]
    .concat();
    let words = shlex::try_join(words.iter().map(String::as_str))?;
    out::say(format!(
        "{when}, `skillsift profile use {words}` makes the library match."
    ));
    Ok(())
}

fn decisions(profile: &MeasuredProfile) -> Grid {
    let mut grid = Grid::new(&["SKILL", "VERDICT", "WHY", "IN THE PROFILE"]);
    for standing in &profile.standings {
        let row = &standing.row;
        let held = match row.held {
            Some(why) if row.stays() => format!("yes: {why}"),
            Some(why) => format!("left as it is: {why}"),
            None => "no".to_owned(),
        };
        grid.row([
            &row.skill,
            &row.marked(),
            &SkillEvidence::of(standing).reason,
            &held,
        ]);
    }
    grid
}

fn run_use(args: &UseProfileArgs, settings: &Settings) -> Result<()> {
    let library = args.skills.library(settings)?;
    library.require_any_or_archived()?;
    let profile = load(&args.name, &library, settings)?;
    let cases = proposing::cases(&args.evals, settings)?;
    let usage = UsageReport::of(&args.logs.read(settings, KeptText::Counts)?, &library);
    let pinned = Pins::read(settings)?.ids(&library.skills)?;
    let inputs = SwitchInputs {
        finder: &FactFinder::new(&library, &cases, pinned, usage.busy_plugins(&library)),
        verdicts: &VerdictIndex::read(&ResultsFlag::default().dir(settings)?, out::warn),
        usage: &usage,
        settings,
    };
    let (switch, proposal) = ProfileSwitch::to(&profile, &library, &inputs)?;
    for warning in &switch.warnings {
        out::warn(warning);
    }
    for plugin in &switch.plugins {
        out::note(plugin.explained());
    }
    let queued = args.apply.submit(settings, vec![proposal])?;
    if settings.json {
        return out::json(&UseProfileJson {
            switch,
            profile: &profile.name,
            proposals: queued,
        });
    }
    let before = switch.chars_before;
    let after = switch.chars_after;
    if switch.lists.is_empty() {
        out::say(format!(
            "Skill descriptions on every turn: {before} characters before, {after} after."
        ));
    }
    for list in &switch.lists {
        out::say(list);
    }
    for (ids, why) in [
        (&switch.pinned, "Pinned, so they stay"),
        (&switch.read_only, "Not skillsift's to move"),
    ] {
        if !ids.is_empty() {
            out::say(format!("{why}: {}.", ids.join(", ")));
        }
    }
    if !switch.held.is_empty() {
        let held = switch.held.iter().map(|(id, why)| format!("{id} ({why})"));
        out::say(format!(
            "Held all the same: {}.",
            Vec::from_iter(held).join(", ")
        ));
    }
    out::print("");
    queued.print();
    Ok(())
}
