//! Finds an agent's program, its version, and the files that it needs to start.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};

use super::CliKind;
use crate::base::sandbox::{self, Layer, PathAccess, Sandbox, SandboxPolicy};
use crate::base::text;

const LONGEST_START: Duration = Duration::from_secs(30);

thread_local! {
    /// A run asks for the same program several times, and each asking starts it.
    static FOUND: RefCell<Option<(CliKind, Result<CliProgram, String>)>> = const { RefCell::new(None) };
}

#[derive(Clone)]
pub struct CliProgram {
    path: PathBuf,
    args: Vec<OsString>,
    pub version: String,
    /// What a sandbox must let it read.
    pub files: Vec<PathBuf>,
}

impl CliProgram {
    pub fn find(kind: &CliKind, timeout: Duration) -> anyhow::Result<Self> {
        FOUND.with_borrow_mut(|found| {
            found.take_if(|(known, _)| known != kind);
            let (_, program) = found.get_or_insert_with(|| {
                let program = match kind {
                    CliKind::ClaudeCode => {
                        Self::installed("claude", "@anthropic-ai/claude-code", timeout)
                    }
                    CliKind::Codex => Self::installed("codex", "@openai/codex", timeout),
                    CliKind::Command(line) => Self::given(line),
                };
                (
                    kind.clone(),
                    program.map_err(|error| format!("--agent {kind}: {error:#}")),
                )
            });
            program.clone().map_err(anyhow::Error::msg)
        })
    }

    /// It needs the file behind `path`, and the package that it is part of.
    fn at(path: PathBuf) -> Self {
        let file = path.canonicalize().unwrap_or_else(|_| path.clone());
        let packages = file
            .ancestors()
            .filter(|dir| dir.ends_with("node_modules"))
            .last();
        let bundle = file
            .ancestors()
            .skip(1)
            .take(2)
            .find(|dir| dir.join("codex-resources").is_dir());
        let beside = Some(file.with_file_name("node_modules")).filter(|dir| dir.is_dir());
        let files = packages
            .into_iter()
            .chain(bundle)
            .map(PathBuf::from)
            .chain(beside)
            .chain([file.clone()])
            .collect();
        Self {
            path,
            args: Vec::new(),
            version: String::new(),
            files,
        }
    }

    fn installed(name: &str, package: &str, timeout: Duration) -> anyhow::Result<Self> {
        let Ok(path) = which::which(name) else {
            bail!("`{name}` is not on PATH\nInstall it with: npm install -g {package}");
        };
        let mut program = Self::at(std::path::absolute(path)?);
        let limit = timeout.clamp(Duration::from_secs(5), LONGEST_START);
        program.version = program
            .ask_version(limit)
            .with_context(|| format!("`{name} --version` failed"))?;
        Ok(program)
    }

    /// Trials run in other folders, so each word that names a file here is made absolute.
    fn given(line: &str) -> anyhow::Result<Self> {
        let words = shlex::split(line).context("--agent-command has an unclosed quote")?;
        let (name, args) = words.split_first().context("--agent-command is empty")?;
        let path = which::which(name)
            .ok()
            .with_context(|| format!("`{name}` is not a program that can be run"))?;
        let mut program = Self::at(std::path::absolute(path)?);
        let mut scripts = vec![program.path.clone()];
        for word in args {
            let file = Path::new(word)
                .canonicalize()
                .ok()
                .filter(|path| path.is_file());
            program
                .args
                .push(file.clone().map_or_else(|| word.into(), OsString::from));
            scripts.extend(file);
        }
        // An edit to the script is a new agent, whose old trials must not be reused.
        let stamps: Vec<_> = scripts
            .iter()
            .flat_map(|file| file.metadata())
            .map(|meta| (meta.len(), meta.modified().ok()))
            .collect();
        program.version = text::digest(format!("{line}{stamps:?}"))[..12].to_owned();
        program.files.extend(scripts);
        Ok(program)
    }

    fn ask_version(&self, limit: Duration) -> anyhow::Result<String> {
        let (home, mut output) = (tempfile::tempdir()?, tempfile::tempfile()?);
        let sandbox = Sandbox::unprobed(SandboxPolicy::default())?;
        let mut command = self.command(&sandbox, None, home.path())?;
        command
            .arg("--version")
            .current_dir(&home)
            .stdin(Stdio::null());
        let mut child = command
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?)
            .spawn()?;
        let started = Instant::now();
        while child.try_wait()?.is_none() {
            if started.elapsed() > limit {
                sandbox::end(child.id());
                child.wait()?;
                bail!("it hangs: no answer in {} s", limit.as_secs());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        let mut said = Vec::new();
        output.rewind()?;
        output.take(4096).read_to_end(&mut said)?;
        let said = String::from_utf8_lossy(&said);
        ensure!(
            child.wait()?.success(),
            "{}",
            text::clip(&text::one_line(&said), 300)
        );
        let is_number =
            |word: &&str| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.');
        Ok(said
            .split_whitespace()
            .find(is_number)
            .unwrap_or("unknown")
            .to_owned())
    }

    /// The program under a supervisor, with a scratch home and the user's way to the network.
    pub fn command(
        &self,
        sandbox: &Sandbox,
        access: Option<&PathAccess>,
        home: &Path,
    ) -> std::io::Result<Command> {
        let access = access
            .map(|access| sandbox.in_trial(access.clone(), home))
            .transpose()?;
        let mut command = sandbox.command(self.path.as_os_str(), access.as_ref(), home)?;
        command
            .args(&self.args)
            .envs(sandbox::network_environment());
        Ok(command)
    }

    /// What the trial's shell may touch, and this program's own files.
    pub fn access(&self, sandbox: &Sandbox, writable: &[&Path]) -> Option<PathAccess> {
        let mut access = sandbox.access(writable)?;
        access.readable.extend(self.files.iter().cloned());
        access.layer = Layer::Outer;
        Some(access)
    }
}
