//! Cuts a request down to what is being asked: no pasted output, paths, addresses or ids.

/// People say what they want early or last; the middle of a long request is material.
const HEAD_WORDS: usize = 60;
const TAIL_WORDS: usize = 20;
/// Longer than any word: a token, a hash, or a script written without spaces.
const WORD_CHARS: usize = 60;

/// The words of `text` that say what is wanted, on one line.
pub fn normalize(text: &str) -> String {
    let mut words = Vec::new();
    let mut fenced = false;
    let mut pasting = false;
    for line in text.lines() {
        for (part_number, part) in line.split("```").enumerate() {
            fenced ^= part_number > 0;
            if fenced || part.trim().is_empty() {
                continue;
            }
            pasting = is_output(part) || (pasting && continues_output(part));
            if !pasting {
                pasting = take_prose(part, &mut words);
            }
        }
    }
    if words.len() > HEAD_WORDS + TAIL_WORDS {
        words.drain(HEAD_WORDS..words.len() - TAIL_WORDS);
    }
    words.join(" ")
}

/// Adds the words up to where an error message starts, and says whether one did.
fn take_prose<'a>(line: &'a str, words: &mut Vec<&'a str>) -> bool {
    for word in line.split_whitespace() {
        if word == "Traceback" || names_an_error(word) {
            return true;
        }
        if is_reference(word) {
            // Which file it is says little, but its type tells "convert a PDF" from "convert a CSV".
            words.extend(file_type(word));
        } else {
            let end = word
                .char_indices()
                .nth(WORD_CHARS)
                .map_or(word.len(), |(at, _)| at);
            words.push(&word[..end]);
        }
        if word == "error:" {
            return true;
        }
    }
    false
}

fn names_an_error(word: &str) -> bool {
    ["Error:", "Exception:", "ERR!"]
        .iter()
        .any(|end| word.ends_with(end))
        || word.starts_with("error[")
}

fn is_output(line: &str) -> bool {
    const STARTS: [&str; 19] = [
        "File \"",
        "Caused by:",
        "Exception in thread",
        "thread '",
        "stack backtrace:",
        "panic:",
        "goroutine ",
        "npm ERR!",
        "npm error",
        "error:",
        "warning:",
        "fatal:",
        "FAILED ",
        "ERROR ",
        "WARN ",
        "INFO ",
        "--> ",
        "diff --git",
        "@@ ",
    ];
    let line = line.trim();
    let frame = line.starts_with("at ") && line.contains([':', '(']) && line.contains(['.', '/']);
    let stamp = line.trim_start_matches('[').as_bytes();
    // As in "2026-03-01 09:00:00".
    let logged = stamp.len() > 18 && stamp[4] == b'-' && stamp[7] == b'-' && stamp[13] == b':';
    let code = line.ends_with(['{', '}']) && line.len() < 4 || line.ends_with(");");
    frame || logged || code || STARTS.iter().any(|start| line.starts_with(start))
}

fn continues_output(line: &str) -> bool {
    line.starts_with([' ', '\t', '+', '-']) || line.contains([':', '|', '=', '(', '{', '}'])
}

/// A path, a file name, an address or an id: shared by requests of any kind.
fn is_reference(word: &str) -> bool {
    let core = core(word);
    let slashes = core.matches(['/', '\\']).count();
    let digits = core.bytes().filter(u8::is_ascii_digit).count();
    let id = core.is_ascii() && digits >= 2 && (core.len() >= 7 || core.contains('-'));
    let folder = slashes == 1 && core.is_ascii() && core.len() > 1;
    slashes > 1 || folder || core.contains('@') || file_type(word).is_some() || id
}

fn file_type(word: &str) -> Option<&str> {
    let (name, ending) = core(word).split(':').next()?.rsplit_once('.')?;
    let plain = ending
        .chars()
        .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    let lettered = ending.starts_with(|c: char| c.is_ascii_lowercase());
    (name.len() > 1 && ending.len() <= 5 && plain && lettered && !name[1..].contains('@'))
        .then_some(ending)
}

/// Without quotes, punctuation, or the particle that Korean attaches to a path as to any word.
fn core(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_ascii_alphanumeric() && !"/\\~@".contains(c))
}
