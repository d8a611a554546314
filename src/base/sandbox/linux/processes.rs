//! Finds a command's processes in `/proc`, and says when they have passed a cap.
//!
//! A control group would do this, but most users may not make one. Resource limits do not bind root, and count
//! memory that runtimes such as Java and Node only reserve.

use std::collections::HashMap;
use std::fs;

use rustix::process::{Pid, Signal, getpid, kill_process};

const MOST_PROCESSES: usize = 512;
const MOST_THREADS: u64 = 4096;
const MOST_GIBIBYTES: u64 = 4;

/// The cap that a command has passed.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum Excess {
    #[error("it ran more than {MOST_PROCESSES} processes")]
    Processes,
    #[error("it ran more than {MOST_THREADS} threads")]
    Threads,
    #[error("it used more than {MOST_GIBIBYTES} GiB of memory")]
    Memory,
}

pub struct Process {
    pub id: Pid,
    parent: i32,
    threads: u64,
    resident_bytes: u64,
}

impl Process {
    fn read(id: Pid) -> Option<Self> {
        let stat = fs::read(format!("/proc/{}/stat", id.as_raw_pid())).ok()?;
        // The name may hold any byte, so count from its closing bracket.
        let after_name = str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?;
        let fields: Vec<_> = after_name.split_whitespace().collect();
        // By its number in proc_pid_stat(5), where the name is the second.
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        Some(Self {
            id,
            parent: field(4)? as i32,
            threads: field(20)?,
            resident_bytes: field(24)? * page_bytes(),
        })
    }

    /// Its memory, where a page that several processes share is divided among them. This is slow to find.
    fn proportional_bytes(&self) -> Option<u64> {
        let path = format!("/proc/{}/smaps_rollup", self.id.as_raw_pid());
        let totals = fs::read_to_string(path).ok()?;
        let line = totals.lines().find_map(|line| line.strip_prefix("Pss:"))?;
        let kibibytes: u64 = line.split_whitespace().next()?.parse().ok()?;
        Some(kibibytes << 10)
    }
}

/// The cap that the processes beneath this one have passed, if any.
pub fn excess() -> Option<Excess> {
    // In a PID namespace all are the command's, and a fork bomb leaves no time to read each.
    if getpid().is_init() && listed().count() > MOST_PROCESSES {
        return Some(Excess::Processes);
    }
    let processes = descendants();
    if processes.len() > MOST_PROCESSES {
        return Some(Excess::Processes);
    }
    if processes.iter().map(|process| process.threads).sum::<u64>() > MOST_THREADS {
        return Some(Excess::Threads);
    }
    let most_bytes = MOST_GIBIBYTES << 30;
    let resident = |process: &Process| process.resident_bytes;
    let proportional =
        |process: &Process| process.proportional_bytes().unwrap_or(resident(process));
    // The quick count overstates shared pages, so the slow one has the last word.
    let is_over = processes.iter().map(resident).sum::<u64>() > most_bytes
        && processes.iter().map(proportional).sum::<u64>() > most_bytes;
    if is_over { Some(Excess::Memory) } else { None }
}

/// Ends the commands of an agent CLI that gives each a PID namespace inside ours, and spares the CLI.
pub fn end_nested() {
    // Anywhere else, `/proc` would list processes that are not the trial's.
    if !getpid().is_init() {
        return;
    }
    let namespace = |id: Pid| fs::read_link(format!("/proc/{}/ns/pid", id.as_raw_pid())).ok();
    let Some(ours) = namespace(getpid()) else {
        return;
    };
    for id in listed() {
        if namespace(id).is_some_and(|theirs| theirs != ours) {
            let _ = kill_process(id, Signal::KILL);
        }
    }
}

/// A value for `RLIMIT_NPROC`, which holds a command between two looks. That counts all of a user's threads.
pub fn thread_limit() -> Option<u64> {
    let load = fs::read_to_string("/proc/loadavg").ok()?;
    let (_, rest) = load.split_once('/')?;
    let on_the_machine: u64 = rest.split_whitespace().next()?.parse().ok()?;
    Some(on_the_machine + 2 * MOST_THREADS)
}

/// All the processes beneath this one. Not every kernel has `/proc/self/task/*/children`.
pub fn descendants() -> Vec<Process> {
    let mut by_parent = HashMap::<i32, Vec<Process>>::new();
    for process in listed().filter_map(Process::read) {
        by_parent.entry(process.parent).or_default().push(process);
    }
    let mut found = Vec::new();
    let mut pending = vec![getpid()];
    while let Some(parent) = pending.pop() {
        for child in by_parent.remove(&parent.as_raw_pid()).unwrap_or_default() {
            pending.push(child.id);
            found.push(child);
        }
    }
    found
}

fn listed() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}

fn page_bytes() -> u64 {
    // SAFETY: the call takes no pointer.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}
