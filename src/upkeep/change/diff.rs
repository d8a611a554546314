//! A proposal as a person reads it.

use std::path::Path;
use std::time::Duration;

use similar::TextDiff;

use super::Proposal;
use super::content::FileBytes;
use super::step::ProposalStep;
use crate::base::text::shown;

impl Proposal {
    /// A line for each step, such as "edit CLAUDE.md".
    pub fn outline(&self) -> Vec<String> {
        self.steps.iter().map(heading).collect()
    }

    /// Every step, with a unified diff for each file that is written.
    pub fn diff(&self) -> String {
        self.steps.iter().map(diff_of).collect()
    }
}

fn diff_of(step: &ProposalStep) -> String {
    let heading = heading(step);
    let ProposalStep::Write {
        path,
        before,
        after,
        ..
    } = step
    else {
        return format!("{heading}\n");
    };
    match text_diff(path, before.as_ref(), after) {
        Some(diff) => format!("{heading}\n{diff}"),
        None => format!("{heading} ({} bytes, not text)\n", after.bytes().len()),
    }
}

/// `None` if either side is not text.
fn text_diff(path: &Path, before: Option<&FileBytes>, after: &FileBytes) -> Option<String> {
    let old = match before {
        Some(before) => before.text(path).ok()?,
        None => String::new(),
    };
    let new = after.text(path).ok()?;
    let name = shown(path);
    let old_name = if before.is_some() { &name } else { "/dev/null" };
    let mut config = TextDiff::configure();
    // Past the time-out the diff is still right, only longer than it need be.
    config.timeout(Duration::from_secs(1));
    let diff = config.diff_lines(old.as_str(), new.as_str());
    Some(diff.unified_diff().header(old_name, &name).to_string())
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
