//! Mends the JSON that JavaScript programs write.

/// Replaces each half of a surrogate pair that stands alone, which JavaScript writes when it cuts
/// a string through an emoji. Says whether there was one.
pub fn mend_surrogates(line: &mut [u8]) -> bool {
    let unit = |line: &[u8], at: usize| {
        let digits = line.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    let mut mended = false;
    while let Some(found) = line.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        match (unit(line, at), unit(line, at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at += 10,
            (Some(0xd800..0xe000), _) => {
                line[at + 2..at + 6].copy_from_slice(b"fffd");
                mended = true;
            }
            _ => {}
        }
        at += 2;
    }
    mended
}
