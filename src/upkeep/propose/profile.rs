//! Proposes a profile from the latest verdicts.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::plugins::PluginSwitch;
use crate::base::record::{Action, Hold, Verdict};
use crate::base::text::{clip, count, shown, yaml};
use crate::eval::decision::{FactFinder, HoldPolicy, Standing, decide};
use crate::eval::results::{StoredRun, VerdictIndex};
use crate::eval::verdict::question;
use crate::history::usage::UsageReport;
use crate::library::{LibraryWithArchive, Profile, Skill};
use crate::upkeep::change::Proposal;

const NOT_IN_RUN: &str = "not-in-run";

/// What a saved profile records of a skill: the decision, and what the run measured.
#[derive(Serialize)]
pub struct SkillEvidence {
    /// `None` for a skill that is left out.
    pub held: Option<Hold>,
    pub verdict: Verdict,
    pub reason: String,
    firm: bool,
    action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lift: Option<f64>,
    /// Of a skill that helps only when its body is given up front.
    #[serde(skip_serializing_if = "Option::is_none")]
    preloaded_lift: Option<f64>,
    trials: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    stand_ins: Vec<String>,
    /// The verdict is about an earlier version of the skill.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    edited: bool,
    /// Of a skill that is left out, so that `profile use` drops only the one that was judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    skill_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cases_hash: Option<String>,
}

impl SkillEvidence {
    pub fn of(standing: &Standing) -> Self {
        let Standing { row, facts } = standing;
        let rounded = |share: f64| (share * 100.0).round() / 100.0;
        let reason = if facts.is_untried {
            NOT_IN_RUN.to_owned()
        } else {
            row.reason.to_string()
        };
        let action = if facts.is_untried {
            Action::Rerun
        } else {
            row.action
        };
        let is_left_out = row.held.is_none();
        let skill_hash = if is_left_out {
            row.skill_hash.clone()
        } else {
            None
        };
        let cases_hash = if is_left_out {
            row.hash_of_written_cases().cloned()
        } else {
            None
        };
        Self {
            held: row.held,
            verdict: row.verdict,
            reason,
            firm: row.firm,
            action,
            confidence: row.confidence.map(rounded),
            lift: row.lift.map(rounded),
            preloaded_lift: row.preloaded_lift().map(rounded),
            trials: row.trials,
            stand_ins: facts.stand_ins.clone(),
            edited: facts.outdated == Some(Hold::Edited),
            skill_hash,
            cases_hash,
        }
    }
}

#[derive(Serialize)]
struct SavedProfile {
    model: String,
    run: String,
    /// Absent from a strict profile, which drops whatever it does not list.
    #[serde(skip_serializing_if = "Option::is_none")]
    drop: Option<Vec<String>>,
    skills: Vec<String>,
    evidence: BTreeMap<String, SkillEvidence>,
}

/// Every skill of the verdicts or the library, decided on.
pub struct MeasuredProfile<'a> {
    /// The newest run of each model that it is for.
    runs: Vec<&'a StoredRun>,
    /// By id.
    pub standings: Vec<Standing>,
    is_strict: bool,
}

impl<'a> MeasuredProfile<'a> {
    /// `run` is the one to save from. The runs of other models that have a say may have measured nothing.
    pub fn new(
        run: &'a StoredRun,
        verdicts: &'a VerdictIndex,
        finder: &FactFinder,
        policy: HoldPolicy,
    ) -> Result<Self> {
        for run in verdicts.runs() {
            ensure!(
                question(run.summary.comparison).decides_removal(),
                "the run {} compares two versions or tests routing, and has no keep or remove verdicts\n fix: name a plain run",
                shown(&run.dir)
            );
        }
        ensure!(
            run.summary.has_verdicts(),
            "the run {} measured no skill\n fix: follow its next steps, and run again",
            shown(&run.dir)
        );
        let library = finder.library;
        let mut judged =
            verdicts.standings(|id| library.get(id).is_some() || library.is_archived(id));
        // What was put away for a reason comes back only on a verdict, and not because a run did not reach it.
        if !is_fresh_start(finder) {
            judged.retain(|it| {
                it.row.verdict != Verdict::Unmeasured || !library.is_archived(&it.row.skill)
            });
        }
        let mut standings = finder.whole_library(judged);
        decide(&mut standings, &library.plugins, policy);
        // The profile has not met a skill that lay in the archive untried.
        standings.retain(|it| it.row.held.is_some() || !(it.row.archived && it.facts.is_untried));
        standings.sort_by(|a, b| a.row.skill.cmp(&b.row.skill));
        Ok(Self {
            runs: verdicts.deciding(),
            standings,
            is_strict: policy.strict,
        })
    }

    /// The model, or several with commas between.
    pub fn model(&self) -> String {
        let models = self.runs.iter().map(|run| run.summary.model.as_str());
        let mut models = Vec::from_iter(models);
        models.dedup();
        models.join(", ")
    }

    pub fn evidence(&self) -> BTreeMap<String, SkillEvidence> {
        let standings = self.standings.iter();
        standings
            .map(|it| (it.row.skill.clone(), SkillEvidence::of(it)))
            .collect()
    }

    pub fn ids(&self, pick: impl Fn(&Standing) -> bool) -> Vec<&str> {
        let picked = self.standings.iter().filter(|it| pick(it));
        picked.map(|it| it.row.skill.as_str()).collect()
    }

    /// The proposals in which wait the drafted cases that the verdicts rest on.
    pub fn waiting_drafts(&self, finder: &FactFinder) -> Vec<u64> {
        let tried = self.ids(|it| it.row.unread_drafts);
        let skills = finder
            .skills
            .iter()
            .filter(|skill| tried.contains(&skill.id.as_str()));
        skills
            .filter_map(|skill| finder.cases.waiting_draft(skill.case_owner()))
            .map(|draft| draft.proposal)
            .collect()
    }

    /// What a person should know before trusting the profile.
    pub fn cautions(&self) -> Vec<String> {
        let mut cautions = Vec::new();
        for Standing { row, facts } in &self.standings {
            if row.held == Some(Hold::Uncovered) {
                cautions.push(format!(
                    "`{}` stays in the profile: it got `remove` while `{}` took its requests, and leaving out both \
                     would lose what they do",
                    row.skill,
                    facts.stand_ins.join("`, `")
                ));
            } else if row.held.is_none() && row.action == Action::Tune {
                let lift = row.preloaded_lift().or(row.lift);
                cautions.push(fixable_caution(&row.skill, &row.reason.to_string(), lift));
            }
        }
        let outdated = |why| self.ids(|it| it.facts.outdated == Some(why));
        let in_need_of_a_run = [
            (
                "edited since the run, so the verdict is about an earlier version",
                outdated(Hold::Edited),
            ),
            (
                "judged on cases that have since been changed or rejected",
                outdated(Hold::CasesChanged),
            ),
            (
                "judged at another effort or endpoint than the newest run's",
                outdated(Hold::OtherSetup),
            ),
            ("not in the run", self.ids(|it| it.facts.is_untried)),
        ];
        for (what, ids) in in_need_of_a_run {
            if !ids.is_empty() {
                cautions.push(format!(
                    "{what}: {}\n fix: run all the skills again and then save; what has not changed comes from the cache",
                    clip(&ids.join(", "), 400)
                ));
            }
        }
        let removed = self
            .ids(|it| it.row.held.is_none() && it.row.verdict == Verdict::Remove)
            .len();
        let mut summaries = self.runs.iter().map(|run| &run.summary);
        if let Some(relative) = summaries.find(|summary| !summary.is_against_no_skills())
            && removed > 1
        {
            cautions.push(format!(
                "the baseline was {}, so each of the {removed} skills that are left out was judged beside other skills, \
                 and none with all {removed} gone\n fix: run again after `skillsift profile use`, which tests the archived ones too",
                relative.baseline
            ));
        }
        cautions
    }

    /// Names what no run has tested, and goes with each plugin that would be switched off.
    pub fn plugin_cautions(&self, library: &LibraryWithArchive, busy: &[String]) -> Vec<String> {
        let kept_on = if self.is_strict { &[] } else { busy };
        let staying = self.ids(|it| it.row.stays());
        let wanted = |skill: &Skill| staying.contains(&skill.id.as_str());
        PluginSwitch::all(library, kept_on, wanted, |_| None)
            .iter()
            .filter(|switch| !switch.enabled && !switch.brings.is_empty())
            .map(|switch| {
                format!(
                    "using the profile switches off the plugin {}, and with it its {}, which no run has tested",
                    switch.plugin,
                    switch.brings.join(", ")
                )
            })
            .collect()
    }

    pub fn proposal(&self, workspace: &Path, name: &str) -> Result<Proposal> {
        ensure!(
            !Profile::is_built_in(name),
            "`{name}` is a built-in profile\n fix: choose another name"
        );
        ensure!(
            name.starts_with(char::is_alphanumeric)
                && name
                    .chars()
                    .all(|c| c.is_alphanumeric() || "-_.".contains(c)),
            "`{name}` cannot name a profile\n fix: use letters, digits, `-`, `_` and `.`, such as `opus-5.5`"
        );
        let patterns = |ids: Vec<&str>| ids.into_iter().map(globset::escape).collect::<Vec<_>>();
        let folders = self.runs.iter().filter_map(|run| run.dir.file_name());
        let folders = Vec::from_iter(folders.map(|name| name.to_string_lossy()));
        let left_out = patterns(self.ids(|it| it.row.held.is_none()));
        let saved = SavedProfile {
            model: self.model(),
            run: folders.join(", "),
            drop: if self.is_strict { None } else { Some(left_out) },
            skills: patterns(self.ids(|it| it.row.stays())),
            evidence: self.evidence(),
        };
        let twin = format!("profiles/{name}.yml");
        let file = if workspace.join(&twin).exists() {
            twin
        } else {
            format!("profiles/{name}.yaml")
        };
        let mut proposal = Proposal::new(format!(
            "Save the profile {name}: {} for {}",
            count(saved.skills.len(), "skill"),
            saved.model
        ));
        let cautions = self.cautions();
        if !cautions.is_empty() {
            proposal.note = Some(cautions.join("\n"));
        }
        proposal.write(workspace, file, yaml::emit(&saved)?)?;
        Ok(proposal)
    }
}

/// Whether all that could go is in the archive, as after `profile use no-skills`.
fn is_fresh_start(finder: &FactFinder) -> bool {
    let mut installed = finder.library.skills.iter();
    installed.all(|skill| skill.switched_off || finder.pinned.contains(&skill.id))
}

/// Names each of the skills that are left out that the logs show in use, or that some model's latest run kept.
pub fn missed_cautions(
    left_out: &[&str],
    usage: &UsageReport,
    verdicts: &VerdictIndex,
) -> Vec<String> {
    let mut cautions = Vec::new();
    for id in left_out {
        if let Some(used) = usage.get(id) {
            cautions.push(format!(
                "`{id}` is left out, though your logs show {} of it, the last on {}\n fix: pin it to keep it, with `skillsift tidy pin {id} --apply`",
                count(used.uses, "use"),
                used.last_used.strftime("%Y-%m-%d")
            ));
        }
        cautions.extend(verdicts.kept_warning(id));
    }
    cautions
}

/// Names a skill that helps, and is left out only for how it triggers.
pub fn fixable_caution(id: &str, reason: &str, lift: Option<f64>) -> String {
    let lift = lift
        .map(|lift| format!(" (lift {:+.0})", lift * 100.0))
        .unwrap_or_default();
    let cure = if id.contains(':') {
        "its plugin's author".to_owned()
    } else {
        let name = shlex::try_quote(id).unwrap_or_default();
        format!("`skillsift tune {name}`")
    };
    format!(
        "`{id}` helps{lift}, and is left out because it {reason}\n fix: {cure} could save it, and a \
         profile that is saved without --strict holds it until then"
    )
}
