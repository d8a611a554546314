//! What common programs print, as far as their arguments and input show it.

use crate::hooks::guard::args::{CommandArgs, UNKNOWN, among};
use crate::hooks::guard::shell::unescape;
use crate::hooks::guard::work_limit::ALLOWANCE;

/// Programs whose output is some form of their input.
const FILTERS: &str =
    "tee tr sort uniq head tail cut grep base64 envsubst column fold fmt iconv gzip";

pub fn printed(
    program: &str,
    words: &[String],
    input: &str,
    contents: impl Fn(&str) -> String,
) -> String {
    let operands = || CommandArgs::parse(words, "").operands;
    match (program, words) {
        ("echo", _) => {
            let flags = words
                .iter()
                .take_while(|word| among(word, "-n -e -E -ne -en"))
                .count();
            let has = |letter| words[..flags].iter().any(|flag| flag.contains(letter));
            let text = words[flags..].join(" ") + if has('n') { "" } else { "\n" };
            if has('e') { unescape(&text) } else { text }
        }
        ("printf", [dashes, format, values @ ..]) if dashes == "--" => printf(format, values),
        ("printf", [format, values @ ..]) => printf(format, values),
        ("cat", _) if operands().is_empty() => input.to_owned(),
        ("cat", _) => {
            // The first `-` reads the input to its end.
            let mut input = input;
            let read = |name| {
                if name == "-" {
                    std::mem::take(&mut input).to_owned()
                } else {
                    contents(name)
                }
            };
            operands().into_iter().map(read).collect()
        }
        ("which", [name]) => format!("{name}\n"),
        ("sed" | "gsed", _) => [UNKNOWN, input, &inserted(words)].join("\n"),
        ("jq" | "yq" | "awk", _) => [UNKNOWN, input, &words.join(" ")].join(" "),
        _ if among(program, FILTERS) => input.to_owned() + UNKNOWN,
        _ => UNKNOWN.into(),
    }
}

fn printf(format: &str, values: &[String]) -> String {
    let format = unescape(format).replace("%%", "");
    let mut pieces = format.split('%');
    let start = pieces.next().unwrap_or_default();
    let after_slot =
        |piece| str::split_once(piece, char::is_alphabetic).map_or("", |(_, after)| after);
    let between: Vec<_> = pieces.map(after_slot).collect();
    if between.is_empty() || values.is_empty() {
        return [start, &between.concat()].concat();
    }
    let mut text = String::new();
    // The format is used again for as long as values remain.
    for round in values.chunks(between.len()) {
        text.push_str(start);
        for (index, after) in between.iter().enumerate() {
            text.extend([round.get(index).map_or("", String::as_str), after]);
        }
        if text.len() > ALLOWANCE {
            break;
        }
    }
    text
}

/// The arguments of `sed` or `perl -p` without the text that they search for:
/// taking a key out of a file is not writing one.
pub fn inserted(words: &[String]) -> String {
    let kept = words
        .iter()
        .flat_map(|word| word.split(';'))
        .map(|command| {
            let command = command.trim_start();
            let pattern = command.strip_prefix('s').unwrap_or(command);
            let mut chars = pattern.chars();
            match chars.next().filter(char::is_ascii_punctuation) {
                Some(delimiter) => chars
                    .as_str()
                    .split_once(delimiter)
                    .map_or(command, |(_, after)| after),
                None => command,
            }
        });
    kept.collect::<Vec<_>>().join(" ")
}
