//! The only code that alters a person's library: proposals, their queue, and undo.

mod action;
mod archive;
mod content;
mod diff;
mod journal;
mod pins;
mod place;
mod preview;
mod proposal;
mod queue;
mod settle;
mod shelf;
mod store;
mod tree;
mod unattended;

use archive::Archived;
pub use pins::Pins;
pub use proposal::Proposal;
pub use queue::{Queue, recover};
pub use shelf::{Shelf, library};
pub use store::{Entry, Status};
pub use unattended::why_it_waits;
