//! Plans a run, prices it, and does its trials. It emits events and never prints.

mod catalog;
pub mod compare;
mod estimate;
mod lab;
mod lineup;
mod plan;
mod question;
mod quote;
mod rig;
mod schedule;
mod shelf;
mod sources;
mod subject;
mod tally;
mod work;
mod workdir;

use catalog::Catalog;
pub use estimate::Forecaster;
pub use plan::Plan;
pub use question::Question;
pub use quote::{Outlook, Quote};
pub use rig::{Rig, Seat};
pub use schedule::{Event, Limits, run};
pub use sources::Sources;
pub use work::Prices;
