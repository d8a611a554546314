//! `skillsift grade`: a model's score for how well each skill is written.

use anyhow::Result;
use serde::Serialize;

use super::common::{ResultsFlag, SkillsFlag};
use super::paid::{self, ModelFlags};
use super::{Exit, out};
use crate::base::config::Settings;
use crate::base::record::{SkillVerdict, Spent};
use crate::eval::results::VerdictIndex;
use crate::report::grid::Grid;
use crate::upkeep::grade::{AXES, Grade, GradedFiles, POINTS};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skillsift grade --model anthropic/claude-opus-5-5 --budget 2
  skillsift grade ticket-ids --model ollama/qwen3")]
pub struct GradeArgs {
    /// The skills to grade; named ones are shown with their evidence [default: all]
    #[arg(value_name = "SKILL")]
    names: Vec<String>,
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    results: ResultsFlag,
    #[command(flatten)]
    paid: ModelFlags,
}

#[derive(Serialize)]
struct GradeJson<'a> {
    model: String,
    skills: Vec<GradeRow<'a>>,
    spent: Spent,
}

#[derive(Serialize)]
struct GradeRow<'a> {
    skill: &'a str,
    /// `None` beside an `error`.
    grade: Option<Grade>,
    error: Option<String>,
    measured: Option<MeasuredVerdict<'a>>,
}

/// The skill's latest verdict.
#[derive(Serialize)]
struct MeasuredVerdict<'a> {
    model: &'a str,
    #[serde(flatten)]
    row: &'a SkillVerdict,
}

pub fn run(args: GradeArgs, settings: &Settings) -> Result<Exit> {
    let library = args.skills.library(settings)?;
    library.require_any()?;
    let mut bundles = Vec::new();
    for skill in library.select(&args.names)? {
        match skill.bundle() {
            Ok(bundle) => bundles.push(bundle),
            Err(problem) => out::warn(problem),
        }
    }
    anyhow::ensure!(!bundles.is_empty(), "no skill is left to grade");
    let verdicts = VerdictIndex::read(&args.results.dir(settings)?, out::warn);

    let terms = args.paid.resolve(settings)?;
    let papers: Vec<_> = bundles.iter().map(GradedFiles::of).collect();
    let questions: Vec<_> = papers.iter().map(GradedFiles::question).collect();
    let Some(asker) = terms.asker(settings, &questions)? else {
        return Ok(Exit::Done);
    };
    let grades = paid::block_on(asker.ask_all(&questions, |at, reply| papers[at].read(reply)))?;
    terms.note_spent();
    let exit = paid::failures(bundles.iter().map(|bundle| &*bundle.skill.id).zip(&grades))?;

    let measured = |id| {
        verdicts.get(id).map(|latest| MeasuredVerdict {
            model: &latest.run.summary.model,
            row: latest.row,
        })
    };
    let rows = bundles.iter().zip(grades).map(|(bundle, grade)| GradeRow {
        skill: &bundle.skill.id,
        error: grade.as_ref().err().map(ToString::to_string),
        grade: grade.ok(),
        measured: measured(&bundle.skill.id),
    });
    let rows: Vec<_> = rows.collect();
    if settings.json {
        out::json(&GradeJson {
            model: terms.model()?.to_string(),
            skills: rows,
            spent: terms.wallet.spent(),
        })?;
    } else {
        print(&rows, !args.names.is_empty() || rows.len() == 1);
    }
    Ok(exit)
}

fn print(rows: &[GradeRow], evidence: bool) {
    let most = POINTS as usize * AXES.len();
    let axes = AXES.iter().map(|axis| format!(">{}", axis.heading));
    let headings: Vec<_> = ["SKILL".to_owned()]
        .into_iter()
        .chain(axes)
        .chain([format!(">/{most}"), "VERDICT".into()])
        .collect();
    let mut grid = Grid::new(&headings.iter().map(String::as_str).collect::<Vec<_>>());
    for row in rows {
        let scores = match &row.grade {
            Some(grade) => grade
                .axes
                .iter()
                .map(|mark| mark.score)
                .chain([grade.total])
                .map(|n| n.to_string())
                .collect(),
            None => vec!["-".to_owned(); AXES.len() + 1],
        };
        let verdict = match &row.measured {
            Some(measured) => measured.row.marked(),
            None => "not run".to_owned(),
        };
        grid.row(
            [row.skill.to_owned()]
                .into_iter()
                .chain(scores)
                .chain([verdict]),
        );
    }
    out::print(grid);
    for (skill, grade) in rows
        .iter()
        .filter_map(|row| Some((row.skill, row.grade.as_ref()?)))
    {
        out::print(format!("\n{skill}"));
        if evidence {
            for mark in &grade.axes {
                out::say(format!("  {} {}: {}", mark.axis, mark.score, mark.why));
                if let Some(quote) = &mark.quote {
                    out::say(format!("    \"{quote}\""));
                }
            }
        }
        out::say(format!("  Best fix: {}", grade.fix));
    }
    let axes = AXES.map(|axis| axis.name).join(", ");
    out::say(format!(
        "\nThe axes, {POINTS} points each: {axes}. A grade is one model's opinion of the text. Only the verdict, from \
         `skillsift run`, says whether a skill helps."
    ));
}
