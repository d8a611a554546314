//! The process between skillsift and a command: confines it and outlives it.
//!
//! When the command ends, skillsift asks or skillsift dies, the supervisor kills
//! everything beneath itself. On Linux it adopts orphans, so neither `setsid`
//! nor a double fork gets away.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::Context;
use rustix::process::{self as sys, Pid, Resource, Rlimit, Signal, WaitOptions};

use super::{PathAccess, SUPERVISOR_FAILED};

const LARGEST_FILE: u64 = 1 << 30;
const STOPPED: u8 = 128 + libc::SIGTERM as u8;

/// The arguments are a [`PathAccess`] in JSON or `null`, a program, and its arguments.
pub fn serve(args: impl Iterator<Item = OsString>) -> ExitCode {
    ExitCode::from(watch(args).unwrap_or_else(|error| {
        eprintln!("{SUPERVISOR_FAILED}{error:#}");
        125
    }))
}

fn watch(mut args: impl Iterator<Item = OsString>) -> anyhow::Result<u8> {
    let parent = sys::getppid();
    let (access, program) = args.next().zip(args.next()).context("none was given")?;
    let access: Option<PathAccess> = serde_json::from_slice(access.as_encoded_bytes())?;
    let signals = Signals::new();
    signals.mask(libc::SIG_BLOCK);
    #[cfg(target_os = "linux")]
    sys::set_child_subreaper(Some(sys::getpid()))?;

    let mut command = match &access {
        Some(access) => confined(&program, access)?,
        None => Command::new(&program),
    };
    // SAFETY: this process has one thread so far, so its fork may run any code.
    unsafe {
        command.pre_exec(move || {
            signals.mask(libc::SIG_UNBLOCK);
            // Without a terminal it can neither prompt nor type into the user's.
            sys::setsid()?;
            Ok(())
        });
    }
    let started = command.args(args).spawn();
    let child = Pid::from_child(&started.with_context(|| program.display().to_string())?);

    std::thread::spawn(move || {
        while sys::getppid() == parent {
            std::thread::sleep(Duration::from_millis(200));
        }
        sys::kill_process(sys::getpid(), Signal::TERM)
    });
    let code = wait_for(child, signals);
    sweep(child);
    Ok(code)
}

fn confined(program: &OsString, access: &PathAccess) -> anyhow::Result<Command> {
    for (resource, most) in [(Resource::Fsize, LARGEST_FILE), (Resource::Core, 0)] {
        let most = Some(
            sys::getrlimit(resource)
                .current
                .map_or(most, |now| now.min(most)),
        );
        sys::setrlimit(
            resource,
            Rlimit {
                current: most,
                maximum: most,
            },
        )?;
    }
    cfg_select! {
        target_os = "linux" => super::linux::command(program, access),
        target_os = "macos" => super::seatbelt::command(program, access),
        _ => anyhow::bail!("cannot confine {program:?} to {:?} on this system", access.writable),
    }
}

/// The exit code as a shell would give it.
fn wait_for(child: Pid, signals: Signals) -> u8 {
    while signals.next() == libc::SIGCHLD {
        while let Ok(Some((pid, status))) = sys::wait(WaitOptions::NOHANG) {
            if pid == child {
                let killed = status.terminating_signal().map(|signal| 128 + signal);
                return status
                    .exit_status()
                    .or(killed)
                    .map_or(STOPPED, |code| code as u8);
            }
        }
    }
    STOPPED
}

/// Each death hands the supervisor the next generation, until it has no child.
fn sweep(group: Pid) {
    let _ = sys::kill_process_group(group, Signal::KILL);
    // Bounded, since an unconfined command may have started one that we cannot kill.
    for _ in 0..5_000 {
        loop {
            match sys::wait(WaitOptions::NOHANG) {
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(_) => return,
            }
        }
        #[cfg(target_os = "linux")]
        for child in super::linux::children() {
            let _ = sys::kill_process(child, Signal::KILL);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// The signals that the supervisor waits for.
#[derive(Clone, Copy)]
struct Signals(libc::sigset_t);

impl Signals {
    fn new() -> Self {
        extern "C" fn keep(_: libc::c_int) {}
        // SAFETY: the set is initialised before it is read, and the handler is empty.
        unsafe {
            // macOS discards a SIGCHLD that has no handler, even while it is blocked.
            libc::signal(libc::SIGCHLD, keep as *const () as libc::sighandler_t);
            let mut set = std::mem::zeroed();
            libc::sigemptyset(&mut set);
            for signal in [libc::SIGCHLD, libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
                libc::sigaddset(&mut set, signal);
            }
            Self(set)
        }
    }

    fn mask(&self, how: libc::c_int) {
        // SAFETY: the set is valid, and the old mask is not asked for.
        unsafe { libc::pthread_sigmask(how, &self.0, std::ptr::null_mut()) };
    }

    fn next(&self) -> libc::c_int {
        let mut signal = 0;
        // SAFETY: both pointers are to live values.
        unsafe { libc::sigwait(&self.0, &mut signal) };
        signal
    }
}
