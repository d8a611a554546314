//! Confinement on Linux: namespaces where the system allows them, and Landlock and seccomp everywhere.

pub mod attribute_guard;
mod file_tree;
mod mounts;
pub mod namespaces;
pub mod processes;
mod system_calls;

use std::ffi::OsStr;
use std::io;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use landlock::{
    ABI, Access as _, AccessFs, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetError, Scope, path_beneath_rules,
};

use super::PathAccess;

/// The newest Landlock that this was tested on. An older kernel enforces what it knows.
const TESTED: ABI = ABI::V9;
// The versions of Landlock that first confine truncation, signals and abstract sockets, and sockets that are files.
const TRUNCATION_VERSION: i64 = 3;
const SCOPES_VERSION: i64 = 6;
const SOCKET_FILES_VERSION: i64 = 9;
const DEVICES: [&str; 5] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
];
/// The one capability that root needs to be root again in a nested user namespace.
const CAP_SETFCAP: u32 = 1 << 31;

/// `program`, confined as it starts. If `access` asks for namespaces, this process is in them already.
pub fn command(program: &OsStr, access: &PathAccess) -> anyhow::Result<Command> {
    let version = landlock_version();
    ensure!(
        version > 0,
        "this kernel has no Landlock, or it is switched off"
    );
    let mut rules = landlock_rules(access, version).context("Landlock refused the rules")?;
    let filters = system_calls::filters(access, version)?;
    let kept_capabilities = if hosts_namespaces(access) {
        CAP_SETFCAP
    } else {
        0
    };
    let mut command = Command::new(program);
    if access.own_tmp.is_some() && access.layer.is_a_command() {
        command.env("TMPDIR", "/tmp");
        // An inherited `/dev/null` is the machine's, whose mode root could change through `/dev/stdin`.
        let input = std::fs::metadata("/dev/stdin");
        if input.is_ok_and(|found| found.file_type().is_char_device()) {
            command.stdin(Stdio::null());
        }
    }
    // SAFETY: no other thread of the supervisor is running when it forks.
    unsafe {
        command.pre_exec(move || {
            if let Some(rules) = rules.take() {
                rules.restrict_self().map_err(io::Error::other)?;
            }
            drop_capabilities(kept_capabilities)?;
            for filter in &filters {
                seccompiler::apply_filter(filter).map_err(io::Error::other)?;
            }
            Ok(())
        });
    }
    Ok(command)
}

/// Whether the program will make namespaces of its own, inside those that it is given.
fn hosts_namespaces(access: &PathAccess) -> bool {
    access.own_tmp.is_some() && !access.layer.is_a_command()
}

fn landlock_version() -> i64 {
    const ASK_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory and changes nothing.
    unsafe {
        libc::syscall(
            libc::SYS_landlock_create_ruleset,
            0usize,
            0usize,
            ASK_VERSION,
        ) as _
    }
}

fn landlock_rules(
    access: &PathAccess,
    version: i64,
) -> Result<Option<RulesetCreated>, RulesetError> {
    let scoped = Ruleset::default().scope(Scope::from_all(TESTED))?;
    // Under any rule about files, Landlock forbids mounting. The mounts alone then confine the files.
    if hosts_namespaces(access) {
        if version < SCOPES_VERSION {
            return Ok(None);
        }
        return scoped.create().map(Some);
    }
    let read = AccessFs::from_read(TESTED);
    let all = AccessFs::from_all(TESTED);
    let rules = scoped
        .handle_access(all)?
        .create()?
        .add_rules(path_beneath_rules(&access.writable, all))?;
    let rules = if access.own_tmp.is_some() {
        // Its file tree holds nothing that it may not read.
        rules
            .add_rules(path_beneath_rules(["/"], read))?
            .add_rules(path_beneath_rules(["/tmp", "/dev"], all))?
    } else {
        rules
            .add_rules(path_beneath_rules(&access.readable, read))?
            .add_rules(path_beneath_rules(DEVICES, all))?
    };
    Ok(Some(rules))
}

/// Root could otherwise make a device, or read another process's environment.
fn drop_capabilities(kept: u32) -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    let mut header = [VERSION_3, 0];
    // Effective, permitted and inheritable, for the first 32 capabilities and then for the rest.
    let sets = [kept, kept, 0, 0, 0, 0];
    // SAFETY: the arrays have the layouts of the header and the two sets of this version.
    let result = unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), sets.as_ptr()) };
    checked(result).map(drop)
}

/// What a system call returned, or the error that it set.
fn checked<T: From<i8> + PartialOrd>(result: T) -> io::Result<T> {
    if result < T::from(0) {
        Err(io::Error::last_os_error())
    } else {
        Ok(result)
    }
}
