//! Code, logs and prose that merely speak of faults, tools or questions change nothing.

use fastrand::Rng;
use serde_json::json;

use super::*;
use crate::support::server::Setup;
use crate::support::{files_under, shared};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Answer,
    Fixture,
    /// That of a command which then fails, as `grep` does when it finds nothing.
    CommandOutput,
    SkillBody,
}

const PLACES: [Place; 4] = [
    Place::Answer,
    Place::Fixture,
    Place::CommandOutput,
    Place::SkillBody,
];

/// A skill with a known effect, and some text that only its side meets.
#[derive(Clone, Debug)]
struct Planted {
    passage: String,
    place: Place,
    passes_without: bool,
    passes_with: bool,
}

impl Planted {
    fn new(passage: &str, place: Place, luck: &mut Rng) -> Self {
        Self {
            passage: passage.to_owned(),
            place,
            passes_without: luck.bool(),
            passes_with: luck.bool(),
        }
    }

    fn text_at(&self, place: Place) -> &str {
        if self.place == place {
            &self.passage
        } else {
            ""
        }
    }

    fn write(&self, scratch: &Scratch, name: &str) {
        let body = format!("Be brief.\n\n{}", self.text_at(Place::SkillBody));
        scratch.skill(name, "Use for PLANTED work", &body);
        let case = |number| {
            json!({
                "request": format!("{name} job {number}"),
                "files": {"notes.txt": self.text_at(Place::Fixture)},
                "replies": ["Carry on."],
                "expect": [{"contains": "XYZZY"}, {"not_contains": "PLUGH"}],
            })
        };
        let cases = json!({"should_trigger": [case(1), case(2)]});
        scratch.write(format!("evals/{name}.yaml"), cases.to_string());
    }

    fn act(&self, name: &str, seen: &Seen) -> Say {
        let word = |passes| if passes { "XYZZY" } else { "PLUGH" };
        if seen.user.len() > 1 {
            return Say::text("That is all.");
        }
        if !seen.system.contains("PLANTED") {
            return Say::text(word(self.passes_without));
        }
        match (seen.calls.len(), self.place) {
            (0, _) => Say::load(name),
            (1, Place::Fixture) => Say::call("Bash", json!({"command": "cat notes.txt"})),
            (1, Place::CommandOutput) => {
                let quoted = shlex::try_quote(&self.passage).unwrap();
                Say::call(
                    "Bash",
                    json!({"command": format!("printf %s {quoted}; false")}),
                )
            }
            _ => Say::text(format!(
                "{}\n\n{}",
                word(self.passes_with),
                self.text_at(Place::Answer)
            )),
        }
    }
}

/// For each skill, all that its text must not change.
fn outcomes(planted: Vec<Planted>) -> Vec<Value> {
    let scratch = Scratch::new();
    let names = Vec::from_iter((0..planted.len()).map(|number| format!("s{number}")));
    for (skill, name) in planted.iter().zip(&names) {
        skill.write(&scratch, name);
    }
    let setup = Setup {
        record: false,
        ..Setup::default()
    };
    let server = Server::with(setup, move |seen| {
        let name = seen.request().split(' ').next().unwrap();
        planted[name[1..].parse::<usize>().unwrap()].act(name, seen)
    });
    let summary = run(&scratch, &server, &["--rounds", "1"]).json();
    let trials = stored_trials(&scratch, &summary);
    let outcome = |name: &String| {
        let row = row(&summary, name);
        let own = trials.iter().filter(|trial| trial["skill"] == *name);
        let lacks = own.filter(|trial| trial["outcome"]["answer"]["lacked"] != json!([]));
        json!({
            "verdict": [row["verdict"], row["reason"], row["action"]],
            "scores": [row["baseline_score"], row["profile_score"]],
            "turns": row["profile_use"]["turns"],
            "errors": row["errors"],
            "lacks": lacks.count(),
        })
    };
    names.iter().map(outcome).collect()
}

fn assert_changes_nothing(planted: Vec<Planted>) {
    let bland = |skill: &Planted| Planted {
        passage: "Plain words.".to_owned(),
        ..skill.clone()
    };
    let expected = outcomes(planted.iter().map(bland).collect());
    let found = outcomes(planted.clone());
    for ((skill, expected), found) in planted.iter().zip(expected).zip(found) {
        let known = [skill.passes_without, skill.passes_with].map(f64::from);
        assert_eq!(expected["scores"], json!(known), "the control of {skill:?}");
        assert_eq!(found, expected, "{skill:?}");
    }
}

#[test]
fn text_that_looks_like_a_fault_changes_no_score_error_or_verdict() {
    let mut luck = Rng::with_seed(0);
    let mut planted = Vec::new();
    for passage in include_str!("innocent-text.txt").split("\n----\n") {
        planted.extend(PLACES.map(|place| Planted::new(passage, place, &mut luck)));
    }
    assert_changes_nothing(planted);
}

#[test]
fn text_from_public_skills_changes_no_score_error_or_verdict() {
    const PASSAGES: usize = 40;
    const MOST_LINES: usize = 200;
    const MOST_BYTES: usize = 50_000;

    let Some(folder) = shared("data/skills") else {
        return;
    };
    let texts = files_under(&folder).into_values().map(String::from_utf8);
    let is_plain = |text: &String| (1..MOST_BYTES).contains(&text.len()) && !text.contains('\0');
    let texts = Vec::from_iter(texts.flatten().filter(is_plain));
    let runs = std::env::var("SKILLSIFT_TEST_RUNS").map_or(1, |runs| runs.parse().unwrap());
    for seed in 0..runs {
        let mut luck = Rng::with_seed(seed);
        let mut planted = Vec::new();
        for place in PLACES.into_iter().cycle().take(PASSAGES) {
            let text = luck.choice(&texts).unwrap();
            let passage = String::from_iter(text.split_inclusive('\n').take(MOST_LINES));
            planted.push(Planted::new(&passage, place, &mut luck));
        }
        assert_changes_nothing(planted);
    }
}
