//! Puts Claude Code's answer together.
//!
//! When a reply is cut at `--max-tokens` or by a broken stream, the CLI has the model go on in a
//! new message, and gives only that last piece as its result.

#[derive(Default)]
pub struct ClaudeText {
    text: String,
    /// The message that the last of `text` came from.
    message: String,
    /// The model has not ended that message.
    unfinished: bool,
    /// The CLI has asked for the rest.
    resumed: bool,
}

impl ClaudeText {
    /// Whether text from `message` adds to the reply so far.
    pub fn is_continued_by(&self, message: &str) -> bool {
        message == self.message || self.resumed
    }

    /// Takes in a block of text, and gives the whole reply so far.
    pub fn add(&mut self, message: &str, text: &str) -> &str {
        if message == self.message {
            self.text.push('\n');
        } else if !self.resumed {
            self.text.clear();
        }
        message.clone_into(&mut self.message);
        self.text.push_str(text);
        self.unfinished = true;
        self.resumed = false;
        &self.text
    }

    /// The model has ended a message, or called a tool.
    pub fn close(&mut self) {
        self.unfinished = false;
        self.resumed = false;
    }

    /// The CLI has sent the model a message of its own.
    pub fn prompt(&mut self) {
        self.resumed = self.unfinished;
    }
}
