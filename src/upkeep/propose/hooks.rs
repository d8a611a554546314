//! Registers the hooks in a Claude Code settings file, keeping all else in it.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::claude_settings::ClaudeSettingsFile;
use crate::base::text::Diagnostic;
use crate::hooks::Hook;
use crate::hooks::guard::RULES_DIR;
use crate::upkeep::change::Proposal;

const EXAMPLE_RULE: &str = include_str!("../../../examples/guard/test-cases.yaml");
const TIMEOUT_SECONDS: u32 = 30;

pub struct HookInstall {
    /// Empty if all three hooks are there already.
    pub proposal: Proposal,
    /// The file says `disableAllHooks`, which is the user's to change.
    pub disabled: bool,
}

/// `program` is how a shell is to call skillsift.
pub fn install(root: &Path, name: &str, program: &str) -> Result<HookInstall> {
    let file = root.join(name);
    let mut settings = ClaudeSettingsFile::read(root, name)?;
    for hook in Hook::ALL {
        let groups = groups_for(&mut settings.json, hook).ok_or_else(|| {
            let event = hook.event();
            let message = format!("`hooks.{event}` cannot be added to this file");
            let fix = format!(r#"give it the shape {{"hooks": {{"{event}": […]}}}}"#);
            Diagnostic::new(&file, message).fix(fix)
        })?;
        let mut handlers = groups
            .iter()
            .flat_map(|group| group["hooks"].as_array())
            .flatten();
        if !handlers.any(|handler| is_ours(handler, hook)) {
            let command = format!("{program} hook {}", hook.command());
            let handlers =
                json!([{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]);
            groups.push(match hook.matcher() {
                Some(matcher) => json!({"matcher": matcher, "hooks": handlers}),
                None => json!({"hooks": handlers}),
            });
        }
    }
    let mut proposal = Proposal::new("Install the guard, the procedure gate and the stop check");
    settings.write(&mut proposal)?;
    Ok(HookInstall {
        proposal,
        disabled: settings.json["disableAllHooks"] == true,
    })
}

/// Empty if the workspace has a rule of that name.
pub fn example_rule(workspace: &Path) -> Result<Proposal> {
    let name = format!("{RULES_DIR}/test-cases.yaml");
    let mut proposal = Proposal::new("Add the example guard rule");
    if !workspace.join(&name).exists() {
        proposal.create(workspace, name, EXAMPLE_RULE)?;
    }
    Ok(proposal)
}

fn groups_for(settings: &mut Value, hook: Hook) -> Option<&mut Vec<Value>> {
    let hooks = settings
        .as_object_mut()?
        .entry("hooks")
        .or_insert(json!({}));
    hooks
        .as_object_mut()?
        .entry(hook.event())
        .or_insert(json!([]))
        .as_array_mut()
}

/// Whatever path it is called by, and whether in shell form or with `args`.
fn is_ours(handler: &Value, hook: Hook) -> bool {
    let args = handler["args"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let words: Vec<_> = handler["command"]
        .as_str()
        .unwrap_or_default()
        .split_whitespace()
        .chain(args)
        .collect();
    words
        .windows(3)
        .any(|call| call[0].contains("skillsift") && call[1..] == ["hook", hook.command()])
}
