//! Reads the judge's reply.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::text::{self, yaml};
use crate::eval::ask;
use crate::eval::checks::CheckMark;

/// The reason in the prompt's form of a reply.
const SAMPLE_REASON: &str = "one sentence";

/// The last grade of each criterion counts, whether a correction repeats all results or only one.
/// `unseen` are the files that the judge could not be shown, and `text_only` those whose look it could not.
pub fn read(
    reply: &str,
    criteria: &[&str],
    unseen: &[String],
    text_only: &[String],
) -> Result<Vec<CheckMark>, String> {
    let (mut latest, mut fault) = (BTreeMap::new(), Some("it holds no grades".to_owned()));
    for object in ask::objects(reply) {
        match object.and_then(|object| numbered(object, criteria.len())) {
            Ok(results) if results.is_empty() => {}
            Ok(results) => {
                latest.extend(results);
                fault = None;
            }
            // It may have taken back any grade before it.
            Err(why) => (latest, fault) = (BTreeMap::new(), Some(why)),
        }
    }
    if let Some(why) = fault {
        return Err(why);
    }
    if latest.len() != criteria.len() {
        return Err(format!(
            "it grades {} of {} criteria",
            latest.len(),
            criteria.len()
        ));
    }
    latest
        .values()
        .zip(criteria)
        .map(|(result, criterion)| mark(result, criterion, unseen, text_only))
        .collect()
}

/// The results in one object, by criterion. An echo of the prompt's form has none.
fn numbered(object: Value, count: usize) -> Result<Vec<(u64, Value)>, String> {
    let mut results = match object.get("results") {
        Some(Value::Array(results)) => results.clone(),
        _ if object.get("pass").is_some() => vec![object],
        _ => Vec::new(),
    };
    results.retain(|result| result["reason"] != SAMPLE_REASON);
    let number = |result: &Value| {
        result["criterion"]
            .as_u64()
            .or_else(|| result["criterion"].as_str()?.parse().ok())
    };
    let numbers = match results.iter().map(number).collect::<Option<Vec<_>>>() {
        Some(numbers)
            if numbers
                .iter()
                .all(|number| (1..=count as u64).contains(number)) =>
        {
            numbers
        }
        Some(_) => return Err("it numbers the criteria wrongly".to_owned()),
        None if results.len() == count => (1..=count as u64).collect(),
        None => return Err(format!("it grades {} of {count} criteria", results.len())),
    };
    Ok(numbers.into_iter().zip(results).collect())
}

fn mark(
    result: &Value,
    criterion: &str,
    unseen: &[String],
    text_only: &[String],
) -> Result<CheckMark, String> {
    let passed = result["pass"]
        .as_bool()
        .or_else(|| yaml::flag(result["pass"].as_str()?));
    let about = |files| first_about(criterion, files);
    let hidden = match passed {
        Some(true) => None,
        // A judge may fail what it cannot see, whatever it is told.
        Some(false) => about(unseen).cloned(),
        None if result.get("pass") == Some(&Value::Null) && unseen.len() + text_only.len() > 0 => {
            let look = |file: &String| format!("the look of {file}");
            let named = about(unseen).cloned().or(about(text_only).map(look));
            named
                .or(unseen.first().cloned())
                .or(text_only.first().map(look))
        }
        None => return Err("a result has no `pass`".to_owned()),
    };
    Ok(match hidden {
        Some(file) => CheckMark::not_scored(&format!("the judge cannot see {file}")),
        None => CheckMark {
            passed,
            reason: result["reason"]
                .as_str()
                .map(|reason| text::clip(reason, 1000)),
        },
    })
}

fn first_about<'a>(criterion: &str, files: &'a [String]) -> Option<&'a String> {
    files.iter().find(|file| is_about(criterion, file))
}

/// Whether the criterion has the file's stem or its ending as a word.
fn is_about(criterion: &str, file: &str) -> bool {
    let (criterion, file) = (
        criterion.to_lowercase(),
        file.rsplit('/').next().unwrap_or(file).to_lowercase(),
    );
    criterion.contains(&file)
        || criterion
            .split(|c: char| !c.is_alphanumeric())
            .any(|word| word.len() > 2 && file.split('.').any(|part| part == word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(reply: &str, criteria: &[&str], unseen: &[String]) -> Option<Vec<Option<bool>>> {
        read(reply, criteria, unseen, &[])
            .ok()
            .map(|marks| marks.iter().map(|mark| mark.passed).collect())
    }

    const YES: &str = r#"{"results": [{"criterion": 1, "reason": "So.", "pass": true}]}"#;
    const NO: &str = r#"{"results": [{"criterion": 1, "reason": "So.", "pass": false}]}"#;

    #[test]
    fn the_grade_that_the_judge_ends_on_counts() {
        let sample = super::super::SYSTEM.lines().last().unwrap();
        for reply in [
            format!("{YES}\nOn a second look:\n{NO}"),
            format!("{sample}\n{NO}"),
            format!("{NO}\nas in {}", sample.replace("TRUE_OR_FALSE", "true")),
            format!("{YES} Correction: {{\"criterion\": 1, \"pass\": false}}"),
            format!(
                "{YES}\n{}",
                NO.replace("So.", r#"It says "80" and not \$7."#)
            ),
            r#"{"results": [{"criterion": 1, "pass": true}, {"criterion": "1", "pass": "no"},]}"#
                .to_owned(),
        ] {
            assert_eq!(
                passes(&reply, &["Right."], &[]),
                Some(vec![Some(false)]),
                "{reply}"
            );
        }
    }

    #[test]
    fn a_reply_that_ends_on_no_grade_is_an_error() {
        let sample = super::super::SYSTEM.lines().last().unwrap();
        for reply in [
            sample.to_owned(),
            format!("{YES} No: {}", &NO[..40]),
            format!("{YES} No: {}", NO.replace("So.", r#"It says "80", not 7."#)),
            NO.replace("false", "null"),
            YES.replace('1', "2"),
        ] {
            assert_eq!(passes(&reply, &["Right."], &[]), None, "{reply}");
        }
    }

    #[test]
    fn the_judge_may_fail_a_documents_text_and_abstain_on_its_look() {
        let mark = |reply: &str| {
            read(
                reply,
                &["o.xlsx has a bold header."],
                &[],
                &["o.xlsx".to_owned()],
            )
            .unwrap()
            .remove(0)
        };
        assert_eq!(mark(NO).passed, Some(false));
        let abstained = mark(&NO.replace("false", "null"));
        assert_eq!(abstained.passed, None);
        assert_eq!(
            abstained.reason.unwrap(),
            "not scored: the judge cannot see the look of o.xlsx"
        );
    }

    #[test]
    fn a_criterion_about_a_file_that_was_not_shown_is_not_failed() {
        let unseen = ["out/chart.png".to_owned()];
        assert_eq!(
            passes(NO, &["The chart has a title."], &unseen),
            Some(vec![None])
        );
        assert_eq!(
            passes(&NO.replace("false", "null"), &["It is blue."], &unseen),
            Some(vec![None])
        );
        assert_eq!(
            passes(NO, &["The total is right."], &unseen),
            Some(vec![Some(false)])
        );
    }
}
