//! Plays the rule on skills whose truth is known, for the tests and the benchmarks.

mod accuracy;
mod play;
pub mod scenarios;
mod skill;
pub mod thieves;

pub use accuracy::Accuracy;
pub use play::{Play, share, unreviewed_row};
pub use skill::SimulatedSkill;

pub fn percent(part: usize, all: usize) -> f64 {
    100.0 * part as f64 / all.max(1) as f64
}

pub fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len();
    values.sum::<f64>() / count as f64
}
