//! `skillsift add`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::common::{EvalsFlag, SkillsFlag};
use super::usage::{LogsFlags, ProjectsFlag};
use super::{Exit, out, paid, proposing};
use crate::base::config::Settings;
use crate::base::record::Spent;
use crate::base::text::{self, SizeLimit};
use crate::history::logs::KeptText;
use crate::library::LibraryWithArchive;
use crate::upkeep::propose::lesson::{self, Lesson, LessonKind, LessonPlaces};
use crate::upkeep::propose::skeleton::SkeletonTarget;

/// The longest name that a skill may have.
const NAME_BYTES: usize = 64;

const EXAMPLES: &str = "\
Examples:
  skillsift add 'The staging database is on port 5433.'
  skillsift add 'Never run `npm publish`; push a tag instead.'
  skillsift add - --skill deploy < error-codes.md
  skillsift add --from-session";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct AddArgs {
    /// The lesson, or - to read it from stdin. With --from-session, what the work was about
    #[arg(required_unless_present = "from_session", allow_hyphen_values = true)]
    text: Option<String>,
    /// Learn from the work just done, in the latest session
    #[arg(long)]
    from_session: bool,
    /// How many of that session's last pieces of work to take
    #[arg(long, value_name = "N", default_value_t = 1, requires = "from_session", value_parser = clap::value_parser!(u16).range(1..))]
    last: u16,
    /// Put it here, whatever it looks like
    #[arg(long = "as", value_name = "KIND")]
    kind: Option<LessonKind>,
    /// Add it to this skill, or to its references/
    #[arg(long, value_name = "SKILL")]
    skill: Option<String>,
    /// Add it to this memory doc [default: the workspace's]
    #[arg(long, value_name = "FILE", conflicts_with = "skill")]
    memory: Option<PathBuf>,
    /// The name of the new skill, reference or rule
    #[arg(long, value_parser = name)]
    name: Option<String>,
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    evals: EvalsFlag,
    #[command(flatten)]
    logs: LogsFlags,
    #[command(flatten)]
    projects: ProjectsFlag,
    #[command(flatten)]
    apply: proposing::ApplyFlag,
    #[command(flatten)]
    paid: Option<paid::ModelFlags>,
}

#[derive(Serialize)]
struct AddJson {
    kind: LessonKind,
    why: &'static str,
    proposals: proposing::SubmittedProposals,
    spent: Option<Spent>,
}

pub fn run(args: AddArgs, settings: &Settings) -> Result<Exit> {
    let lesson = args.lesson(settings)?;
    let library = LibraryWithArchive::new(args.skills.find(settings)?, settings)?;
    let target = SkeletonTarget::new(settings, &args.skills.dirs, args.evals.dir(settings)?)?;
    let skill = args
        .skill
        .as_deref()
        .map(|name| library.require(name))
        .transpose()?;
    let places = LessonPlaces {
        settings,
        library: &library,
        target: &target,
        skill,
        memory: args.memory.as_deref(),
        name: args.name.as_deref(),
    };

    let chosen = args.chosen(&lesson)?;
    let (mut kind, mut why) = match chosen {
        Some(kind) => (kind, "you said so"),
        None => lesson.route(),
    };
    let mut written = None;
    let mut spent = None;
    // With the place settled and no skill to draft, a model has nothing to add. A dry run must still change nothing.
    let is_settled =
        skill.is_some() || matches!(chosen, Some(LessonKind::Memory | LessonKind::Guard));
    if let Some(paid) = &args.paid {
        let model = if args.from_session {
            paid.resolve_for_logs(settings)?
        } else {
            paid.resolve(settings)?
        };
        let mut prompts = Vec::new();
        if !is_settled {
            prompts.push(lesson::prompt(&lesson, chosen));
        }
        if model.dry_run || !is_settled {
            let Some(asker) = model.asker(settings, &prompts)? else {
                return Ok(Exit::Done);
            };
            let read = |reply: &str| lesson::read_reply(reply, &lesson, chosen);
            let answer = paid::until_interrupted(async { Ok(asker.ask(&prompts[0], read).await?) });
            model.note_spent();
            (kind, written) = answer?;
            if chosen.is_none() {
                why = "the model says so";
            }
            spent = Some(model.wallet.spent());
        }
    }

    let queue = proposing::queue(settings)?.hold()?;
    let proposal = lesson.propose(kind, written, &places)?;
    let place = match kind {
        LessonKind::Memory => "memory",
        LessonKind::Skill => "a skill",
        LessonKind::Reference => "a skill's references",
        LessonKind::Guard => "a guard rule",
    };
    out::note(if proposal.is_empty() {
        format!("This is in {place} already.")
    } else {
        format!("This goes in {place}: {why}.")
    });
    if let Some(warning) = target.displaces(&library, [&proposal]) {
        out::warn(warning);
    }
    let queued = args.apply.submit_to(&queue, settings, vec![proposal])?;
    if settings.json {
        out::json(&AddJson {
            kind,
            why,
            proposals: queued,
            spent,
        })?;
    } else {
        queued.print();
    }
    Ok(Exit::Done)
}

impl AddArgs {
    fn lesson(&self, settings: &Settings) -> Result<Lesson> {
        let given = match self.text.as_deref() {
            Some("-") => Some(text::stdin::read(SizeLimit::MARKDOWN)?),
            Some(flag) if flag.starts_with('-') && !flag.contains(char::is_whitespace) => {
                anyhow::bail!("unknown flag `{flag}`\n fix: see `skillsift add --help`")
            }
            other => other.map(str::to_owned),
        };
        if !self.from_session {
            return Lesson::typed(&given.unwrap_or_default());
        }
        let topic = given
            .map(|text| Lesson::typed(&text))
            .transpose()?
            .map(|lesson| lesson.text);
        let mut history = self.logs.require(settings, KeptText::Steps)?;
        self.projects.narrow(&mut history, settings);
        lesson::from_session(&history, self.last.into(), topic, &settings.workspace)
    }

    /// The kind that the flags name or imply.
    fn chosen(&self, lesson: &Lesson) -> Result<Option<LessonKind>> {
        let implied: &[LessonKind] = match (&self.skill, &self.memory) {
            (Some(_), _) if lesson.route().0 == LessonKind::Reference => {
                &[LessonKind::Reference, LessonKind::Skill]
            }
            (Some(_), _) => &[LessonKind::Skill, LessonKind::Reference],
            (_, Some(_)) => &[LessonKind::Memory],
            _ => return Ok(self.kind),
        };
        ensure!(
            self.kind.is_none_or(|kind| implied.contains(&kind)),
            "--as names another place than --skill or --memory does"
        );
        Ok(self.kind.or(implied.first().copied()))
    }
}

fn name(given: &str) -> Result<String, &'static str> {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    if given.len() > NAME_BYTES || !given.split('-').all(is_word) {
        return Err("use lower-case letters, digits and hyphens, as in cut-release");
    }
    Ok(given.to_owned())
}
