//! A proposal as a person reads it.

use std::time::Duration;

use similar::TextDiff;

use super::Proposal;
use super::step::ProposalStep;
use crate::base::text::shown;

impl Proposal {
    /// A line for each step, such as "edit CLAUDE.md".
    pub fn outline(&self) -> Vec<String> {
        self.steps.iter().map(heading).collect()
    }

    /// Every step, with a unified diff for each file that is written.
    pub fn diff(&self) -> String {
        let part = |step: &ProposalStep| {
            let ProposalStep::Write {
                path,
                before,
                after,
                ..
            } = step
            else {
                return heading(step) + "\n";
            };
            let old = before.as_ref().map(|before| before.text(path)).transpose();
            let (Ok(old), Ok(new)) = (old, after.text(path)) else {
                return format!(
                    "{} ({} bytes, not text)\n",
                    heading(step),
                    after.bytes().len()
                );
            };
            let name = shown(path);
            let mut config = TextDiff::configure();
            // Past the time-out the diff is still right, only longer than it need be.
            let diff = config
                .timeout(Duration::from_secs(1))
                .diff_lines(old.as_deref().unwrap_or_default(), new.as_str());
            let old_name = if old.is_some() {
                name.as_str()
            } else {
                "/dev/null"
            };
            format!(
                "{}\n{}",
                heading(step),
                diff.unified_diff().header(old_name, &name)
            )
        };
        self.steps.iter().map(part).collect()
    }
}

fn heading(step: &ProposalStep) -> String {
    match step {
        ProposalStep::Write {
            path, before: None, ..
        } => format!("create {}", shown(path)),
        ProposalStep::Write { path, .. } => format!("edit {}", shown(path)),
        ProposalStep::Archive { path, .. } => format!("archive {}", shown(path)),
        ProposalStep::Restore { path, .. } => format!("restore {}", shown(path)),
    }
}
