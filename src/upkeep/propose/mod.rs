//! A module per kind of proposal. Each returns the steps to take and never writes.

pub mod cases;
mod claude_settings;
pub mod drafts;
pub mod hooks;
pub mod init;
pub mod lesson;
pub mod mined;
mod plugins;
pub mod profile;
pub mod skeleton;
pub mod split;
pub mod switch;
pub mod tidy;
pub mod trim;
pub mod tune;
mod written;
