//! Trials in other programs: the real CLIs against a scripted model, recorded output, and commands.

mod accounts;
mod budget;
#[cfg(unix)]
mod command;
mod faults;
#[cfg(unix)]
mod machine;
#[cfg(unix)]
mod programs;
mod real;
#[cfg(unix)]
mod real_work;
#[cfg(unix)]
mod recorded;
mod replies;
pub mod rig;
mod staging;

use std::path::PathBuf;

/// The CLI that `.ci/install-clis` installed. Without it, says that the test is skipped.
pub fn installed(name: &str) -> Option<PathBuf> {
    let Some(dir) = std::env::var_os("SKILLSIFT_TEST_CLIS") else {
        crate::support::skip(&format!("{name} is not installed; source .ci/install-clis"));
        return None;
    };
    let program = PathBuf::from(dir).join(name);
    assert!(program.exists(), "{} is not installed", program.display());
    Some(program)
}
