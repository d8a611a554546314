//! Reads the judge's reply.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::text::{self, yaml};
use crate::eval::ask;
use crate::eval::checks::CheckMark;

/// The reason in the prompt's form of a reply.
const SAMPLE_REASON: &str = "one sentence";
const REASON_CHARS: usize = 1000;

/// The last grade of each criterion counts, whether a correction repeats all results or only one.
/// `unseen` are the files that the judge could not be shown.
pub fn read(reply: &str, criteria: &[&str], unseen: &[String]) -> Result<Vec<CheckMark>, String> {
    let mut latest = BTreeMap::new();
    let mut fault = Some("it holds no grades".to_owned());
    for object in ask::objects(reply) {
        match object.and_then(|object| numbered(object, criteria.len())) {
            Ok(results) if results.is_empty() => {}
            Ok(results) => {
                latest.extend(results);
                fault = None;
            }
            // It may have taken back any grade before it.
            Err(why) => {
                latest.clear();
                fault = Some(why);
            }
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
        .map(|(result, criterion)| mark(result, criterion, unseen))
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
    let given: Option<Vec<u64>> = results.iter().map(number).collect();
    let is_in_range = |number: &u64| (1..=count as u64).contains(number);
    let numbers = match given {
        Some(numbers) if numbers.iter().all(is_in_range) => numbers,
        Some(_) => return Err("it numbers the criteria wrongly".to_owned()),
        None if results.len() == count => (1..=count as u64).collect(),
        None => return Err(format!("it grades {} of {count} criteria", results.len())),
    };
    Ok(numbers.into_iter().zip(results).collect())
}

fn mark(result: &Value, criterion: &str, unseen: &[String]) -> Result<CheckMark, String> {
    let passed = grade(result)?;
    let reason = result["reason"]
        .as_str()
        .filter(|reason| !reason.trim().is_empty())
        .map(|reason| text::clip(reason, REASON_CHARS));
    let explained = |cause: &str| match &reason {
        Some(reason) => format!("{cause}. {reason}"),
        None => cause.to_owned(),
    };
    // This outranks the grade, or a skill would win by being loaded.
    match result["about"].as_str() {
        Some("skill") => {
            let why = explained("it is about the skill, and not about the work");
            return Ok(CheckMark::void(&why));
        }
        Some("nothing") => return Ok(CheckMark::void(&explained("no work could fail it"))),
        _ => {}
    }
    let named_file = unseen.iter().find(|file| names_file(criterion, file));
    let cannot_see = |file: &str| CheckMark::not_scored(&format!("the judge cannot see {file}"));
    Ok(match (passed, named_file) {
        // A judge may fail what it cannot see, whatever it is told.
        (Some(false) | None, Some(file)) => cannot_see(file),
        (Some(passed), _) => CheckMark::new(passed, reason),
        (None, None) => {
            let cause = match unseen.first() {
                Some(file) => format!("the judge cannot see {file}"),
                None => "the work shown cannot settle it".to_owned(),
            };
            CheckMark::not_scored(&explained(&cause))
        }
    })
}

/// `None` is the judge's third answer. It has to be given: a result that lacks a grade is an error.
fn grade(result: &Value) -> Result<Option<bool>, String> {
    match result.get("pass") {
        Some(Value::Null) => Ok(None),
        Some(Value::Bool(passed)) => Ok(Some(*passed)),
        Some(Value::String(word)) if word == "null" => Ok(None),
        Some(Value::String(word)) if yaml::flag(word).is_some() => Ok(yaml::flag(word)),
        _ => Err("a result has no `pass`".to_owned()),
    }
}

fn names_file(criterion: &str, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    // A name without an ending, such as `report`, may be an ordinary word.
    name.contains('.') && text::find_word(criterion, name).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(reply: &str, criteria: &[&str], unseen: &[String]) -> Option<Vec<Option<bool>>> {
        read(reply, criteria, unseen)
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
            format!(
                "{NO}\nas in {}",
                sample.replace("TRUE_FALSE_OR_NULL", "true")
            ),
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
            NO.replace(r#", "pass": false"#, ""),
            NO.replace("false", r#""partly""#),
            YES.replace('1', "2"),
        ] {
            assert_eq!(passes(&reply, &["Right."], &[]), None, "{reply}");
        }
    }

    #[test]
    fn null_is_not_scored_and_keeps_the_judges_reason() {
        let marks = read(&NO.replace("false", "null"), &["It is fast."], &[]).unwrap();
        let expected = CheckMark::not_scored("the work shown cannot settle it. So.");
        assert_eq!(marks, [expected]);
    }

    #[test]
    fn a_criterion_that_is_not_about_the_work_is_void_whatever_its_grade() {
        for about in ["skill", "nothing"] {
            let reply = YES.replace(r#""reason""#, &format!(r#""about": "{about}", "reason""#));
            let mark = read(&reply, &["It triggers."], &[]).unwrap().remove(0);
            assert!(mark.is_void && mark.passed.is_none(), "{about}");
        }
    }

    #[test]
    fn a_failure_stands_unless_its_criterion_names_a_file_that_was_not_shown() {
        let unseen = ["out/chart.png".to_owned()];
        let graded = |criterion| passes(NO, &[criterion], &unseen).unwrap()[0];
        assert_eq!(graded("chart.png has a title."), None);
        assert_eq!(graded("The answer explains the chart."), Some(false));
    }
}
