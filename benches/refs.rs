//! refs

fn main() {}
