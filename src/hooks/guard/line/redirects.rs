//! Where a command's input comes from, and which files its output reaches.

use std::collections::BTreeMap;

use super::{PrintedText, ShellLine};
use crate::hooks::guard::shell::{Redirect, STDOUT, ShellNode, WordPart};
use crate::hooks::guard::work_limit;

impl ShellLine<'_> {
    pub(super) fn redirected(
        &mut self,
        node: &ShellNode,
        redirects: &[Redirect],
        input: &str,
    ) -> PrintedText {
        // `None` is a place that is no file.
        let mut input = input.to_owned();
        let mut opened = BTreeMap::new();
        for redirect in redirects {
            self.work.spend(work_limit::WORD)?;
            match redirect {
                Redirect::Text(text) => input = self.text(text.get().map_or(&[], Vec::as_slice))?,
                Redirect::Read(word) => {
                    let name = self.text(word)?;
                    input = self.contents(&name);
                }
                Redirect::Write { target, descriptor } => {
                    let name = self.text(target)?;
                    let path = self.path(&name);
                    self.write(path.clone(), "")?;
                    opened.insert(*descriptor, Some(path));
                }
                Redirect::Onto(other) => {
                    let inherited = |other| self.shell.descriptors.get(&other).cloned();
                    let file = other.and_then(|other| {
                        opened
                            .get(&other)
                            .cloned()
                            .unwrap_or_else(|| inherited(other))
                    });
                    opened.insert(STDOUT, file);
                }
            }
        }
        if is_bare_exec(node) {
            for (descriptor, file) in opened {
                self.shell.descriptors.remove(&descriptor);
                self.shell
                    .descriptors
                    .extend(file.map(|file| (descriptor, file)));
            }
            return Ok(String::new());
        }
        let Some(file) = opened.remove(&STDOUT) else {
            return self.node(node, &input);
        };
        let outer = self.shell.descriptors.remove_entry(&STDOUT);
        let printed = self.node(node, &input)?;
        self.shell.descriptors.remove(&STDOUT);
        self.shell.descriptors.extend(outer);
        file.map_or(Ok(()), |file| self.write(file, &printed))?;
        Ok(String::new())
    }
}

/// Without a command, the redirections of `exec` hold for the rest of the shell.
fn is_bare_exec(node: &ShellNode) -> bool {
    let ShellNode::Simple { words, .. } = node else {
        return false;
    };
    matches!(&words[..], [word] if matches!(&word[..], [WordPart::Text { text, .. }] if text == "exec"))
}
