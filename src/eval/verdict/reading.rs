//! Which way a lift points, and whether more trials are worth their price.

use super::lift::Lift;
use crate::base::record::SURE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trend {
    Gains,
    Level,
    Loses,
}

#[derive(Clone, Copy)]
pub struct Reading {
    pub lift: Lift,
    pub trend: Trend,
    /// The chance that it is on the right side of `--min-lift`. `None` between versions.
    pub confidence: Option<f64>,
    /// The answer is clear, or more tries of these cases could not change it.
    pub is_final: bool,
}

impl Reading {
    pub fn is_sure(&self) -> bool {
        self.confidence >= Some(SURE)
    }
}
