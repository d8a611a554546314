//! The programs that a trial's shell has: those of the machine, and those that its case scripts.

mod mailbox;
mod needed;
mod stand_ins;

pub use mailbox::serve_program;
pub use needed::{in_code_blocks, is_installed, warning};
pub use stand_ins::StandIns;
