//! Proposes a workspace: the settings for a person's own library, or the example.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::json;

use crate::base::config::{Settings, WORKSPACE_FILE};
use crate::base::text::{Diagnostic, yaml};
use crate::library::{Library, SkillRoot, workspace_dirs};
use crate::upkeep::change::Proposal;

macro_rules! example {
    ($($skill:literal),*) => {
        &[
            example!(@file "skillsift.yaml"),
            $(example!(@file "evals/", $skill, ".yaml"), example!(@file "evals/skills/", $skill, "/SKILL.md"),)*
        ]
    };
    (@file $($part:literal),*) => {
        (concat!($($part),*), include_str!(concat!("../../../", $($part),*)))
    };
}

const EXAMPLE: &[(&str, &str)] = example!(
    "office-phones",
    "planet-facts",
    "product-name",
    "staging-ports",
    "team-notes",
    "world-capitals"
);

const HEADER: &str = "# Settings for skillsift. Each is named as its flag, and a flag beats it.\n";
const OWN_SKILLS: &str = "\
# Without `skills`, it reads this folder's skills, or else your own and your
# plugins'. `scope: all` reads both.
";
const FOOTER: &str = "\
# A verdict is about one model, so there is no default.
# model: anthropic/claude-opus-5-5
";

/// The example workspace, for a folder that holds nothing but hidden files.
pub fn example(dir: &Path, settings: &Settings) -> Result<Proposal> {
    let mut entries = std::fs::read_dir(dir)
        .map_err(|error| Diagnostic::io(dir, &error))?
        .flatten();
    let is_users = |entry: &std::fs::DirEntry| {
        !entry.file_name().as_encoded_bytes().starts_with(b".")
            && !settings.private.starts_with(entry.path())
    };
    if let Some(entry) = entries.find(is_users) {
        bail!(
            Diagnostic::new(
                entry.path(),
                "the example needs an empty folder, and this one is in use"
            )
            .fix("mkdir example && cd example && skillsift init --example")
        );
    }
    let mut proposal = Proposal::new("Write the example workspace");
    for (file, text) in EXAMPLE {
        proposal.create(dir, file, text)?;
    }
    Ok(proposal)
}

/// A `skillsift.yaml` that finds `library` again. `skills` and `logs` are the flags that were given.
pub fn workspace(
    settings: &Settings,
    library: &Library,
    skills: &[PathBuf],
    logs: &[PathBuf],
) -> Result<Proposal> {
    let used = library
        .roots
        .iter()
        .filter(|root| library.skills.iter().any(|skill| skill.root == root.dir));
    let mut roots: Vec<_> = used.map(|root| root.dir.clone()).collect();
    // The user's own are better left to the search, which also finds plugins installed later.
    // So are the plugins that the workspace publishes.
    let is_fixed = |root: &SkillRoot| workspace_dirs(settings).contains(&root.dir);
    if skills.is_empty() && !library.roots.iter().all(is_fixed) {
        roots.clear();
    }
    let mut text = HEADER.to_owned() + if roots.is_empty() { OWN_SKILLS } else { "" };
    for (key, paths) in [("skills", &roots[..]), ("logs", logs)] {
        if !paths.is_empty() {
            let paths = paths
                .iter()
                .map(|path| portable(path, settings))
                .collect::<Result<Vec<_>>>()?;
            text += &yaml::emit(&json!({ key: paths }))?;
        }
    }
    if let Some(scope) = library.scope {
        text += &format!("scope: {}\n", scope.name());
    }
    let mut proposal = Proposal::new("Make this folder a workspace");
    proposal.create(
        &settings.workspace,
        WORKSPACE_FILE,
        text + "evals: evals\n" + FOOTER,
    )?;
    Ok(proposal)
}

/// The file may be committed, so it names no more of this machine than it must.
fn portable(path: &Path, settings: &Settings) -> Result<String> {
    let path = std::path::absolute(path)?;
    let in_home = settings
        .homes
        .user
        .as_ref()
        .and_then(|home| path.strip_prefix(home).ok());
    Ok(match (path.strip_prefix(&settings.workspace), in_home) {
        (Ok(inside), _) if inside.as_os_str().is_empty() => ".".to_owned(),
        (Ok(inside), _) => inside.display().to_string(),
        (_, Some(inside)) => format!("~/{}", inside.display()),
        _ => path.display().to_string(),
    })
}
