//! What an agent may put in its skill list, and the list that it makes of them.

use std::collections::HashSet;

use serde::Serialize;

use crate::library::TextSize;

#[derive(Clone, Debug, Default)]
pub struct ListEntry {
    /// As skillsift names the skill. Empty for what comes with the agent.
    pub id: String,
    /// As the agent names it.
    pub label: String,
    /// Empty where the agent is set to send the name alone.
    pub description: String,
    /// It is a command's file, which the agent lists as it does a skill.
    pub is_command: bool,
    pub plugin: Option<String>,
    /// The id of the library's skill with which it comes and goes.
    pub owner: Option<String>,
    /// In the archive, or in a plugin that is switched off.
    pub is_absent: bool,
}

impl ListEntry {
    /// Stands for text of the agent's own, of which only the length is known.
    pub fn bundled(label: &str, description_chars: usize) -> Self {
        Self {
            label: label.to_owned(),
            description: "x".repeat(description_chars),
            ..Self::default()
        }
    }
}

/// One entry's share of a list.
#[derive(Clone, Debug)]
pub(super) struct SentLine {
    pub owner: Option<String>,
    /// For a plugin's command, the plugin.
    pub command_of: Option<String>,
    pub size: TextSize,
}

/// A skill list as an agent sends it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Listing {
    pub agent: &'static str,
    pub budget: usize,
    /// With the skills that come with the agent.
    pub chars: usize,
    /// The skills that are sent without a description, for whatever reason.
    pub name_only: Vec<String>,
    /// Those of them that would have one in a shorter list.
    #[serde(skip)]
    pub crowded_out: Vec<String>,
    #[serde(skip)]
    pub(super) described: HashSet<String>,
    #[serde(skip)]
    pub(super) sent: Vec<SentLine>,
    /// The skills that are left out of a full list altogether.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// A line for each of the user's skills and commands.
    #[serde(skip)]
    pub lines: Vec<String>,
}

impl Listing {
    pub(super) fn empty(agent: &'static str, budget: usize) -> Self {
        Self {
            agent,
            budget,
            ..Self::default()
        }
    }

    /// Counts `line` and its line end. `is_described` says whether it holds the entry's description.
    pub(super) fn push(&mut self, entry: &ListEntry, line: String, is_described: bool) {
        let mut size = TextSize::of(&line);
        size += TextSize::of("\n");
        self.chars += size.chars;
        if entry.id.is_empty() {
            return;
        }
        self.lines.push(line);
        self.note_sent(entry, size);
        if is_described {
            self.described.insert(entry.id.clone());
            return;
        }
        self.name_only.push(entry.id.clone());
        if !entry.description.is_empty() {
            self.crowded_out.push(entry.id.clone());
        }
    }

    /// For an entry that finds no room at all.
    pub(super) fn leave_out(&mut self, entry: &ListEntry) {
        self.left_out.push(entry.id.clone());
        self.note_sent(entry, TextSize::default());
    }

    fn note_sent(&mut self, entry: &ListEntry, size: TextSize) {
        let command_of = if entry.is_command {
            entry.plugin.clone()
        } else {
            None
        };
        self.sent.push(SentLine {
            owner: entry.owner.clone(),
            command_of,
            size,
        });
    }
}
