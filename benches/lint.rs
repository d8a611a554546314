//! lint

fn main() {}
