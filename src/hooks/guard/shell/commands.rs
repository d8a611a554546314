//! The grammar of lists, pipelines and compound commands.

use std::rc::Rc;

use super::cursor::{ShellCursor, ends_word};
use super::{
    AssignedValue, Assignment, ShellNode, ShellScript, ShellWord, WordPart, is_name, is_name_char,
};
use crate::hooks::guard::work_limit;

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
/// Builtins whose arguments are assignments.
const DECLARERS: [&str; 5] = ["export", "local", "declare", "readonly", "typeset"];

/// Keeps the search for a `]` short.
const LONGEST_SUBSCRIPT: usize = 256;

impl<'a> ShellCursor<'a> {
    pub fn script(&mut self) -> ShellScript {
        let mut script = self.list();
        while !self.rest.is_empty() {
            if !CLOSERS.iter().any(|closer| self.keyword(closer)) {
                self.bump();
            }
            script.extend(self.list());
        }
        script
    }

    /// Commands up to a `)`, which is consumed.
    pub fn parenthesised(&mut self) -> ShellScript {
        let script = self.nested(Self::list);
        self.eat(")");
        script
    }

    fn list(&mut self) -> ShellScript {
        let mut script = ShellScript::new();
        loop {
            self.spend(work_limit::ITEM);
            self.gaps();
            let closed = [")", ";;", ";&"]
                .iter()
                .any(|end| self.rest.starts_with(end));
            if closed || self.rest.is_empty() || CLOSERS.iter().any(|end| self.at_keyword(end)) {
                return script;
            }
            if self.eat(";") || (!self.rest.starts_with("&>") && self.eat("&")) {
                continue;
            }
            let before = self.rest.len();
            script.push(self.alternatives());
            if self.rest.len() == before {
                self.bump();
            }
        }
    }

    fn alternatives(&mut self) -> ShellNode {
        let first = self.pipeline();
        if !self.eat("||") {
            return first;
        }
        self.gaps();
        ShellNode::Either(Box::new(first), Box::new(self.nested(Self::alternatives)))
    }

    fn pipeline(&mut self) -> ShellNode {
        while ["!", "time -p", "time", "coproc"]
            .iter()
            .any(|prefix| self.keyword(prefix))
        {}
        let mut stages = vec![self.command()];
        while !self.rest.starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.gaps();
            stages.push(self.command());
        }
        if stages.len() == 1 {
            stages.remove(0)
        } else {
            ShellNode::Pipeline(stages)
        }
    }

    fn command(&mut self) -> ShellNode {
        self.spend(work_limit::WORD);
        let mut redirects = Vec::new();
        let node = match self.compound() {
            Some(node) => {
                while self.redirect(&mut redirects) {}
                node
            }
            None => self.simple(&mut redirects),
        };
        if redirects.is_empty() {
            node
        } else {
            ShellNode::Redirected(Box::new(node), redirects)
        }
    }

    fn compound(&mut self) -> Option<ShellNode> {
        self.blanks();
        Some(if let Some(sum) = self.arithmetic() {
            ShellNode::Operands(vec![vec![sum]])
        } else if self.eat("(") {
            ShellNode::Subshell(self.parenthesised())
        } else if self.keyword("{") {
            ShellNode::Group(self.until("}"))
        } else if self.keyword("if") {
            self.conditional()
        } else if self.keyword("while") || self.keyword("until") {
            let mut script = self.until("do");
            script.extend(self.until("done"));
            ShellNode::Group(script)
        } else if self.keyword("for") || self.keyword("select") {
            self.for_loop()
        } else if self.keyword("case") {
            self.case()
        } else if self.keyword("[[") {
            self.test()
        } else {
            return self.function();
        })
    }

    fn until(&mut self, closer: &str) -> ShellScript {
        let script = self.nested(Self::list);
        self.keyword(closer);
        script
    }

    fn conditional(&mut self) -> ShellNode {
        let mut script = self.until("then");
        let mut arms = vec![ShellNode::Group(self.nested(Self::list))];
        while self.keyword("elif") {
            let mut arm = self.until("then");
            arm.extend(self.nested(Self::list));
            arms.push(ShellNode::Group(arm));
        }
        self.keyword("else");
        arms.push(ShellNode::Group(self.until("fi")));
        script.push(ShellNode::Choice(arms));
        ShellNode::Group(script)
    }

    fn for_loop(&mut self) -> ShellNode {
        self.blanks();
        let counter = self.arithmetic();
        let name = self.take_while(is_name_char).to_owned();
        self.gaps();
        let values = if self.keyword("in") {
            std::iter::from_fn(|| self.word()).collect()
        } else {
            let all = WordPart::Variable {
                name: "@".into(),
                default: None,
                quoted: true,
            };
            vec![vec![counter.unwrap_or(all)]]
        };
        self.eat(";");
        self.gaps();
        self.keyword("do");
        ShellNode::For {
            name,
            values,
            body: self.until("done"),
        }
    }

    fn case(&mut self) -> ShellNode {
        let subject = ShellNode::Operands(self.word().into_iter().collect());
        self.gaps();
        self.keyword("in");
        let mut arms = ShellScript::new();
        loop {
            self.gaps();
            if self.keyword("esac") {
                break;
            }
            self.eat("(");
            while self.word().is_some() || self.eat("|") {}
            if !self.eat(")") {
                break;
            }
            arms.push(ShellNode::Group(self.nested(Self::list)));
            self.take_while(|c| c == ';' || c == '&');
        }
        ShellNode::Group(vec![subject, ShellNode::Choice(arms)])
    }

    fn test(&mut self) -> ShellNode {
        let mut words = Vec::new();
        while !self.keyword("]]") && !self.rest.is_empty() {
            match self.word() {
                Some(word) => words.push(word),
                None => drop(self.bump()),
            }
        }
        ShellNode::Operands(words)
    }

    fn function(&mut self) -> Option<ShellNode> {
        let start = self.rest;
        let declared = self.keyword("function");
        self.blanks();
        let name = self
            .take_while(|c| !ends_word(c) && !"=$'\"`\\".contains(c))
            .to_owned();
        self.blanks();
        let parentheses = self.eat("()") || self.eat("( )");
        if name.is_empty() || !(declared || parentheses) {
            self.rest = start;
            return None;
        }
        self.gaps();
        Some(ShellNode::Function {
            name,
            body: Rc::new(self.nested(Self::command)),
        })
    }

    fn simple(&mut self, redirects: &mut Vec<super::Redirect>) -> ShellNode {
        let mut assignments = Vec::new();
        let mut words = Vec::<ShellWord>::new();
        let mut declaring = false;
        loop {
            self.spend(work_limit::ITEM);
            if self.redirect(redirects) {
                continue;
            }
            declaring |= words.is_empty() && DECLARERS.iter().any(|name| self.at_keyword(name));
            if (words.is_empty() || declaring)
                && let Some(assignment) = self.assignment()
            {
                assignments.push(assignment);
            } else if let Some(word) = self.word() {
                words.push(word);
            } else if declaring && !assignments.is_empty() {
                return ShellNode::Simple {
                    assignments,
                    words: Vec::new(),
                };
            } else {
                return ShellNode::Simple { assignments, words };
            }
        }
    }

    fn assignment(&mut self) -> Option<Assignment> {
        let start = self.rest;
        let name = self.take_while(is_name_char).to_owned();
        let subscript = self.subscript();
        let append = self.eat("+=");
        if !is_name(&name) || !(append || self.eat("=")) {
            self.rest = start;
            return None;
        }
        let value = if self.eat("(") {
            let items = std::iter::from_fn(|| {
                self.gaps();
                self.word()
            });
            let items = items.collect();
            self.eat(")");
            AssignedValue::Array(items)
        } else {
            AssignedValue::Scalar(self.parts(ends_word))
        };
        let Some(subscript) = subscript else {
            return Some(Assignment {
                name,
                append,
                value,
            });
        };
        // Which element changes is not followed, so the whole array becomes unknown.
        let mut parts = self.within(subscript, |inner| inner.interpolated(None));
        match value {
            AssignedValue::Scalar(word) => parts.extend(word),
            AssignedValue::Array(words) => parts.extend(words.into_iter().flatten()),
        }
        Some(Assignment {
            name,
            append: false,
            value: AssignedValue::Scalar(vec![WordPart::Opaque(parts)]),
        })
    }

    /// The `i` of `a[i]=x`.
    fn subscript(&mut self) -> Option<&'a str> {
        let inside = self.rest.strip_prefix('[')?;
        let mut open = 0;
        let end = inside.bytes().take(LONGEST_SUBSCRIPT).position(|byte| {
            open += i32::from(byte == b'[') - i32::from(byte == b']');
            open < 0
        })?;
        self.rest = &inside[end + 1..];
        Some(&inside[..end])
    }
}
