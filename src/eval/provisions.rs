//! What this machine gives a trial's commands, so that a trial which lacked something is redone once it is there.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use anyhow::Result;

use super::model_settings::ModelRole;
use crate::base::record::{Answer, TranscriptStep};
use crate::base::sandbox::{Sandbox, SandboxPolicy};

/// In a pipeline a program can fail without failing its command, and its complaint is then among the last lines.
const LAST_LINES: usize = 3;

pub struct Provisions {
    policy: SandboxPolicy,
    timeout: Duration,
    /// What an agent's own sandbox forbids besides.
    forbidden_by_agent: &'static [&'static str],
    /// Each is found on first use, since most trials run no command.
    sandbox: OnceCell<Sandbox>,
    installed: OnceCell<HashSet<String>>,
}

impl Provisions {
    pub fn new(policy: SandboxPolicy, worker: &ModelRole) -> Self {
        Self {
            policy,
            timeout: worker.options.timeout,
            forbidden_by_agent: worker.agent.forbidden(policy),
            sandbox: OnceCell::new(),
            installed: OnceCell::new(),
        }
    }

    /// The things that are here now, of all that could have mattered to `answer`'s commands. `skill` is the text of
    /// the skill that the agent had. A trial is stale once this holds something that it did not hold at the time.
    pub fn relevant_to(&self, answer: &Answer, skill: &str) -> Result<BTreeSet<String>> {
        let mut texts: Vec<&str> = answer.lacked.iter().map(String::as_str).collect();
        let mut has_failure = !answer.lacked.is_empty();
        for step in &answer.transcript {
            if let TranscriptStep::Tool {
                name,
                input,
                output,
                failed,
            } = step
                && name == "Bash"
            {
                texts.extend(input["command"].as_str());
                let lines = if *failed { usize::MAX } else { LAST_LINES };
                texts.extend(output.lines().rev().take(lines));
                has_failure |= failed;
            }
        }
        let mut relevant = BTreeSet::new();
        if texts.is_empty() {
            return Ok(relevant);
        }
        let sandbox = self.sandbox()?;
        if has_failure {
            // A script may complain in words of its own, while the skill names what it needs.
            texts.push(skill);
            if sandbox.has_namespaces() {
                relevant.insert("its own namespaces".to_owned());
            }
        }
        if !answer.lacked.is_empty() {
            relevant.insert(format!("{} seconds", self.timeout.as_secs_f64()));
        }
        let installed = self.installed.get_or_init(|| sandbox.installed_names());
        let names = texts.into_iter().flat_map(names_in);
        relevant.extend(
            names
                .filter(|name| installed.contains(*name))
                .map(str::to_owned),
        );
        Ok(relevant)
    }

    /// What a command may not do here that it may on an ordinary machine.
    pub fn forbidden(&self) -> Result<Vec<&'static str>> {
        let mut forbidden = self.sandbox()?.forbidden();
        forbidden.extend(self.forbidden_by_agent);
        Ok(forbidden)
    }

    fn sandbox(&self) -> Result<&Sandbox> {
        if let Some(sandbox) = self.sandbox.get() {
            return Ok(sandbox);
        }
        let sandbox = Sandbox::unprobed(self.policy)?;
        Ok(self.sandbox.get_or_init(|| sandbox))
    }
}

/// Each word that could name a program or a package. `docx.shared` gives itself and `docx`.
fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_+-.".contains(c));
    words.flat_map(|word| [word, word.split('.').next().unwrap_or(word)])
}
