//! Lists the commands that a script names, without running or expanding anything.

use super::shell::{self, AssignedValue, ShellNode, ShellWord, WordPart};
use super::work_limit::WorkLimit;

#[derive(Default)]
pub struct CommandNames {
    /// The first word of each command, where that is plain text.
    pub called: Vec<String>,
    /// The script's own functions.
    pub defined: Vec<String>,
}

pub fn command_names(source: &str) -> CommandNames {
    let script = shell::parse(source, &WorkLimit::default()).unwrap_or_default();
    let mut names = CommandNames::default();
    names.add_script(&script);
    names
}

impl CommandNames {
    fn add_script(&mut self, script: &[ShellNode]) {
        for node in script {
            self.add_node(node);
        }
    }

    fn add_node(&mut self, node: &ShellNode) {
        match node {
            ShellNode::Simple { assignments, words } => {
                if let Some([WordPart::Text { text, .. }]) = words.first().map(Vec::as_slice) {
                    self.called.push(text.clone());
                }
                self.add_words(words);
                for assignment in assignments {
                    match &assignment.value {
                        AssignedValue::Scalar(word) => self.add_word(word),
                        AssignedValue::Array(words) => self.add_words(words),
                    }
                }
            }
            ShellNode::Redirected(inner, _) => self.add_node(inner),
            ShellNode::Either(first, second) => {
                self.add_node(first);
                self.add_node(second);
            }
            ShellNode::Pipeline(script)
            | ShellNode::Group(script)
            | ShellNode::Subshell(script)
            | ShellNode::Choice(script) => self.add_script(script),
            ShellNode::For { values, body, .. } => {
                self.add_words(values);
                self.add_script(body);
            }
            ShellNode::Function { name, body } => {
                self.defined.push(name.clone());
                self.add_node(body);
            }
            ShellNode::Operands(words) => self.add_words(words),
        }
    }

    fn add_words(&mut self, words: &[ShellWord]) {
        for word in words {
            self.add_word(word);
        }
    }

    fn add_word(&mut self, word: &[WordPart]) {
        for part in word {
            if let WordPart::Output { script, .. } | WordPart::Pipe(script) = part {
                self.add_script(script);
            }
        }
    }
}
