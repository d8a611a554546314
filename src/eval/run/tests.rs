//! Whole runs, with an agent that answers in this process.

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use super::listener::Nobody;
use super::record::RunRecord;
use super::*;
use crate::base::config::Settings;
use crate::base::record::{Answer, TrialError, Verdict};
use crate::base::sandbox::SandboxPolicy;
use crate::base::state;
use crate::eval::agent::{Agent, AgentKind, AgentTask, Prompt};
use crate::eval::decision::{HoldPolicy, decide_alone};
use crate::eval::results::StoredRun;
use crate::eval::review::Reviews;
use crate::eval::{ModelSettings, RunOptions, RunSources, TrialOptions};
use crate::library::{Library, Profile};
use crate::model::{CallOptions, Wallet};

/// Passes more often with a skill than without, but for `s4`, and fails now and then.
struct Erratic;

#[async_trait::async_trait(?Send)]
impl Agent for Erratic {
    async fn perform(&self, task: &AgentTask<'_>) -> Result<Answer, TrialError> {
        let mut luck = fastrand::Rng::with_seed(task.seed);
        if luck.f64() < 0.1 {
            return Err(TrialError::Error("a fault".to_owned()));
        }
        let mut loaded = Vec::new();
        if task.stop_at.is_none() {
            loaded.extend(
                task.dirs
                    .skills
                    .iter()
                    .map(|bundle| bundle.skill.id.clone()),
            );
        }
        let chance = if loaded == ["s4"] {
            0.0
        } else {
            0.3 + 0.4 * loaded.len() as f64
        };
        let text = if luck.f64() < chance { "good" } else { "bad" };
        Ok(Answer {
            text: text.to_owned(),
            loaded,
            ..Answer::default()
        })
    }

    async fn complete(&self, _: &Prompt, _: u64) -> Result<Answer, TrialError> {
        Ok(Answer {
            text: r#"{"cause": "checks", "why": "It is good."}"#.to_owned(),
            ..Answer::default()
        })
    }
}

impl RunListener for Nobody {
    fn consent(&mut self) -> Result<()> {
        Ok(())
    }

    fn warn(&mut self, _: String) {}
}

fn model(dir: &Path, name: &str) -> Result<ModelSettings> {
    Ok(ModelSettings {
        model: Some(name.parse()?),
        agent: AgentKind::Builtin,
        options: CallOptions {
            base_url: Some("http://127.0.0.1:9".to_owned()),
            timeout: Duration::from_secs(1),
            max_tokens: 100,
            private_dir: Settings::scratch(dir).private,
            ..CallOptions::default()
        },
        wallet: Wallet::new(None),
        workspace: dir.to_owned(),
        dry_run: false,
        yes: true,
    })
}

/// Carries out the run on these models, with `Erratic` as every agent and the judge.
async fn execute(run: &Run, dir: &Path, names: &[&str]) -> Result<Vec<FinishedRun>> {
    let models = names.iter().map(|name| name.parse());
    let models: Vec<_> = models.collect::<Result<_>>()?;
    let sessions = run.sessions(Lineup::new(model(dir, names[0])?, &models, None)?)?;
    let estimate = run.estimate(&sessions)?;
    let mut all_open = Vec::new();
    for session in &sessions {
        let mut open = session.open(&[], false)?;
        open.runner.agent = Rc::new(Erratic);
        open.runner.judge = Some(Rc::new(Erratic));
        all_open.push(open);
    }
    joint::carry_out(run, &all_open, &estimate, &mut Nobody).await
}

/// Five skills with cases, and one without.
fn spec(dir: &Path) -> Result<RunSpec> {
    std::fs::create_dir(dir.join("evals"))?;
    for n in 0..6 {
        std::fs::create_dir_all(dir.join(format!("skills/s{n}")))?;
        std::fs::write(
            dir.join(format!("skills/s{n}/SKILL.md")),
            "---\ndescription: Use it.\n---\nBe good.\n",
        )?;
    }
    for n in 0..5 {
        let cases: String = (0..n + 2)
            .map(|m| format!("- {{request: Q{m}, expect: [{{contains: good}}]}}\n"))
            .collect();
        std::fs::write(
            dir.join(format!("evals/s{n}.yaml")),
            format!("should_trigger:\n{cases}should_not_trigger: [Hi]"),
        )?;
    }
    let settings = Settings::scratch(dir);
    let policy = SandboxPolicy {
        no_sandbox: true,
        allow_network: false,
    };
    Ok(RunSpec {
        sources: RunSources::library(
            &settings,
            Library::under([dir.join("skills")]),
            Vec::new(),
            &dir.join("evals"),
        ),
        names: Vec::new(),
        unused: None,
        monthly: Default::default(),
        busy_plugins: Vec::new(),
        baseline_name: "no-skills".to_owned(),
        options: RunOptions {
            fail_on: Vec::new(),
            profile: Profile::load(dir, "this-skill-only")?,
            baseline: Profile::load(dir, "no-skills")?,
            rule: Default::default(),
            min_confidence: None,
            judge: None,
            max_trials: None,
            draft: false,
            limit: None,
            repos: Default::default(),
            trials: TrialOptions {
                jobs: 4,
                max_turns: 5,
                max_turns_given: false,
                fresh: false,
                keep_temp: false,
                policy,
                loads_only: false,
                review: true,
            },
        },
        results: dir.join("results"),
    })
}

#[tokio::test]
async fn a_runs_verdicts_can_be_worked_out_again_from_its_folder_alone() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let run = Run::prepare(spec(dir.path())?)?;
    let finished = execute(&run, dir.path(), &["compat/unused"])
        .await?
        .remove(0);
    for input in ["skills", "evals", "private"] {
        std::fs::remove_dir_all(dir.path().join(input))?;
    }

    let stored = StoredRun::open(dir.path(), &finished.stored.dir)?;
    let record: RunRecord = state::read_json(&stored.dir.join("run.json"))?.unwrap();
    let measured = record.measure(stored.trials()?.into_iter().rev().map(Ok))?;
    let reviews: Reviews = state::read_json(&stored.dir.join(Reviews::FILE))?.unwrap();
    let mut again = record.verdicts(measured, &reviews);
    decide_alone(&mut again, HoldPolicy::default());
    let rows = &stored.summary.skills;
    assert!(
        rows.iter().any(|row| row.verdict == Verdict::Keep)
            && rows.iter().any(|row| row.errors > 0)
    );
    assert_eq!(format!("{again:.9?}"), format!("{rows:.9?}"));
    Ok(())
}

#[tokio::test]
async fn one_plan_serves_two_models_with_a_folder_and_trials_for_each() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let run = Run::prepare(spec(dir.path())?)?;
    let names = ["compat/first", "compat/second"];
    let runs = execute(&run, dir.path(), &names).await?;
    let mut folders = Vec::new();
    for (FinishedRun { stored, .. }, name) in runs.into_iter().zip(names) {
        assert_eq!(stored.summary.model, name);
        assert!(stored.summary.has_verdicts());
        assert!(stored.trials()?.iter().all(|trial| !trial.reused));
        folders.push(stored.dir);
    }
    assert_ne!(folders[0], folders[1]);
    Ok(())
}
