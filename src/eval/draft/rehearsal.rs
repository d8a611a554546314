//! Tries a drafted case's `command` checks on its untouched files, always in the sandbox.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::base::sandbox::{Sandbox, SandboxPolicy, ShellJob, ShellOutput, missing_tool};
use crate::base::text;
use crate::base::text::file_set::write_inside;
use crate::eval::agent::TrialDirs;
use crate::eval::checks;
use crate::eval::fixture::PinnedRepo;
use crate::eval::programs::StandIns;
use crate::library::cases::Case;

const TIMEOUT: Duration = Duration::from_secs(60);
/// Of a command or its output, in a complaint.
const QUOTED_CHARS: usize = 200;

/// Refuses a case with a command that passes before any work is done, or that could never pass.
pub async fn rehearse(case: &Case, repo: Option<&PinnedRepo>) -> Result<()> {
    if checks::commands(case).next().is_none() {
        return Ok(());
    }
    let Ok(sandbox) = Sandbox::open(SandboxPolicy::default()) else {
        bail!("there is no sandbox here, so use no `command` check");
    };
    for command in checks::commands(case) {
        let quoted = text::clip(&text::one_line(command), QUOTED_CHARS);
        try_untouched(command, case, repo, &sandbox)
            .await
            .with_context(|| format!("the check `command: {quoted}`"))?;
    }
    Ok(())
}

async fn try_untouched(
    command: &str,
    case: &Case,
    repo: Option<&PinnedRepo>,
    sandbox: &Sandbox,
) -> Result<()> {
    let mut dirs = TrialDirs::empty()?;
    if let Some(repo) = repo {
        repo.check_out(&dirs.work)?;
    }
    for (name, content) in &case.files {
        write_inside(&dirs.work, name.as_ref(), content.as_bytes(), false)?;
    }
    if let Some(commits) = &case.setup {
        let made = run(commits, &dirs, sandbox).await?;
        ensure!(
            made.code == Some(0),
            "its commits cannot be made: {}",
            words_of(&made)
        );
    }

    let shell = sandbox.shell().to_string_lossy();
    let parse_only = shlex::try_join([&*shell, "-n", "-c", command])?;
    let parsed = run(&parse_only, &dirs, sandbox).await?;
    ensure!(
        parsed.code == Some(0),
        "it is not valid in a shell: {}",
        words_of(&parsed)
    );

    dirs.programs = StandIns::start(&case.programs, &dirs.home())?;
    let output = run(command, &dirs, &dirs.programs.added_to(sandbox)).await?;
    let Some(code) = output.code else {
        bail!("it did not end within its limits");
    };
    ensure!(
        code != 0,
        "it passes on the untouched files; check what the agent must change"
    );
    if let Some(program) = missing_tool::name(code, &output.text) {
        bail!("it needs {program}, which is not installed");
    }
    Ok(())
}

async fn run(command: &str, dirs: &TrialDirs, sandbox: &Sandbox) -> Result<ShellOutput> {
    let job = ShellJob {
        command,
        work_dir: &dirs.work,
        home: &dirs.home(),
        writable: &[],
        timeout: TIMEOUT,
    };
    sandbox.run(&job).await.context("it could not be started")
}

fn words_of(output: &ShellOutput) -> String {
    text::clip(&text::one_line(&output.text), QUOTED_CHARS)
}
