//! Shows results as tables, Markdown and HTML. It computes no verdict.

mod advice;
mod commands;
pub mod estimate;
mod figures;
pub mod grid;
pub mod html;
pub mod markdown;
pub mod models;
mod overview;
mod prospect;
pub mod routing;
mod row;
pub mod table;
pub mod trim;
mod use_cost;

pub use commands::{CommandLine, PlaceFlags};
