//! What the built-in agent tells the model. None of it names a temp folder, so that every trial of a
//! profile shares one cached prefix.

use std::sync::LazyLock;

use serde_json::json;

use crate::base::text;
use crate::eval::agent::{AgentTask, TrialDirs};
use crate::library::AgentFile;
use crate::model::ToolSpec;

/// Where Claude Code cuts an entry in its list.
const ENTRY_CHARS: usize = 1536;

const ROLE: &str = "You are an assistant working for a user in a project folder. Do what they ask, using tools where you need them; relative paths start at that folder. End with your answer to the user.";

static TOOLS: LazyLock<Vec<ToolSpec>> = LazyLock::new(|| {
    let text = json!({"type": "string"});
    let number = json!({"type": "integer"});
    let tool = |name: &str, description: &str, properties, required: &[&str]| ToolSpec {
        name: name.to_owned(),
        description: description.to_owned(),
        schema: json!({"type": "object", "properties": properties, "required": required}).into(),
    };
    vec![
        tool(
            "Skill",
            "Load a skill's instructions. When a listed skill covers the task, call this first, before you answer. Use only names that are listed.",
            json!({"skill": text, "args": text}),
            &["skill"],
        ),
        tool(
            "Read",
            "Read a text file, or `limit` lines of it from line `offset`.",
            json!({"file_path": text, "offset": number, "limit": number}),
            &["file_path"],
        ),
        tool(
            "Write",
            "Create or replace a file.",
            json!({"file_path": text, "content": text}),
            &["file_path", "content"],
        ),
        tool(
            "Edit",
            "Replace text in a file. `old_string` must occur exactly once, unless `replace_all` is true.",
            json!({"file_path": text, "old_string": text, "new_string": text, "replace_all": {"type": "boolean"}}),
            &["file_path", "old_string", "new_string"],
        ),
        tool(
            "Glob",
            "List the files whose paths match a pattern such as `src/**/*.rs`.",
            json!({"pattern": text, "path": text}),
            &["pattern"],
        ),
        tool(
            "Grep",
            "Search files for a regular expression. `output_mode` is files_with_matches (the default), content or count.",
            json!({"pattern": text, "path": text, "glob": text, "output_mode": text, "-i": {"type": "boolean"}}),
            &["pattern"],
        ),
        tool(
            "Bash",
            "Run a shell command in the project folder.",
            json!({"command": text}),
            &["command"],
        ),
        tool(
            "Agent",
            "Hand a task to a listed agent, which sees only your prompt, and get its report.",
            json!({"subagent_type": text, "prompt": text}),
            &["subagent_type", "prompt"],
        ),
    ]
});

/// About how many bytes every call carries before the skills and the request.
pub fn fixed_bytes() -> usize {
    // For a tool's name and the JSON around its parts.
    const WRAPPING_BYTES: usize = 60;
    let bytes =
        |tool: &ToolSpec| tool.description.len() + tool.schema.to_string().len() + WRAPPING_BYTES;
    ROLE.len() + TOOLS.iter().map(bytes).sum::<usize>()
}

/// Ours, then those that the case scripts.
fn all_tools(task: &AgentTask) -> impl Iterator<Item = ToolSpec> {
    let scripted = task.tools.iter().map(|tool| ToolSpec {
        name: tool.name.clone(),
        description: tool.description.clone(),
        schema: tool.input_schema.clone().into(),
    });
    TOOLS.iter().cloned().chain(scripted)
}

pub fn tools(task: &AgentTask) -> Vec<ToolSpec> {
    all_tools(task)
        .filter(|tool| tool.name != "Agent" || !task.dirs.agents.is_empty())
        .collect()
}

/// A subagent has the tools that its file allows, and cannot hand work on.
pub fn subagent_tools(task: &AgentTask, agent: Option<&AgentFile>) -> Vec<ToolSpec> {
    let list = |key| match agent {
        Some(agent) => agent.document.list(key),
        None => Vec::new(),
    };
    let allowed = list("tools");
    let denied = list("disallowedTools");
    all_tools(task)
        .filter(|tool| tool.name != "Agent")
        .filter(|tool| allowed.is_empty() || is_named_in(&allowed, tool))
        .filter(|tool| !is_named_in(&denied, tool))
        .collect()
}

fn is_named_in(list: &[String], tool: &ToolSpec) -> bool {
    let mut names = list.iter().flat_map(|entry| entry.split([' ', '(']));
    names.any(|name| {
        // A server's name stands for all of its tools.
        let server_prefix = format!("{}__", name.trim_end_matches(['*', '_']));
        name == tool.name || tool.name.starts_with(&server_prefix)
    })
}

/// `role`, then the skills and agents that `tools` can reach, then the memory docs.
pub fn system(
    role: Option<&str>,
    dirs: &TrialDirs,
    tools: &[ToolSpec],
    list_budget: usize,
) -> String {
    let mut system = role.unwrap_or(ROLE).trim().to_owned();
    let entry = |name: &str, description: &str| {
        format!("\n- {name}: {}", text::clip(description, ENTRY_CHARS))
    };
    let skills: String = dirs
        .listing(list_budget)
        .lines
        .iter()
        .map(|line| format!("\n{line}"))
        .collect();
    let agents: String = dirs
        .agents
        .iter()
        .map(|agent| entry(&agent.name, &agent.description))
        .collect();
    for (tool, heading, list) in [
        ("Skill", "skills can be loaded", skills),
        ("Agent", "agents can be given work", agents),
    ] {
        if !list.is_empty() && tools.iter().any(|offered| offered.name == tool) {
            system += &format!("\n\nThese {heading} with the {tool} tool:{list}");
        }
    }
    let memory = dirs.memory_text();
    if !memory.is_empty() {
        system += &format!("\n\n{}", memory.trim_end());
    }
    system
}
