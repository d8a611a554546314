//! A library together with the skills that have been archived from it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::switches::{ClaudeSettings, SwitchedOff, deny_rule};
use super::{Archive, ArchivedSkill, Library, Pointers, Profile, Skill, SkillRoot, relinked, scan};
use crate::base::config::Settings;
use crate::base::paths::{resolve, resolve_parent};

pub struct LibraryWithArchive {
    pub installed: Library,
    /// The archived skills that can be read, and the plugins' that skillsift has switched off, sorted by id.
    pub archived: Vec<Skill>,
    /// What each root holds on its own, where there are several.
    copies: Vec<Skill>,
    workspace: PathBuf,
}

impl std::ops::Deref for LibraryWithArchive {
    type Target = Library;

    fn deref(&self) -> &Library {
        &self.installed
    }
}

impl LibraryWithArchive {
    pub fn new(mut installed: Library, settings: &Settings) -> Result<Self> {
        let mut departed =
            Archive::open(settings)?.skills_from(installed.roots.iter().map(|root| &root.dir))?;
        // The sort is stable, so the newest from each place is the one that is kept.
        departed.sort_by(|a, b| a.from.cmp(&b.from));
        departed.dedup_by(|older, newer| older.from == newer.from);
        departed.sort_by_key(|gone| std::cmp::Reverse(gone.time));
        departed.retain(|gone| installed.skills.iter().all(|skill| skill.id != gone.id));

        let mut archived = installed.take_in_departed(departed)?;
        archived.extend(installed.take_out_disabled(settings)?);
        archived.sort_by(|a, b| a.id.cmp(&b.id));
        archived.dedup_by(|older, newer| older.id == newer.id);
        installed.weigh(&mut archived, settings);
        installed.setup = Pointers::around(settings, &installed.plugins, &installed.broken);
        let roots: Vec<_> = installed
            .roots
            .iter()
            .filter(|root| root.plugin.is_none() && root.dir.exists())
            .collect();
        let mut copies = Vec::new();
        if roots.len() > 1 {
            for root in roots {
                copies.extend(Library::read(vec![root.clone()]).skills);
            }
        }
        Ok(Self {
            installed,
            archived,
            copies,
            workspace: resolve(&settings.workspace)?,
        })
    }

    /// The installed skills, then the archived ones.
    pub fn all_skills(&self) -> impl Iterator<Item = &Skill> {
        self.skills.iter().chain(&self.archived)
    }

    /// The skills that `profile` holds, installed or archived, sorted by id.
    pub fn held_by(&self, profile: &Profile) -> Vec<&Skill> {
        let mut skills: Vec<_> = self
            .all_skills()
            .filter(|skill| profile.wants(skill, self.is_archived(&skill.id)))
            .collect();
        skills.sort_by_key(|skill| &skill.id);
        skills
    }

    /// Fails, naming the places searched, if nothing is installed or archived.
    pub fn require_any_or_archived(&self) -> Result<()> {
        if self.archived_ids().next().is_none() {
            self.require_any()
        } else {
            Ok(())
        }
    }

    /// Whether its folder can go to the archive, and take no other skill along.
    pub fn can_archive(&self, skill: &Skill) -> bool {
        self.can_move(skill) && self.nested_in(skill).next().is_none()
    }

    pub fn nested_in<'a>(&'a self, outer: &'a Skill) -> impl Iterator<Item = &'a Skill> {
        self.skills
            .iter()
            .filter(|inner| inner.dir != outer.dir && inner.dir.starts_with(&outer.dir))
    }

    /// A plugin's files are not the user's to move, and a skill that holds the workspace would
    /// take it along.
    pub fn can_move(&self, skill: &Skill) -> bool {
        skill.plugin.is_none()
            && resolve_parent(&skill.dir).is_ok_and(|dir| !self.workspace.starts_with(dir))
    }

    /// The folder of `skill`, and that of each copy of it that another agent has installed.
    pub fn folders_of<'a>(&'a self, skill: &'a Skill) -> impl Iterator<Item = &'a Path> {
        let copies = self
            .copies
            .iter()
            .filter(|copy| copy.id == skill.id && copy.source == skill.source);
        [skill]
            .into_iter()
            .chain(copies)
            .map(|copy| copy.dir.as_path())
    }

    /// The skill `id` in the archive, once for every place that it last left.
    pub fn last_archived(&self, id: &str) -> Vec<&ArchivedSkill> {
        let mut copies: Vec<_> = self.departed.iter().filter(|gone| gone.id == id).collect();
        if let Some(&newest) = copies.first() {
            copies.retain(|gone| gone.proposal() == newest.proposal());
        }
        copies
    }
}

impl Library {
    /// The number of the proposal that last moved the skill `id` to the archive.
    pub fn archived_by(&self, id: &str) -> Option<u64> {
        self.departed.iter().find(|gone| gone.id == id)?.proposal()
    }

    /// Notes what has left for the archive, and gives the skills there that can be read.
    fn take_in_departed(&mut self, departed: Vec<ArchivedSkill>) -> Result<Vec<Skill>> {
        let mut skills = Vec::new();
        for gone in &departed {
            let folder = self.readable_folder(gone, &departed)?;
            // Its links are followed as far as they were before it left.
            let root = self
                .roots
                .iter()
                .find(|root| resolve(&root.dir).is_ok_and(|dir| gone.from.starts_with(dir)));
            let root = root.cloned().unwrap_or_else(|| SkillRoot::at(&folder));
            if let Ok(skill) = Skill::read(&folder, &root) {
                skills.push(Skill {
                    id: gone.id.clone(),
                    ..skill
                });
            }
            self.departed.push(gone.clone());
            for dir in scan::nested(&folder, &root) {
                let Ok(skill) = Skill::read(&dir, &root) else {
                    continue;
                };
                if self.get(&skill.id).is_some() {
                    continue;
                }
                let inside = dir.strip_prefix(&folder)?.to_owned();
                self.departed.push(ArchivedSkill {
                    id: skill.id.clone(),
                    inside,
                    ..gone.clone()
                });
                skills.push(skill);
            }
        }
        let ids = self.departed.iter().map(|gone| gone.id.clone());
        self.archived_ids.extend(ids);
        Ok(skills)
    }

    /// Where the files of `gone` can be read. If it holds links, that is a copy in which they are mended.
    fn readable_folder(
        &mut self,
        gone: &ArchivedSkill,
        departed: &[ArchivedSkill],
    ) -> Result<PathBuf> {
        if !relinked::is_needed(gone) {
            return Ok(gone.folder.clone());
        }
        let temp = match &self.relinked {
            Some(temp) => temp,
            None => {
                let temp = tempfile::Builder::new().prefix("skillsift-").tempdir()?;
                self.relinked.insert(Arc::new(temp))
            }
        };
        let name = gone.folder.file_name().unwrap_or_default();
        let copy = temp.path().join(&gone.slot).join(name);
        relinked::copy(gone, departed, &copy)
            .with_context(|| format!("cannot read `{}` in the archive", gone.id))?;
        Ok(copy)
    }

    /// Gives the plugins' skills that skillsift has switched off, and which are still off.
    fn take_out_disabled(&mut self, settings: &Settings) -> Result<Vec<Skill>> {
        if self.plugins.is_empty() {
            return Ok(Vec::new());
        }
        let ours = SwitchedOff::read(settings)?;
        let choices = ClaudeSettings::read(settings);
        let is_denied = |skill: &mut Skill| {
            ours.skills.contains(&skill.id) && choices.denies(&deny_rule(&skill.id))
        };
        let mut skills: Vec<_> = self.skills.extract_if(.., is_denied).collect();
        self.denied.clone_from(&skills);
        let off = self
            .plugins
            .iter()
            .filter(|plugin| !plugin.is_on && ours.has(&plugin.key, &plugin.settings_file));
        skills.extend(Self::read(off.flat_map(|plugin| plugin.skills()).collect()).skills);
        let ids = skills.iter().map(|skill| skill.id.clone());
        self.archived_ids.extend(ids);
        Ok(skills)
    }
}
