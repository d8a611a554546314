//! One skill: its SKILL.md, and the files that go with it into a trial.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::places::{SKILL_FILE, SkillRoot};
use super::plugin_files::PluginPlace;
use super::{AgentApp, DocParts, TextSize, Weight};
use crate::base::record::SkillVerdict;
use crate::base::state;
use crate::base::text::file_set::FileSet;
use crate::base::text::folder::FolderListing;
use crate::base::text::frontmatter::Document;
use crate::base::text::{self, Diagnostic, SizeLimit};

/// Top-level names that hold a skill's cases. A trial that could read them could read the answers.
const EVAL_FILES: &[&str] = &[
    "evals",
    "evaluations",
    "evals.json",
    "eval.yaml",
    "trigger_tests.yaml",
    "eval_queries.json",
    "train_queries.json",
    "validation_queries.json",
    "eval_set.json",
];

/// What a workspace keeps at its top, for a skill whose folder is its own workspace.
const WORKSPACE_FILES: &[&str] = &["skillsift.yaml", "skillsift.yml", ".skillsift"];

#[derive(Clone, Debug)]
pub struct Skill {
    /// The folder's name in NFC, after `plugin:` for an installed plugin's.
    pub id: String,
    pub dir: PathBuf,
    /// Its SKILL.md.
    pub file: PathBuf,
    /// The folder that it was found under, which may be `dir` itself.
    pub root: PathBuf,
    pub plugin: Option<String>,
    /// As an agent lists it: on one line, with `when_to_use`, or else the body's first line.
    pub description: String,
    /// The decoded text of SKILL.md.
    pub source: String,
    pub document: Document,
    /// Its agent's settings keep the description from the model. Trials offer it all the same.
    pub switched_off: bool,
    /// Set by `Library::weigh`, if some agent has it.
    pub placed_weight: Option<Weight>,
    /// Set for a memory doc, which is tried like a skill that is always loaded. Its `dir` is its file.
    pub memory: Option<Arc<DocParts>>,
}

/// A skill with its other files listed and hashed, ready to be copied into trials.
#[derive(Clone, Debug)]
pub struct SkillBundle {
    pub skill: Skill,
    /// Everything but SKILL.md, the cases and the results.
    pub files: FolderListing,
    /// Those files as they were hashed, so that an edit during a run does not reach its trials.
    pub contents: Arc<FileSet>,
    /// Set for a trial, if the skill draws on its plugin's files.
    pub plugin: Option<PluginPlace>,
    pub hash: String,
}

impl Skill {
    pub fn read(dir: &Path, root: &SkillRoot) -> Result<Self, Diagnostic> {
        let source = text::read(&dir.join(SKILL_FILE), SizeLimit::MARKDOWN)?;
        Self::parse(dir, root, source)
    }

    /// The skill in `dir`, as part of no tree.
    pub fn alone(dir: &Path) -> Result<Self, Diagnostic> {
        Self::read(dir, &SkillRoot::at(dir))
    }

    /// The skill that `dir` would be if its SKILL.md held `source`.
    pub fn parse(dir: &Path, root: &SkillRoot, source: String) -> Result<Self, Diagnostic> {
        let file = dir.join(SKILL_FILE);
        let document = Document::parse(&file, &source)?;
        if document.header_line.is_none()
            && let Some(unclosed) = &document.sloppy
        {
            return Err(unclosed.clone());
        }
        let Some(summary) = document
            .text("description")
            .or_else(|| first_line(&document))
        else {
            return Err(
                Diagnostic::new(&file, "the skill has no description and no body")
                    .line(1)
                    .fix("add `description:` between two `---` lines, then the instructions"),
            );
        };
        let listed = match document.text("when_to_use") {
            Some(when) => format!("{summary} - {when}"),
            None => summary.to_owned(),
        };
        let description = text::nfc(&text::one_line(&listed));
        let id = match (&root.plugin, document.text("name")) {
            // The folder of a plugin that is one skill is named for its version.
            (Some(plugin), Some(name)) if dir == root.dir && !name.contains(['/', '\\']) => {
                format!("{plugin}:{}", text::nfc(name))
            }
            (plugin, _) => id_of(dir, plugin.as_deref()),
        };
        let dir = dir.to_owned();
        let plugin = root.plugin.clone();
        let root = root.dir.clone();
        Ok(Self {
            id,
            dir,
            file,
            root,
            plugin,
            description,
            source,
            document,
            switched_off: false,
            placed_weight: None,
            memory: None,
        })
    }

    /// The same skill or memory doc with another body. It keeps its description, and what it imports.
    pub fn with_source(&self, source: &str) -> Result<Self, Diagnostic> {
        let mut changed = Self {
            source: source.to_owned(),
            ..self.clone()
        };
        if let Some(doc) = &mut changed.memory {
            source.clone_into(&mut Arc::make_mut(doc).files[0].text);
            source.clone_into(&mut changed.document.body);
        } else {
            changed.document = Document::parse(&self.file, source)?;
        }
        Ok(changed)
    }

    /// The one of `skills` with this id, or else this frontmatter name.
    pub fn named<'a>(skills: &'a [Self], name: &str) -> Option<&'a Self> {
        let name = text::nfc(name.trim().trim_end_matches('/'));
        skills
            .iter()
            .find(|skill| skill.id == name)
            .or_else(|| skills.iter().find(|skill| skill.is_called(&name)))
    }

    /// Whether `name` is its id or its frontmatter name, which for a plugin's skill may follow `plugin:`.
    pub fn is_called(&self, name: &str) -> bool {
        let bare = self
            .plugin
            .as_ref()
            .and_then(|plugin| name.strip_prefix(plugin)?.strip_prefix(':'));
        self.id == name || self.name() == Some(bare.unwrap_or(name))
    }

    /// What stands in for a description that is missing.
    pub fn first_line(&self) -> Option<&str> {
        first_line(&self.document)
    }

    /// The frontmatter name, an alias of the id.
    pub fn name(&self) -> Option<&str> {
        self.document.text("name")
    }

    /// Whether an agent offers it to the model at the start of a session.
    pub fn is_listed(&self) -> bool {
        self.model_may_load() && self.document.list("paths").is_empty()
    }

    pub fn model_may_load(&self) -> bool {
        self.document.flag("disable-model-invocation") != Some(true)
    }

    /// Claude Code ignores `paths` in a plugin's skill.
    pub fn is_listed_where_installed(&self) -> bool {
        self.is_listed() || (self.plugin.is_some() && self.model_may_load())
    }

    /// Its description as written, or nothing if the model is not offered it.
    pub fn description_size(&self) -> TextSize {
        if self.is_listed_where_installed() && !self.switched_off {
            TextSize::of(&self.description)
        } else {
            TextSize::default()
        }
    }

    /// Its line in each agent's list. Where no agent has it, its description stands for that.
    pub fn weight(&self) -> Weight {
        match &self.placed_weight {
            Some(weight) => weight.clone(),
            None => Weight::of(AgentApp::Other, None, self.description_size()),
        }
    }

    pub fn chars_per_turn(&self) -> usize {
        self.weight().chars()
    }

    /// Its folder's name in a trial's config dir: the id, made safe for any file system.
    pub fn folder(&self) -> String {
        self.id.replace(':', "-")
    }

    /// Whether its files differ from those that `row` judged. A run that kept no hash cannot tell.
    pub fn was_edited_since(&self, row: &SkillVerdict) -> bool {
        let Some(judged) = &row.skill_hash else {
            return false;
        };
        !self.bundle().is_ok_and(|now| now.hash == *judged)
    }

    pub fn bundle(&self) -> Result<SkillBundle, Diagnostic> {
        if let Some(doc) = &self.memory {
            return Ok(SkillBundle {
                skill: self.clone(),
                files: FolderListing::default(),
                contents: Arc::default(),
                plugin: None,
                hash: doc.digest(),
            });
        }
        let is_listed_task =
            |place: &Path| place == Path::new("tasks") && self.dir.join("eval.yaml").exists();
        let left_out = |place: &Path| {
            place == Path::new(SKILL_FILE)
                || holds_cases(place)
                || is_listed_task(place)
                || is_a_run(&self.dir, place)
        };
        let files = FolderListing::of(&self.dir, &self.root, &left_out)?;
        text::secrets::learn_from_file(&self.source);
        let contents = Arc::new(FileSet::read(&files)?);
        let hash = text::digest([self.id.as_str(), &self.source, &contents.digest()].join("\0"));
        Ok(SkillBundle {
            skill: self.clone(),
            files,
            contents,
            plugin: None,
            hash,
        })
    }
}

fn first_line(document: &Document) -> Option<&str> {
    document
        .body
        .lines()
        .map(|line| line.trim_start_matches('#').trim())
        .find(|line| !line.is_empty())
}

/// Whether this is a name under which cases or a workspace's settings are kept.
pub fn holds_cases(name: &Path) -> bool {
    EVAL_FILES
        .iter()
        .chain(WORKSPACE_FILES)
        .any(|known| name == Path::new(known))
}

/// A run's folder holds the answers, and each new one would make the skill look edited.
/// So would the `.gitignore` that comes with the first.
pub fn is_a_run(dir: &Path, place: &Path) -> bool {
    if place.ends_with(".gitignore") {
        let content = text::read(&dir.join(place), SizeLimit::SETTINGS);
        return content.is_ok_and(|content| content == state::IGNORE_RESULTS);
    }
    let starts_with_a_time = place
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"20"));
    starts_with_a_time
        && ["run.json", "trials.jsonl"]
            .iter()
            .all(|name| dir.join(place).join(name).is_file())
}

pub fn id_of(dir: &Path, plugin: Option<&str>) -> String {
    // A path such as `..` has no name until it is resolved.
    let name = dir
        .file_name()
        .map(ToOwned::to_owned)
        .or_else(|| Some(dir.canonicalize().ok()?.file_name()?.to_owned()));
    let name = text::nfc(&name.unwrap_or_default().to_string_lossy());
    match plugin {
        Some(plugin) => format!("{plugin}:{name}"),
        None => name,
    }
}
