//! Notices when the machine, and not the agent, decided how a trial went.
//!
//! It goes by exit codes, the clock and the disk. What a command prints may be a quotation, so that is left to the
//! review.

use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::base::record::{Answer, TranscriptStep, TrialError};
use crate::base::sandbox::missing_tool;

/// A write that fails can leave a few blocks free.
const FULL: u64 = 256 << 10;
const TICK: Duration = Duration::from_millis(200);

/// A shell reports a signal as 128 plus its number. The system sends `SIGKILL` when memory runs out.
const KILLED: i32 = 128 + 9;
/// `SIGTERM` ends a command at a time limit, and `SIGXCPU` and `SIGXFSZ` at a limit on processor time or file size.
const STOPPED: [i32; 3] = [128 + 15, 128 + 24, 128 + 25];

/// How the machine kept a command from its work.
#[derive(Debug, PartialEq)]
pub enum Hindrance {
    /// The trial does not have this. The agent may yet do without it.
    Lacked(String),
    /// The trial cannot be scored.
    Fault(TrialError),
}

impl Hindrance {
    /// What an exit code shows. `output` only supplies the name of a missing program.
    pub fn of(code: i32, output: &str) -> Option<Self> {
        if code == missing_tool::NOT_FOUND {
            return Some(Self::Lacked(match missing_tool::name(code, output) {
                Some(name) => format!("the tool `{name}`"),
                None => format!("a program that a command called (exit {code})"),
            }));
        }
        if code == KILLED {
            // The code is the same if the agent ended a process of its own, as it would on each paid attempt.
            let why =
                format!("a command was killed (exit {code}), for lack of memory or by the agent");
            return Some(Self::Fault(TrialError::Refused(why)));
        }
        if was_stopped(code) {
            return Some(Self::Lacked(format!(
                "leave to finish a command (exit {code})"
            )));
        }
        None
    }
}

/// Whether a signal from outside ended the command. A crash of its own, such as `SIGSEGV`, is not that.
pub fn was_stopped(code: i32) -> bool {
    code == KILLED || STOPPED.contains(&code)
}

/// The bytes that can still be written in `dir`, where the system says.
fn room(_dir: &Path) -> Option<u64> {
    cfg_select! {
        unix => {
            let disk = rustix::fs::statvfs(_dir).ok().filter(|disk| disk.f_blocks > 0)?;
            let is_out_of_inodes = disk.f_files > 0 && disk.f_favail == 0;
            Some(if is_out_of_inodes { 0 } else { disk.f_bavail.saturating_mul(disk.f_frsize) })
        }
        _ => None,
    }
}

/// Why no trial can be trusted, if the disk that holds the trials' folders is full.
pub fn full_disk() -> Option<String> {
    let temp = std::env::temp_dir();
    if room(&temp)? >= FULL {
        return None;
    }
    Some(format!(
        "the disk of {} is full; free some room, or set TMPDIR",
        temp.display()
    ))
}

/// What was seen of the machine while some work went on.
#[derive(Default)]
pub struct MachineState {
    /// This process stood still long enough to make a command miss its time limit.
    pub was_suspended: bool,
    /// The disk was full at some moment, though a program may have tidied up since.
    pub full_disk: Option<String>,
}

impl MachineState {
    /// Why `answer` says nothing about the skill, if the machine got in its way.
    pub fn fault(&self, answer: &Answer) -> Option<String> {
        let is_failed_command = |step: &TranscriptStep| matches!(step, TranscriptStep::Tool { name, failed: true, .. } if name == "Bash");
        if self.was_suspended && answer.transcript.iter().any(is_failed_command) {
            return Some("skillsift was suspended, which may be why a command failed".to_owned());
        }
        self.full_disk.clone()
    }
}

/// Does `work`, whose commands may each take `timeout`, and watches the machine meanwhile.
pub async fn watch<T>(timeout: Duration, work: impl Future<Output = T>) -> (T, MachineState) {
    let pause = (timeout / 2).clamp(Duration::from_secs(1), Duration::from_secs(10));
    let mut work = std::pin::pin!(work);
    let mut state = MachineState::default();
    loop {
        // The wall clock, since the other one stops while a laptop sleeps.
        let before = SystemTime::now();
        let done = tokio::time::timeout(TICK, &mut work).await;
        state.was_suspended |= before.elapsed().is_ok_and(|took| took > TICK + pause);
        state.full_disk = state.full_disk.or_else(full_disk);
        if let Ok(done) = done {
            return (done, state);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exit_code_decides_and_the_output_does_not() {
        let alarming = "No space left on device\nKilled\nsh: 1: jq: not found";
        for code in [0, 1, 2, 126, 128 + 11, 128 + 13] {
            assert_eq!(Hindrance::of(code, alarming), None, "{code}");
        }
        let jq = Hindrance::Lacked("the tool `jq`".to_owned());
        assert_eq!(Hindrance::of(127, alarming), Some(jq));
        assert!(matches!(Hindrance::of(127, ""), Some(Hindrance::Lacked(_))));
        assert!(matches!(Hindrance::of(143, ""), Some(Hindrance::Lacked(_))));
        assert!(matches!(Hindrance::of(137, ""), Some(Hindrance::Fault(_))));
    }
}
