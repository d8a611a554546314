//! Bash syntax as a tree. Nothing here runs or expands anything.
//!
//! tree-sitter-bash is not used because it silently joins a line to the long
//! pipeline above it, ends a heredoc at an indented delimiter, and misses
//! substitutions inside one: each is a missed command or a false block.

mod commands;
mod cursor;
mod redirects;
mod words;

use std::cell::OnceCell;
use std::rc::Rc;

pub use words::unescape;

use super::work::Work;

/// Nesting beyond this is refused, so that no input can overflow the stack.
pub const MAX_DEPTH: usize = 64;

pub const STDOUT: u32 = 1;

pub type Script = Vec<Node>;
pub type Word = Vec<Part>;

pub enum Node {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Redirected(Box<Node>, Vec<Redirect>),
    Pipeline(Script),
    /// `a || b`
    Either(Box<Node>, Box<Node>),
    Group(Script),
    Subshell(Script),
    /// The arms of an `if` or a `case`, of which at most one runs.
    Choice(Script),
    For {
        name: String,
        values: Vec<Word>,
        body: Script,
    },
    Function {
        name: String,
        body: Rc<Node>,
    },
    /// Words that are expanded but are no command, as in `[[ … ]]`.
    Operands(Vec<Word>),
}

pub struct Assignment {
    pub name: String,
    pub append: bool,
    pub value: Value,
}

pub enum Value {
    Scalar(Word),
    Array(Vec<Word>),
}

pub enum Redirect {
    /// The descriptor is 2 in `2>log`.
    Write {
        target: Word,
        descriptor: u32,
    },
    Read(Word),
    /// A heredoc or here-string. A heredoc's text comes after the end of its
    /// command's line, so it is filled in later.
    Text(Rc<OnceCell<Word>>),
    /// `>&3`: the output leaves the pipeline for this descriptor. `>&-` has none.
    Onto(Option<u32>),
}

pub enum Part {
    Text {
        text: String,
        quoted: bool,
    },
    Variable {
        name: String,
        default: Option<Word>,
        quoted: bool,
    },
    /// `$(…)` or backticks.
    Output {
        script: Script,
        quoted: bool,
    },
    /// `<(…)` or `>(…)`.
    Pipe(Script),
    /// Arithmetic and the like: its value is unknown, but commands in it run.
    Opaque(Word),
}

/// Reads as much as makes sense, since bash runs the lines above a syntax
/// error. `None` if the text nests deeper than [`MAX_DEPTH`], or uses up `work`.
pub fn parse(source: &str, work: &Work) -> Option<Script> {
    let mut cursor = cursor::Cursor::new(source, work);
    cursor.spend(source.len());
    let script = cursor.script();
    (!cursor.too_complex).then_some(script)
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
