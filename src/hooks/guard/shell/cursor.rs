//! A position in shell source, and the small moves that the grammar is made of.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{MAX_DEPTH, ShellWord};
use crate::hooks::guard::work_limit::WorkLimit;

/// The work of going over a byte again.
pub const REREAD: usize = 4;

pub struct ShellCursor<'a> {
    pub rest: &'a str,
    /// Heredocs whose text begins after the next newline.
    pub heredocs: Vec<Heredoc>,
    /// How many `$(` are open.
    pub substitutions: usize,
    pub too_complex: bool,
    work: &'a WorkLimit,
    depth: usize,
}

pub fn ends_word(c: char) -> bool {
    matches!(
        c,
        ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>'
    )
}

impl<'a> ShellCursor<'a> {
    pub fn new(rest: &'a str, work: &'a WorkLimit) -> Self {
        Self {
            rest,
            heredocs: Vec::new(),
            substitutions: 0,
            too_complex: false,
            work,
            depth: 0,
        }
    }

    pub fn spend(&mut self, cost: usize) {
        if self.work.spend(cost).is_err() {
            self.give_up();
        }
    }

    fn give_up(&mut self) {
        (self.too_complex, self.rest) = (true, "");
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn bump(&mut self) -> Option<char> {
        let c = self.peek()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.rest
            .strip_prefix(text)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    pub fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.find(|c| !keep(c)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    pub fn at_keyword(&self, keyword: &str) -> bool {
        let after = self.rest.strip_prefix(keyword);
        after.is_some_and(|after| after.is_empty() || after.starts_with(ends_word))
    }

    pub fn keyword(&mut self, keyword: &str) -> bool {
        self.blanks();
        self.at_keyword(keyword) && self.eat(keyword)
    }

    /// Skips to the next token on this line.
    pub fn blanks(&mut self) {
        loop {
            self.take_while(|c| matches!(c, ' ' | '\t' | '\r'));
            if !self.eat("\\\n") {
                break;
            }
        }
        if self.rest.starts_with('#') {
            self.take_while(|c| c != '\n');
        }
    }

    /// Skips to the next token on any line.
    pub fn gaps(&mut self) {
        self.blanks();
        while self.eat("\n") {
            self.heredoc_texts();
            self.blanks();
        }
    }

    /// Every recursion of the grammar passes through here.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_DEPTH {
            self.give_up();
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads text that was cut out of the source, such as a heredoc's.
    pub fn within<T>(&mut self, text: &str, read: impl FnOnce(&mut ShellCursor) -> T) -> T {
        let mut inner = ShellCursor {
            depth: self.depth,
            ..ShellCursor::new(text, self.work)
        };
        inner.spend(REREAD * text.len());
        let result = inner.nested(|inner| read(inner));
        self.too_complex |= inner.too_complex;
        result
    }
}

pub struct Heredoc {
    pub delimiter: String,
    /// A quoted delimiter makes the text literal.
    pub quoted: bool,
    pub strip_tabs: bool,
    pub text: Rc<OnceCell<ShellWord>>,
}
