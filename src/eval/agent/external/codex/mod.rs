//! Starts Codex with only the trial's skills, in its own sandbox set to our rules.
//!
//! Codex offers no way to replace its shell. Where there are namespaces, it runs whole inside ours, which gives its
//! commands the trial's own `/tmp`.

mod account;
mod config;
mod stream;

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Context;

use super::{CliAdapter, CliOutputReader, CliProgram, CliTurn, shell, tool_server};
use crate::base::config::AgentHomes;
use crate::base::sandbox::{Layer, Sandbox, SandboxProbe};
use crate::eval::agent::TrialDirs;
use crate::model::{CallOptions, ModelId};

pub use account::CodexAccount;

pub struct Codex {
    program: CliProgram,
    model: String,
    effort: Option<String>,
    account: CodexAccount,
}

impl Codex {
    pub fn new(
        program: CliProgram,
        model: &ModelId,
        options: &CallOptions,
    ) -> anyhow::Result<Self> {
        let account = CodexAccount::find(model, options)?;
        Ok(Self {
            program,
            model: model.id.clone(),
            effort: options.effort.clone(),
            account,
        })
    }

    fn command(
        &self,
        dirs: &TrialDirs,
        work: &Path,
        sandbox: &Sandbox,
    ) -> std::io::Result<Command> {
        let own_home = shell::agents_home(dirs);
        let mut access = None;
        // Its sandbox cannot start under Landlock's rules for files, which are all that we have without namespaces.
        if sandbox.has_namespaces() {
            let mut writable = vec![work, dirs.root()];
            writable.extend(self.account.saved_login());
            let with_programs = dirs.programs.added_to(sandbox);
            access = self.program.access(&with_programs, &writable);
        }
        if let Some(access) = &mut access {
            access.layer = Layer::AroundAnother;
            access.network = true;
        }
        let mut command = self.program.command(sandbox, access.as_ref(), &own_home)?;
        command.env("CODEX_HOME", &dirs.config);
        // Codex's own git is outside its sandbox, and would run the filters of a repository in the work dir.
        command.env("GIT_DIR", dirs.root().join("no-repository"));
        Ok(command)
    }
}

impl CliAdapter for Codex {
    fn probe(&self, sandbox: &Sandbox) -> anyhow::Result<()> {
        if sandbox.policy.no_sandbox {
            return Ok(());
        }
        let dirs = TrialDirs::empty()?;
        let probe = SandboxProbe::new(sandbox)?;
        config::write(
            self,
            &dirs,
            &probe.inside,
            sandbox,
            None,
            Default::default(),
        )?;
        let mut command = self.command(&dirs, &probe.inside, sandbox)?;
        command
            .args(["sandbox", "--"])
            .args(&probe.words)
            .current_dir(&probe.inside)
            .stdin(Stdio::null());
        probe.judge(&command.output()?).context(
            "Codex's sandbox does not work here. Inside a container or VM that you can throw away, pass --no-sandbox",
        )
    }

    fn name_only(&self, dirs: &TrialDirs) -> Vec<String> {
        if shows_descriptions() {
            Vec::new()
        } else {
            dirs.skills
                .iter()
                .map(|bundle| bundle.skill.id.clone())
                .collect()
        }
    }

    fn start(&self, turn: &CliTurn) -> anyhow::Result<(Command, String)> {
        let CliTurn {
            dirs,
            sandbox,
            system,
            ..
        } = *turn;
        let mut command = self.command(dirs, &dirs.work, sandbox)?;
        self.account.log_in(&mut command, dirs)?;
        command.arg("exec");
        if turn.is_first() {
            config::write(
                self,
                dirs,
                &dirs.work,
                sandbox,
                system,
                tool_server::servers(dirs, turn.tools)?,
            )?;
        } else {
            command.args(["resume", "--last"]);
        }
        command.args(["--json", "--skip-git-repo-check", "-"]);
        Ok((command, turn.message().to_owned()))
    }

    fn reader(&self) -> Box<dyn CliOutputReader> {
        Box::new(stream::CodexStream::new(&self.model))
    }
}

/// Codex lists skills by name alone, unless the user's own config says otherwise.
pub fn shows_descriptions() -> bool {
    let config = AgentHomes::find()
        .codex
        .and_then(|home| std::fs::read_to_string(home.join("config.toml")).ok());
    config.unwrap_or_default().lines().any(|line| {
        let line: String = line.split_whitespace().collect();
        line.trim_start_matches("features.")
            .starts_with("omit_skill_descriptions=false")
    })
}
