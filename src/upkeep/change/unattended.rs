//! Decides whether a proposal may apply with nobody watching. Text that an agent obeys may not.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Proposal;
use crate::base::config::Settings;
use crate::base::paths::{all_under, resolve};
use crate::base::text::{self, SizeLimit, shown};
use crate::library::{Library, MemoryDoc, SKILL_FILE, Scope, agent_homes};

const OPEN_FOLDERS: [&str; 2] = ["knowledge", "rules"];

/// Agents load these from any folder that they work in.
const MEMORY_NAMES: &[&str] = &[
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "GEMINI.md",
    "HERMES.md",
    "MEMORY.md",
    "USER.md",
];

/// What a workspace's or a user's agent takes orders from. Any of it may be, or hold, a link.
const AGENT_PARTS: &[&str] = &[
    "skills",
    "agents",
    "commands",
    "hooks",
    "rules",
    "memories",
    "output-styles",
];
const HOOK_SETTINGS: &[&str] = &[
    "settings.json",
    "settings.local.json",
    "hooks.json",
    "hooks/hooks.json",
];

const TOOL_FOLDERS: &[&str] = &[".git", "node_modules"];

const NOTE_ENDINGS: &[&str] = &[
    "md", "markdown", "txt", "rst", "adoc", "org", "csv", "tsv", "json", "jsonl", "yaml", "yml",
];

/// Why the proposal must wait for a person, or `None` if it only touches notes.
pub fn why_it_waits(proposal: &Proposal, settings: &Settings) -> Result<Option<String>> {
    let workspace = resolve(&settings.workspace)?;
    for path in proposal.paths() {
        let why = match by_place(path, &workspace) {
            None => by_use(path, &workspace, settings)?,
            why => why,
        };
        if let Some(why) = why {
            return Ok(Some(format!("{} {why}", shown(path))));
        }
    }
    Ok(None)
}

fn by_place(path: &Path, workspace: &Path) -> Option<&'static str> {
    let Some(inside) = OPEN_FOLDERS
        .iter()
        .find_map(|folder| path.strip_prefix(workspace.join(folder)).ok())
    else {
        return Some("is outside knowledge/ and rules/");
    };
    let name = path.file_name().unwrap_or_default();
    if name.eq_ignore_ascii_case(SKILL_FILE)
        || path.ancestors().any(|dir| dir.join(SKILL_FILE).exists())
    {
        Some("is part of a skill")
    } else if MEMORY_NAMES
        .iter()
        .any(|memory| name.eq_ignore_ascii_case(memory))
    {
        Some("is a memory doc")
    } else if inside
        .iter()
        .any(|part| part.as_encoded_bytes().starts_with(b"."))
    {
        Some("is hidden, as agents' own files are")
    } else if !NOTE_ENDINGS.iter().any(|ending| {
        path.extension()
            .is_some_and(|own| own.eq_ignore_ascii_case(ending))
    }) {
        Some("is not a note, and could be run as a hook")
    } else {
        None
    }
}

fn by_use(path: &Path, workspace: &Path, settings: &Settings) -> Result<Option<&'static str>> {
    let homes = &settings.homes;
    let mut configs: Vec<_> = [".claude", ".agents", ".codex", ".gemini"]
        .map(|dir| workspace.join(dir))
        .into();
    configs.extend(agent_homes(settings));

    let mut orders: Vec<_> = configs
        .iter()
        .flat_map(|dir| AGENT_PARTS.iter().map(|part| dir.join(part)))
        .collect();
    orders.extend(
        Library::find(settings, &[], Some(Scope::All))?
            .roots
            .into_iter()
            .map(|root| root.dir),
    );
    orders.extend(["skills", "agents", "hooks", "memories"].map(|part| workspace.join(part)));
    let entries = orders
        .iter()
        .flat_map(|dir| all_under(dir, true, TOOL_FOLDERS));
    if orders
        .iter()
        .cloned()
        .chain(entries)
        .any(|order| leads_to(&order, path))
    {
        return Ok(Some(
            "is loaded by an agent as a skill, an agent, a rule or a hook",
        ));
    }

    let above = workspace
        .ancestors()
        .chain(configs.iter().map(PathBuf::as_path));
    let mut docs: Vec<_> = above
        .flat_map(|dir| MEMORY_NAMES.iter().map(|name| dir.join(name)))
        .collect();
    docs.extend(
        all_under(workspace, false, TOOL_FOLDERS)
            .filter(|file| MEMORY_NAMES.iter().any(|name| file.ends_with(name))),
    );
    let loaded = configs
        .iter()
        .flat_map(|dir| ["rules", "memories"].map(|part| dir.join(part)));
    docs.extend(
        loaded
            .flat_map(|dir| all_under(&dir, true, TOOL_FOLDERS))
            .filter(|file| file.extension() == Some("md".as_ref())),
    );
    for file in docs {
        if leads_to(&file, path) {
            return Ok(Some("is a memory doc, through a link"));
        }
        // Imports are relative to the doc, and agents differ on whether that is the link or its target.
        for file in [resolve(&file)?, file].iter().filter(|file| file.is_file()) {
            let doc = MemoryDoc::read(file, homes.user.as_deref())?;
            let imports = doc
                .imports
                .iter()
                .map(|(import, _)| import)
                .chain(&doc.missing_imports);
            if imports
                .filter(|import| !import.is_dir())
                .any(|import| leads_to(import, path))
            {
                return Ok(Some("is imported by a memory doc"));
            }
        }
    }

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut files = configs
        .iter()
        .flat_map(|dir| HOOK_SETTINGS.iter().map(|name| dir.join(name)));
    let named = files.any(|file| {
        leads_to(&file, path)
            || text::read(&file, SizeLimit::SETTINGS).is_ok_and(|json| json.contains(&*name))
    });
    Ok(named.then_some("is named in an agent's hook settings"))
}

/// Whether `path` is at or under what `other` leads to, on a disk that ignores case too.
fn leads_to(other: &Path, path: &Path) -> bool {
    let folded = |path: &Path| PathBuf::from(text::nfc(&path.to_string_lossy()).to_lowercase());
    resolve(other).is_ok_and(|other| folded(path).starts_with(folded(&other)))
}
