//! What a person should do about a verdict.

use serde::{Deserialize, Deserializer, Serialize};

use super::summary::named;
use super::{Doubt, Reason, SkillVerdict, Verdict};

/// The confidence under which a removal waits for more cases.
pub const MIN_CONFIDENCE: f64 = 0.75;

named! {
    Action {
        Keep = "keep",
        Archive = "archive",
        /// A plugin's skill cannot be moved, so it is switched off.
        Disable = "disable",
        /// It helps, and misfires or under-triggers.
        Tune = "tune",
        AddCases = "add-cases",
        FixCases = "fix-cases",
        /// Its trials lacked a tool, access or an answer.
        Equip = "equip",
        Rerun = "rerun",
        /// It is pinned or required, or weighs nothing, or is an edit to drop.
        #[default]
        None = "none",
    }
}

impl Action {
    /// It follows from the rest of the row, so it is set last.
    pub fn of(row: &SkillVerdict) -> Self {
        match (row.verdict, row.reason) {
            (Verdict::Keep | Verdict::Better | Verdict::Same, _) => Self::Keep,
            (Verdict::Worse, Reason::Misfires) => Self::Tune,
            (Verdict::Worse, _) => Self::None,
            (Verdict::Remove, _) => Self::of_removal(row),
            (Verdict::Unmeasured, Reason::NoCases | Reason::NotSeen) => Self::AddCases,
            (Verdict::Unmeasured, Reason::Invalid | Reason::NoChecks | Reason::NeverPasses) => {
                Self::FixCases
            }
            (Verdict::Unmeasured, Reason::CannotRun) => Self::Equip,
            (Verdict::Unmeasured, _) => Self::Rerun,
        }
    }

    /// Only a removal that `profile save` would act on is told to go.
    fn of_removal(row: &SkillVerdict) -> Self {
        let has = |doubt| row.doubts.contains(&doubt);
        if has(Doubt::Checks) {
            Self::FixCases
        } else if row.pinned || row.required || row.chars_per_turn == 0 {
            Self::None
        } else if row.helps {
            // No wording can mend a description that the model never saw.
            if row.name_only {
                Self::Rerun
            } else {
                Self::Tune
            }
        } else if row.archived {
            Self::None
        } else if has(Doubt::CutShort) || has(Doubt::Errors) || has(Doubt::Unreviewed) {
            Self::Rerun
        } else if !row.firm || row.is_less_sure_than(MIN_CONFIDENCE) {
            Self::AddCases
        } else if row.plugin.is_some() {
            Self::Disable
        } else {
            Self::Archive
        }
    }
}

/// Reads a summary's rows. One that was stored without an action gets it from its own figures.
pub fn stored_rows<'de, D: Deserializer<'de>>(stored: D) -> Result<Vec<SkillVerdict>, D::Error> {
    /// The default of `--min-lift`, which a row does not hold.
    const USUAL_MIN_LIFT: f64 = 0.1;

    #[derive(Deserialize)]
    struct StoredRow {
        action: Option<Action>,
        #[serde(flatten)]
        row: SkillVerdict,
    }

    let complete = |StoredRow { action, mut row }| {
        if action.is_none() {
            row.plugin = row
                .skill
                .split_once(':')
                .map(|(plugin, _)| plugin.to_owned());
            row.helps = matches!(row.reason, Reason::Improves | Reason::UnderTriggers)
                || row.reason == Reason::Misfires
                    && row.lift > Some(USUAL_MIN_LIFT)
                    && row.lift_low > Some(0.0);
        }
        SkillVerdict {
            action: action.unwrap_or_else(|| Action::of(&row)),
            ..row
        }
    };
    Ok(Vec::deserialize(stored)?
        .into_iter()
        .map(complete)
        .collect())
}

#[cfg(test)]
mod tests {
    use super::super::{Review, ReviewCause};
    use super::*;

    fn removal(reason: Reason) -> SkillVerdict {
        let (verdict, confidence) = (Verdict::Remove, Some(0.8));
        SkillVerdict {
            verdict,
            reason,
            confidence,
            firm: true,
            chars_per_turn: 90,
            ..SkillVerdict::default()
        }
    }

    #[test]
    fn a_removal_is_told_to_go_only_when_nothing_speaks_for_it() {
        let after = |change: fn(&mut SkillVerdict)| {
            let mut row = removal(Reason::NoGain);
            change(&mut row);
            Action::of(&row)
        };
        assert_eq!(after(|_| {}), Action::Archive);
        assert_eq!(
            after(|row| row.plugin = Some("kit".to_owned())),
            Action::Disable
        );
        assert_eq!(after(|row| row.pinned = true), Action::None);
        assert_eq!(after(|row| row.chars_per_turn = 0), Action::None);
        assert_eq!(after(|row| row.confidence = Some(0.7)), Action::AddCases);
        assert_eq!(
            after(|row| (row.firm, row.doubts) = (false, vec![Doubt::Errors])),
            Action::Rerun
        );
        assert_eq!(after(|row| row.helps = true), Action::Tune);
        assert_eq!(
            after(|row| (row.helps, row.name_only) = (true, true)),
            Action::Rerun
        );
    }

    #[test]
    fn a_review_can_spare_a_skill_and_never_keeps_it() {
        let reviewed = |cause: Option<ReviewCause>| {
            let mut row = removal(Reason::Harmful);
            row.apply_review(cause.map(|cause| Review {
                cause,
                why: "It asked.".to_owned(),
            }));
            (row.verdict, row.action, row.doubts, row.detail)
        };
        let spared = (
            Verdict::Unmeasured,
            Action::Equip,
            vec![],
            Some("It asked.".to_owned()),
        );
        assert_eq!(reviewed(Some(ReviewCause::Waiting)), spared);
        assert_eq!(reviewed(Some(ReviewCause::Lacking)), spared);
        assert_eq!(
            reviewed(Some(ReviewCause::Checks)),
            (Verdict::Remove, Action::FixCases, vec![Doubt::Checks], None)
        );
        assert_eq!(
            reviewed(Some(ReviewCause::Skill)),
            (Verdict::Remove, Action::Archive, vec![], None)
        );
        assert_eq!(
            reviewed(None),
            (
                Verdict::Remove,
                Action::Rerun,
                vec![Doubt::Unreviewed],
                None
            )
        );
    }

    #[test]
    fn a_row_stored_without_an_action_gets_one_and_a_stored_action_stands() {
        let json = r#"[
            {"skill": "kit:a", "verdict": "remove", "reason": "not-needed", "firm": true, "chars_per_turn": 9},
            {"skill": "b", "verdict": "remove", "reason": "misfires", "lift": 0.75, "lift_low": 0.4, "chars_per_turn": 9},
            {"skill": "c", "verdict": "keep", "reason": "improves", "action": "rerun"}
        ]"#;
        let rows = stored_rows(&mut serde_json::Deserializer::from_str(json)).unwrap();
        assert_eq!(
            Vec::from_iter(rows.iter().map(|row| row.action)),
            [Action::Disable, Action::Tune, Action::Rerun]
        );
        assert!(!rows[0].is_unsure());
    }
}
