//! A memory doc in the shape of a skill that is always loaded, so that it is drafted for and tried like one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use super::names::LOCAL;
use super::{MAX_HOPS, imported, without_comments};
use crate::base::config::Settings;
use crate::base::paths::{identity, real, resolve_parent};
use crate::base::text::folder::slashed;
use crate::base::text::frontmatter::Document;
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::library::listing::up_to_git_root;
use crate::library::{AgentApp, Skill, TextSize, Weight, agent_homes};

/// Gives a file's text in one version of the project, or `None` if that version lacks the file.
pub type DocReader<'a> = &'a dyn Fn(&Path) -> Result<Option<String>, Diagnostic>;

/// The `DocReader` of the files as they are.
pub fn doc_on_disk(file: &Path) -> Result<Option<String>, Diagnostic> {
    if !file.is_file() {
        return Ok(None);
    }
    text::read(file, SizeLimit::MARKDOWN).map(Some)
}

/// The doc itself, or a file that it imports.
#[derive(Clone, Debug)]
pub struct DocFile {
    /// With links resolved.
    pub real: PathBuf,
    /// Its path from the top of the project, if it lies there.
    pub place: Option<PathBuf>,
    /// What an agent is told that it is called.
    pub label: String,
    pub text: String,
    /// The project would have it without the doc, as with a README or a `package.json`.
    pub stands_alone: bool,
    /// Git ignores it, so it may hold what a person would not share.
    pub is_ignored: bool,
}

/// What a memory doc has in place of a skill's folder.
#[derive(Clone, Debug)]
pub struct DocParts {
    /// The doc, then what it imports.
    pub files: Vec<DocFile>,
    /// It is one person's, and not the project's.
    pub is_private: bool,
    /// The private and ignored files that a shared doc imports. No trial gets them.
    pub withheld: Vec<PathBuf>,
    /// The top of the project, if the doc lies in it.
    pub project: Option<PathBuf>,
}

impl DocParts {
    pub fn own(&self) -> &DocFile {
        &self.files[0]
    }

    /// Whether the file at `real`, a path without links, is the doc or is imported by it.
    pub fn holds(&self, real: &Path) -> bool {
        self.files.iter().any(|file| file.real == real)
    }

    /// The doc and its imports as one text, without the comments that Claude Code leaves out.
    pub fn whole_text(&self) -> String {
        let mut whole = String::new();
        for file in &self.files {
            let text = without_comments(&file.text);
            whole += &format!("Contents of {}:\n\n{}\n\n", file.label, text.trim());
        }
        whole
    }

    pub fn digest(&self) -> String {
        let line = |file: &DocFile| format!("{}\0{}\0", file.label, file.text);
        text::digest(self.files.iter().map(line).collect::<String>())
    }
}

/// Finds and reads the memory docs that are named in one workspace. All its paths are without links.
#[derive(Clone, Debug)]
pub struct DocFinder {
    workspace: PathBuf,
    /// Of the repository, or else the workspace. A home folder is no project.
    top: Option<PathBuf>,
    home: Option<PathBuf>,
    agent_homes: Vec<PathBuf>,
}

impl DocFinder {
    pub fn new(settings: &Settings) -> Self {
        let workspace = identity(&settings.workspace);
        let home = settings.homes.user.as_deref().map(identity);
        let holds_home = |dir: &Path| home.as_ref().is_some_and(|home| home.starts_with(dir));
        let repository = up_to_git_root(&workspace).and_then(|dirs| dirs.last().copied());
        let tops = [repository, Some(workspace.as_path())];
        let top = tops
            .into_iter()
            .flatten()
            .find(|dir| !holds_home(dir))
            .map(Path::to_owned);
        let homes = agent_homes(settings).into_iter();
        Self {
            agent_homes: homes.map(|dir| identity(&dir)).collect(),
            workspace,
            top,
            home,
        }
    }

    /// The doc at the path `name`, which must exist.
    pub fn require(&self, name: &str) -> Result<Skill, Diagnostic> {
        self.read(name, &doc_on_disk)?
            .ok_or_else(|| self.missing(name))
    }

    pub fn missing(&self, name: &str) -> Diagnostic {
        Diagnostic::new(self.file(name), "there is no such memory doc")
            .fix("give its path from the workspace, such as CLAUDE.md or .claude/CLAUDE.md")
    }

    /// The doc at the path `name`, in the version that `read` gives.
    pub fn read(&self, name: &str, read: DocReader) -> Result<Option<Skill>, Diagnostic> {
        let file = self.file(name);
        if self.leads_to_a_private_file(&file) {
            return Err(Diagnostic::new(
                &file,
                "this link leads to a file that is not the project's",
            )
            .fix("if a model may read that file, replace the link with a copy"));
        }
        match read(&file)? {
            Some(source) => self.doc(file, source, read).map(Some),
            None => Ok(None),
        }
    }

    /// A cloned project must not be able to hand a private file to a model.
    fn leads_to_a_private_file(&self, file: &Path) -> bool {
        if self.is_private(file) || !file.is_symlink() {
            return false;
        }
        let target = real(file);
        self.is_private(&target) || (self.is_ignored(&target) && !self.is_ignored(file))
    }

    /// The path of the doc from the workspace, or else from the home folder.
    pub fn id(&self, name: &str) -> String {
        self.label(&self.file(name))
    }

    fn file(&self, name: &str) -> PathBuf {
        let file = match (name.strip_prefix("~/"), &self.home) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => self.workspace.join(name),
        };
        resolve_parent(&file).unwrap_or(file)
    }

    fn label(&self, file: &Path) -> String {
        if let Ok(inside) = file.strip_prefix(&self.workspace) {
            return text::nfc(&slashed(inside));
        }
        match self.home.as_ref().map(|home| file.strip_prefix(home)) {
            Some(Ok(inside)) => format!("~/{}", slashed(inside)),
            _ => file.display().to_string(),
        }
    }

    fn place(&self, file: &Path) -> Option<PathBuf> {
        let top = self.top.as_ref()?;
        let is_an_agents = |home: &PathBuf| file.starts_with(home) && !top.starts_with(home);
        if self.agent_homes.iter().any(is_an_agents) {
            return None;
        }
        let place = file.strip_prefix(top).ok()?;
        if place.starts_with(".git") {
            return None;
        }
        Some(place.to_owned())
    }

    fn is_private(&self, file: &Path) -> bool {
        self.place(file).is_none() || file.ends_with(LOCAL)
    }

    /// Without git, or outside a repository, nothing is ignored.
    fn is_ignored(&self, file: &Path) -> bool {
        let Some(top) = &self.top else {
            return false;
        };
        let mut git = Command::new("git");
        git.current_dir(top);
        git.args([
            "-c",
            "core.fsmonitor=false",
            "check-ignore",
            "--quiet",
            "--",
        ]);
        git.arg(file)
            .output()
            .is_ok_and(|ended| ended.status.success())
    }

    fn doc(&self, file: PathBuf, source: String, read: DocReader) -> Result<Skill, Diagnostic> {
        let parts = self.parts(&file, source.clone(), read)?;
        let mut size = TextSize::default();
        for part in &parts.files {
            text::secrets::learn_from_file(&part.text);
            size += TextSize::of(&without_comments(&part.text));
        }
        Ok(Skill {
            id: self.label(&file),
            dir: file.clone(),
            root: self.workspace.clone(),
            file,
            plugin: None,
            description: String::new(),
            document: Document {
                body: source.clone(),
                body_line: 1,
                ..Document::default()
            },
            source,
            switched_off: false,
            placed_weight: Some(Weight::of(AgentApp::Other, parts.project.clone(), size)),
            memory: Some(Arc::new(parts)),
        })
    }

    fn parts(&self, file: &Path, source: String, read: DocReader) -> Result<DocParts, Diagnostic> {
        let home = self.home.as_deref();
        let mut wanted = imported(file, &source, home);
        let own = self.doc_file(file, source, false);
        let is_private = self.is_private(file);
        // It may have come with a clone, so its imports are not the user's own choice.
        let is_shared = !is_private && !own.is_ignored;
        let project = own.place.as_ref().and(self.top.clone());

        let mut seen = HashSet::from([own.real.clone()]);
        let mut files = vec![own];
        let mut withheld = Vec::new();
        for _ in 0..MAX_HOPS {
            for path in std::mem::take(&mut wanted) {
                let path = resolve_parent(&path).unwrap_or(path);
                let target = real(&path);
                if !seen.insert(target.clone()) {
                    continue;
                }
                let is_outside = self.is_private(&path) || self.is_private(&target);
                if (!is_private && is_outside) || (is_shared && self.is_ignored(&target)) {
                    if target.is_file() {
                        withheld.push(path);
                    }
                    continue;
                }
                // An edit to such a file is no edit to the doc, so every version has today's.
                let stands_alone = stands_alone(&path);
                let text = if stands_alone {
                    doc_on_disk(&path)?
                } else {
                    read(&path)?
                };
                if let Some(text) = text {
                    wanted.extend(imported(&path, &text, home));
                    files.push(self.doc_file(&path, text, stands_alone));
                }
            }
        }
        Ok(DocParts {
            files,
            is_private,
            withheld,
            project,
        })
    }

    fn doc_file(&self, file: &Path, text: String, stands_alone: bool) -> DocFile {
        let place = self.place(file);
        let real = real(file);
        DocFile {
            is_ignored: self.is_ignored(&real),
            real,
            label: place.as_deref().map_or_else(|| self.label(file), slashed),
            place,
            text,
            stands_alone,
        }
    }
}

impl Skill {
    pub fn is_memory_doc(&self) -> bool {
        self.memory.is_some()
    }
}

fn stands_alone(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let name = name.to_lowercase();
    !name.ends_with(".md") || name.starts_with("readme")
}
