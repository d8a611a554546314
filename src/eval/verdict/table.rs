//! The table of verdicts: the first row that fits, and how sure it is.

use std::collections::BTreeSet;

use super::comparison::{Comparison, Ending};
use super::findings::{Findings, Thrift, were_cut};
use super::reading::Trend;
use super::unscored;
use crate::base::record::{Doubt, Reason, SkillVerdict, Verdict};

/// `lacks_trials` says that the rule asked for some which are not in.
pub fn verdict(findings: &Findings, lacks_trials: bool) -> SkillVerdict {
    let is_edit = findings.plan.kind.compares_versions();
    let lacked = findings.lacked();
    let mut row = findings.measurements();
    row.reason = reason(findings, lacked.is_some());
    row.verdict = verdict_for(row.reason, is_edit);
    if row.verdict == Verdict::Unmeasured {
        row.detail = match row.reason {
            Reason::CannotRun => lacked,
            Reason::NotSeen => Some(findings.plan.edited.why_unseen()),
            _ => None,
        };
        return row;
    }
    let gains = findings
        .comparisons()
        .any(|comparison| comparison.trend() == Some(Trend::Gains));
    row.helps = gains || findings.is_cheaper();
    row.confidence = confidence(findings, row.reason);
    let doubts = if row.reason == Reason::Misfires {
        doubts_on_misfires(findings, row.helps)
    } else {
        doubts_on_scores(findings, &row, lacks_trials)
    };
    row.doubts = doubts.into_iter().collect();
    row.firm = row.doubts.is_empty();
    if is_edit && row.verdict != Verdict::Worse {
        let may_hide_a_loss = |doubt: &Doubt| {
            matches!(
                doubt,
                Doubt::CutShort | Doubt::Errors | Doubt::Checks | Doubt::FewMisfires
            )
        };
        row.no_loss = findings.main.rules_out_a_loss() && !row.doubts.iter().any(may_hide_a_loss);
    }
    if let Ending::Broken(broken) = findings.main.ending {
        row.detail = Some(broken.to_string());
    } else if row.doubts.contains(&Doubt::Checks) {
        row.detail = findings.unseen().cloned();
    }
    row
}

fn verdict_for(reason: Reason, is_edit: bool) -> Verdict {
    match reason {
        Reason::Improves | Reason::StopsMisfiring if is_edit => Verdict::Better,
        Reason::Misfires | Reason::Harmful if is_edit => Verdict::Worse,
        Reason::NoGain if is_edit => Verdict::Same,
        Reason::Improves | Reason::Cheaper => Verdict::Keep,
        Reason::Misfires
        | Reason::Harmful
        | Reason::UnderTriggers
        | Reason::NotNeeded
        | Reason::NoGain => Verdict::Remove,
        _ => Verdict::Unmeasured,
    }
}

fn reason(findings: &Findings, lacked: bool) -> Reason {
    let is_edit = findings.plan.kind.compares_versions();
    let misfires = &findings.misfires;
    let trend = findings.main.trend();

    // A stray misfire must not put a doubt on a removal that harm has decided.
    let is_plain_harm =
        !is_edit && trend == Some(Trend::Loses) && !lacked && !findings.skill_was_cut();
    if misfires.are_too_many() && !(is_plain_harm && misfires.are_few()) {
        return Reason::Misfires;
    }
    let reason = match trend {
        None => why_unscored(findings),
        Some(Trend::Gains) if were_cut(findings.main.trials.without()) => Reason::Limits,
        Some(Trend::Gains) => Reason::Improves,
        Some(_) if lacked => Reason::CannotRun,
        Some(Trend::Loses) if findings.skill_was_cut() => Reason::Limits,
        Some(Trend::Loses) => Reason::Harmful,
        Some(Trend::Level) if is_edit => why_an_edit_is_level(findings),
        Some(Trend::Level) => why_a_skill_is_level(findings),
    };

    // An outage must not pass a skill that would have misfired.
    let must_nots_failed = misfires.profile.failed > 0 && misfires.profile.finished == 0;
    let would_pass = matches!(
        verdict_for(reason, is_edit),
        Verdict::Keep | Verdict::Better | Verdict::Same
    );
    if must_nots_failed && would_pass {
        Reason::Errors
    } else {
        reason
    }
}

fn why_an_edit_is_level(findings: &Findings) -> Reason {
    if findings.never_passes() && findings.skill_was_cut() {
        Reason::Limits
    } else if findings.misfires.have_stopped() {
        Reason::StopsMisfiring
    } else if findings.never_passes() {
        Reason::NeverPasses
    } else if findings.saw_edit() {
        Reason::NoGain
    } else if findings.main.ending == Ending::WantsTrials {
        Reason::Budget
    } else {
        Reason::NotSeen
    }
}

fn why_a_skill_is_level(findings: &Findings) -> Reason {
    if findings.skill_was_cut() {
        return Reason::Limits;
    }
    if findings.is_cheaper() {
        return Reason::Cheaper;
    }
    if let Some(preloaded) = &findings.preloaded
        && preloaded.trend() == Some(Trend::Gains)
    {
        return if were_cut(preloaded.trials.without()) {
            Reason::Limits
        } else {
            Reason::UnderTriggers
        };
    }
    if findings.passes_without() {
        Reason::NotNeeded
    } else if findings.never_passes() {
        Reason::NeverPasses
    } else {
        Reason::NoGain
    }
}

fn why_unscored(findings: &Findings) -> Reason {
    let main = &findings.main;
    let must_nots = findings.misfires.profile;
    let settled = findings.should_trigger_tries().count() + must_nots.failed;
    let finished = findings.should_trigger_tries().flatten().count() + must_nots.finished;
    let all_failed = settled > 0 && finished == 0;
    let some_failed = main.trials.both_sides().any(|seen| seen.is_none());
    let has_ended = main.ending == Ending::Done;
    if main.ending == Ending::UnmetNeed {
        Reason::CannotRun
    } else if all_failed || has_ended && some_failed {
        Reason::Errors
    } else if !has_ended {
        Reason::Budget
    } else if findings.unseen().is_some() {
        Reason::CannotRun
    } else if unscored::is_all_unscored(&main.trials) {
        Reason::NoChecks
    } else if !findings.plan.scored.is_empty() {
        Reason::Limits
    } else if findings.plan.unchecked.is_empty() {
        Reason::NoCases
    } else {
        Reason::NoChecks
    }
}

fn confidence(findings: &Findings, reason: Reason) -> Option<f64> {
    match (reason, findings.thrift()) {
        (Reason::Misfires, _) => None,
        (Reason::Cheaper, Thrift::Shown(chance)) => Some(chance),
        (Reason::UnderTriggers, _) => findings.preloaded.as_ref()?.confidence(),
        _ => findings
            .comparisons()
            .filter_map(Comparison::confidence)
            .reduce(f64::min),
    }
}

/// Of a verdict that misfires decided.
fn doubts_on_misfires(findings: &Findings, helps: bool) -> BTreeSet<Doubt> {
    let plan = findings.plan;
    let mut doubts = BTreeSet::new();
    if findings.misfires.are_few() {
        doubts.insert(Doubt::FewMisfires);
    }
    if plan.scored.len() + plan.unchecked.len() < 2 {
        doubts.insert(Doubt::FewCases);
    }
    // Whether to tune it or to archive it turns on a lift that faults may have hidden.
    if !helps && !plan.scored.is_empty() && !plan.kind.compares_versions() {
        if findings.main.ending == Ending::WantsTrials {
            doubts.insert(Doubt::CutShort);
        } else if findings.main.could_flip() || findings.skill_was_cut() {
            doubts.insert(Doubt::Errors);
        }
    }
    doubts
}

/// Of a verdict that the scores decided.
fn doubts_on_scores(
    findings: &Findings,
    row: &SkillVerdict,
    lacks_trials: bool,
) -> BTreeSet<Doubt> {
    let misfires = &findings.misfires;
    let mut doubts: BTreeSet<Doubt> = findings
        .comparisons()
        .flat_map(Comparison::doubts)
        .collect();
    if row.reason != Reason::Harmful && misfires.are_few() {
        doubts.insert(Doubt::FewMisfires);
    }
    if row.verdict == Verdict::Remove && matches!(row.reason, Reason::NotNeeded | Reason::NoGain) {
        // The check that could not be made may be the one that the skill is for.
        if findings.unseen().is_some() {
            doubts.insert(Doubt::Checks);
        }
        if findings.thrift() == Thrift::Unclear {
            doubts.insert(Doubt::Cost);
        }
    }
    if findings
        .main
        .reading
        .is_some_and(|reading| reading.lift.sample.cases < 2)
    {
        doubts.insert(Doubt::FewCases);
    }
    if unscored_checks_could_overturn(findings, row) {
        doubts.insert(Doubt::Checks);
    }
    if misfires.is_waiting || lacks_trials && row.reason != Reason::Improves {
        doubts.insert(Doubt::CutShort);
    }
    let passes = !matches!(row.verdict, Verdict::Remove | Verdict::Worse);
    if passes && findings.plan.offered {
        if row.misfire_trials == 0 {
            doubts.insert(Doubt::NoMustNot);
        }
        if misfires.may_be_hidden() {
            doubts.insert(Doubt::Errors);
        }
    }
    doubts
}

fn unscored_checks_could_overturn(findings: &Findings, row: &SkillVerdict) -> bool {
    // A broken case does not rest on the lift, and `cheaper` claims of it only that nothing is lost.
    let claim = match findings.main.ending {
        Ending::Broken(_) => return false,
        _ if row.reason == Reason::Cheaper => Verdict::Same,
        _ => row.verdict,
    };
    unscored::could_overturn(&findings.main.trials, claim, findings.plan.rule.min_lift)
}
