//! Other tools' assertions about which tools the agent called.

use std::path::Path;

use super::fairness::UnscoredReason;
use super::fields::{fields, filled};
use super::suite::SuiteImport;
use crate::base::text::Diagnostic;
use crate::base::text::yaml::YamlNode;
use crate::library::cases::{Case, Check, CheckKind, CheckPattern};

/// What a `skill-invocation` grader asks for.
pub struct SkillInvocation<'a> {
    pub required: Vec<&'a str>,
    pub forbidden: Vec<&'a str>,
}

impl<'a> SkillInvocation<'a> {
    pub fn of(grader: &'a YamlNode) -> Self {
        let skills = |names| -> Vec<&'a str> {
            fields(grader, names)
                .flat_map(YamlNode::items)
                .filter_map(filled)
                .collect()
        };
        Self {
            required: skills(&["required", "requiredskills"]),
            forbidden: skills(&["disallowed", "forbiddenskills"]),
        }
    }
}

/// Vally's `tool-calls` and `shell-command-invoked`. Only the shell is the same tool there and here.
pub fn add_commands(
    import: &mut SuiteImport,
    path: &Path,
    grader: &YamlNode,
    case: &mut Case,
) -> Result<(), Diagnostic> {
    for (key, wanted) in [("required", true), ("disallowed", false)] {
        for call in grader.get(key).into_iter().flat_map(YamlNode::items) {
            let pattern = |node: Option<&YamlNode>| {
                node.and_then(filled)
                    .map(|source| CheckPattern::read(source, |why| call.problem(path, why)))
                    .transpose()
            };
            let is_shell =
                pattern(call.get("name"))?.is_none_or(|name| name.is_match("bash") == Ok(true));
            // An anchor means the edge of the command there, and of the call's JSON here.
            let command = pattern(call.get("command"))?
                .filter(|it| !it.as_str().replace("[^", "").contains(['^', '$']));
            if is_shell && command.is_some() {
                add(import, case, "Bash", wanted, command, 1.0);
            } else {
                let assertion = format!("{key} call {}", call.to_json());
                case.show_only(&assertion, "there is no such check here");
                let what = "checks of calls other than commands";
                import.drop_field(call.problem(path, ""), what.to_owned());
            }
        }
    }
    Ok(())
}

/// Adds a check that `tool` was called or not, unless only the side with the skill would know of such a call.
pub fn add(
    import: &mut SuiteImport,
    case: &mut Case,
    tool: &str,
    wanted: bool,
    with: Option<CheckPattern>,
    weight: f64,
) {
    let is_scripted = case.tools.iter().any(|scripted| scripted.name == tool);
    let reason = match &with {
        _ if is_scripted => None,
        _ if super::fairness::is_mcp_tool(tool) => Some(UnscoredReason::MissingTool),
        Some(_) if wanted && ["Agent", "Task", "Workflow", "SlashCommand"].contains(&tool) => {
            Some(UnscoredReason::HandOff)
        }
        Some(with) if wanted && import.vocabulary.has_file_matching(with) => {
            Some(UnscoredReason::OwnFile)
        }
        _ => None,
    };
    // A tool that must not be called is not needed.
    if wanted && reason == Some(UnscoredReason::MissingTool) {
        import.suite.needs.push(tool.to_owned());
    }
    let test = if wanted {
        CheckKind::ToolCalled(tool.to_owned())
    } else {
        CheckKind::ToolNotCalled(tool.to_owned())
    };
    import.add_check(
        case,
        Check {
            with,
            weight,
            ..test.into()
        },
        reason,
    );
}
