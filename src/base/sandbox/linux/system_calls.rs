//! The system calls that seccomp refuses: sockets that would lead out, and ways around the other rules.

use std::collections::BTreeMap;

use rustix::process::getpid;
use seccompiler::SeccompCmpOp::{Eq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::{SCOPES_VERSION, SOCKET_FILES_VERSION, TRUNCATION_VERSION};
use crate::base::sandbox::PathAccess;

/// The x32 calls pass for x86-64 ones, under numbers that have this bit.
pub const X32: i64 = 0x4000_0000;

/// System calls to refuse: always if the list is empty, else when a rule matches.
type Denied = Vec<(i64, Vec<SeccompRule>)>;

/// `landlock` is the kernel's version of Landlock, whose gaps these fill.
pub fn filters(access: &PathAccess, landlock: i64) -> anyhow::Result<Vec<BpfProgram>> {
    let mut filters = vec![
        deny(sockets(access, landlock)?, libc::ENETUNREACH)?,
        deny(ways_around(landlock)?, libc::EPERM)?,
    ];
    if access.own_tmp.is_none() {
        // Programs that copy files expect this answer from some file systems, and go on.
        filters.push(deny(rare_attributes()?, libc::EOPNOTSUPP)?);
    }
    Ok(filters)
}

fn sockets(access: &PathAccess, landlock: i64) -> anyhow::Result<Denied> {
    let has_namespaces = access.own_tmp.is_some();
    let mut open = Vec::new();
    // In a network namespace, these reach only its own loopback.
    if access.network || has_namespaces {
        open.extend([libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK]);
    }
    // A Unix socket could reach Docker or an SSH agent, by a file or by an abstract name.
    let files_are_closed = has_namespaces || landlock >= SOCKET_FILES_VERSION;
    let names_are_closed = (has_namespaces && !access.network) || landlock >= SCOPES_VERSION;
    if files_are_closed && names_are_closed {
        open.push(libc::AF_UNIX);
    }
    let others: Vec<_> = open.into_iter().map(|family| (Ne, family)).collect();
    let rules = if others.is_empty() {
        vec![]
    } else {
        vec![argument_rule(0, &others)?]
    };
    Ok(vec![(libc::SYS_socket as _, rules)])
}

fn ways_around(landlock: i64) -> anyhow::Result<Denied> {
    // io_uring opens sockets unseen by seccomp, and the keyring holds credentials.
    let always = [
        libc::SYS_io_uring_setup,
        libc::SYS_keyctl,
        libc::SYS_add_key,
        libc::SYS_request_key,
    ];
    let mut denied: Denied = always.map(|call| (call as _, vec![])).into();
    if landlock < TRUNCATION_VERSION {
        denied.push((libc::SYS_truncate as _, vec![]));
    }
    // An older Landlock lets signals out, so the supervisor needs this shield.
    if landlock < SCOPES_VERSION {
        let supervisor = getpid().as_raw_pid();
        let targets = [supervisor, -supervisor, -1].map(|target| argument_rule(0, &[(Eq, target)]));
        denied.push((
            libc::SYS_kill as _,
            targets.into_iter().collect::<Result<_, _>>()?,
        ));
    }
    Ok(denied)
}

/// The changes to a file that neither Landlock nor the attribute guard checks.
fn rare_attributes() -> anyhow::Result<Denied> {
    const SETXATTRAT: i64 = 463;
    const REMOVEXATTRAT: i64 = 466;
    const FILE_SETATTR: i64 = 469;
    const FS_IOC_FSSETXATTR: i32 = 0x401c_5820;
    let always = [
        libc::SYS_setxattr as _,
        libc::SYS_lsetxattr as _,
        libc::SYS_fsetxattr as _,
        libc::SYS_removexattr as _,
        libc::SYS_lremovexattr as _,
        libc::SYS_fremovexattr as _,
        SETXATTRAT,
        REMOVEXATTRAT,
        FILE_SETATTR,
        // C libraries set times by `utimensat`, which the guard answers.
        #[cfg(target_arch = "x86_64")]
        libc::SYS_utime,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_utimes,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_futimesat,
    ];
    let mut denied: Denied = always.map(|call| (call, vec![])).into();
    let chattr = vec![
        argument_rule(1, &[(Eq, libc::FS_IOC_SETFLAGS as i32)])?,
        argument_rule(1, &[(Eq, FS_IOC_FSSETXATTR)])?,
    ];
    denied.push((libc::SYS_ioctl as _, chattr));
    Ok(denied)
}

/// Matches a call whose argument at `index` passes all of `tests`.
fn argument_rule(index: u8, tests: &[(SeccompCmpOp, i32)]) -> anyhow::Result<SeccompRule> {
    let conditions = tests.iter().map(|(test, value)| {
        SeccompCondition::new(
            index,
            SeccompCmpArgLen::Dword,
            test.clone(),
            u64::from(*value as u32),
        )
    });
    Ok(SeccompRule::new(conditions.collect::<Result<_, _>>()?)?)
}

fn deny(calls: Denied, errno: i32) -> anyhow::Result<BpfProgram> {
    let mut rules = BTreeMap::new();
    for (call, when) in calls {
        if cfg!(target_arch = "x86_64") {
            rules.insert(call | X32, vec![]);
        }
        rules.insert(call, when);
    }
    let refusal = SeccompAction::Errno(errno as u32);
    let arch = std::env::consts::ARCH.try_into()?;
    Ok(SeccompFilter::new(rules, SeccompAction::Allow, refusal, arch)?.try_into()?)
}
