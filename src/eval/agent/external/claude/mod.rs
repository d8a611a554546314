//! Starts Claude Code with only the trial's skills, and with our sandbox as its shell.

mod account;
mod calls;
mod stream;
mod text;

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::ensure;
use regex::Regex;
use serde_json::json;

use super::{CliAdapter, CliOutputReader, CliProgram, CliTurn, shell, tool_server};
use crate::eval::agent::TrialDirs;
use crate::eval::agent::skill_text::list_budget;
use crate::library::SKILL_FILE;
use crate::model::{CallOptions, ModelId};

pub use account::uses_subscription;

const ALIASES: [&str; 7] = [
    "default", "best", "fable", "opus", "opusplan", "sonnet", "haiku",
];

const SWITCHES: [&str; 7] = [
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_NO_MODEL_FALLBACK",
    "CLAUDE_CODE_SUBAGENT_MODEL_FORCE",
    "DISABLE_AUTOUPDATER",
    "DISABLE_TELEMETRY",
];

/// All of a trial runs on the model under test, at its price.
const MODELS: [&str; 4] = [
    "CLAUDE_CODE_SUBAGENT_MODEL",
    "ANTHROPIC_DEFAULT_OPUS_MODEL",
    "ANTHROPIC_DEFAULT_SONNET_MODEL",
    "ANTHROPIC_DEFAULT_HAIKU_MODEL",
];

pub struct ClaudeCode {
    program: CliProgram,
    model: String,
    effort: Option<String>,
    list_budget: usize,
    variables: Vec<(&'static str, String)>,
}

impl ClaudeCode {
    pub fn new(
        program: CliProgram,
        model: &ModelId,
        options: &CallOptions,
        has_budget: bool,
    ) -> anyhow::Result<Self> {
        ensure!(
            !ALIASES.contains(&model.id.trim_end_matches("[1m]")),
            "`{}` is an alias, and a verdict is about one model: give its full id, such as anthropic/claude-opus-5-5",
            model.id
        );
        if let Some(effort) = &options.effort {
            account::check_effort(&model.id, effort)?;
        }
        let mut variables = account::variables(model, options)?;
        variables.push(("CLAUDE_CODE_MAX_RETRIES", "2".to_owned()));
        // A budget can be kept only if a call's worst case is known.
        if options.max_tokens_given || has_budget {
            variables.push((
                "CLAUDE_CODE_MAX_OUTPUT_TOKENS",
                options.max_tokens.to_string(),
            ));
        }
        variables.extend(SWITCHES.map(|name| (name, "1".to_owned())));
        variables.extend(MODELS.map(|name| (name, model.id.clone())));
        Ok(Self {
            program,
            model: model.id.clone(),
            effort: options.effort.clone(),
            list_budget: list_budget(model),
            variables,
        })
    }

    /// The command for a judge or a drafter, whose prompt replaces Claude Code's own.
    fn without_tools(&self, turn: &CliTurn, system: &str) -> anyhow::Result<Command> {
        let file = turn.dirs.config.join("system-prompt.md");
        std::fs::write(&file, system)?;
        let own_home = shell::agents_home(turn.dirs);
        let mut command = self.program.command(turn.sandbox, None, &own_home)?;
        // Otherwise an `@path` in the answer being judged would attach that file.
        command.env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
        command.args(["--tools", "", "--disable-slash-commands"]);
        command.arg("--system-prompt-file").arg(file);
        Ok(command)
    }

    /// The command for a trial.
    fn with_tools(&self, turn: &CliTurn) -> anyhow::Result<Command> {
        let dirs = turn.dirs;
        let home = dirs.home();
        let own_home = shell::agents_home(dirs);
        let skills = dirs.config.join("skills");
        let snapshots = dirs.config.join("shell-snapshots");
        let plugins = dirs.plugins();
        for dir in [&skills, &plugins, &snapshots] {
            std::fs::create_dir_all(dir)?;
        }
        let sandbox = &dirs.programs.added_to(turn.sandbox);
        let inner = self
            .program
            .access(sandbox, &[&dirs.work, &home, &skills, &plugins, &snapshots]);
        let script = shell::write(dirs, sandbox, inner.as_ref())?;

        // Its file tools and its git run outside that shell. Seatbelt cannot be nested; Landlock can.
        let mut outer = None;
        if cfg!(target_os = "linux") {
            outer = self
                .program
                .access(sandbox, &[&dirs.work, &home, &dirs.config, &own_home]);
        }
        if let Some(access) = &mut outer {
            access.readable.push(script.clone());
            access.network = true;
        }
        // The calls that it makes by itself are not the model's, so they reach no scripted program.
        let mut command = self
            .program
            .command(turn.sandbox, outer.as_ref(), &own_home)?;
        if cfg!(unix) {
            command
                .env("CLAUDE_CODE_SHELL", &script)
                .env("SHELL", &script);
        }
        command.env("CLAUDE_CODE_TMPDIR", home.join("tmp"));
        if let Some(folder) = dirs.programs.folder() {
            // It gives each command its own PATH in place of the shell's, and then runs this file.
            let file = dirs.config.join("programs.sh");
            let folder = shlex::try_quote(&folder.to_string_lossy())?.into_owned();
            std::fs::write(&file, format!("export PATH={folder}:\"$PATH\"\n"))?;
            command.env("CLAUDE_ENV_FILE", file);
        }
        // To its file tools, `~` is its own home.
        let installed = dirs.install_skills_in(&own_home)?;
        command
            .arg("--add-dir")
            .args([&skills, &plugins, &home, &installed]);
        if sandbox.has_namespaces() {
            command.arg("/tmp");
        }
        let agent = if dirs.agents.is_empty() { "" } else { ",Agent" };
        command
            .arg("--tools")
            .arg(format!("Skill,Read,Write,Edit,Glob,Grep,Bash{agent}"));
        let servers = tool_server::servers(dirs, turn.tools)?;
        let allowed: String = servers
            .keys()
            .map(|server| format!(",mcp__{server}"))
            .collect();
        command
            .args(["--permission-mode", "acceptEdits", "--allowedTools"])
            .arg(format!("Skill,Bash,Agent{allowed}"));
        if !servers.is_empty() {
            command
                .arg("--mcp-config")
                .arg(json!({"mcpServers": servers}).to_string());
        }
        Ok(command)
    }
}

impl CliAdapter for ClaudeCode {
    fn name_only(&self, dirs: &TrialDirs) -> Vec<String> {
        dirs.listing(self.list_budget).name_only
    }

    fn start(&self, turn: &CliTurn) -> anyhow::Result<(Command, String)> {
        let dirs = turn.dirs;
        if turn.is_first() {
            configure(dirs)?;
        }
        let mut command = match turn.system {
            None => self.with_tools(turn)?,
            Some(system) => self.without_tools(turn, system)?,
        };
        command
            .envs(self.variables.iter().cloned())
            .env("CLAUDE_CONFIG_DIR", &dirs.config);
        load_memory(&mut command, dirs);
        command.args([
            "-p",
            "--output-format",
            "stream-json",
            "--verbose",
            "--include-partial-messages",
        ]);
        command.args(["--setting-sources", "user", "--strict-mcp-config"]);
        command
            .arg(format!("--model={}", self.model))
            .arg(format!("--max-turns={}", turn.turns_left));
        if let Some(effort) = &self.effort {
            command.arg(format!("--effort={effort}"));
        }
        if !turn.is_first() {
            command.arg("--continue");
        }
        // A leading slash would run one of the CLI's commands, or load a skill with no event.
        let guard = if turn.message().trim_start().starts_with('/') {
            "Request: "
        } else {
            ""
        };
        Ok((command, format!("{guard}{}", turn.message())))
    }

    fn reader(&self) -> Box<dyn CliOutputReader> {
        Box::new(stream::ClaudeStream::new(&self.model))
    }
}

/// The work dir is named as an added folder. That loads its docs as a project's, and none of its settings.
fn load_memory(command: &mut Command, dirs: &TrialDirs) {
    if dirs.memory.is_empty() {
        command.env("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1");
    } else if dirs.has_project_docs() {
        command.env("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1");
        command.arg("--add-dir").arg(&dirs.work);
    }
}

fn configure(dirs: &TrialDirs) -> anyhow::Result<()> {
    let settings = json!({
        "disableBundledSkills": true,
        "skillOverrides": {"plugin-authoring": "off"},
        // A skill's own hooks would run outside its shell.
        "disableAllHooks": true,
        "permissions": {"deny": own_files_closed(dirs)},
        "claudeMdExcludes": dirs.foreign_docs(),
    });
    let users_memory = dirs.users_memory_text();
    if !users_memory.is_empty() {
        std::fs::write(dirs.config.join("CLAUDE.md"), users_memory)?;
    }
    std::fs::write(dirs.config.join("settings.json"), settings.to_string())?;
    for bundle in &dirs.skills {
        disable_keys(&dirs.skill_dir(&bundle.skill).join(SKILL_FILE))?;
    }
    if let Ok(agents) = dirs.config.join("agents").read_dir() {
        for agent in agents.flatten() {
            disable_keys(&agent.path())?;
        }
    }
    Ok(())
}

/// The file tools may use the trial's `/tmp`, under which Claude Code's own files may lie too.
fn own_files_closed(dirs: &TrialDirs) -> Vec<String> {
    // In a rule, an absolute path begins with two slashes.
    let config = dirs.config.display();
    let own_home = shell::agents_home(dirs);
    let own_home = own_home.display();
    vec![
        format!("Edit(/{config}/*.json)"),
        format!("Edit(/{config}/agents/**)"),
        format!("Edit(/{config}/plugins/*.json)"),
        format!("Edit(/{own_home}/*.json)"),
        format!("Edit(/{own_home}/.gitconfig)"),
        format!("Read(/{own_home}/*.json)"),
    ]
}

/// Renames, in the staged copy, the keys that would widen the file tools or pick another model.
fn disable_keys(file: &Path) -> anyhow::Result<()> {
    static KEYS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^["']?(allowed-tools|permissionMode|mcpServers|model)["']?[ \t]*:"#)
            .expect("a valid pattern")
    });
    let source = std::fs::read_to_string(file)?;
    if source.starts_with("---")
        && let Some(end) = source.find("\n---")
    {
        let (frontmatter, body) = source.split_at(end);
        std::fs::write(
            file,
            KEYS.replace_all(frontmatter, "unused-$1:").into_owned() + body,
        )?;
    }
    Ok(())
}
