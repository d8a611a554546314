//! A program whose replies a case scripts, in place of one such as `gh` that a trial cannot use.

use serde::{Deserialize, Serialize};

use super::tool::ScriptedReply;
use crate::base::text;

/// The commands that a shell runs by itself, without looking on `PATH`.
const SHELL_BUILTINS: &str = "alias bg bind break builtin caller cd command compgen complete \
    compopt continue declare dirs disown echo enable eval exec exit export false fc fg getopts \
    hash help history jobs kill let local logout mapfile popd printf pushd pwd read readarray \
    readonly return set shift shopt source suspend test time times trap true type typeset ulimit \
    umask unalias unset wait";

const LONGEST_NAME: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScriptedProgram {
    /// As it is typed in a shell.
    pub name: String,
    pub replies: Vec<ScriptedReply>,
}

impl ScriptedProgram {
    /// The first reply that fits `arguments`, which are joined by spaces.
    pub fn reply_to(&self, arguments: &str) -> Option<&ScriptedReply> {
        let arguments = text::nfc(arguments);
        self.replies.iter().find(|reply| match &reply.when {
            Some(pattern) => pattern.is_match(&arguments) == Ok(true),
            None => true,
        })
    }
}

/// Whether a shell would look `word` up on `PATH`, and it is safe as the name of a file.
pub fn is_program_name(word: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._+-".contains(c);
    word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(is_allowed)
        && word.len() <= LONGEST_NAME
        && !is_shell_builtin(word)
}

pub fn is_shell_builtin(word: &str) -> bool {
    SHELL_BUILTINS.split(' ').any(|builtin| builtin == word)
}

/// `own`, and those of `shared` that it does not replace, sorted by name.
pub fn merged(own: Vec<ScriptedProgram>, shared: &[ScriptedProgram]) -> Vec<ScriptedProgram> {
    let mut programs = own;
    programs.extend_from_slice(shared);
    programs.sort_by(|a, b| a.name.cmp(&b.name));
    programs.dedup_by(|later, first| later.name == first.name);
    programs
}
