//! `skillsift pending`: lists the queue, shows one proposal, or opens it in an editor.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::proposing::{self, ProposalJson, SubmittedProposals, headline};
use super::{Exit, out};
use crate::base::config::{Settings, variable};
use crate::base::state;
use crate::base::text::frontmatter::Document;
use crate::base::text::{self, Diagnostic, SizeLimit, count, shown, yaml};
use crate::library::SKILL_FILE;
use crate::report::grid::Grid;
use crate::upkeep::change::{ProposalQueue, ProposalStatus, QueuedProposal};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillsift pending\n  skillsift pending 3\n  skillsift pending 3 --edit"
)]
pub struct PendingArgs {
    /// Show this proposal as a diff
    id: Option<String>,
    /// Open the files that it would write in $VISUAL or $EDITOR
    #[arg(long, requires = "id")]
    edit: bool,
    /// List settled proposals too, and those of other workspaces
    #[arg(long, conflicts_with = "id")]
    all: bool,
}

#[derive(Serialize)]
struct ProposalDetailJson<'a> {
    #[serde(flatten)]
    proposal: ProposalJson<'a>,
    note: Option<&'a str>,
    diff: String,
    /// Why it cannot be approved.
    outdated: Option<String>,
}

pub fn run(args: PendingArgs, settings: &Settings) -> Result<Exit> {
    let queue = proposing::queue(settings)?;
    match &args.id {
        Some(id) if args.edit => show(&queue, &edit(&queue, id, settings)?, settings),
        Some(id) => show(&queue, &queue.get(id)?, settings),
        None => list(&queue, args.all, settings),
    }
}

fn list(queue: &ProposalQueue, all: bool, settings: &Settings) -> Result<Exit> {
    let wanted = queue
        .history()?
        .into_iter()
        .filter(|entry| all || entry.status == ProposalStatus::Pending);
    let (entries, elsewhere): (Vec<_>, _) = wanted.partition(|entry| all || queue.is_here(entry));
    if !elsewhere.is_empty() {
        out::note(format!(
            "Other workspaces have {}: see --all.",
            count(elsewhere.len(), "pending proposal")
        ));
    }
    if settings.json {
        return SubmittedProposals(entries).report(settings);
    }
    if entries.is_empty() {
        out::print("Nothing is pending.");
        return Ok(Exit::Done);
    }
    let mut grid = Grid::new(&[">ID", "MADE", "STATUS", ">PATHS", "TITLE"]);
    for entry in &entries {
        let status = match obstacle(queue, entry) {
            Some(_) => "outdated".to_owned(),
            None => entry.status.to_string(),
        };
        let made = entry.created.strftime("%Y-%m-%d").to_string();
        let paths = entry.proposal.paths().len();
        let place = if queue.is_here(entry) {
            String::new()
        } else {
            format!(" (in {})", entry.workspace.display())
        };
        grid.row([
            entry.id.to_string(),
            made,
            status,
            paths.to_string(),
            entry.proposal.title.clone() + &place,
        ]);
    }
    out::print(grid);
    out::say("\nRead one with `skillsift pending ID`, then `approve ID` or `reject ID`.");
    Ok(Exit::Done)
}

fn obstacle(queue: &ProposalQueue, entry: &QueuedProposal) -> Option<String> {
    if entry.status != ProposalStatus::Pending {
        return None;
    }
    queue.obstacle(entry).map(|error| format!("{error:#}"))
}

fn show(queue: &ProposalQueue, entry: &QueuedProposal, settings: &Settings) -> Result<Exit> {
    let diff = without_secrets(entry.proposal.diff());
    let obstacle = obstacle(queue, entry);
    proposing::warn_if_elsewhere(queue, entry);
    if settings.json {
        let proposal = ProposalJson::of(entry);
        let note = entry.proposal.note.as_deref();
        out::json_field(
            "proposals",
            &[ProposalDetailJson {
                proposal,
                note,
                diff,
                outdated: obstacle,
            }],
        )?;
        return Ok(Exit::Done);
    }
    out::say(headline(entry));
    if let Some(note) = &entry.proposal.note {
        out::say(format!("\n{}", note.trim_end()));
    }
    out::print(format!("\n{}", diff.trim_end()));
    if let Some(why) = obstacle {
        out::warn(format!("it can no longer be approved: {why}"));
    }
    Ok(Exit::Done)
}

/// The lines around a change are the user's own, and settings files hold keys.
fn without_secrets(diff: String) -> String {
    let mut shown = String::new();
    let mut done = 0;
    for secret in text::secrets::find(&diff) {
        if let Some(between) = diff.get(done..secret.range.start) {
            shown += &format!("{between}[{}]", secret.kind);
        }
        done = done.max(secret.range.end);
    }
    shown + &diff[done..]
}

fn edit(queue: &ProposalQueue, id: &str, settings: &Settings) -> Result<QueuedProposal> {
    let entry = queue.waiting(id)?;
    let texts = entry.texts();
    ensure!(
        !texts.is_empty(),
        "proposal {id} writes no text, so there is nothing to edit"
    );
    // The text may come from logs, so it stays in the private folder.
    let drafts = tempfile::tempdir_in(state::private_dir(settings.private.join("editing"))?)?;
    let mut files = Vec::new();
    for (number, (path, text)) in (1..).zip(&texts) {
        let dir = state::private_dir(drafts.path().join(format!("{number}")))?;
        let file = dir.join(path.file_name().unwrap_or_default());
        state::write(&file, text)?;
        files.push(file);
    }
    // Once one file has been edited there is work to lose, so a later failure keeps the drafts.
    editor(&files[0])?;
    let revised = finish_editing(queue, &entry, &files).with_context(|| {
        format!(
            "your edit was not saved; it is kept in {}",
            shown(&drafts.keep())
        )
    })?;
    for (path, text) in revised.texts() {
        if let Some(problem) = syntax_problem(path, &text) {
            out::warn(problem);
        }
    }
    Ok(revised)
}

/// Opens the files after the first, and then saves all of them to the proposal.
fn finish_editing(
    queue: &ProposalQueue,
    entry: &QueuedProposal,
    files: &[PathBuf],
) -> Result<QueuedProposal> {
    for file in &files[1..] {
        editor(file)?;
    }
    let mut texts = Vec::new();
    for file in files {
        texts.push(text::read(file, SizeLimit::CASES)?);
    }
    queue.revise(entry, &texts)
}

fn syntax_problem(path: &Path, text: &str) -> Option<Diagnostic> {
    let ending = path.extension().unwrap_or_default();
    if ending == "yaml" || ending == "yml" {
        return yaml::tree(path, text).err();
    }
    if !path.ends_with(SKILL_FILE) {
        return None;
    }
    match Document::parse(path, text) {
        Ok(skill) => skill.sloppy,
        Err(problem) => Some(problem),
    }
}

fn editor_command() -> Result<String> {
    if let Some(line) = variable("VISUAL").or_else(|| variable("EDITOR")) {
        return Ok(line);
    }
    ensure!(
        std::io::stdin().is_terminal(),
        "there is no terminal to edit in\n fix: run this in one, or name a program in VISUAL or EDITOR"
    );
    let fallback = if cfg!(windows) { "notepad" } else { "vi" };
    Ok(fallback.to_owned())
}

fn editor(file: &Path) -> Result<()> {
    let line = editor_command()?;
    let words = if Path::new(&line).is_file() {
        Some(vec![line.clone()])
    } else {
        shlex::split(&line)
    };
    let failed = || {
        format!(
            "the editor `{line}` failed, and the proposal is as it was; check VISUAL and EDITOR"
        )
    };
    let (program, arguments) = words
        .as_deref()
        .and_then(<[String]>::split_first)
        .with_context(failed)?;
    // Its screen goes to stderr, which leaves stdout to the result.
    let status = Command::new(program)
        .args(arguments)
        .arg(file)
        .stdout(Stdio::from(std::io::stderr()))
        .status();
    ensure!(status.with_context(failed)?.success(), failed());
    Ok(())
}
