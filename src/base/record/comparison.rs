//! The name of the question that a run asks, as its files store it.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// What is set against what. Each variant has its rule in a file of `eval/verdict/question`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self", rename_all = "kebab-case")]
pub enum Comparison {
    /// The baseline against the same with the skill: keep or remove.
    #[default]
    Keep,
    /// The old version of a skill against the new: better, the same or worse.
    Edit,
    /// One side only: how often the skill loads.
    Loads,
    /// The whole library on offer: which skill loads.
    Routing,
    /// A whole text against the same less some passages: which of those it needs.
    Trim,
}

/// Format 1 stores `Keep` as `false` and `Edit` as `true`. Any other is stored by its name.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredComparison {
    IsEdit(bool),
    Named(#[serde(with = "Comparison")] Comparison),
}

impl Serialize for Comparison {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = match *self {
            Self::Keep => StoredComparison::IsEdit(false),
            Self::Edit => StoredComparison::IsEdit(true),
            other => StoredComparison::Named(other),
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Comparison {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match StoredComparison::deserialize(deserializer)? {
            StoredComparison::IsEdit(false) => Self::Keep,
            StoredComparison::IsEdit(true) => Self::Edit,
            StoredComparison::Named(comparison) => comparison,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keep_and_edit_are_stored_as_in_format_1_and_others_by_name() -> serde_json::Result<()> {
        for (comparison, stored) in [
            (Comparison::Keep, "false"),
            (Comparison::Edit, "true"),
            (Comparison::Loads, r#""loads""#),
        ] {
            assert_eq!(serde_json::to_string(&comparison)?, stored);
            assert_eq!(serde_json::from_str::<Comparison>(stored)?, comparison);
        }
        Ok(())
    }
}
