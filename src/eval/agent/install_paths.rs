//! Links that make the paths at which a skill is installed, such as `~/.claude/skills/NAME`, lead to a trial's copy.

use std::collections::BTreeSet;
use std::io;
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;

use super::TrialDirs;
use crate::library::SkillBundle;

/// Every skill is linked here, wherever it was found.
const USUAL_FOLDER: &str = ".claude/skills";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum InstallPath {
    InHome(PathBuf),
    InProject(PathBuf),
}

/// The links in a work dir. They are removed when this is dropped, since they are no part of the agent's work and
/// would tell a check or the judge which side it was on.
#[derive(Default)]
pub struct ProjectLinks {
    work: PathBuf,
    links: Vec<PathBuf>,
    /// The folders that were made to hold them, each after its parent.
    folders: Vec<PathBuf>,
}

impl ProjectLinks {
    fn add(&mut self, place: PathBuf, target: &Path) -> io::Result<()> {
        let work = open(&self.work)?;
        let mut new_folders: Vec<_> = place.ancestors().skip(1).map(PathBuf::from).collect();
        new_folders.retain(|folder| folder.file_name().is_some() && !work.exists(folder));
        if link(&work, &place, target)? {
            self.folders.extend(new_folders.into_iter().rev());
            self.links.push(place);
        }
        Ok(())
    }

    /// Has the trial's git overlook the links, so that `git add .` commits none.
    fn hide_from_git(&self, home: &Path) -> io::Result<()> {
        let home = open(home)?;
        home.create_dir_all(".config/git")?;
        let mut patterns = home
            .read_to_string(".config/git/ignore")
            .unwrap_or_default();
        for place in &self.links {
            patterns += &format!("\n/{}", place.display());
        }
        home.write(".config/git/ignore", patterns + "\n")
    }
}

impl Drop for ProjectLinks {
    fn drop(&mut self) {
        if self.links.is_empty() {
            return;
        }
        let Ok(work) = open(&self.work) else { return };
        // Whatever the agent put in their place, or beside them, stays.
        for place in &self.links {
            if work
                .symlink_metadata(place)
                .is_ok_and(|found| found.is_symlink())
            {
                let _ = work.remove_file(place);
            }
        }
        for folder in self.folders.iter().rev() {
            let _ = work.remove_dir(folder);
        }
    }
}

impl TrialDirs {
    /// Links each skill into the trial's home and work dir. Call it once the work dir has been filled.
    pub fn install_skills(&self) -> io::Result<ProjectLinks> {
        let mut in_project = ProjectLinks::default();
        in_project.work.clone_from(&self.work);
        if self.skills.is_empty() {
            return Ok(in_project);
        }
        std::fs::create_dir_all(self.home())?;
        let home = open(&self.home())?;
        for bundle in &self.skills {
            let copy = self.skill_dir(&bundle.skill);
            for path in install_paths(bundle) {
                match path {
                    InstallPath::InHome(place) => {
                        link(&home, &place, &copy)?;
                    }
                    InstallPath::InProject(place) => in_project.add(place, &copy)?,
                }
            }
        }
        if !in_project.links.is_empty() {
            in_project.hide_from_git(&self.home())?;
        }
        Ok(in_project)
    }

    /// Gives another home the usual folder of skills, and returns that folder.
    pub fn install_skills_in(&self, home: &Path) -> io::Result<PathBuf> {
        let installed = self.home().join(USUAL_FOLDER);
        std::fs::create_dir_all(home)?;
        std::fs::create_dir_all(&installed)?;
        link(&open(home)?, USUAL_FOLDER.as_ref(), &installed)?;
        Ok(home.join(USUAL_FOLDER))
    }
}

/// The usual path, the one that the skill has on this machine, and those that its own files spell.
fn install_paths(bundle: &SkillBundle) -> BTreeSet<InstallPath> {
    let skill = &bundle.skill;
    let mut paths = BTreeSet::new();
    let dir = std::path::absolute(&skill.dir).unwrap_or_default();
    let Some(name) = dir.file_name().and_then(|name| name.to_str()) else {
        return paths;
    };
    paths.insert(InstallPath::InHome(Path::new(USUAL_FOLDER).join(name)));
    paths.extend(actual_path(&dir, &std::env::home_dir().unwrap_or_default()));
    let files = bundle.contents.0.iter().map(|file| file.bytes.as_slice());
    for text in files.chain([skill.source.as_bytes()]) {
        paths.extend(spelled_paths(text, name));
    }
    paths
}

/// Where the skill in `dir` is installed, if that is in an agent's folder such as `.claude`.
fn actual_path(dir: &Path, home: &Path) -> Option<InstallPath> {
    if let Ok(place) = dir.strip_prefix(home)
        && is_in_an_agents_folder(place)
    {
        return Some(InstallPath::InHome(place.to_owned()));
    }
    let skills = dir.ancestors().find(|above| above.ends_with("skills"))?;
    let place = dir.strip_prefix(skills.parent()?.parent()?).ok()?;
    if !is_in_an_agents_folder(place) {
        return None;
    }
    Some(InstallPath::InProject(place.to_owned()))
}

/// The paths in `text` that end in `skills/NAME`.
fn spelled_paths(text: &[u8], name: &str) -> Vec<InstallPath> {
    let is_in_a_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let is_in_a_path = |byte: &u8| is_in_a_name(byte) || b"./~${}\"".contains(byte);
    let ending = format!("skills/{name}");
    let mut paths = Vec::new();
    for at in memchr::memmem::find_iter(text, &ending) {
        if text.get(at + ending.len()).is_some_and(is_in_a_name) {
            continue;
        }
        let before = text[..at].rsplit(|byte| !is_in_a_path(byte)).next();
        let before =
            String::from_utf8_lossy(before.unwrap_or_default()).replace(['{', '}', '"'], "");
        paths.extend(meanings(&(before + &ending)));
    }
    paths
}

/// Where a shell would look for `path`.
fn meanings(path: &str) -> Vec<InstallPath> {
    let in_home = |place: &str| InstallPath::InHome(place.into());
    let in_project = |place: &str| InstallPath::InProject(place.into());
    let Some((start, rest)) = path.split_once('/') else {
        return vec![];
    };
    if !is_plain(rest.as_ref()) {
        return vec![];
    }
    // What follows a variable that is not known, or a script's own `join`, could start at either.
    let in_either = |place: &str| {
        if is_in_an_agents_folder(place.as_ref()) {
            vec![in_home(place), in_project(place)]
        } else {
            vec![]
        }
    };
    match start {
        _ if start == "~" || start.ends_with("$HOME") => vec![in_home(rest)],
        "$CODEX_HOME" => vec![in_home(&format!(".codex/{rest}"))],
        "." | "$CLAUDE_PROJECT_DIR" => vec![in_project(rest)],
        "skills" => vec![in_project(path)],
        _ if start.is_empty() || start.starts_with('$') => in_either(rest),
        _ => in_either(path),
    }
}

fn is_in_an_agents_folder(place: &Path) -> bool {
    is_plain(place) && place.as_os_str().as_encoded_bytes().starts_with(b".")
}

/// Whether it is relative, and never goes up.
fn is_plain(place: &Path) -> bool {
    place
        .components()
        .all(|part| matches!(part, Component::Normal(_)))
}

fn open(dir: &Path) -> io::Result<Dir> {
    Dir::open_ambient_dir(dir, cap_std::ambient_authority())
}

/// Gives whether the link was made. The case's own files come first: nothing is replaced, or followed out of `dir`.
fn link(dir: &Dir, place: &Path, _target: &Path) -> io::Result<bool> {
    use io::ErrorKind::{AlreadyExists, NotADirectory, NotFound, PermissionDenied, Unsupported};
    let folder = place.parent().unwrap_or(place);
    let made = dir.create_dir_all(folder).and_then(|()| {
        cfg_select! {
            unix => dir.symlink_contents(_target, place),
            _ => Err(Unsupported.into()),
        }
    });
    match made {
        Ok(()) => Ok(true),
        Err(error) => match error.kind() {
            AlreadyExists | NotADirectory | NotFound | PermissionDenied | Unsupported => Ok(false),
            _ => Err(error),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::InstallPath::{InHome, InProject};
    use super::*;

    #[test]
    fn a_path_that_a_skill_spells_is_linked_where_a_shell_would_look() {
        let claude = PathBuf::from(".claude/skills/pdf");
        let codex = PathBuf::from(".codex/skills/pdf");
        let either = vec![InHome(claude.clone()), InProject(claude.clone())];
        for (text, expected) in [
            ("`~/.claude/skills/pdf/x.py`", vec![InHome(claude.clone())]),
            ("\"${HOME}/.codex/skills/pdf\"", vec![InHome(codex.clone())]),
            (
                "${CODEX_HOME:-$HOME/.codex}/skills/pdf/x",
                vec![InHome(codex)],
            ),
            (
                "\"$CLAUDE_PROJECT_DIR\"/.claude/skills/pdf",
                vec![InProject(claude)],
            ),
            ("python .claude/skills/pdf/x.py", either.clone()),
            (
                "$(git rev-parse --show-toplevel)/.claude/skills/pdf",
                either,
            ),
            ("sh skills/pdf/x.sh", vec![InProject("skills/pdf".into())]),
            ("~/.claude/skills/pdf-forms/x.py", vec![]),
            ("https://example.com/acme/skills/pdf", vec![]),
            ("~/../skills/pdf and ../skills/pdf", vec![]),
        ] {
            assert_eq!(spelled_paths(text.as_bytes(), "pdf"), expected, "{text}");
        }
    }

    #[test]
    fn only_a_skill_in_an_agents_folder_is_installed() {
        let actual = |dir: &str| actual_path(dir.as_ref(), "/home/a".as_ref());
        let nested = ".hermes/skills/office/pdf";
        assert_eq!(
            actual(&format!("/home/a/{nested}")),
            Some(InHome(nested.into()))
        );
        assert_eq!(
            actual("/home/a/shop/.agents/skills/pdf"),
            Some(InProject(".agents/skills/pdf".into()))
        );
        assert_eq!(actual("/home/a/shop/skills/pdf"), None);
    }
}
