//! The library as a commit had it, checked out into a temp folder.
//!
//! What git sees no change in is the same in both versions, so that a file which it ignores costs nothing.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use super::LibrarySnapshot;
use super::git_ref::GitRef;
use super::library_snapshot::AgentRoot;
use crate::base::config::Settings;
use crate::base::paths::{identity, real, resolve_parent};
use crate::base::text::Diagnostic;
use crate::base::text::file_set::HeldFile;
use crate::library::{self, Library, PluginFiles, Skill, SkillBundle, SkillRoot};

pub struct OldCommit {
    commit: GitRef,
    /// Holds `copy`.
    files: TempDir,
    /// The top of the checkout.
    copy: PathBuf,
    /// Where the commit's skills are looked for, as paths in the work tree.
    roots: Vec<SkillRoot>,
}

impl OldCommit {
    /// Checks out as much of the commit `name` as the library's skills, agents and cases need.
    /// A run that `is_for_docs` takes the workspace's repository, wherever the skills lie.
    pub fn check_out(
        settings: &Settings,
        library: &Library,
        name: &str,
        evals: &Path,
        is_for_docs: bool,
    ) -> Result<Self> {
        let is_ours = library
            .roots
            .iter()
            .any(|root| root.dir.starts_with(&settings.workspace));
        let dir = match library.roots.first() {
            Some(root) if !is_ours && !is_for_docs => &root.dir,
            _ => &settings.workspace,
        };
        let commit = GitRef::find(dir, name)?;
        let mut roots = library.roots.clone();
        roots.extend(deleted_plugin_roots(settings, library, &commit));

        let mut wanted = vec![real(evals)];
        for root in &roots {
            wanted.push(real(&root.dir));
        }
        for AgentRoot { root, .. } in LibrarySnapshot::agent_roots(settings, library) {
            wanted.push(identity(&root.dir));
        }
        for skill in &library.skills {
            let footprint = Footprint::of(skill);
            if footprint.own.iter().any(|place| commit.has_changed(place)) {
                wanted.extend(footprint.own);
                wanted.extend(plugin_around(&skill.dir));
            }
            wanted.extend(footprint.plugin.filter(|plugin| commit.has_changed(plugin)));
        }
        for deleted in commit
            .deleted()
            .filter(|file| file.ends_with(library::SKILL_FILE))
        {
            wanted.extend(plugin_around(deleted));
        }

        let files = tempfile::Builder::new().prefix("skillsift-").tempdir()?;
        let copy = commit.check_out(&wanted, files.path())?;
        let old = Self {
            commit,
            files,
            copy,
            roots,
        };
        old.check_out_link_targets()?;
        Ok(old)
    }

    /// The skills that have changed or gone as the commit had them, and the others as they are.
    pub fn snapshot(&self, settings: &Settings, library: &Library) -> LibrarySnapshot {
        let mut old = self.read_skills();
        let mut plugins = HashMap::new();
        let mut same = Vec::new();
        for skill in &library.skills {
            if !self.has_changed(skill, &mut plugins) {
                same.push(skill.clone());
            }
        }
        old.skills.retain(
            |then| match library.skills.iter().find(|now| now.id == then.id) {
                Some(now) => same.iter().all(|skill| skill.id != now.id),
                None => {
                    self.has_changed_since(&then.dir)
                        || self.has_changed_since(&identity(&then.dir))
                }
            },
        );
        old.skills.extend(same);
        old.skills.sort_by(|a, b| a.id.cmp(&b.id));

        let mut agents = LibrarySnapshot::agent_roots(settings, library);
        for AgentRoot { root, .. } in &mut agents {
            if self.has_changed_at(&root.dir)
                && let Some(then) = self.in_checkout(&root.dir)
            {
                root.dir = then;
            }
        }
        LibrarySnapshot::new(old, &agents)
    }

    /// The `DocReader` of the commit.
    pub fn doc_text(&self, file: &Path) -> Result<Option<String>, Diagnostic> {
        const MOST_LINKS: usize = 8;
        let mut file = file.to_owned();
        for _ in 0..MOST_LINKS {
            if !self.commit.has_changed(&file) && !self.has_changed_at(&file) {
                return library::doc_on_disk(&file);
            }
            let Some(then) = self.commit.within(&self.copy, &file) else {
                return Ok(None);
            };
            self.commit
                .check_out(std::slice::from_ref(&file), self.files.path())
                .map_err(|error| Diagnostic::new(&file, format!("{error:#}")))?;
            let Ok(link) = then.read_link() else {
                return library::doc_on_disk(&then);
            };
            let target = resolve_parent(&then.with_file_name(link)).unwrap_or_default();
            match self.in_work_tree(&target) {
                Some(target) => file = target,
                None => break,
            }
        }
        Ok(None)
    }

    /// Whether anything at or under this path of the work tree has changed.
    pub fn has_changed_at(&self, path: &Path) -> bool {
        self.commit.has_changed(&identity(path))
    }

    /// Where a path of the work tree lies in the checkout. `None` for one outside the repository.
    pub fn in_checkout(&self, path: &Path) -> Option<PathBuf> {
        self.commit.within(&self.copy, &real(path))
    }

    /// Where a path of the checkout lies in the work tree.
    fn in_work_tree(&self, path: &Path) -> Option<PathBuf> {
        Some(self.commit.top().join(path.strip_prefix(&self.copy).ok()?))
    }

    fn has_changed_since(&self, old_path: &Path) -> bool {
        self.in_work_tree(old_path)
            .is_some_and(|path| self.commit.has_changed(&path))
    }

    fn read_skills(&self) -> Library {
        let then = |root: &SkillRoot| {
            Some(SkillRoot {
                dir: self.in_checkout(&root.dir)?,
                ..root.clone()
            })
        };
        Library::read(self.roots.iter().filter_map(then).collect())
    }

    /// A skill that was a link may lead where no skill of today does.
    fn check_out_link_targets(&self) -> Result<()> {
        let mut targets = Vec::new();
        for broken in self.read_skills().broken {
            let path = &broken.problem.path;
            if path.is_symlink() && !path.exists() {
                targets.extend(self.in_work_tree(&real(path)));
            }
        }
        if !targets.is_empty() {
            self.commit.check_out(&targets, self.files.path())?;
        }
        Ok(())
    }

    /// `plugins` keeps each plugin's files, then and now, since its skills share them.
    fn has_changed(&self, skill: &Skill, plugins: &mut HashMap<PathBuf, Vec<HeldFile>>) -> bool {
        let footprint = Footprint::of(skill);
        if footprint
            .own
            .iter()
            .any(|place| self.commit.has_changed(place))
        {
            return true;
        }
        let Some((plugin, bundle)) = footprint.plugin.zip(footprint.bundle) else {
            return false;
        };
        if !self.commit.has_changed(&plugin) {
            return false;
        }
        let shared = plugins
            .entry(plugin.clone())
            .or_insert_with(|| self.shared_files(&plugin));
        let reached = within_reach(&bundle, shared);
        reached
            .iter()
            .any(|file| self.commit.has_changed(&plugin.join(&file.place)))
    }

    /// Those that it has, and those that it had.
    fn shared_files(&self, plugin: &Path) -> Vec<HeldFile> {
        let mut files = Vec::new();
        for root in [Some(plugin.to_owned()), self.in_checkout(plugin)]
            .into_iter()
            .flatten()
        {
            // If they cannot be read, a skill that is tried says so.
            if let Ok(read) = PluginFiles::read(&root) {
                files.extend(read.contents.0);
            }
        }
        files
    }
}

/// Where the files that a trial gets of a skill come from.
struct Footprint {
    /// The skill's folder, and all that it reaches by links.
    own: Vec<PathBuf>,
    /// The top of its plugin, if it draws on that.
    plugin: Option<PathBuf>,
    bundle: Option<SkillBundle>,
}

impl Footprint {
    fn of(skill: &Skill) -> Self {
        let dir = identity(&skill.dir);
        let bundle = skill.bundle().ok();
        let mut own = vec![identity(&skill.file)];
        own.extend(resolve_parent(&skill.dir));
        let mut plugin = None;
        if let Some(bundle) = &bundle {
            own.extend(bundle.files.files.iter().map(|(_, source)| source.clone()));
            plugin = bundle.plugin_in_use().map(|(root, _)| root);
        }
        own.retain(|place| !place.starts_with(&dir));
        own.push(dir);
        Self {
            own,
            plugin,
            bundle,
        }
    }
}

/// The shared files that the skill names, directly or through others. A file is named by the start of
/// its path, which any path to it must hold. So an edit to the plugin's README is paid for by no skill.
fn within_reach<'a>(bundle: &SkillBundle, shared: &'a [HeldFile]) -> Vec<&'a HeldFile> {
    let mut unnamed: BTreeSet<String> = shared.iter().map(start_of).collect();
    let mut reached: Vec<&HeldFile> = Vec::new();
    loop {
        let is_named = |name: &&String| {
            let mut files = bundle.contents.0.iter().chain(reached.iter().copied());
            bundle.skill.source.contains(*name) || files.any(|file| file.holds(name))
        };
        let Some(name) = unnamed.iter().find(is_named).cloned() else {
            return reached;
        };
        unnamed.remove(&name);
        reached.extend(shared.iter().filter(|file| start_of(file) == name));
    }
}

/// The first part of its path, without an ending, since an import leaves that off.
fn start_of(file: &HeldFile) -> String {
    let first = Path::new(file.place.iter().next().unwrap_or_default());
    first
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The skill folders of published plugins that are gone, where the library takes in such folders.
fn deleted_plugin_roots(settings: &Settings, library: &Library, commit: &GitRef) -> Vec<SkillRoot> {
    let is_searched = |dir: &PathBuf| library.roots.iter().any(|root| root.dir == *dir);
    if !library::workspace_dirs(settings).iter().all(is_searched) {
        return Vec::new();
    }
    let plugins = identity(&settings.workspace).join("plugins");
    let mut roots = BTreeSet::new();
    for file in commit.deleted() {
        if let Some(plugin) = file
            .strip_prefix(&plugins)
            .ok()
            .and_then(|rest| rest.iter().next())
        {
            roots.insert(plugins.join(plugin).join("skills"));
        }
    }
    roots.retain(|root| !root.exists());
    roots.into_iter().map(SkillRoot::at).collect()
}

/// The top of the plugin that `path` lies in.
fn plugin_around(path: &Path) -> Option<PathBuf> {
    let top = path
        .ancestors()
        .find(|dir| dir.join(".claude-plugin").exists())?;
    Some(identity(top))
}
