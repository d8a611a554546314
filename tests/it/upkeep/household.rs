//! A person's whole library in a scratch home: their own skills, plugins, memory docs and logs.

use std::cell::Cell;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::plugins::{install, skill_in};
use super::{DAY, ago};
use crate::support::Scratch;

pub const MODEL: &str = "claude-opus-5-6";

/// `daily` is used through a skill, the next three through the part that each is named for, and
/// the others never. `hooked` has hooks.
pub const PLUGINS: [&str; 12] = [
    "daily", "command", "agent", "tool", "hooked", "idle-1", "idle-2", "idle-3", "idle-4",
    "idle-5", "idle-6", "idle-7",
];
const SKILLS_IN_A_PLUGIN: usize = 5;
/// The person's own skills are `used-1` and so on, and `spare-1` and so on.
pub const USED: usize = 18;
pub const SPARE: usize = 9;

pub struct Household {
    pub scratch: Scratch,
    sessions: Cell<usize>,
}

impl Household {
    pub fn empty() -> Self {
        Self {
            scratch: Scratch::new(),
            sessions: Cell::new(0),
        }
    }

    /// 87 skills with no cases, which overfill Claude Code's list, 12 plugins, and 30 days of logs.
    /// The lower the number of a used skill, the more often it loads.
    pub fn crowded() -> Self {
        let home = Self::empty();
        for n in 1..=USED {
            home.own_skill(&format!("used-{n}"), &description(n), 100);
        }
        for n in 1..=SPARE {
            home.own_skill(&format!("spare-{n}"), &description(n), 100);
        }
        for (at, dir) in home.plugins(PLUGINS, 100).iter().enumerate() {
            for n in 1..=SKILLS_IN_A_PLUGIN {
                let name = format!("part-{n}");
                skill_in(
                    &home.scratch,
                    dir.join("skills"),
                    &name,
                    &description(at + n),
                );
            }
            home.command_and_agent(dir);
            if PLUGINS[at] == "hooked" {
                let hooks = dir.join("hooks/hooks.json");
                home.scratch.write(hooks, r#"{"hooks": {}}"#);
            }
        }
        home.scratch
            .write("CLAUDE.md", "Keep it short.\n".repeat(200));
        for days_ago in 0..30 {
            let mut session = home.session(days_ago);
            for n in (1..=USED).filter(|n| days_ago % *n as i64 == 0) {
                session.load(&format!("used-{n}")).calls(2);
            }
            session.load("daily:part-1").calls(5);
            session.save();
        }
        home.session(3)
            .command("command:ship")
            .tool("Agent", json!({"subagent_type": "agent:finder"}))
            .tool("mcp__plugin_tool_db__query", json!({}))
            .save();
        home
    }

    /// A skill of the person's own, for Claude Code.
    pub fn own_skill(&self, name: &str, description: &str, days_old: i64) -> PathBuf {
        let folder = self.scratch.home.join(".claude/skills");
        self.skill_in(folder, name, description, days_old)
    }

    pub fn skill_in(
        &self,
        folder: impl AsRef<Path>,
        name: &str,
        description: &str,
        days_old: i64,
    ) -> PathBuf {
        let folder = self.scratch.work.join(folder);
        skill_in(&self.scratch, &folder, name, description);
        let path = folder.join(name).join("SKILL.md");
        let file = File::options().write(true).open(&path).unwrap();
        let age = Duration::from_secs(86_400 * days_old.unsigned_abs());
        file.set_modified(SystemTime::now() - age).unwrap();
        path
    }

    /// Installs empty plugins, and gives their folders.
    pub fn plugins<const N: usize>(&self, names: [&str; N], days_old: i64) -> [PathBuf; N] {
        let dirs = install(&self.scratch, names);
        let file = self
            .scratch
            .home
            .join(".claude/plugins/installed_plugins.json");
        let mut index: Value = serde_json::from_str(&self.scratch.read(&file)).unwrap();
        for installs in index["plugins"].as_object_mut().unwrap().values_mut() {
            installs[0]["installedAt"] = json!(ago(days_old * DAY));
        }
        self.scratch.write(file, index.to_string());
        dirs
    }

    /// Gives a plugin the command `ship` and the agent `finder`.
    pub fn command_and_agent(&self, plugin: &Path) {
        let command = "---\ndescription: Ships the current branch.\n---\nShip.\n";
        self.scratch.write(plugin.join("commands/ship.md"), command);
        let agent = "---\nname: finder\ndescription: Finds things in the code.\n---\nFind.\n";
        self.scratch.write(plugin.join("agents/finder.md"), agent);
    }

    pub fn logs(&self) -> PathBuf {
        self.scratch.home.join(".claude/projects/all")
    }

    /// Starts a session of Claude Code in the workspace, with one request.
    pub fn session(&self, days_ago: i64) -> Session<'_> {
        let number = self.sessions.replace(self.sessions.get() + 1);
        let midnight = ago(days_ago * DAY).as_second() / 86_400 * 86_400;
        let mut session = Session {
            home: self,
            id: format!("session-{number}"),
            millisecond: midnight * 1000,
            folder: self.scratch.work.clone(),
            model: MODEL,
            records: Vec::new(),
        };
        session.record(json!({"type": "user", "message": {"content": "Do the thing"}}));
        session
    }

    /// A session with ten calls and no skill on each of the last `days` days.
    pub fn quiet_days(&self, days: i64) {
        for days_ago in 0..days {
            self.session(days_ago).calls(10).save();
        }
    }
}

fn description(seed: usize) -> String {
    let words = "and many more words ".repeat(8 + seed * 7 % 17);
    format!("Use for topic {seed} {words}").trim().to_owned()
}

pub struct Session<'a> {
    home: &'a Household,
    id: String,
    millisecond: i64,
    pub folder: PathBuf,
    pub model: &'static str,
    records: Vec<Value>,
}

impl Session<'_> {
    pub fn record(&mut self, mut record: Value) -> &mut Self {
        self.millisecond += 1;
        record["sessionId"] = json!(self.id);
        record["uuid"] = json!(format!("{}-{}", self.id, self.records.len()));
        record["timestamp"] = json!(jiff::Timestamp::from_millisecond(self.millisecond).unwrap());
        self.records.push(record);
        self
    }

    /// Each call reads 96% of its input from the cache, and writes the rest to it.
    fn reply(&mut self, block: Value) -> &mut Self {
        let usage = json!({"input_tokens": 0, "cache_read_input_tokens": 48_000,
            "cache_creation_input_tokens": 2_000, "output_tokens": 100});
        let id = format!("msg-{}-{}", self.id, self.records.len());
        let message = json!({"id": id, "model": self.model, "content": [block], "usage": usage});
        self.record(json!({"type": "assistant", "message": message}))
    }

    pub fn calls(&mut self, count: usize) -> &mut Self {
        for _ in 0..count {
            self.reply(json!({"type": "text", "text": "Working."}));
        }
        self
    }

    /// One call, whose reply uses a tool.
    pub fn tool(&mut self, name: &str, input: Value) -> &mut Self {
        let id = format!("tool-{}", self.records.len());
        self.reply(json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": "Done."});
        self.record(json!({"type": "user", "message": {"content": [result]}}))
    }

    pub fn load(&mut self, skill: &str) -> &mut Self {
        self.tool("Skill", json!({"skill": skill}))
    }

    pub fn command(&mut self, name: &str) -> &mut Self {
        let text = format!(
            "<command-message>{name}</command-message>\n<command-name>/{name}</command-name>"
        );
        self.record(json!({"type": "user", "message": {"content": text}}))
    }

    pub fn save(&mut self) -> PathBuf {
        let mut lines = String::new();
        for record in &mut self.records {
            record["cwd"] = json!(self.folder);
            lines += &format!("{record}\n");
        }
        let file = self.home.logs().join(format!("{}.jsonl", self.id));
        self.home.scratch.write(file, lines)
    }
}
