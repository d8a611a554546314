//! Refuses a model's text that is to be used as it stands, and still has a gap in it.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::base::text::{secrets, strings_in};

static CODE_SPAN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("`[^`]*`").expect("a built-in pattern"));
/// The word in place of the text, as its label, or in brackets. Within a sentence it is only spoken of.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:Use when )?(?:TODO|TBD|FIXME)(?: *:| +- |\.*$)|[<\[](?:TODO|TBD|FIXME)[>\]:]")
        .expect("a built-in pattern")
});

/// For a line that an agent is to follow. The error is a complaint to show the model.
pub fn require_finished(line: &str) -> Result<(), String> {
    if let Some(mark) = secrets::marks(line).next() {
        return Err(asks_to_do_without(mark));
    }
    if PLACEHOLDER.is_match(&CODE_SPAN.replace_all(line.trim(), "code")) {
        return Err(
            "leave no placeholder to fill in; if you mean a word such as TODO itself, put it in backticks"
                .to_owned(),
        );
    }
    Ok(())
}

/// For a case or its checks. A mark that `subject` itself holds is what they are about.
pub fn require_unmasked(written: &Value, subject: &str) -> Result<(), String> {
    let mut marks = strings_in(written).into_iter().flat_map(secrets::marks);
    match marks.find(|mark| !subject.contains(mark)) {
        Some(mark) => Err(asks_to_do_without(mark)),
        None => Ok(()),
    }
}

fn asks_to_do_without(mark: &str) -> String {
    format!("`{mark}` only stands for text that was hidden from you, so write without it")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_gap_is_refused_and_talk_of_todo_comments_is_not() {
        for gap in [
            "TODO",
            "Use when TODO.",
            "TODO: fill in",
            "Deploy to <TBD>.",
            "Tell [TODO: the owner].",
            "Run `mysql -p[secret]`.",
            "Mail [email].",
        ] {
            assert!(require_finished(gap).is_err(), "{gap}");
        }
        for line in [
            "TODO comments must name an owner.",
            "Remove every TODO.",
            "`TODO: name` is the form, and `[TODO]` the title's prefix.",
            "Fill in the field user[email].",
        ] {
            assert_eq!(require_finished(line), Ok(()), "{line}");
        }
    }

    #[test]
    fn a_case_may_hold_a_mark_only_if_its_skill_does() {
        let case = json!({"files": {"to.txt": "Send to\n[email]"}, "expect": ["secret"]});
        assert!(require_unmasked(&case, "Send notes.").is_err());
        assert!(require_unmasked(&case, "Replace addresses with [email].").is_ok());
    }
}
