//! Notices when the machine, and not the agent, decided how a trial went.

use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::base::record::{Answer, TranscriptStep};

/// The system's words for having run out of something, which every program passes on.
const EXHAUSTED: [&str; 6] = [
    "no space left on device",
    "disk quota exceeded",
    "too many open files",
    "cannot allocate memory",
    "fork: resource temporarily unavailable",
    "input/output error",
];
/// A write that fails can leave a few blocks free.
const FULL: u64 = 256 << 10;
/// No command may write a larger file, so with this much room none can have filled the disk.
const ROOMY: u64 = 1 << 30;
const TICK: Duration = Duration::from_millis(200);

/// The bytes that can still be written in `dir`, where the system says.
fn room(_dir: &Path) -> Option<u64> {
    cfg_select! {
        unix => {
            let disk = rustix::fs::statvfs(_dir).ok().filter(|disk| disk.f_blocks > 0)?;
            Some(if disk.f_files > 0 && disk.f_favail == 0 { 0 } else { disk.f_bavail.saturating_mul(disk.f_frsize) })
        }
        _ => None,
    }
}

/// Why no trial can be trusted in `dir`, if its disk is full.
pub fn full_disk(dir: &Path) -> Option<String> {
    let why = || {
        format!(
            "the disk of {} is full; free some room, or set TMPDIR",
            std::env::temp_dir().display()
        )
    };
    room(dir).is_some_and(|room| room < FULL).then(why)
}

/// What a program's output says that the machine ran out of. Words that `request` holds are its subject.
pub fn exhaustion(output: &str, request: &str) -> Option<String> {
    let output = output.to_lowercase();
    let words = EXHAUSTED
        .iter()
        .find(|words| output.contains(*words) && !request.to_lowercase().contains(*words))?;
    Some(format!("the machine said \"{words}\""))
}

/// Why `answer` says nothing about the skill, if the machine got in its way in `dir`.
pub fn fault(answer: &Answer, request: &str, dir: &Path, was_suspended: bool) -> Option<String> {
    let is_tight = room(dir).is_some_and(|room| room < ROOMY);
    let in_step = |step: &TranscriptStep| match step {
        TranscriptStep::Tool {
            name, failed: true, ..
        } if name == "Bash" && was_suspended => {
            Some("skillsift was suspended, which may be why a command failed".to_owned())
        }
        // A script can go on after a failed write, and end well.
        TranscriptStep::Tool {
            name,
            output,
            failed,
            ..
        } if !name.starts_with("mcp__") && name != "WebFetch" => {
            (*failed || (is_tight && name == "Bash")).then(|| exhaustion(output, request))?
        }
        _ => None,
    };
    answer
        .transcript
        .iter()
        .find_map(in_step)
        .or_else(|| full_disk(dir))
}

/// Does `work`, and says whether this process stood still long enough to make a command miss `timeout`.
pub async fn watch<T>(timeout: Duration, work: impl Future<Output = T>) -> (T, bool) {
    let pause = (timeout / 2).clamp(Duration::from_secs(1), Duration::from_secs(10));
    let (mut work, mut was_suspended) = (std::pin::pin!(work), false);
    loop {
        // The wall clock, since the other one stops while a laptop sleeps.
        let before = SystemTime::now();
        let done = tokio::time::timeout(TICK, &mut work).await;
        was_suspended |= before.elapsed().is_ok_and(|took| took > TICK + pause);
        if let Ok(done) = done {
            return (done, was_suspended);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_counts_against_the_machine_unless_it_is_what_the_case_is_about() {
        let step = |name: &str, output: &str| TranscriptStep::Tool {
            name: name.to_owned(),
            input: serde_json::Value::Null,
            output: output.to_owned(),
            failed: true,
        };
        for (step, request, was_suspended, expected) in [
            (
                step("Write", "ENOSPC: no space left on device, write"),
                "",
                false,
                true,
            ),
            (
                step("Bash", "OSError: [Errno 24] Too many open files"),
                "",
                false,
                true,
            ),
            (
                step("Bash", "Too many open files"),
                "Why do I get too many open files?",
                false,
                false,
            ),
            (
                step("mcp__hosts__df", "No space left on device"),
                "",
                false,
                false,
            ),
            (step("Bash", "[stopped after 120 seconds]"), "", true, true),
            (step("Bash", "1 test failed"), "", false, false),
        ] {
            let answer = Answer {
                transcript: vec![step],
                ..Answer::default()
            };
            assert_eq!(
                fault(&answer, request, "nowhere".as_ref(), was_suspended).is_some(),
                expected,
                "{answer:?}"
            );
        }
    }
}
