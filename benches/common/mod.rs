//! Runs a command and measures it.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Measured {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mib: f64,
    pub code: i32,
    pub stdout: String,
}

impl std::fmt::Display for Measured {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            wall_seconds,
            cpu_seconds,
            peak_mib,
            code,
            stdout,
        } = self;
        write!(
            f,
            "{:.1} ms wall, {:.1} ms CPU, {peak_mib:.1} MiB (exit {code}, {} bytes out)",
            wall_seconds * 1e3,
            cpu_seconds * 1e3,
            stdout.len()
        )
    }
}

/// The binary, run in `dir` with a scratch home there and a cleared environment.
pub fn skillsift(dir: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_skillsift"));
    command
        .args(args)
        .current_dir(dir)
        .stdin(Stdio::null())
        .env_clear();
    command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
    command
        .env("HOME", dir.join("home"))
        .env("SKILLSIFT_HOME", dir.join("private"));
    command
}

/// The run with the median wall time, of `runs` runs of what `command` builds.
pub fn median(runs: usize, mut command: impl FnMut() -> Command) -> Measured {
    let mut all: Vec<_> = (0..runs).map(|_| measure(command())).collect();
    all.sort_by(|a, b| a.wall_seconds.total_cmp(&b.wall_seconds));
    all.swap_remove(runs / 2)
}

/// A child starts with its parent's peak memory, so keep large inputs out of the benchmark's own.
#[expect(clippy::zombie_processes, reason = "wait4 reaps it")]
fn measure(mut command: Command) -> Measured {
    let mut output = tempfile::tempfile().unwrap();
    let started = Instant::now();
    let child = command
        .stdout(output.try_clone().unwrap())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut status = 0;
    // SAFETY: `rusage` is plain data, and the pid is that of our own child, not yet waited for.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
        usage
    };
    let wall_seconds = started.elapsed().as_secs_f64();
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let mut stdout = String::new();
    output
        .rewind()
        .and_then(|()| output.read_to_string(&mut stdout))
        .unwrap();
    Measured {
        wall_seconds,
        cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        peak_mib: usage.ru_maxrss as f64
            / if cfg!(target_os = "macos") {
                1_048_576.0
            } else {
                1024.0
            },
        code: if libc::WIFEXITED(status) {
            libc::WEXITSTATUS(status)
        } else {
            -1
        },
        stdout,
    }
}
