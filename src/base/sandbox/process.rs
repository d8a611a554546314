//! A running command that ends, with all that it started, when it is dropped.

use std::io;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tokio::process::{Child, ChildStderr, ChildStdout};

/// How long a drop waits for the supervisor, so that the trial's folders can be removed.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct SupervisedProcess(pub Child);

impl SupervisedProcess {
    /// Starts a command made by [`super::Sandbox::command`].
    pub fn spawn(mut command: Command) -> io::Result<(Self, ChildStdout, ChildStderr)> {
        // Ctrl-C must reach us alone, or a trial that it killed would be scored.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = tokio::process::Command::from(command).spawn()?;
        let streams = child.stdout.take().zip(child.stderr.take());
        let (stdout, stderr) = streams.expect("both were piped");
        Ok((Self(child), stdout, stderr))
    }
}

impl Drop for SupervisedProcess {
    fn drop(&mut self) {
        let Some(id) = self.0.id() else { return };
        end(id);
        let started = Instant::now();
        while matches!(self.0.try_wait(), Ok(None)) && started.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

/// Ends the command that runs under this process id, with all that it started.
#[cfg(unix)]
pub fn end(supervisor: u32) {
    use rustix::process::{Pid, Signal, kill_process};
    if let Some(supervisor) = Pid::from_raw(supervisor as i32) {
        let _ = kill_process(supervisor, Signal::TERM);
    }
}

#[cfg(not(unix))]
pub fn end(id: u32) {
    let _ = Command::new("taskkill")
        .args(["/T", "/F", "/PID", &id.to_string()])
        .output();
}
