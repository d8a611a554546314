//! How often the real rule is wrong, and how many trials it spends, on published and invented skills.

// The rule is a pure function of records, so it is compiled in rather than made public.
#[expect(
    dead_code,
    unused_imports,
    reason = "only the rule's own types are needed"
)]
#[path = "../src/base"]
mod base {
    pub mod record;
}
#[expect(
    dead_code,
    unused_imports,
    reason = "scheduling is not measured, and the unit tests are not run"
)]
#[path = "../src/eval/verdict/mod.rs"]
mod verdict;

use std::collections::BTreeSet;

use base::record::{RunKind, Verdict};
use verdict::simulation::{self, Accuracy, Play, SimulatedSkill, mean, percent, share};

const PLAYS: usize = 2000;
const PUBLISHED_PLAYS: usize = 1000;
const COLUMNS: &str = "wrong | trials | sure | wrong when sure | interval covers |";

/// The most that may be wrong, the most trials, and the least that must be sure.
struct Target(f64, f64, f64);

fn figures(of: &Accuracy) -> String {
    let (wrong, trials, sure) = (of.wrong(), of.trials(), of.sure());
    format!(
        "{wrong:.1}% | {trials:.1} | {sure:.0}% | {:.1}% | {:.0}% |",
        of.wrong_if_sure(),
        of.covers()
    )
}

/// Each table prints itself, and says whether it met its targets.
fn published(skills: &[SimulatedSkill]) -> bool {
    println!(
        "| cases | {COLUMNS} wrong, with one source left out |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let sources: BTreeSet<_> = skills.iter().map(|skill| &skill.source).collect();
    let rows = [
        (2, false, Target(10.0, 18.0, 30.0)),
        (6, false, Target(3.5, 20.0, 55.0)),
        (12, false, Target(1.5, 21.0, 70.0)),
        (2, true, Target(3.0, 26.0, 0.0)),
    ];
    let met = rows.map(|(cases, drafts, Target(wrong, trials, sure))| {
        let each = simulation::replay(skills, cases, drafts, PUBLISHED_PLAYS);
        let without = |source: &&String| {
            let others = skills
                .iter()
                .zip(&each)
                .filter(|(skill, _)| skill.source != **source);
            others
                .map(|(_, accuracy)| *accuracy)
                .sum::<Accuracy>()
                .wrong()
        };
        let (low, high) = sources
            .iter()
            .map(without)
            .fold((100.0, 0.0), |(low, high), it| (it.min(low), it.max(high)));
        let all: Accuracy = each.iter().copied().sum();
        println!(
            "| {cases}{} | {} {low:.1} to {high:.1}% |",
            if drafts { ", and drafts" } else { "" },
            figures(&all)
        );
        let is_honest = (88.0..=96.0).contains(&all.covers()) && all.wrong_if_sure() <= 4.0;
        all.wrong() <= wrong
            && all.trials() <= trials
            && all.sure() >= sure
            && (is_honest || drafts)
    });
    !met.contains(&false)
}

fn invented() -> bool {
    println!("\n| scenario | {COLUMNS}\n|---|--:|--:|--:|--:|--:|");
    let scenarios = simulation::scenarios(PLAYS);
    scenarios
        .iter()
        .for_each(|(name, accuracy)| println!("| {name} | {}", figures(accuracy)));
    let all: Accuracy = scenarios.into_iter().map(|(_, accuracy)| accuracy).sum();
    println!("| **all** | {}", figures(&all));
    all.wrong() <= 8.0 && all.trials() <= 24.0
}

fn gate() -> bool {
    println!("\n| pass rate | misfire rate | worse | better | trials |\n|---|---|--:|--:|--:|");
    let edits = [
        ([0.7, 0.7], [0.05, 0.05]),
        ([0.9, 0.4], [0.05, 0.05]),
        ([0.5, 0.5], [0.3, 0.3]),
        ([0.9, 0.7], [0.0, 0.0]),
        ([0.9, 0.9], [0.0, 0.5]),
    ];
    let [unchanged, dropped, ..] = edits.map(|(passes, misfires)| {
        let plays = simulation::edits(passes, misfires, PLAYS);
        let [passes, misfires] = [passes, misfires]
            .map(|[old, new]| format!("{:.0}% to {:.0}%", old * 100.0, new * 100.0));
        let (worse, better) = (
            share(&plays, Verdict::Worse),
            share(&plays, Verdict::Better),
        );
        let trials = mean(plays.iter().map(|play| play.trials() as f64));
        println!("| {passes} | {misfires} | {worse:.1}% | {better:.1}% | {trials:.1} |");
        worse
    });
    unchanged <= 3.0 && dropped >= 85.0
}

fn misfires() {
    println!(
        "\n| an essential skill misfires | kept | removed, not firm | removed, firm |\n|---|--:|--:|--:|"
    );
    for chance in [0.02, 0.05, 0.2] {
        let skill = SimulatedSkill {
            misfires: [0.0, chance],
            ..SimulatedSkill::simple(0.05, 0.95, 2)
        };
        let mut luck = fastrand::Rng::with_seed(1);
        let plays: Vec<Play> = (0..PLAYS)
            .map(|_| skill.play(RunKind::KeepOrRemove, &mut luck))
            .collect();
        let [unsure, firm] = [false, true].map(|firm| {
            percent(
                plays
                    .iter()
                    .filter(|play| play.row.verdict == Verdict::Remove && play.row.firm == firm)
                    .count(),
                PLAYS,
            )
        });
        println!(
            "| {:.0}% | {:.1}% | {unsure:.1}% | {firm:.1}% |",
            chance * 100.0,
            share(&plays, Verdict::Keep)
        );
    }
}

fn main() {
    let skills = SimulatedSkill::published()
        .expect("the published outcomes are absent; SKILLSIFT_OUTCOMES can name a file");
    let met = [
        ("published outcomes", published(&skills)),
        ("scenarios", invented()),
        ("gate", gate()),
    ];
    misfires();
    met.iter()
        .for_each(|(name, met)| assert!(met, "the rule misses its targets on the {name}"));
}
