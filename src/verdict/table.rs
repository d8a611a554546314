//! The table of verdicts: the first row that fits.

use std::collections::BTreeSet;

use super::evidence::{Cell, Reader, Seen};
use super::{Design, Findings, misfire};
use crate::record::{Doubt, Kind, Reason, Side, SkillVerdict, Verdict};

/// Allows for 0.9 and 0.1 not being exact in binary.
const EPSILON: f64 = 1e-9;

pub fn verdict(design: &Design, reader: &Reader, findings: &Findings) -> SkillVerdict {
    let mut row = measurements(design, reader);
    let lacked = lacked(design, reader);
    (row.verdict, row.reason) = first_fit(design, reader, findings, &row, lacked.is_some());
    row.detail = lacked.filter(|_| row.reason == Reason::CannotRun);
    if row.verdict != Verdict::Unmeasured {
        row.doubts = doubts(design, reader, findings, &row).into_iter().collect();
        row.firm = row.doubts.is_empty();
    }
    row
}

fn measurements(design: &Design, reader: &Reader) -> SkillVerdict {
    let rounds = design.main().rounds(reader);
    let lift = design.main().lift(reader).filter(|_| rounds > 0);
    let offered = || reader.all(Kind::ShouldTrigger, Side::Profile).flatten().filter(|_| design.offered);
    let (triggers, trigger_trials) = (offered().filter(|seen| seen.loaded).count(), offered().count());
    SkillVerdict {
        baseline_score: lift.map(|lift| lift.without),
        profile_score: lift.map(|lift| lift.with),
        lift: lift.map(|lift| lift.value()),
        lift_low: lift.map(|lift| lift.interval().0),
        lift_high: lift.map(|lift| lift.interval().1),
        preloaded_score: design.second().lift(reader).filter(|_| !design.versions).map(|lift| lift.with),
        trigger_rate: (trigger_trials > 0).then(|| triggers as f64 / trigger_trials as f64),
        triggers,
        trigger_trials,
        misfires: misfire::count(reader, Side::Profile),
        misfire_trials: reader.all(Kind::ShouldNotTrigger, Side::Profile).flatten().count(),
        rounds,
        ..SkillVerdict::default()
    }
}

fn first_fit(
    design: &Design,
    reader: &Reader,
    findings: &Findings,
    row: &SkillVerdict,
    lacked: bool,
) -> (Verdict, Reason) {
    use Verdict::{Better, Keep, Remove, Same, Unmeasured, Worse};
    let allowed = design.rule.max_misfires;
    let (good, bad) = if design.versions { (Better, Worse) } else { (Keep, Remove) };
    let second_gains = findings.second.as_ref().is_some_and(|second| second.gains == Some(true));
    let (without, with) = (row.baseline_score.unwrap_or(0.0), row.profile_score.unwrap_or(0.0));
    let old_must_nots = reader.all(Kind::ShouldNotTrigger, Side::Baseline).flatten().count();
    // Without the old version's tries, a misfire cannot be called new.
    if misfire::new_ones(design, reader) > allowed && (!design.offered_before || old_must_nots > 0) {
        return (bad, Reason::Misfires);
    }
    let stops_misfiring =
        row.misfire_trials > 0 && row.misfires <= allowed && misfire::count(reader, Side::Baseline) > allowed;
    match findings.main.gains {
        None => (Unmeasured, why_unscored(design, reader, findings)),
        Some(true) => (good, Reason::Improves),
        _ if lacked => (Unmeasured, Reason::CannotRun),
        _ if row.lift_high.is_some_and(|high| high < 0.0) || design.versions && second_gains => (bad, Reason::Harmful),
        _ if stops_misfiring => (Better, Reason::StopsMisfiring),
        _ if second_gains => (Remove, Reason::UnderTriggers),
        _ if without >= 0.9 - EPSILON && !design.versions => (Remove, Reason::NotNeeded),
        _ if without.max(with) <= 0.1 + EPSILON => (Unmeasured, Reason::NeverPasses),
        _ => (if design.versions { Same } else { Remove }, Reason::NoGain),
    }
}

fn why_unscored(design: &Design, reader: &Reader, findings: &Findings) -> Reason {
    let tries =
        || [Kind::ShouldTrigger, Kind::ShouldNotTrigger].into_iter().flat_map(|kind| reader.all(kind, Side::Profile));
    let all_failed = tries().next().is_some() && tries().flatten().next().is_none();
    if all_failed || findings.main.doubts.contains(&Doubt::Errors) {
        Reason::Errors
    } else if !design.scored.is_empty() {
        Reason::Budget
    } else if design.unchecked.is_empty() {
        Reason::NoCases
    } else {
        Reason::NoChecks
    }
}

/// What the skill's failing trials lacked, if that was common enough to explain them. A stray
/// "command not found" that the agent then worked around is not.
fn lacked(design: &Design, reader: &Reader) -> Option<String> {
    [Side::Profile, Side::Preloaded].into_iter().find_map(|side| {
        let trials = design.scored.iter().flat_map(|&(case, _)| reader.seen(Cell::should(side, case)));
        let failing: Vec<&Seen> = trials.filter(|seen| seen.score() < 1.0).collect();
        let lacking = failing.iter().filter(|seen| !seen.lacked.is_empty()).count();
        let what: BTreeSet<&str> = failing.iter().flat_map(|seen| &seen.lacked).map(String::as_str).collect();
        (lacking > 0 && 3 * lacking >= failing.len()).then(|| Vec::from_iter(what).join(", "))
    })
}

fn doubts(design: &Design, reader: &Reader, findings: &Findings, row: &SkillVerdict) -> BTreeSet<Doubt> {
    let mut doubts = BTreeSet::new();
    let mut doubt = |doubt, applies: bool| doubts.extend(applies.then_some(doubt));
    let firm_misfires = design.rule.max_misfires + misfire::FIRM;
    if row.reason == Reason::Misfires {
        doubt(Doubt::FewCases, design.scored.len() + design.unchecked.len() < 2);
        doubt(Doubt::FewMisfires, misfire::new_ones(design, reader) < firm_misfires);
        return doubts;
    }
    doubt(Doubt::FewCases, design.scored.len() < 2);
    doubt(
        Doubt::FewMisfires,
        row.reason == Reason::StopsMisfiring && misfire::count(reader, Side::Baseline) < firm_misfires,
    );
    doubt(Doubt::CutShort, !findings.misfires_done || row.reason != Reason::Improves && !reader.missing.is_empty());
    if row.verdict != Verdict::Remove && design.offered {
        let unsound = reader
            .all(Kind::ShouldNotTrigger, Side::Profile)
            .filter(|seen| seen.is_none_or(|seen| seen.cut && !seen.loaded))
            .count();
        doubt(Doubt::NoMustNot, row.misfire_trials == 0);
        doubt(Doubt::Errors, unsound > 0 && row.misfires + unsound > design.rule.max_misfires);
    }
    doubts.extend(findings.main.doubts.iter().chain(findings.second.iter().flat_map(|second| &second.doubts)));
    doubts
}
