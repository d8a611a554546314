//! Everything that an agent loads on every turn, and what it weighs.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use super::SizeCaps;
use super::fields::is_manual;
use crate::base::config::Settings;
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::library::cases::CaseIndex;
use crate::library::{self, AgentApp, AgentFile, Library, LoadedDoc, MemoryDoc, Skill, Weight};

pub struct Inventory {
    pub library: Library,
    pub agents: Vec<AgentFile>,
    /// The memory docs to check.
    pub memory: Vec<MemoryDoc>,
    /// The memory docs to weigh, which are all that an agent loads here.
    pub loaded: Vec<LoadedDoc>,
    /// The agent files and memory docs that could not be read.
    pub unreadable: Vec<Diagnostic>,
    /// Just some paths were asked for, so a skill that is not here may exist all the same.
    pub is_partial: bool,
}

/// How many of each were looked at, the unreadable ones included.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct CheckedCounts {
    pub skills: usize,
    pub agents: usize,
    pub memory: usize,
}

/// The characters that one agent is sent on every turn.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct TurnWeight {
    pub skills: usize,
    /// Those of plugins.
    #[serde(skip_serializing_if = "is_zero")]
    pub commands: usize,
    pub agents: usize,
    pub memory: usize,
    pub total: usize,
}

fn is_zero(chars: &usize) -> bool {
    *chars == 0
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct AgentTurn {
    pub agent: AgentApp,
    #[serde(flatten)]
    pub chars: TurnWeight,
}

/// The use of one cap. Where the cap is on each of many things, it is that of the fullest.
#[derive(Clone, Debug, Serialize)]
pub struct CapUse {
    pub what: String,
    pub used: usize,
    pub cap: usize,
}

impl CapUse {
    /// 1 is exactly full.
    pub fn share(&self) -> f64 {
        self.used as f64 / self.cap.max(1) as f64
    }
}

impl Inventory {
    /// `library`, with the agents and memory docs that go with it.
    pub fn around(library: Library, settings: &Settings) -> Self {
        let (agents, mut unreadable) =
            library::agents(&library::agent_dirs(settings, library.scope));
        let (memory, problems) = library::memory_docs(settings, library.scope);
        unreadable.extend(problems);
        Self {
            loaded: LoadedDoc::all(settings, library.scope),
            library,
            agents,
            memory,
            unreadable,
            is_partial: false,
        }
    }

    pub fn checked(&self) -> CheckedCounts {
        let is_agent =
            |problem: &&Diagnostic| problem.path.ancestors().any(|dir| dir.ends_with("agents"));
        let broken_agents = self.unreadable.iter().filter(is_agent).count();
        CheckedCounts {
            skills: self.library.skills.len() + self.library.broken.len(),
            agents: self.agents.len() + broken_agents,
            memory: self.memory.len() + self.unreadable.len() - broken_agents,
        }
    }

    /// Fails, naming the places searched, if there is nothing to check.
    pub fn require_any(&self) -> anyhow::Result<()> {
        let CheckedCounts {
            skills,
            agents,
            memory,
        } = self.checked();
        let places: String = self
            .library
            .roots
            .iter()
            .map(|root| format!("\n --> {}", text::shown(&root.dir)))
            .collect();
        anyhow::ensure!(
            skills + agents + memory > 0,
            "nothing to check: no skill, agent or memory doc was found{places}\n fix: run it in a project that has them, or give their folder"
        );
        Ok(())
    }

    /// Whether `path` is in an installed plugin, which the user cannot edit.
    pub fn is_read_only(&self, path: &Path) -> bool {
        let skills = self
            .library
            .roots
            .iter()
            .filter(|root| root.plugin.is_some())
            .map(|root| &root.dir);
        let agents = self
            .agents
            .iter()
            .filter(|agent| agent.plugin.is_some())
            .map(|agent| &agent.root);
        skills
            .chain(agents)
            .filter_map(|dir| dir.parent())
            .any(|plugin| path.starts_with(plugin))
    }

    /// The case files in our own format that are named for no skill, each with its text.
    pub fn orphans<'a>(
        &self,
        cases: &'a CaseIndex,
    ) -> impl Iterator<Item = (&'a Path, String)> + use<'a> {
        cases
            .orphans(self.library.skills.iter().map(Skill::case_owner))
            .into_iter()
            .filter_map(|file| {
                let source = text::read(file, SizeLimit::CASES).ok()?;
                // Other tools keep YAML in `evals/` too, with this key on each case.
                source
                    .lines()
                    .any(|line| line.starts_with("should_trigger:"))
                    .then_some((file, source))
            })
    }

    /// What each agent is sent, for those that are sent anything.
    pub fn turns(&self) -> Vec<AgentTurn> {
        let skills = self.library.weight_of_skills();
        let commands = self.library.weight_of_commands();
        let agents: Weight = self.agents.iter().map(|agent| agent.weight(None)).sum();
        let memory: Weight = self.loaded.iter().map(|doc| doc.weight.clone()).sum();

        let parts = [&skills, &commands, &agents, &memory];
        let shares = parts.iter().flat_map(|weight| weight.shares());
        let mut apps: BTreeSet<_> = shares
            .filter(|share| share.size.chars > 0)
            .map(|share| share.agent)
            .collect();
        // What is for any agent is counted in each of the others.
        if apps.len() > 1 {
            apps.remove(&AgentApp::Other);
        }
        let turn = |agent| AgentTurn {
            agent,
            chars: TurnWeight {
                skills: skills.chars_for(agent),
                commands: commands.chars_for(agent),
                agents: agents.chars_for(agent),
                memory: memory.chars_for(agent),
                total: parts.iter().map(|weight| weight.chars_for(agent)).sum(),
            },
        };
        apps.into_iter().map(turn).collect()
    }

    /// That of the agent which is sent most.
    pub fn weight(&self) -> TurnWeight {
        let each = self.turns().into_iter().map(|turn| turn.chars);
        each.max_by_key(|chars| chars.total).unwrap_or_default()
    }

    /// Each memory doc and each file that one imports, with its text.
    pub fn memory_texts(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.memory.iter().flat_map(|doc| {
            let imports = doc
                .imports
                .iter()
                .map(|(file, source)| (file.as_path(), source.as_str()));
            [(doc.file.as_path(), doc.source.as_str())]
                .into_iter()
                .chain(imports)
        })
    }

    /// A cap is on the text as written, so that it is met or missed alike on every machine.
    pub fn budgets(&self, caps: &SizeCaps, settings: &Settings) -> Vec<CapUse> {
        let mut budgets = Vec::new();
        let skills = &self.library.skills;
        if !skills.is_empty() {
            let listed = self.library.listed_skills();
            budgets.push(CapUse {
                what: "all skill descriptions".to_owned(),
                used: listed.map(|skill| skill.description_size().chars).sum(),
                cap: caps.skill_descriptions,
            });
        }
        let each_skill = skills
            .iter()
            .filter(|skill| !is_manual(skill))
            .map(|skill| CapUse {
                what: format!("longest skill description ({})", skill.id),
                used: text::chars(&skill.description),
                cap: caps.description_of(skill, settings),
            });
        budgets.extend(fullest(each_skill));
        let each_agent = self.agents.iter().map(|agent| CapUse {
            what: format!("longest agent description ({})", agent.name),
            used: text::chars(&agent.description),
            cap: caps.agent_description,
        });
        budgets.extend(fullest(each_agent));
        for doc in &self.memory {
            budgets.push(CapUse {
                what: text::shown(&doc.file),
                used: doc.written_chars(),
                cap: caps.memory_of(&doc.file),
            });
        }
        budgets
    }
}

fn fullest(uses: impl Iterator<Item = CapUse>) -> Option<CapUse> {
    uses.max_by(|a, b| a.share().total_cmp(&b.share()))
}
