//! Runs, drafts, edits, rejections, saves, uses and undos in a seeded random order.
#![cfg(unix)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::Value;

use super::plugins::{install, skill_in};
use super::release_day::model;
use super::{column, output};
use crate::support::server::{Api, Server};
use crate::support::{Ran, Scratch, files_under};

const STEPS: usize = 30;
const EFFORTS: [&str; 2] = ["low", "high"];

/// A skill's text and its cases, as the test itself reads them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    skill: String,
    text: String,
    cases: String,
}

/// Something to take back at the end.
enum Change {
    Proposal(String),
    Edit { file: PathBuf, before: String },
}

struct Session {
    scratch: Scratch,
    server: Server,
    random: fastrand::Rng,
    /// Each skill's SKILL.md, by id.
    files: BTreeMap<&'static str, PathBuf>,
    /// The versions that got a sure `remove`, with the effort.
    sure_removals: BTreeSet<(Version, &'static str)>,
    /// Of the newest run that reached a verdict.
    effort: Option<&'static str>,
    profiles: Vec<String>,
    changes: Vec<Change>,
    removed: usize,
}

impl Session {
    fn new(seed: u64) -> Self {
        let scratch = Scratch::new();
        let [plugin] = install(&scratch, ["kit"]);
        let own = scratch.home.join(".claude/skills");
        let mut files = BTreeMap::new();
        for (id, folder, topic) in [
            ("own-good", &own, "vault"),
            ("own-spare", &own, "moon"),
            ("kit:kit-spare", &plugin.join("skills"), "moon"),
        ] {
            let name = id.trim_start_matches("kit:");
            skill_in(
                &scratch,
                folder,
                name,
                &format!("Use for requests about the {topic}."),
            );
            files.insert(id, folder.join(name).join("SKILL.md"));
        }
        Self {
            scratch,
            server: Server::start(model),
            random: fastrand::Rng::with_seed(seed),
            files,
            sure_removals: BTreeSet::new(),
            effort: None,
            profiles: Vec::new(),
            changes: Vec::new(),
            removed: 0,
        }
    }

    fn bytes(&self) -> [BTreeMap<PathBuf, Vec<u8>>; 2] {
        let mut work = files_under(&self.scratch.work);
        work.retain(|path, _| !path.starts_with("results"));
        [work, files_under(&self.scratch.home)]
    }

    /// The waiting drafts that could be approved, each with its id, its file and its text.
    fn drafts(&self) -> Vec<[String; 3]> {
        let mut drafts = Vec::new();
        for bytes in files_under(&self.scratch.private.join("proposals")).values() {
            let stored: Value = serde_json::from_slice(bytes).unwrap();
            let step = &stored["steps"][0];
            if stored["status"] != "pending" || stored["drafted_from"].is_null() {
                continue;
            }
            let file = step["path"].as_str().unwrap();
            if std::fs::read_to_string(file).ok().as_deref() == step["before"]["text"].as_str() {
                let text = step["after"]["text"].as_str().unwrap();
                drafts.push([stored["id"].to_string(), file.into(), text.into()]);
            }
        }
        drafts
    }

    fn version(&self, skill: &str) -> Version {
        let name = format!("evals/{}.yaml", skill.replace(':', "-"));
        let draft = self
            .drafts()
            .into_iter()
            .rfind(|[_, file, _]| file.ends_with(&name));
        let on_disk = || std::fs::read_to_string(self.scratch.work.join(&name)).unwrap_or_default();
        Version {
            skill: skill.to_owned(),
            text: std::fs::read_to_string(&self.files[skill]).unwrap_or_default(),
            cases: draft.map_or_else(on_disk, |[.., text]| text),
        }
    }

    fn note_applied(&mut self, done: &Value) {
        let ids = column(&done["proposals"], "id");
        self.changes
            .extend(ids.iter().map(|id| Change::Proposal((*id).to_owned())));
    }

    fn run(&mut self) {
        let effort = self.random.choice(EFFORTS).unwrap();
        let mut command = self
            .scratch
            .command(&["run", "--yes", "--json", "--effort", effort]);
        command.args(self.server.args(Api::Chat));
        if self.effort.is_none() || self.random.bool() {
            command.arg("--draft");
        }
        if self.random.u8(..3) == 0 {
            command.arg(self.random.choice(self.files.keys()).unwrap());
        }
        let summary = Ran::of(&mut command).json();
        let rows = summary["skills"].as_array().cloned().unwrap_or_default();
        if rows.iter().all(|row| row["verdict"] == "unmeasured") {
            return;
        }
        self.effort = Some(effort);
        let saved = output(&self.scratch, "profile save probe");
        for row in rows.iter().filter(|row| row["verdict"] == "remove") {
            let skill = row["skill"].as_str().unwrap();
            let held = &saved["evidence"][skill]["held"];
            let is_told_to_go = row["action"] == "archive" || row["action"] == "disable";
            assert_eq!(
                is_told_to_go,
                held.is_null() && row["archived"] == false,
                "{row:#}{saved:#}"
            );
            if row["firm"] == true && row["confidence"].as_f64() >= Some(0.9) {
                self.sure_removals.insert((self.version(skill), effort));
            }
        }
    }

    fn save(&mut self) {
        let Some(effort) = self.effort else {
            return;
        };
        let name = format!("saved-{}", self.profiles.len());
        let saved = output(&self.scratch, &format!("profile save {name} --apply"));
        self.note_applied(&saved);
        self.profiles.push(name);
        for (skill, file) in &self.files {
            if saved["evidence"][skill].get("held") == Some(&Value::Null) && file.exists() {
                assert!(
                    self.sure_removals.iter().any(|(judged, at)| {
                        judged.skill == *skill
                            && judged.cases == self.version(skill).cases
                            && *at == effort
                    }),
                    "{saved:#}"
                );
            }
        }
    }

    fn use_a_profile(&mut self) {
        let name = self
            .random
            .choice(&self.profiles)
            .map_or("all", String::as_str);
        let is_there = self
            .scratch
            .work
            .join(format!("profiles/{name}.yaml"))
            .exists();
        let name = if is_there && self.random.u8(..4) > 0 {
            name
        } else {
            "all"
        };
        let versions: Vec<_> = self.files.keys().map(|skill| self.version(skill)).collect();
        let used = output(&self.scratch, &format!("profile use {name} --apply"));
        self.note_applied(&used);
        let gone = [&used["archive"], &used["plugins"][0]["disable"]];
        for skill in gone.into_iter().filter_map(Value::as_array).flatten() {
            let now = versions.iter().find(|it| *skill == it.skill).unwrap();
            // A skill that was judged in the archive had no text to read here.
            let is_it = |judged: &Version| {
                judged.skill == now.skill
                    && judged.cases == now.cases
                    && (judged.text == now.text || judged.text.is_empty())
            };
            assert!(
                self.sure_removals.iter().any(|(judged, _)| is_it(judged)),
                "{now:?} went"
            );
            self.removed += 1;
        }
    }

    fn edit_a_skill(&mut self) {
        let file = self.random.choice(self.files.values()).unwrap().clone();
        if let Ok(before) = std::fs::read_to_string(&file) {
            self.scratch
                .write(&file, format!("{before}One more step.\n"));
            self.changes.push(Change::Edit { file, before });
        }
    }

    fn edit_or_reject_a_draft(&mut self) {
        let drafts = self.drafts();
        let Some([id, ..]) = self.random.choice(drafts) else {
            return;
        };
        if self.random.bool() {
            output(&self.scratch, &format!("reject {id}"));
        } else {
            let mut command = self.scratch.command(&["pending", &id, "--edit"]);
            Ran::of(command.env("EDITOR", "sed -i.old -e 's/ for the / today for the /'")).exits(0);
        }
    }

    /// A later change may stand in the way, and then it stays on the list.
    fn take_back(&mut self, at: usize) -> bool {
        let is_undone = match &self.changes[at] {
            Change::Proposal(id) => self.scratch.run(&["undo", id]).code == Some(0),
            Change::Edit { file, before } => file.exists() && std::fs::write(file, before).is_ok(),
        };
        if is_undone {
            self.changes.remove(at);
        }
        is_undone
    }

    fn undo_any_proposal(&mut self) {
        let at = self.random.choice(0..self.changes.len());
        if let Some(at) = at.filter(|at| matches!(self.changes[*at], Change::Proposal(_))) {
            self.take_back(at);
        }
    }
}

#[test]
fn no_skill_goes_without_a_sure_and_current_verdict_and_undo_restores_every_byte() {
    let mut removed = 0;
    for seed in 1..=4 {
        println!("seed {seed}");
        let mut session = Session::new(seed);
        let before = session.bytes();
        session.run();
        for _ in 0..STEPS {
            match session.random.u8(..12) {
                0..2 => session.run(),
                2..4 => session.edit_or_reject_a_draft(),
                4 => session.edit_a_skill(),
                5..7 => session.save(),
                7..10 => session.use_a_profile(),
                _ => session.undo_any_proposal(),
            }
        }
        while !session.changes.is_empty() {
            let mut newest_first = (0..session.changes.len()).rev();
            assert!(
                newest_first.any(|at| session.take_back(at)),
                "nothing more can be undone"
            );
        }
        assert!(session.bytes() == before);
        removed += session.removed;
    }
    assert!(
        removed > 0,
        "no order removed a skill, so nothing was tested"
    );
}
