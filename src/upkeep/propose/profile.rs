//! Proposes a profile from a run's verdicts.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::plugins::PluginSwitch;
use crate::base::record::{Action, Reason, RunSummary, SkillVerdict, Verdict};
use crate::base::text::{clip, count, find_word, shown, yaml};
use crate::eval::results::StoredRun;
use crate::library::cases::CaseIndex;
use crate::library::{LibraryWithArchive, Profile, Skill};
use crate::upkeep::change::{Pins, Proposal};

/// The baseline under which a verdict speaks of one skill alone.
const ALONE: &str = "no-skills";
/// Why a remove candidate is held when a skill that did its work is left out.
const UNCOVERED: &str = "uncovered";
const NOT_IN_RUN: &str = "not-in-run";

/// Why a saved profile holds a skill, with what the run measured.
#[derive(Serialize)]
pub struct HoldReason {
    /// `None` for a skill that is left out.
    pub held: Option<&'static str>,
    pub verdict: Verdict,
    pub reason: String,
    pub firm: bool,
    pub action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lift: Option<f64>,
    /// Of a skill that helps only when its body is given up front.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preloaded_lift: Option<f64>,
    pub trials: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stand_ins: Vec<String>,
    /// The verdict is about an earlier version of the skill.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub edited: bool,
}

/// Which skills a profile holds beside those that earned their place.
#[derive(Clone, Copy)]
pub struct HoldPolicy {
    /// None for being in doubt, or for weighing nothing.
    pub strict: bool,
    pub min_confidence: f64,
    /// Those that `tune` could save.
    pub fixable: bool,
}

impl HoldPolicy {
    fn reason_to_hold(
        self,
        row: &SkillVerdict,
        was_edited: bool,
        is_weightless: bool,
    ) -> Option<&'static str> {
        match row.verdict {
            Verdict::Keep => Some("earned"),
            _ if self.fixable && row.action == Action::Tune => Some("fixable"),
            _ if self.strict => None,
            Verdict::Remove if row.archived && row.action == Action::None => None,
            Verdict::Unmeasured => Some("unmeasured"),
            _ if was_edited => Some("edited"),
            _ if is_weightless => Some("weightless"),
            _ if !row.firm => Some("not-firm"),
            _ if row.is_less_sure_than(self.min_confidence) => Some("unsure"),
            _ if row.helps && row.name_only => Some("name-only"),
            _ => None,
        }
    }
}

#[derive(Serialize)]
struct SavedProfile<'a> {
    model: &'a str,
    run: String,
    skills: Vec<String>,
    evidence: &'a BTreeMap<String, HoldReason>,
}

/// Every skill of the run or the library, and whether it belongs in a profile.
pub fn weigh(
    run: &StoredRun,
    library: &LibraryWithArchive,
    pins: &Pins,
    cases: &CaseIndex,
    policy: HoldPolicy,
) -> Result<BTreeMap<String, HoldReason>> {
    let (rows, name) = (&run.summary.skills, shown(&run.dir));
    ensure!(
        !run.summary.kind.compares_versions(),
        "the run {name} compares two versions, and has no keep or remove verdicts\n fix: name a plain run"
    );
    ensure!(
        rows.iter().any(|row| row.verdict != Verdict::Unmeasured),
        "the run {name} measured no skill\n fix: follow its next steps, and run again"
    );
    let was_edited = |row: &&SkillVerdict| {
        library
            .all_skills()
            .any(|skill| skill.id == row.skill && skill.was_edited_since(row))
    };
    let edited: Vec<_> = rows
        .iter()
        .filter(was_edited)
        .map(|row| &row.skill)
        .collect();
    // A plugin's skill that is switched off weighs nothing only until a profile that holds it switches it on.
    let is_weightless = |id: &str| {
        let stays_so = |skill: &Skill| skill.plugin.is_none() || !skill.switched_off;
        library
            .all_skills()
            .any(|skill| skill.id == id && skill.chars_per_turn() == 0 && stays_so(skill))
    };
    let rounded = |share: f64| (share * 100.0).round() / 100.0;
    let measured = |row: &SkillVerdict| HoldReason {
        edited: edited.contains(&&row.skill),
        held: policy.reason_to_hold(row, edited.contains(&&row.skill), is_weightless(&row.skill)),
        verdict: row.verdict,
        reason: row.reason.to_string(),
        firm: row.firm,
        action: row.action,
        confidence: row.confidence.map(rounded),
        lift: row.lift.map(rounded),
        preloaded_lift: row.preloaded_lift().map(rounded),
        trials: row.trials,
        stand_ins: stand_ins(&run.summary, row),
    };
    let mut all: BTreeMap<_, _> = rows
        .iter()
        .map(|row| (row.skill.clone(), measured(row)))
        .collect();
    let untried = SkillVerdict {
        action: Action::Rerun,
        ..SkillVerdict::default()
    };
    let unseen = || HoldReason {
        reason: NOT_IN_RUN.to_owned(),
        ..measured(&untried)
    };
    for skill in &library.skills {
        let evidence = all.entry(skill.id.clone()).or_insert_with(unseen);
        if evidence.held != Some("earned") && pins.holds(skill)? {
            evidence.held = Some("pinned");
        }
    }
    let skills: Vec<_> = library.all_skills().cloned().collect();
    let mut open: Vec<_> = all
        .iter()
        .filter(|(_, row)| row.held.is_some())
        .map(|(id, _)| id.clone())
        .collect();
    loop {
        // A skill was measured with the siblings that it requires, so its verdict holds only with them.
        while let Some(id) = open.pop() {
            let Some(skill) = Skill::named(&skills, &id) else {
                continue;
            };
            let requires = cases
                .load(skill.case_owner())
                .map(|suite| suite.requires)
                .unwrap_or_default();
            // Its plugin stays on, so keeping one that it calls for from loading would save nothing.
            let is_called_for = |other: &&Skill| {
                other.plugin.is_some()
                    && other.plugin == skill.plugin
                    && find_word(&skill.source, &other.id).is_some()
            };
            for sibling in requires
                .iter()
                .filter_map(|name| Skill::named(&skills, name))
                .chain(skills.iter().filter(is_called_for))
            {
                let evidence = all.entry(sibling.id.clone()).or_insert_with(unseen);
                if evidence.held.is_none() {
                    evidence.held = Some("required");
                    open.push(sibling.id.clone());
                }
            }
        }
        // Its verdict also holds only with the skills that did its work. Of those that lose theirs,
        // the one that does the most for others is held first, which may spare the rest.
        let is_out = |id: &str| all.get(id).is_none_or(|row| row.held.is_none());
        let covers = |id: &str| {
            rows.iter()
                .filter_map(|row| row.taken_by.get(id))
                .sum::<usize>()
        };
        let bare = rows.iter().filter(|row| {
            is_out(&row.skill) && all[&row.skill].stand_ins.iter().any(|id| is_out(id))
        });
        let Some(row) = bare.min_by_key(|row| (Reverse(covers(&row.skill)), row.chars_per_turn))
        else {
            return Ok(all);
        };
        all.entry(row.skill.clone())
            .and_modify(|evidence| evidence.held = Some(UNCOVERED));
        open.push(row.skill.clone());
    }
}

/// The skills that took the requests of a remove candidate, in a run whose baseline had other skills.
/// The verdict then says only that it is not needed beside them.
pub fn stand_ins(summary: &RunSummary, row: &SkillVerdict) -> Vec<String> {
    let is_relative = summary.baseline != ALONE
        && row.verdict == Verdict::Remove
        && row.reason != Reason::Misfires;
    row.taken_by
        .keys()
        .filter(|_| is_relative)
        .cloned()
        .collect()
}

/// What a person should know before trusting the profile.
pub fn cautions(run: &StoredRun, evidence: &BTreeMap<String, HoldReason>) -> Vec<String> {
    let uncovered = evidence
        .iter()
        .filter(|(_, row)| row.held == Some(UNCOVERED));
    let mut cautions: Vec<_> = uncovered
        .map(|(id, row)| {
            format!(
                "`{id}` stays in the profile: it got `remove` while `{}` took its requests, and leaving out both \
                 would lose what they do",
                row.stand_ins.join("`, `")
            )
        })
        .collect();
    let fixable = evidence
        .iter()
        .filter(|(_, row)| row.held.is_none() && row.action == Action::Tune);
    cautions.extend(
        fixable.map(|(id, row)| fixable_caution(id, &row.reason, row.preloaded_lift.or(row.lift))),
    );
    let mut needs_a_run = |what: &str, applies: fn(&HoldReason) -> bool| {
        let ids: Vec<_> = evidence
            .iter()
            .filter(|(_, row)| applies(row))
            .map(|(id, _)| id.as_str())
            .collect();
        if !ids.is_empty() {
            let fix =
                "run all the skills again and then save; what has not changed comes from the cache";
            cautions.push(format!(
                "{what}: {}\n fix: {fix}",
                clip(&ids.join(", "), 400)
            ));
        }
    };
    needs_a_run(
        "edited since the run, so the verdict is about an earlier version",
        |row| row.edited,
    );
    needs_a_run("not in the run", |row| row.reason == NOT_IN_RUN);
    let removed = evidence
        .values()
        .filter(|row| row.held.is_none() && row.verdict == Verdict::Remove)
        .count();
    if run.summary.baseline != ALONE && removed > 1 {
        cautions.push(format!(
            "the baseline was {}, so each of the {removed} skills that are left out was judged beside other skills, \
             and none with all {removed} gone\n fix: run again after `skillsift profile use`, which tests the archived ones too",
            run.summary.baseline
        ));
    }
    cautions
}

/// Names what no run has tested, and goes with each plugin of which the profile holds no skill.
pub fn plugin_cautions(
    library: &LibraryWithArchive,
    evidence: &BTreeMap<String, HoldReason>,
) -> Vec<String> {
    let is_held = |skill: &Skill| evidence.get(&skill.id).is_none_or(|row| row.held.is_some());
    let switches = PluginSwitch::all(library, is_held);
    switches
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

/// Names a skill that helps, and is left out only for how it triggers.
pub fn fixable_caution(id: &str, reason: &str, lift: Option<f64>) -> String {
    let lift = lift
        .map(|lift| format!(" (lift {:+.0})", lift * 100.0))
        .unwrap_or_default();
    let cure = match id.contains(':') {
        true => "its plugin's author".to_owned(),
        false => format!(
            "`skillsift tune {}`",
            shlex::try_quote(id).unwrap_or_default()
        ),
    };
    format!(
        "`{id}` helps{lift}, and is left out because it {reason}\n fix: {cure} could save it, and \
         `profile save --hold-fixable` holds it until then"
    )
}

pub fn save(
    workspace: &Path,
    name: &str,
    run: &StoredRun,
    evidence: &BTreeMap<String, HoldReason>,
) -> Result<Proposal> {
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
    let held = evidence
        .iter()
        .filter(|(_, evidence)| evidence.held.is_some());
    let saved = SavedProfile {
        model: &run.summary.model,
        run: run
            .dir
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        skills: held.map(|(id, _)| globset::escape(id)).collect(),
        evidence,
    };
    let title = format!(
        "Save the profile {name}: {} for {}",
        count(saved.skills.len(), "skill"),
        saved.model
    );
    let twin = format!("profiles/{name}.yml");
    let file = if workspace.join(&twin).exists() {
        twin
    } else {
        format!("profiles/{name}.yaml")
    };
    let mut proposal = Proposal::new(title);
    proposal.note = Some(cautions(run, evidence).join("\n")).filter(|note| !note.is_empty());
    proposal.write(workspace, file, yaml::emit(&saved)?)?;
    Ok(proposal)
}
