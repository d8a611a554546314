//! Gives a program its own users, processes, files and network, which needs no privilege.

use std::ffi::OsStr;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::Path;
use std::{env, fs, io};

use anyhow::{Context, Result};
use rustix::process::{self as sys, Pid, Signal};

use super::checked;
use super::file_tree::FileTree;
use super::mounts::OwnMounts;
use crate::base::sandbox::PathAccess;

/// Which of the two processes this is, once the supervisor has forked.
pub enum NamespaceSide {
    /// Still among the machine's processes. When `init` ends, the kernel ends all that is inside.
    Outside { init: Pid },
    /// The first process inside, which is to start the program.
    Inside,
}

/// Forks, and returns in both processes. The caller must have one thread.
pub fn enter(program: &OsStr, access: &PathAccess, tmp: &Path) -> Result<NamespaceSide> {
    let user = sys::geteuid().as_raw();
    let group = sys::getegid().as_raw();
    let mut kinds = libc::CLONE_NEWUSER | libc::CLONE_NEWPID | libc::CLONE_NEWIPC;
    if !access.network {
        kinds |= libc::CLONE_NEWNET;
    }
    // SAFETY: the call takes no pointer.
    checked(unsafe { libc::unshare(kinds) }).context("this system allows no namespaces")?;
    keep_identity(user, group).context("cannot keep the user's id in a namespace")?;

    // SAFETY: this process has one thread, so its fork may run any code.
    let forked = checked(unsafe { libc::fork() })?;
    if let Some(init) = Pid::from_raw(forked) {
        return Ok(NamespaceSide::Outside { init });
    }
    sys::set_parent_process_death_signal(Some(Signal::KILL))?;
    if !access.network {
        raise_loopback().context("cannot start the loopback interface")?;
    }
    let work_dir = env::current_dir();
    FileTree::plan(program.as_ref(), access, tmp)?.become_root(&OwnMounts::unshare()?)?;
    // A program that was started outside the tree, as the probe is, stays at its top.
    let _ = work_dir.and_then(env::set_current_dir);
    Ok(NamespaceSide::Inside)
}

fn keep_identity(user: u32, group: u32) -> io::Result<()> {
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

fn raise_loopback() -> io::Result<()> {
    // SAFETY: the descriptor is new and ours, and the request is plain data that outlives the call.
    unsafe {
        let socket = checked(libc::socket(libc::AF_INET, libc::SOCK_DGRAM, 0))?;
        let socket = OwnedFd::from_raw_fd(socket);
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        let set_flags = libc::SIOCSIFFLAGS as _;
        checked(libc::ioctl(
            socket.as_raw_fd(),
            set_flags,
            &raw const request,
        ))?;
    }
    Ok(())
}
