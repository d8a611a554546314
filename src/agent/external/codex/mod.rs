//! Starts Codex with only the trial's skills, in its own sandbox set to our rules.
//!
//! Codex offers no way to replace its shell, and its sandbox cannot start inside ours.

mod config;
mod stream;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;

use anyhow::{Context, bail};

use super::{Cli, Program, Reader, Turn, base_url, credential, shell};
use crate::agent::Stage;
use crate::config::Homes;
use crate::model::{Options, Spec};
use crate::sandbox::{Probe, Sandbox};

const OPENAI: &str = "https://api.openai.com/v1";
const KEY: &str = "CODEX_API_KEY";
const SAVED_LOGIN: &str = "auth.json";

pub struct Codex {
    program: Program,
    model: String,
    effort: Option<String>,
    /// Set where it is not OpenAI's own.
    server: Option<String>,
    login: Login,
}

enum Login {
    Variable(&'static str, String),
    /// What `codex login` saved.
    Saved(PathBuf),
    None,
}

impl Codex {
    pub fn new(program: Program, spec: &Spec, options: &Options) -> anyhow::Result<Self> {
        let server = Some(base_url(spec, options, "/responses")?).filter(|url| url != OPENAI);
        let key = |name| credential(&[name]).map(|(_, key)| Login::Variable(KEY, key));
        // A subscription comes before OPENAI_API_KEY, as in Codex, and goes to no other server.
        let subscription = || {
            let token = credential(&["CODEX_ACCESS_TOKEN"]).map(|(name, token)| Login::Variable(name, token));
            token.or_else(|| Homes::find().codex?.join(SAVED_LOGIN).canonicalize().ok().map(Login::Saved))
        };
        let login = key(KEY).or_else(|| server.is_none().then(subscription)?).or_else(|| key("OPENAI_API_KEY"));
        if login.is_none() && server.is_none() {
            bail!(
                "Codex is not logged in\n\
                 With a subscription, run `codex login` or set CODEX_ACCESS_TOKEN.\n\
                 With an API key, set CODEX_API_KEY."
            );
        }
        let login = login.unwrap_or(Login::None);
        Ok(Self { program, model: spec.id.clone(), effort: options.effort.clone(), server, login })
    }

    fn command(&self, stage: &Stage, sandbox: &Sandbox) -> std::io::Result<Command> {
        let mut command = self.program.command(sandbox, None, &shell::agents_home(stage))?;
        command.env("CODEX_HOME", &stage.config);
        // Codex's own git is unconfined, and would run the filters of a repository in the work dir.
        command.env("GIT_DIR", stage.root().join("no-repository"));
        Ok(command)
    }
}

impl Cli for Codex {
    fn probe(&self, sandbox: &Sandbox) -> anyhow::Result<()> {
        if sandbox.policy().no_sandbox {
            return Ok(());
        }
        let (stage, probe) = (Stage::new(Vec::new(), Rc::new([]), false)?, Probe::new(sandbox)?);
        config::write(self, &stage, probe.work_dir(), sandbox, None)?;
        let (program, args) = probe.command();
        let mut command = self.command(&stage, sandbox)?;
        command.args(["sandbox", "--"]).arg(program).args(args).current_dir(probe.work_dir()).stdin(Stdio::null());
        probe.judge(&command.output()?).context(
            "Codex's sandbox does not work here. Inside a container or VM that you can throw away, pass --no-sandbox",
        )
    }

    fn start(&self, turn: &Turn) -> anyhow::Result<(Command, String)> {
        let Turn { stage, sandbox, system, .. } = *turn;
        let mut command = self.command(stage, sandbox)?;
        match &self.login {
            Login::Variable(name, value) => drop(command.env(name, value)),
            Login::Saved(file) if turn.is_first() => link(file, &stage.config.join(SAVED_LOGIN))?,
            _ => {}
        }
        command.arg("exec");
        if turn.is_first() {
            config::write(self, stage, &stage.work, sandbox, system)?;
        } else {
            command.args(["resume", "--last"]);
        }
        command.args(["--json", "--skip-git-repo-check", "-"]);
        Ok((command, turn.message().to_owned()))
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::new(stream::Stream::new(&self.model))
    }
}

/// A refresh token works once, so a copy that refreshed it would log the user out.
fn link(original: &Path, link: &Path) -> std::io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::symlink(original, link),
        _ => std::fs::hard_link(original, link),
    }
}

/// Codex lists skills by name alone, unless the user's own config says otherwise.
pub fn shows_descriptions() -> bool {
    let config = Homes::find().codex.and_then(|home| std::fs::read_to_string(home.join("config.toml")).ok());
    config.unwrap_or_default().lines().any(|line| {
        let line: String = line.split_whitespace().collect();
        line.trim_start_matches("features.").starts_with("omit_skill_descriptions=false")
    })
}
