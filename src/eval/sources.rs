//! Where a run's skills and cases come from: the library, an older copy or commit of it, or a proposal.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use tempfile::TempDir;

use super::LibrarySnapshot;
use super::git_ref::GitRef;
use crate::base::config::Settings;
use crate::base::paths::{identity, resolve_parent};
use crate::base::text::Diagnostic;
use crate::library::cases::CaseIndex;
use crate::library::{BrokenSkill, Library, Skill, SkillRoot};

/// A change that has not been made, and can be tried on a copy.
pub trait PendingChange {
    /// The paths that it creates, edits or moves: absolute, with links resolved.
    fn paths(&self) -> Vec<&Path>;

    /// Fills `scratch` with `folder`, which need not exist yet, as the change would leave it.
    fn copy(&self, folder: &Path, scratch: &Path) -> Result<()>;
}

pub struct RunSources {
    pub snapshot: LibrarySnapshot,
    /// The version to set each skill against, for better, same or worse.
    pub before: Option<LibrarySnapshot>,
    pub index: CaseIndex,
    /// The skills that are never archived.
    pub pinned: Vec<String>,
    other_version: Option<OtherVersion>,
}

/// A version of the library that lies in a temp folder for the length of the run.
struct OtherVersion {
    _files: TempDir,
    /// It is `before`, from git. Otherwise it is the library as a proposal would leave it.
    is_commit: bool,
}

impl RunSources {
    /// An archived skill can be tested, but is on no other skill's side.
    pub fn library(
        settings: &Settings,
        mut library: Library,
        archived: Vec<Skill>,
        evals: &Path,
    ) -> Self {
        let agents = LibrarySnapshot::agent_roots(settings, &library);
        library.skills.extend(archived);
        library.skills.sort_by(|a, b| a.id.cmp(&b.id));
        let snapshot = LibrarySnapshot::new(library, &agents);
        Self {
            snapshot,
            before: None,
            index: CaseIndex::of(evals),
            pinned: Vec::new(),
            other_version: None,
        }
    }

    pub fn against_copy(
        settings: &Settings,
        library: Library,
        copy: &Path,
        evals: &Path,
    ) -> Result<Self> {
        let mut old = Library::under([std::path::absolute(copy)?]);
        if let Some(broken) = old
            .broken
            .iter()
            .find(|broken| library.get(&broken.id).is_some())
        {
            return Err(broken.problem.clone().into());
        }
        // A snapshot of one skill is often kept under another name.
        if let ([before], [after]) = (old.skills.as_mut_slice(), library.skills.as_slice()) {
            before.id.clone_from(&after.id);
        }
        let shares_a_skill = old
            .skills
            .iter()
            .any(|before| library.skills.iter().any(|after| after.id == before.id));
        ensure!(
            shares_a_skill,
            Diagnostic::new(copy, "none of the library's skills is here").fix(
                "give --baseline-skills a copy of the skills folder, with the same folder names"
            )
        );
        let agents = LibrarySnapshot::agent_roots(settings, &old);
        Ok(Self {
            before: Some(LibrarySnapshot::new(old, &agents)),
            ..Self::library(settings, library, Vec::new(), evals)
        })
    }

    /// What git sees no change in is the same in both versions, so that a file which it ignores costs nothing.
    pub fn against_ref(
        settings: &Settings,
        mut library: Library,
        name: &str,
        evals: &Path,
    ) -> Result<Self> {
        let is_ours = |root: &SkillRoot| root.dir.starts_with(&settings.workspace);
        let elsewhere = library
            .roots
            .first()
            .filter(|_| !library.roots.iter().any(is_ours));
        let commit = GitRef::find(
            elsewhere.map_or(&settings.workspace, |root| &root.dir),
            name,
        )?;
        let changed: Vec<_> = library
            .skills
            .iter()
            .map(|skill| (skill, places_of(skill)))
            .collect();
        let (changed, same): (Vec<_>, Vec<_>) = changed
            .into_iter()
            .partition(|(_, places)| places.iter().any(|place| commit.has_changed(place)));
        let agents = LibrarySnapshot::agent_roots(settings, &library);

        let roots = library
            .roots
            .iter()
            .chain(agents.iter().map(|(root, _)| root))
            .map(|root| identity(&root.dir));
        let mut wanted: Vec<_> = roots
            .chain(changed.iter().flat_map(|(_, places)| places.clone()))
            .collect();
        // A skill may use any file of the plugin that it is part of.
        let plugin_of = |skill: &Skill| {
            Some(identity(
                skill
                    .dir
                    .ancestors()
                    .find(|dir| dir.join(".claude-plugin").exists())?,
            ))
        };
        wanted.extend(changed.iter().filter_map(|(skill, _)| plugin_of(skill)));
        let files = tempfile::Builder::new().prefix("skillsift-").tempdir()?;
        let copy = commit.check_out(&wanted, files.path())?;
        let then = |root: &SkillRoot| {
            Some(SkillRoot {
                dir: commit.within(&copy, &identity(&root.dir))?,
                ..root.clone()
            })
        };

        let mut old = Library::read(library.roots.iter().filter_map(then).collect());
        old.skills
            .retain(|old| changed.iter().any(|(skill, _)| skill.id == old.id));
        old.skills
            .extend(same.into_iter().map(|(skill, _)| skill.clone()));
        old.skills.sort_by(|a, b| a.id.cmp(&b.id));
        let old_agents = agents.iter().map(|(root, own)| {
            (
                then(root)
                    .filter(|_| commit.has_changed(&identity(&root.dir)))
                    .unwrap_or_else(|| root.clone()),
                *own,
            )
        });
        let before = LibrarySnapshot::new(old, &Vec::from_iter(old_agents));
        // A skill that was broken already is not this change's doing.
        library.broken.retain(|broken| {
            broken
                .problem
                .path
                .parent()
                .is_some_and(|dir| commit.has_changed(&identity(dir)))
        });
        Ok(Self {
            before: Some(before),
            other_version: Some(OtherVersion {
                _files: files,
                is_commit: true,
            }),
            ..Self::library(settings, library, Vec::new(), evals)
        })
    }

    pub fn proposal(
        settings: &Settings,
        library: Library,
        preview: &impl PendingChange,
        id: &str,
        evals: &Path,
    ) -> Result<Self> {
        let copies = tempfile::Builder::new().prefix("skillsift-").tempdir()?;
        let (touched, mut made) = (preview.paths(), 0);
        let mut after = |dir: &Path| -> Result<PathBuf> {
            let skills = library
                .skills
                .iter()
                .map(|skill| skill.dir.as_path())
                .filter(|skill| skill.starts_with(dir));
            let places: Vec<PathBuf> = skills.chain([dir]).flat_map(Path::canonicalize).collect();
            if dir.exists()
                && !touched
                    .iter()
                    .any(|path| places.iter().any(|place| path.starts_with(place)))
            {
                return Ok(dir.to_owned());
            }
            made += 1;
            let copy = copies
                .path()
                .join(made.to_string())
                .join(dir.file_name().unwrap_or_default());
            preview.copy(dir, &copy).map(|()| copy)
        };
        let mut moved = |root: &SkillRoot| {
            Ok(SkillRoot {
                dir: after(&root.dir)?,
                plugin: root.plugin.clone(),
            })
        };
        let agents = LibrarySnapshot::agent_roots(settings, &library);
        let new_agents = agents
            .iter()
            .map(|(root, own)| Ok((moved(root)?, *own)))
            .collect::<Result<Vec<_>>>()?;
        let proposed = Library::read(
            library
                .roots
                .iter()
                .map(&mut moved)
                .collect::<Result<_>>()?,
        );
        // A hidden twin's id is its path, which differs in the copy.
        let is_new = |broken: &&BrokenSkill| {
            broken.hidden_by.is_none() && library.broken.iter().all(|old| old.id != broken.id)
        };
        if let Some(BrokenSkill {
            id: skill, problem, ..
        }) = proposed.broken.iter().find(is_new)
        {
            let line = problem
                .line
                .map_or_else(String::new, |line| format!(" (line {line})"));
            bail!(
                "proposal {id} would leave `{skill}` unreadable: {}{line}\n fix: correct it with `skillsift pending {id} --edit`, or reject it",
                problem.message
            );
        }
        let index = CaseIndex::of(&after(evals)?);
        Ok(Self {
            snapshot: LibrarySnapshot::new(proposed, &new_agents),
            before: Some(LibrarySnapshot::new(library, &agents)),
            index,
            pinned: Vec::new(),
            other_version: Some(OtherVersion {
                _files: copies,
                is_commit: false,
            }),
        })
    }

    /// Whether the skills that are the same in both versions are beside the point.
    pub fn changed_only(&self) -> bool {
        self.other_version
            .as_ref()
            .is_some_and(|other| !other.is_commit)
    }

    pub fn is_against_commit(&self) -> bool {
        self.other_version
            .as_ref()
            .is_some_and(|other| other.is_commit)
    }

    /// Whether the commit has no version of the skill to set it against, so that it gets keep or remove.
    pub fn is_new(&self, id: &str) -> bool {
        self.is_against_commit()
            && self
                .before
                .iter()
                .flat_map(|before| &before.library.skills)
                .all(|old| old.id != id)
    }
}

/// The skill's folder, and all that it reaches by links.
fn places_of(skill: &Skill) -> Vec<PathBuf> {
    let dir = identity(&skill.dir);
    let files = skill
        .bundle()
        .map(|bundle| bundle.files.files)
        .unwrap_or_default()
        .into_iter()
        .map(|(_, source)| source);
    let linked = files
        .chain([identity(&skill.file)])
        .chain(resolve_parent(&skill.dir));
    linked
        .filter(|place| !place.starts_with(&dir))
        .chain([dir.clone()])
        .collect()
}
