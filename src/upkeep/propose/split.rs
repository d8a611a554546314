//! Moves a skill's procedure to `PROCEDURE.md`, for a new agent to follow outside the conversation.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;

use crate::base::config::Settings;
use crate::base::text::folder::slashed;
use crate::base::text::{self, Diagnostic, yaml};
use crate::library::{self, SKILL_FILE, Skill, SkillRoot};
use crate::upkeep::change::Proposal;
use crate::upkeep::lint::role::{self, AgentRole};
use crate::upkeep::lint::{BROWSING, SizeCaps, tool_names};

const PROCEDURE: &str = "PROCEDURE.md";
const SHELLS: &[&str] = &[
    "```bash",
    "```sh",
    "```zsh",
    "```console",
    "!`",
    "scripts/",
    "`git ",
    "run `",
    "`npm ",
    "실행",
];
const ASKING: &[&str] = &[
    "askuserquestion",
    "ask the user",
    "ask your human",
    "confirm with the user",
    "사용자에게 묻",
    "사용자에게 물",
];

#[derive(Serialize)]
pub struct Split {
    pub skill: String,
    pub agent: String,
    pub model: &'static str,
    pub tools: Vec<String>,
    /// Of SKILL.md, which is what the main conversation loads.
    pub lines_before: usize,
    pub lines_after: usize,
    pub procedure_lines: usize,
    /// What may work differently in an agent.
    pub cautions: Vec<&'static str>,
}

/// `role` and `name` are the agent's, where the person has chosen them.
pub fn propose(
    skill: &Skill,
    role: Option<AgentRole>,
    name: Option<&str>,
    settings: &Settings,
) -> Result<(Split, Proposal)> {
    refuse_unfit(skill)?;
    let body = &skill.document.body;
    let role = role.unwrap_or_else(|| role_of(skill));
    let AgentPlace { agents, procedure } = AgentPlace::of(skill, settings);
    let agent = agent_name(skill, role, name, &agents)?;
    let header = &skill.source[..skill.source.len() - body.len()];
    let slim = format!("{header}{}", hand_off(skill, &agent, role, &procedure));
    let split = Split {
        skill: skill.id.clone(),
        agent,
        model: if role == AgentRole::Worker {
            "sonnet"
        } else {
            "opus"
        },
        tools: tools(skill, role),
        lines_before: skill.source.lines().count(),
        lines_after: slim.lines().count(),
        procedure_lines: body.lines().count(),
        cautions: cautions(skill),
    };
    if split.lines_after >= split.lines_before && slim.len() >= skill.source.len() {
        let message = format!(
            "the body has {}, so a hand-off would be no shorter",
            text::count(split.procedure_lines, "line")
        );
        bail!(Diagnostic::new(&skill.file, message).fix("leave it as it is"));
    }
    let title = format!(
        "Split {} into a hand-off and the agent {}",
        skill.id, split.agent
    );
    let note = format!(
        "SKILL.md goes from {} lines to {}.",
        split.lines_before, split.lines_after
    );
    let mut proposal = Proposal::new(title).with_note(note);
    proposal.create(&skill.dir, PROCEDURE, body)?;
    proposal.write(&skill.dir, SKILL_FILE, slim)?;
    let agent_source = agent_file(skill, &split, role, &procedure, SizeCaps::load(settings)?)?;
    proposal.create(&agents, format!("{}.md", split.agent), agent_source)?;
    Ok((split, proposal))
}

fn refuse_unfit(skill: &Skill) -> Result<(), Diagnostic> {
    let refuse = |message: &str, fix: &str| Err(Diagnostic::new(&skill.file, message).fix(fix));
    if skill.plugin.is_some() {
        refuse(
            "an installed plugin's skill is read-only",
            "copy it to your own skills, and split the copy",
        )
    } else if skill.dir.join(PROCEDURE).symlink_metadata().is_ok() {
        refuse(
            "the skill has a PROCEDURE.md already",
            "edit that file, or take the split back with `skillsift undo`",
        )
    } else if skill.document.text("description").is_none() {
        refuse(
            "the skill has no description, so its first line must stay",
            "add `description:` first",
        )
    } else if skill.document.text("context") == Some("fork") {
        refuse(
            "with `context: fork` the skill runs in an agent already",
            "remove `context` and `agent` first",
        )
    } else {
        Ok(())
    }
}

/// The name counts most, then the description's first verb, its other verbs and the headings.
fn role_of(skill: &Skill) -> AgentRole {
    const NAME_WEIGHT: usize = 8;
    const FIRST_VERB_WEIGHT: usize = 4;
    const MOST_MENTIONS: usize = 3;
    /// A "Verify" step in a procedure does not make it a review, so the worker starts ahead.
    const WORKERS_LEAD: usize = 2;
    let described = role::mentions(&skill.description);
    let headings: String = skill
        .document
        .body
        .split_inclusive('\n')
        .filter(|line| line.starts_with('#'))
        .collect();
    let named = role::mentions(&skill.id);
    let headed = role::mentions(&headings);
    let first_verb = &described[..described.len().min(1)];
    let score = |role: &AgentRole| {
        let count = |roles: &[AgentRole]| {
            let mentions = roles.iter().filter(|other| *other == role).count();
            mentions.min(MOST_MENTIONS)
        };
        let lead = if *role == AgentRole::Worker {
            WORKERS_LEAD
        } else {
            0
        };
        lead + NAME_WEIGHT * count(&named)
            + FIRST_VERB_WEIGHT * count(first_verb)
            + count(&described)
            + count(&headed)
    };
    [AgentRole::Judge, AgentRole::Analyst, AgentRole::Worker]
        .into_iter()
        .max_by_key(score)
        .unwrap_or(AgentRole::Worker)
}

struct AgentPlace {
    /// The folder for the agent's file.
    agents: PathBuf,
    /// The procedure's path, as that file must give it.
    procedure: String,
}

impl AgentPlace {
    fn of(skill: &Skill, settings: &Settings) -> Self {
        let homes = library::agent_homes(settings);
        let is_users_own = homes.iter().any(|home| skill.dir.starts_with(home));
        if is_users_own && let Some(claude) = &settings.homes.claude {
            return Self::new(skill, claude, "agents");
        }
        let config = skill.dir.ancestors().find(|dir| dir.ends_with(".claude"));
        let project = config.and_then(Path::parent).unwrap_or(&settings.workspace);
        Self::new(skill, project, ".claude/agents")
    }

    fn new(skill: &Skill, base: &Path, agents: &str) -> Self {
        let file = skill.dir.join(PROCEDURE);
        let procedure = match file.strip_prefix(base) {
            Ok(inside) => slashed(inside),
            Err(_) => file.display().to_string(),
        };
        Self {
            agents: base.join(agents),
            procedure,
        }
    }
}

fn agent_name(
    skill: &Skill,
    role: AgentRole,
    given: Option<&str>,
    agents: &Path,
) -> Result<String> {
    let slug = |text: &str| {
        let ascii = any_ascii::any_ascii(text).to_lowercase();
        ascii
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("-")
    };
    let name = match (given, role) {
        (Some(name), _) if name.is_empty() || slug(name) != name => {
            bail!("`{name}` cannot name an agent\n fix: use lower-case letters, digits and hyphens")
        }
        (Some(name), _) => name.to_owned(),
        (None, AgentRole::Judge) => slug(&format!("{} judge", skill.id)),
        (None, AgentRole::Analyst) => slug(&format!("{} analyst", skill.id)),
        (None, AgentRole::Worker) => slug(&format!("{} worker", skill.id)),
    };
    let (known, _) = library::agents(&[SkillRoot::at(agents.to_owned())]);
    if let Some(twin) = known.iter().find(|agent| agent.name == name) {
        bail!(
            Diagnostic::new(&twin.file, format!("an agent is named `{name}` already"))
                .fix("choose another with --name")
        );
    }
    Ok(name)
}

fn tools(skill: &Skill, role: AgentRole) -> Vec<String> {
    let allowed = tool_names(skill.document.fields.get("allowed-tools"));
    let body = skill.document.body.to_lowercase();
    let mut tools = vec!["Read", "Grep", "Glob"];
    if role != AgentRole::Judge {
        tools.extend(["Write", "Edit"]);
    }
    if allowed.contains(&"Bash") || SHELLS.iter().any(|sign| body.contains(sign)) {
        tools.push("Bash");
    }
    tools.extend(allowed.iter().filter(|tool| tool.starts_with("mcp__")));
    tools.into_iter().map(str::to_owned).collect()
}

/// An agent that can write or run is not given the web too, so the caller does the fetching.
fn needs_the_web(skill: &Skill) -> bool {
    BROWSING.iter().any(|tool| skill.source.contains(tool))
}

fn cautions(skill: &Skill) -> Vec<&'static str> {
    let body = skill.document.body.to_lowercase();
    let mut cautions = Vec::new();
    if ASKING.iter().any(|sign| body.contains(sign)) {
        cautions.push("The procedure asks the user things, and an agent cannot: each question costs a new hand-off.");
    }
    if needs_the_web(skill) {
        cautions.push(
            "The agent has no web tools: the skill fetches what is needed and hands it over.",
        );
    }
    if body.contains("!`") {
        cautions.push("Inline !`commands` no longer run at load: the agent runs them itself.");
    }
    cautions
}

fn hand_off(skill: &Skill, agent: &str, role: AgentRole, procedure: &str) -> String {
    let material = match role {
        AgentRole::Judge => {
            "Subject: the path of each file, diff or commit to judge, or the text itself. Leave out your own opinion."
        }
        AgentRole::Analyst => {
            "Material: the path of each file or log to examine, any pasted text, and what has been ruled out."
        }
        AgentRole::Worker => {
            "Inputs: the path of each file to work on, any pasted text, and where the result should go."
        }
    };
    let decisions = "Decisions: whatever the user has settled in this conversation, which the agent cannot see.";
    let mut items = vec![
        format!(
            "Procedure: `${{CLAUDE_SKILL_DIR}}/{PROCEDURE}` (`{procedure}`), which it must read first."
        ),
        "Request: the user's own words, in full.".to_owned(),
        material.to_owned(),
        decisions.to_owned(),
    ];
    if skill.document.body.contains("$ARGUMENTS")
        || skill.document.fields.get("argument-hint").is_some()
    {
        items.push("Arguments: $ARGUMENTS".to_owned());
    }
    if needs_the_web(skill) {
        items.push(
            "Web pages: the text of any that it will need, which you fetch first.".to_owned(),
        );
    }
    let items: String = items.iter().map(|item| format!("- {item}\n")).collect();
    format!(
        "Hand this work to the `{agent}` agent, and do not read the procedure yourself. Give it:\n{items}\n\
         It returns a verdict and file paths. Give the user the verdict, and what they asked for from those files.\n\
         If it returns BLOCKED, get what it lacks and call it again.\n"
    )
}

fn agent_file(
    skill: &Skill,
    split: &Split,
    role: AgentRole,
    procedure: &str,
    caps: SizeCaps,
) -> Result<String> {
    let (verb, verdict) = match role {
        AgentRole::Judge => ("Judges", "PASS or FAIL, with one line for each finding"),
        AgentRole::Analyst => (
            "Analyses",
            "your conclusion, in three lines at most. Write the working to a file",
        ),
        AgentRole::Worker => (
            "Carries out",
            "DONE or FAILED, with one line on why. Write the result to a file",
        ),
    };
    let description = format!(
        "{verb} what the {} skill hands over. Use only when that skill says so.",
        skill.id
    );
    let header = yaml::emit(&serde_json::json!({
        "name": split.agent,
        "description": text::clip(&description, caps.agent_description),
        "model": split.model,
        "tools": split.tools.join(", "),
        "procedure": procedure,
    }))?;
    // An agent is given the file as it is, without what loading a skill would fill in.
    let unexpanded = [
        (
            "${CLAUDE_SKILL_DIR}",
            " There, `${CLAUDE_SKILL_DIR}` is that folder too.",
        ),
        (
            "$ARGUMENTS",
            " There, `$ARGUMENTS` is the arguments that you were handed.",
        ),
        (
            "!`",
            " Where a `!` comes before a command in backticks, run the command and use its output.",
        ),
    ];
    let unexpanded: String = unexpanded
        .iter()
        .filter(|(sign, _)| skill.document.body.contains(sign))
        .map(|(_, line)| *line)
        .collect();
    Ok(format!(
        "---\n{header}---\n\
         Before anything else, read your procedure, `{procedure}`, whole, with the Read tool. If you were handed \
         its full path, use that.\n\
         If you cannot read it, reply `BLOCKED: could not read the procedure` and stop. Never work from a guess.\n\n\
         Then follow it for the request that you were handed. Its relative links start from its own folder.{unexpanded}\n\n\
         Return only your verdict and file paths, with no file contents and no account of your steps:\n\
         - Verdict: {verdict}. If you need an answer from the user, BLOCKED and the question.\n\
         - Files: the path of each file that you {}.\n",
        if role == AgentRole::Judge {
            "cite, with its line"
        } else {
            "wrote or changed"
        }
    ))
}
