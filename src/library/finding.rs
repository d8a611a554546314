//! Which places a library is read from, and how to say what was found there and what was not.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::places::{self, Scope, SkillRoot, agent_homes, is_home};
use super::{Archive, Library, Plugin, Skill, plugins, switches};
use crate::base::config::Settings;
use crate::base::text::{Diagnostic, count, shown};

impl Library {
    /// The skills under `flags` (`--skills`), else those in `scope`. The project's are those that the
    /// `skills` setting names, else the workspace's. It may be empty: see `require_any`.
    ///
    /// Archiving does not change which library it is: an emptied workspace does not fall back to the
    /// user's own skills, and a folder that was given may be in the archive.
    pub fn find(settings: &Settings, flags: &[PathBuf], scope: Option<Scope>) -> Result<Self> {
        let was_archived =
            |dirs: &[PathBuf]| anyhow::Ok(!Archive::open(settings)?.skills_from(dirs)?.is_empty());
        let scope = settings
            .values
            .scope
            .get_as(scope)?
            .filter(|_| flags.is_empty());
        let mut ours = settings.values.skills.paths(flags)?;
        for missing in ours.iter().filter(|dir| !dir.exists()) {
            let fix = "give --skills a folder that holds a SKILL.md, or a tree of such folders";
            let problem = Diagnostic::new(missing, "no such skills folder").fix(fix);
            ensure!(was_archived(std::slice::from_ref(missing))?, problem);
        }
        let is_given = !ours.is_empty();
        let mut passed_over = Vec::new();
        if !is_given {
            ours = places::project_dirs(settings);
            if !is_home(settings) {
                if scope.is_some() {
                    &mut ours
                } else {
                    &mut passed_over
                }
                .extend(places::passed_over(settings));
            }
        }
        let project = Self::under(ours.iter().filter(|_| scope != Some(Scope::User)).cloned());
        // In the home folder the workspace's skills are the user's, who has plugins too.
        let is_open = scope.is_none() && !is_given;
        let fell_back =
            is_open && !is_home(settings) && project.is_empty() && !was_archived(&ours)?;
        let mut library = project;
        if fell_back
            || is_open && is_home(settings)
            || matches!(scope, Some(Scope::User | Scope::All))
        {
            let plugins = plugins::all(settings);
            let own = agent_homes(settings)
                .into_iter()
                .map(|home| SkillRoot::at(home.join("skills")));
            let of_plugins = plugins
                .iter()
                .filter(|plugin| plugin.is_on)
                .flat_map(Plugin::skills);
            library = Self::read(
                library
                    .roots
                    .into_iter()
                    .chain(own)
                    .chain(of_plugins)
                    .collect(),
            );
            library.plugins = plugins;
        }
        switches::mark(&mut library.skills, settings);
        Ok(Self {
            fell_back,
            scope,
            passed_over,
            ..library
        })
    }

    /// A hint for each folder of the workspace's that is not searched, and has skills that were not found elsewhere.
    pub fn unread(&self) -> Vec<String> {
        let hint = |dir: &PathBuf| {
            let there = Self::under([dir.clone()]).skills;
            let new = there
                .iter()
                .filter(|skill| self.get(&skill.id).is_none())
                .count();
            let dir = shown(dir);
            let skills = count(new, "skill");
            (new > 0).then(|| {
                format!("{dir} is not searched, and has {skills}\n fix: pass --skills {dir}, or list it under `skills:` in skillsift.yaml")
            })
        };
        self.passed_over.iter().filter_map(hint).collect()
    }

    /// What was found, in a sentence however many places there are.
    pub fn found(&self) -> Option<String> {
        let own = self.skills.iter().filter(|skill| skill.plugin.is_none());
        let folders: BTreeSet<_> = own.map(|skill| shown(&skill.root)).collect();
        let plugins: HashSet<_> = self
            .skills
            .iter()
            .filter_map(|skill| skill.plugin.as_ref())
            .collect();
        let mut places = if folders.len() > 2 {
            vec![count(folders.len(), "folder")]
        } else {
            Vec::from_iter(folders)
        };
        places.extend((!plugins.is_empty()).then(|| count(plugins.len(), "plugin")));
        let last = places.pop().unwrap_or_default();
        let places = if places.is_empty() {
            last
        } else {
            format!("{} and {last}", places.join(", "))
        };
        let off = self
            .skills
            .iter()
            .filter(|skill| skill.switched_off)
            .count();
        let off = if off > 0 {
            format!(" ({off} switched off in the agent's settings)")
        } else {
            String::new()
        };
        let installed = format!("{} in {places}{off}", count(self.skills.len(), "skill"));
        let archived = self.archived_ids().collect::<HashSet<_>>().len();
        match (self.skills.len(), archived) {
            (0, 0) => None,
            (0, _) => Some(format!(
                "Found {} in the archive.",
                count(archived, "skill")
            )),
            (_, 0) => Some(format!("Found {installed}.")),
            _ => Some(format!("Found {installed}, and {archived} in the archive.")),
        }
    }

    /// Such as "4 skills in evals/skills", for each root or plugin that has any.
    pub fn found_in_each_place(&self) -> Vec<String> {
        let mut seen = HashSet::<&Path>::new();
        let roots: Vec<_> = self
            .roots
            .iter()
            .filter(|root| seen.insert(&root.dir))
            .collect();
        let line = |group: &[&SkillRoot]| {
            let is_here = |skill: &&Skill| group.iter().any(|root| root.dir == skill.root);
            let skills: Vec<_> = self.skills.iter().filter(is_here).collect();
            let holds_all = |dir: &&Path| skills.iter().all(|skill| skill.root.starts_with(dir));
            let dir = skills.first()?.root.ancestors().find(holds_all)?;
            let plugin = group[0]
                .plugin
                .as_ref()
                .map_or_else(String::new, |name| format!(" (plugin {name})"));
            Some(format!(
                "{} in {}{plugin}",
                count(skills.len(), "skill"),
                shown(dir)
            ))
        };
        roots
            .chunk_by(|a, b| a.plugin.is_some() && a.plugin == b.plugin)
            .filter_map(line)
            .collect()
    }

    /// A sentence on the skills that the agents load here beside these, if there are any.
    pub fn also_loaded(&self) -> Option<String> {
        let others = Some(self.lists.outside_the_library().len()).filter(|others| *others > 0)?;
        let next = if self.scope == Some(Scope::All) {
            "--verbose names them"
        } else {
            "--scope all takes them in"
        };
        Some(format!(
            "Your agents also load {} from elsewhere; {next}.",
            count(others, "skill")
        ))
    }
}
