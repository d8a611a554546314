//! The JSON object that Claude Code sends to a hook.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::base::config::{WORKSPACE_FILE, variable};
use crate::base::text::mend_surrogates;

const MAX_MEBIBYTES: u64 = 16;

pub struct HookEvent {
    pub fields: Value,
    /// Where the agent is now, which may be far from where it started.
    pub cwd: PathBuf,
    pub project: PathBuf,
}

impl HookEvent {
    pub fn read(mut input: impl Read, name: &str) -> Result<Self> {
        let mut bytes = Vec::new();
        input
            .by_ref()
            .take(MAX_MEBIBYTES << 20)
            .read_to_end(&mut bytes)?;
        // The rest is read too, so that the agent's write does not fail.
        let over = std::io::copy(&mut input, &mut std::io::sink())?;
        ensure!(
            over == 0,
            "the event is over the limit of {MAX_MEBIBYTES} MiB"
        );
        let json = String::from_utf8_lossy(&bytes);
        let json = json.trim_start_matches('\u{feff}').trim();
        ensure!(!json.is_empty(), "there is no event on stdin");
        let fields = parse(json).context("the event is not JSON")?;
        ensure!(fields.is_object(), "the event is not a JSON object");
        let sent = fields["hook_event_name"].as_str().unwrap_or(name);
        ensure!(
            sent == name,
            "it handles {name} events, and is registered for another"
        );
        let cwd = std::path::absolute(
            fields["cwd"]
                .as_str()
                .filter(|cwd| !cwd.is_empty())
                .unwrap_or("."),
        )?;
        Ok(Self {
            project: project(&cwd),
            cwd,
            fields,
        })
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.fields[key].as_str().filter(|text| !text.is_empty())
    }

    /// Whether the agent is already going on because a stop hook told it to.
    pub fn is_repeat(&self) -> bool {
        self.fields["stop_hook_active"] == true
    }
}

/// JavaScript writes half of a surrogate pair where it has cut a text, and serde_json refuses that.
pub fn parse(json: &str) -> serde_json::Result<Value> {
    serde_json::from_str(json).or_else(|error| {
        let mut bytes = json.as_bytes().to_vec();
        if mend_surrogates(&mut bytes) {
            serde_json::from_slice(&bytes)
        } else {
            Err(error)
        }
    })
}

fn project(cwd: &Path) -> PathBuf {
    let is_worktree = |dir: &&Path| {
        dir.parent()
            .is_some_and(|parent| parent.ends_with(".claude/worktrees"))
    };
    let is_top = |dir: &&Path| {
        let marked = [WORKSPACE_FILE, ".claude", ".git"]
            .iter()
            .any(|mark| dir.join(mark).exists());
        marked && std::env::home_dir().as_deref() != Some(dir)
    };
    // Claude Code leaves its variable pointing at the main checkout when it enters a worktree.
    let worktree = cwd.ancestors().find(is_worktree).map(Path::to_owned);
    let given = worktree.or_else(|| variable("CLAUDE_PROJECT_DIR").map(|dir| cwd.join(dir)));
    given.unwrap_or_else(|| cwd.ancestors().find(is_top).unwrap_or(cwd).to_owned())
}
