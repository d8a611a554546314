//! grouping

fn main() {}
