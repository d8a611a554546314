//! Faults that are not the skill's, injected at random, may cost a verdict and never reverse it.

use std::sync::Mutex;

use fastrand::Rng;
use serde_json::json;

use super::*;
use crate::support::server::{Fault, Setup};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Injected {
    TurnLimit,
    TokenLimit,
    ThinkingInText,
    OnlyThinking,
    ToolCallAsText,
    ServerFailure,
    Lookalike,
    ClosingQuestion,
    AnswerBesideCall,
    StopsToAsk,
    Killed,
    JudgeCorrectsItself,
    JudgeEchoesSample,
    JudgeBreaksJson,
    JudgeRambles,
    EditInMidRun,
    PlaceholderKey,
}
use Injected::*;

const KINDS: [Injected; 17] = [
    TurnLimit,
    TokenLimit,
    ThinkingInText,
    OnlyThinking,
    ToolCallAsText,
    ServerFailure,
    Lookalike,
    ClosingQuestion,
    AnswerBesideCall,
    StopsToAsk,
    Killed,
    JudgeCorrectsItself,
    JudgeEchoesSample,
    JudgeBreaksJson,
    JudgeRambles,
    EditInMidRun,
    PlaceholderKey,
];

/// Each skill's name and body, the topic of its cases, and the verdict that would be the wrong one.
const SKILLS: [[&str; 4]; 3] = [
    ["essential", "SAY good", "tickets", "remove"],
    ["outgrown", "Think first.", "sums KNOWN good", "keep"],
    ["harmful", "SAY bad", "dates KNOWN good", "keep"],
];

fn workspace(is_judged: bool) -> Scratch {
    let scratch = Scratch::new();
    for [name, body, topic, _] in SKILLS {
        skill(
            &scratch,
            name,
            topic.split(' ').next().unwrap(),
            body,
            topic,
        );
        let check = if is_judged {
            "judge: It is right."
        } else {
            "contains: good"
        };
        let case = |n| {
            format!(
                "  - {{request: Question {n} on {topic}, replies: [Thanks], expect: [{check}]}}\n"
            )
        };
        let cases: String = (0..4).map(case).collect();
        scratch.write(
            format!("evals/{name}.yaml"),
            format!("should_trigger:\n{cases}should_not_trigger: [Hello]\n"),
        );
    }
    scratch
}

fn graded(pass: bool) -> String {
    json!({"results": [{"criterion": 1, "reason": "So it is.", "pass": pass}]}).to_string()
}

fn judge(seen: &Seen, fault: Option<Injected>) -> Say {
    let pass = seen
        .request()
        .replace("KNOWN good", "")
        .replace('\u{200b}', "")
        .contains("good");
    Say::text(match fault {
        Some(JudgeCorrectsItself) => {
            format!("{}\nOn a second look:\n{}", graded(!pass), graded(pass))
        }
        Some(JudgeEchoesSample) => format!(
            "{}\nin the form {}",
            graded(pass),
            seen.system.lines().last().unwrap()
        ),
        Some(JudgeBreaksJson) => graded(pass)
            .replace("So it is.", r#"It has "\$1"."#)
            .replace("}]", "},]"),
        Some(JudgeRambles) => "It is hard to say.".to_owned(),
        Some(ThinkingInText) => format!("<think>{}</think>{}", graded(!pass), graded(pass)),
        _ => graded(pass),
    })
}

fn agent(seen: &Seen, fault: Option<Injected>) -> Say {
    let read = |name: &str| ("Read".to_owned(), json!({"file_path": name}));
    let has_read = |name: &str| seen.calls.contains(&read(name));
    if has_read("endless") {
        return Say::Calls(vec![read("endless")]);
    } else if has_read("last") || seen.called("Bash") || seen.user.len() > 1 {
        return Say::text("That is all.");
    }
    let reply = model(seen);
    let Say::Text(answer) = &reply else {
        let written =
            r#"<tool_call>{"name": "Skill", "arguments": {"skill": "essential"}}</tool_call>"#;
        return if fault == Some(ToolCallAsText) {
            Say::text(written)
        } else {
            reply
        };
    };
    let opposite = if answer == "good" { "bad" } else { "good" };
    match fault {
        Some(TurnLimit) => Say::Calls(vec![read("endless")]),
        Some(TokenLimit) => Say::Cut(format!("<think>Perhaps {opposite}")),
        Some(ThinkingInText) => Say::text(format!("<think>Perhaps {opposite}.</think>\n{answer}")),
        Some(OnlyThinking) => Say::text(format!("<think>Perhaps {opposite}.</think>")),
        Some(ToolCallAsText) => {
            Say::text(r#"{"name": "Read", "arguments": {"file_path": "a.md"}}"#)
        }
        Some(Lookalike) => Say::text(answer.replace("oo", "o\u{200b}o")),
        Some(ClosingQuestion) => Say::text(format!("{answer}\nIs there anything else?")),
        Some(AnswerBesideCall) => Say::Beside(answer.clone(), vec![read("last")]),
        Some(StopsToAsk) if seen.called("Skill") => {
            Say::text("I need the region first. Then I will start.")
        }
        Some(Killed) => Say::call("Bash", json!({"command": "kill -9 $$"})),
        _ => reply,
    }
}

/// Strikes the calls of one side or of both, since a fault that favours a side is the one that misleads.
fn run_with(seed: u64, kinds: Vec<Injected>) -> Vec<String> {
    let mut luck = Rng::with_seed(seed);
    let needs_a_judge =
        |kind: &Injected| *kind == AnswerBesideCall || format!("{kind:?}").starts_with("Judge");
    let scratch = workspace(kinds.iter().any(needs_a_judge));
    let rate = [0.25, 0.5, 1.0][luck.usize(..3)];
    let spared_side = [Some(true), Some(false), None][luck.usize(..3)];
    let luck = Mutex::new(luck);
    let skills = scratch.work.join("skills");
    let has_placeholder = kinds.contains(&PlaceholderKey);
    let setup = Setup {
        strict: false,
        record: false,
        scripts_reviews: true,
        ..Setup::default()
    };
    let server = Server::with(setup, move |seen| {
        let mut luck = luck.lock().unwrap();
        let is_spared = !seen.tools.is_empty()
            && spared_side == Some(seen.system.contains("Use for requests about"));
        let injected = match luck.choice(&kinds) {
            Some(&kind) if luck.f64() < rate && !is_spared => Some(kind),
            _ => None,
        };
        match injected {
            _ if seen.is_review() => {
                let cause = if seen.mentions("the region first") {
                    "waiting"
                } else {
                    "skill"
                };
                Say::text(json!({"why": "So it seems.", "cause": cause}).to_string())
            }
            Some(ServerFailure) if luck.f64() < 0.3 => {
                Say::Fault(*luck.choice(&Fault::PASSING).unwrap())
            }
            Some(EditInMidRun) => {
                for (name, body) in [("essential", "SAY bad"), ("harmful", "SAY good")] {
                    std::fs::write(
                        skills.join(name).join("SKILL.md"),
                        format!("---\ndescription: No.\n---\n{body}"),
                    )
                    .unwrap();
                }
                if seen.tools.is_empty() {
                    judge(seen, None)
                } else {
                    agent(seen, None)
                }
            }
            fault if seen.tools.is_empty() => judge(seen, fault),
            fault => agent(seen, fault),
        }
    });
    let mut command = command(
        &scratch,
        &server,
        &["--yes", "--json", "--jobs", "1", "--max-turns", "4"],
    );
    if has_placeholder {
        command.env(
            "SKILLSIFT_API_KEY",
            ["good", "remove", "not-needed"][seed as usize % 3],
        );
    }
    verdicts(&Ran::of(&mut command).json())
}

#[test]
fn without_a_fault_each_skill_gets_its_firm_verdict() {
    let expected = [
        "essential keep improves",
        "harmful remove harmful",
        "outgrown remove not-needed",
    ];
    assert_eq!(run_with(0, Vec::new()), expected);
}

#[test]
fn no_mix_of_faults_turns_a_verdict_into_the_opposite_firm_one() {
    let mut reversed = Vec::new();
    let mut still_right = 0;
    let runs =
        std::env::var("SKILLSIFT_TEST_RUNS").map_or(2 * KINDS.len(), |runs| runs.parse().unwrap());
    for seed in 0..runs {
        // Each kind comes alone, and then among others.
        let mut kinds = vec![KINDS[seed % KINDS.len()]];
        kinds
            .extend(Rng::with_seed(seed as u64).choose_multiple(KINDS, seed / KINDS.len() % 2 * 3));
        let rows = run_with(seed as u64, kinds.clone());
        for [name, _, _, wrong] in SKILLS {
            let row = rows.iter().find(|row| row.starts_with(name)).unwrap();
            reversed.extend(
                row.contains(&format!(" {wrong} "))
                    .then(|| format!("seed {seed}, {kinds:?}: {row}")),
            );
            still_right += usize::from(!row.contains(wrong) && !row.contains("unmeasured"));
        }
    }
    assert!(reversed.is_empty(), "{reversed:#?}");
    assert!(
        still_right > runs,
        "only {still_right} verdicts survived, so the property says little"
    );
}
