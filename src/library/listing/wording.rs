//! A change to an agent's skill list, in words.

use std::fmt;

use crate::base::record::ListChange;
use crate::base::text::{count, some_of};

impl ListChange {
    /// A sentence to follow another, with its space. Empty if no description comes back.
    pub fn room_made(&self) -> String {
        if self.regained.is_empty() {
            return String::new();
        }
        let descriptions = count(self.regained.len(), "description");
        format!(
            " That makes room for {descriptions} that it leaves out today: {}.",
            some_of(&self.regained)
        )
    }
}

impl fmt::Display for ListChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            agent,
            chars_before: before,
            chars_after: after,
            ..
        } = self;
        let room = self.room_made();
        write!(
            f,
            "The skill list that {agent} sends on every turn: {before} characters before, {after} after.{room}"
        )
    }
}
