//! The grammar of redirections and heredocs.

use std::cell::OnceCell;
use std::rc::Rc;

use super::cursor::{Heredoc, ShellCursor};
use super::{Redirect, STDOUT, ShellWord, WordPart};

/// Longest first, so that the first match is the right one.
const OPERATORS: [&str; 12] = [
    "&>>", "<<<", "<<-", "&>", ">>", ">|", ">&", "<<", "<&", "<>", ">", "<",
];

impl ShellCursor<'_> {
    /// Reads one redirection, if the next token is one.
    pub fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> bool {
        self.blanks();
        let start = self.rest;
        let descriptor = self.take_while(|c| c.is_ascii_digit());
        let operator = OPERATORS
            .into_iter()
            .find(|operator| self.rest.starts_with(operator));
        let operator = match operator {
            Some(operator) if !self.at_pipe() => operator,
            _ => {
                self.rest = start;
                return false;
            }
        };
        self.eat(operator);
        self.blanks();
        let descriptor = descriptor.parse().unwrap_or(STDOUT);
        let onto = self
            .rest
            .split(|c: char| !c.is_ascii_digit())
            .next()
            .and_then(|digits| digits.parse().ok());
        let duplicates = self
            .rest
            .starts_with(|c: char| c.is_ascii_digit() || c == '-');
        let target = self.word().unwrap_or_default();
        redirects.push(match operator {
            "<<" | "<<-" => self.heredoc(&target, operator == "<<-"),
            "<<<" => Redirect::Text(Rc::new(OnceCell::from(target))),
            "<" => Redirect::Read(target),
            ">&" if duplicates && descriptor == STDOUT => Redirect::Onto(onto),
            ">&" | "<&" if duplicates => return true,
            _ => Redirect::Write { target, descriptor },
        });
        true
    }

    fn heredoc(&mut self, word: &ShellWord, strip_tabs: bool) -> Redirect {
        let mut delimiter = String::new();
        let mut any_quoted = false;
        for part in word {
            if let WordPart::Text { text, quoted } = part {
                delimiter.push_str(text);
                any_quoted |= quoted;
            }
        }
        let text = Rc::new(OnceCell::new());
        self.heredocs.push(Heredoc {
            delimiter,
            quoted: any_quoted,
            strip_tabs,
            text: text.clone(),
        });
        Redirect::Text(text)
    }

    /// Reads the text of the heredocs that were opened on the line just ended.
    pub fn heredoc_texts(&mut self) {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let text = self.heredoc_lines(&heredoc);
            let word = if heredoc.quoted {
                vec![WordPart::Text { text, quoted: true }]
            } else {
                self.within(&text, |inner| inner.interpolated(None))
            };
            heredoc.text.get_or_init(|| word);
        }
    }

    fn heredoc_lines(&mut self, heredoc: &Heredoc) -> String {
        let mut text = String::new();
        while !self.rest.is_empty() {
            self.take_while(|c| heredoc.strip_tabs && c == '\t');
            let start = self.rest;
            let line = self.take_while(|c| c != '\n');
            match line.trim_end_matches('\r').strip_prefix(&heredoc.delimiter) {
                Some("") => break,
                // Bash accepts `EOF)` as the end of both a heredoc and its `$(`.
                Some(after) if self.substitutions > 0 && after.starts_with(')') => {
                    self.rest = &start[heredoc.delimiter.len()..];
                    return text;
                }
                _ => text.extend([line, "\n"]),
            }
            self.eat("\n");
        }
        self.eat("\n");
        text
    }
}
