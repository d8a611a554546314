//! What paid work will cost, before any of it is done.

mod amount;
mod calibration;
mod estimator;
mod forecast;
mod run_estimate;

pub use amount::{Amount, AmountRange, CostEstimate, CostFigure};
pub use calibration::{Calibration, MeasuredRun};
pub use estimator::Estimator;
pub use forecast::Forecast;
pub use run_estimate::{RunEstimate, SkillEstimate};
