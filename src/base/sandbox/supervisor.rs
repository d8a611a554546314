//! The process between skillsift and a command: confines it and outlives it.
//!
//! When the command ends or passes a cap, skillsift asks or skillsift dies, the
//! supervisor kills everything beneath itself. On Linux it adopts orphans, so
//! neither `setsid` nor a double fork gets away.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitCode};
use std::time::Duration;

use anyhow::Context;
use rustix::process::{self as sys, Pid, Resource, Rlimit, Signal, WaitOptions};

#[cfg(target_os = "linux")]
use super::linux::{self, attribute_guard, namespaces, processes};
use super::signals::Signals;
use super::{Layer, PathAccess, SUPERVISOR_FAILED};

const LARGEST_FILE: u64 = 1 << 30;
/// How often it looks at its parent and at the caps.
const TICK: Duration = Duration::from_millis(100);
/// A shell adds this to the number of the signal that ended a command.
const SIGNAL_BASE: i32 = 128;
const STOPPED: u8 = (SIGNAL_BASE + libc::SIGTERM) as u8;
/// The exit code for the supervisor's own failure, as `env` and `timeout` have it.
const FAILED: u8 = 125;
const MOST_SWEEPS: usize = 5_000;

/// The arguments are a [`PathAccess`] in JSON or `null`, a program, and its arguments.
pub fn serve(args: impl Iterator<Item = OsString>) -> ExitCode {
    match supervise(args) {
        Ok(code) => ExitCode::from(code),
        Err(error) => {
            eprintln!("{SUPERVISOR_FAILED}{error:#}");
            ExitCode::from(FAILED)
        }
    }
}

fn supervise(mut args: impl Iterator<Item = OsString>) -> anyhow::Result<u8> {
    let (access, program) = args.next().zip(args.next()).context("none was given")?;
    let access: Option<PathAccess> = serde_json::from_slice(access.as_encoded_bytes())?;
    let layer = access.as_ref().map(|access| access.layer);
    let mut watch = Watch {
        parent: sys::getppid(),
        signals: Signals::block(),
        layer: None,
    };

    #[cfg(target_os = "linux")]
    {
        if layer.is_some_and(Layer::is_a_command) {
            // If many commands together exhaust the memory, the kernel is to end one of them.
            let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
        }
        if let Some(access) = &access
            && let Some(tmp) = &access.own_tmp
        {
            if let namespaces::NamespaceSide::Outside { init } =
                namespaces::enter(&program, access, tmp)?
            {
                return Ok(watch.outlive(init));
            }
            watch.parent = sys::getppid();
        }
        sys::set_child_subreaper(Some(sys::getpid()))?;
    }
    watch.layer = layer;

    let mut command = match &access {
        Some(access) => confined(&program, access)?,
        None => Command::new(&program),
    };
    let signals = watch.signals;
    // SAFETY: no other thread of this process is running when it forks, so the fork may run any code.
    unsafe {
        command.pre_exec(move || {
            signals.unblock();
            // Without a terminal it can neither prompt nor type into the user's.
            sys::setsid()?;
            Ok(())
        });
    }
    let child = start(command.args(args), access.as_ref());
    let child = Pid::from_child(&child.with_context(|| program.display().to_string())?);
    let code = watch.wait_for(child);
    // The kernel sweeps a PID namespace when its first process ends.
    if !sys::getpid().is_init() {
        sweep(child);
    }
    Ok(code)
}

fn confined(program: &OsStr, access: &PathAccess) -> anyhow::Result<Command> {
    lower_limit(Resource::Fsize, LARGEST_FILE)?;
    lower_limit(Resource::Core, 0)?;
    cfg_select! {
        target_os = "linux" => {
            if let Some(threads) = processes::thread_limit() {
                lower_limit(Resource::Nproc, threads)?;
            }
            linux::command(program, access)
        }
        target_os = "macos" => super::seatbelt::command(program, access),
        _ => anyhow::bail!("cannot confine {program:?} to {:?} on this system", access.writable),
    }
}

fn lower_limit(resource: Resource, most: u64) -> rustix::io::Result<()> {
    let now = sys::getrlimit(resource).current;
    let most = Some(now.map_or(most, |now| now.min(most)));
    let limit = Rlimit {
        current: most,
        maximum: most,
    };
    sys::setrlimit(resource, limit)
}

fn start(command: &mut Command, access: Option<&PathAccess>) -> anyhow::Result<Child> {
    match access {
        // A process can have only one guard, and an inner layer inherits that of the outer.
        #[cfg(target_os = "linux")]
        Some(access) if access.own_tmp.is_none() && access.layer != Layer::Inner => {
            attribute_guard::spawn(command, &access.writable)
        }
        _ => Ok(command.spawn()?),
    }
}

/// The reasons to stop waiting for a child.
struct Watch {
    parent: Option<Pid>,
    signals: Signals,
    /// Present where this process is the one that enforces the caps.
    layer: Option<Layer>,
}

impl Watch {
    /// The exit code as a shell would give it.
    fn wait_for(&self, child: Pid) -> u8 {
        self.signals.tick_every(TICK);
        loop {
            match self.signals.next() {
                libc::SIGCHLD => {
                    if let Some(code) = reap(child) {
                        return code;
                    }
                }
                libc::SIGALRM if sys::getppid() == self.parent => {
                    if let Some(code) = self.layer.and_then(enforce_caps) {
                        return code;
                    }
                }
                _ => return STOPPED,
            }
        }
    }

    /// Waits for the first process of a PID namespace, and ends it if the wait is cut short.
    #[cfg(target_os = "linux")]
    fn outlive(&self, init: Pid) -> u8 {
        let code = self.wait_for(init);
        let is_running = matches!(sys::waitpid(Some(init), WaitOptions::NOHANG), Ok(None));
        if is_running {
            let _ = sys::kill_process(init, Signal::KILL);
            let _ = sys::waitpid(Some(init), WaitOptions::empty());
        }
        code
    }
}

/// Collects the children that have ended, and gives the exit code of `child` if it is among them.
fn reap(child: Pid) -> Option<u8> {
    while let Ok(Some((pid, status))) = sys::wait(WaitOptions::NOHANG) {
        if pid == child {
            let killed = status
                .terminating_signal()
                .map(|signal| SIGNAL_BASE + signal);
            let code = status.exit_status().or(killed);
            return Some(code.map_or(STOPPED, |code| code as u8));
        }
    }
    None
}

/// If the command has passed a cap, says which, and gives its exit code.
#[cfg(target_os = "linux")]
fn enforce_caps(layer: Layer) -> Option<u8> {
    use std::io::Write;
    // An agent CLI must outlive its commands, and an inner layer looks after those.
    if layer == Layer::Outer {
        return None;
    }
    let excess = processes::excess()?;
    if layer == Layer::AroundAnother {
        processes::end_nested();
        return None;
    }
    // Nobody may be reading, which must not keep the command from being ended.
    let _ = writeln!(std::io::stderr(), "\n[stopped: {excess}]");
    Some(STOPPED)
}

#[cfg(not(target_os = "linux"))]
fn enforce_caps(_: Layer) -> Option<u8> {
    None
}

/// Each death hands the supervisor the next generation, until it has no child.
fn sweep(group: Pid) {
    let _ = sys::kill_process_group(group, Signal::KILL);
    // Bounded, since an unconfined command may have started one that we cannot kill.
    for _ in 0..MOST_SWEEPS {
        loop {
            match sys::wait(WaitOptions::NOHANG) {
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(_) => return,
            }
        }
        #[cfg(target_os = "linux")]
        for process in processes::descendants() {
            let _ = sys::kill_process(process.id, Signal::KILL);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}
