//! Finds an agent's program, its version, and the files that it needs to start.

use std::cell::RefCell;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use reqwest::Url;

use super::CliKind;
use crate::base::config::variable;
use crate::base::sandbox::{self, Layer, PathAccess, Sandbox, SandboxPolicy};
use crate::base::text;
use crate::model::is_loopback;

const SHORTEST_START: Duration = Duration::from_secs(5);
const LONGEST_START: Duration = Duration::from_secs(30);
const LONGEST_ANSWER_BYTES: u64 = 32 << 20;
const POLL: Duration = Duration::from_millis(5);
const QUOTED_CHARS: usize = 300;
const NO_PROXY: [&str; 2] = ["NO_PROXY", "no_proxy"];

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
    /// The hosts that it must reach without the user's proxy, where those are more than the user named.
    no_proxy: Option<String>,
}

impl CliProgram {
    pub fn find(kind: &CliKind, timeout: Duration) -> anyhow::Result<Self> {
        FOUND.with_borrow_mut(|found| {
            found.take_if(|(known, _)| known != kind);
            let (_, program) = found.get_or_insert_with(|| {
                let program = Self::look_up(kind, timeout)
                    .map_err(|error| format!("--agent {kind}: {error:#}"));
                (kind.clone(), program)
            });
            program.clone().map_err(anyhow::Error::msg)
        })
    }

    fn look_up(kind: &CliKind, timeout: Duration) -> anyhow::Result<Self> {
        match kind {
            CliKind::ClaudeCode => Self::installed("claude", "@anthropic-ai/claude-code", timeout),
            CliKind::Codex => Self::installed("codex", "@openai/codex", timeout),
            CliKind::Command(line) => Self::given(line),
        }
    }

    fn at(path: PathBuf) -> Self {
        let files = files_needed_by(&path);
        Self {
            path,
            args: Vec::new(),
            version: String::new(),
            files,
            no_proxy: None,
        }
    }

    fn installed(name: &str, package: &str, timeout: Duration) -> anyhow::Result<Self> {
        let Ok(path) = which::which(name) else {
            bail!("`{name}` is not on PATH\nInstall it with: npm install -g {package}");
        };
        let mut program = Self::at(std::path::absolute(path)?);
        let said = program
            .ask(&["--version"], timeout)
            .with_context(|| format!("`{name} --version` failed"))?;
        let is_number =
            |word: &&str| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.');
        let number = said.split_whitespace().find(is_number);
        program.version = number.unwrap_or("unknown").to_owned();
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
            match Path::new(word).canonicalize() {
                Ok(file) if file.is_file() => {
                    program.args.push(file.clone().into());
                    scripts.push(file);
                }
                _ => program.args.push(word.into()),
            }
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

    /// What it prints when it is run with `args` in an empty home.
    pub fn ask(&self, args: &[&str], timeout: Duration) -> anyhow::Result<String> {
        let limit = timeout.clamp(SHORTEST_START, LONGEST_START);
        let home = tempfile::tempdir()?;
        let stdout = tempfile::tempfile()?;
        let stderr = tempfile::tempfile()?;
        let sandbox = Sandbox::unprobed(SandboxPolicy::default())?;
        let mut child = self
            .command(&sandbox, None, home.path())?
            .args(args)
            .current_dir(&home)
            .stdin(Stdio::null())
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?)
            .spawn()?;
        let started = Instant::now();
        while child.try_wait()?.is_none() {
            if started.elapsed() > limit {
                sandbox::end(child.id());
                child.wait()?;
                bail!("it hangs: no answer in {} s", limit.as_secs());
            }
            std::thread::sleep(POLL);
        }
        let said = read_back(stdout)?;
        if !child.wait()?.success() {
            let complaint = said + &read_back(stderr)?;
            bail!("{}", text::clip(&text::one_line(&complaint), QUOTED_CHARS));
        }
        Ok(said)
    }

    /// The CLIs would send even a loopback address to the user's proxy, and the key with it.
    pub fn keep_loopback_off_proxies(&mut self, url: &Url) {
        if !is_loopback(url) {
            return;
        }
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let mut hosts = Vec::from_iter(NO_PROXY.into_iter().filter_map(variable));
        // A star means every host only where it stands alone.
        if !hosts.iter().any(|given| given.trim() == "*") {
            hosts.push(host.to_owned());
            self.no_proxy = Some(hosts.join(","));
        }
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
        if let Some(hosts) = &self.no_proxy {
            command.envs(NO_PROXY.map(|name| (name, hosts)));
        }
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

/// The file behind `program`, and the package that it is part of.
fn files_needed_by(program: &Path) -> Vec<PathBuf> {
    let file = program
        .canonicalize()
        .unwrap_or_else(|_| program.to_owned());
    let mut files = Vec::new();

    let package_folders = file.ancestors().filter(|dir| dir.ends_with("node_modules"));
    if let Some(outermost) = package_folders.last() {
        files.push(outermost.to_owned());
    }
    let mut nearest_folders = file.ancestors().skip(1).take(2);
    if let Some(bundle) = nearest_folders.find(|dir| dir.join("codex-resources").is_dir()) {
        files.push(bundle.to_owned());
    }
    let packages_beside = file.with_file_name("node_modules");
    if packages_beside.is_dir() {
        files.push(packages_beside);
    }
    files.push(file);
    files
}

fn read_back(mut file: File) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(LONGEST_ANSWER_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
