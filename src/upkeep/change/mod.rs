//! The only code that alters a person's library: proposals, their queue, and undo.

mod action;
mod by_key;
mod content;
mod diff;
mod journal;
mod open_entry;
mod pins;
mod preview;
mod proposal;
mod queue;
mod settle;
mod step;
mod store;
mod tree;
mod unattended;

pub use by_key::{forget_overruled, laid_out_like};
pub use pins::Pins;
pub use proposal::{DraftSource, Proposal};
pub use queue::{ProposalQueue, recover};
pub use store::{ProposalStatus, QueuedProposal};
pub use unattended::why_it_waits;
