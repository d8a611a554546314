//! The grammar of words: quotes, escapes and substitutions.

use super::cursor::{REREAD, ShellCursor, ends_word};
use super::{ShellScript, ShellWord, WordPart, is_name_char};
use crate::hooks::guard::work_limit::{self, WorkLimit};

impl ShellCursor<'_> {
    pub fn word(&mut self) -> Option<ShellWord> {
        self.blanks();
        Some(self.parts(ends_word)).filter(|word| !word.is_empty())
    }

    pub fn at_pipe(&self) -> bool {
        self.rest.starts_with("<(") || self.rest.starts_with(">(")
    }

    pub fn parts(&mut self, ends: fn(char) -> bool) -> ShellWord {
        let mut word = ShellWord::new();
        while let Some(c) = self.peek() {
            if self.eat("<(") || self.eat(">(") {
                word.push(WordPart::Pipe(self.substitution()));
                continue;
            }
            if ends(c) {
                break;
            }
            self.bump();
            match c {
                '\\' if self.eat("\n") => {}
                '\\' => push(&mut word, self.bump().unwrap_or(c), true),
                '\'' => {
                    let text = self.take_while(|c| c != '\'').to_owned();
                    self.bump();
                    word.push(WordPart::Text { text, quoted: true });
                }
                '"' => word.extend(self.interpolated(Some('"'))),
                '$' if self.eat("\"") => word.extend(self.interpolated(Some('"'))),
                '$' if self.eat("'") => {
                    word.push(WordPart::Text {
                        text: unescape(&self.raw_until('\'')),
                        quoted: true,
                    });
                }
                '$' => word.push(self.dollar(false)),
                '`' => word.push(self.backticks(false)),
                // An extended glob, such as `!(a|b)`, is no subshell.
                '!' | '@' | '?' | '*' | '+' if self.eat("(") => {
                    self.raw_until(')');
                    push(&mut word, '*', false);
                }
                _ => push(&mut word, c, false),
            }
        }
        self.spend(work_limit::WORD * word.len());
        word
    }

    /// The inside of double quotes, or with no `closer` of a heredoc.
    pub fn interpolated(&mut self, closer: Option<char>) -> ShellWord {
        let mut word = ShellWord::new();
        while let Some(c) = self.bump().filter(|&c| Some(c) != closer) {
            let escapes = |next: char| "$`\\".contains(next) || Some(next) == closer;
            match c {
                '\\' if self.eat("\n") => {}
                '\\' if self.rest.starts_with(escapes) => {
                    push(&mut word, self.bump().unwrap_or(c), true);
                }
                '$' => word.push(self.dollar(true)),
                '`' => word.push(self.backticks(true)),
                _ => push(&mut word, c, true),
            }
        }
        if word.is_empty() {
            word.push(WordPart::Text {
                text: String::new(),
                quoted: true,
            });
        }
        word
    }

    /// `((…))`, unless the parentheses turn out to be two subshells.
    pub fn arithmetic(&mut self) -> Option<WordPart> {
        let inside = self.rest.strip_prefix("((")?;
        let mut open = 0;
        let end = inside.find(|c| {
            open += i32::from(c == '(') - i32::from(c == ')');
            open < 0
        });
        let after = end.and_then(|end| inside[end..].strip_prefix("))"));
        self.rest = after.unwrap_or(self.rest);
        self.spend(REREAD * end.unwrap_or(inside.len()));
        let end = after.and(end)?;
        Some(WordPart::Opaque(
            self.within(&inside[..end], |inner| inner.interpolated(None)),
        ))
    }

    fn dollar(&mut self, quoted: bool) -> WordPart {
        self.spend(work_limit::ITEM);
        if let Some(sum) = self.arithmetic() {
            return sum;
        }
        if self.eat("(") {
            return WordPart::Output {
                script: self.substitution(),
                quoted,
            };
        }
        if self.eat("{") {
            return self.nested(|cursor| cursor.braced(quoted));
        }
        let name = if self
            .rest
            .starts_with(|c: char| c.is_ascii_digit() || "@*#?$!-".contains(c))
        {
            self.bump().into_iter().collect()
        } else {
            self.take_while(is_name_char).to_owned()
        };
        if name.is_empty() {
            return WordPart::Text {
                text: "$".into(),
                quoted,
            };
        }
        WordPart::Variable {
            name,
            default: None,
            quoted,
        }
    }

    fn substitution(&mut self) -> ShellScript {
        // A heredoc opened outside does not begin at a newline inside.
        let outer = std::mem::take(&mut self.heredocs);
        self.substitutions += 1;
        let script = self.parenthesised();
        self.substitutions -= 1;
        let inner = std::mem::replace(&mut self.heredocs, outer);
        self.heredocs.extend(inner);
        script
    }

    fn braced(&mut self, quoted: bool) -> WordPart {
        let name = self.take_while(|c| is_name_char(c) || c == '@').to_owned();
        let _ = self.eat("[@]") || self.eat("[*]");
        let has_default = [":-", ":=", "-", "="]
            .iter()
            .any(|operator| self.eat(operator));
        let rest = self.parts(|c| c == '}');
        self.bump();
        if has_default || rest.is_empty() {
            WordPart::Variable {
                name,
                default: has_default.then_some(rest),
                quoted,
            }
        } else {
            WordPart::Opaque(rest)
        }
    }

    fn backticks(&mut self, quoted: bool) -> WordPart {
        let source = self.raw_until('`').replace("\\`", "`").replace("\\$", "$");
        WordPart::Output {
            script: self.within(&source, |inner| inner.script()),
            quoted,
        }
    }

    /// The text before an unescaped `closer`, with its backslashes kept.
    fn raw_until(&mut self, closer: char) -> String {
        let mut text = String::new();
        while let Some(c) = self.bump().filter(|&c| c != closer) {
            text.push(c);
            if c == '\\' {
                text.extend(self.bump());
            }
        }
        text
    }
}

fn push(word: &mut ShellWord, c: char, is_quoted: bool) {
    match word.last_mut() {
        Some(WordPart::Text { text, quoted }) if *quoted == is_quoted => text.push(c),
        _ => word.push(WordPart::Text {
            text: c.into(),
            quoted: is_quoted,
        }),
    }
}

/// Applies the backslash escapes of `$'…'`, `printf` and `echo -e`.
pub fn unescape(text: &str) -> String {
    let mut plain = String::new();
    let work = WorkLimit::default();
    let mut cursor = ShellCursor::new(text, &work);
    while let Some(c) = cursor.bump() {
        if c != '\\' {
            plain.push(c);
            continue;
        }
        let (radix, most) = if cursor.eat("x") { (16, 2) } else { (8, 3) };
        let digits = cursor
            .rest
            .chars()
            .take(most)
            .take_while(|c| c.is_digit(radix))
            .count();
        if let Ok(code) = u8::from_str_radix(&cursor.rest[..digits], radix) {
            cursor.rest = &cursor.rest[digits..];
            plain.push(char::from(code));
            continue;
        }
        match cursor.bump() {
            Some('n') => plain.push('\n'),
            Some('t') => plain.push('\t'),
            Some('r') => plain.push('\r'),
            Some(c @ ('\\' | '\'' | '"')) => plain.push(c),
            other => plain.extend(['\\'].into_iter().chain(other)),
        }
    }
    plain
}
