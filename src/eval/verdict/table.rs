//! The table of verdicts: the first row that fits, and how sure it is.

use std::collections::BTreeSet;

use super::contrast::{Contrast, Ending};
use super::findings::{Findings, Thrift, were_cut};
use super::reading::Trend;
use super::{Ruling, unscored};
use crate::base::record::{Doubt, Reason, Verdict};

/// `lacks_trials` says that the rule asked for some which are not in.
pub fn ruling(findings: &Findings, lacks_trials: bool) -> Ruling {
    let lacked = findings.lacked();
    let reason = reason(findings, lacked.is_some());
    let verdict = findings.rule.verdict(reason);
    if verdict == Verdict::Unmeasured {
        let detail = match reason {
            Reason::CannotRun => lacked,
            Reason::NotSeen => Some(findings.plan.edited.why_unseen()),
            _ => None,
        };
        return Ruling::unmeasured(reason, detail);
    }
    let gains = findings
        .contrasts()
        .any(|contrast| contrast.trend() == Some(Trend::Gains));
    let helps = gains || findings.is_cheaper();
    let doubts = if reason == Reason::Misfires {
        doubts_on_misfires(findings, helps)
    } else {
        doubts_on_scores(findings, verdict, reason, lacks_trials)
    };
    let doubts = Vec::from_iter(doubts);
    let detail = match findings.main.ending {
        Ending::Broken(broken) => Some(broken.to_string()),
        _ if doubts.contains(&Doubt::Checks) => findings.unseen().cloned(),
        _ => None,
    };
    Ruling {
        verdict,
        reason,
        confidence: confidence(findings, reason),
        helps,
        no_loss: findings.rule.promises_no_loss(findings, verdict, &doubts),
        doubts,
        detail,
        rivals: Vec::new(),
    }
}

fn reason(findings: &Findings, lacked: bool) -> Reason {
    let rule = findings.rule;
    let misfires = &findings.misfires;
    let trend = findings.main.trend();

    // A stray misfire must not put a doubt on a removal that harm has decided.
    let is_plain_harm = !lacked && rule.is_plain_harm(findings);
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
        Some(Trend::Level) => rule.why_level(findings),
    };

    // An outage must not pass a skill that would have misfired.
    let must_nots_failed = misfires.profile.failed > 0 && misfires.profile.finished == 0;
    let would_pass = matches!(
        rule.verdict(reason),
        Verdict::Keep | Verdict::Better | Verdict::Same
    );
    if must_nots_failed && would_pass {
        Reason::Errors
    } else {
        reason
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
    match (reason, findings.rule.thrift(findings)) {
        (Reason::Misfires, _) => None,
        (Reason::Cheaper, Thrift::Shown(chance)) => Some(chance),
        (Reason::UnderTriggers, _) => findings.preloaded.as_ref()?.confidence(),
        _ => findings
            .contrasts()
            .filter_map(Contrast::confidence)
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
    if !helps {
        doubts.extend(findings.rule.doubt_on_help(findings));
    }
    doubts
}

/// Of a verdict that the scores decided.
fn doubts_on_scores(
    findings: &Findings,
    verdict: Verdict,
    reason: Reason,
    lacks_trials: bool,
) -> BTreeSet<Doubt> {
    let misfires = &findings.misfires;
    let mut doubts: BTreeSet<Doubt> = findings.contrasts().flat_map(Contrast::doubts).collect();
    if reason != Reason::Harmful && misfires.are_few() {
        doubts.insert(Doubt::FewMisfires);
    }
    if verdict == Verdict::Remove && matches!(reason, Reason::NotNeeded | Reason::NoGain) {
        // The check that could not be made may be the one that the skill is for.
        if findings.unseen().is_some() {
            doubts.insert(Doubt::Checks);
        }
        if findings.rule.thrift(findings) == Thrift::Unclear {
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
    if unscored_checks_could_overturn(findings, verdict, reason) {
        doubts.insert(Doubt::Checks);
    }
    if misfires.is_waiting || lacks_trials && reason != Reason::Improves {
        doubts.insert(Doubt::CutShort);
    }
    let passes = !matches!(verdict, Verdict::Remove | Verdict::Worse);
    if passes && findings.plan.offered {
        if misfires.profile.finished == 0 {
            doubts.insert(Doubt::NoMustNot);
        }
        if misfires.may_be_hidden() {
            doubts.insert(Doubt::Errors);
        }
    }
    doubts
}

fn unscored_checks_could_overturn(findings: &Findings, verdict: Verdict, reason: Reason) -> bool {
    // A broken case does not rest on the lift, and `cheaper` claims of it only that nothing is lost.
    let claim = match findings.main.ending {
        Ending::Broken(_) => return false,
        _ if reason == Reason::Cheaper => Verdict::Same,
        _ => verdict,
    };
    unscored::could_overturn(&findings.main.trials, claim, findings.plan.rule.min_lift)
}
