//! logs

fn main() {}
