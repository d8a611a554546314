//! Flags that mean the same in every command.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::out;
use crate::base::config::Settings;
use crate::base::sandbox::SandboxPolicy;
use crate::base::text::{Diagnostic, shown};
use crate::eval::RepoAccess;
use crate::library::cases::CaseIndex;
use crate::library::{Library, LibraryWithArchive, Scope};

#[derive(clap::Args, Default)]
pub struct SkillsFlag {
    /// A skill, or a tree of skills (repeatable) [default: the workspace's, else your own]
    #[arg(long = "skills", id = "skills-dir", value_name = "DIR")]
    pub dirs: Vec<PathBuf>,
    /// Read the project's skills, your own and your plugins', or both
    #[arg(long, conflicts_with = "skills-dir")]
    pub scope: Option<Scope>,
}

impl SkillsFlag {
    /// Reads the library, saying on stderr what was found and what is broken.
    pub fn library(&self, settings: &Settings) -> Result<LibraryWithArchive> {
        let library = self.announced(settings)?;
        for broken in &library.broken {
            out::warn(&broken.problem);
        }
        Ok(library)
    }

    /// As `library`, for a command that reports the broken skills itself.
    pub fn announced(&self, settings: &Settings) -> Result<LibraryWithArchive> {
        let library = LibraryWithArchive::new(self.find(settings)?, settings)?;
        if let Some(found) = library.found() {
            out::note(found);
        }
        if let Some(others) = library.also_loaded() {
            out::note(others);
        }
        if tracing::enabled!(tracing::Level::DEBUG) {
            for line in &library.found_in_each_place() {
                tracing::debug!("found {line}");
            }
            for id in &library.lists.outside_the_library() {
                tracing::debug!("loaded, and not read: {id}");
            }
        }
        Ok(library)
    }

    pub fn find(&self, settings: &Settings) -> Result<Library> {
        Library::find(settings, &self.dirs, self.scope)
    }

    /// These flags again, for a command that is suggested.
    pub fn words(&self) -> Vec<String> {
        let mut words = Vec::new();
        for dir in &self.dirs {
            words.extend(["--skills".to_owned(), shown(dir)]);
        }
        if let Some(scope) = self.scope {
            words.extend(["--scope".to_owned(), scope.name().to_owned()]);
        }
        words
    }
}

#[derive(clap::Args, Default)]
pub struct EvalsFlag {
    /// The folder of case files [default: evals]
    #[arg(long, value_name = "DIR")]
    pub evals: Option<PathBuf>,
}

impl EvalsFlag {
    pub fn dir(&self, settings: &Settings) -> Result<PathBuf> {
        if let Some(missing) = self.evals.as_ref().filter(|dir| !dir.is_dir()) {
            anyhow::bail!(
                Diagnostic::new(missing, "no such folder of cases")
                    .fix("give --evals the folder that holds <skill>.yaml")
            );
        }
        settings.dir(&settings.values.evals, self.evals.as_ref())
    }

    /// This flag again, for a command that is suggested.
    pub fn words(&self) -> Vec<String> {
        flag_words("--evals", self.evals.as_deref())
    }

    pub fn index(&self, settings: &Settings) -> Result<CaseIndex> {
        Ok(CaseIndex::of(&self.dir(settings)?))
    }
}

#[derive(clap::Args, Default)]
pub struct ResultsFlag {
    /// The folder that holds the runs [default: results]
    #[arg(long, value_name = "DIR")]
    pub results: Option<PathBuf>,
}

impl ResultsFlag {
    pub fn dir(&self, settings: &Settings) -> Result<PathBuf> {
        settings.dir(&settings.values.results, self.results.as_ref())
    }

    /// This flag again, for a command that is suggested.
    pub fn words(&self) -> Vec<String> {
        flag_words("--results", self.results.as_deref())
    }
}

fn flag_words(flag: &str, dir: Option<&Path>) -> Vec<String> {
    match dir {
        Some(dir) => vec![flag.to_owned(), shown(dir)],
        None => Vec::new(),
    }
}

/// The command that goes on from where this one stopped. With `--fresh` it would pay for all again.
pub fn resuming(fresh: bool) -> &'static str {
    if fresh {
        "the same command without --fresh"
    } else {
        "the same command"
    }
}

#[derive(clap::Args, Default)]
pub struct ConfinementFlags {
    /// Let the trials' commands use the network
    #[arg(long, help_heading = "Trials")]
    allow_network: bool,
    /// Let cases name a repository in this folder (repeatable)
    #[arg(long, value_name = "PATH", help_heading = "Trials")]
    allow_repo: Vec<PathBuf>,
    /// Run the trials' commands unconfined, with all your rights
    #[arg(long, help_heading = "Trials")]
    no_sandbox: bool,
}

impl ConfinementFlags {
    pub fn repos(&self, settings: &Settings) -> Result<RepoAccess> {
        RepoAccess::new(
            &settings.workspace,
            &settings.values.allow_repo.paths(&self.allow_repo)?,
        )
    }

    pub fn policy(&self, settings: &Settings) -> Result<SandboxPolicy> {
        Ok(SandboxPolicy {
            no_sandbox: settings.values.no_sandbox.is_on(self.no_sandbox)?,
            allow_network: settings.values.allow_network.is_on(self.allow_network)?,
        })
    }
}
