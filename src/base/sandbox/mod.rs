//! Runs a command that can touch only its trial, and leaves no process behind.
//!
//! Every command runs under a supervisor, a second copy of this binary, which
//! confines it and ends whatever it started.

mod access;
mod capture;
mod inventory;
#[cfg(target_os = "linux")]
mod linux;
pub mod missing_tool;
mod probe;
mod process;
mod scratch;
#[cfg(target_os = "macos")]
mod seatbelt;
#[cfg(unix)]
mod signals;
mod software;
#[cfg(unix)]
mod supervisor;
mod toolchains;

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Context;

pub use access::{Layer, PathAccess, tmp_beside};
pub use capture::OutputCapture;
pub use probe::SandboxProbe;
pub use process::{SupervisedProcess, end};
pub use scratch::{ScratchDir, remove_tree};
use toolchains::Toolchains;
pub use toolchains::network_environment;

/// The first arguments by which this binary starts itself in another role.
const SUPERVISOR: &str = "__supervisor";
const PROBE: &str = "__probe";
/// Begins the supervisor's own errors, to tell them from the command's.
const SUPERVISOR_FAILED: &str = "skillsift could not start the command: ";
/// A shell's exit code for a command that it cannot run.
const CANNOT_RUN: i32 = 126;

/// Plays the supervisor or the probe, if this process was started as one.
pub fn serve() -> Option<ExitCode> {
    let mut args = std::env::args_os().skip(1);
    match args.next()?.to_str()? {
        #[cfg(unix)]
        SUPERVISOR => Some(supervisor::serve(args)),
        PROBE => Some(probe::serve(args)),
        _ => None,
    }
}

/// The protections that a person has lifted.
#[derive(Debug, Clone, Copy, Default)]
pub struct SandboxPolicy {
    pub no_sandbox: bool,
    pub allow_network: bool,
}

impl SandboxPolicy {
    pub fn has_network(self) -> bool {
        self.no_sandbox || self.allow_network
    }
}

/// One shell command of a trial.
pub struct ShellJob<'a> {
    pub command: &'a str,
    pub work_dir: &'a Path,
    /// The trial's scratch folder, for `HOME`. Its `/tmp` is kept beside it.
    pub home: &'a Path,
    /// Writable besides `work_dir` and `home`.
    pub writable: &'a [&'a Path],
    pub timeout: Duration,
}

#[derive(Debug)]
pub struct ShellOutput {
    /// `None` if the command was stopped at a limit.
    pub code: Option<i32>,
    /// Both streams, with the middle cut out if they are long.
    pub text: String,
    pub timed_out: bool,
}

#[derive(Clone)]
pub struct Sandbox {
    pub policy: SandboxPolicy,
    exe: PathBuf,
    toolchains: Arc<Toolchains>,
}

impl Sandbox {
    /// Refuses unless a probe is seen to be confined, or the policy waives that.
    pub fn open(policy: SandboxPolicy) -> anyhow::Result<Self> {
        let sandbox = Self::unprobed(policy)?;
        sandbox.probe()?;
        Ok(sandbox)
    }

    /// For a caller that runs no skill's command before it calls [`Self::probe`].
    pub fn unprobed(policy: SandboxPolicy) -> anyhow::Result<Self> {
        let exe = std::env::current_exe().context("cannot find skillsift's own binary")?;
        Ok(Self {
            policy,
            exe,
            toolchains: Arc::new(Toolchains::find()),
        })
    }

    pub fn probe(&self) -> anyhow::Result<()> {
        if self.policy.no_sandbox || self.has_namespaces() {
            return Ok(());
        }
        SandboxProbe::new(self)
            .and_then(|probe| probe.run(self, None))
            .map_err(|why| {
                anyhow::anyhow!(
                    "no sandbox is available for the skills' commands: {why:#}\n\
                 It needs Linux 5.13 or later with Landlock on, or macOS. Inside a\n\
                 container or VM that you can throw away, pass --no-sandbox."
                )
            })
    }

    /// The same sandbox, with the programs in `folder` first on `PATH`. Commands cannot change them.
    pub fn with_programs_in(&self, folder: &Path) -> Self {
        Self {
            toolchains: Arc::new(self.toolchains.with_programs_in(folder)),
            ..self.clone()
        }
    }

    /// Whether commands get namespaces, and with them their own `/tmp`, `/dev/shm`, loopback and terminals.
    pub fn has_namespaces(&self) -> bool {
        static CONFINES: OnceLock<bool> = OnceLock::new();
        if self.policy.no_sandbox || !cfg!(target_os = "linux") {
            return false;
        }
        *CONFINES.get_or_init(|| {
            let probed = SandboxProbe::new(self)
                .and_then(|probe| probe.run(self, Some(tmp_beside(&probe.inside))));
            if let Err(why) = &probed {
                tracing::debug!("the sandbox has no namespaces: {why:#}");
            }
            probed.is_ok()
        })
    }

    /// What a command may not do here that it may on an ordinary machine, each as the end of "it cannot".
    pub fn forbidden(&self) -> Vec<&'static str> {
        if self.policy.no_sandbox {
            return Vec::new();
        }
        let mut forbidden = vec![
            "write outside its project folder and a scratch home, so it cannot install system packages",
            "read the user's own files, settings or keys",
            "leave a process running for a later command",
        ];
        if !self.policy.allow_network {
            forbidden.push("reach the network");
        }
        if !self.has_namespaces() {
            forbidden.push(
                "use /tmp, /dev/shm (which Python's multiprocessing needs) or a pseudo-terminal",
            );
            if !self.policy.allow_network {
                forbidden.push("listen on or connect to localhost");
            }
        }
        forbidden
    }

    /// The names of the programs and packages that commands can find.
    pub fn installed_names(&self) -> HashSet<String> {
        inventory::installed_names(&self.toolchains.search_path(self.policy))
    }

    /// What a command that writes in these folders may touch. `None` is everything.
    pub fn access(&self, writable: &[&Path]) -> Option<PathAccess> {
        if self.policy.no_sandbox {
            return None;
        }
        let software = &self.toolchains.software;
        let mut readable = software.readable.clone();
        readable.push(self.exe.clone());
        Some(PathAccess {
            readable,
            writable: writable.iter().map(PathBuf::from).collect(),
            linked: software.linked.clone(),
            network: self.policy.allow_network,
            layer: Layer::Only,
            own_tmp: None,
        })
    }

    /// Moves `access` into the namespaces of the trial that has this `home`, where the system allows them.
    pub fn in_trial(&self, mut access: PathAccess, home: &Path) -> io::Result<PathAccess> {
        if self.has_namespaces() {
            let tmp = tmp_beside(home);
            std::fs::create_dir_all(&tmp)?;
            // An inner layer finds it at this path.
            access.writable.push(tmp.clone());
            access.own_tmp = Some(tmp);
        }
        Ok(access)
    }

    /// The whole environment of a trial's shell. It is built up, so it holds no key.
    pub fn environment(&self, home: &Path) -> Vec<(OsString, OsString)> {
        self.toolchains.environment(home, self.policy)
    }

    /// The shell that commands are given to, after `-c`.
    pub fn shell(&self) -> &Path {
        &self.toolchains.shell
    }

    /// The words that start `program` under a supervisor.
    pub fn words(&self, program: &OsStr, access: Option<&PathAccess>) -> io::Result<Vec<OsString>> {
        if !cfg!(unix) {
            return Ok(vec![program.into()]);
        }
        let access = serde_json::to_string(&access)?;
        Ok(vec![
            self.exe.clone().into(),
            SUPERVISOR.into(),
            access.into(),
            program.into(),
        ])
    }

    /// A command for [`SupervisedProcess::spawn`], with the environment of a trial's shell.
    pub fn command(
        &self,
        program: &OsStr,
        access: Option<&PathAccess>,
        home: &Path,
    ) -> io::Result<Command> {
        std::fs::create_dir_all(home.join(toolchains::TEMP))?;
        let words = self.words(program, access)?;
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .env_clear()
            .envs(self.environment(home));
        Ok(command)
    }

    /// An error means that the command never started. Dropping the future ends it.
    pub async fn run(&self, job: &ShellJob<'_>) -> io::Result<ShellOutput> {
        let access = self.access(&[&[job.work_dir, job.home], job.writable].concat());
        let access = access
            .map(|access| self.in_trial(access, job.home))
            .transpose()?;
        let mut command = self.command(self.shell().as_os_str(), access.as_ref(), job.home)?;
        // One stream keeps the lines in order. A syntax error still uses the other.
        command.arg("-c").arg(format!("exec 2>&1; {}", job.command));
        command.current_dir(job.work_dir).stdin(Stdio::null());
        let (mut process, stdout, stderr) = match SupervisedProcess::spawn(command) {
            Ok(started) => started,
            // A NUL byte, or more text than the system passes to a program.
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::InvalidInput | ErrorKind::ArgumentListTooLong
                ) =>
            {
                let text = format!("the command cannot be run as written: {error}");
                return Ok(ShellOutput {
                    code: Some(CANNOT_RUN),
                    text,
                    timed_out: false,
                });
            }
            Err(error) => return Err(error),
        };

        let mut out = OutputCapture::default();
        let mut err = OutputCapture::default();
        let ended = tokio::time::timeout(job.timeout, async {
            tokio::try_join!(out.read(stdout), err.read(stderr))?;
            process.0.wait().await
        })
        .await;
        drop(process);

        let complaint = err.text();
        if let Some(why) = complaint.strip_prefix(SUPERVISOR_FAILED) {
            return Err(io::Error::other(why.trim().to_owned()));
        }
        let mut output = ShellOutput {
            code: None,
            text: out.text() + &complaint,
            timed_out: ended.is_err(),
        };
        match ended {
            Ok(Ok(status)) => output.code = status.code(),
            Ok(Err(error)) if error.kind() == ErrorKind::FileTooLarge => {
                output.text += &format!("\n[stopped: {error}]");
            }
            Ok(Err(error)) => return Err(error),
            Err(_) => {}
        }
        Ok(output)
    }
}
