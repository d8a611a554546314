//! A fact, as one more line of a memory doc that stays within its cap.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::base::config::Settings;
use crate::base::text::{self, Diagnostic};
use crate::library::{MemoryDoc, memory_docs};
use crate::upkeep::change::Proposal;
use crate::upkeep::lint::SizeCaps;

pub fn propose(fact: &str, settings: &Settings, given: Option<&Path>) -> Result<Proposal> {
    let file = given.map_or_else(
        || usual_doc(settings),
        |file| Ok(std::path::absolute(file)?),
    )?;
    let fact = text::one_line(fact);
    let fact = fact.trim_start_matches("- ");
    let doc = file
        .exists()
        .then(|| MemoryDoc::read(&file, settings.homes.user.as_deref()))
        .transpose()?;
    let (source, used) = doc
        .as_ref()
        .map_or(("", 0), |doc| (doc.source.as_str(), doc.written_chars()));
    let mut proposal = Proposal::new(format!("Remember: {}", text::clip(fact, 50)));
    let plain = |line: &str| {
        text::nfc(&text::one_line(line.trim_start_matches(['-', '*', ' '])))
            .trim_end_matches('.')
            .to_lowercase()
    };
    let imported = doc
        .iter()
        .flat_map(|doc| &doc.imports)
        .flat_map(|(_, source)| source.lines());
    if source
        .lines()
        .chain(imported)
        .any(|line| plain(line) == plain(fact))
    {
        return Ok(proposal);
    }

    let is_hermes = file.parent().is_some_and(|dir| dir.ends_with("memories"));
    let line = match (is_hermes, source.trim().is_empty()) {
        (false, _) => format!("- {fact}\n"),
        (true, true) => format!("{fact}\n"),
        (true, false) => format!("§\n{fact}\n"),
    };
    let cap = SizeCaps::load(settings)?.memory_of(&file);
    let after =
        used + text::chars(&line) + usize::from(!source.is_empty() && !source.ends_with('\n'));
    ensure!(
        after <= cap,
        Diagnostic::new(
            &file,
            format!("with this lesson the memory doc would have {after} characters, over its cap of {cap}")
        )
        .fix("shorten the lesson, make room in the file, or add it `--as skill`")
    );
    // One doc is often a link to another, so that two agents share it.
    let is_inside = |real: &Path| {
        settings
            .workspace
            .canonicalize()
            .is_ok_and(|dir| real.starts_with(dir))
    };
    let real = file
        .canonicalize()
        .ok()
        .filter(|real| given.is_some() || is_inside(real))
        .unwrap_or(file);
    let dir = real.parent().unwrap_or(&real);
    let name = real.file_name().unwrap_or_default();
    proposal.append(dir, name, line, Some(cap - (used - text::chars(source))))?;
    Ok(proposal.with_note(format!(
        "It brings the memory doc to {after} of its {cap} characters."
    )))
}

/// A lesson learnt in one project does not go to the user's memory for all of them unasked.
fn usual_doc(settings: &Settings) -> Result<PathBuf> {
    let (docs, problems) = memory_docs(settings, None);
    let ours = |file: &Path| file.starts_with(&settings.workspace);
    if let Some(problem) = problems.into_iter().find(|problem| ours(&problem.path)) {
        return Err(problem.into());
    }
    let ours = docs.into_iter().map(|doc| doc.file).find(|file| ours(file));
    Ok(ours.unwrap_or_else(|| settings.workspace.join("CLAUDE.md")))
}
