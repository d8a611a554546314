//! verdicts

fn main() {}
