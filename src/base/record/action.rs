//! What was decided about a skill: why it stays, and what a person should do.

use serde::{Deserialize, Deserializer, Serialize};

use super::summary::named;
use super::{Reason, SkillVerdict};

named! {
    Action {
        Keep = "keep",
        Archive = "archive",
        /// A plugin's skill cannot be moved, so it is switched off.
        Disable = "disable",
        /// It helps, and misfires or under-triggers.
        Tune = "tune",
        /// A memory doc did not earn its place as a whole. It is never archived.
        Trim = "trim",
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

named! {
    /// Why a skill stays.
    Hold {
        Earned = "earned",
        Pinned = "pinned",
        MemoryDoc = "memory-doc",
        /// Something that stays needs it, such as a skill, a plugin or a hook.
        Required = "required",
        /// It was not needed beside another skill, which goes.
        Uncovered = "uncovered",
        /// It is needless, and its plugin stays on, so that denying it would save nothing.
        PluginStays = "plugin-stays",
        /// A model that this one was run with needs it, or has no sure verdict on it.
        OtherModel = "other-model",
        /// It helps, and `tune` could mend how it loads.
        Fixable = "fixable",
        /// It helps, and the agent's list had no room for its description.
        NameOnly = "name-only",
        Edited = "edited",
        /// The cases that its verdict rests on have been edited or rejected.
        CasesChanged = "cases-changed",
        /// Its verdict is from another effort or endpoint than the newest run's.
        OtherSetup = "other-setup",
        NotFirm = "not-firm",
        Unsure = "unsure",
        Weightless = "weightless",
        /// `tidy` has not seen it idle for long enough.
        NotIdle = "not-idle",
        #[default]
        Unmeasured = "unmeasured",
    }
}

impl Hold {
    /// Whether it is a reason to bring a remove candidate back from the archive, and not just to leave it be.
    pub fn speaks_for_the_skill(self) -> bool {
        !matches!(
            self,
            Self::Edited
                | Self::CasesChanged
                | Self::OtherSetup
                | Self::NotFirm
                | Self::Unsure
                | Self::Weightless
        )
    }
}

/// Reads a summary's rows. One that was stored without an action is marked as undecided.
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
        if let Some(action) = action {
            return SkillVerdict { action, ..row };
        }
        row.is_undecided = true;
        row.plugin = row
            .skill
            .split_once(':')
            .map(|(plugin, _)| plugin.to_owned());
        row.helps = matches!(row.reason, Reason::Improves | Reason::UnderTriggers)
            || row.reason == Reason::Misfires
                && row.lift > Some(USUAL_MIN_LIFT)
                && row.lift_low > Some(0.0);
        row
    };
    Ok(Vec::deserialize(stored)?
        .into_iter()
        .map(complete)
        .collect())
}
