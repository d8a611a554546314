//! `skillsift propose`: how an agent or a script saves what it learned.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::proposing::{self, SubmittedProposals};
use super::{Exit, out};
use crate::base::config::{Settings, WrittenSetting};
use crate::base::text::{self, Diagnostic, SizeLimit, secrets};
use crate::upkeep::change::{self, Proposal};

const EXAMPLE: &str = "\
Example:
  echo '- Staging resets on Mondays.' |
    skillsift propose knowledge/ops.md --append";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct ProposeArgs {
    /// The file to write, inside the workspace
    path: PathBuf,
    /// Add the text to the end of the file, instead of replacing it
    #[arg(long)]
    append: bool,
}

pub fn run(args: ProposeArgs, settings: &Settings) -> Result<Exit> {
    let root = &settings.workspace;
    let path = from_here(&args.path)?;
    let Ok(file) = path.strip_prefix(root) else {
        bail!(
            Diagnostic::new(&path, "the file is outside the workspace")
                .fix(format!("name one in {}", root.display()))
        );
    };
    let text = stdin()?;
    let auto_apply = auto_apply(settings)?;
    let queue = proposing::queue(settings)?.hold()?;
    let mut proposal = Proposal::new(format!(
        "{} {}",
        if args.append { "Add to" } else { "Write" },
        file.display()
    ));
    if args.append {
        proposal.append(root, file, text, None)?
    } else {
        proposal.write(root, file, text)?
    }

    let mut entries = queue.submit(vec![proposal])?;
    if auto_apply && let Some(entry) = entries.first_mut() {
        match change::why_it_waits(&entry.proposal, settings)
            .unwrap_or_else(|error| Some(format!("{error:#}")))
        {
            None => *entry = queue.approve(&entry.id.to_string())?,
            Some(why) => out::note(format!("This waits for a person: {why}.")),
        }
    }
    SubmittedProposals(entries).report(settings)
}

/// The current folder's path holds no link, so a leading `..` is simply its parent.
fn from_here(mut path: &Path) -> Result<PathBuf> {
    let mut base = std::env::current_dir()?;
    while let Ok(rest) = path.strip_prefix("..") {
        base.pop();
        path = rest;
    }
    Ok(std::path::absolute(base.join(path))?)
}

/// Only the user's own file can turn it on. The caller is often an agent, which sets its own
/// environment.
fn auto_apply(settings: &Settings) -> Result<bool> {
    let written = settings
        .values
        .auto_apply
        .written
        .iter()
        .find(|written| written.personal && !written.node.is_empty());
    let Some(WrittenSetting { path, node, .. }) = written else {
        return Ok(false);
    };
    let on = node.flag().ok_or_else(|| {
        node.problem(path, "bad value for `auto-apply`")
            .fix("write true or false")
    })?;
    Ok(on && settings.values.auto_apply.is_on(false)?)
}

fn stdin() -> Result<String> {
    let text = text::stdin::read(SizeLimit {
        what: "proposed text",
        ..SizeLimit::CASES
    })?;
    ensure!(
        !text.trim().is_empty(),
        "there is no text on stdin\n fix: pipe it in: echo TEXT | skillsift propose PATH"
    );
    if let Some(secret) = secrets::find(&text).first() {
        let line = text[..secret.range.start].matches('\n').count() + 1;
        bail!(
            Diagnostic::new(text::stdin::NAME, format!("the text holds {}", secret.kind))
                .line(line)
                .fix("leave it out")
        );
    }
    Ok(text)
}
