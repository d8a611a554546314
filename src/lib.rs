//! Finds out which agent skills a model still needs, and which ones are missing.
//!
//! The command line is the interface; the library exposes only its entry point.

// The groups are the rows of docs/architecture.md: a module uses only the groups above its own.
mod record;
mod text;

mod config;
mod sandbox;
mod similar;
mod state;

mod cases;
mod guard;
mod library;
mod logs;
mod model;
mod results;
mod verdict;

mod agent;
mod change;
mod lint;
mod refs;
mod usage;

mod ask;
mod verify;

mod checks;
mod grade;
mod hook;
mod mine;

mod eval;

mod propose;
mod report;

mod cli;

pub use cli::main;
