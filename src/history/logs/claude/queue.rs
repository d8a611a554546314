//! Messages typed while the agent was busy, which some versions log only as queue operations.

use crate::history::logs::command_name;
use crate::history::logs::event::EventOrigin;

struct QueuedMessage {
    text: String,
    origin: EventOrigin,
    /// Whether it was handed to the agent in the middle of a turn.
    delivered: bool,
    /// Whether a record of its own has come, which then stands for it.
    logged: bool,
}

#[derive(Default)]
pub struct MessageQueue(Vec<QueuedMessage>);

impl MessageQueue {
    /// Only newer versions say, as `text`, which message leaves the queue.
    pub fn apply(&mut self, operation: &str, text: String, origin: &EventOrigin) {
        let is_meant = |message: &QueuedMessage| {
            !message.delivered && (text.is_empty() || message.text == text)
        };
        match (operation, self.0.iter().position(is_meant)) {
            ("enqueue", _) => self.0.push(QueuedMessage {
                text,
                origin: origin.clone(),
                delivered: false,
                logged: false,
            }),
            ("remove", Some(at)) => self.0[at].delivered = true,
            // It starts the next turn as a user record, or the person took it back.
            ("dequeue" | "popOne", Some(at)) => drop(self.0.remove(at)),
            // The person took the messages back into the input box.
            ("popAll", _) => self.0.retain(|message| message.delivered),
            _ => {}
        }
    }

    /// An editor may have added a text of its own to the record's.
    pub fn mark_logged(&mut self, texts: &[String]) {
        let whole = texts.join("\n");
        let is_logged = |text: &str| {
            texts
                .iter()
                .chain([&whole])
                .any(|logged| logged.trim() == text.trim())
        };
        if let Some(message) = self
            .0
            .iter_mut()
            .find(|message| !message.logged && is_logged(&message.text))
        {
            message.logged = true;
        }
    }

    /// The delivered messages that got no record of their own, or with `all` the waiting ones too.
    pub fn take_unlogged(&mut self, all: bool) -> Vec<(String, EventOrigin)> {
        let taken = self.0.extract_if(.., |message| all || message.delivered);
        // A command is logged as one when it runs.
        let typed =
            taken.filter(|message| !message.logged && command_name(&message.text).is_none());
        typed
            .map(|message| (message.text, message.origin))
            .collect()
    }
}
