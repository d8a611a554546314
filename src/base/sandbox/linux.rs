//! Confinement on Linux: Landlock for files and signals, seccomp for sockets.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, ensure};
use landlock::{
    ABI, Access as _, AccessFs, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr, Scope,
    path_beneath_rules,
};
use rustix::process::{Pid, getpid};
use seccompiler::SeccompCmpOp::{Eq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::PathAccess;

/// The newest Landlock that this was tested on. An older kernel enforces what it knows.
const TESTED: ABI = ABI::V9;
const DEVICES: [&str; 5] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
];

pub fn command(program: &OsStr, access: &PathAccess) -> anyhow::Result<Command> {
    let version = landlock_version();
    ensure!(
        version > 0,
        "this kernel has no Landlock, or it is switched off"
    );
    let mut rules = Some(file_rules(access).context("Landlock refused the rules")?);
    let filters = [
        deny(sockets(access.network, version)?, libc::ENETUNREACH)?,
        deny(ways_around(version)?, libc::EPERM)?,
    ];
    let mut command = Command::new(program);
    // SAFETY: the supervisor has one thread when it forks.
    unsafe {
        command.pre_exec(move || {
            let rules = rules.take().ok_or(io::ErrorKind::Other)?;
            rules.restrict_self().map_err(io::Error::other)?;
            drop_capabilities()?;
            filters
                .iter()
                .try_for_each(|filter| seccompiler::apply_filter(filter).map_err(io::Error::other))
        });
    }
    Ok(command)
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

fn file_rules(access: &PathAccess) -> Result<RulesetCreated, landlock::RulesetError> {
    let all = AccessFs::from_all(TESTED);
    Ruleset::default()
        .handle_access(all)?
        .scope(Scope::from_all(TESTED))?
        .create()?
        .add_rules(path_beneath_rules(
            &access.readable,
            AccessFs::from_read(TESTED),
        ))?
        .add_rules(path_beneath_rules(&access.writable, all))?
        .add_rules(path_beneath_rules(DEVICES, all))
}

/// System calls to refuse: always if the list is empty, else when a rule matches.
type Denied = Vec<(i64, Vec<SeccompRule>)>;

fn first_argument(tests: &[(SeccompCmpOp, i32)]) -> anyhow::Result<SeccompRule> {
    let conditions = tests.iter().map(|(test, value)| {
        SeccompCondition::new(
            0,
            SeccompCmpArgLen::Dword,
            test.clone(),
            u64::from(*value as u32),
        )
    });
    Ok(SeccompRule::new(conditions.collect::<Result<_, _>>()?)?)
}

fn sockets(network: bool, landlock: i64) -> anyhow::Result<Denied> {
    let mut open = Vec::new();
    if network {
        open.extend([libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK]);
    }
    // Before version 9 Landlock lets a Unix socket reach Docker or an SSH agent.
    if landlock >= 9 {
        open.push(libc::AF_UNIX);
    }
    let others: Vec<_> = open.into_iter().map(|family| (Ne, family)).collect();
    let rules = if others.is_empty() {
        vec![]
    } else {
        vec![first_argument(&others)?]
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
    if landlock < 3 {
        denied.push((libc::SYS_truncate as _, vec![]));
    }
    // Before version 6 Landlock lets signals out, so the supervisor needs this shield.
    if landlock < 6 {
        let supervisor = getpid().as_raw_pid();
        let targets = [supervisor, -supervisor, -1].map(|target| first_argument(&[(Eq, target)]));
        denied.push((
            libc::SYS_kill as _,
            targets.into_iter().collect::<Result<_, _>>()?,
        ));
    }
    Ok(denied)
}

fn deny(calls: Denied, errno: i32) -> anyhow::Result<BpfProgram> {
    const X32: i64 = 0x4000_0000;
    let mut rules = BTreeMap::new();
    for (call, when) in calls {
        // The x32 calls pass for x86-64 ones, under other numbers.
        if cfg!(target_arch = "x86_64") {
            rules.insert(call | X32, vec![]);
        }
        rules.insert(call, when);
    }
    let refusal = SeccompAction::Errno(errno as u32);
    let arch = std::env::consts::ARCH.try_into()?;
    Ok(SeccompFilter::new(rules, SeccompAction::Allow, refusal, arch)?.try_into()?)
}

/// Root could otherwise make a device, or read another process's environment.
fn drop_capabilities() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    let (mut header, none) = ([VERSION_3, 0], [0u32; 6]);
    // SAFETY: the arrays have the layouts of the header and the two sets of this version.
    match unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), none.as_ptr()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// This process's children. Not every kernel has `/proc/self/task/*/children`.
pub fn children() -> Vec<Pid> {
    let me = getpid().as_raw_pid().to_string();
    let child = |entry: std::fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The name before it may hold any byte, so count from its closing bracket.
        let after_name = stat.rsplit(|byte| *byte == b')').next()?;
        (after_name.split(|byte| *byte == b' ').nth(2)? == me.as_bytes()).then_some(pid)
    };
    std::fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(child)
        .collect()
}
