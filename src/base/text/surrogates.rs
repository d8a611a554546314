//! Mends the JSON that JavaScript programs write.

/// The length of an escape such as `\ud83d`.
const ESCAPE: usize = 6;

/// Replaces each half of a surrogate pair that stands alone, which JavaScript writes when it cuts
/// a string through an emoji. Says whether there was one.
pub fn mend_surrogates(line: &mut [u8]) -> bool {
    let mut at = 0;
    let mut mended = false;
    while let Some(found) = line.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        match (escaped_unit(line, at), escaped_unit(line, at + ESCAPE)) {
            // A high half and then a low one are a whole pair.
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at += 2 * ESCAPE,
            (Some(0xd800..0xe000), _) => {
                line[at..at + ESCAPE].copy_from_slice(br"\ufffd");
                mended = true;
                at += ESCAPE;
            }
            // The escaped character is skipped too, since it may be a backslash.
            _ => at += 2,
        }
    }
    mended
}

fn escaped_unit(line: &[u8], at: usize) -> Option<u16> {
    let digits = line.get(at..at + ESCAPE)?.strip_prefix(b"\\u")?;
    u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
}
