//! A script that an agent takes for its shell, and that runs each command in our sandbox.

use std::path::PathBuf;

use crate::base::sandbox::{Layer, PathAccess, Sandbox};
use crate::eval::agent::TrialDirs;

/// The agent's own home. Its commands cannot write there, so they cannot reconfigure it.
pub fn agents_home(dirs: &TrialDirs) -> PathBuf {
    dirs.root().join("agent")
}

/// A file that appears once the script has run.
pub fn mark(dirs: &TrialDirs) -> PathBuf {
    agents_home(dirs).join("shell-used")
}

/// Writes the script, which drops the agent's environment and with it the key.
pub fn write(
    dirs: &TrialDirs,
    sandbox: &Sandbox,
    access: Option<&PathAccess>,
) -> anyhow::Result<PathBuf> {
    std::fs::create_dir_all(dirs.home().join("tmp"))?;
    // Claude Code accepts a shell only by this name.
    let script = dirs.root().join("bin").join("bash");
    if script.exists() {
        return Ok(script);
    }
    let as_inner = |access: &PathAccess| {
        let mut access = sandbox.in_trial(access.clone(), &dirs.home())?;
        access.layer = Layer::Inner;
        anyhow::Ok(access)
    };
    let access = access.map(as_inner).transpose()?;
    let mut words = Vec::new();
    for (name, value) in sandbox.environment(&dirs.home()) {
        words.push(format!("{}={}", name.display(), value.display()));
    }
    for word in sandbox.words(sandbox.shell().as_os_str(), access.as_ref())? {
        words.push(word.display().to_string());
    }
    let words = shlex::try_join(words.iter().map(String::as_str))?;
    let mark = shlex::try_quote(&mark(dirs).to_string_lossy())?.into_owned();

    std::fs::create_dir_all(dirs.root().join("bin"))?;
    std::fs::write(
        &script,
        format!("#!/bin/sh\n: > {mark}\nexec /usr/bin/env -i {words} \"$@\"\n"),
    )?;
    #[cfg(unix)]
    std::fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(script)
}
