//! The one place where bytes become text, and where text is saved again as it was found.

use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::LazyLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::bytes::Regex;

use super::Diagnostic;

/// How much is looked at to tell a legacy encoding, from the first byte that is not ASCII.
const SAMPLE: usize = 16 << 10;

/// Where chardetng wants a hint: without one, it takes a few Korean words for Cyrillic or Arabic.
static COULD_BE_KOREAN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)^(?:[\x00-\x7f]|[\xa1-\xc8][\xa1-\xfe])*$").expect("a built-in pattern")
});

/// The text, without a BOM and with `\n` line ends. `path` is only for the message.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<String, Diagnostic> {
    let (text, encoding, damaged) = detect(bytes).decode(bytes);
    let nul = memchr::memchr(0, text.as_bytes());
    if let Some(at) = nul.or_else(|| {
        damaged
            .then(|| text.find(char::REPLACEMENT_CHARACTER))
            .flatten()
    }) {
        let found = if nul.is_some() {
            "a NUL character"
        } else {
            "a broken character"
        };
        return Err(Diagnostic::new(
            path,
            format!(
                "there is {found}, so the encoding is not {} text",
                encoding.name()
            ),
        )
        .line(text[..at].matches('\n').count() + 1)
        .fix("remove it, or save the file as UTF-8"));
    }
    let text = text.trim_start_matches('\u{feff}');
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    })
}

/// A stream without its BOM, of which `head` has been read already. Only UTF-16 is transcoded:
/// a line in a legacy encoding is for `decode`.
pub fn stream(head: &[u8], rest: impl Read + 'static) -> impl Read + 'static {
    DecodeReaderBytesBuilder::new()
        .encoding(unmarked_utf16(head))
        .utf8_passthru(true)
        .strip_bom(true)
        .build(Cursor::new(head.to_vec()).chain(rest))
}

fn detect(bytes: &[u8]) -> &'static Encoding {
    if let Some(encoding) = Encoding::for_bom(bytes)
        .map(|(encoding, _)| encoding)
        .or_else(|| unmarked_utf16(bytes))
    {
        return encoding;
    }
    if Encoding::utf8_valid_up_to(bytes) == bytes.len() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let sample = &bytes[..bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE)];
    detector.feed(sample, false);
    detector.guess(
        COULD_BE_KOREAN.is_match(sample).then_some(b"kr"),
        Utf8Detection::Allow,
    )
}

/// chardetng follows the web, where UTF-16 always has a BOM. Windows tools also write it without.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let zeros = |parity| {
        memchr::memchr_iter(0, &bytes[..bytes.len().min(512)])
            .filter(|at| at % 2 == parity)
            .count()
    };
    [(UTF_16BE, 0), (UTF_16LE, 1)]
        .into_iter()
        .find(|(_, high)| zeros(*high) > 4 * zeros(1 - high) + 1)
        .map(|hit| hit.0)
}

/// The encoding, BOM and line ends that a file was saved with.
pub struct TextStyle<'a> {
    encoding: &'static Encoding,
    pub bom: &'a [u8],
    crlf: bool,
}

impl<'a> TextStyle<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        let (raw, encoding, _) = detect(bytes).decode(bytes);
        let bom = &bytes[..Encoding::for_bom(bytes).map_or(0, |(_, length)| length)];
        Self {
            encoding,
            bom,
            crlf: 2 * raw.matches("\r\n").count() > raw.matches('\n').count(),
        }
    }

    /// Without the BOM. `None` if the encoding lacks one of the characters.
    pub fn encode(&self, text: &str) -> Option<Vec<u8>> {
        let text = if self.crlf {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text.to_owned()
        };
        // encoding_rs reads UTF-16, but does not write it.
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            let unit = if self.encoding == UTF_16LE {
                u16::to_le_bytes
            } else {
                u16::to_be_bytes
            };
            return Some(text.encode_utf16().flat_map(unit).collect());
        }
        let (bytes, _, lossy) = self.encoding.encode(&text);
        (!lossy).then(|| bytes.into_owned())
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{EUC_KR, SHIFT_JIS, WINDOWS_1252};

    use super::*;

    #[test]
    fn a_few_words_in_a_legacy_encoding_are_read_and_saved_again() {
        let korean = ["name: 요약\n", "한글", "흔한 오류 확인"].map(|text| (EUC_KR, text));
        let others = [
            (WINDOWS_1252, "don’t"),
            (WINDOWS_1252, "Größe"),
            (SHIFT_JIS, "こんにちは"),
        ];
        for (encoding, text) in korean.into_iter().chain(others) {
            let bytes = encoding.encode(text).0;
            assert_eq!(decode(Path::new("x"), &bytes).unwrap(), text);
            assert_eq!(TextStyle::of(&bytes).encode(text).unwrap(), *bytes);
        }
    }
}
