//! A trial's own temp folders: a config dir with just the profile's skills, and a work dir.

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use crate::base::sandbox::ScratchDir;
use crate::base::text;
use crate::eval::programs::StandIns;
use crate::library::{AgentFile, DocParts, PluginPlace, Pointers, SKILL_FILE, Skill, SkillBundle};

/// Removed when dropped.
pub struct TrialDirs {
    root: ScratchDir,
    /// Holds `skills/<folder>/`, `agents/<name>.md` and `plugins/`.
    pub config: PathBuf,
    pub work: PathBuf,
    pub skills: Vec<Rc<SkillBundle>>,
    pub memory: Vec<Arc<DocParts>>,
    pub agents: Rc<[AgentFile]>,
    pub programs: StandIns,
}

impl TrialDirs {
    /// `skills` may have memory docs among them.
    pub fn new(
        mut skills: Vec<Rc<SkillBundle>>,
        agents: Rc<[AgentFile]>,
        keep: bool,
    ) -> io::Result<Self> {
        let root = ScratchDir::new(keep)?;
        let docs = skills
            .iter()
            .filter_map(|bundle| bundle.skill.memory.clone());
        let memory = docs.collect();
        skills.retain(|bundle| !bundle.skill.is_memory_doc());
        let dirs = Self {
            config: root.path.join("config"),
            work: root.path.join("work"),
            root,
            skills,
            memory,
            agents,
            programs: StandIns::default(),
        };
        std::fs::create_dir(&dirs.config)?;
        std::fs::create_dir(&dirs.work)?;
        if !dirs.skills.is_empty() {
            std::fs::create_dir(dirs.config.join("skills"))?;
        }
        for bundle in &dirs.skills {
            dirs.stage(bundle)?;
        }
        for bundle in dirs.skills.iter().filter(|it| it.plugin.is_some()) {
            dirs.stage_neighbours_of(bundle)?;
        }
        for agent in dirs.agents.iter() {
            let dir = dirs.config.join("agents");
            std::fs::create_dir_all(&dir)?;
            let name = agent
                .name
                .replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
            std::fs::write(
                dir.join(format!("{name}.md")),
                dirs.agent_text(agent, &agent.source),
            )?;
        }
        Ok(dirs)
    }

    /// Folders with no skills or agents in them.
    pub fn empty() -> io::Result<Self> {
        Self::new(Vec::new(), Rc::new([]), false)
    }

    /// A plugin's skill lies where it does in the plugin, so that `../..` leads where its author meant.
    fn stage(&self, bundle: &SkillBundle) -> io::Result<()> {
        let skill = &bundle.skill;
        let dir = self.skill_dir(&bundle.skill);
        let Some((within, top)) = bundle.plugin.as_ref().zip(self.plugin_dir(skill)) else {
            return self.write_skill(bundle, &dir);
        };
        if !top.exists() {
            std::fs::create_dir_all(&top)?;
            std::fs::create_dir_all(self.plugin_data())?;
            within.plugin.contents.write_to(&top)?;
        }
        self.write_skill(bundle, &dir)?;
        cfg_select! {
            unix => {
                let target = Path::new("..").join(dir.strip_prefix(&self.config).unwrap_or(&dir));
                std::os::unix::fs::symlink(target, self.listed_dir(skill))
            }
            _ => self.write_skill(bundle, &self.listed_dir(skill)),
        }
    }

    fn write_skill(&self, bundle: &SkillBundle, dir: &Path) -> io::Result<()> {
        let skill = &bundle.skill;
        std::fs::create_dir_all(dir)?;
        std::fs::write(dir.join(SKILL_FILE), self.with_paths(skill, &skill.source))?;
        bundle.contents.write_to(dir)
    }

    /// Lets `../other` lead from a skill that lies in its plugin to one that is staged elsewhere.
    fn stage_neighbours_of(&self, bundle: &SkillBundle) -> io::Result<()> {
        let pointers = Pointers::in_bundle(bundle);
        let dir = self.skill_dir(&bundle.skill);
        for other in &self.skills {
            let beside = dir.with_file_name(other.skill.folder());
            if pointers.lead_to_skill(&other.skill) && !beside.exists() {
                self.write_skill(other, &beside)?;
            }
        }
        Ok(())
    }

    /// The folder above the two dirs, where an agent may keep a scratch home.
    pub fn root(&self) -> &Path {
        &self.root.path
    }

    /// The shell's `HOME`, which is made on first use.
    pub fn home(&self) -> PathBuf {
        self.root().join("home")
    }

    /// An agent file's `text`, with its paths pointed at the trial's copies: those of its plugin, and that of its
    /// `procedure`, which lies in a skill's folder in the user's project.
    pub fn agent_text(&self, agent: &AgentFile, text: &str) -> String {
        let is_its_plugin = |within: &PluginPlace| {
            agent
                .file
                .canonicalize()
                .is_ok_and(|file| file.starts_with(&within.plugin.root))
        };
        let sibling = self
            .skills
            .iter()
            .find(|bundle| bundle.plugin.as_ref().is_some_and(is_its_plugin));
        let text = match sibling {
            Some(bundle) => self.with_paths(&bundle.skill, text),
            None => text.to_owned(),
        };
        if let Some(written) = agent.document.text("procedure")
            && let Some(staged) = self.staged_copy(Path::new(written))
        {
            return text.replace(written, &staged.to_string_lossy());
        }
        text
    }

    /// The trial's copy of the skill's file at `path`.
    fn staged_copy(&self, path: &Path) -> Option<PathBuf> {
        for bundle in &self.skills {
            let Some(folder) = bundle.skill.dir.file_name() else {
                continue;
            };
            for (place, _) in &bundle.files.files {
                if path.ends_with(Path::new(folder).join(place)) {
                    return Some(self.skill_dir(&bundle.skill).join(place));
                }
            }
        }
        None
    }

    /// Where an agent finds the skill. For one that is staged in its plugin, this is a link.
    pub fn listed_dir(&self, skill: &Skill) -> PathBuf {
        self.config.join("skills").join(skill.folder())
    }

    pub fn skill_dir(&self, skill: &Skill) -> PathBuf {
        if let Some(within) = self.plugin_place(skill)
            && let Some(top) = self.plugin_dir(skill)
        {
            return top.join(&within.place);
        }
        self.listed_dir(skill)
    }

    pub fn plugins(&self) -> PathBuf {
        // Claude Code keeps files of its own in the folder above.
        self.config.join("plugins/staged")
    }

    pub fn plugin_dir(&self, skill: &Skill) -> Option<PathBuf> {
        const NAME_CHARS: usize = 8;
        let hash = &self.plugin_place(skill)?.plugin.hash;
        Some(self.plugins().join(&hash[..NAME_CHARS]))
    }

    pub fn plugin_data(&self) -> PathBuf {
        self.plugins().join("data")
    }

    fn plugin_place(&self, skill: &Skill) -> Option<&PluginPlace> {
        self.skills
            .iter()
            .filter(|bundle| bundle.plugin.is_some())
            .find(|bundle| bundle.skill.id == skill.id)?
            .plugin
            .as_ref()
    }

    /// The staged skill that an agent means by `name`: its id, folder or frontmatter name, perhaps
    /// after a `/` or a plugin's prefix, or its whole label in the list, `folder (name)`.
    pub fn skill(&self, name: &str) -> Option<&Skill> {
        let name = text::nfc(name.trim().trim_start_matches('/'));
        let unlabelled = name.rsplit_once(" (").map_or(&*name, |(id, _)| id);
        let bare = unlabelled.rsplit(':').next().unwrap_or(unlabelled);
        let mut skills = self.skills.iter().map(|bundle| &bundle.skill);
        let exact = skills
            .clone()
            .find(|skill| skill.id == name || skill.folder() == name);
        exact.or_else(|| {
            skills.find(|skill| {
                skill.name() == Some(bare) || skill.id.rsplit(':').next() == Some(bare)
            })
        })
    }
}
