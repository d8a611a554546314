//! `SubagentStop`: an agent with a `procedure:` may not finish before it has read that file.

use std::path::Path;

use anyhow::{Context, Result};

use super::counts::{GateCounts, GateOutcome};
use super::event::HookEvent;
use super::reading;
use crate::base::config::Settings;
use crate::base::text::{self, SizeLimit};
use crate::library::{self, AgentFile, SkillRoot};

/// Of a longer procedure, this many lines are enough.
const ENOUGH_LINES: usize = 200;

pub fn decide(
    event: &HookEvent,
    settings: &Settings,
    warnings: &mut Vec<String>,
) -> Result<Option<String>> {
    // Claude Code's own helpers stop with no type.
    let Some(name) = event.text("agent_type").map(text::nfc) else {
        return Ok(None);
    };
    let Some(agent) = find(&name, event, settings) else {
        return Ok(None);
    };
    let Some(procedure) = agent.procedure_path(settings) else {
        return Ok(None);
    };
    let id = event
        .text("agent_id")
        .or(event.text("agent_transcript_path"))
        .unwrap_or(&name);
    let run = text::digest(format!(
        "{}\n{id}",
        event.text("session_id").unwrap_or_default()
    ))[..16]
        .to_owned();

    let (outcome, why) = match lines_read(event, &procedure) {
        Ok((read, needed)) if read >= needed => (GateOutcome::Passed, String::new()),
        Ok((read, needed)) => {
            let outcome = if event.is_repeat() {
                GateOutcome::LetThrough
            } else {
                GateOutcome::Blocked
            };
            (
                outcome,
                format!("{read} of the {} needed", text::count(needed, "line")),
            )
        }
        Err(error) => (GateOutcome::Unchecked, format!("{error:#}")),
    };
    // Without the record, `stop_hook_active` alone still prevents a loop.
    let outcome = GateCounts::record(settings, &name, &run, outcome).unwrap_or_else(|error| {
        warnings.push(format!("the gate's counts were not kept: {error:#}"));
        outcome
    });
    let path = procedure.display();
    match outcome {
        GateOutcome::Passed => {}
        GateOutcome::Blocked => {
            return Ok(Some(format!(
                "You have not read your procedure ({why}):\n --> {path}\nRead it with the Read tool, check your work \
                 against it, and then answer again. If you cannot read it, say so."
            )));
        }
        GateOutcome::LetThrough => warnings.push(format!(
            "`{name}` finished without reading its procedure ({why}):\n --> {path}"
        )),
        GateOutcome::Unchecked => warnings.push(format!(
            "cannot tell whether `{name}` read its procedure: {why}"
        )),
    }
    Ok(None)
}

/// As Claude Code looks: the nearest project folder, then the user's, then a plugin's.
fn find(name: &str, event: &HookEvent, settings: &Settings) -> Option<AgentFile> {
    let projects = event.project.ancestors().map(|dir| dir.join(".claude"));
    let homes = projects.chain(settings.homes.claude.clone());
    let roots: Vec<_> = match name.split_once(':') {
        None => homes
            .map(|home| SkillRoot::at(home.join("agents")))
            .collect(),
        Some((plugin, _)) => library::plugin_agent_dirs(settings)
            .filter(|root| root.plugin.as_deref() == Some(plugin))
            .collect(),
    };
    let bare = name.rsplit(':').next()?;
    roots.chunks(1).find_map(|root| {
        library::agents(root)
            .0
            .into_iter()
            .find(|agent| agent.name == bare)
    })
}

/// How many lines the transcript shows as read, and how many it must.
fn lines_read(event: &HookEvent, procedure: &Path) -> Result<(usize, usize)> {
    let source = text::read(procedure, SizeLimit::MARKDOWN)?;
    let lines: Vec<_> = source.trim_end().lines().collect();
    let transcript = event
        .text("agent_transcript_path")
        .context("the event names no transcript")?;
    let transcript = match (transcript.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => event.cwd.join(transcript),
    };
    let read = reading::lines_seen(&transcript, procedure, &lines, &event.cwd)
        .with_context(|| format!("cannot read the transcript {}", transcript.display()))?;
    Ok((read, lines.len().min(ENOUGH_LINES)))
}
