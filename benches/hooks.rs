//! hooks

fn main() {}
