//! The skill or memory doc that is trimmed, and the plans that set one text of it against another.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use crate::base::record::Comparison;
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::eval::verdict::VerdictRule;
use crate::eval::{RepoAccess, SideContents, Sides, SkillPlan, SkillTerms};
use crate::library::cases::Suite;
use crate::library::{AgentFile, Skill, SkillBundle};
use crate::upkeep::change::Proposal;

pub struct TrimSubject {
    pub bundle: Rc<SkillBundle>,
    /// Its file, with links resolved, so that a link to it stays a link.
    pub file: PathBuf,
    /// The skills that its cases require.
    pub required: Vec<Rc<SkillBundle>>,
    pub agents: Rc<[AgentFile]>,
    pub repos: RepoAccess,
}

/// Two texts of the subject.
pub struct TextPair {
    pub longer: String,
    pub shorter: String,
}

impl TrimSubject {
    pub fn skill(&self) -> &Skill {
        &self.bundle.skill
    }

    /// The names of a skill's other files, or of those that a doc imports.
    pub fn companions(&self) -> Vec<String> {
        let mut files: Vec<&Path> = Vec::new();
        for (place, _) in &self.bundle.files.files {
            files.push(place);
        }
        if let Some(doc) = &self.skill().memory {
            files.extend(doc.files.iter().skip(1).map(|it| Path::new(&it.label)));
            files.extend(doc.withheld.iter().map(PathBuf::as_path));
        }
        let names = files.into_iter().filter_map(Path::file_name);
        names
            .map(|name| name.to_string_lossy().into_owned())
            .collect()
    }

    /// The baseline has the longer text, and the profile the shorter.
    pub fn plan(
        &self,
        comparison: Comparison,
        rule: VerdictRule,
        texts: &TextPair,
        suite: Suite,
    ) -> Result<SkillPlan, Diagnostic> {
        let shorter = self.side(&texts.shorter)?;
        let terms = SkillTerms {
            comparison,
            rule,
            sides: Sides {
                baseline: self.side(&texts.longer)?,
                ..Sides::alike(shorter)
            },
            repos: self.repos.clone(),
            unmet_needs: Vec::new(),
            archived: false,
            pinned: false,
            unread_drafts: false,
        };
        SkillPlan::new(self.skill(), suite, terms, None)
    }

    /// A skill is given up front, since a trial in which it did not load would say nothing of its text.
    fn side(&self, source: &str) -> Result<SideContents, Diagnostic> {
        let skill = self.skill();
        let mut skills = self.required.clone();
        skills.push(Rc::new(SkillBundle {
            skill: skill.with_source(source)?,
            hash: text::digest(format!("{}{source}", self.bundle.hash)),
            ..SkillBundle::clone(&self.bundle)
        }));
        let mut preload = Vec::new();
        if !skill.is_memory_doc() {
            preload.push(skill.id.clone());
        }
        Ok(SideContents::new(skills, preload, Rc::clone(&self.agents)))
    }

    /// Adds the step that gives the file this text. Trimming takes minutes, and must not take back an edit made meanwhile.
    pub fn rewrite(&self, proposal: &mut Proposal, source: &str) -> Result<()> {
        let folder = self.file.parent().context("the file has no folder")?;
        proposal.write(folder, self.file.strip_prefix(folder)?, source)?;
        ensure!(
            text::read(&self.file, SizeLimit::MARKDOWN)? == self.skill().source,
            Diagnostic::new(
                &self.skill().file,
                "the file was edited while it was being trimmed, so nothing is proposed"
            )
            .fix("run the command again, to trim it as it is now")
        );
        Ok(())
    }
}
