//! What a person should do about a skill, once it is known whether it stays.

use crate::base::record::{Action, Doubt, Hold, Reason, SkillVerdict, Verdict};

pub fn of(row: &SkillVerdict) -> Action {
    match (row.verdict, row.reason) {
        (Verdict::Keep | Verdict::Better | Verdict::Same, _) => Action::Keep,
        (Verdict::Worse, Reason::Misfires) => Action::Tune,
        (Verdict::Worse, _) => Action::None,
        (Verdict::Remove, _) => match row.held {
            Some(hold) => of_held_removal(row, hold),
            None if row.helps && !row.name_only => Action::Tune,
            None if row.archived => Action::None,
            None if row.plugin.is_some() => Action::Disable,
            None => Action::Archive,
        },
        (Verdict::Unmeasured, Reason::NoCases) => Action::AddCases,
        (Verdict::Unmeasured, Reason::Invalid | Reason::NoChecks | Reason::NeverPasses) => {
            Action::FixCases
        }
        (Verdict::Unmeasured, Reason::Routed) => Action::None,
        (Verdict::Unmeasured, Reason::CannotRun) => Action::Equip,
        (Verdict::Unmeasured, _) => Action::Rerun,
    }
}

fn of_held_removal(row: &SkillVerdict, hold: Hold) -> Action {
    let has = |doubt| row.doubts.contains(&doubt);
    let is_unfinished = has(Doubt::CutShort) || has(Doubt::Errors) || has(Doubt::Unreviewed);
    match hold {
        _ if has(Doubt::Checks) => Action::FixCases,
        Hold::Fixable => Action::Tune,
        // No wording can mend a description that the model never saw.
        Hold::NameOnly => Action::Rerun,
        _ if row.archived => Action::None,
        Hold::Edited | Hold::CasesChanged | Hold::OtherSetup => Action::Rerun,
        Hold::MemoryDoc if !row.is_unsure() => Action::Trim,
        Hold::NotFirm | Hold::Unsure | Hold::MemoryDoc if is_unfinished => Action::Rerun,
        Hold::NotFirm | Hold::Unsure | Hold::MemoryDoc => Action::AddCases,
        _ => Action::None,
    }
}
