//! The only code that alters a person's library: proposals, their queue, and undo.

mod action;
mod archive;
mod content;
mod diff;
mod journal;
mod place;
mod preview;
mod proposal;
mod queue;
mod settle;
mod store;
mod tree;
mod unattended;

pub use archive::Archived;
pub use proposal::Proposal;
pub use queue::{Queue, recover};
pub use store::{Entry, Status};
pub use unattended::why_it_waits;
