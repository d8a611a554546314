//! Lays out the plot of lift against characters per turn. Places are percentages of the plot.

use std::collections::{BTreeMap, BTreeSet};

use unicode_width::UnicodeWidthStr;

use crate::base::record::Verdict;
use crate::base::text::clip;
use crate::report::figures::{grouped, points};
use crate::report::row::VerdictRow;

// These sizes are in pixels, as page.css draws them.
const HEIGHT: f64 = 280.0;
const LETTER_WIDTH: f64 = 7.0;
const LABEL_HEIGHT: f64 = 14.0;
/// Dots that are nearer than this would cover each other, so their skills share one.
const DOT_SIZE: f64 = 18.0;
/// No other dot may be this near to a label, which is twice as far as its own.
const CLEARANCE: f64 = DOT_SIZE;

const LABEL_CHARS: usize = 24;

const LAYOUTS: [PlotLayout; 2] = [
    PlotLayout {
        name: "wide",
        least_width: 500.0,
    },
    PlotLayout {
        name: "narrow",
        least_width: 230.0,
    },
];

/// The screen's width decides which one is shown.
#[derive(Clone, Copy)]
pub struct PlotLayout {
    pub name: &'static str,
    least_width: f64,
}

pub struct Scatter<'a> {
    /// Those of both layouts, each from left to right, which is the order that Tab takes.
    pub dots: Vec<Dot<'a>>,
    pub across: Vec<Tick>,
    pub up: Vec<Tick>,
}

pub struct Tick {
    pub at: f64,
    pub text: String,
}

impl<'a> Scatter<'a> {
    /// `None` if no lift was measured.
    pub fn of(rows: &[VerdictRow<'a>]) -> Option<Self> {
        let mut measured = rows.to_vec();
        measured.retain(|row| row.of.lift.is_some());
        let axes = PlotAxes::around(&measured)?;
        let mut dots = Vec::new();
        for layout in LAYOUTS {
            dots.extend(lay_out(&measured, &axes, layout));
        }
        Some(Self {
            dots,
            across: axes.ticks_across(),
            up: axes.ticks_up(),
        })
    }

    pub fn verdicts(&self) -> BTreeSet<Verdict> {
        let rows = self.dots.iter().flat_map(|dot| &dot.rows);
        rows.map(|row| row.of.verdict).collect()
    }

    pub fn has_a_mixed_dot(&self) -> bool {
        self.dots.iter().any(Dot::is_mixed)
    }
}

struct PlotAxes {
    chars_step: usize,
    most_chars: usize,
    /// The lift at the bottom, in quarters. The top is always a lift of 1.
    lowest_quarter: i32,
}

impl PlotAxes {
    fn around(rows: &[VerdictRow]) -> Option<Self> {
        let heaviest = rows.iter().map(|row| row.of.chars_per_turn).max()?.max(10);
        let chars_step = round_step(heaviest);
        let quarters = rows.iter().map(|row| (lift_of(row) * 4.0).floor() as i32);
        Some(Self {
            chars_step,
            most_chars: (heaviest / chars_step + 1) * chars_step,
            lowest_quarter: quarters.fold(-1, i32::min),
        })
    }

    fn x(&self, chars: usize) -> f64 {
        100.0 * chars as f64 / self.most_chars as f64
    }

    fn y(&self, lift: f64) -> f64 {
        100.0 * (1.0 - lift) / (1.0 - f64::from(self.lowest_quarter) / 4.0)
    }

    fn ticks_across(&self) -> Vec<Tick> {
        let steps = (0..=self.most_chars).step_by(self.chars_step);
        let tick = |chars| Tick {
            at: self.x(chars),
            text: grouped(chars),
        };
        steps.map(tick).collect()
    }

    fn ticks_up(&self) -> Vec<Tick> {
        let lifts = (self.lowest_quarter..=4).map(|quarter| f64::from(quarter) / 4.0);
        let tick = |lift| Tick {
            at: self.y(lift),
            text: points(Some(lift)),
        };
        lifts.map(tick).collect()
    }
}

fn lift_of(row: &VerdictRow) -> f64 {
    row.of.lift.unwrap_or_default().clamp(-1.0, 1.0)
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

pub struct Dot<'a> {
    pub layout: PlotLayout,
    /// One skill, or all that lie on this spot.
    pub rows: Vec<VerdictRow<'a>>,
    x: f64,
    y: f64,
    /// `None` where there is no room for its name.
    label: Option<LabelSide>,
}

impl Dot<'_> {
    /// The class that gives it its colour.
    pub fn tone(&self) -> String {
        if self.is_mixed() {
            "varied".to_owned()
        } else {
            self.rows[0].of.verdict.to_string()
        }
    }

    pub fn position(&self) -> String {
        format!("left:{:.1}%;top:{:.1}%", self.x, self.y)
    }

    pub fn name(&self) -> String {
        clip(&self.rows[0].of.skill, LABEL_CHARS)
    }

    /// A name without room shows only on hover or focus, towards the middle of the plot.
    pub fn label_class(&self) -> &'static str {
        match self.label {
            Some(LabelSide::Right) => "right",
            Some(LabelSide::Left) => "left",
            Some(LabelSide::Above) => "above",
            Some(LabelSide::Below) => "below",
            None if self.x < 50.0 => "right on-demand",
            None => "left on-demand",
        }
    }

    /// Such as "5 skills: 2 keep, 3 remove".
    pub fn tally(&self) -> String {
        let mut counts = BTreeMap::<Verdict, usize>::new();
        for row in &self.rows {
            *counts.entry(row.of.verdict).or_default() += 1;
        }
        let parts: Vec<_> = counts
            .iter()
            .map(|(verdict, skills)| format!("{skills} {verdict}"))
            .collect();
        format!("{} skills: {}", self.rows.len(), parts.join(", "))
    }

    fn is_mixed(&self) -> bool {
        let first = self.rows[0].of.verdict;
        self.rows.iter().any(|row| row.of.verdict != first)
    }

    fn middle(&self) -> PlotArea {
        PlotArea {
            x: self.x * self.layout.least_width / 100.0,
            y: self.y * HEIGHT / 100.0,
            width: 0.0,
            height: 0.0,
        }
    }

    fn label_area(&self, side: LabelSide) -> PlotArea {
        let mut area = PlotArea {
            width: self.name().width() as f64 * LETTER_WIDTH,
            height: LABEL_HEIGHT,
            ..self.middle()
        };
        match side {
            LabelSide::Right => area.x += (DOT_SIZE + area.width) / 2.0,
            LabelSide::Left => area.x -= (DOT_SIZE + area.width) / 2.0,
            LabelSide::Above => area.y -= (DOT_SIZE + area.height) / 2.0,
            LabelSide::Below => area.y += (DOT_SIZE + area.height) / 2.0,
        }
        area
    }
}

#[derive(Clone, Copy)]
enum LabelSide {
    Right,
    Left,
    Above,
    Below,
}

/// A middle and a size, in pixels.
#[derive(Clone, Copy)]
struct PlotArea {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

impl PlotArea {
    /// Between their nearest edges, and zero if they overlap.
    fn distance_to(self, other: Self) -> f64 {
        let across = (self.x - other.x).abs() - (self.width + other.width) / 2.0;
        let down = (self.y - other.y).abs() - (self.height + other.height) / 2.0;
        across.max(0.0).hypot(down.max(0.0))
    }

    /// There is room above the plot, but the ticks are below it and to its left.
    fn fits(self, layout: PlotLayout) -> bool {
        self.x - self.width / 2.0 >= 0.0
            && self.x + self.width / 2.0 <= layout.least_width
            && self.y + self.height / 2.0 <= HEIGHT + LABEL_HEIGHT / 2.0
    }
}

fn lay_out<'a>(rows: &[VerdictRow<'a>], axes: &PlotAxes, layout: PlotLayout) -> Vec<Dot<'a>> {
    let mut dots = Vec::<Dot>::new();
    for row in rows {
        let own = Dot {
            layout,
            rows: vec![*row],
            x: axes.x(row.of.chars_per_turn),
            y: axes.y(lift_of(row)),
            label: None,
        };
        let covered = dots
            .iter_mut()
            .find(|dot| dot.middle().distance_to(own.middle()) < DOT_SIZE);
        match covered {
            Some(dot) => dot.rows.push(*row),
            None => dots.push(own),
        }
    }
    dots.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    place_labels(&mut dots);
    dots
}

/// Names each lone skill whose name could not be taken for another dot's, the heaviest first.
fn place_labels(dots: &mut [Dot]) {
    use LabelSide::{Above, Below, Left, Right};

    let middles: Vec<PlotArea> = dots.iter().map(Dot::middle).collect();
    let mut labels = Vec::<PlotArea>::new();
    for (at, dot) in dots.iter_mut().enumerate().rev() {
        if dot.rows.len() > 1 {
            continue;
        }
        for side in [Right, Left, Above, Below] {
            let area = dot.label_area(side);
            let mut other_dots = middles[..at].iter().chain(&middles[at + 1..]);
            let is_by_another_dot = other_dots.any(|other| area.distance_to(*other) < CLEARANCE);
            let touches_a_label = labels.iter().any(|other| area.distance_to(*other) < 2.0);
            if area.fits(dot.layout) && !is_by_another_dot && !touches_a_label {
                dot.label = Some(side);
                labels.push(area);
                break;
            }
        }
    }
}
