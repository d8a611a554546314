//! What to do about a set of verdicts and why, with each point made once for all the skills that it concerns.

use super::commands::{CommandLine, PlaceFlags, Remedy, SKILLS_NAMED};
use super::row::{REMARK_CHARS, VerdictRow};
use super::use_cost::UseCost;
use crate::base::record::{
    Action, Comparison, Doubt, Hold, Reason, RunSummary, SkillVerdict, Verdict,
};
use crate::base::text::{clip, count, one_line};

/// Said once with every set of verdicts.
pub const SCOPE: &str = "A verdict speaks for these cases and this model only.";

/// How many remarks of one kind a list holds. Each is about one skill, so a library has dozens.
const REMARKS_SHOWN: usize = 5;

/// One point, and the skills that it holds for.
pub struct Advice<'a> {
    /// An action, or a kind of remark.
    pub label: String,
    pub text: String,
    /// The text is about one skill and may quote a model or a server. Otherwise it is ours, with code in backticks.
    pub is_remark: bool,
    remedy: Option<Remedy>,
    rows: Vec<&'a SkillVerdict>,
    summary: &'a RunSummary,
}

pub struct ShortAdvice<'a> {
    pub shown: Vec<Advice<'a>>,
    /// A sentence on the remarks that are left out.
    pub more: Option<String>,
}

impl<'a> Advice<'a> {
    /// The next steps in the order of `rows`, then what limits the verdicts, then the remarks.
    pub fn on(summary: &'a RunSummary, rows: &[&'a SkillVerdict]) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for point in points(summary.comparison, rows) {
            let mut made = all.iter_mut();
            match made.find(|made| made.label == point.label && made.text == point.text) {
                Some(made) => made.rows.push(point.row),
                None => all.push(Self {
                    label: point.label,
                    text: point.text,
                    is_remark: point.is_remark,
                    remedy: point.remedy,
                    rows: vec![point.row],
                    summary,
                }),
            }
        }
        all
    }

    /// Keeps only the first few remarks of each kind.
    pub fn shortened(all: Vec<Self>) -> ShortAdvice<'a> {
        let total = all.len();
        let mut shown = Vec::<Self>::new();
        for advice in all {
            let alike = shown
                .iter()
                .filter(|other| other.label == advice.label)
                .count();
            if !advice.is_remark || alike < REMARKS_SHOWN {
                shown.push(advice);
            }
        }
        let more = match total - shown.len() {
            0 => None,
            rest => Some(format!(
                "The run's page has {}.",
                count(rest, "more remark")
            )),
        };
        ShortAdvice { shown, more }
    }

    pub fn skills(&self) -> String {
        let first = self.rows.iter().take(SKILLS_NAMED);
        let names: Vec<_> = first.map(|row| row.skill.as_str()).collect();
        let named = names.join(", ");
        match self.rows.len().saturating_sub(SKILLS_NAMED) {
            0 => named,
            more => format!("{named} and {more} more"),
        }
    }

    pub fn rows(&self) -> Vec<VerdictRow<'a>> {
        self.rows.iter().map(|&of| VerdictRow { of }).collect()
    }

    pub fn commands(&self) -> Vec<CommandLine> {
        self.commands_in(&PlaceFlags::default())
    }

    pub fn commands_in(&self, places: &PlaceFlags) -> Vec<CommandLine> {
        self.remedy
            .map(|remedy| remedy.commands(self.summary, &self.rows, places))
            .unwrap_or_default()
    }
}

/// One thing to say of one skill.
struct Point<'a> {
    row: &'a SkillVerdict,
    label: String,
    text: String,
    is_remark: bool,
    remedy: Option<Remedy>,
}

impl<'a> Point<'a> {
    fn step(row: &'a SkillVerdict, label: &str, text: &str, remedy: Option<Remedy>) -> Self {
        Self {
            row,
            label: label.to_owned(),
            text: text.to_owned(),
            is_remark: false,
            remedy,
        }
    }

    fn remark(row: &'a SkillVerdict, label: &str, text: String) -> Self {
        Self {
            row,
            label: label.to_owned(),
            text,
            is_remark: true,
            remedy: None,
        }
    }
}

fn points<'a>(comparison: Comparison, rows: &[&'a SkillVerdict]) -> Vec<Point<'a>> {
    let mut points = Vec::new();
    for &row in rows {
        if let Some((text, remedy)) = next_step(row, comparison) {
            let label = VerdictRow { of: row }.group();
            points.push(Point::step(row, &label, text, remedy));
        }
    }
    points.extend(rows.iter().flat_map(|&row| caveats(row)));
    points.extend(rows.iter().flat_map(|&row| remarks(row)));

    let mut costs: Vec<_> = rows
        .iter()
        .filter_map(|&row| Some((row, UseCost::of(row)?)))
        .collect();
    costs.sort_by(|(_, a), (_, b)| b.size().total_cmp(&a.size()));
    for (row, cost) in costs {
        let text = format!("A mean trial takes {cost}.");
        points.push(Point::remark(row, "cost of use", text));
    }
    points
}

/// Puts the row's action in words. What is said of the profile must hold for `profile save`.
fn next_step(row: &SkillVerdict, comparison: Comparison) -> Option<(&'static str, Option<Remedy>)> {
    let has = |doubt| row.doubts.contains(&doubt);
    let text = match (row.action, row.reason) {
        (_, Reason::Unchanged) => return None,
        (_, Reason::NotSeen) => {
            "No trial saw the edit, so it is untested. Add a case that needs the part that changed."
        }
        _ if row.verdict == Verdict::Same && !row.no_loss => {
            "No difference showed, but the trials do not rule out a loss. Read the answers before you rely on the \
             change, or run again with more `--rounds`."
        }
        _ if row.verdict == Verdict::Same && row.deleted => {
            "The skill was deleted, and its cases do as well without it."
        }
        _ if row.verdict == Verdict::Worse && row.deleted => {
            "The skill was deleted, and its cases do worse without it. Bring it back."
        }
        _ if row.verdict == Verdict::Same => {
            "The edit made no measurable difference. Prefer the shorter version."
        }
        (_, Reason::Misfires) if row.verdict == Verdict::Worse => {
            "The new description loads where it must not. Narrow it, or keep the old one."
        }
        _ if row.verdict == Verdict::Worse => "The answers got worse. Keep the old version.",

        (Action::Keep, _) if row.archived => {
            return Some((
                "The skill earns its place, and is in the archive. Bring it back:",
                Some(Remedy::Restore),
            ));
        }
        (Action::Keep, _) => return None,

        (Action::Trim, Reason::Harmful) => {
            "Answers are worse with the memory doc. No profile archives one, so find the part that misleads, and cut it."
        }
        (Action::Trim, _) => {
            let text = "The memory doc showed no gain on these cases. No profile archives one, so find the parts \
                that can go:";
            return Some((text, Some(Remedy::Trim)));
        }

        // The skill that stands in for it is held.
        (Action::Archive | Action::Disable, Reason::NotNeeded | Reason::NoGain)
            if !row.taken_by.is_empty() =>
        {
            "The skill adds nothing while another takes its requests. Drop it, keep the other, and run again."
        }
        (Action::Disable, _) => {
            "The skill did not earn its place. It is a plugin's, so `profile use` proposes switching it off."
        }
        (Action::Archive, Reason::Harmful) => {
            "Answers are worse with the skill. Archive it, or rewrite its body."
        }
        (Action::Archive, Reason::NotNeeded) => {
            "The model passes without the skill. Archive it, or add harder cases."
        }
        (Action::Archive, Reason::Misfires) => {
            "The skill loads where it must not, and showed no clear gain. Archive it."
        }
        (Action::Archive, _) => {
            "The skill showed no clear gain. Archive it, or add cases for what it alone knows."
        }

        (Action::Tune, _) if row.plugin.is_some() => {
            "The skill helps, so the profile holds it. It loads at the wrong times, and only its plugin's author can \
             change that."
        }
        (Action::Tune, Reason::Misfires) => {
            let text = "The skill helps, so the profile holds it. But it loads where it must not. Narrow its description:";
            return Some((text, Some(Remedy::Tune)));
        }
        (Action::Tune, _) => {
            let text = "The skill helps, so the profile holds it. But it seldom loads. Widen its description:";
            return Some((text, Some(Remedy::Tune)));
        }

        (Action::AddCases, Reason::NoCases) if row.deleted => {
            "The skill was deleted and had no cases, so the change is untested."
        }
        (Action::AddCases, Reason::NoCases) if comparison == Comparison::Edit => {
            let text = "The skill changed and has no cases, so the change is untested. Write some, or draft them:";
            return Some((text, Some(Remedy::FirstCases)));
        }
        (Action::AddCases, Reason::NoCases) => {
            return Some((
                "Nothing is measured without cases. Write some, or draft them:",
                Some(Remedy::FirstCases),
            ));
        }
        (Action::AddCases, _) if row.held == Some(Hold::MemoryDoc) => {
            let text = "These cases do not show whether the memory doc earns its place. More would settle it:";
            return Some((text, Some(Remedy::MoreCases)));
        }
        (Action::AddCases, _) => {
            let text = "The removal is too unsure to act on, so the profile holds the skill. More cases would settle it:";
            return Some((text, Some(Remedy::MoreCases)));
        }

        (Action::FixCases, Reason::Invalid) => {
            "The skill or its cases cannot be read. Fix that, and run again."
        }
        (Action::FixCases, Reason::NoChecks) => {
            "Without checks only loading is measured. Add `expect:` to the should-trigger cases."
        }
        (Action::FixCases, _) if has(Doubt::Checks) && row.detail.is_some() && row.errors == 0 => {
            "A check could not be made, so the profile holds the skill. Change it to one that can, or drop it."
        }
        (Action::FixCases, _) if has(Doubt::Checks) => {
            "The review found good work that the checks failed, so the profile holds the skill. Read the answers \
             on the run's page, and fix the checks."
        }
        (Action::FixCases, _) => {
            "The checks fail on both sides. Read the answers on the run's page, and fix the cases."
        }

        (Action::Equip, _) => {
            "The trials lacked something that the skill needs. Supply it in the cases (`tools:`, `user:`, `files:`, \
             `requires:`), pass `--allow-network`, or install it and pass `--fresh`."
        }

        (Action::Rerun, _) if row.held == Some(Hold::Edited) => {
            "The skill has been edited since this verdict, so the profile holds it. Run it again."
        }
        (Action::Rerun, _) if row.held == Some(Hold::CasesChanged) => {
            "The cases behind this verdict have been changed or rejected, so the profile holds the skill. Run it again."
        }
        (Action::Rerun, _) if row.held == Some(Hold::OtherSetup) => {
            "This verdict is from another effort or endpoint than the newest run's, so the profile holds the skill. \
             Run it again."
        }
        (Action::Rerun, reason)
            if reason == Reason::Limits || has(Doubt::Errors) && row.errors == 0 =>
        {
            "Too many trials ran out of turns or tokens. Run again with a higher `--max-turns` or `--max-tokens`."
        }
        (Action::Rerun, Reason::Errors) => {
            "The trials ended in errors. Run again, which repeats only what failed."
        }
        (Action::Rerun, Reason::Budget) => {
            "The run stopped first. Run again, with a higher limit if one was met; finished trials are cached."
        }
        (Action::Rerun, _) if row.helps && row.name_only => {
            "The skill helps, but its description was left out of the list, so tuning cannot help. The profile holds \
             it. Make room in the list or, in Codex, set `omit_skill_descriptions = false`, and run again."
        }
        (Action::Rerun, _) if has(Doubt::Unreviewed) => {
            "The removal was not reviewed, so the profile holds the skill. Run again, with another `--judge` if the \
             review was unreadable."
        }
        (Action::Rerun, _) => {
            "Some trials are missing, so the profile holds the skill. Run again to finish them."
        }

        (Action::None, _) if row.pinned => "The skill is pinned, so the profile holds it.",
        (Action::None, _) if row.required => {
            "Something that stays needs it, such as a skill or a hook, so the profile holds it."
        }
        (Action::None, _) if row.held == Some(Hold::Uncovered) => {
            "The skill that took its requests goes, and one of the two is needed, so the profile holds this one."
        }
        (Action::None, _) if row.held == Some(Hold::OtherModel) => {
            "A model that this one was run with needs the skill, or has no sure verdict on it, so the profile holds it."
        }
        (Action::None, _) if row.held == Some(Hold::PluginStays) => {
            "The skill is not needed, but its plugin stays on. Denying it would save nothing, so the profile holds it."
        }
        (Action::None, _) if row.archived => "The skill is in the archive. Leave it there.",
        (Action::None, Reason::Harmful) => {
            "Answers are worse with the skill, so rewrite it. It adds nothing to a turn, so the profile holds it unless \
             you pass `--strict`."
        }
        (Action::None, _) => {
            "The skill adds nothing to a turn, so there is nothing to save, and the profile holds it."
        }
    };
    Some((text, None))
}

/// What limits the verdict, unless its next step says so already.
fn caveats(row: &SkillVerdict) -> Vec<Point<'_>> {
    let mut caveats = Vec::new();
    let mut add = |label, text, remedy| caveats.push(Point::step(row, label, text, remedy));
    if row.lacks_confidence() && !matches!(row.action, Action::AddCases | Action::None) {
        let text = "Other requests may give another verdict. More cases raise the confidence:";
        add("low confidence", text, Some(Remedy::MoreCases));
    }
    if row.is_unsure() && !row.firm {
        for &doubt in &row.doubts {
            add("not firm", doubt_text(doubt), None);
        }
    }
    if row.name_only && !(row.helps && row.action == Action::Rerun) {
        let text =
            "The description was left out of the list, as by Codex or when the list is full.";
        add("name only", text, None);
    }
    if row.unread_drafts {
        let text = "The verdict rests on unread drafts: a model wrote cases that nobody has approved. Read them:";
        add("drafts", text, Some(Remedy::ReadDrafts));
    }
    caveats
}

fn doubt_text(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::Cap => "The rounds ran out before the lift was clear.",
        Doubt::CutShort => "The run was cut short.",
        Doubt::OneCheck => "The verdict rests on one check alone.",
        Doubt::NoMustNot => "No must-not request was tried.",
        Doubt::FewCases => "There are fewer than two should-trigger cases with checks.",
        Doubt::FewMisfires => "The skill misfired too seldom to be sure.",
        Doubt::Errors => "Trials that errored or were cut could flip the verdict.",
        Doubt::Checks => "The checks may be at fault, and not the skill.",
        Doubt::Cost => {
            "Its trials cost a third less, so more cases may show that it is worth keeping."
        }
        Doubt::Unreviewed => "The review failed, was unreadable, or could not be afforded.",
    }
}

fn remarks(row: &SkillVerdict) -> Vec<Point<'_>> {
    let mut remarks = Vec::new();
    let why = row.review.as_ref().map(|review| &review.why);
    if let Some(why) = why {
        remarks.push(Point::remark(row, "review", one_line(why)));
    }
    if let Some(detail) = &row.detail
        && Some(detail) != why
    {
        let label = match row.reason {
            Reason::Errors => "last error",
            Reason::CannotRun => "lacked",
            _ => "detail",
        };
        let first_line = detail.lines().next().unwrap_or_default();
        remarks.push(Point::remark(row, label, clip(first_line, REMARK_CHARS)));
    }
    for (other, &times) in &row.taken_by {
        let text = format!("`{other}` took its requests {}.", count(times, "time"));
        remarks.push(Point::remark(row, "overlap", text));
    }
    remarks
}
