//! A workspace, a scripted model and an agent, set up alike whichever the agent is.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::server::{Api, Say, Seen, Server, Setup};
use crate::support::{Ran, Scratch};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    Builtin,
    ClaudeCode,
    Codex,
}

impl Agent {
    pub const CLIS: [Self; 2] = [Self::ClaudeCode, Self::Codex];
    pub const ALL: [Self; 3] = [Self::Builtin, Self::ClaudeCode, Self::Codex];

    /// Those of `agents` that are installed.
    pub fn among<const N: usize>(agents: [Self; N]) -> impl Iterator<Item = Self> {
        agents.into_iter().filter(|agent| {
            agent
                .program()
                .is_none_or(|name| super::installed(name).is_some())
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Builtin => "builtin",
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
        }
    }

    pub fn program(self) -> Option<&'static str> {
        match self {
            Self::Builtin => None,
            Self::ClaudeCode => Some("claude"),
            Self::Codex => Some("codex"),
        }
    }

    fn api(self) -> Api {
        if self == Self::Codex {
            Api::Responses
        } else {
            Api::Messages
        }
    }

    /// The call that runs a shell command.
    pub fn shell(self, command: &str) -> Say {
        match self {
            Self::Codex => Say::call(
                "exec",
                format!(
                    "text(await tools.exec_command({}))",
                    json!({"cmd": command})
                )
                .into(),
            ),
            _ => Say::call("Bash", json!({"command": command})),
        }
    }

    /// The call that loads a skill.
    pub fn load(self, seen: &Seen, skill: &str) -> Say {
        match self {
            Self::Codex => self.shell(&format!("cat {}/SKILL.md", skill_dir(seen, skill))),
            _ => Say::load(skill),
        }
    }
}

/// Where the trial keeps a skill, as Codex lists it or as loading it tells the others.
pub fn skill_dir(seen: &Seen, skill: &str) -> String {
    let path = regex::Regex::new(r#"/[^\s`"]+/config/skills"#).unwrap();
    format!(
        "{}/{skill}",
        path.find(&seen.json.to_string())
            .expect("the skills' folder")
            .as_str()
    )
}

/// Whether the request offers this skill.
pub fn lists(seen: &Seen, skill: &str) -> bool {
    seen.mentions(&format!("- {skill}:"))
}

pub struct Rig {
    pub agent: Agent,
    pub scratch: Scratch,
    pub server: Server,
}

impl Rig {
    pub fn new(agent: Agent, script: impl Fn(&Seen) -> Say + Send + Sync + 'static) -> Self {
        Self::at(Scratch::new(), agent, script)
    }

    pub fn at(
        scratch: Scratch,
        agent: Agent,
        script: impl Fn(&Seen) -> Say + Send + Sync + 'static,
    ) -> Self {
        let server = Server::with(
            Setup {
                strict: false,
                ..Setup::default()
            },
            script,
        );
        Self {
            agent,
            scratch,
            server,
        }
    }

    /// One round and one must-not try: the fewest trials that give a verdict.
    pub fn command(&self, more: &[&str]) -> Command {
        let mut command = self.scratch.command(&[
            "run",
            "--json",
            "--yes",
            "--rounds",
            "1",
            "--misfire-tries",
            "1",
        ]);
        self.aim(&mut command);
        command.args(["--jobs", "2"]).args(more);
        command
    }

    /// Points any paid command at this agent and model.
    pub fn aim(&self, command: &mut Command) {
        command
            .args(["--agent", self.agent.name()])
            .args(self.server.args(self.agent.api()))
            .envs(self.server.env());
        if let Some(clis) = std::env::var_os("SKILLSIFT_TEST_CLIS") {
            command.env("PATH", path_with(Path::new(&clis)));
        }
    }

    pub fn run(&self, more: &[&str]) -> Ran {
        Ran::of(&mut self.command(more))
    }

    /// A skill with one request, which passes on an answer that contains `DONE`.
    pub fn with_one_case(self) -> Self {
        one_case(&self.scratch);
        self
    }

    /// Every tool result that reached the model.
    pub fn results(&self) -> String {
        self.server
            .seen()
            .iter()
            .flat_map(|seen| seen.results.clone())
            .collect::<Vec<_>>()
            .join("\n")
    }
}

pub fn one_case(scratch: &Scratch) {
    scratch.skill("chores", "Use for chores.", "CHORES-BODY: end with DONE.");
    scratch.write(
        "evals/chores.yaml",
        "should_trigger:\n  - request: Do the chore.\n    expect: [{contains: DONE}]\n",
    );
}

pub fn path_with(first: &Path) -> std::ffi::OsString {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::join_paths(
        [first.to_owned()]
            .into_iter()
            .chain(std::env::split_paths(&path)),
    )
    .unwrap()
}

/// Writes a shell script that can be run.
#[cfg(unix)]
pub fn script(scratch: &Scratch, path: impl AsRef<Path>, body: &str) -> PathBuf {
    let path = scratch.write(path, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    path
}

/// Each skill's verdict, as `skill verdict reason`, sorted.
pub fn verdicts(ran: &Ran) -> Vec<String> {
    let words = |row: &Value| {
        ["skill", "verdict", "reason"]
            .map(|key| row[key].as_str().unwrap().to_owned())
            .join(" ")
    };
    let mut verdicts: Vec<_> = ran.json()["skills"]
        .as_array()
        .expect(&ran.stdout)
        .iter()
        .map(words)
        .collect();
    verdicts.sort();
    verdicts
}

/// The run's `trials.jsonl`.
pub fn trials(scratch: &Scratch, ran: &Ran) -> Vec<Value> {
    let file = PathBuf::from(ran.json()["run"].as_str().expect(&ran.stdout)).join("trials.jsonl");
    scratch
        .read(file)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Asserts that the run's only skill got no score on either side.
#[track_caller]
pub fn assert_unscored(ran: &Ran) {
    let row = &ran.json()["skills"][0];
    assert!(row.is_null() || row["verdict"] == "unmeasured", "{row}");
    assert!(
        row["baseline_score"].is_null() && row["profile_score"].is_null(),
        "{row}"
    );
}
