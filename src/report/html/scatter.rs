//! Lays out the plot of lift against characters per turn. Places are percentages of the plot.

use std::collections::BTreeSet;

use unicode_width::UnicodeWidthStr;

use crate::base::record::Verdict;
use crate::base::text::clip;
use crate::report::figures::{grouped, points};
use crate::report::row::VerdictRow;

/// In pixels, as page.css draws it: its height, and the least width of its two layouts.
const HEIGHT: f64 = 280.0;
const WIDTHS: [(&str, f64); 2] = [("wide", 540.0), ("narrow", 240.0)];
const LETTER: f64 = 6.8;

/// Marks that are nearer than this would cover each other, so their skills share one.
const MARK: f64 = 16.0;

pub struct Scatter<'a> {
    /// Those of both layouts.
    pub dots: Vec<Dot<'a>>,
    pub across: Vec<Tick>,
    pub up: Vec<Tick>,
    pub labels: Vec<PlotLabel>,
}

pub struct Dot<'a> {
    pub layout: &'static str,
    /// One skill, or all that lie on this spot.
    pub rows: Vec<VerdictRow<'a>>,
    pub x: f64,
    pub y: f64,
}

pub struct Tick {
    pub at: f64,
    pub text: String,
}

pub struct PlotLabel {
    pub layout: &'static str,
    pub text: String,
    pub x: f64,
    pub y: f64,
    /// From the dot to the label's middle, in pixels.
    pub offset: (f64, f64),
}

/// A middle and a size, in pixels.
type PlotArea = [f64; 4];

impl<'a> Scatter<'a> {
    /// `None` if no lift was measured.
    pub fn of(rows: &[VerdictRow<'a>]) -> Option<Self> {
        let measured: Vec<_> = rows
            .iter()
            .filter_map(|row| Some((*row, row.of.lift?.clamp(-1.0, 1.0))))
            .collect();
        let heaviest = measured
            .iter()
            .map(|(row, _)| row.of.chars_per_turn)
            .max()?
            .max(10);
        let step = round_step(heaviest);
        let right = (heaviest / step + 1) * step;
        let lowest = measured
            .iter()
            .map(|(_, lift)| (lift * 4.0).floor() as i32)
            .fold(-1, i32::min);
        let x = |chars: usize| 100.0 * chars as f64 / right as f64;
        let y = |lift: f64| 100.0 * (1.0 - lift) / (1.0 - f64::from(lowest) / 4.0);
        let mut all_dots = Vec::new();
        let mut all_labels = Vec::new();
        for (layout, width) in WIDTHS {
            let mut dots = Vec::<Dot>::new();
            for &(row, lift) in &measured {
                let x = x(row.of.chars_per_turn);
                let y = y(lift);
                let apart =
                    |dot: &Dot| ((dot.x - x) * width / 100.0).hypot((dot.y - y) * HEIGHT / 100.0);
                match dots.iter_mut().find(|dot| apart(dot) < MARK) {
                    Some(dot) => dot.rows.push(row),
                    None => dots.push(Dot {
                        layout,
                        rows: vec![row],
                        x,
                        y,
                    }),
                }
            }
            all_labels.extend(labels(&dots, width));
            all_dots.extend(dots);
        }
        let lifts = (lowest..=4).map(|quarter| f64::from(quarter) / 4.0);
        Some(Self {
            across: (0..=right)
                .step_by(step)
                .map(|chars| Tick {
                    at: x(chars),
                    text: grouped(chars),
                })
                .collect(),
            up: lifts
                .map(|lift| Tick {
                    at: y(lift),
                    text: points(Some(lift)),
                })
                .collect(),
            labels: all_labels,
            dots: all_dots,
        })
    }

    pub fn verdicts(&self) -> BTreeSet<Verdict> {
        self.dots
            .iter()
            .flat_map(|dot| &dot.rows)
            .map(|row| row.of.verdict)
            .collect()
    }
}

impl Dot<'_> {
    /// The verdict that its skills share, which gives it its colour.
    pub fn tone(&self) -> Verdict {
        let first = self.rows[0].of.verdict;
        if self.rows.iter().all(|row| row.of.verdict == first) {
            first
        } else {
            Verdict::Unmeasured
        }
    }
}

/// 1, 2 or 5 times a power of ten, which divides `largest` into at most five parts.
fn round_step(largest: usize) -> usize {
    let power = 10_usize.pow((largest / 5).max(1).ilog10());
    [1, 2, 5]
        .map(|times| times * power)
        .into_iter()
        .find(|step| largest / step < 5)
        .unwrap_or(10 * power)
}

/// Names each lone skill that has room beside it, the heaviest first. The others have a tooltip.
fn labels(dots: &[Dot], width: f64) -> Vec<PlotLabel> {
    let middle = |dot: &Dot| (dot.x * width / 100.0, dot.y * HEIGHT / 100.0);
    let mut taken: Vec<PlotArea> = dots
        .iter()
        .map(middle)
        .map(|(x, y)| [x, y, MARK, MARK])
        .collect();
    let overlap = |a: &PlotArea, b: &PlotArea| {
        2.0 * (a[0] - b[0]).abs() < a[2] + b[2] && 2.0 * (a[1] - b[1]).abs() < a[3] + b[3]
    };
    let mut order: Vec<&Dot> = dots.iter().filter(|dot| dot.rows.len() == 1).collect();
    order.sort_by(|a, b| b.x.total_cmp(&a.x));
    let place = |dot: &Dot| {
        let text = clip(&dot.rows[0].of.skill, 24);
        let long = text.width() as f64 * LETTER;
        let (x, y) = middle(dot);
        let aside = long / 2.0 + 9.0;
        let askew = long / 2.0 - 4.0;
        let area = |(dx, dy): (f64, f64)| [x + dx, y + dy, long, 14.0];
        let free = |area: PlotArea| {
            (long / 2.0..=width - long / 2.0).contains(&area[0])
                && !taken.iter().any(|other| overlap(&area, other))
        };
        let around = [
            (aside, 0.0),
            (-aside, 0.0),
            (0.0, -15.0),
            (0.0, 15.0),
            (askew, -15.0),
            (-askew, -15.0),
            (askew, 15.0),
            (-askew, 15.0),
        ];
        let offset = around.into_iter().find(|offset| free(area(*offset)))?;
        taken.push(area(offset));
        Some(PlotLabel {
            layout: dot.layout,
            text,
            x: dot.x,
            y: dot.y,
            offset,
        })
    };
    order.into_iter().filter_map(place).collect()
}
