//! Writes a trial's `config.toml`, and its agent files in Codex's form.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::{Codex, shows_descriptions};
use crate::base::sandbox::{PathAccess, Sandbox};
use crate::eval::agent::TrialDirs;

/// What `:minimal` covers, or the sandbox mounts anew.
const PROVIDED: [&str; 3] = ["/etc", "/proc", "/sys"];

pub fn write(
    codex: &Codex,
    dirs: &TrialDirs,
    work: &Path,
    sandbox: &Sandbox,
    system: Option<&str>,
    tool_servers: Map<String, Value>,
) -> std::io::Result<()> {
    let sandbox = &dirs.programs.added_to(sandbox);
    let home = dirs.home();
    let skills = dirs.config.join("skills");
    std::fs::create_dir_all(home.join("tmp"))?;
    std::fs::create_dir_all(&skills)?;
    let variables = sandbox.environment(&home).into_iter();
    let variables: Map<_, _> = variables
        .map(|(name, value)| (name.display().to_string(), value.to_string_lossy().into()))
        .collect();
    let mut config = json!({
        "model": codex.model,
        "model_reasoning_effort": codex.effort,
        "developer_instructions": system,
        "approval_policy": "never",
        "web_search": "disabled",
        "check_for_update_on_startup": false,
        "analytics": {"enabled": false},
        // With no marker it does not look above the work dir for skills or settings.
        "project_root_markers": [],
        "project_doc_max_bytes": 0,
        // A case's own `.codex/config.toml` could start servers outside the sandbox.
        "projects": {work.to_string_lossy(): {"trust_level": "untrusted"}},
        "skills": {"bundled": {"enabled": false}},
        "agents": {"enabled": !dirs.agents.is_empty()},
        "allow_login_shell": false,
        "shell_environment_policy": {"inherit": "none", "set": variables},
        "features": {
            "apps": false,
            "plugins": false,
            "hooks": false,
            "image_generation": false,
            "skill_mcp_dependency_install": false,
            // A snapshot would bring back the environment, and with it the key.
            "shell_snapshot": false,
            "unbounded_connection_retries": false,
            "omit_skill_descriptions": shows_descriptions().then_some(false),
            "shell_tool": system.is_none(),
            "view_image": system.is_none(),
        },
    });
    if let Some(provider) = codex.account.provider() {
        config["model_provider"] = "given".into();
        config["model_providers"]["given"] = provider;
    }
    for (name, mut server) in tool_servers {
        server["required"] = true.into();
        server["default_tools_approval_mode"] = "approve".into();
        config["mcp_servers"][name] = server;
    }
    let plugins = dirs.plugins();
    let mut writable = vec![work, &home, &skills];
    if plugins.exists() {
        writable.push(&plugins);
    }
    match codex.program.access(sandbox, &writable) {
        _ if system.is_some() => config["sandbox_mode"] = "read-only".into(),
        None => config["sandbox_mode"] = "danger-full-access".into(),
        Some(access) => {
            config["default_permissions"] = "trial".into();
            config["permissions"]["trial"] = permissions(&access);
            if sandbox.has_namespaces() {
                let files = &mut config["permissions"]["trial"]["filesystem"];
                open_own_tmp(files, dirs, codex.account.saved_login());
                config["shell_environment_policy"]["set"]["TMPDIR"] = "/tmp".into();
            }
        }
    }
    std::fs::write(dirs.config.join("config.toml"), document(&config))?;
    // It reads no AGENTS.md in an untrusted folder, and sends this one in the same message.
    if !dirs.memory.is_empty() {
        std::fs::write(dirs.config.join("AGENTS.md"), dirs.codex_memory_text())?;
    }
    write_agents(dirs)
}

fn write_agents(dirs: &TrialDirs) -> std::io::Result<()> {
    for (index, agent) in dirs.agents.iter().enumerate() {
        let description = if agent.description.is_empty() {
            &agent.name
        } else {
            &agent.description
        };
        let role = json!({
            "name": agent.name,
            "description": description,
            "developer_instructions": dirs.agent_text(agent, &agent.document.body),
        });
        std::fs::write(
            dirs.config.join(format!("agents/{index}.toml")),
            document(&role),
        )?;
    }
    Ok(())
}

fn permissions(access: &PathAccess) -> Value {
    // `.git` stays read-only, as Codex has it: a rule that opened it would follow a link out.
    let mut files = json!({":minimal": "read"});
    for path in &access.readable {
        if !PROVIDED.iter().any(|dir| path.starts_with(dir)) {
            files[&*path.to_string_lossy()] = "read".into();
        }
    }
    for path in &access.writable {
        files[&*path.to_string_lossy()] = "write".into();
    }
    json!({"filesystem": files, "network": {"enabled": access.network}})
}

/// In our namespaces these folders are the trial's own. Codex's files may lie under `/tmp` too, and stay closed.
fn open_own_tmp(files: &mut Value, dirs: &TrialDirs, saved_login: Option<&Path>) {
    files["/tmp"] = "write".into();
    files["/dev/shm"] = "write".into();
    for closed in saved_login.into_iter().chain([dirs.root()]) {
        if closed.starts_with("/tmp") {
            files[&*closed.to_string_lossy()] = "none".into();
        }
    }
}

fn document(table: &Value) -> String {
    entries(table).join("\n") + "\n"
}

/// TOML has no null, so such an entry is left out.
fn entries(table: &Value) -> Vec<String> {
    let mut entries = Vec::new();
    for (key, value) in table.as_object().into_iter().flatten() {
        if !value.is_null() {
            let quoted_key = inline(&key.as_str().into());
            entries.push(format!("{quoted_key} = {}", inline(value)));
        }
    }
    entries
}

/// Apart from tables and one control character, JSON's spelling is TOML's.
fn inline(value: &Value) -> String {
    match value {
        Value::Object(_) => format!("{{{}}}", entries(value).join(", ")),
        _ => value.to_string().replace('\x7f', "\\u007f"),
    }
}
