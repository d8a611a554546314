//! The one place where bytes become text, and where text is saved again as it was found.

use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Diagnostic;

/// UTF-8, or UTF-16 by its BOM, with `\n` line ends. `path` is only for the message.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<String, Diagnostic> {
    let (text, _, is_damaged) = UTF_8.decode(bytes);
    let first_fault = if is_damaged {
        text.find(['\0', char::REPLACEMENT_CHARACTER])
    } else {
        text.find('\0')
    };
    let Some(at) = first_fault else {
        return Ok(normalised(&text));
    };
    let line = normalised(&text[..at]).matches('\n').count() + 1;
    let problem = if text[at..].starts_with('\0') {
        Diagnostic::new(path, "there is a NUL character, so it is not UTF-8 text")
            .fix("save it as UTF-8, without that character")
    } else {
        Diagnostic::new(path, "it is not UTF-8 text").fix("save it as UTF-8")
    };
    Err(problem.line(line))
}

/// As `decode`, for a file that nobody can be asked to save again, such as one that an agent wrote.
/// What is not UTF-8 shows as U+FFFD, which is how agents see it. `None` if it is binary.
pub fn decode_lossy(bytes: &[u8]) -> Option<String> {
    let (text, _, _) = UTF_8.decode(bytes);
    if text.contains('\0') {
        return None;
    }
    Some(normalised(&text))
}

fn normalised(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    }
}

/// A stream without its BOM, and in UTF-8 if that BOM was UTF-16's.
pub fn stream(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input)
}

/// The BOM and line ends that a file was saved with.
pub struct TextStyle<'a> {
    encoding: &'static Encoding,
    pub bom: &'a [u8],
    crlf: bool,
}

impl<'a> TextStyle<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        let (text, encoding, _) = UTF_8.decode(bytes);
        let bom_length = Encoding::for_bom(bytes).map_or(0, |(_, length)| length);
        Self {
            encoding,
            bom: &bytes[..bom_length],
            crlf: 2 * text.matches("\r\n").count() > text.matches('\n').count(),
        }
    }

    /// Without the BOM.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let text = if self.crlf {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text.to_owned()
        };
        // encoding_rs reads UTF-16, but does not write it.
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into_bytes()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_other_encoding_is_refused_at_its_first_odd_line() {
        let windows_1252 = b"a\r\nIt is \xa35";
        let unmarked_utf16 = b"\na\0b\0";
        for bytes in [&windows_1252[..], unmarked_utf16] {
            let problem = decode(Path::new("fees.yaml"), bytes).unwrap_err();
            assert_eq!(problem.line, Some(2));
            assert!(problem.to_string().contains("not UTF-8"));
        }
    }

    #[test]
    fn a_replacement_character_that_was_saved_as_such_is_text() {
        let text = "a \u{fffd} b";
        assert_eq!(decode(Path::new("x"), text.as_bytes()).unwrap(), text);
    }

    #[test]
    fn a_lossy_reading_marks_what_it_cannot_read_and_guesses_nothing() {
        assert_eq!(decode_lossy(b"It is \xa35").unwrap(), "It is \u{fffd}5");
        assert_eq!(decode_lossy(b"\x89PNG\0"), None);
    }
}
