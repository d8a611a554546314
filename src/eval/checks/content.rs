//! The checks that read text: the agent's messages, or a file.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{CheckMark, FileGlob, TrialArtifacts};
use crate::base::record::{Answer, FileContent};
use crate::base::text;
use crate::base::text::document::{DocumentKind, FileFault};
use crate::library::cases::{Check, CheckKind};

/// What a reader cannot see, or cannot tell from the character in `PLAIN` with its group's number.
static LOOKALIKE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(\p{Default_Ignorable_Code_Point})|([\p{Zs}&&[^ ]])|([‘’‚‛ʼ′])|([“”„‟″])|([\u{2010}\u{2011}\u{2212}])")
        .expect("a built-in pattern")
});
const PLAIN: [&str; 6] = ["", "", " ", "'", "\"", "-"];
/// How much a check's reason quotes of a message, and of a schema's complaint.
const MESSAGE_CHARS: usize = 200;
const FAULT_CHARS: usize = 300;

pub fn check(check: &Check, artifacts: &TrialArtifacts) -> Result<CheckMark, String> {
    match &check.file {
        Some(path) => check_files(check, path, artifacts),
        None => check_messages(check, &artifacts.answer),
    }
}

/// Of several files, one that holds what is wanted is enough, and so is one that holds what is forbidden.
fn check_files(check: &Check, path: &str, artifacts: &TrialArtifacts) -> Result<CheckMark, String> {
    let mut last = CheckMark::new(false, Some("there is no such file".to_owned()));
    let mut unread = None;
    let mut unknown = None;
    for (name, content) in artifacts.files(&FileGlob::new(path)) {
        let mut mark = match (content, artifacts.faults.get(name)) {
            (FileContent::Text(content), _) => check_text(check, content, Some(name))?,
            (_, Some(FileFault::Broken(why))) => CheckMark::new(false, Some(why.clone())),
            (_, Some(FileFault::Unread(why))) => {
                unread = Some(format!("{name}: {why}"));
                continue;
            }
            _ if name == path => CheckMark::new(false, Some("the file is not text".to_owned())),
            _ => continue,
        };
        let decides = mark.passed == Some(!forbids(check));
        if name != path {
            mark.reason = match mark.reason {
                Some(why) => Some(format!("{name}: {why}")),
                None if decides && forbids(check) => Some(format!("it is in {name}")),
                None => None,
            };
        }
        if decides {
            return Ok(mark);
        }
        if let FileContent::Text(cells) = content
            && artifacts.uncomputed.contains(name)
            && may_be_a_result(&check.test, cells)
        {
            unknown = Some(format!("{name} has formulas with no stored result"));
        }
        if let FileContent::Text(text) = content
            && may_be_undecoded(&check.test, text)
        {
            unknown = Some(format!(
                "{name} is not UTF-8, so only its ASCII can be read"
            ));
        }
        last = mark;
    }
    if let Some(why) = unread {
        return Err(why);
    }
    Ok(match unknown {
        Some(why) => CheckMark::not_scored(&why),
        None => last,
    })
}

/// Whether what the test seeks could be among the bytes of a file that were not UTF-8.
fn may_be_undecoded(test: &CheckKind, text: &str) -> bool {
    let (_, sought) = test.name_and_value();
    !sought.is_ascii() && text.contains(char::REPLACEMENT_CHARACTER)
}

/// Whether computing a workbook's formulas could bring up what the test seeks. A formula gives a number, a truth
/// value, an error such as `#REF!`, or words that are somewhere in `cells` already.
fn may_be_a_result(test: &CheckKind, cells: &str) -> bool {
    match test {
        CheckKind::Contains(sought)
        | CheckKind::NotContains(sought)
        | CheckKind::Equals(sought) => {
            let at_hand = words(&format!("{cells} true false"));
            let is_a_formula = sought.starts_with('=');
            sought.starts_with('#') || (!is_a_formula && words(sought).is_subset(&at_hand))
        }
        CheckKind::Regex(pattern) | CheckKind::NotRegex(pattern) => {
            let source = pattern.as_str();
            source.contains(r"\d") || source.contains(|c: char| c.is_ascii_digit() || c == '#')
        }
        _ => false,
    }
}

fn words(text: &str) -> HashSet<String> {
    let runs = text.split(|c: char| !c.is_alphabetic());
    runs.filter(|run| !run.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// Wanted text passes in any message to the user, and forbidden text fails in any.
fn check_messages(check: &Check, answer: &Answer) -> Result<CheckMark, String> {
    // A pattern that silence would pass, such as a limit on length, is a ban in another form.
    let is_ban = check.passes_silence();
    let decides = |mark: &CheckMark| mark.passed == Some(!is_ban);
    let last = check_text(check, &answer.text, None)?;
    if decides(&last) {
        return unless_banned(check, answer, &answer.text, last);
    }
    for message in answer.earlier_messages() {
        let mut mark = check_text(check, message, None)?;
        if decides(&mark) {
            mark.reason = Some(format!("in an earlier message: {}", quoted(message)));
            return unless_banned(check, answer, message, mark);
        }
    }
    Ok(last)
}

/// `mark`, which `message` earned, unless the check also holds a ban that another message breaks.
fn unless_banned(
    check: &Check,
    answer: &Answer,
    message: &str,
    mark: CheckMark,
) -> Result<CheckMark, String> {
    let CheckKind::Regex(pattern) = &check.test else {
        return Ok(mark);
    };
    if mark.passed != Some(true) {
        return Ok(mark);
    }
    let passing = text::nfc(message.trim());
    let mut others = answer.earlier_messages();
    others.push(&answer.text);
    others.retain(|other| *other != message);
    for other in others {
        if pattern.forbids(&text::nfc(other.trim()), &passing)? {
            let why = format!("what it forbids is in this message: {}", quoted(other));
            return Ok(CheckMark::new(false, Some(why)));
        }
    }
    Ok(mark)
}

fn quoted(message: &str) -> String {
    text::clip(&text::one_line(message), MESSAGE_CHARS)
}

/// Whether the check fails when its text is found.
fn forbids(check: &Check) -> bool {
    matches!(
        check.test,
        CheckKind::NotContains(_) | CheckKind::NotRegex(_)
    )
}

fn check_text(check: &Check, content: &str, file: Option<&str>) -> Result<CheckMark, String> {
    let content = text::nfc(content).replace("\r\n", "\n");
    if let CheckKind::JsonSchema(_, schema) = &check.test {
        let fault = match serde_json::from_str(crate::eval::ask::unfenced(&content)) {
            Ok(json) => match schema.validate(&json) {
                Ok(()) => None,
                Err(why) => Some(text::clip(&why.to_string(), FAULT_CHARS)),
            },
            Err(why) => Some(format!("not JSON: {why}")),
        };
        return Ok(CheckMark::new(fault.is_none(), fault));
    }
    let exact = finds(&check.test, &content, file.is_some())?;
    if exact || forbids(check) {
        return Ok(CheckMark::new(exact != forbids(check), None));
    }
    let plain = plain_form(&content, &check.to_string());
    if plain != content && finds(&check.test, &plain, file.is_some())? {
        return Ok(passes_ignoring("invisible or typographic characters"));
    }
    // A PDF places glyphs, so its spaces and line ends are the reader's guess.
    let is_pdf = matches!(file.and_then(DocumentKind::of), Some(DocumentKind::Pdf));
    if is_pdf
        && let CheckKind::Contains(words) = &check.test
        && without_spaces(&plain).contains(&without_spaces(words))
    {
        return Ok(passes_ignoring("spaces and line ends"));
    }
    Ok(CheckMark::new(false, None))
}

fn passes_ignoring(what: &str) -> CheckMark {
    CheckMark::new(true, Some(format!("it passes once {what} are ignored")))
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Whether `content` has what the test wants, or what it [`forbids`].
fn finds(test: &CheckKind, content: &str, is_file: bool) -> Result<bool, String> {
    // Blank space around an answer is not part of it, and would defeat `^` and `$`.
    let trimmed = if is_file {
        content.strip_suffix('\n').unwrap_or(content)
    } else {
        content.trim()
    };
    match test {
        CheckKind::Contains(words) | CheckKind::NotContains(words) => Ok(content.contains(words)),
        CheckKind::Regex(pattern) | CheckKind::NotRegex(pattern) => {
            Ok(pattern.is_match(content)? || pattern.is_match(trimmed)?)
        }
        CheckKind::Equals(words) => Ok(content.trim() == words.trim()),
        CheckKind::JsonSchema(..)
        | CheckKind::FileExists(_)
        | CheckKind::FileAbsent(_)
        | CheckKind::ToolCalled(_)
        | CheckKind::ToolNotCalled(_)
        | CheckKind::Command(_)
        | CheckKind::Judge(_) => Err("it reads no text".to_owned()),
    }
}

/// A character that the check itself spells out is meant, so it stays.
fn plain_form(content: &str, check: &str) -> String {
    let plain = |found: &Captures| match (1..PLAIN.len()).find(|group| found.get(*group).is_some())
    {
        Some(group) if !check.contains(&found[0]) => PLAIN[group].to_owned(),
        _ => found[0].to_owned(),
    };
    text::nfc(&LOOKALIKE.replace_all(content, plain))
}
