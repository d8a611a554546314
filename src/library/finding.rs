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
        let chosen = settings.values.scope.get_as(scope)?;
        // `--skills` names the places itself.
        let scope = if flags.is_empty() { chosen } else { None };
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
                    ours.extend(places::passed_over(settings));
                } else {
                    passed_over.extend(places::passed_over(settings));
                }
            }
        }
        let project = if scope == Some(Scope::User) {
            Self::default()
        } else {
            Self::under(ours.clone())
        };
        let is_unchosen = scope.is_none() && !is_given;
        let fell_back =
            is_unchosen && !is_home(settings) && project.is_empty() && !was_archived(&ours)?;
        // In the home folder the workspace's skills are the user's, who has plugins too.
        let reads_users = fell_back
            || (is_unchosen && is_home(settings))
            || matches!(scope, Some(Scope::User | Scope::All));
        let mut library = if reads_users {
            Self::with_users_own(project.roots, settings)
        } else {
            project
        };
        switches::mark(&mut library.skills, settings);
        Ok(Self {
            fell_back,
            scope,
            passed_over,
            ..library
        })
    }

    /// The skills under `roots`, then the user's own, then those of the plugins that are on.
    fn with_users_own(mut roots: Vec<SkillRoot>, settings: &Settings) -> Self {
        for home in agent_homes(settings) {
            roots.push(SkillRoot::at(home.join("skills")));
        }
        let plugins = plugins::all(settings);
        let enabled = plugins.iter().filter(|plugin| plugin.is_on);
        roots.extend(enabled.flat_map(Plugin::skills));
        Self {
            plugins,
            ..Self::read(roots)
        }
    }

    /// A hint for each folder of the workspace's that is not searched, and has skills that were not found elsewhere.
    pub fn unread(&self) -> Vec<String> {
        let mut hints = Vec::new();
        for dir in &self.passed_over {
            let there = Self::under([dir.clone()]).skills;
            let new = there
                .iter()
                .filter(|skill| self.get(&skill.id).is_none())
                .count();
            let dir = shown(dir);
            let skills = count(new, "skill");
            if new > 0 {
                hints.push(format!("{dir} is not searched, and has {skills}\n fix: pass --skills {dir}, or list it under `skills:` in skillsift.yaml"));
            }
        }
        hints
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
        if !plugins.is_empty() {
            places.push(count(plugins.len(), "plugin"));
        }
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
        let archived = self.archived_ids.len();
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
            let plugin = match &group[0].plugin {
                Some(name) => format!(" (plugin {name})"),
                None => String::new(),
            };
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
        let others = self.lists.outside_the_library().len();
        if others == 0 {
            return None;
        }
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
