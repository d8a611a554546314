//! Drives the built binary as a user would.

mod action;
mod add;
mod apis;
mod clis;
mod drafting;
mod guard;
mod hooks;
mod imports;
mod lint;
mod local;
mod logs;
mod map;
mod mine;
mod pages;
mod product;
mod queue;
mod readme;
mod refs;
mod routing;
mod run;
mod sandbox;
mod secrets;
mod split;
mod stored;
mod support;
mod upkeep;
