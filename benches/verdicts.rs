//! How often the real rule is wrong, and how many trials it spends, on published and invented skills.

mod rule;

use std::collections::BTreeSet;

use base::record::{Comparison, Doubt, Reason, Verdict};
use rule::{base, verdict};
use verdict::simulation::scenarios::{self, Scenario};
use verdict::simulation::{Accuracy, SimulatedSkill, mean, share};

const PLAYS: usize = 2000;
const PUBLISHED_PLAYS: usize = 1000;
/// An idle edit is seldom called worse, so it takes more plays to say how seldom.
const EDIT_PLAYS: usize = 5000;
const COLUMNS: &str = "wrong | trials | sure | wrong when sure | interval covers |";

/// One way to play the published skills, and what the rule must achieve on it.
struct Target {
    cases: usize,
    drafts: bool,
    most_wrong: f64,
    most_trials: f64,
    least_sure: f64,
}

impl Target {
    const ALL: [Self; 4] = [
        Self {
            cases: 2,
            drafts: false,
            most_wrong: 10.0,
            most_trials: 18.0,
            least_sure: 30.0,
        },
        Self {
            cases: 6,
            drafts: false,
            most_wrong: 3.5,
            most_trials: 20.0,
            least_sure: 55.0,
        },
        Self {
            cases: 12,
            drafts: false,
            most_wrong: 1.5,
            most_trials: 21.0,
            least_sure: 70.0,
        },
        Self {
            cases: 2,
            drafts: true,
            most_wrong: 3.0,
            most_trials: 26.0,
            least_sure: 0.0,
        },
    ];

    fn is_met_by(&self, accuracy: &Accuracy) -> bool {
        let is_honest =
            (88.0..=96.0).contains(&accuracy.covers()) && accuracy.wrong_if_sure() <= 4.0;
        accuracy.wrong() <= self.most_wrong
            && accuracy.trials() <= self.most_trials
            && accuracy.sure() >= self.least_sure
            && (is_honest || self.drafts)
    }
}

fn figures(of: &Accuracy) -> String {
    format!(
        "{:.1}% | {:.1} | {:.0}% | {:.1}% | {:.0}% |",
        of.wrong(),
        of.trials(),
        of.sure(),
        of.wrong_if_sure(),
        of.covers()
    )
}

/// Each table prints itself, and says whether it met its targets.
fn published(skills: &[SimulatedSkill]) -> bool {
    println!(
        "| cases | {COLUMNS} wrong, with one source left out |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let mut is_met = true;
    for target in Target::ALL {
        let each = Accuracy::of_published(skills, target.cases, target.drafts, PUBLISHED_PLAYS);
        let all: Accuracy = each.iter().copied().sum();
        let drafts = if target.drafts { ", and drafts" } else { "" };
        let range = wrong_without_each_source(skills, &each);
        println!("| {}{drafts} | {} {range} |", target.cases, figures(&all));
        is_met &= target.is_met_by(&all);
    }
    is_met
}

/// The least and the most that is wrong, as each source is left out of the count.
fn wrong_without_each_source(skills: &[SimulatedSkill], each: &[Accuracy]) -> String {
    let sources: BTreeSet<_> = skills.iter().map(|skill| &skill.source).collect();
    let mut least = f64::INFINITY;
    let mut most = 0.0_f64;
    for source in sources {
        let others = skills
            .iter()
            .zip(each)
            .filter(|(skill, _)| skill.source != *source);
        let rest: Accuracy = others.map(|(_, accuracy)| *accuracy).sum();
        least = least.min(rest.wrong());
        most = most.max(rest.wrong());
    }
    format!("{least:.1} to {most:.1}%")
}

fn invented() -> bool {
    println!("\n| scenario | {COLUMNS}\n|---|--:|--:|--:|--:|--:|");
    let mut each = Vec::new();
    for scenario in scenarios::skills() {
        let accuracy = Accuracy::of_invented(&scenario.skill, PLAYS);
        println!("| {} | {}", scenario.name, figures(&accuracy));
        each.push(accuracy);
    }
    let all: Accuracy = each.into_iter().sum();
    println!("| **all** | {}", figures(&all));
    let linked = Accuracy::of_invented(&scenarios::useless_with_linked_checks(), PLAYS);
    all.wrong() <= 8.0 && all.trials() <= 24.0 && linked.wrong_if_sure() <= 8.0
}

fn gate() -> bool {
    println!("\n| edit | worse | better | same, with no loss | trials |\n|---|--:|--:|--:|--:|");
    let mut is_met = true;
    for idle in scenarios::idle_edits() {
        is_met &= play_edit("idle: ", &idle) <= 3.0;
    }
    for breaking in scenarios::breaking_edits() {
        is_met &= play_edit("", &breaking) >= 80.0;
    }
    is_met &= play_edit("", &scenarios::large_drop()) >= 85.0;
    for other in scenarios::other_edits() {
        play_edit("", &other);
    }
    is_met
}

/// Prints its row, and gives the percentage that were called worse.
fn play_edit(prefix: &str, edit: &Scenario) -> f64 {
    let plays = edit.skill.plays(Comparison::Edit, EDIT_PLAYS);
    let worse = share(&plays, |row| row.verdict == Verdict::Worse);
    let better = share(&plays, |row| row.verdict == Verdict::Better);
    let no_loss = share(&plays, |row| row.verdict == Verdict::Same && row.no_loss);
    let trials = mean(plays.iter().map(|play| play.trials() as f64));
    println!(
        "| {prefix}{} | {worse:.1}% | {better:.1}% | {no_loss:.1}% | {trials:.1} |",
        edit.name
    );
    worse
}

fn misfires() {
    println!(
        "\n| an essential skill misfires | kept | removed, not firm | removed, firm |\n|---|--:|--:|--:|"
    );
    for chance in [0.02, 0.05, 0.2] {
        let skill = SimulatedSkill::simple(0.05, 0.95, 2).misfiring(0.0, chance);
        let plays = skill.plays(Comparison::Keep, PLAYS);
        let kept = share(&plays, |row| row.verdict == Verdict::Keep);
        let unsure = share(&plays, |row| row.verdict == Verdict::Remove && !row.firm);
        let firm = share(&plays, |row| row.verdict == Verdict::Remove && row.firm);
        println!(
            "| {:.0}% | {kept:.1}% | {unsure:.1}% | {firm:.1}% |",
            chance * 100.0
        );
    }
}

fn costs() {
    println!(
        "\n| cost with the skill | cases | `cheaper` | held for its cost |\n|---|--:|--:|--:|"
    );
    for ratio in [1.0, 0.5, 0.25] {
        for cases in [2, 6] {
            let skill = SimulatedSkill::simple(0.95, 0.95, cases).costing(ratio);
            let plays = skill.plays(Comparison::Keep, PLAYS);
            let cheaper = share(&plays, |row| row.reason == Reason::Cheaper);
            let held = share(&plays, |row| row.doubts.contains(&Doubt::Cost));
            println!(
                "| {:.0}% | {cases} | {cheaper:.1}% | {held:.1}% |",
                ratio * 100.0
            );
        }
    }
}

fn main() {
    let skills = SimulatedSkill::published()
        .expect("the published outcomes are absent; SKILLSIFT_OUTCOMES can name a file");
    let is_right_on_published = published(&skills);
    let is_right_on_invented = invented();
    misfires();
    costs();
    let gate_holds = gate();
    assert!(
        is_right_on_published,
        "the rule misses its targets on published outcomes"
    );
    assert!(
        is_right_on_invented,
        "the rule misses its targets on invented skills"
    );
    assert!(gate_holds, "the rule misses its targets on edits");
}
