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
    if command == "approve" {
        return Some("approve");
    }
    let given_by = |flags: &[&'static str], variables: &[&'static str]| {
        let flag = flags.iter().copied().find(|flag| args.has(flag));
        flag.or_else(|| variables.iter().copied().find(is_set))
    };
    let to_change = given_by(&["--apply"], &["SKILLSIFT_APPLY", "SKILLSIFT_AUTO_APPLY"]);
    // A dry run spends nothing, whatever it is allowed.
    if to_change.is_some() || args.has("--dry-run") {
        return to_change;
    }
    given_by(
        &["--yes", "-y", "--budget"],
        &["SKILLSIFT_YES", "SKILLSIFT_BUDGET"],
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn given_in(line: &str) -> Option<&'static str> {
        given(&shlex::split(line).unwrap(), |_| None)
    }

    #[test]
    fn a_flag_that_spends_or_changes_is_consent() {
        assert_eq!(given_in("approve 7"), Some("approve"));
        assert_eq!(given_in("run --budget=5"), Some("--budget"));
        assert_eq!(given_in("profile use lean --apply"), Some("--apply"));
    }

    #[test]
    fn a_dry_run_and_a_call_for_help_need_none() {
        assert_eq!(given_in("run --budget 5 --dry-run"), None);
        assert_eq!(given_in("approve --help"), None);
    }

    #[test]
    fn a_variable_gives_consent_unless_it_says_no() {
        let with_yes = |value: &str| {
            given(&["run".into()], |name| {
                (name == "SKILLSIFT_YES").then(|| value.into())
            })
        };
        assert_eq!(with_yes("1"), Some("SKILLSIFT_YES"));
        assert_eq!(with_yes("false"), None);
        assert_eq!(with_yes(""), None);
    }
}
