//! The ways in which a call to skillsift says that a person has agreed.

use super::args::{CommandArgs, is_known};
use crate::base::text::yaml;

/// The word that gives consent, if any. `variable` looks up what the line has set.
pub fn given(words: &[String], variable: impl Fn(&str) -> Option<String>) -> Option<&'static str> {
    let args = CommandArgs::parse(words, "");
    let command = *args.operands.first()?;
    let is_set = |name: &&str| {
        variable(name).is_some_and(|value| {
            !is_known(&value) || !(value.is_empty() || yaml::flag(&value) == Some(false))
        })
    };
    if args.has("-h --help") || command == "help" {
        return None;
    }
    let changing = ["--apply"].into_iter().find(|flag| args.has(flag));
    let changing = changing.or_else(|| {
        ["SKILLSIFT_APPLY", "SKILLSIFT_AUTO_APPLY"]
            .into_iter()
            .find(is_set)
    });
    let spending = ["--yes", "-y", "--budget"]
        .into_iter()
        .find(|flag| args.has(flag));
    let spending = spending.or_else(|| {
        ["SKILLSIFT_YES", "SKILLSIFT_BUDGET"]
            .into_iter()
            .find(is_set)
    });
    (command == "approve")
        .then_some("approve")
        .or(changing)
        .or(spending.filter(|_| !args.has("--dry-run")))
}
