//! Weighs what loads on every turn, and checks skills, agents and memory docs against the rules.

mod caps;
mod inventory;

pub use caps::Caps;
pub use inventory::{Budget, Inventory, Weight};
