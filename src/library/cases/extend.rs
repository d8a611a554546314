//! Adds cases to a case file, and leaves what a person wrote there as it is.

use std::path::Path;

use serde_json::Value;

use super::native;
use crate::base::text::Diagnostic;
use crate::base::text::yaml::edit::{self, ListItem};

/// `source` with the new cases at the end of their lists, below a comment that says where they are from.
pub fn extend(
    path: &Path,
    source: &str,
    should: &[Value],
    should_not: &[Value],
    comment: &str,
) -> Result<String, Diagnostic> {
    native::parse(path, source)?;
    let message = "cannot add cases to this file without changing what it has";
    let fix =
        "write `should_trigger` and `should_not_trigger` as lists with a `- ` before each case";
    let stuck = || Diagnostic::new(path, message).fix(fix);
    let mut extended = source.to_owned();
    for (key, new) in [
        ("should_trigger", should),
        ("should_not_trigger", should_not),
    ] {
        let mut items: Vec<_> = new.iter().cloned().map(ListItem::bare).collect();
        if let Some(first) = items.first_mut() {
            first.comments.push(format!("# {comment}"));
        }
        extended = edit::append(&extended, key, &items).ok_or_else(stuck)?;
    }
    native::parse(path, &extended).map_err(|_| stuck())?;
    Ok(extended)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::library::cases::Case;

    /// Each has the one request `Old`, and comments that hold the word `note`.
    const LAYOUTS: &[&str] = &[
        "should_trigger:\n- Old # note\n",
        "# note\nshould_trigger: # note\n    - request: 'Old' # note\n    # note\n\n# note\nrequires: [a]",
        "should_trigger: [Old] # note [sic]\n",
        "should_trigger: [\n  \"Old\", # note\n  ]\nshould_not_trigger: [] # note\n",
        "should_trigger: Old # note\n",
        "should_trigger:\n  # note\n  request: Old # note\n  expect:\n    - contains: 1.50\n",
        "should_trigger: {request: Old, expect: [{contains: 007}]}\n",
        "{\"should_trigger\":[{\"request\":\"Old\"}]}",
        "{\n \"should_trigger\": [\n  \"Old\" # note\n ],\n \"should_not_trigger\": []\n}\n",
        "{should_not_trigger: , should_trigger: Old, } # note\n",
        "---\nshould_trigger:\n  - Old\n...\n# note\n",
        "  should_trigger:\n    - Old\n  requires: [a]\n",
        "requires: &names [Old]\nshould_trigger: *names # note\n",
        "<<: {should_trigger: [Old]}\n",
        "should_trigger:\n  - request: Old # note 한글\n    files:\n      a.md: |\n        # 제목\n        - item\n",
        "should_trigger:\n  - request: Old\n    setup: |+\n      true\n\nrequires: [a] # note\n",
    ];

    #[test]
    fn a_file_in_any_layout_gains_the_cases_and_keeps_its_comments() {
        let path = Path::new("evals/x.yaml");
        let requests =
            |cases: &[Case]| Vec::from_iter(cases.iter().map(|case| case.request.clone()));
        for source in LAYOUTS {
            let should = [json!({"request": "New: #1\n\nand more"}), json!("Next")];
            let extended = extend(path, source, &should, &[json!("Not")], "Drafted.")
                .unwrap_or_else(|problem| panic!("{problem}\n{source}"));
            let before = native::parse(path, source).unwrap();
            let after = native::parse(path, &extended).unwrap();
            assert_eq!(
                requests(&after.should_trigger),
                ["Old", "New: #1\n\nand more", "Next"]
            );
            assert_eq!(requests(&after.should_not_trigger), ["Not"]);
            assert_eq!(
                after.should_trigger[0].written().unwrap(),
                before.should_trigger[0].written().unwrap()
            );
            assert_eq!(after.requires, before.requires);
            assert_eq!(
                extended.matches("# note").count(),
                source.matches("# note").count(),
                "{extended}"
            );
        }
    }

    #[test]
    fn a_file_with_no_cases_yet_gains_them() {
        let path = Path::new("evals/x.yaml");
        for source in [
            "",
            "# Later.",
            "---\n",
            "{}",
            "should_trigger:\n",
            "should_trigger: ~\n",
        ] {
            let extended = extend(path, source, &[json!("New")], &[], "Drafted.").unwrap();
            let suite = native::parse(path, &extended).unwrap();
            assert_eq!(suite.should_trigger.len(), 1, "{extended}");
        }
    }

    #[test]
    fn a_list_that_another_key_shares_is_left_alone() {
        let source = "should_trigger: &both [Old]\nshould_not_trigger: *both\n";
        let problem = extend(Path::new("x.yaml"), source, &[json!("New")], &[], "").unwrap_err();
        assert!(problem.message.contains("cannot add cases"));
    }
}
