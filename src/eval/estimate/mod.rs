//! What paid work will cost, before any of it is done.

mod amount;
mod calibration;
mod case_size;
mod estimator;
mod forecast;
mod joint;
mod prospect;
mod run_estimate;

pub use amount::{Amount, AmountRange, CostEstimate, CostFigure};
pub use calibration::{Calibration, MeasuredRun, TriedCases};
pub use estimator::Estimator;
pub use forecast::Forecast;
pub use joint::JointEstimate;
pub use prospect::{MostSaved, Prospect};
pub use run_estimate::{RunEstimate, SkillEstimate};
