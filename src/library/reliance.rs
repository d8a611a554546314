//! Which skills others rely on: those whose files are named by a path or linked to, and those that an agent preloads.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::switches::ClaudeSettings;
use super::{SKILL_FILE, Scope, Skill, agent_dirs, agents, memory_docs};
use crate::base::config::Settings;
use crate::base::paths::identity;

/// The skills whose files leave with them. A plugin's stay on disk when it is switched off.
pub struct SkillFolders<'a>(HashMap<&'a str, &'a Skill>);

/// A place in a skill's folder that some text names.
struct NamedPlace<'a> {
    skill: &'a Skill,
    is_its_instructions: bool,
}

impl<'a> SkillFolders<'a> {
    pub fn of(skills: &'a [Skill]) -> Self {
        let own = skills.iter().filter(|skill| skill.plugin.is_none());
        Self(own.map(|skill| (skill.id.as_str(), skill)).collect())
    }

    /// The other skills into whose folders the paths and links of `skill` lead.
    pub fn reached_by(&self, skill: &Skill) -> Vec<&'a Skill> {
        let mut places = self.named_in(&skill.source);
        let mut reached = Vec::new();
        if let Ok(bundle) = skill.bundle() {
            for file in &bundle.contents.0 {
                if let Ok(text) = str::from_utf8(&file.bytes) {
                    places.extend(self.named_in(text));
                }
            }
            let mut targets =
                Vec::from_iter(bundle.files.stray_links.iter().map(|to| identity(to)));
            targets.extend(bundle.files.files.into_iter().map(|(_, source)| source));
            let own = identity(&skill.dir);
            for target in targets.iter().filter(|target| !target.starts_with(&own)) {
                reached.extend(self.holding(target));
            }
        }
        reached.extend(places.iter().map(|place| place.skill));
        reached.retain(|other| other.id != skill.id);
        reached
    }

    fn holding(&self, file: &Path) -> Option<&'a Skill> {
        file.ancestors().find_map(|folder| {
            let skill = *self.0.get(folder.file_name()?.to_str()?)?;
            (identity(&skill.dir) == folder).then_some(skill)
        })
    }

    /// A path counts if it goes through `skills` or `..` to a skill's folder, and on to something that is there.
    fn named_in(&self, text: &str) -> Vec<NamedPlace<'a>> {
        static PATH: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?:\.\.|skills)/[\w./-]*\w").expect("a built-in pattern")
        });
        let mut places = Vec::new();
        for path in PATH.find_iter(text) {
            let parts = Vec::from_iter(path.as_str().split('/').skip(1));
            for (at, folder) in parts.iter().enumerate() {
                let inside = parts[at + 1..].join("/");
                if let Some(&skill) = self.0.get(folder)
                    && !inside.is_empty()
                    && skill.dir.join(&inside).exists()
                {
                    places.push(NamedPlace {
                        skill,
                        is_its_instructions: inside == SKILL_FILE,
                    });
                }
            }
        }
        places
    }
}

/// The ids of the skills that the user's agents, hooks, status line or memory docs cannot work without.
pub fn needed_by_setup(skills: &[Skill], settings: &Settings) -> BTreeSet<String> {
    let folders = SkillFolders::of(skills);
    let mut needed = Vec::new();
    let mut places = Vec::new();

    let mut roots = agent_dirs(settings, Some(Scope::All));
    // A plugin's agents come and go with its skills.
    roots.retain(|root| root.plugin.is_none());
    let (agent_files, _) = agents(&roots);
    for agent in agent_files {
        for name in agent.document.list("skills") {
            needed.extend(Skill::named(skills, &name));
        }
        places.extend(folders.named_in(&agent.source));
    }

    for file in ClaudeSettings::read(settings).contents() {
        for key in ["hooks", "statusLine"] {
            places.extend(folders.named_in(&file[key].to_string()));
        }
    }

    let (docs, _) = memory_docs(settings, Some(Scope::All));
    for doc in docs {
        // A memory doc may well list every SKILL.md, and such a list needs none of them.
        let named = folders.named_in(&doc.source).into_iter();
        places.extend(named.filter(|place| !place.is_its_instructions));
        for (import, _) in &doc.imports {
            needed.extend(folders.holding(&identity(import)));
        }
    }

    needed.extend(places.iter().map(|place| place.skill));
    needed.iter().map(|skill| skill.id.clone()).collect()
}
