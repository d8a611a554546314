//! The verdict rule. It is a pure function of records, so it is compiled in rather than made public.
//!
//! It names `crate::base`, so a benchmark imports both modules at its top.

#[expect(
    dead_code,
    unused_imports,
    reason = "only the rule's own types are needed"
)]
#[path = "../../src/base"]
pub mod base {
    pub mod record;
}
#[expect(
    dead_code,
    unused_imports,
    reason = "each benchmark measures a part of it, and the unit tests are not run"
)]
#[path = "../../src/eval/verdict/mod.rs"]
pub mod verdict;
