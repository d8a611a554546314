//! Rewrites a JavaScript regex so that it means the same here.

/// In JavaScript `\w`, `\d` and `\b` know ASCII alone, so `\bAPI\b` is found in "API를".
pub fn translate(source: &str) -> String {
    const WORD: &str = "[[:word:]]";
    let mut out = String::new();
    let mut in_class = false;
    let mut chars = source.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' => {
                let escaped = chars.next().unwrap_or('\\');
                match escaped {
                    'w' => out += WORD,
                    'W' => out += "[[:^word:]]",
                    'd' => out += "[0-9]",
                    'D' => out += "[^0-9]",
                    'b' if in_class => out += r"\x08",
                    'b' => out += &format!("(?:(?<={WORD})(?!{WORD})|(?<!{WORD})(?={WORD}))"),
                    'B' => out += &format!("(?:(?<={WORD})(?={WORD})|(?<!{WORD})(?!{WORD}))"),
                    // These stand for themselves there, and for anchors here.
                    '<' | '>' | 'A' | 'z' | 'Z' | 'h' | 'e' => out.push(escaped),
                    _ if !escaped.is_ascii() => out.push(escaped),
                    _ => out.extend(['\\', escaped]),
                }
                if in_class && "wWdDsS".contains(escaped) && chars.next_if_eq(&'-').is_some() {
                    out += r"\-";
                }
            }
            '[' | '&' | '~' if in_class => out.extend(['\\', c]),
            '[' if chars.clone().take(2).eq(['^', ']']) => {
                chars.nth(1);
                out += r"[\s\S]";
            }
            _ => {
                in_class = (in_class || c == '[') && c != ']';
                out.push(c);
            }
        }
    }
    out
}
