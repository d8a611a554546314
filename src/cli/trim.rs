//! `skillsift trim`: finds the passages of a skill or memory doc that a model can do without.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use serde::Serialize;

use super::common::{ConfinementFlags, EvalsFlag, ResultsFlag, SkillsFlag, resuming};
use super::paid::{self, ModelFlags};
use super::proposing::{self, ApplyFlag, SubmittedProposals};
use super::usage::LogsFlags;
use super::{Exit, monthly, out};
use crate::base::config::Settings;
use crate::base::paths::{identity, resolve};
use crate::base::record::Spent;
use crate::base::state;
use crate::base::text::terminal::BARS;
use crate::base::text::{self, Diagnostic, shown};
use crate::eval::draft::CaseDrafter;
use crate::eval::results::RunWriter;
use crate::eval::{DEFAULT_MAX_TURNS, RunSources, Session, TrialOptions, privacy_warning};
use crate::history::logs::KeptText;
use crate::history::usage::Traffic;
use crate::library::{DocFinder, Library, LoadedDoc, MonthlyCost, Skill, is_memory_doc};
use crate::report::html::{RUN_PAGE, trim_page};
use crate::report::trim::{TrimStory, monthly_saving};
use crate::upkeep::propose::trim::{
    KeptCuts, PassageReport, TrimConfirmation, TrimResult, TrimSubject, Trimming,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skillsift trim code-review --model anthropic/claude-opus-5-5 --dry-run
  skillsift trim CLAUDE.md --model anthropic/claude-opus-5-5 --budget 20")]
pub struct TrimArgs {
    /// A skill's name or its SKILL.md, or a memory doc such as CLAUDE.md
    #[arg(value_name = "SKILL|FILE")]
    name: String,
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    evals: EvalsFlag,
    #[command(flatten)]
    results: ResultsFlag,
    #[command(flatten)]
    logs: LogsFlags,
    #[command(flatten)]
    apply: ApplyFlag,
    /// The model that marks the criteria [default: the one under test]
    #[arg(long, value_name = "PROVIDER/ID", help_heading = "Trials")]
    judge: Option<String>,
    /// Trials to run at once [default: 8]
    #[arg(long, short, value_name = "N", help_heading = "Trials")]
    jobs: Option<usize>,
    /// The most model calls of a trial [default: the case's, or 40]
    #[arg(long, value_name = "N", help_heading = "Trials")]
    max_turns: Option<u32>,
    /// Reuse no earlier prompt or trial
    #[arg(long, help_heading = "Trials")]
    fresh: bool,
    #[command(flatten)]
    confinement: ConfinementFlags,
    #[command(flatten)]
    paid: ModelFlags,
}

impl TrimArgs {
    fn trial_options(&self, settings: &Settings) -> Result<TrialOptions> {
        let values = &settings.values;
        let options = TrialOptions {
            jobs: values.jobs.get(self.jobs)?.unwrap_or(8),
            max_turns: values
                .max_turns
                .get(self.max_turns)?
                .unwrap_or(DEFAULT_MAX_TURNS),
            max_turns_given: self.max_turns.is_some(),
            fresh: values.fresh.is_on(self.fresh)?,
            keep_temp: false,
            policy: self.confinement.policy(settings)?,
            loads_only: false,
            review: false,
        };
        ensure!(options.jobs > 0, "--jobs must be 1 or more");
        ensure!(options.max_turns > 0, "--max-turns must be 1 or more");
        Ok(options)
    }
}

/// What a trim's folder stores of it.
#[derive(Serialize)]
struct TrimRecord<'a> {
    skill: &'a str,
    model: &'a str,
    passages: &'a [PassageReport],
    chars_before: usize,
    chars_after: usize,
    confirmation: Option<&'a TrimConfirmation>,
    spent: Spent,
}

#[derive(Serialize)]
struct TrimJson<'a> {
    #[serde(flatten)]
    record: TrimRecord<'a>,
    monthly_saving: Option<MonthlyCost>,
    page: String,
    proposals: SubmittedProposals,
}

pub fn run(args: TrimArgs, settings: &Settings) -> Result<Exit> {
    let options = args.trial_options(settings)?;
    let installed = args.skills.library(settings)?.installed;
    let sources = RunSources::library(settings, installed, Vec::new(), &args.evals.dir(settings)?);
    let trimming = prepare(&args, &sources, options, settings)?;
    for warning in trimming.warnings(options.policy) {
        out::warn(warning);
    }
    let results = args.results.dir(settings)?;

    let judge = args.judge.as_deref().map(str::parse).transpose()?;
    let judge = settings.values.judge.get_as(judge)?;
    let session = Session::new(args.paid.resolve(settings)?, judge.as_ref(), options)?;
    let paying = &session.model;
    if paying.dry_run {
        paying.agree(settings, trimming.estimate(&session.estimator)?, &[])?;
        return Ok(Exit::Done);
    }
    let history = args.logs.read(settings, KeptText::Counts)?;
    let traffic = monthly::traffic(&history, &sources.snapshot.library, settings)?;
    let result = try_out(&trimming, &session, options.fresh, settings)?;

    let skill = trimming.subject.skill();
    let model = paying.model()?.to_string();
    let after = result.proposed_text();
    let story = TrimStory {
        name: &skill.id,
        model: &model,
        result: &result,
        chars_before: text::chars(&skill.source),
        chars_after: text::chars(&after),
    };
    let record = TrimRecord {
        skill: &skill.id,
        model: &model,
        passages: &result.passages,
        chars_before: story.chars_before,
        chars_after: story.chars_after,
        confirmation: result.confirmation.as_ref(),
        spent: paying.wallet.spent(),
    };
    let saving = match &traffic {
        Some(traffic) => saving(traffic, skill, &after, settings)?,
        None => None,
    };
    let page = shown(&store(&record, &story, &results)?);
    let proposals = propose(&trimming.subject, &story, &args.apply, settings)?;

    if settings.json {
        out::json(&TrimJson {
            record,
            monthly_saving: saving,
            page,
            proposals,
        })?;
    } else {
        print(&story, saving, &page);
        match &skill.plugin {
            Some(plugin) => out::say(format!(
                "The skill belongs to the plugin {plugin}, so nothing is proposed. To trim it, copy it to your own skills."
            )),
            None => proposals.print(),
        }
    }
    for warning in story.warnings() {
        out::warn(warning);
    }
    let has_failures = result.stages().any(|stage| stage.failed > 0);
    Ok(if has_failures {
        Exit::CutShort
    } else {
        Exit::Done
    })
}

/// Reads the text, its cases and its earlier cuts.
fn prepare(
    args: &TrimArgs,
    sources: &RunSources,
    options: TrialOptions,
    settings: &Settings,
) -> Result<Trimming> {
    let snapshot = &sources.snapshot;
    let skill = named(&args.name, &snapshot.library, settings)?;
    if let Some(warning) = privacy_warning(&skill) {
        out::warn(warning);
    }
    let index = proposing::cases(&args.evals, settings)?;
    let drafter = CaseDrafter::new(&skill, &index, options.policy)?;
    for note in &drafter.suite.notes {
        out::warn(note);
    }
    let mut required = Vec::new();
    for name in &drafter.suite.requires {
        required.push(snapshot.bundle(snapshot.library.require(name)?, None)?);
    }
    let bundle = snapshot.bundle(&skill, None)?;
    let subject = TrimSubject {
        agents: snapshot.agents_for(&Vec::from_iter(required.iter().chain([&bundle]))),
        file: resolve(&skill.file)?,
        repos: args.confinement.repos(settings)?,
        bundle,
        required,
    };
    let earlier = KeptCuts::of(&subject.file, &proposing::queue(settings)?, settings)?;
    Trimming::new(subject, drafter, earlier)
}

fn named(name: &str, library: &Library, settings: &Settings) -> Result<Skill> {
    if is_memory_doc(name) {
        return Ok(DocFinder::new(settings).require(name)?);
    }
    let path = identity(Path::new(name));
    let is_there = |skill: &&Skill| identity(&skill.file) == path || identity(&skill.dir) == path;
    match library
        .get(name)
        .or_else(|| library.skills.iter().find(is_there))
    {
        Some(skill) => Ok(skill.clone()),
        None if path.is_file() => {
            let problem = Diagnostic::new(
                Path::new(name),
                "this is no memory doc, and no skill of the library",
            );
            Err(problem
                .fix("name a doc such as CLAUDE.md, or give a skill's folder to --skills")
                .into())
        }
        None => Ok(library.require(name)?.clone()),
    }
}

/// Gets consent, and spends.
fn try_out(
    trimming: &Trimming,
    session: &Session,
    fresh: bool,
    settings: &Settings,
) -> Result<TrimResult> {
    let paying = &session.model;
    let work = trimming.estimate(&session.estimator)?;
    let session = session.open(&trimming.known_cases(), true)?;
    paying.agree(settings, work, &[trimming.outline_question()])?;

    let style = ProgressStyle::with_template("{spinner} Trimming, spent {msg}")?;
    let bar = BARS.add(ProgressBar::no_length().with_style(style));
    let tick = || bar.set_message(paying.wallet.spent().dollars());
    tick();
    let result = paid::until_interrupted(async { Ok(trimming.run(&session, &tick).await?) });
    bar.finish_and_clear();
    paying.note_spent();
    result.inspect_err(|_| {
        out::note(format!(
            "The file is as it was. What is finished is cached, and {} goes on from there.",
            resuming(fresh)
        ))
    })
}

/// `None` if no logged call carried the text, or it does not shrink.
fn saving(
    traffic: &Traffic,
    skill: &Skill,
    after: &str,
    settings: &Settings,
) -> Result<Option<MonthlyCost>> {
    let Some(bytes) = skill.source.len().checked_sub(after.len()) else {
        return Ok(None);
    };
    if !skill.is_memory_doc() {
        return Ok(traffic.part_of_body(skill, bytes));
    }
    let file = resolve(&skill.file)?;
    let mut docs = LoadedDoc::all(settings, None);
    docs.retain(|doc| identity(&doc.file) == file);
    Ok(traffic.part_of_memory(&docs, bytes))
}

/// Writes the trim's folder, and gives its page.
fn store(record: &TrimRecord, story: &TrimStory, results: &Path) -> Result<PathBuf> {
    let name = format!("trim-{}", story.name);
    let mut writer = RunWriter::create(results, Timestamp::now(), &name, record)?;
    for trial in story.result.stages().flat_map(|stage| &stage.finished) {
        writer.record(trial)?;
    }
    let page = writer.dir.join(RUN_PAGE);
    state::write(&page, trim_page(story)?)?;
    Ok(page)
}

fn propose(
    subject: &TrimSubject,
    story: &TrimStory,
    apply: &ApplyFlag,
    settings: &Settings,
) -> Result<SubmittedProposals> {
    if subject.skill().plugin.is_some() {
        return Ok(SubmittedProposals::default());
    }
    let proposal = story.result.proposal(subject, story.evidence())?;
    let submitted = apply.submit(settings, vec![proposal])?;
    for entry in &submitted.0 {
        story.result.cuts().store(entry.id, settings)?;
    }
    Ok(submitted)
}

fn print(story: &TrimStory, saving: Option<MonthlyCost>, page: &str) {
    if let Some(table) = story.table() {
        out::print(format!("{table}\n"));
    }
    out::say(story.counts());
    out::say(format!("{}.", story.headline()));
    if story.chars_after < story.chars_before {
        out::say(monthly_saving(saving));
    }
    for note in story.notes() {
        out::say(format!("\n{note}"));
    }
    out::print(format!("\nThe text and its trials:\n  {page}\n"));
}
