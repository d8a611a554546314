//! Explains why there are more remove verdicts than skills to leave out.

use std::collections::BTreeMap;

use crate::base::record::{Action, Hold, SkillVerdict, Verdict};
use crate::base::text::count;

/// `None` if every skill with a remove verdict is told to go.
pub fn explain<'a>(rows: impl IntoIterator<Item = &'a SkillVerdict>) -> Option<String> {
    let mut going = 0;
    let mut staying = BTreeMap::<&str, usize>::new();
    for row in rows {
        if row.is_told_to_go() {
            going += 1;
        } else if row.verdict == Verdict::Remove {
            *staying.entry(why_it_stays(row)).or_default() += 1;
        }
    }
    if staying.is_empty() {
        return None;
    }
    let verdicts = count(going + staying.values().sum::<usize>(), "remove verdict");
    let reasons: Vec<_> = staying
        .iter()
        .map(|(why, skills)| format!("{skills} {why}"))
        .collect();
    let reasons = reasons.join(", ");
    Some(match going {
        0 => format!("Of {verdicts}, none can be acted on now: {reasons}."),
        _ => format!("Of {verdicts}, {going} can be acted on now. The rest: {reasons}."),
    })
}

/// For a remove verdict that is not acted on.
pub fn why_it_stays(row: &SkillVerdict) -> &'static str {
    if row.archived {
        return "already in the archive";
    }
    match row.held {
        Some(Hold::MemoryDoc) => "about a memory doc",
        Some(Hold::OtherModel) => "held for another model",
        Some(Hold::Pinned) => "pinned",
        Some(Hold::Required | Hold::Uncovered) => "needed for another skill's sake",
        Some(Hold::PluginStays) => "in a plugin that stays on",
        Some(Hold::Weightless) => "with nothing to save",
        Some(Hold::Edited | Hold::CasesChanged) => "changed since the run",
        Some(Hold::NotFirm | Hold::Unsure) => "unsure",
        _ if row.action == Action::Tune => "worth tuning",
        _ if row.action == Action::Rerun => "to be run again",
        _ if row.is_unsure() => "unsure",
        _ => "held",
    }
}
