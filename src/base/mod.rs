//! What every other folder builds on. It holds the form of a stored verdict, but decides none.

pub mod config;
pub mod paths;
pub mod record;
pub mod sandbox;
pub mod similar;
pub mod state;
pub mod text;
