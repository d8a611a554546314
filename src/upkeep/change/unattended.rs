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

/// The reason to wait that the path alone gives.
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

/// The reason to wait that comes from what an agent is set to read.
fn by_use(path: &Path, workspace: &Path, settings: &Settings) -> Result<Option<&'static str>> {
    let mut configs: Vec<_> = [".claude", ".agents", ".codex", ".gemini"]
        .map(|dir| workspace.join(dir))
        .into();
    configs.extend(agent_homes(settings));

    if is_loaded(path, workspace, &configs, settings)? {
        return Ok(Some(
            "is loaded by an agent as a skill, an agent, a rule or a hook",
        ));
    }
    for doc in memory_files(workspace, &configs) {
        if leads_to(&doc, path) {
            return Ok(Some("is a memory doc, through a link"));
        }
        if is_imported_by(&doc, path, settings)? {
            return Ok(Some("is imported by a memory doc"));
        }
    }
    if is_in_hook_settings(path, &configs) {
        return Ok(Some("is named in an agent's hook settings"));
    }
    Ok(None)
}

/// Whether a folder that agents take orders from leads to `path`, or holds a link that does.
fn is_loaded(
    path: &Path,
    workspace: &Path,
    configs: &[PathBuf],
    settings: &Settings,
) -> Result<bool> {
    let mut folders: Vec<_> = each_in(configs, AGENT_PARTS).collect();
    let library = Library::find(settings, &[], Some(Scope::All))?;
    folders.extend(library.roots.into_iter().map(|root| root.dir));
    folders.extend(["skills", "agents", "hooks", "memories"].map(|part| workspace.join(part)));
    let mut entries = folders
        .iter()
        .flat_map(|dir| all_under(dir, true, TOOL_FOLDERS));
    Ok(
        folders.iter().any(|dir| leads_to(dir, path))
            || entries.any(|entry| leads_to(&entry, path)),
    )
}

/// Every file that an agent in `workspace` may load as memory. They need not exist.
fn memory_files(workspace: &Path, configs: &[PathBuf]) -> Vec<PathBuf> {
    let above: Vec<_> = workspace.ancestors().map(Path::to_owned).collect();
    let mut docs: Vec<_> = each_in(&above, MEMORY_NAMES).collect();
    docs.extend(each_in(configs, MEMORY_NAMES));
    let below = all_under(workspace, false, TOOL_FOLDERS);
    docs.extend(below.filter(|file| MEMORY_NAMES.iter().any(|name| file.ends_with(name))));
    for dir in each_in(configs, &["rules", "memories"]) {
        let files = all_under(&dir, true, TOOL_FOLDERS);
        docs.extend(files.filter(|file| file.extension() == Some("md".as_ref())));
    }
    docs
}

fn is_imported_by(doc: &Path, path: &Path, settings: &Settings) -> Result<bool> {
    // Imports are relative to the doc, and agents differ on whether that is the link or its target.
    for file in [resolve(doc)?, doc.to_owned()] {
        if !file.is_file() {
            continue;
        }
        let doc = MemoryDoc::read(&file, settings.homes.user.as_deref())?;
        let found = doc.imports.iter().map(|(import, _)| import);
        let mut imports = found.chain(&doc.missing_imports);
        if imports.any(|import| !import.is_dir() && leads_to(import, path)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_in_hook_settings(path: &Path, configs: &[PathBuf]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    each_in(configs, HOOK_SETTINGS).any(|file| {
        leads_to(&file, path)
            || text::read(&file, SizeLimit::SETTINGS).is_ok_and(|json| json.contains(&*name))
    })
}

/// Each of `names` in each of `dirs`.
fn each_in(dirs: &[PathBuf], names: &[&str]) -> impl Iterator<Item = PathBuf> {
    dirs.iter()
        .flat_map(move |dir| names.iter().map(move |name| dir.join(name)))
}

/// Whether `path` is at or under what `other` leads to, on a disk that ignores case too.
fn leads_to(other: &Path, path: &Path) -> bool {
    let folded = |path: &Path| PathBuf::from(text::nfc(&path.to_string_lossy()).to_lowercase());
    resolve(other).is_ok_and(|other| folded(path).starts_with(folded(&other)))
}
